#include "executor/row.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

static size_t aligned(size_t size)
{
	return (size + alignof(struct value) - 1) & ~(alignof(struct value) - 1);
}

static size_t body_size(const struct value *value)
{
	if (value->type == TYPE_HISTOGRAM)
		return aligned(sizeof(struct histogram)) +
		       value->histogram->count * sizeof(struct bucket);
	return aligned(value->text.length);
}

static void move_body(struct value *value, void *place)
{
	struct histogram *histogram = place;
	void *buckets;

	if (value->type != TYPE_HISTOGRAM) {
		if (value->text.length)
			memcpy(place, value->text.bytes, value->text.length);
		value->text.bytes = place;
		return;
	}
	buckets = (char *)place + aligned(sizeof(*histogram));
	*histogram = *value->histogram;
	memcpy(buckets, histogram->buckets, histogram->count * sizeof(struct bucket));
	histogram->buckets = buckets;
	value->histogram = histogram;
}

/* False, with only some of them copied, if there is not enough room. */
static inline bool fill(struct kept_row *kept, const struct value *row, size_t count, size_t used)
{
	for (struct value *value = kept->values; count; count--, value++, row++) {
		size_t start = used;

		*value = *row;
		if (!value_has_body(row))
			continue;
		used += body_size(row);
		if (used > kept->room)
			return false;
		move_body(value, (char *)kept->values + start);
	}
	return true;
}

bool kept_row_set_any(struct kept_row *kept, const struct value *row, size_t count, size_t slots)
{
	size_t used = slots * sizeof(*row);

	while (!kept->values || !fill(kept, row, count, used)) {
		size_t room = used;

		for (size_t i = 0; i < count; i++)
			room += value_has_body(&row[i]) ? body_size(&row[i]) : 0;
		free(kept->values);
		*kept = (struct kept_row){ malloc(room ? room : 1), room };
		if (!kept->values)
			return false;
	}
	return true;
}

void kept_row_free(struct kept_row *kept)
{
	free(kept->values);
	*kept = (struct kept_row){ 0 };
}

bool kept_rows_grow(struct kept_rows *rows)
{
	size_t capacity = rows->capacity ? 2 * rows->capacity : 16;
	struct kept_row *items = reallocarray(rows->items, capacity, sizeof(*items));

	if (!items)
		return false;
	memset(items + rows->capacity, 0, (capacity - rows->capacity) * sizeof(*items));
	rows->items = items;
	rows->capacity = capacity;
	return true;
}

void kept_rows_free(struct kept_rows *rows)
{
	for (size_t i = 0; i < rows->capacity; i++)
		free(rows->items[i].values);
	free(rows->items);
	*rows = (struct kept_rows){ 0 };
}
