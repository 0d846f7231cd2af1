#include "runtime/perf/queue.h"

#include <stdlib.h>

static bool is_earlier(const struct queued_record *a, const struct queued_record *b)
{
	return a->record.time != b->record.time ? a->record.time < b->record.time
						: a->sequence < b->sequence;
}

/* Puts it at the hole `at`, or above it. */
static void rise(struct queued_record **heap, size_t at, struct queued_record *queued)
{
	for (; at && is_earlier(queued, heap[(at - 1) / 2]); at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = queued;
}

bool perf_queue_add(struct perf_queue *queue, struct queued_record *queued)
{
	if (queue->count == queue->capacity) {
		size_t capacity = 2 * queue->capacity + 256;
		struct queued_record **heap =
			reallocarray(queue->heap, capacity, sizeof(struct queued_record *));

		if (!heap)
			return false;
		queue->heap = heap;
		queue->capacity = capacity;
	}
	queued->sequence = queue->added++;
	queue->bytes += sizeof(*queued) + queued->size;
	rise(queue->heap, queue->count++, queued);
	return true;
}

struct queued_record *perf_queue_take(struct perf_queue *queue)
{
	struct queued_record **heap = queue->heap, *first = heap[0];
	size_t hole = 0;

	queue->count--;
	for (size_t child; (child = 2 * hole + 1) < queue->count; hole = child) {
		child += child + 1 < queue->count && is_earlier(heap[child + 1], heap[child]);
		heap[hole] = heap[child];
	}
	rise(heap, hole, heap[queue->count]);
	queue->bytes -= sizeof(*first) + first->size;
	return first;
}
