/* executor/row.h - a copy of some values that outlives the event that they came from. */
#ifndef EXECUTOR_ROW_H
#define EXECUTOR_ROW_H

#include "base/value.h"

/* A zeroed one is empty. Setting it again uses the same memory, as long as that is enough. */
struct kept_row {
	struct value *values; /* their text and buckets follow them in the same block */
	size_t room;
};

static inline bool value_has_body(const struct value *value)
{
	return value->type >= TYPE_TEXT;
}

bool kept_row_set_bodies(struct kept_row *kept, const struct value *row, size_t count,
			 size_t slots);

/*
 * Copies `count` values into the first of `slots`, which is the same at each call; the rest are
 * the caller's to use. `row` must not point into `kept`. False if there is no memory.
 */
static inline bool kept_row_set(struct kept_row *kept, const struct value *row, size_t count,
				size_t slots)
{
	struct value *values = kept->values;

	if (!values)
		return kept_row_set_bodies(kept, row, count, slots);
	for (size_t i = 0; i < count; i++) {
		if (value_has_body(&row[i]))
			return kept_row_set_bodies(kept, row, count, slots);
		values[i] = row[i];
	}
	return true;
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
	if (!kept_row_set(&rows->items[rows->count], row, width, width))
		return false;
	rows->count++;
	return true;
}

void kept_rows_free(struct kept_rows *rows);

#endif
