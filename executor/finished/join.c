/*
 * An ordinary join, as a hash join. All the rows of the second input come first, and are indexed
 * by its flush. Each row of the first input is then joined as it comes.
 */
#include <stdlib.h>
#include <string.h>

#include "executor/exec_node.h"

/* One for each kept row. Rows count from 1, so that 0 ends a chain. */
struct link {
	uint64_t hash;
	size_t next;
};

struct hash_join {
	struct exec_node base;
	struct second_input second;
	struct formulas keys[2];
	struct formula *condition;
	size_t widths[2];
	struct kept_rows rows; /* of the second input: each is its columns, then its keys */
	size_t largest;	       /* of those, in bytes */
	struct link *links;
	size_t *heads;
	unsigned head_bits;
	struct value *row; /* both inputs' columns, then the keys */
	const bool *is_enough;
};

/* False if a key is NULL, which equals nothing. */
static bool take_key(struct formulas keys, const struct value *row, struct value *key)
{
	for (size_t i = 0; i < keys.count; i++) {
		key[i] = *formula_value(&keys.items[i], row);
		if (key[i].type == TYPE_NULL)
			return false;
	}
	return true;
}

static uint64_t hash_of(const struct value *key, size_t width)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < width; i++)
		hash = hash_add(hash, &key[i]);
	return hash;
}

static size_t *head_of(const struct hash_join *join, uint64_t hash)
{
	return &join->heads[hash >> (64 - join->head_bits)];
}

static void keep_row(struct exec_node *self, const struct value *row)
{
	struct hash_join *join = (struct hash_join *)second_input_owner(self);
	struct kept_rows *rows = &join->rows;
	size_t width = join->widths[1];

	if (!take_key(join->keys[1], row, join->row + width))
		return;
	for (size_t i = 0; i < width; i++)
		join->row[i] = row[i];
	if (!kept_rows_add(rows, join->row, width + join->keys[1].count))
		context_no_memory(join->base.context);
	else if (rows->items[rows->count - 1].room > join->largest)
		join->largest = rows->items[rows->count - 1].room;
}

static void drop_index(struct hash_join *join)
{
	free(join->links);
	free(join->heads);
	join->links = NULL;
	join->heads = NULL;
}

/* From the last row to the first, so that a chain has them in their own order. */
static void index_rows(struct exec_node *self, bool last)
{
	struct hash_join *join = (struct hash_join *)second_input_owner(self);
	size_t count = join->rows.count;

	(void)last;
	drop_index(join);
	join->head_bits = scalar_log2(count | 1) + 1;
	join->heads = calloc((size_t)1 << join->head_bits, sizeof(*join->heads));
	join->links = calloc(count + 1, sizeof(*join->links));
	if (!join->heads || !join->links) {
		context_no_memory(join->base.context);
		return;
	}
	for (size_t at = count; at > 0; at--) {
		uint64_t hash = hash_of(join->rows.items[at - 1].values + join->widths[1],
					join->keys[1].count);

		join->links[at] = (struct link){ hash, *head_of(join, hash) };
		*head_of(join, hash) = at;
	}
}

static size_t bytes_of(const struct value *row, size_t width)
{
	size_t bytes = (width + 1) * sizeof(*row);

	for (size_t i = 0; i < width; i++)
		if (row[i].type == TYPE_TEXT || row[i].type == TYPE_STACK)
			bytes += row[i].text.length;
	return bytes;
}

static bool goes_on(const struct hash_join *join, size_t bytes)
{
	return !(join->is_enough && *join->is_enough) && context_spend(join->base.context, bytes);
}

static void join_row(struct exec_node *self, const struct value *row)
{
	struct hash_join *join = (struct hash_join *)self;
	struct value *other = join->row + join->widths[0], *key = other + join->widths[1];
	size_t keys = join->keys[0].count, bytes = bytes_of(row, join->widths[0]) + join->largest;
	bool is_matched = false;
	uint64_t hash = 0;
	size_t at = 0;

	if (!goes_on(join, bytes))
		return;
	for (size_t i = 0; i < join->widths[0]; i++)
		join->row[i] = row[i];
	if (take_key(join->keys[0], row, key)) {
		hash = hash_of(key, keys);
		at = *head_of(join, hash);
	}
	for (; at; at = join->links[at].next) {
		const struct value *kept;

		if (join->links[at].hash != hash)
			continue;
		kept = join->rows.items[at - 1].values;
		if (!keys_are_same(kept + join->widths[1], key, keys))
			continue;
		if (!goes_on(join, bytes))
			return;
		memcpy(other, kept, join->widths[1] * sizeof(*kept));
		if (formula_holds(join->condition, join->row)) {
			is_matched = true;
			exec_node_yield(self, join->row);
		}
	}
	if (is_matched || self->node->join.type != JOIN_LEFT)
		return;
	for (size_t i = 0; i < join->widths[1]; i++)
		other[i] = VALUE_NULL;
	exec_node_yield(self, join->row);
}

static void join_clear(struct exec_node *self)
{
	struct hash_join *join = (struct hash_join *)self;

	drop_index(join);
	kept_rows_free(&join->rows);
}

struct exec_node *join_new(struct context *context, const struct node *node, const bool *is_enough,
			   struct exec_node **second)
{
	struct hash_join *join = NEW(&context->arena, struct hash_join);

	join->base = (struct exec_node){ .push = join_row, .clear = join_clear };
	join->second = (struct second_input){ .base = { .push = keep_row, .flush = index_rows },
					      .owner = &join->base };
	for (size_t i = 0; i < ARRAY_SIZE(join->keys); i++)
		join->keys[i] = formulas_new(context, node->join.keys[i]);
	join->condition = formula_new(context, node->join.condition);
	join->widths[0] = node->input->width;
	join->widths[1] = node->second->width;
	join->row = NEW_ARRAY(&context->arena, struct value, node->width + join->keys[0].count);
	join->is_enough = is_enough;
	*second = &join->second.base;
	return &join->base;
}
