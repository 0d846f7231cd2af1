/*
 * An event may be used only when no earlier one can still turn up, and a CPU that seems idle may be
 * halfway through recording one. Recording is not preemptible, so after an RCU grace period all
 * that began before it is readable. That is how the watermark moves while the rings are calm. When
 * they fill too fast to be left alone for so long, or the kernel offers no such wait, it trails the
 * clock instead, and an event that misses it is reported.
 */
#include "runtime/ring/collector.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/membarrier.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/lanes/ring_lanes.h"
#include "runtime/ring/merge.h"
#include "runtime/ring/priority.h"

#define WATERMARK_LAG (500 * MILLISECOND)
#define BUSY_PERIOD (200 * MILLISECOND)
#define DRAIN_GAP (4 * MILLISECOND)

enum {
	BATCH = 2048,
	FIRST_POLLED_RING = 2,
	TICK_MS = 50, /* the longest sleep: only a ring that is a quarter full wakes the reader */
	SHORTEST_TICK_MS = 5,
	ROUND_BYTES = 512 << 10, /* so much stays in the cache, and needs no new memory */
	BUSY_SHARE = 8, /* a ring is busy if one draining takes more than this part of it */
	URGENT_BYTES = 128 << 10, /* beyond a page for each ring, which any event takes */
	BACKLOG_BYTES = 16 << 20,
	BACKLOG_SHARE = 4, /* or this part of the pages that it may hold, if that is less */
	/* Lanes are slow to stop at one moment, so they need room for the rings so many times. */
	LANES_FILLINGS = 4,
};

struct collector {
	const struct control *control;
	const char *const *instances;
	struct losses *losses;
	struct diag *diag;
	struct trace_clock clock;
	struct merge merge;
	struct ring_pool pool;
	struct ring_lanes *lanes; /* or NULL */
	struct pollfd *polled;	  /* the caller's descriptor, perf's, and then the rings' */
	size_t ring_bytes[RING_INSTANCES]; /* for one CPU */
	size_t least_page_size; /* the pool has the main instance's, which may be larger */
	unsigned possible_cpus;
	uint64_t watermark; /* every event before it has been read */
	uint64_t drained_at, busy_until, counted_overruns;
	size_t round_bytes;   /* read since the last sleep */
	size_t counted_bytes; /* by the lanes, in the last draining */
	int tick_ms;
	struct priority priority;
	bool has_ended, lacks_barrier, distrusts_poll;
};

static bool add_ring(struct collector *collector, unsigned instance_id, unsigned cpu,
		     struct buffer *scratch)
{
	struct path path = path_of_cpu(collector->instances[instance_id], cpu, "buffer_size_kb");
	struct merge *merge = &collector->merge;
	struct text size;
	uint64_t kib;
	int fd;

	if (!control_fetch(collector->control, &path, scratch, collector->diag))
		return false;
	size = buffer_contents(scratch);
	/* A CPU that has never been online has no ring. */
	if (!text_take_number(&size, &kib) || !kib)
		return true;
	(void)text_number_after(size, "expanded:", &kib);
	collector->ring_bytes[instance_id] = (size_t)kib * 1024;
	path = path_of_cpu(collector->instances[instance_id], cpu, "trace_pipe_raw");
	fd = control_open_file(collector->control, &path, O_RDONLY | O_NONBLOCK);
	if (fd < 0)
		return control_failed(collector->control, "open", &path, errno, collector->diag);
	merge->rings[merge->ring_count++] = (struct ring){ .fd = fd,
							   .cpu = cpu,
							   .instance_id = instance_id,
							   .dispatcher = merge->dispatcher,
							   .pool = &collector->pool };
	collector->polled[FIRST_POLLED_RING + merge->ring_count - 1] =
		(struct pollfd){ .fd = fd, .events = POLLIN };
	return true;
}

/* A kernel that lacks the file has pages of the memory's size. */
static bool find_page_size(struct collector *collector, struct buffer *scratch)
{
	struct path path = path_in(collector->instances[INSTANCE_MAIN], "buffer_subbuf_size_kb");
	int error = control_read(collector->control, &path, scratch);
	struct text size = buffer_contents(scratch);
	uint64_t kib;

	collector->pool.page_size = collector->least_page_size = (size_t)sysconf(_SC_PAGESIZE);
	if (!error && text_take_number(&size, &kib))
		collector->pool.page_size = (size_t)kib * 1024;
	return !error || error == ENOENT ||
	       control_failed(collector->control, "read", &path, error, collector->diag);
}

