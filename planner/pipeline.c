#include "planner/pipeline.h"

#include <string.h>

#include "catalog/traits.h"
#include "planner/scalar.h"

struct flattener {
	struct pipeline *pipeline;
	struct arena *arena;
	bool share_columns;
	bool in_pair;
};

bool leaf_is_common(const struct leaf *leaf, const char *name)
{
	return leaf && leaf->reading == READ_FIELD && !strcmp(leaf->field->name, name);
}

bool leaf_has_trait(const struct leaf *leaf, enum event_trait trait)
{
	return leaf && leaf->reading == READ_FIELD &&
	       field_has_trait(leaf->event, leaf->field, trait);
}

const char *scan_needs_perf(const struct scan *scan)
{
	if (scan->event->class == EVENT_SAMPLE)
		return "the samples of profile() are no trace events";
	if (scan->event->class == EVENT_TRACER)
		return "a tracer's records take no triggers";
	LIST_EACH(column, scan->columns) {
		if (column->reading == READ_TASK)
			return "a task's process, user and cgroup are followed in the process";
		if (column->reading == READ_USER_STACK)
			return "a user stack comes from perf, which triggers cannot read";
		if (column->reading == READ_USER_SYMBOL)
			return "a user address is named in the process, by the mappings of its "
			       "moment";
	}
	return NULL;
}

static enum type stored_type(enum reading reading, const struct field *field)
{
	if (reading == READ_TIME || reading == READ_CPU || reading == READ_ELEMENT)
		return TYPE_UNSIGNED;
	if (reading == READ_STACK || reading == READ_USER_STACK)
		return TYPE_STACK;
	if (reading != READ_FIELD || field->layout != LAYOUT_INTEGER)
		return TYPE_TEXT;
	return field->stored_signed ? TYPE_SIGNED : TYPE_UNSIGNED;
}

static const struct expr *leaf_column(struct pipeline *pipeline, size_t table, enum reading reading,
				      const struct field *field, size_t index)
{
	struct leaf *leaf;

	for (size_t i = 0; i < pipeline->leaves.count; i++) {
		leaf = pipeline->leaves.items[i];
		if (leaf->table == table && leaf->reading == reading && leaf->field == field &&
		    leaf->index == index)
			return expr_column(pipeline->arena, i, leaf->type);
	}
	leaf = NEW(pipeline->arena, struct leaf);
	*leaf = (struct leaf){ .table = table,
			       .event = pipeline->tables.items[table].event,
			       .reading = reading,
			       .field = field,
			       .index = index,
			       .type = stored_type(reading, field) };
	leaf->is_task = reading == READ_FIELD && field->is_task;
	leaf->never_idle = leaf->is_task && field_has_trait(leaf->event, field, TRAIT_NEVER_IDLE);
	LIST_PUSH(pipeline->arena, pipeline->leaves, leaf);
	return expr_column(pipeline->arena, pipeline->leaves.count - 1, leaf->type);
}

const struct expr *pipeline_column(struct pipeline *pipeline, size_t table, enum reading reading,
				   const struct field *field)
{
	return leaf_column(pipeline, table, reading, field, 0);
}

const struct leaf *pipeline_leaf(const struct pipeline *pipeline, const struct expr *expr)
{
	return expr->op == OP_COLUMN ? pipeline->leaves.items[expr->column] : NULL;
}

struct exprs *pipeline_where(struct pipeline *pipeline)
{
	if (pipeline->links.count)
		return &pipeline->links.items[pipeline->links.count - 1].where;
	return &pipeline->tables.items[0].conditions;
}

static const struct expr *fold(struct arena *arena, const struct expr *expr)
{
	struct value *values, result;
	struct expr *copy;
	bool constant = true;

	if (!expr || !expr->args.count)
		return expr;
	copy = arena_copy(arena, expr, sizeof(*copy));
	copy->args = (struct exprs){ 0 };
	values = NEW_ARRAY(arena, struct value, expr->args.count);
	for (size_t i = 0; i < expr->args.count; i++) {
		const struct expr *arg = fold(arena, expr->args.items[i]);

		LIST_PUSH(arena, copy->args, arg);
		constant &= arg->op == OP_CONSTANT;
		values[i] = arg->constant;
	}
	if (constant && scalar_apply(copy, values, &result)) {
		copy->op = OP_CONSTANT;
		copy->args = (struct exprs){ 0 };
		copy->constant = result;
	}
	return copy;
}

static const struct expr *rewrite(struct arena *arena, const struct expr *expr,
				  const struct expr *const *row)
{
	return fold(arena, expr_substitute(arena, expr, row));
}

const struct expr *pipeline_expr(const struct pipeline *pipeline, const struct expr *expr)
{
	return rewrite(pipeline->arena, expr, pipeline->row);
}

static struct exprs rewrite_all(struct arena *arena, struct exprs exprs,
				const struct expr *const *row)
{
	struct exprs rewritten = { 0 };

	LIST_EACH(expr, exprs)
		LIST_PUSH(arena, rewritten, rewrite(arena, *expr, row));
	return rewritten;
}

