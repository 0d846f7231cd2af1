/* The operators that deal with each row as it comes. */
#include "executor/exec_node.h"

struct filter {
	struct exec_node base;
	struct formula *condition;
};

static void filter_push(struct exec_node *self, const struct value *row)
{
	if (formula_holds(((struct filter *)self)->condition, row))
		exec_node_yield(self, row);
}

struct exec_node *filter_new(struct context *context, const struct node *node)
{
	struct filter *filter = NEW(&context->arena, struct filter);

	filter->base.push = filter_push;
	filter->condition = formula_new(context, node->condition);
	return &filter->base;
}

struct project {
	struct exec_node base;
	struct formulas columns;
	struct value *row;
};

static void project_push(struct exec_node *self, const struct value *row)
{
	const struct project *project = (struct project *)self;
	struct formula *column = project->columns.items;
	struct value *end = project->row + project->columns.count;

	for (struct value *value = project->row; value < end; value++)
		*value = *formula_value(column++, row);
	exec_node_yield(self, project->row);
}

struct exec_node *project_new(struct context *context, const struct node *node)
{
	struct project *project = NEW(&context->arena, struct project);

	project->base.push = project_push;
	project->columns = formulas_new(context, node->projections);
	project->row = NEW_ARRAY(&context->arena, struct value, project->columns.count);
	return &project->base;
}

struct partition {
	struct map_entry entry;
	struct kept_row previous;
};

struct lagging {
	struct exec_node base;
	struct formula *value;
	struct formulas keys;
	struct map partitions;
	struct value *key, *row;
};

static void lag_push(struct exec_node *self, const struct value *row)
{
	struct lagging *lag = (struct lagging *)self;
	uint64_t hash = formulas_key(lag->keys, row, lag->key, true);
	struct partition *partition =
		(struct partition *)map_find(&lag->partitions, hash, lag->key);
	size_t width = self->node->width - 1;

	for (size_t i = 0; i < width; i++)
		lag->row[i] = row[i];
	lag->row[width] =
		partition && partition->previous.values ? *partition->previous.values : VALUE_NULL;
	exec_node_yield(self, lag->row);
	if (!partition)
		partition = (struct partition *)map_add(&lag->partitions, hash, lag->key);
	if (!partition || !kept_row_set(&partition->previous, formula_value(lag->value, row), 1))
		context_no_memory(self->context);
}

static void partition_release(struct map_entry *entry)
{
	kept_row_free(&((struct partition *)entry)->previous);
}

static void lag_clear(struct exec_node *self)
{
	map_clear(&((struct lagging *)self)->partitions);
}

struct exec_node *lag_new(struct context *context, const struct node *node)
{
	struct lagging *lag = NEW(&context->arena, struct lagging);

	lag->base = (struct exec_node){ .push = lag_push, .clear = lag_clear };
	lag->value = formula_new(context, node->lag.value);
	lag->keys = formulas_new(context, node->lag.partition);
	lag->partitions = (struct map){ .key_width = lag->keys.count,
					.entry_size = sizeof(struct partition),
					.release = partition_release };
	lag->key = NEW_ARRAY(&context->arena, struct value, lag->keys.count);
	lag->row = NEW_ARRAY(&context->arena, struct value, node->width);
	return &lag->base;
}

struct distinct {
	struct exec_node base;
	struct map seen;
	bool cuts_text;
	struct value *row;
};

static void distinct_push(struct exec_node *self, const struct value *row)
{
	struct distinct *distinct = (struct distinct *)self;
	uint64_t hash = 0;

	for (size_t i = 0; i < distinct->seen.key_width; i++) {
		distinct->row[i] = row[i];
		if (distinct->cuts_text)
			value_make_key(&distinct->row[i]);
		hash = hash_add(hash, &distinct->row[i]);
	}
	if (map_find(&distinct->seen, hash, distinct->row))
		return;
	if (map_add(&distinct->seen, hash, distinct->row))
		exec_node_yield(self, distinct->row);
	else
		context_no_memory(self->context);
}

static void distinct_clear(struct exec_node *self)
{
	map_clear(&((struct distinct *)self)->seen);
}

struct exec_node *distinct_new(struct context *context, const struct node *node)
{
	struct distinct *distinct = NEW(&context->arena, struct distinct);

	distinct->base = (struct exec_node){ .push = distinct_push, .clear = distinct_clear };
	distinct->cuts_text = node_cuts_text(node);
	distinct->seen =
		(struct map){ .key_width = node->width, .entry_size = sizeof(struct map_entry) };
	distinct->row = NEW_ARRAY(&context->arena, struct value, node->width);
	return &distinct->base;
}

struct limit {
	struct exec_node base;
	uint64_t skipped, passed;
	bool *is_reached, *satisfied; /* the second may be NULL */
};

static void limit_push(struct exec_node *self, const struct value *row)
{
	struct limit *limit = (struct limit *)self;

	if (*limit->is_reached)
		return;
	if (limit->skipped < self->node->offset) {
		limit->skipped++;
		return;
	}
	*limit->is_reached = ++limit->passed == self->node->limit;
	if (limit->satisfied)
		*limit->satisfied |= *limit->is_reached;
	exec_node_yield(self, row);
}

static void limit_clear(struct exec_node *self)
{
	struct limit *limit = (struct limit *)self;

	limit->skipped = limit->passed = 0;
	*limit->is_reached = !self->node->limit;
}

struct exec_node *limit_new(struct context *context, const struct node *node, bool ends_run,
			    bool *is_reached)
{
	struct limit *limit = NEW(&context->arena, struct limit);

	limit->base = (struct exec_node){ .push = limit_push, .clear = limit_clear };
	limit->satisfied = ends_run ? context->satisfied : NULL;
	limit->is_reached = is_reached;
	*is_reached = !node->limit;
	*context->satisfied |= ends_run && !node->limit;
	return &limit->base;
}