static bool add_rings(struct collector *collector)
{
	struct buffer scratch = { 0 };
	bool ok = find_page_size(collector, &scratch);

	for (unsigned instance_id = 0; ok && instance_id < RING_INSTANCES; instance_id++) {
		struct path percent = path_in(collector->instances[instance_id], "buffer_percent");

		if (!collector->merge.dispatcher->instances[instance_id].count)
			continue;
		/* Only an improvement on the default, which is half. */
		(void)control_append(collector->control, &percent, "25");
		for (unsigned cpu = 0; ok && cpu < collector->possible_cpus; cpu++) {
			struct path path = path_of_cpu(collector->instances[instance_id], cpu, "");

			ok = !control_has(collector->control, &path) ||
			     add_ring(collector, instance_id, cpu, &scratch);
		}
	}
	buffer_free(&scratch);
	return ok;
}

struct collector *collector_open(const struct control *control, const char *const *instances,
				 const struct program *program, struct dispatcher *dispatcher,
				 struct trace_clock clock, uint64_t most_bytes)
{
	unsigned cpus = dispatcher->stacks.catalog->cpus;
	size_t most = (size_t)cpus * RING_INSTANCES + FIRST_POLLED_RING;
	struct collector *collector = calloc(1, sizeof(*collector));

	if (collector) {
		*collector = (struct collector){ .control = control,
						 .instances = instances,
						 .losses = dispatcher->losses,
						 .diag = dispatcher->diag,
						 .clock = clock,
						 .tick_ms = SHORTEST_TICK_MS,
						 .pool.lock = PTHREAD_MUTEX_INITIALIZER,
						 .possible_cpus = cpus };
		collector->polled = calloc(most, sizeof(struct pollfd));
		if (ring_merge_init(&collector->merge, dispatcher, most))
			collector->merge.rings = calloc(most, sizeof(struct ring));
		if (collector->merge.rings && collector->polled && add_rings(collector)) {
			collector->pool.most_pages = most_bytes / collector->pool.page_size;
			if (most_bytes / LANES_FILLINGS >= program->ring_bytes)
				collector->lanes = ring_lanes_open(&collector->merge, program,
								   clock, &collector->priority);
			return collector;
		}
	}
	diag_no_memory(dispatcher->diag);
	collector_close(collector);
	return NULL;
}

void collector_close(struct collector *collector)
{
	if (!collector)
		return;
	ring_lanes_close(collector->lanes);
	for (size_t i = 0; i < collector->merge.ring_count; i++)
		ring_free(&collector->merge.rings[i]);
	ring_pool_free(&collector->pool);
	priority_restore(&collector->priority);
	free(collector->merge.rings);
	ring_merge_free(&collector->merge);
	free(collector->polled);
	free(collector);
}

static size_t waiting_pages(const struct collector *collector)
{
	const struct perf_rings *perf = collector->merge.dispatcher->perf;

	return collector->pool.pages_in_use +
	       (perf ? perf->queue.bytes / collector->pool.page_size : 0);
}

/* A starved reader may need seconds to find a ring busy, so a small backlog counts too. */
static bool is_urgent(const struct collector *collector)
{
	return collector->busy_until > collector->drained_at ||
	       collector->counted_bytes > URGENT_BYTES ||
	       waiting_pages(collector) >
		       collector->merge.ring_count + URGENT_BYTES / collector->pool.page_size;
}

/* Reads what was recorded up to `now`. Lanes count at once what is before `until`. */
static bool drain_to(struct collector *collector, uint64_t now, uint64_t until)
{
	struct merge *merge = &collector->merge;
	struct perf_rings *perf = merge->dispatcher->perf;
	bool is_in_lanes = ring_lanes_are_reading(collector->lanes);
	bool had_gap = false, is_busy = false;

	collector->drained_at = now;
	collector->counted_bytes = 0;
	for (struct ring *ring = merge->rings; ring < merge->rings + merge->ring_count; ring++) {
		size_t size = collector->ring_bytes[ring->instance_id];

		ring_begin_draining(ring, 2 * (size / collector->least_page_size) + 8);
	}
	if (is_in_lanes && !ring_lanes_read(collector->lanes, now, until))
		return false;
	for (struct ring *ring = merge->rings; ring < merge->rings + merge->ring_count; ring++) {
		ring_drain(ring, now, SIZE_MAX);
		if (ring->error) {
			struct path path = path_of_cpu(collector->instances[ring->instance_id],
						       ring->cpu, "trace_pipe_raw");

			return control_failed(collector->control, "read", &path, ring->error,
					      collector->diag);
		}
		if (ring->drained > collector->ring_bytes[ring->instance_id] / BUSY_SHARE)
			collector->busy_until = now + BUSY_PERIOD;
		collector->round_bytes += ring->drained;
		collector->counted_bytes += is_in_lanes ? ring->drained : 0;
		had_gap |= ring->had_gap;
		if (is_urgent(collector))
			priority_raise(&collector->priority);
	}
	/* After the rings, so that each record that was read has its sample. */
	if (perf && !perf_rings_drain(perf, &is_busy))
		return false;
	if (is_busy)
		collector->busy_until = now + BUSY_PERIOD;
	if (is_urgent(collector))
		priority_raise(&collector->priority);
	else
		priority_restore(&collector->priority);
	return !had_gap || collector->losses->events[LOSS_RING_OVERRUN] ||
	       collector_watch(collector);
}

