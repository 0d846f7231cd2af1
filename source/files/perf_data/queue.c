/* source/files/perf_data/queue.c - holds records back until their turn has come. */
#include <stdlib.h>
#include <string.h>

#include "source/files/perf_data/perf_data.h"

static bool is_before(const struct held_record *a, const struct held_record *b)
{
	return a->record.time != b->record.time ? a->record.time < b->record.time
						: a->number < b->number;
}

static bool make_room(struct record_queue *queue)
{
	size_t capacity = 2 * queue->capacity + STRETCH_RECORDS;
	struct held_record **items;

	if (queue->count < queue->capacity)
		return true;
	items = reallocarray(queue->items, capacity, sizeof(struct held_record *));
	if (items) {
		queue->items = items;
		queue->capacity = capacity;
	}
	return items;
}

bool record_queue_add(struct record_queue *queue, const struct streamed_record *streamed,
		      uint64_t number)
{
	size_t size = streamed->bytes.length, at = queue->count;
	struct held_record *held = make_room(queue) ? malloc(sizeof(*held) + size) : NULL;

	if (!held)
		return false;
	held->number = number;
	held->attributes = streamed->attributes;
	held->size = size;
	memcpy(held->bytes, streamed->bytes.bytes, size);
	(void)perf_record_parse(&held->attributes->layout, (struct text){ held->bytes, size },
				&held->record);
	held->record.time = streamed->record.time;
	for (; at && is_before(held, queue->items[(at - 1) / 2]); at = (at - 1) / 2)
		queue->items[at] = queue->items[(at - 1) / 2];
	queue->items[at] = held;
	queue->count++;
	queue->bytes += sizeof(*held) + size;
	return true;
}

struct held_record *record_queue_take(struct record_queue *queue)
{
	struct held_record **items = queue->items, *first = items[0], *last = items[--queue->count];
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < queue->count; at = child) {
		child += child + 1 < queue->count && is_before(items[child + 1], items[child]);
		if (!is_before(items[child], last))
			break;
		items[at] = items[child];
	}
	items[at] = last;
	queue->bytes -= sizeof(*first) + first->size;
	return first;
}

void record_queue_free(struct record_queue *queue)
{
	while (queue->count)
		free(queue->items[--queue->count]);
	free(queue->items);
}
