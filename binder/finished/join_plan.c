/*
 * binder/finished/join_plan.c - puts ordinary joins in order, moves each term of ON and WHERE to
 * the lowest place that it can have, and joins in the subqueries where their answers are used.
 * It works on slots, which stay the same whatever the order.
 */
#include "binder/finished/finished.h"

enum {
	MOST_INPUTS = 64, /* are ordered together: one for each bit of a set of inputs */
	TERMS_PER_STEP = 16,
	SLOTS_PER_STEP = 512,
};

/* A subquery that has been joined in. */
struct answer {
	const struct bound_expr *asked, *column;
	const struct node *join;
};

struct join_planner {
	struct binder *b;
	uint64_t *owners; /* for each slot, the input that has it */
	LIST(struct answer) answers;
	size_t slots_seen; /* and not yet counted as work */
};

/* A term, and the inputs that it reads. */
struct term {
	const struct bound_expr *x;
	uint64_t inputs;
	uint64_t sides[2]; /* those of each operand of an equality; else 0 */
	bool is_placed;
};

/* Inner joins, taken apart. */
struct join_group {
	struct span span;
	LIST(struct bound_node *) inputs;
	struct bound_exprs conditions;
	LIST(struct term) terms;
};

static struct bound_node *plan(struct join_planner *p, struct bound_node *tree,
			       struct bound_exprs terms);

static uint64_t bit(size_t input)
{
	return UINT64_C(1) << input;
}

static bool has_subquery(const struct expr *expr)
{
	LIST_EACH(arg, expr->args)
		if (has_subquery(*arg))
			return true;
	return expr->op == OP_SUBQUERY;
}

/* Whether the column that `join` adds is still there in the rows of `node`. */
static bool passes_on(struct node *node, const struct node *join)
{
	while (node != join &&
	       (node->kind == NODE_FILTER || node->kind == NODE_JOIN || node->kind == NODE_SORT ||
		node->kind == NODE_LIMIT || node->kind == NODE_LAG || node->kind == NODE_WINDOW))
		node = node->input;
	return node == join;
}

static struct bound_node *subquery_tree(struct join_planner *p, const struct bound_expr *asked)
{
	struct binder *b = p->b;
	struct subquery *subquery = &b->subqueries.items[asked->expr.column];

	if (!subquery->is_planned) {
		subquery->tree = plan(p, subquery->tree, (struct bound_exprs){ 0 });
		subquery->is_planned = true;
		return subquery->tree;
	}
	b->scan_count += (size_t)__builtin_popcountll(subquery->tree->scans);
	if (b->scan_count > MOST_TABLES)
		bind_fail(b, asked->expr.span, "Each use of a subquery counts in full.",
			  "this statement reads more than %d tables", MOST_TABLES);
	return subquery->tree;
}

static const struct bound_expr *answered(struct join_planner *p, const struct bound_expr *x,
					 struct node **rows);

static const struct bound_expr *join_subquery(struct join_planner *p,
					      const struct bound_expr *asked, struct node **rows)
{
	struct binder *b = p->b;
	struct subquery *subquery = &b->subqueries.items[asked->expr.column];
	const struct bound_expr *sought, *column;
	struct bound_node *join;
	struct node *second;

	LIST_EACH(answer, p->answers)
		if (bound_same(b, answer->asked, asked) && passes_on(*rows, answer->join))
			return answer->column;
	sought = asked->expr.args.count ? answered(p, bound_arg(asked, 0), rows) : NULL;
	second = &subquery_tree(p, asked)->node;
	subquery->value = answered(p, subquery->value, &second);
	subquery->tree = bound_node_of(second);
	join = bound_node_binary(b, asked->expr.span, NODE_JOIN, bound_node_of(*rows),
				 subquery->tree);
	join->node.join.type = sought ? JOIN_IN : JOIN_FIRST;
	if (sought)
		LIST_PUSH(b->arena, join->node.join.keys[0], &sought->expr);
	LIST_PUSH(b->arena, join->node.join.keys[1], &subquery->value->expr);
	column = bound_node_column(b, join, asked->expr.type, asked);
	*rows = &join->node;
	LIST_PUSH(b->arena, p->answers, (struct answer){ asked, column, *rows });
	return column;
}

/* `x` with columns for its subqueries, which are joined to `rows`. */
static const struct bound_expr *answered(struct join_planner *p, const struct bound_expr *x,
					 struct node **rows)
{
	struct bound_expr *copy = NULL;

