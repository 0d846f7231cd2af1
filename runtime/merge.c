#include "runtime/merge.h"

#include "runtime/losses.h"

static inline uint64_t next_time(const struct ring *ring)
{
	return ring->head < ring->tail ? ring->arrivals[ring->head].time : UINT64_MAX;
}

uint64_t merge_next_time(const struct merge *merge)
{
	uint64_t earliest = UINT64_MAX;

	for (size_t i = 0; i < merge->ring_count; i++)
		if (next_time(&merge->rings[i]) < earliest)
			earliest = next_time(&merge->rings[i]);
	return earliest;
}

/* On a tie the ring that is listed first wins, so that the order never depends on batches. */
static inline bool comes_first(const struct ring *a, const struct ring *b)
{
	return next_time(a) < next_time(b) || (next_time(a) == next_time(b) && a < b);
}

static inline void sift_down(struct ring **heap, size_t count, size_t at)
{
	struct ring *moving = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count && comes_first(heap[child + 1], heap[child]))
			child++;
		if (!comes_first(heap[child], moving))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving;
}

static inline bool deliver_one(struct merge *merge, struct ring *ring,
			       struct occurrence *occurrence)
{
	const struct arrival *arrival = &ring->arrivals[ring->head++];
	bool is_late = arrival->time < merge->passed, ok = true;

	if (is_late)
		loss_catch_up(merge->routes->diag, LOSS_LATE_EVENT, 1, &(uint64_t){ 0 },
			      "an event came too late to be put in order: ",
			      arrival->origin->event->name);
	else
		merge->passed = arrival->time;
	/* A late change to a task still holds for the events after it. */
	if (!is_late || arrival->origin->change) {
		occurrence->record.bytes = arrival->bytes;
		occurrence->record.size = arrival->size;
		occurrence->time = arrival->time;
		occurrence->cpu = ring->cpu;
		ok = routes_deliver(merge->routes, arrival->origin, occurrence, arrival->bundle);
		merge->delivered += !arrival->origin->change;
	}
	if (arrival->bundle) {
		ring_release_bundle(ring, arrival->bundle);
		occurrence->stack = VALUE_NULL;
	}
	return ok;
}

bool merge_deliver(struct merge *merge, uint64_t limit, size_t most)
{
	struct occurrence occurrence = { 0 };
	struct ring **heap = merge->heap;
	size_t count = 0;
	bool ok = true;

	for (size_t i = 0; i < merge->ring_count; i++)
		if (next_time(&merge->rings[i]) < limit)
			heap[count++] = &merge->rings[i];
	for (size_t i = count / 2; i--;)
		sift_down(heap, count, i);
	for (; ok && count && most; most--) {
		ok = deliver_one(merge, heap[0], &occurrence);
		if (next_time(heap[0]) >= limit)
			heap[0] = heap[--count];
		if (count > 1)
			sift_down(heap, count, 0);
	}
	for (size_t i = 0; i < merge->ring_count; i++)
		ring_release_pages(&merge->rings[i]);
	return ok;
}
