/* Adds a subquery's answer to each row. All of the subquery's rows come first. */
#include "executor/exec_node.h"

struct subquery_join {
	struct exec_node base;
	struct second_input second;
	struct formula *sought; /* NULL for JOIN_FIRST */
	struct formula *value;
	struct kept_row first;
	struct map values; /* without NULL */
	bool has_rows, has_null;
	struct value *row;
};

static bool keep_value(struct subquery_join *join, const struct value *value)
{
	uint64_t hash;

	if (!join->sought)
		return kept_row_set(&join->first, value, 1);
	if (value->type == TYPE_NULL) {
		join->has_null = true;
		return true;
	}
	hash = hash_add(0, value);
	return map_find(&join->values, hash, value) || map_add(&join->values, hash, value);
}

static void push_value(struct exec_node *self, const struct value *row)
{
	struct subquery_join *join = (struct subquery_join *)second_input_owner(self);

	if (join->has_rows && !join->sought)
		return;
	if (keep_value(join, formula_value(join->value, row)))
		join->has_rows = true;
	else
		context_no_memory(join->base.context);
}

static struct value answer(const struct subquery_join *join, const struct value *row)
{
	const struct value *sought;

	if (!join->has_rows)
		return join->sought ? scalar_truth(false) : VALUE_NULL;
	if (!join->sought)
		return *join->first.values;
	sought = formula_value(join->sought, row);
	if (sought->type == TYPE_NULL)
		return VALUE_NULL;
	if (map_find(&join->values, hash_add(0, sought), sought))
		return scalar_truth(true);
	return join->has_null ? VALUE_NULL : scalar_truth(false);
}

static void push_row(struct exec_node *self, const struct value *row)
{
	const struct subquery_join *join = (struct subquery_join *)self;
	size_t width = self->node->width - 1;

	for (size_t i = 0; i < width; i++)
		join->row[i] = row[i];
	join->row[width] = answer(join, row);
	exec_node_yield(self, join->row);
}

static void subquery_clear(struct exec_node *self)
{
	struct subquery_join *join = (struct subquery_join *)self;

	kept_row_free(&join->first);
	map_clear(&join->values);
	join->has_rows = join->has_null = false;
}

struct exec_node *subquery_join_new(struct context *context, const struct node *node,
				    struct exec_node **second)
{
	struct subquery_join *join = NEW(&context->arena, struct subquery_join);

	join->base = (struct exec_node){ .push = push_row, .clear = subquery_clear };
	join->second = (struct second_input){ .base.push = push_value, .owner = &join->base };
	if (node->join.type == JOIN_IN)
		join->sought = formula_new(context, node->join.keys[0].items[0]);
	join->value = formula_new(context, node->join.keys[1].items[0]);
	join->values = (struct map){ .key_width = 1, .entry_size = sizeof(struct map_entry) };
	join->row = NEW_ARRAY(&context->arena, struct value, node->width);
	*second = &join->second.base;
	return &join->base;
}