	if (x->expr.op == OP_SUBQUERY)
		return join_subquery(p, x, rows);
	for (size_t i = 0; i < x->expr.args.count; i++) {
		const struct bound_expr *arg = answered(p, bound_arg(x, i), rows);

		if (arg == bound_arg(x, i))
			continue;
		if (!copy) {
			copy = bound_copy(p->b, x->expr.span, x);
			copy->expr.args.items =
				arena_copy(p->b->arena, x->expr.args.items,
					   x->expr.args.count * sizeof(struct expr *));
		}
		copy->expr.args.items[i] = &arg->expr;
	}
	return copy ? copy : x;
}

static void look_at(struct join_planner *p, const struct bound_expr *x)
{
	bind_spend(p->b, x->expr.span, x->size / TERMS_PER_STEP);
}

static void answer_in(struct join_planner *p, const struct expr **place, struct node **rows)
{
	look_at(p, bound_of(*place));
	*place = &answered(p, bound_of(*place), rows)->expr;
}

/* The terms with no subquery come first, so that they can still reach the events. */
static struct bound_node *filtered(struct join_planner *p, struct bound_node *rows,
				   struct bound_exprs terms)
{
	struct bound_exprs plain = { 0 }, rest = { 0 };
	struct node *node;

	LIST_EACH(term, terms) {
		look_at(p, *term);
		if (has_subquery(&(*term)->expr))
			LIST_PUSH(p->b->arena, rest, *term);
		else
			LIST_PUSH(p->b->arena, plain, *term);
	}
	node = &bound_node_filter(p->b, rows, plain)->node;
	LIST_EACH(term, rest)
		*term = answered(p, *term, &node);
	return bound_node_filter(p->b, bound_node_of(node), rest);
}

static void own_slots(struct join_planner *p, struct node *node, uint64_t input)
{
	struct node *inputs[3];

	LIST_EACH(slot, bound_node_of(node)->slots)
		p->owners[*slot] = input;
	p->slots_seen += bound_node_of(node)->slots.count;
	bind_spend(p->b, node->span, p->slots_seen / SLOTS_PER_STEP);
	p->slots_seen %= SLOTS_PER_STEP;
	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		own_slots(p, inputs[i - 1], input);
}

static uint64_t inputs_of(const struct join_planner *p, const struct expr *expr)
{
	uint64_t inputs = expr->op == OP_COLUMN ? p->owners[expr->column] : 0;

	LIST_EACH(arg, expr->args)
		inputs |= inputs_of(p, *arg);
	return inputs;
}

static void find_terms(struct join_planner *p, struct join_group *group)
{
	for (size_t i = 0; i < group->inputs.count; i++)
		own_slots(p, &group->inputs.items[i]->node, bit(i));
	LIST_EACH(each, group->conditions) {
		const struct expr *expr = &(*each)->expr;
		struct term term = { .x = *each, .inputs = inputs_of(p, expr) };

		look_at(p, *each);
		for (size_t i = 0; expr->op == OP_EQUAL && i < ARRAY_SIZE(term.sides); i++)
			term.sides[i] = inputs_of(p, expr->args.items[i]);
		LIST_PUSH(p->b->arena, group->terms, term);
	}
}

/* Takes the terms that read no more than `inputs`. */
static struct bound_exprs take_terms(struct join_planner *p, struct join_group *group,
				     uint64_t inputs)
{
	struct bound_exprs taken = { 0 };

	LIST_EACH(term, group->terms) {
		if (!term->is_placed && !(term->inputs & ~inputs)) {
			term->is_placed = true;
			LIST_PUSH(p->b->arena, taken, term->x);
		}
	}
	return taken;
}

/* Whether operand number `side` reads only the inputs `joined`, and the other only `next`. */
static bool is_key(const struct term *term, size_t side, uint64_t joined, uint64_t next)
{
	return !term->is_placed && term->sides[side] && !(term->sides[side] & ~joined) &&
	       term->sides[1 - side] == next;
}

