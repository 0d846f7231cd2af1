/* binder/select.c - the clauses of one SELECT, in the order in which they act. */
#include <string.h>

#include "binder/finished/finished.h"
#include "binder/forms/forms.h"
#include "binder/from/profile.h"
#include "binder/from/tasks.h"

/* What the rows are reduced to: equal parts of later expressions become these columns. */
struct reduction {
	struct bound_exprs sources, columns;
	bool is_distinct;
	struct bound_node *implies; /* a grouping that takes any other column as a key; or NULL */
};

/* The clauses that come after the rows are grouped. */
struct late_clauses {
	const struct bound_expr *having;
	struct bound_exprs order;
};

static noreturn void not_reduced(struct binder *b, const struct reduction *reduction,
				 const struct bound_expr *x)
{
	const char *what = x->name ? bind_shown(b, x->name) : "this";

	if (reduction->is_distinct)
		bind_fail(b, x->expr.span, NULL,
			  "with DISTINCT, ORDER BY can use only the result's columns, and %s is "
			  "not one",
			  what);
	bind_fail(b, x->expr.span,
		  "Add it to GROUP BY, where a field wins over an alias of the same name, or use "
		  "an aggregate such as max() or arg_max().",
		  "%s is neither in GROUP BY nor inside an aggregate", what);
}

static void add_reduced(struct binder *b, struct reduction *reduction, struct bound_node *tree,
			struct exprs *exprs, const struct bound_expr *source)
{
	struct bound_expr *column;

	LIST_EACH(earlier, reduction->sources)
		if (bound_same(b, *earlier, source))
			return;
	column = bound_node_column(b, tree, source->expr.type, source);
	column->traits = reduction->is_distinct ? source->traits & TRAIT_NOT_KEY : 0;
	LIST_PUSH(b->arena, *exprs, &source->expr);
	LIST_PUSH(b->arena, reduction->sources, source);
	LIST_PUSH(b->arena, reduction->columns, column);
}

/* SQLite takes such a column from any row of the group. Here it must be the same in all. */
static const struct bound_expr *imply_key(struct binder *b, struct reduction *reduction,
					  const struct bound_expr *x,
					  const struct bound_expr *written)
{
	struct grouping *grouping = reduction->implies ? &reduction->implies->node.grouping : NULL;

	/* With no rows at all it is NULL, which a subquery's expression over it might not be. */
	if (!grouping || (written != x && grouping->keys.count == grouping->implied_keys))
		not_reduced(b, reduction, written ? written : x);
	bound_need_key(b, x, "GROUP BY");
	add_reduced(b, reduction, reduction->implies, &grouping->keys, x);
	grouping->implied_keys++;
	return reduction->columns.items[reduction->columns.count - 1];
}

/* `written` is the outermost column around `x` that the user named, or NULL. */
static const struct bound_expr *reduce(struct binder *b, struct reduction *reduction,
				       const struct bound_expr *x, const struct bound_expr *written)
{
	bool own_aggregate = !written && !reduction->is_distinct &&
			     (x->traits & (TRAIT_AGGREGATE | TRAIT_WINDOW));
	struct bound_expr *copy;

	if (x->expr.op == OP_CONSTANT || (own_aggregate && x->expr.op == OP_COLUMN))
		return x;
	bind_spend(b, x->expr.span, reduction->sources.count / 256);
	for (size_t i = 0; i < reduction->sources.count; i++)
		if (bound_same(b, x, reduction->sources.items[i]))
			return bound_copy(b, x->expr.span, reduction->columns.items[i]);
	if (!written && x->name && !own_aggregate)
		written = x;
	if (x->expr.op == OP_COLUMN)
		return imply_key(b, reduction, x, written);
	if (x->expr.op == OP_SUBQUERY && !x->expr.args.count)
		return x;
	copy = bound_new(b, x->expr.span, x->expr.op, x->expr.type, NULL, NULL);
	copy->expr.kind = x->expr.kind;
	copy->expr.symbols = x->expr.symbols;
	copy->expr.size = x->expr.size;
	copy->expr.column = x->expr.column;
	copy->unit = x->unit;
	for (size_t i = 0; i < x->expr.args.count; i++)
		bound_append(b, copy, reduce(b, reduction, bound_arg(x, i), written));
	return copy;
}