static bool drain(struct collector *collector, uint64_t until)
{
	return drain_to(collector, trace_clock_now(collector->clock), until);
}

static bool is_backlogged(const struct collector *collector)
{
	size_t pages = waiting_pages(collector);

	return pages * collector->pool.page_size > BACKLOG_BYTES ||
	       pages > collector->pool.most_pages / BACKLOG_SHARE;
}

static bool advance(struct collector *collector, uint64_t until)
{
	uint64_t now;
	bool is_due;

	if (!drain(collector, until))
		return false;
	if (collector->has_ended) {
		collector->watermark = UINT64_MAX;
		return true;
	}
	now = trace_clock_now(collector->clock);
	is_due = until <= now || merge_next_time(&collector->merge) <= now;
	if (!collector->lacks_barrier &&
	    (is_backlogged(collector) || now >= collector->busy_until)) {
		if (!is_due)
			return true;
		collector->lacks_barrier =
			syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0) != 0;
		if (!collector->lacks_barrier) {
			collector->watermark = now;
			return drain(collector, until);
		}
	}
	if (collector->drained_at > collector->watermark + WATERMARK_LAG)
		collector->watermark = collector->drained_at - WATERMARK_LAG;
	return true;
}

/* Sleeps get shorter while events come fast, and longer again when they do not. */
static int next_tick(struct collector *collector)
{
	int tick = collector->tick_ms;

	if (collector->round_bytes > ROUND_BYTES)
		tick = tick / 2 > SHORTEST_TICK_MS ? tick / 2 : SHORTEST_TICK_MS;
	else if (collector->round_bytes < ROUND_BYTES / 2)
		tick = tick * 2 < TICK_MS ? tick * 2 : TICK_MS;
	collector->round_bytes = 0;
	return collector->tick_ms = tick;
}

/* Returns whether a ring asked to be read. */
static bool wait_for_events(struct collector *collector, uint64_t until, int wait_ms, int wake_fd)
{
	uint64_t now = trace_clock_now(collector->clock);
	bool is_prompt = !collector->lacks_barrier && now >= collector->busy_until;
	int tick = next_tick(collector), most = wait_ms >= 0 && wait_ms < tick ? wait_ms : tick;
	size_t rings = collector->distrusts_poll ? 0 : collector->merge.ring_count;
	const struct perf_rings *perf = collector->merge.dispatcher->perf;
	int ready;

	if (collector->distrusts_poll && most > TICK_MS / 10)
		most = TICK_MS / 10;
	collector->polled[0] = (struct pollfd){ .fd = wake_fd, .events = POLLIN };
	collector->polled[1] =
		(struct pollfd){ .fd = perf ? perf->ready_fd : -1, .events = POLLIN };
	ready = poll(collector->polled, FIRST_POLLED_RING + rings,
		     is_prompt || until > now ? trace_clock_timeout(collector->clock, until, most)
					      : most);
	return ready > (collector->polled[0].revents != 0) + (collector->polled[1].revents != 0);
}

/* Rows that wait for their moment to pass must not wait for the next event as well. */
static bool tell_time(struct merge *merge, uint64_t limit)
{
	struct executor *executor = merge->dispatcher->executor;

	if (!executor_waits_for_time(executor) || merge_next_time(merge) < limit ||
	    limit <= merge->delivered_until || limit == UINT64_MAX)
		return true;
	merge->delivered_until = limit;
	return executor_reach(executor, limit);
}

