/* binder/select.c - the clauses of one SELECT, in the order in which they act. */
#include <string.h>

#include "binder/binder.h"

/* What the rows are reduced to: equal parts of later expressions become these columns. */
struct reduction {
	struct bound_exprs sources, columns;
	bool is_distinct;
};

/* The clauses that come after the rows are grouped. */
struct ending {
	const struct bound_expr *having;
	struct bound_exprs order;
};

static noreturn void not_reduced(struct binder *b, const struct reduction *reduction,
				 const struct bound_expr *bound)
{
	const char *what = bound->name ? bind_shown(b, bound->name) : "this";

	if (reduction->is_distinct)
		bind_fail(b, bound->expr.span, NULL,
			  "with DISTINCT, ORDER BY can use only the result's columns, and %s is "
			  "not one",
			  what);
	bind_fail(b, bound->expr.span,
		  "Add it to GROUP BY, where a field wins over an alias of the same name, or use "
		  "an aggregate such as max() or arg_max().",
		  "%s is neither in GROUP BY nor inside an aggregate", what);
}

/* `written` is the outermost column around `term` that the user named, or NULL. */
static const struct bound_expr *reduce(struct binder *b, const struct reduction *reduction,
				       const struct bound_expr *bound,
				       const struct bound_expr *written)
{
	bool own_aggregate =
		!written && !reduction->is_distinct && (bound->traits & TRAIT_AGGREGATE);
	struct bound_expr *copy;

	if (bound->expr.op == OP_CONSTANT || (own_aggregate && bound->expr.op == OP_COLUMN))
		return bound;
	bind_spend(b, bound->expr.span, reduction->sources.count / 256);
	for (size_t i = 0; i < reduction->sources.count; i++)
		if (bound_same(b, bound, reduction->sources.items[i]))
			return bound_copy(b, bound->expr.span, reduction->columns.items[i]);
	if (!written && bound->name && !own_aggregate)
		written = bound;
	if (bound->expr.op == OP_COLUMN)
		not_reduced(b, reduction, written ? written : bound);
	copy = bound_new(b, bound->expr.span, bound->expr.op, bound->expr.type, NULL, NULL);
	copy->expr.kind = bound->expr.kind;
	copy->expr.symbols = bound->expr.symbols;
	copy->expr.size = bound->expr.size;
	copy->unit = bound->unit;
	for (size_t i = 0; i < bound->expr.args.count; i++)
		bound_append(b, copy, reduce(b, reduction, bound_arg(bound, i), written));
	return copy;
}

static void add_reduced(struct binder *b, struct reduction *reduction, struct draft *draft,
			struct exprs *exprs, const struct bound_expr *source)
{
	struct bound_expr *column;

	LIST_EACH(earlier, reduction->sources)
		if (bound_same(b, *earlier, source))
			return;
	column = draft_column(b, draft, source->expr.type, source);
	column->traits = reduction->is_distinct ? source->traits & TRAIT_MEASURED : 0;
	LIST_PUSH(b->arena, *exprs, &source->expr);
	LIST_PUSH(b->arena, reduction->sources, source);
	LIST_PUSH(b->arena, reduction->columns, column);
}

static void reduce_all(struct binder *b, struct selection *s, const struct reduction *reduction,
		       struct ending *ending)
{
	LIST_EACH(result, s->results)
		result->bound = reduce(b, reduction, result->bound, NULL);
	if (ending->having)
		ending->having = reduce(b, reduction, ending->having, NULL);
	LIST_EACH(key, ending->order)
		*key = reduce(b, reduction, *key, NULL);
}

/* An expression, or the position of a result. */
static const struct bound_expr *bind_key(struct binder *b, struct selection *s,
					 const struct syntax *node, const char *clause)
{
	const struct value *literal = &node->literal;
	const struct bound_expr *bound;

	if (node->kind == SYNTAX_LITERAL && literal->type == TYPE_TEXT)
		bind_fail(b, node->span, "Both ' and \" make a string; a name goes in `backticks`.",
			  "%s cannot take a constant string", clause);
	if (node->kind == SYNTAX_LITERAL && type_is_integer(literal->type)) {
		if (!literal->bits || literal->bits > s->results.count || node->has_unit)
			bind_fail(b, node->span, NULL, "a position in %s must be from 1 to %zu",
				  clause, s->results.count);
		bound = bound_copy(b, node->span, s->results.items[literal->bits - 1].bound);
	} else {
		bound = bind_expr(b, s, node);
	}
	if (node->kind == SYNTAX_NEGATE && node->args.items[0]->kind == SYNTAX_LITERAL)
		bind_fail(b, node->span, NULL, "a position in %s cannot be negative", clause);
	bound_need_key(b, bound, clause);
	return bound;
}

