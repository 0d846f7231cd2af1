#include "runtime/lanes/ring_lanes.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/lanes/workers.h"
#include "runtime/tasks/pids.h"

enum {
	SHARE_BYTES = 512 << 10, /* about a millisecond's work, which is worth waking a thread */
	STEP_PAGES = 4,		 /* are counted while they are in the cache */
};

struct lane {
	struct dispatcher dispatcher; /* into a twin of the executor */
	struct merge merge;	      /* of the one ring that it is reading */
	struct losses losses;
	struct diag diag;
	uint64_t reach;
};

struct ring_lanes {
	struct job job;
	struct merge *whole;
	const struct program *program;
	struct trace_clock clock;
	struct priority *priority;
	struct workers *workers;
	uint64_t now, until;
	size_t last_bytes; /* of the draining before */
	bool has_given_up;
	size_t count, most;
	struct lane *items[MOST_WORKERS];
};

/* Whether each event is one record that needs nothing else, and no trigger sees the threads. */
static bool suits_lanes(const struct dispatcher *dispatcher, const struct program *program)
{
	if (dispatcher->tasks || dispatcher->perf || dispatcher->recorder ||
	    program->tables.count || program->tracer.name || program->instances[INSTANCE_CAPTURE])
		return false;
	LIST_EACH(scan, program->ring_scans)
		if (scan->time_field || scan->probe || scan->wants_stack)
			return false;
	return executor_takes_any_order(dispatcher->executor);
}

static void lane_free(struct lane *lane)
{
	if (!lane)
		return;
	ring_merge_free(&lane->merge);
	dispatcher_free(&lane->dispatcher);
	executor_free(lane->dispatcher.executor);
	free(lane);
}

static struct lane *lane_new(const struct ring_lanes *lanes)
{
	const struct dispatcher *model = lanes->whole->dispatcher;
	struct lane *lane = calloc(1, sizeof(*lane));
	struct executor *twin = lane ? executor_twin(model->executor, &lane->diag) : NULL;

	if (twin) {
		lane->dispatcher = (struct dispatcher){ .stacks.catalog = model->stacks.catalog,
							.long_size = model->long_size,
							.losses = &lane->losses,
							.diag = &lane->diag };
		if (dispatcher_build(&lane->dispatcher, lanes->program, twin) &&
		    ring_merge_init(&lane->merge, &lane->dispatcher, 1))
			return lane;
	}
	lane_free(lane);
	return NULL;
}

static bool is_stopped(const struct lane *lane)
{
	return lane->diag.failure || executor_group_count(lane->dispatcher.executor) > LANE_GROUPS;
}

static void count_queued(const struct ring_lanes *lanes, struct lane *lane)
{
	struct merge *merge = &lane->merge;

	while (merge_next_time(merge) < lanes->until && !is_stopped(lane)) {
		/* Only an event of an interval that has ended is late. */
		merge->delivered_until = lanes->whole->delivered_until;
		(void)merge_deliver(merge, lanes->until, LANE_GROUPS);
		if (lane->reach <= merge->delivered_until)
			lane->reach = merge->delivered_until + 1;
	}
}

/* Goes on with the ring until it is drained, or has given `most_bytes`. */
static void read_ring(const struct ring_lanes *lanes, struct lane *lane, struct ring *ring,
		      size_t most_bytes)
{
	lane->merge.rings = ring;
	lane->merge.ring_count = 1;
	do {
		ring_drain(ring, lanes->now, STEP_PAGES);
		count_queued(lanes, lane);
	} while (ring->pages_left && ring->drained < most_bytes);
}

static void run_task(struct job *job, size_t worker, size_t task)
{
	const struct ring_lanes *lanes = (const struct ring_lanes *)job;

	read_ring(lanes, lanes->items[worker], &lanes->whole->rings[task], SIZE_MAX);
}

struct ring_lanes *ring_lanes_open(struct merge *merge, const struct program *program,
				   struct trace_clock clock, struct priority *priority)
{
	struct ring_lanes *lanes =
		suits_lanes(merge->dispatcher, program) ? malloc(sizeof(*lanes)) : NULL;

	if (!lanes)
		return NULL;
	*lanes = (struct ring_lanes){ .job.run = run_task,
				      .whole = merge,
				      .program = program,
				      .clock = clock,
				      .priority = priority,
				      .workers = workers_new(),
				      .count = 1 };
	/* In a PID namespace, a thread does not know the id that its own events bear. */
	lanes->most = pids_are_global() ? workers_possible(merge->ring_count) : 1;
	lanes->items[0] = lane_new(lanes);
	if (lanes->workers && lanes->items[0])
		return lanes;
	ring_lanes_close(lanes);
	return NULL;
}