bool collector_collect(struct collector *collector, uint64_t until, int wait_ms, int wake_fd,
		       bool *reached)
{
	struct merge *merge = &collector->merge;
	uint64_t limit = until < collector->watermark ? until : collector->watermark;

	if (merge_next_time(merge) < (ring_lanes_are_reading(collector->lanes) ? until : limit)) {
		/* A long backlog must not keep the rings waiting. */
		if (!collector->has_ended && !is_backlogged(collector) &&
		    trace_clock_now(collector->clock) > collector->drained_at + DRAIN_GAP &&
		    !drain(collector, until))
			return false;
		/* These were read before their interval began. */
		if (ring_lanes_are_reading(collector->lanes) &&
		    !ring_lanes_read(collector->lanes, collector->drained_at, until))
			return false;
	} else if (collector->watermark < until) {
		bool was_woken = !collector->has_ended && !is_backlogged(collector) &&
				 wait_for_events(collector, until, wait_ms, wake_fd);
		uint64_t busy_before = collector->busy_until, watermark = collector->watermark;

		if (!advance(collector, until))
			return false;
		/* The pages that had no room may hold events from before the new watermark. */
		if (collector->pool.was_full)
			collector->watermark = watermark;
		/* Some kernels wake a reader for every event, and its waking makes more events. */
		collector->distrusts_poll = was_woken && collector->busy_until == busy_before;
		limit = until < collector->watermark ? until : collector->watermark;
	}
	if (!merge_deliver(merge, limit, BATCH) || !tell_time(merge, limit))
		return false;
	*reached = collector->watermark >= until && merge_next_time(merge) >= until;
	if (*reached && merge->delivered_until < until)
		merge->delivered_until = until;
	return !*reached || !ring_lanes_are_reading(collector->lanes) ||
	       ring_lanes_hand_over(collector->lanes);
}

void collector_begin(struct collector *collector, uint64_t time)
{
	collector->merge.first_wanted = collector->merge.delivered_until = time;
}

void collector_end(struct collector *collector)
{
	collector->has_ended = true;
}

bool collector_is_full(const struct collector *collector)
{
	return collector->pool.was_full;
}

bool collector_cut_off(struct collector *collector, uint64_t *end)
{
	uint64_t reach = ring_lanes_reach(collector->lanes);

	if (ring_lanes_are_reading(collector->lanes) && !ring_lanes_give_up(collector->lanes))
		return false;
	/* Lanes run ahead of the watermark, and all rings must be read as far as they got. */
	if (collector->watermark < reach) {
		if (!drain_to(collector, reach, reach))
			return false;
		if (collector->pool.was_full)
			loss_suspect(collector->losses, LOSS_LATE_EVENT,
				     "there is no room to read all CPUs up to one moment", "");
	}
	if (collector->merge.delivered_until < collector->watermark)
		collector->watermark = collector->merge.delivered_until + 1;
	if (*end < reach)
		*end = reach;
	if (*end < collector->watermark)
		*end = collector->watermark;
	collector->watermark = *end;
	return true;
}

bool collector_watch(struct collector *collector)
{
	static const char *const counters[] = { "\noverrun:", "\ncommit overrun:",
						"\ndropped events:" };
	struct buffer stats = { 0 };
	uint64_t overruns = 0, count;
	bool ok = true;

	for (size_t i = 0; ok && i < collector->merge.ring_count; i++) {
		const struct ring *ring = &collector->merge.rings[i];
		struct path path =
			path_of_cpu(collector->instances[ring->instance_id], ring->cpu, "stats");

		ok = control_fetch(collector->control, &path, &stats, collector->diag);
		for (size_t j = 0; j < ARRAY_SIZE(counters); j++)
			if (text_number_after(buffer_contents(&stats), counters[j], &count))
				overruns += count;
		/* A 32-bit kernel's count wraps. */
		if (text_number_after(buffer_contents(&stats), "\nread events:", &count) &&
		    (uint32_t)count != (uint32_t)ring->records)
			loss_suspect(collector->losses, LOSS_INTERFERENCE,
				     "another tool read or cleared the ring buffer of ",
				     collector->instances[ring->instance_id]);
	}
	buffer_free(&stats);
	loss_catch_up(collector->losses, LOSS_RING_OVERRUN, overruns, &collector->counted_overruns,
		      "events are being lost: they come faster than they can be read", "");
	return ok;
}

uint64_t collector_event_count(const struct collector *collector)
{
	return collector->merge.delivered;
}

uint64_t collector_unreadable(const struct collector *collector)
{
	return dispatcher_unreadable(collector->merge.dispatcher) +
	       ring_lanes_unreadable(collector->lanes);
}