static struct bound_exprs bind_keys(struct binder *b, struct selection *s, struct syntaxes nodes,
				    const char *clause)
{
	struct bound_exprs keys = { 0 };

	LIST_EACH(node, nodes) {
		LIST_PUSH(b->arena, keys, bind_key(b, s, *node, clause));
		bind_limit_count(b, (*node)->span, keys.count, "keys");
	}
	return keys;
}

static struct draft *bind_where(struct binder *b, struct selection *s, const struct syntax *where,
				struct draft *rows, const struct bound_expr *task)
{
	struct bound_exprs conditions = { 0 };

	if (where) {
		const struct bound_expr *condition = bind_expr(b, s, where);

		bound_need_condition(b, condition);
		bound_need_row(b, condition, "WHERE");
		bound_split(b, condition, &conditions);
		move_self_join_conjuncts(b, s, rows, &conditions);
	}
	if (task)
		LIST_PUSH(b->arena, conditions,
			  bound_new(b, s->tables.items[0]->span, OP_IN_SCOPE, TYPE_SIGNED, task,
				    NULL));
	return draft_filter(b, rows, conditions);
}

static struct draft *stack_on(struct draft *draft, struct draft *input)
{
	draft->node.input = &input->node;
	draft->scans = input->scans;
	return draft;
}

static struct draft *group(struct binder *b, struct selection *s, struct bound_exprs keys,
			   struct ending *ending, struct draft *rows)
{
	struct grouping *grouping = &stack_on(s->grouping, rows)->node.grouping;
	struct reduction reduction = { 0 };
	struct bound_exprs conditions = { 0 };

	if (s->lags.count)
		bind_fail(b, s->lags.items[0]->node.span,
			  "Give it a name in a subquery, and group outside.",
			  "lag() cannot be used together with aggregates or GROUP BY");
	LIST_EACH(bound, s->aggregates)
		LIST_PUSH(b->arena, grouping->aggregates, bound->aggregate);
	LIST_EACH(key, keys) {
		bound_need_row(b, *key, "GROUP BY");
		add_reduced(b, &reduction, s->grouping, &grouping->keys, *key);
	}
	reduce_all(b, s, &reduction, ending);
	bound_split(b, ending->having, &conditions);
	ending->having = NULL;
	return draft_filter(b, s->grouping, conditions);
}

static struct draft *distinct(struct binder *b, struct selection *s, struct span span,
			      struct ending *ending, struct draft *rows)
{
	struct draft *project = draft_new(b, span, NODE_PROJECT, rows);
	struct reduction reduction = { .is_distinct = true };

	LIST_EACH(result, s->results) {
		bound_need_key(b, result->bound, "DISTINCT");
		add_reduced(b, &reduction, project, &project->node.projections, result->bound);
	}
	reduce_all(b, s, &reduction, ending);
	return draft_new(b, span, NODE_DISTINCT, project);
}

static struct draft *sort(struct binder *b, struct syntaxes nodes, struct bound_exprs keys,
			  struct draft *rows)
{
	struct draft *draft = draft_new(b, nodes.items[0]->span, NODE_SORT, rows);

	for (size_t i = 0; i < keys.count; i++)
		LIST_PUSH(b->arena, draft->node.order,
			  (struct sort_key){ &keys.items[i]->expr, nodes.items[i]->descending });
	return draft;
}

static struct draft *limit(struct binder *b, struct selection *s, const struct syntax *node,
			   struct draft *rows)
{
	struct draft *draft = draft_new(b, node->span, NODE_LIMIT, rows);
	const struct bound_expr *bound = bind_expr(b, s, node);
	struct value count;

	if (!bound_evaluate(b, bound, &count) || !type_is_integer(count.type) ||
	    value_is_negative(&count) || bound->unit)
		bind_fail(b, node->span, bound->unit ? "-d ends a run after a time." : NULL,
			  "LIMIT takes a constant number of rows");
	draft->node.limit = count.bits;
	return draft;
}

/* Every clause after WHERE. */
static void bind_ending(struct binder *b, struct selection *s, const struct syntax_select *select,
			struct relation *result)
{
	struct bound_exprs keys = bind_keys(b, s, select->group, "GROUP BY");
	struct ending ending = { 0 };
	struct draft *rows = result->draft;

