/* executor/row.h - a copy of some values that outlives the event that they came from. */
#ifndef EXECUTOR_ROW_H
#define EXECUTOR_ROW_H

#include "base/value.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))

/* A zeroed one is empty. Setting it again uses the same memory, as long as that is enough. */
struct kept_row {
	struct value *values; /* their text and buckets follow them in the same block */
	size_t room;
};

static inline bool value_has_body(const struct value *value)
{
	return value->type == TYPE_TEXT || value->type == TYPE_STACK ||
	       value->type == TYPE_HISTOGRAM;
}

/*
 * Copies `count` values into the first of `slots`, which is the same at each call; the rest are
 * the caller's to use. `row` must not point into `kept`. False if there is no memory.
 */
bool kept_row_set_any(struct kept_row *kept, const struct value *row, size_t count, size_t slots);

/* The quick way: numbers, into a row that was set before. If false, use kept_row_set_any(). */
static inline bool kept_row_set_plain(struct kept_row *kept, const struct value *row, size_t count)
{
	struct value *value = kept->values;

	if (!value)
		return false;
	for (; count; count--, value++, row++) {
		if (value_has_body(row))
			return false;
		value->type = row->type;
		value->bits = row->bits;
	}
	return true;
}

static inline bool kept_row_set(struct kept_row *kept, const struct value *row, size_t count)
{
	return kept_row_set_plain(kept, row, count) || kept_row_set_any(kept, row, count, count);
}

void kept_row_free(struct kept_row *kept);

/* A growing array of them. The rows past `count` keep their memory for later use. */
struct kept_rows {
	struct kept_row *items;
	size_t count, capacity;
};

bool kept_rows_grow(struct kept_rows *rows);

static inline bool kept_rows_add(struct kept_rows *rows, const struct value *row, size_t width)
{
	if (rows->count == rows->capacity && !kept_rows_grow(rows))
		return false;
	if (!kept_row_set(&rows->items[rows->count], row, width))
		return false;
	rows->count++;
	return true;
}

void kept_rows_free(struct kept_rows *rows);

#endif
