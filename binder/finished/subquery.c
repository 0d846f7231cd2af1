/*
 * binder/finished/subquery.c - a SELECT in an expression. Until join_plan.c makes a join of it, it
 * is an OP_SUBQUERY: a constant, or after IN a function of the value that is sought.
 */
#include <strings.h>

#include "binder/finished/finished.h"

enum {
	MOST_LISTED_ROWS = 64 /* an event filter can test so many values */
};

void refuse_correlated(struct binder *b, struct span span, const char *table, const char *column)
{
	for (const struct outer_query *outer = b->outer; outer; outer = outer->next) {
		LIST_EACH(each, outer->selection->tables) {
			const char *alias = (*each)->alias;

			if (column ? columns_find(b, &(*each)->columns, column) != NULL
				   : alias && !strcasecmp(alias, table))
				bind_fail(b, span,
					  "Group the subquery by that column, and join it.",
					  "a subquery cannot be correlated, and %s belongs to the "
					  "query around it",
					  bind_shown(b, column ? column : table));
		}
	}
}

static struct relation *bind_inner(struct binder *b, const struct selection *s,
				   const struct syntax *node)
{
	struct outer_query *outer = NEW(b->arena, struct outer_query);
	bool scoping = b->scoping, optional = b->optional;
	struct relation *table;

	*outer = (struct outer_query){ s, b->outer };
	b->outer = outer;
	b->scoping = (b->options->scoped || b->options->in_cgroup) && !b->columns_only;
	table = bind_select(b, node->select, NULL);
	relation_keep_to_scope(b, table);
	b->outer = outer->next;
	b->scoping = scoping;
	b->optional = optional;
	if (node->kind != SYNTAX_EXISTS && table->columns.count != 1)
		bind_fail(b, node->select->span, NULL,
			  "this subquery must have one column, and it has %zu",
			  table->columns.count);
	return table;
}

bool expr_waits(const struct binder *b, const struct expr *expr)
{
	if (!expr || !b->waiting_subqueries)
		return false;
	LIST_EACH(arg, expr->args)
		if (expr_waits(b, *arg))
			return true;
	return expr->op == OP_SUBQUERY && b->subqueries.items[expr->column].tree->scans;
}

static bool is_one_group(const struct node *node)
{
	while (node->kind == NODE_PROJECT)
		node = node->input;
	return node->kind == NODE_AGGREGATE && !node->grouping.keys.count;
}

/* `sought` is NULL for the value of the first row. */
static struct bound_expr *answer_of(struct binder *b, struct span span, struct bound_node *tree,
				    const struct bound_expr *value, const struct bound_expr *sought)
{
	struct bound_expr *answer = bound_new(
		b, span, OP_SUBQUERY, sought ? TYPE_SIGNED : value->expr.type, sought, NULL);

	answer->expr.column = b->subqueries.count;
	answer->hash += answer->expr.column;
	LIST_PUSH(b->arena, b->subqueries, (struct subquery){ .tree = tree, .value = value });
	b->waiting_subqueries += tree->scans != 0;
	if (tree->scans)
		answer->traits |= TRAIT_NOT_KEY;
	if (sought)
		return answer;
	answer->expr.kind = value->expr.kind;
	answer->expr.symbols = value->expr.symbols;
	answer->unit = value->unit;
	answer->is_total = value->is_total;
	/* Of several groups, the first need not stay the first. */
	answer->only_grows = value->only_grows && is_one_group(&tree->node);
	answer->log2_buckets = value->log2_buckets;
	answer->is_mixed = bound_may_be_integer(b, value);
	return answer;
}

/* By counting, which triggers can do. */
static const struct bound_expr *exists(struct binder *b, struct span span, struct relation *table)
{
	struct bound_node *tree = bound_node_new(b, span, NODE_AGGREGATE, table->tree);
	const struct bound_expr *count = bound_node_column(b, tree, TYPE_SIGNED, NULL);

	LIST_PUSH(b->arena, tree->node.grouping.aggregates,
		  (struct aggregate){
			  .aggregator = AGG_COUNT, .type = TYPE_SIGNED, .span = tree->node.span });
	return answer_of(
		b, span, tree,
		bound_new(b, span, OP_GREATER, TYPE_SIGNED, count, bound_integer(b, span, 0)),
		NULL);
}

/* A column of a short VALUES as a plain list, which can reach an event's filter. Or NULL. */
static const struct bound_expr *as_list(struct binder *b, struct span span,
					const struct relation *table,
					const struct bound_expr *sought)
{
	const struct bound_expr *value = table->columns.items[0].value;
	const struct bound_node *tree = table->tree;
	const struct value *cell;
	struct bound_expr *list;

	if (!sought->scans || tree->node.kind != NODE_VALUES || value->expr.op != OP_COLUMN ||
	    tree->node.values.rows > MOST_LISTED_ROWS)
		return NULL;
	cell = tree->node.values.cells + b->slots.items[value->expr.column].index;
	list = bound_new(b, span, OP_IN, TYPE_SIGNED, sought, NULL);
	for (size_t row = 0; row < tree->node.values.rows; row++)
		bound_append(b, list, bound_literal(b, span, cell[row * tree->slots.count]));
	return list;
}

static const struct bound_expr *among(struct binder *b, struct span span, struct relation *table,
				      const struct bound_expr *sought)
{
	struct table_column *column = table->columns.items;
	const struct bound_expr *list;

	column->value = bound_comparable(b, column->value, sought);
	list = as_list(b, span, table, sought);
	if (list)
		return list;
	/* Triggers can find the distinct values. Text would be cut on the way. */
	if (relation_is_events(table) && type_is_integer(column->value->expr.type))
		relation_group_all(b, table);
	return answer_of(b, span, table->tree, column->value, sought);
}

const struct bound_expr *bind_subquery(struct binder *b, struct selection *s,
				       const struct syntax *node)
{
	const struct bound_expr *sought =
		node->kind == SYNTAX_IN_SELECT ? bind_expr(b, s, node->args.items[0]) : NULL;
	struct relation *table = bind_inner(b, s, node);

	if (node->kind == SYNTAX_EXISTS)
		return exists(b, node->span, table);
	if (sought)
		return among(b, node->span, table, sought);
	return answer_of(b, node->span, table->tree, table->columns.items[0].value, NULL);
}
