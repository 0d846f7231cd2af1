#include "runtime/ring/merge.h"

#include <stdlib.h>

bool ring_merge_init(struct merge *merge, struct dispatcher *dispatcher, size_t most_rings)
{
	*merge = (struct merge){
		.dispatcher = dispatcher,
		.entrants = calloc(most_rings, sizeof(struct ring *)),
		.order.nodes = calloc(tournament_nodes(most_rings), sizeof(struct contender)),
	};
	return merge->entrants && merge->order.nodes;
}

void ring_merge_free(struct merge *merge)
{
	free(merge->entrants);
	free(merge->order.nodes);
}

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

/* Delivers one event that is in time. */
static inline bool deliver(struct merge *merge, struct ring *ring, const struct record_role *roles,
			   const struct queued_event *queued)
{
	const struct record_role *role = &roles[record_type(queued->bytes)];
	struct row_reader *reader = role->reader;

	if (!reader || queued_size(queued) < reader->min_size)
		return deliver_any(merge, ring, queued, role->event_type);
	merge->delivered++;
	row_reader_load_direct(reader, queued->bytes, queued->time, ring->cpu);
	if (reader->is_direct_but_tasks)
		row_reader_load_tasks(reader, queued->bytes, ring->cpu);
	return inlet_push(reader->inlet, queued->time, ring->cpu, reader->row);
}

static const struct record_role *roles_of(const struct merge *merge, const struct ring *ring)
{
	return merge->dispatcher->instances[ring->instance_id].items;
}

static bool deliver_late(struct merge *merge, struct ring *ring)
{
	const struct queued_event *queued = &ring->queue[ring->head++];

	return deliver_any(merge, ring, queued,
			   roles_of(merge, ring)[record_type(queued->bytes)].event_type);
}

/* Delivers the ring's first event and those after it from before `limit`, `*most` at most. */
static inline bool deliver_run(struct merge *merge, struct ring *ring, uint64_t limit, size_t *most)
{
	const struct record_role *roles = roles_of(merge, ring);
	const struct queued_event *first = &ring->queue[ring->head], *queued = first;
	size_t waiting = ring->tail - ring->head;
	const struct queued_event *end = first + (waiting < *most ? waiting : *most);
	bool ok;

	if (first->time < merge->delivered_until) {
		--*most;
		return deliver_late(merge, ring);
	}
	do
		ok = deliver(merge, ring, roles, queued);
	while (++queued < end && ok && queued->time < limit);
	merge->delivered_until = queued[-1].time;
	ring->head += (size_t)(queued - first);
	*most -= (size_t)(queued - first);
	return ok;
}

/* On a tie the ring that is listed first wins, so that the order never depends on batches. */
static bool deliver_rings(struct merge *merge, uint64_t limit, size_t *most)
{
	struct tournament *order = &merge->order;
	struct ring **entrants = merge->entrants;
	size_t count = 0;
	bool ok = true;

	for (size_t i = 0; i < merge->ring_count; i++)
		if (next_time(&merge->rings[i]) < limit)
			entrants[count++] = &merge->rings[i];
	tournament_clear(order, count);
	for (size_t i = 0; i < count; i++)
		tournament_enter(order, i, tournament_time(next_time(entrants[i])));
	while (ok && *most && !tournament_is_over(order)) {
		size_t winner = tournament_winner(order);
		struct ring *ring = entrants[winner];
		uint64_t others_first = tournament_runner_up(order);

		ok = deliver_run(merge, ring, others_first < limit ? others_first : limit, most);
		tournament_enter(order, winner,
				 next_time(ring) < limit ? tournament_time(next_time(ring))
							 : TOURNAMENT_OUT);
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
