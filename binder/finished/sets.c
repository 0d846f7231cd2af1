/* binder/finished/sets.c - UNION, INTERSECT and EXCEPT. */
#include "binder/finished/finished.h"

static const struct {
	const char *name;
	enum operator_kind kind;
} set_operators[] = {
	[SYNTAX_UNION] = { "UNION", NODE_UNION },
	[SYNTAX_INTERSECT] = { "INTERSECT", NODE_INTERSECT },
	[SYNTAX_EXCEPT] = { "EXCEPT", NODE_EXCEPT },
};

void relation_group_all(struct binder *b, struct relation *table)
{
	struct bound_node *tree;

	relation_keep_to_scope(b, table);
	tree = bound_node_new(b, table->span, NODE_AGGREGATE, table->tree);
	LIST_EACH(column, table->columns) {
		const struct bound_expr *source = column->value;
		struct bound_expr *key = bound_node_column(b, tree, source->expr.type, source);

		bound_need_key(b, source, "a set operation");
		LIST_PUSH(b->arena, tree->node.grouping.keys, &source->expr);
		key->traits = table->grouped ? source->traits & TRAIT_NOT_KEY : 0;
		column->value = key;
	}
	table->tree = tree;
	table->grouped = true;
	table->has_unpaired = false;
	table->end = NULL;
}

static bool is_text(const struct bound_expr *x)
{
	return x->expr.type == TYPE_TEXT || x->expr.type == TYPE_STACK;
}

static bool takes_any_sign(const struct bound_expr *x)
{
	return x->neutral || x->expr.type == TYPE_NULL;
}

/* The column of `tree` that has the values of `x` and of `y`. */
static struct bound_expr *common_column(struct binder *b, struct bound_node *tree,
					const struct bound_expr *x, const struct bound_expr *y)
{
	const struct bound_expr *both[] = { x, y };
	struct bound_expr *column = bound_node_column(b, tree, TYPE_NULL, NULL);

	if (x->expr.type == TYPE_HISTOGRAM && y->expr.type == TYPE_HISTOGRAM &&
	    tree->node.kind == NODE_UNION) {
		column->expr.type = TYPE_HISTOGRAM;
		column->expr.kind = x->expr.kind == y->expr.kind ? x->expr.kind : KIND_NUMBER;
		column->log2_buckets = x->log2_buckets && y->log2_buckets;
	} else {
		bound_need_key(b, x, "this set operation");
		bound_need_key(b, y, "this set operation");
		if (x->expr.type != TYPE_NULL && y->expr.type != TYPE_NULL &&
		    is_text(x) != is_text(y))
			bind_fail(b, y->expr.span, "CAST converts one to the other.",
				  "this is %s, and the same column of an earlier row is %s",
				  type_phrase(y->expr.type), type_phrase(x->expr.type));
		bound_take_type_of(b, column, (struct bound_exprs){ both, 2, 2 });
	}
	/* The planner may put either in the column's place. */
	column->size = x->size > y->size ? x->size : y->size;
	column->depth = x->depth > y->depth ? x->depth : y->depth;
	column->traits = (x->traits | y->traits) & TRAIT_NOT_KEY;
	column->neutral = takes_any_sign(x) && takes_any_sign(y);
	column->expr.is_task = x->expr.is_task && y->expr.is_task;
	column->is_total = x->is_total && y->is_total;
	column->only_grows = x->only_grows && y->only_grows && tree->node.kind == NODE_UNION;
	column->is_mixed = column->expr.type == TYPE_REAL &&
			   (bound_may_be_integer(b, x) || bound_may_be_integer(b, y));
	return column;
}

/* Makes `x` the next column of `project`, with the type of `column`. */
static void add_operand_column(struct binder *b, struct bound_node *project,
			       const struct bound_expr *x, const struct bound_expr *column)
{
	enum type type = column->expr.type;
	struct bound_expr *converted;

	if (x->expr.type != type && x->expr.type != TYPE_NULL) {
		converted = bound_new(b, x->expr.span, OP_CAST, type, x, NULL);
		converted->expr.size = type_is_integer(type) ? sizeof(uint64_t) : 0;
		converted->expr.is_task = column->expr.is_task;
		x = converted;
	}
	LIST_PUSH(b->arena, project->node.projections, &x->expr);
	(void)bound_node_column(b, project, type, NULL);
}

