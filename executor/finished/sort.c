/* ORDER BY. Under a LIMIT the rows form a heap, whose top is the one that would come last. */
#include <stdlib.h>

#include "executor/exec_node.h"

struct sort {
	struct exec_node base;
	struct formula **keys;
	size_t key_count;
	uint64_t wanted, arrivals;
	/* Each is the keys, its place in the input (which makes the sort stable), and the row. */
	struct kept_rows rows;
	struct value *candidate;
	bool is_heap;
};

static int compare(const struct sort *sort, const struct value *a, const struct value *b)
{
	for (size_t i = 0; i < sort->key_count; i++) {
		int order = sort_key_compare(&sort->base.node->order.items[i], &a[i], &b[i]);

		if (order)
			return order;
	}
	return value_compare(&a[sort->key_count], &b[sort->key_count]);
}

static void sift_down(struct sort *sort, size_t at)
{
	struct kept_row *rows = sort->rows.items, moved = rows[at];

	for (size_t child; (child = 2 * at + 1) < sort->rows.count; at = child) {
		if (child + 1 < sort->rows.count &&
		    compare(sort, rows[child + 1].values, rows[child].values) > 0)
			child++;
		if (compare(sort, rows[child].values, moved.values) < 0)
			break;
		rows[at] = rows[child];
	}
	rows[at] = moved;
}

static bool replace_last(struct sort *sort, size_t width)
{
	if (!sort->is_heap)
		for (size_t i = sort->rows.count / 2; i > 0; i--)
			sift_down(sort, i - 1);
	sort->is_heap = true;
	if (!sort->wanted || compare(sort, sort->candidate, sort->rows.items->values) > 0)
		return true;
	if (!kept_row_set(sort->rows.items, sort->candidate, width))
		return false;
	sift_down(sort, 0);
	return true;
}

static void sort_push(struct exec_node *self, const struct value *row)
{
	struct sort *sort = (struct sort *)self;
	size_t width = 0;

	/* A row that could not be set is empty, and must not be compared. */
	if (self->context->failed)
		return;
	for (size_t i = 0; i < sort->key_count; i++)
		sort->candidate[width++] = *formula_value(sort->keys[i], row);
	sort->candidate[width++] = value_integer(TYPE_UNSIGNED, sort->arrivals++);
	for (size_t i = 0; i < self->node->width; i++)
		sort->candidate[width++] = row[i];
	if (sort->rows.count < sort->wanted ? !kept_rows_add(&sort->rows, sort->candidate, width)
					    : !replace_last(sort, width))
		context_no_memory(self->context);
}

static int compare_kept(const void *a, const void *b, void *sort)
{
	return compare(sort, ((const struct kept_row *)a)->values,
		       ((const struct kept_row *)b)->values);
}

static void sort_flush(struct exec_node *self, bool last)
{
	struct sort *sort = (struct sort *)self;

	(void)last;
	if (sort->rows.count)
		qsort_r(sort->rows.items, sort->rows.count, sizeof(struct kept_row), compare_kept,
			sort);
	sort->is_heap = false;
	LIST_EACH(row, sort->rows)
		exec_node_yield(self, row->values + sort->key_count + 1);
}

static void sort_clear(struct exec_node *self)
{
	kept_rows_free(&((struct sort *)self)->rows);
}

struct exec_node *sort_new(struct context *context, const struct node *node, uint64_t wanted)
{
	struct sort *sort = NEW(&context->arena, struct sort);

	sort->base =
		(struct exec_node){ .push = sort_push, .flush = sort_flush, .clear = sort_clear };
	sort->wanted = wanted;
	sort->key_count = node->order.count;
	sort->keys = NEW_ARRAY(&context->arena, struct formula *, sort->key_count);
	for (size_t i = 0; i < sort->key_count; i++)
		sort->keys[i] = formula_new(context, node->order.items[i].expr);
	sort->candidate =
		NEW_ARRAY(&context->arena, struct value, sort->key_count + 1 + node->width);
	return &sort->base;
}