	s->aliases = ALIASES_BEFORE_FIELDS;
	if (select->having) {
		ending.having = bind_key(b, s, select->having, "HAVING");
		bound_need_condition(b, ending.having);
	}
	ending.order = bind_keys(b, s, select->order, "ORDER BY");
	if (keys.count || s->aggregates.count) {
		rows = group(b, s, keys, &ending, rows);
		result->grouped = true;
	} else if (select->having) {
		bind_fail(b, select->having->span, "WHERE tests rows.",
			  "HAVING needs GROUP BY or an aggregate");
	}
	LIST_EACH(lag, s->lags)
		rows = stack_on(*lag, rows);
	if (select->distinct) {
		rows = distinct(b, s, select->span, &ending, rows);
		result->end = NULL;
	}
	if (select->order.count) {
		rows = sort(b, select->order, ending.order, rows);
		result->sorted = true;
	}
	result->draft = select->limit ? limit(b, s, select->limit, rows) : rows;
}

/* Whether each row of the result is one row of FROM, whatever the other rows are. */
static bool is_row_by_row(const struct selection *s, const struct syntax_select *select)
{
	return !s->aggregates.count && !s->lags.count && !select->group.count && !select->having &&
	       !select->distinct && !select->order.count && !select->limit;
}

static void export_results(struct binder *b, const struct selection *s, struct relation *result)
{
	LIST_EACH(column, s->results) {
		struct bound_expr *bound = bound_copy(b, column->bound->expr.span, column->bound);

		bound->traits &= TRAIT_MEASURED;
		bound->scans = result->draft->scans;
		relation_add(b, result,
			     (struct table_column){ .name = column->name,
						    .bound = bound,
						    .declared = column->declared,
						    .in_star = true });
	}
	number_repeated_names(b, &result->columns);
}

static const struct surroundings *enter(struct binder *b, const struct syntax_select *select)
{
	struct surroundings *inside = arena_copy(b->arena, b->around, sizeof(*inside));
	const struct syntax_withs *withs = &select->with;

	if (++b->select_depth > MOST_SELECT_DEPTH)
		bind_fail(b, select->span, NULL,
			  "subqueries and views are nested more than %d deep", MOST_SELECT_DEPTH);
	bind_limit_count(b, select->span, withs->count, "WITH names");
	bind_spend(b, select->span, withs->count * withs->count / 256);
	for (size_t i = 0; i < withs->count; i++)
		for (size_t j = 0; j < i; j++)
			if (!strcmp(withs->items[i].name, withs->items[j].name))
				bind_fail(b, withs->items[i].span, NULL, "WITH names %s twice",
					  bind_shown(b, withs->items[i].name));
	inside->outer = b->around;
	inside->withs = withs->items;
	inside->with_count = withs->count;
	return inside;
}

struct relation *bind_select(struct binder *b, const struct syntax_select *select,
			     struct capture **capture)
{
	const struct surroundings *outside = b->around;
	struct relation *result = NEW(b->arena, struct relation);
	struct selection s = { .grouping = draft_new(b, select->span, NODE_AGGREGATE, NULL) };
	const struct relation *first;
	const struct bound_expr *task;

	if (select->capture && !capture)
		bind_fail(b, select->capture->span, NULL,
			  "CAPTURE cannot be part of a subquery or a view");
	b->around = enter(b, select);
	b->optional = false;
	result->draft = bind_from(b, &s, select);
	first = s.tables.items[0];
	result->span = select->span;
	result->grouped = first->grouped;
	result->sorted = first->sorted;
	result->has_unpaired = s.has_unpaired;
	result->end = s.tables.items[s.tables.count - 1]->end;
	LIST_EACH(item, select->items)
		bind_result(b, &s, item);

	/* --only and -p must not change who pairs with whom, so they act as late as they can. */
	task = first->task;
	if (!capture && is_row_by_row(&s, select)) {
		result->task = task;
		task = NULL;
	}
	s.aliases = ALIASES_AFTER_FIELDS;
	result->draft = bind_where(b, &s, select->where, result->draft, task);
	if (select->capture)
		*capture = bind_capture(b, &s, select->capture, result->draft);
	bind_ending(b, &s, select, result);
	export_results(b, &s, result);
	b->select_depth--;
	b->around = outside;
	return result;
}