static void reduce_all(struct binder *b, struct selection *s, struct reduction *reduction,
		       struct late_clauses *late)
{
	LIST_EACH(result, s->results)
		result->value = reduce(b, reduction, result->value, NULL);
	if (late->having)
		late->having = reduce(b, reduction, late->having, NULL);
	LIST_EACH(key, late->order)
		*key = reduce(b, reduction, *key, NULL);
}

/* An expression, or the position of a result. */
static const struct bound_expr *bind_key(struct binder *b, struct selection *s,
					 const struct syntax *node, const char *clause)
{
	const struct value *literal = &node->literal;
	const struct bound_expr *x;

	if (node->kind == SYNTAX_LITERAL && literal->type == TYPE_TEXT)
		bind_fail(b, node->span, "Both ' and \" make a string; a name goes in `backticks`.",
			  "%s cannot take a constant string", clause);
	if (node->kind == SYNTAX_LITERAL && type_is_integer(literal->type)) {
		if (!literal->bits || literal->bits > s->results.count || node->has_unit)
			bind_fail(b, node->span, NULL, "a position in %s must be from 1 to %zu",
				  clause, s->results.count);
		x = bound_copy(b, node->span, s->results.items[literal->bits - 1].value);
	} else {
		x = bind_expr(b, s, node);
	}
	if (node->kind == SYNTAX_NEGATE && node->args.items[0]->kind == SYNTAX_LITERAL)
		bind_fail(b, node->span, NULL, "a position in %s cannot be negative", clause);
	bound_need_key(b, x, clause);
	return x;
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

static struct bound_node *bind_where(struct binder *b, struct selection *s,
				     const struct syntax *where, struct bound_node *rows,
				     const struct bound_expr *task)
{
	struct bound_exprs conditions = { 0 };

	if (where) {
		const struct bound_expr *condition = bind_expr(b, s, where);

		bound_need_condition(b, condition);
		bound_need_row(b, condition, "WHERE");
		bound_split(b, condition, &conditions);
		move_self_join_conjuncts(b, s, &conditions);
	}
	if (task)
		LIST_PUSH(b->arena, conditions, bound_in_scope(b, s->tables.items[0]->span, task));
	return bound_node_filter(b, rows, conditions);
}

static struct bound_node *stack_on(struct bound_node *tree, struct bound_node *input)
{
	tree->node.input = &input->node;
	tree->scans = input->scans;
	return tree;
}

static struct bound_node *group(struct binder *b, struct selection *s, struct bound_exprs keys,
				struct late_clauses *late, struct bound_node *rows)
{
	struct grouping *grouping = &stack_on(s->grouping, rows)->node.grouping;
	struct reduction reduction = { .implies = b->scan_count ? NULL : s->grouping };
	struct bound_exprs conditions = { 0 };

	LIST_EACH(each, s->aggregates)
		LIST_PUSH(b->arena, grouping->aggregates, each->aggregate);
	LIST_EACH(key, keys) {
		bound_need_row(b, *key, "GROUP BY");
		add_reduced(b, &reduction, s->grouping, &grouping->keys, *key);
	}
	/* One address can be in different functions, in other processes or at other times. */
	LIST_EACH(key, keys)
		if (bound_user_symbol(b, *key))
			add_reduced(b, &reduction, s->grouping, &grouping->keys,
				    bound_user_symbol(b, *key));
	reduce_all(b, s, &reduction, late);
	LIST_EACH(window, s->windows) {
		struct expr_slots slots = node_exprs(b->arena, &(*window)->node, 0);

		LIST_EACH(slot, slots)
			**slot = &reduce(b, &reduction, bound_of(**slot), NULL)->expr;
	}
	bound_split(b, late->having, &conditions);
	late->having = NULL;
	return bound_node_filter(b, s->grouping, conditions);
}

static struct bound_node *distinct(struct binder *b, struct selection *s, struct span span,
				   struct late_clauses *late, struct bound_node *rows)
{
	struct bound_node *project = bound_node_new(b, span, NODE_PROJECT, rows);
	struct reduction reduction = { .is_distinct = true };

	LIST_EACH(result, s->results) {
		bound_need_key(b, result->value, "DISTINCT");
		add_reduced(b, &reduction, project, &project->node.projections, result->value);
	}
	reduce_all(b, s, &reduction, late);
	return bound_node_new(b, span, NODE_DISTINCT, project);
}

static struct bound_node *sort(struct binder *b, struct syntaxes nodes, struct bound_exprs keys,
			       struct bound_node *rows)
{
	struct bound_node *tree = bound_node_new(b, nodes.items[0]->span, NODE_SORT, rows);

	for (size_t i = 0; i < keys.count; i++)
		LIST_PUSH(b->arena, tree->node.order, sort_key_of(nodes.items[i], keys.items[i]));
	return tree;
}

static uint64_t row_count(struct binder *b, struct selection *s, const struct syntax *node,
			  const char *clause)
{
	const struct bound_expr *x = bind_expr(b, s, node);
	struct value count;

	if (!bound_evaluate(b, x, &count) || !type_is_integer(count.type) ||
	    value_is_negative(&count) || x->unit)
		bind_fail(b, node->span, x->unit ? "-d ends a run after a time." : NULL,
			  "%s takes a constant number of rows", clause);
	return count.bits;
}

static struct bound_node *limit(struct binder *b, struct selection *s,
				const struct syntax_select *select, struct bound_node *rows)
{
	const struct syntax *first = select->limit ? select->limit : select->offset;
	struct bound_node *tree;

	if (!first)
		return rows;
	tree = bound_node_new(b, first->span, NODE_LIMIT, rows);
	tree->node.limit = select->limit ? row_count(b, s, select->limit, "LIMIT") : ALL_ROWS;
	tree->node.offset = select->offset ? row_count(b, s, select->offset, "OFFSET") : 0;
	return tree;
}

/* Where no event is read, a column wins over an alias as it does in SQLite. */
static struct late_clauses bind_late_clauses(struct binder *b, struct selection *s,
					     const struct syntax_select *select, bool has_events)
{
	struct late_clauses late = { 0 };

	s->aliases = has_events ? ALIASES_BEFORE_FIELDS : ALIASES_AFTER_FIELDS;
	if (select->having) {
		late.having = has_events ? bind_key(b, s, select->having, "HAVING")
					 : bind_expr(b, s, select->having);
		bound_need_condition(b, late.having);
		bound_need_no_window(b, late.having, "HAVING");
	}
	LIST_EACH(node, select->order) {
		s->aliases = has_events || (*node)->kind == SYNTAX_NAME ? ALIASES_BEFORE_FIELDS
									: ALIASES_AFTER_FIELDS;
		LIST_PUSH(b->arena, late.order, bind_key(b, s, *node, "ORDER BY"));
		bind_limit_count(b, (*node)->span, late.order.count, "keys");
	}
	return late;
}

/* Every clause after WHERE. */
static void bind_after_where(struct binder *b, struct selection *s,
			     const struct syntax_select *select, struct relation *result)
{
	struct bound_exprs keys = is_group_by_all(b, s, select->group)
					  ? keys_of_group_by_all(b, s)
					  : bind_keys(b, s, select->group, "GROUP BY");
	struct bound_node *rows = result->tree;
	struct late_clauses late = bind_late_clauses(b, s, select, rows->scans != 0);

	if (keys.count || s->aggregates.count) {
		rows = group(b, s, keys, &late, rows);
		result->grouped = true;
	} else if (select->having) {
		bind_fail(b, select->having->span, "WHERE tests rows.",
			  "HAVING needs GROUP BY or an aggregate");
	}
	rows = bind_windows(b, s, result, rows);
	if (select->distinct) {
		rows = distinct(b, s, select->span, &late, rows);
		result->end = NULL;
	}
	if (select->order.count) {
		rows = sort(b, select->order, late.order, rows);
		result->sorted = true;
	}
	result->tree = limit(b, s, select, rows);
}

/* Whether each row of the result is one row of FROM, whatever the other rows are. */
static bool is_row_by_row(const struct selection *s, const struct syntax_select *select)
{
	return !s->aggregates.count && !s->windows.count && !select->group.count &&
	       !select->having && !select->distinct && !select->order.count && !select->limit &&
	       !select->offset;
}

static void export_results(struct binder *b, const struct selection *s, struct relation *result)
{
	LIST_EACH(column, s->results) {
		struct bound_expr *made = bound_copy(b, column->value->expr.span, column->value);

		made->traits &= TRAIT_NOT_KEY;
		made->scans = result->tree->scans;
		relation_add(b, result,
			     (struct table_column){ .name = column->name,
						    .value = made,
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

/* The SELECT list, and the rows that it is about. For VALUES and set operations that is `*`. */
static struct bound_node *bind_results(struct binder *b, struct selection *s,
				       const struct syntax_select *select)
{
	struct relation *table;

	if (select->items.count) {
		struct bound_node *rows = bind_from(b, s, select);

		LIST_EACH(written, select->items) {
			struct syntax_item item = item_as_meant(b, s, select, written);

			bind_result(b, s, &item);
		}
		return rows;
	}
	table = select->rows.count ? bind_values(b, select) : bind_compound(b, select);
	selection_start(b, s, table);
	s->results = table->columns;
	s->results.items = arena_copy(b->arena, s->results.items,
				      s->results.count * sizeof(*s->results.items));
	return table->tree;
}

static const struct bound_expr *as_level(struct binder *b, const struct bound_expr *x)
{
	struct bound_expr *level = bound_copy(b, x->expr.span, x);

	level->only_grows = false;
	return level;
}

struct relation *bind_select(struct binder *b, const struct syntax_select *select,
			     struct capture **capture)
{
	const struct surroundings *outside = b->around;
	struct relation *result = NEW(b->arena, struct relation);
	size_t waiting = b->waiting_subqueries;
	const struct bound_expr *task;
	struct selection s;

	if (select->capture && !capture)
		bind_fail(b, select->capture->span, NULL,
			  "CAPTURE cannot be part of a subquery or a view");
	b->around = enter(b, select);
	b->optional = false;
	result->tree = bind_results(b, &s, select);
	result->span = select->span;
	LIST_EACH(table, s.tables)
		result->grouped |= (*table)->grouped;
	result->has_unpaired = s.has_unpaired;
	result->end = s.end;

	/* --only and -p must not change who pairs with whom, so they act as late as they can. */
	task = s.tables.items[0]->task;
	if (!capture && is_row_by_row(&s, select)) {
		result->task = task;
		task = NULL;
	}
	s.aliases = ALIASES_AFTER_FIELDS;
	result->tree = bind_where(b, &s, select->where, result->tree, task);
	/* As a subquery's answer changes, it can take rows out of a count again. */
	if (result->tree->node.kind == NODE_FILTER && expr_waits(b, result->tree->node.condition))
		LIST_EACH(column, s.results)
			column->value = as_level(b, column->value);
	if (select->capture)
		*capture = bind_capture(b, &s, select->capture, result->tree);
	bind_after_where(b, &s, select, result);
	result->finished |= s.finished || b->waiting_subqueries != waiting;
	export_results(b, &s, result);
	b->select_depth--;
	b->around = outside;
	return result;
}