static const struct bound_expr *add_common(struct binder *b, struct bound_node *tree,
					   const struct bound_expr *x, const struct bound_expr *y)
{
	struct bound_expr *column = common_column(b, tree, x, y);

	add_operand_column(b, bound_node_of(tree->node.input), x, column);
	add_operand_column(b, bound_node_of(tree->node.second), y, column);
	if (x->sum && y->sum) {
		column->sum = add_common(b, tree, x->sum, y->sum);
		column->mean = add_common(b, tree, x->mean, y->mean);
	}
	return column;
}

/* Each input of the new node is a projection, with a slot for each of the node's own. */
static struct relation *combine(struct binder *b, struct span span, enum operator_kind kind,
				struct relation *first, struct relation *second)
{
	struct relation *result = NEW(b->arena, struct relation);
	bool is_stream = relation_is_events(first) && relation_is_events(second);

	if (!is_stream || !first->task || !second->task) {
		relation_keep_to_scope(b, first);
		relation_keep_to_scope(b, second);
	}
	*result = (struct relation){
		.span = span,
		.tree = bound_node_binary(
			b, span, kind, bound_node_new(b, first->span, NODE_PROJECT, first->tree),
			bound_node_new(b, second->span, NODE_PROJECT, second->tree)),
		.grouped = first->grouped || second->grouped,
		.finished = !is_stream,
		.has_unpaired = first->has_unpaired || second->has_unpaired,
	};
	for (size_t i = 0; i < first->columns.count; i++) {
		const struct bound_expr *x = first->columns.items[i].value;
		const struct bound_expr *y = second->columns.items[i].value;
		const struct bound_expr *column = add_common(b, result->tree, x, y);

		if (is_stream && bound_same(b, x, first->end) && bound_same(b, y, second->end))
			result->end = column;
		relation_add(b, result,
			     (struct table_column){ .name = first->columns.items[i].name,
						    .value = column,
						    .in_star = true });
	}
	if (first->task)
		result->task = add_common(b, result->tree, first->task, second->task);
	return result;
}

struct relation *bind_union_all(struct binder *b, struct span span, struct relation *first,
				struct relation *second)
{
	return combine(b, span, NODE_UNION, first, second);
}

static struct relation *bind_operation(struct binder *b, const struct syntax_operand *operand,
				       struct relation *first, struct relation *second)
{
	const char *name = set_operators[operand->op].name;
	struct relation *result;

	if (first->columns.count != second->columns.count)
		bind_fail(b, operand->span, NULL, "%s has %zu column%s before it, and %zu after it",
			  name, first->columns.count, first->columns.count == 1 ? "" : "s",
			  second->columns.count);
	if (operand->all && operand->op != SYNTAX_UNION)
		bind_fail(b, operand->span, NULL, "only UNION takes ALL");
	if (operand->all)
		return bind_union_all(b, operand->span, first, second);
	/* As groups, a stream's distinct rows can be found in triggers. */
	if (relation_is_events(first))
		relation_group_all(b, first);
	if (relation_is_events(second))
		relation_group_all(b, second);
	result = combine(b, operand->span, set_operators[operand->op].kind, first, second);
	if (operand->op == SYNTAX_UNION)
		relation_group_all(b, result);
	return result;
}

struct relation *bind_compound(struct binder *b, const struct syntax_select *select)
{
	struct relation *result = NULL;
	bool scoping = b->scoping;

	LIST_EACH(operand, select->operands) {
		struct relation *table;

		b->scoping = scoping;
		table = bind_select(b, operand->select, NULL);
		result = result ? bind_operation(b, operand, result, table) : table;
	}
	return result;
}
