#include "runtime/ring/merge.h"

static inline uint64_t next_time(const struct ring *ring)
{
	return ring->head < ring->tail ? ring->queue[ring->head].time : UINT64_MAX;
}

static uint64_t next_perf_time(const struct merge *merge)
{
	const struct perf_rings *perf = merge->dispatcher->perf;

	return perf ? perf_queue_next_time(&perf->queue) : UINT64_MAX;
}

static uint64_t next_ring_time(const struct merge *merge)
{
	uint64_t earliest = UINT64_MAX;

	for (size_t i = 0; i < merge->ring_count; i++)
		if (next_time(&merge->rings[i]) < earliest)
			earliest = next_time(&merge->rings[i]);
	return earliest;
}

uint64_t merge_next_time(const struct merge *merge)
{
	uint64_t ring = next_ring_time(merge), perf = next_perf_time(merge);

	return ring < perf ? ring : perf;
}

/* Whether an event at `time` can still be used. If so, no earlier one can any more. */
static bool is_in_time(struct merge *merge, uint64_t time, const struct event_type *event_type)
{
	if (time >= merge->delivered_until) {
		merge->delivered_until = time;
		return true;
	}
	if (time >= merge->first_wanted)
		loss_catch_up(
			merge->dispatcher->losses, LOSS_LATE_EVENT, 1, &(uint64_t){ 0 },
			"an event came too late to be put in order: ", event_type->event->name);
	return false;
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

__attribute__((noinline)) static bool deliver_any(struct merge *merge, struct ring *ring,
						  const struct queued_event *queued,
						  const struct event_type *event_type)
{
	struct raw_event *raw = &merge->raw;
	bool is_late = !is_in_time(merge, queued->time, event_type), ok = true;

	/* A late change to a task still holds for the events after it. */
	if (!is_late || event_type->change) {
		raw->record.bytes = queued->bytes;
		raw->record.size = queued_size(queued);
		raw->time = queued->time;
		raw->cpu = ring->cpu;
		ok = dispatcher_deliver(merge->dispatcher, event_type, raw, queued->group);
		merge->delivered += !event_type->change;
	}
	if (queued->group) {
		ring_release_group(ring, queued->group);
		raw->stack = VALUE_NULL;
	}
	return ok;
}

/* False where the event must go the long way. `reader` may be NULL. */
static inline bool load_direct(struct merge *merge, const struct ring *ring,
			       const struct queued_event *queued, const struct row_reader *reader)
{
	if (!reader || queued->time < merge->delivered_until ||
	    queued_size(queued) < reader->min_size)
		return false;
	merge->delivered_until = queued->time;
	merge->delivered++;
	row_reader_load_direct(reader, queued->bytes, queued->time, ring->cpu);
	return true;
}

/* Delivers the ring's first event and those after it from before `limit`, `*most` at most. */
static inline bool deliver_run(struct merge *merge, struct ring *ring, uint64_t limit, size_t *most)
{
	const struct record_role *roles = merge->dispatcher->instances[ring->instance_id].items;
	const struct queued_event *first = &ring->queue[ring->head], *queued = first;
	size_t waiting = ring->tail - ring->head;
	const struct queued_event *end = first + (waiting < *most ? waiting : *most);
	bool ok;

	do {
		const struct event_type *event_type = roles[record_type(queued->bytes)].event_type;
		const struct row_reader *reader = event_type->direct_reader;

		if (load_direct(merge, ring, queued, reader)) {
			ok = inlet_push(reader->inlet, queued->time, ring->cpu, reader->row);
		} else if (load_direct(merge, ring, queued, event_type->task_reader)) {
			reader = event_type->task_reader;
			row_reader_load_tasks(reader, queued->bytes);
			ok = inlet_push(reader->inlet, queued->time, ring->cpu, reader->row);
		} else {
			ok = deliver_any(merge, ring, queued, event_type);
		}
	} while (++queued < end && ok && queued->time < limit);
	ring->head += (size_t)(queued - first);
	*most -= (size_t)(queued - first);
	return ok;
}

static bool deliver_rings(struct merge *merge, uint64_t limit, size_t *most)
{
	struct ring **heap = merge->heap;
	size_t count = 0;
	bool ok = true;

	for (size_t i = 0; i < merge->ring_count; i++)
		if (next_time(&merge->rings[i]) < limit)
			heap[count++] = &merge->rings[i];
	for (size_t i = count / 2; i--;)
		sift_down(heap, count, i);
	while (ok && count && *most) {
		uint64_t others_first = limit; /* the other rings' earliest time */

		for (size_t i = 1; i < count && i <= 2; i++)
			if (next_time(heap[i]) < others_first)
				others_first = next_time(heap[i]);
		ok = deliver_run(merge, heap[0], others_first, most);
		if (next_time(heap[0]) >= limit)
			heap[0] = heap[--count];
		if (count > 1)
			sift_down(heap, count, 0);
	}
	for (size_t i = 0; i < merge->ring_count; i++)
		ring_release_pages(&merge->rings[i]);
	return ok;
}

/* A late change to a process still holds, and so does a sample that waits for its record. */
static bool deliver_perf(struct merge *merge)
{
	struct dispatcher *dispatcher = merge->dispatcher;
	struct queued_record *queued = perf_queue_take(&dispatcher->perf->queue);
	const struct event_type *event_type = queued->record.kind == PERF_KIND_SAMPLE
						      ? dispatcher->sampled[queued->sampler]
						      : NULL;

	if (event_type && !is_in_time(merge, queued->record.time, event_type)) {
		user_code_drop(&dispatcher->perf->code, queued);
		return true;
	}
	merge->delivered += event_type != NULL;
	return dispatcher_deliver_perf(dispatcher, queued);
}

/* On a tie perf's record goes first, as it may be the sample of the other. */
bool merge_deliver(struct merge *merge, uint64_t limit, size_t most)
{
	uint64_t time;

	while (most && (time = next_perf_time(merge)) < limit) {
		if (next_ring_time(merge) < time && !deliver_rings(merge, time, &most))
			return false;
		if (!most)
			return true;
		if (!deliver_perf(merge))
			return false;
		most--;
	}
	return deliver_rings(merge, limit, &most);
}