static const struct expr **obstruct(struct pipeline *pipeline, struct span span, const char *why)
{
	if (!pipeline->obstacle) {
		pipeline->obstacle = why;
		pipeline->obstacle_span = span;
	}
	return NULL;
}

/* No two are taken for the same, as a leaf does not say whose attribute it is. */
static const struct expr *task_leaf(struct pipeline *pipeline, size_t table, enum type type)
{
	size_t index = pipeline->leaves.count;

	(void)leaf_column(pipeline, table, READ_TASK, NULL, index);
	pipeline->leaves.items[index]->type = type;
	return expr_column(pipeline->arena, index, type);
}

/* A system call's argument is stored wider than it is, so its value is a cast of its leaf. */
static const struct expr *column_value(struct pipeline *pipeline, size_t table,
				       const struct scan_column *column)
{
	bool as_stored = column->reading == READ_STORED;
	const struct expr *stored =
		leaf_column(pipeline, table, as_stored ? READ_FIELD : column->reading,
			    column->field, column->reading == READ_ELEMENT ? column->index : 0);
	unsigned size = 8;
	struct expr *cast;

	if (!type_is_integer(stored->type) || !column->field)
		return stored;
	if (column->reading == READ_FIELD)
		size = column->field->value_size;
	if (stored->type == column->type && size >= column->field->size)
		return stored;
	cast = expr_new(pipeline->arena, OP_CAST, column->type, stored, NULL);
	cast->size = size;
	return cast;
}

static const struct expr **flatten_scan(struct flattener *flat, const struct node *node)
{
	struct pipeline *pipeline = flat->pipeline;
	const struct expr **row = NEW_ARRAY(flat->arena, const struct expr *, node->width + 1);
	struct pipeline_table table = { .event = node->scan.event, .alias = node->scan.alias };

	LIST_PUSH(flat->arena, pipeline->tables, table);
	if (scan_needs_perf(&node->scan))
		(void)obstruct(pipeline, node->span, scan_needs_perf(&node->scan));
	for (size_t i = 0; i < node->scan.columns.count; i++) {
		const struct scan_column *column = &node->scan.columns.items[i];
		size_t last = pipeline->tables.count - 1;

		row[i] = column->reading == READ_TASK ? task_leaf(pipeline, last, column->type)
						      : column_value(pipeline, last, column);
	}
	return row;
}

static const struct expr **flatten(struct flattener *flat, const struct node *node,
				   struct exprs *conditions, bool may_pair);

/* An end, or what UNLESS names: one table with its conditions and keys. */
static const struct expr **flatten_side(struct flattener *flat, const struct side *side)
{
	struct exprs conditions = { 0 };
	const struct expr **row = flatten(flat, side->input, &conditions, false);
	struct pipeline_table *table;

	if (!row)
		return NULL;
	table = &flat->pipeline->tables.items[flat->pipeline->tables.count - 1];
	expr_split(flat->arena, rewrite(flat->arena, side->condition, row), &conditions);
	table->conditions = conditions;
	table->keys = rewrite_all(flat->arena, side->keys, row);
	return row;
}

/* Puts UNLESS's keys in the order of the join's. False unless they match one to one. */
static bool order_unless_keys(struct arena *arena, const struct pair *pair, struct exprs *keys)
{
	bool *taken = NEW_ARRAY(arena, bool, keys->count);
	struct exprs ordered = { 0 };

	if (keys->count != pair->start.keys.count)
		return false;
	for (size_t key = 0; key < keys->count; key++) {
		size_t i = 0;

		while (i < keys->count && (taken[i] || !unless_key_matches(pair, i, key)))
			i++;
		if (i == keys->count)
			return false;
		taken[i] = true;
		LIST_PUSH(arena, ordered, keys->items[i]);
	}
	*keys = ordered;
	return true;
}

/* The waiting start is found by its whole key, so UNLESS must name just that key. */
static bool flatten_unless(struct flattener *flat, const struct node *node, struct link *link)
{
	struct pipeline *pipeline = flat->pipeline;

	if (!flatten_side(flat, &node->pair.unless))
		return false;
	link->unless = pipeline->tables.count - 1;
	if (order_unless_keys(flat->arena, &node->pair, &pipeline->tables.items[link->unless].keys))
		return true;
	obstruct(pipeline, node->span,
		 "UNLESS has other keys than its join, and the kernel finds a waiting start "
		 "only by the join's");
	return false;
}

static const bool *task_keys(struct arena *arena, const struct pair *pair)
{
	bool *is_task = NEW_ARRAY(arena, bool, pair->start.keys.count);

	for (size_t i = 0; i < pair->start.keys.count; i++)
		is_task[i] = keys_are_tasks(pair->start.keys, pair->end.keys, i);
	return is_task;
}