static void take_keys(struct join_planner *p, struct join_group *group, struct node *join,
		      uint64_t joined, uint64_t next)
{
	struct node **inputs[] = { &join->input, &join->second };

	LIST_EACH(term, group->terms) {
		size_t side = is_key(term, 1, joined, next);

		if (!is_key(term, side, joined, next))
			continue;
		term->is_placed = true;
		for (size_t i = 0; i < ARRAY_SIZE(inputs); i++)
			LIST_PUSH(p->b->arena, join->join.keys[i],
				  &answered(p, bound_arg(term->x, side ^ i), inputs[i])->expr);
	}
}

static bool is_inner_join(const struct node *node)
{
	while (node->kind == NODE_FILTER)
		node = node->input;
	return node->kind == NODE_JOIN && node->join.type == JOIN_INNER;
}

/* `room` is how many more inputs the group can take than those that it is sure to get. */
static void gather(struct join_planner *p, struct join_group *group, struct node *node,
		   size_t *room)
{
	if (!*room || !is_inner_join(node)) {
		LIST_PUSH(p->b->arena, group->inputs, bound_node_of(node));
	} else if (node->kind == NODE_FILTER) {
		gather(p, group, node->input, room);
		bound_split(p->b, bound_of(node->condition), &group->conditions);
	} else {
		--*room;
		gather(p, group, node->input, room);
		gather(p, group, node->second, room);
		bound_split(p->b, bound_of(node->join.condition), &group->conditions);
	}
}

/* Best is an input that a key leads to, then one that any term does, then one with a filter. */
static size_t next_input(const struct join_group *group, uint64_t joined)
{
	unsigned scores[MOST_INPUTS] = { 0 };
	size_t best = (size_t)__builtin_ctzll(~joined);

	LIST_EACH(term, group->terms) {
		uint64_t next = term->inputs & ~joined;

		if (!next || (next & (next - 1)))
			continue;
		scores[__builtin_ctzll(next)] |=
			is_key(term, 0, joined, next) || is_key(term, 1, joined, next) ? 4
			: term->inputs == next					       ? 1
										       : 2;
	}
	for (size_t i = best; i < group->inputs.count; i++)
		if (scores[i] > scores[best])
			best = i;
	return best;
}

static bool is_stream(const struct bound_node *tree)
{
	return node_timing(&tree->node) == TIMING_STREAM;
}

/* A stream goes first, so that its rows need not be kept. */
static size_t first_input(const struct join_group *group)
{
	for (size_t i = 0; i < group->inputs.count; i++)
		if (is_stream(group->inputs.items[i]))
			return i;
	return 0;
}

static struct bound_node *plan_inner(struct join_planner *p, struct bound_node *tree,
				     struct bound_exprs terms)
{
	struct join_group group = { .span = tree->node.span, .conditions = terms };
	size_t room = MOST_INPUTS - 1, first;
	struct bound_node *rows;
	uint64_t joined;

	gather(p, &group, &tree->node, &room);
	find_terms(p, &group);
	bind_spend(p->b, group.span, group.inputs.count * group.terms.count / TERMS_PER_STEP);
	first = first_input(&group);
	joined = bit(first);
	rows = plan(p, group.inputs.items[first], take_terms(p, &group, joined));
	for (size_t count = 1; count < group.inputs.count; count++) {
		size_t next = next_input(&group, joined);
		bool is_events = is_stream(group.inputs.items[next]);
		struct bound_node *second =
			plan(p, group.inputs.items[next], take_terms(p, &group, bit(next)));
		struct bound_node *join = bound_node_new(p->b, group.span, NODE_JOIN, rows);

		join->node.second = &second->node;
		join->scans |= second->scans;
		take_keys(p, &group, &join->node, joined, bit(next));
		if (is_events && !join->node.join.keys[0].count)
			refuse_cross_join(p->b, group.span);
		joined |= bit(next);
		rows = filtered(p, join, take_terms(p, &group, joined));
	}
	return rows;
}

/* What is left of a LEFT JOIN's ON sees both rows, and a subquery must be joined to one. */
static const struct bound_expr *answered_below(struct join_planner *p, const struct bound_expr *x,
					       struct node *join)
{
	uint64_t inputs = inputs_of(p, &x->expr);
	struct bound_expr *copy;

	if (inputs != (bit(0) | bit(1)))
		return answered(p, x, inputs == bit(1) ? &join->second : &join->input);
	if (x->expr.op == OP_SUBQUERY)
		bind_fail(
			p->b, x->expr.span, NULL,
			"in a LEFT JOIN's ON, what IN seeks in a subquery must come from one side");
	look_at(p, x);
	copy = bound_copy(p->b, x->expr.span, x);
	copy->expr.args = (struct exprs){ 0 };
	for (size_t i = 0; i < x->expr.args.count; i++)
		LIST_PUSH(p->b->arena, copy->expr.args,
			  &answered_below(p, bound_arg(x, i), join)->expr);
	return copy;
}

