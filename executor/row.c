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

bool kept_row_set_bodies(struct kept_row *kept, const struct value *row, size_t count, size_t slots)
{
	size_t size = slots * sizeof(*row);
	char *place;

	for (size_t i = 0; i < count; i++)
		if (value_has_body(&row[i]))
			size += body_size(&row[i]);
	if (!kept->values || size > kept->room) {
		struct value *values = malloc(size ? size : 1);

		if (!values)
			return false;
		free(kept->values);
		*kept = (struct kept_row){ values, size };
	}
	place = (char *)(kept->values + slots);
	for (size_t i = 0; i < count; i++) {
		kept->values[i] = row[i];
		if (value_has_body(&row[i])) {
			move_body(&kept->values[i], place);
			place += body_size(&row[i]);
		}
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