/* What the start's key is, the end's is too, and there it costs no variable. */
static void share_keys(struct flattener *flat, const struct link *link, const struct expr **start,
		       size_t width)
{
	struct pipeline *pipeline = flat->pipeline;
	const struct expr **leaves =
		NEW_ARRAY(flat->arena, const struct expr *, pipeline->leaves.count);

	for (size_t i = 0; i < pipeline->leaves.count; i++)
		leaves[i] = expr_column(flat->arena, i, pipeline->leaves.items[i]->type);
	for (size_t i = 0; i < link->start_keys.count; i++) {
		const struct expr *key = link->start_keys.items[i];
		const struct expr *twin = pipeline->tables.items[link->end].keys.items[i];
		const struct leaf *a = pipeline_leaf(pipeline, key);
		const struct leaf *b = pipeline_leaf(pipeline, twin);

		if (!a || !b || a->type != b->type || !type_is_integer(a->type) ||
		    a->is_task != b->is_task)
			continue;
		leaves[key->column] = twin;
		pipeline->shares_columns = true;
	}
	for (size_t i = 0; i < width; i++)
		start[i] = expr_substitute(flat->arena, start[i], leaves);
}

static const struct expr **flatten_pair(struct flattener *flat, const struct node *node)
{
	const struct pair *pair = &node->pair;
	struct pipeline *pipeline = flat->pipeline;
	struct link link = { .is_asof = pair->is_asof,
			     .replacing_loses = pair->replacing_loses,
			     .replaced_cause = pair->replaced_cause,
			     .span = node->span };
	size_t start_width = pair->start.input->width, end_width = pair->end.input->width;
	struct exprs conditions = { 0 };
	const struct expr **start, **end, **row;

	if (pair->keeps_unpaired)
		return obstruct(pipeline, node->span,
				"the kernel cannot list the unpaired starts that LEFT JOIN yields");
	if (pair->keys_hold_cpus)
		return obstruct(pipeline, node->span,
				"the key may be an earlier event's idle task, and the kernel tells "
				"those apart only by the last event's CPU");
	flat->in_pair = true;
	start = flatten(flat, pair->start.input, &conditions, true);
	if (!start)
		return NULL;
	expr_split(flat->arena, rewrite(flat->arena, pair->start.condition, start), &conditions);
	*pipeline_where(pipeline) = conditions;
	link.start_keys = rewrite_all(flat->arena, pair->start.keys, start);
	link.key_is_task = task_keys(flat->arena, pair);
	end = flatten_side(flat, &pair->end);
	link.end = pipeline->last = pipeline->tables.count - 1;
	if (!end || (pair->unless.input && !flatten_unless(flat, node, &link)))
		return NULL;
	if (flat->share_columns)
		share_keys(flat, &link, start, start_width);
	LIST_PUSH(flat->arena, pipeline->links, link);

	row = NEW_ARRAY(flat->arena, const struct expr *, start_width + end_width + 1);
	for (size_t i = 0; i < start_width + end_width; i++)
		row[i] = i < start_width ? start[i] : end[i - start_width];
	row[start_width + end_width] = expr_constant(flat->arena, value_integer(TYPE_SIGNED, 0));
	return row;
}

static bool computes(const struct node *project)
{
	LIST_EACH(expr, project->projections)
		if ((*expr)->op != OP_COLUMN)
			return true;
	return false;
}

/* Returns the node's row, and adds what its filters ask of that row to `conditions`. */
static const struct expr **flatten(struct flattener *flat, const struct node *node,
				   struct exprs *conditions, bool may_pair)
{
	const struct expr **row;

	if (node->kind == NODE_SCAN)
		return flatten_scan(flat, node);
	if (node->kind == NODE_PAIR && may_pair)
		return flatten_pair(flat, node);
	if (node->kind == NODE_PAIR)
		return obstruct(
			flat->pipeline, node->span,
			"in the kernel, a join's later tables must be events and not joins");
	if (node->kind == NODE_UNION)
		return obstruct(flat->pipeline, node->span,
				"in the kernel, each side of a join is one event, and not a union");
	if (node->kind != NODE_FILTER && node->kind != NODE_PROJECT)
		return obstruct(flat->pipeline, node->span,
				"the kernel joins events, and not the results of lag, DISTINCT, "
				"LIMIT or an aggregate");
	/* The binder puts an expression below a join only if it would differ above. */
	if (node->kind == NODE_PROJECT && flat->in_pair && computes(node))
		return obstruct(flat->pipeline, node->span,
				"the subquery reads the whole of a text, and the kernel would see "
				"it only after the join has cut it");
	row = flatten(flat, node->input, conditions, may_pair);
	if (!row)
		return NULL;
	if (node->kind == NODE_FILTER) {
		expr_split(flat->arena, rewrite(flat->arena, node->condition, row), conditions);
		return row;
	}
	return node->projections.count ? rewrite_all(flat->arena, node->projections, row).items
				       : row;
}

struct pipeline *pipeline_flatten(struct arena *arena, const struct node *body, bool share_columns)
{
	struct pipeline *pipeline = NEW(arena, struct pipeline);
	struct flattener flat = { pipeline, arena, share_columns, false };
	struct exprs conditions = { 0 };

	pipeline->arena = arena;
	pipeline->width = body->width;
	pipeline->row = flatten(&flat, body, &conditions, true);
	if (pipeline->row)
		*pipeline_where(pipeline) = conditions;
	return pipeline;
}