void ring_lanes_close(struct ring_lanes *lanes)
{
	if (!lanes)
		return;
	workers_free(lanes->workers);
	for (size_t i = 0; i < lanes->count; i++)
		lane_free(lanes->items[i]);
	free(lanes);
}

bool ring_lanes_are_reading(const struct ring_lanes *lanes)
{
	return lanes && !lanes->has_given_up;
}

/* No ring is read meanwhile, so the thread is known before the first of its events. */
static void add_lane(struct ring_lanes *lanes)
{
	struct lane *lane = lane_new(lanes);
	uint64_t before = trace_clock_now(lanes->clock);
	pid_t thread = lane ? workers_add(lanes->workers) : 0;

	if (thread) {
		own_threads_add(lanes->whole->dispatcher->own, (uint32_t)thread, before);
		lanes->items[lanes->count++] = lane;
	} else {
		lane_free(lane);
		lanes->most = lanes->count;
	}
}

/* A steady load gets a thread for each share. A sudden one is of unknown size, and gets all. */
static void share_rest(struct ring_lanes *lanes, size_t first)
{
	size_t rings = lanes->whole->ring_count, wanted = rings - first;
	size_t shares = lanes->last_bytes / SHARE_BYTES + 2;

	if (lanes->last_bytes >= SHARE_BYTES / 2 && shares < wanted)
		wanted = shares;
	priority_raise(lanes->priority);
	while (lanes->count < wanted && lanes->count < lanes->most)
		add_lane(lanes);
	workers_run(lanes->workers, &lanes->job, first, rings, wanted - 1);
}

static bool take_results(struct ring_lanes *lanes)
{
	struct merge *whole = lanes->whole;
	bool must_give_up = false;

	lanes->last_bytes = 0;
	for (size_t i = 0; i < whole->ring_count; i++)
		lanes->last_bytes += whole->rings[i].drained;
	for (size_t i = 0; i < lanes->count; i++) {
		struct lane *lane = lanes->items[i];

		if (lane->diag.failure)
			return diag_adopt(whole->dispatcher->diag, &lane->diag);
		must_give_up |= is_stopped(lane);
		whole->delivered += lane->merge.delivered;
		lane->merge.delivered = 0;
		for (size_t cause = 0; cause < LOSS_CAUSES; cause++)
			whole->dispatcher->losses->events[cause] += lane->losses.events[cause];
		memset(lane->losses.events, 0, sizeof(lane->losses.events));
	}
	return !must_give_up || ring_lanes_give_up(lanes);
}

/* The caller takes the first share alone, so a calm run has no thread. */
bool ring_lanes_read(struct ring_lanes *lanes, uint64_t now, uint64_t until)
{
	struct merge *whole = lanes->whole;
	size_t next = 0;

	lanes->now = now;
	lanes->until = until;
	for (size_t bytes = 0; next < whole->ring_count && bytes < SHARE_BYTES;) {
		struct ring *ring = &whole->rings[next];

		read_ring(lanes, lanes->items[0], ring, SHARE_BYTES - bytes);
		bytes += ring->drained;
		next += !ring->pages_left;
	}
	if (next < whole->ring_count)
		share_rest(lanes, next);
	return take_results(lanes);
}

bool ring_lanes_hand_over(struct ring_lanes *lanes)
{
	for (size_t i = 0; i < lanes->count; i++)
		if (!executor_absorb(lanes->whole->dispatcher->executor,
				     lanes->items[i]->dispatcher.executor))
			return false;
	return true;
}

/* The threads stay, or other tasks could get their ids. */
bool ring_lanes_give_up(struct ring_lanes *lanes)
{
	lanes->has_given_up = true;
	return ring_lanes_hand_over(lanes);
}

uint64_t ring_lanes_reach(const struct ring_lanes *lanes)
{
	uint64_t reach = 0;

	for (size_t i = 0; lanes && i < lanes->count; i++)
		if (reach < lanes->items[i]->reach)
			reach = lanes->items[i]->reach;
	return reach;
}

uint64_t ring_lanes_unreadable(const struct ring_lanes *lanes)
{
	uint64_t count = 0;

	for (size_t i = 0; lanes && i < lanes->count; i++)
		count += dispatcher_unreadable(&lanes->items[i]->dispatcher);
	return count;
}