static struct bound_node *plan_left(struct join_planner *p, struct bound_node *tree,
				    struct bound_exprs terms)
{
	struct node *join = &tree->node;
	struct join_group where = { .conditions = terms }, on = { 0 };
	struct bound_exprs rest;

	LIST_PUSH(p->b->arena, where.inputs, bound_node_of(join->input));
	LIST_PUSH(p->b->arena, where.inputs, bound_node_of(join->second));
	on.inputs = where.inputs;
	bound_split(p->b, bound_of(join->join.condition), &on.conditions);
	find_terms(p, &where);
	find_terms(p, &on);
	join->input = &plan(p, on.inputs.items[0], take_terms(p, &where, bit(0)))->node;
	join->second = &plan(p, on.inputs.items[1], take_terms(p, &on, bit(1)))->node;
	take_keys(p, &on, join, bit(0), bit(1));
	rest = take_terms(p, &on, UINT64_MAX);
	LIST_EACH(term, rest) {
		if (!has_subquery(&(*term)->expr))
			continue;
		own_slots(p, join->input, bit(0));
		own_slots(p, join->second, bit(1));
		*term = answered_below(p, *term, join);
	}
	join->join.condition = bound_expr(bound_all(p->b, rest));
	return filtered(p, tree, take_terms(p, &where, UINT64_MAX));
}

static void plan_inputs(struct join_planner *p, struct node *node)
{
	struct node **places[] = { &node->input, &node->second, NULL }, *inputs[3];
	size_t count = node_inputs(node, inputs);
	const struct expr *joint = node_joint_condition(node);

	if (node->kind == NODE_PAIR) {
		places[0] = &node->pair.start.input;
		places[1] = &node->pair.end.input;
		places[2] = &node->pair.unless.input;
	}
	if (joint && has_subquery(joint))
		bind_fail(p->b, joint->span, "Move it to WHERE.",
			  "a term of this ON that reads both sides cannot have a subquery");
	for (size_t i = 0; i < count; i++) {
		struct expr_slots exprs = node_exprs(p->b->arena, node, i);

		*places[i] = &plan(p, bound_node_of(inputs[i]), (struct bound_exprs){ 0 })->node;
		LIST_EACH(place, exprs)
			answer_in(p, *place, places[i]);
		if ((node->kind == NODE_PAIR || node->kind == NODE_SPAN_JOIN) &&
		    node_timing(*places[i]) != TIMING_STREAM)
			bind_fail(p->b, node->span,
				  "Join first, and use the subquery on the result.",
				  "a join pairs events in time, and these wait for a subquery");
	}
}

/* Returns `tree` with the filter `terms` on it, or somewhere in it. */
static struct bound_node *plan(struct join_planner *p, struct bound_node *tree,
			       struct bound_exprs terms)
{
	struct node *node = &tree->node;

	if (node->kind == NODE_FILTER) {
		struct bound_exprs all = { 0 };

		bound_split(p->b, bound_of(node->condition), &all);
		LIST_EACH(term, terms)
			LIST_PUSH(p->b->arena, all, *term);
		return plan(p, bound_node_of(node->input), all);
	}
	if (node->kind == NODE_JOIN)
		return node->join.type == JOIN_INNER ? plan_inner(p, tree, terms)
						     : plan_left(p, tree, terms);
	plan_inputs(p, node);
	return filtered(p, tree, terms);
}

struct bound_node *plan_joins(struct binder *b, struct bound_node *tree,
			      struct bound_exprs *outputs)
{
	/* Each join of a subquery adds one slot. */
	struct join_planner p = {
		.b = b, .owners = NEW_ARRAY(b->arena, uint64_t, b->slots.count + MOST_JOINS)
	};
	struct node *root;

	if (!b->join_count && !b->subqueries.count)
		return tree;
	root = &plan(&p, tree, (struct bound_exprs){ 0 })->node;
	LIST_EACH(output, *outputs) {
		look_at(&p, *output);
		*output = answered(&p, *output, &root);
	}
	return bound_node_of(root);
}
