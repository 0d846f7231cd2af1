/* The operators that deal with each row as it comes. */
#include "executor/stage.h"

struct filter {
	struct stage stage;
	struct formula *condition;
};

static void filter_push(struct stage *stage, const struct value *row)
{
	if (formula_holds(((struct filter *)stage)->condition, row))
		stage_yield(stage, row);
}

struct stage *filter_new(struct context *context, const struct node *node)
{
	struct filter *filter = NEW(&context->arena, struct filter);

	filter->stage.push = filter_push;
	filter->condition = formula_new(context, node->condition);
	return &filter->stage;
}

struct project {
	struct stage stage;
	struct formulas columns;
	struct value *row;
};

static void project_push(struct stage *stage, const struct value *row)
{
	const struct project *project = (struct project *)stage;
	struct formula *column = project->columns.items;
	struct value *end = project->row + project->columns.count;

	for (struct value *value = project->row; value < end; value++)
		*value = *formula_value(column++, row);
	stage_yield(stage, project->row);
}

struct stage *project_new(struct context *context, const struct node *node)
{
	struct project *project = NEW(&context->arena, struct project);

	project->stage.push = project_push;
	project->columns = formulas_new(context, node->projections);
	project->row = NEW_ARRAY(&context->arena, struct value, project->columns.count);
	return &project->stage;
}

struct partition {
	struct map_entry entry;
	struct kept_row previous;
};

struct lagging {
	struct stage stage;
	struct formula *value;
	struct formulas keys;
	struct map partitions;
	struct value *key, *row;
};

static void lag_push(struct stage *stage, const struct value *row)
{
	struct lagging *lag = (struct lagging *)stage;
	uint64_t hash = formulas_key(lag->keys, row, lag->key);
	struct partition *partition =
		(struct partition *)map_find(&lag->partitions, hash, lag->key);
	size_t width = stage->node->width - 1;

	for (size_t i = 0; i < width; i++)
		lag->row[i] = row[i];
	lag->row[width] =
		partition && partition->previous.values ? *partition->previous.values : VALUE_NULL;
	stage_yield(stage, lag->row);
	if (!partition)
		partition = (struct partition *)map_add(&lag->partitions, hash, lag->key);
	if (!partition || !kept_row_set(&partition->previous, formula_value(lag->value, row), 1))
		context_no_memory(stage->context);
}

static void partition_release(struct map_entry *entry)
{
	kept_row_free(&((struct partition *)entry)->previous);
}

static void lag_clear(struct stage *stage)
{
	map_clear(&((struct lagging *)stage)->partitions);
}

struct stage *lag_new(struct context *context, const struct node *node)
{
	struct lagging *lag = NEW(&context->arena, struct lagging);

	lag->stage = (struct stage){ .push = lag_push, .clear = lag_clear };
	lag->value = formula_new(context, node->lag.value);
	lag->keys = formulas_new(context, node->lag.partition);
	lag->partitions = (struct map){ .key_width = lag->keys.count,
					.entry_size = sizeof(struct partition),
					.release = partition_release };
	lag->key = NEW_ARRAY(&context->arena, struct value, lag->keys.count);
	lag->row = NEW_ARRAY(&context->arena, struct value, node->width);
	return &lag->stage;
}

struct distinct {
	struct stage stage;
	struct map seen;
	struct value *row;
};

static void distinct_push(struct stage *stage, const struct value *row)
{
	struct distinct *distinct = (struct distinct *)stage;
	uint64_t hash = 0;

	for (size_t i = 0; i < distinct->seen.key_width; i++) {
		distinct->row[i] = row[i];
		value_make_key(&distinct->row[i]);
		hash = hash_add(hash, &distinct->row[i]);
	}
	if (map_find(&distinct->seen, hash, distinct->row))
		return;
	if (map_add(&distinct->seen, hash, distinct->row))
		stage_yield(stage, distinct->row);
	else
		context_no_memory(stage->context);
}

static void distinct_clear(struct stage *stage)
{
	map_clear(&((struct distinct *)stage)->seen);
}

struct stage *distinct_new(struct context *context, const struct node *node)
{
	struct distinct *distinct = NEW(&context->arena, struct distinct);

	distinct->stage = (struct stage){ .push = distinct_push, .clear = distinct_clear };
	distinct->seen =
		(struct map){ .key_width = node->width, .entry_size = sizeof(struct map_entry) };
	distinct->row = NEW_ARRAY(&context->arena, struct value, node->width);
	return &distinct->stage;
}

struct limit {
	struct stage stage;
	uint64_t passed;
	bool ends_run;
};

static void limit_push(struct stage *stage, const struct value *row)
{
	struct limit *limit = (struct limit *)stage;

	if (limit->passed == stage->node->limit)
		return;
	if (++limit->passed == stage->node->limit && limit->ends_run)
		stage->context->satisfied = true;
	stage_yield(stage, row);
}

static void limit_clear(struct stage *stage)
{
	((struct limit *)stage)->passed = 0;
}

struct stage *limit_new(struct context *context, const struct node *node, bool ends_run)
{
	struct limit *limit = NEW(&context->arena, struct limit);

	limit->stage = (struct stage){ .push = limit_push, .clear = limit_clear };
	limit->ends_run = ends_run;
	context->satisfied |= ends_run && !node->limit;
	return &limit->stage;
}
