/*
 * An event may be used only when no earlier one can still turn up, and a CPU that seems idle may be
 * halfway through recording one. Recording is not preemptible, so after an RCU grace period all
 * that began before it is readable. That is how the horizon moves while the rings are calm. When
 * they fill too fast to be left alone for so long, or the kernel offers no such wait, it trails the
 * clock instead, and an event that misses it is reported.
 */
#include "runtime/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/membarrier.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/clock.h"
#include "runtime/losses.h"
#include "runtime/merge.h"

#define TRAIL (500 * MILLISECOND)
#define BUSY_SPELL (200 * MILLISECOND)
#define DRAIN_GAP (4 * MILLISECOND)

enum {
	BATCH = 2048,
	TICK_MS =
		50, /* the longest sleep: nothing wakes the reader until a ring is a quarter full */
	BUSY_SHARE = 8, /* a ring is busy if one draining takes more than this part of it */
	BACKLOG_BYTES = 32 << 20,
};

struct stream {
	const struct control *control;
	const char *const *instances;
	struct diag *diag;
	struct merge merge;
	struct ring_pool pool;
	struct pollfd *polled;		/* the caller's descriptor, then the rings' */
	size_t ring_bytes[RING_PLACES]; /* for one CPU */
	unsigned possible_cpus;
	uint64_t horizon; /* every event before it has been read */
	uint64_t drained_at, busy_until, counted_overruns;
	bool has_ended, lacks_barrier, distrusts_poll;
};

static struct path cpu_path(const char *instance, unsigned cpu, const char *file)
{
	char inside[64];

	(void)snprintf(inside, sizeof(inside), "per_cpu/cpu%u/%s", cpu, file);
	return path_in(instance, inside);
}

static bool add_ring(struct stream *stream, unsigned place, unsigned cpu, struct buffer *scratch)
{
	struct path path = cpu_path(stream->instances[place], cpu, "buffer_size_kb");
	struct merge *merge = &stream->merge;
	struct text size;
	uint64_t kib;
	int fd;

	if (!control_fetch(stream->control, &path, scratch, stream->diag))
		return false;
	size = buffer_contents(scratch);
	/* A CPU that has never been online has no ring. */
	if (!text_take_number(&size, &kib) || !kib)
		return true;
	(void)text_number_after(size, "expanded:", &kib);
	stream->ring_bytes[place] = (size_t)kib * 1024;
	path = cpu_path(stream->instances[place], cpu, "trace_pipe_raw");
	fd = control_open_file(stream->control, &path, O_RDONLY | O_NONBLOCK);
	if (fd < 0)
		return control_failed(stream->control, "open", &path, errno, stream->diag);
	merge->rings[merge->ring_count++] = (struct ring){
		.fd = fd, .cpu = cpu, .place = place, .routes = merge->routes, .pool = &stream->pool
	};
	stream->polled[merge->ring_count] = (struct pollfd){ .fd = fd, .events = POLLIN };
	return true;
}

static bool add_rings(struct stream *stream)
{
	struct buffer scratch = { 0 };
	bool ok = true;

	for (unsigned place = 0; ok && place < RING_PLACES; place++) {
		struct path percent = path_in(stream->instances[place], "buffer_percent");

		if (!stream->merge.routes->places[place].count)
			continue;
		/* Only an improvement on the default, which is half. */
		(void)control_append(stream->control, &percent, "25");
		for (unsigned cpu = 0; ok && cpu < stream->possible_cpus; cpu++) {
			struct path path = cpu_path(stream->instances[place], cpu, "");

			ok = !control_has(stream->control, &path) ||
			     add_ring(stream, place, cpu, &scratch);
		}
	}
	buffer_free(&scratch);
	return ok;
}

struct stream *stream_open(const struct control *control, const char *const *instances,
			   struct routes *routes)
{
	unsigned cpus = routes->stacks.catalog->cpus;
	size_t most = (size_t)cpus * RING_PLACES + 1;
	struct stream *stream = calloc(1, sizeof(*stream));

	if (stream) {
		*stream = (struct stream){ .control = control,
					   .instances = instances,
					   .diag = routes->diag,
					   .merge.routes = routes,
					   .pool.page_size = (size_t)sysconf(_SC_PAGESIZE),
					   .possible_cpus = cpus };
		stream->merge.rings = calloc(most, sizeof(struct ring));
		stream->merge.heap = calloc(most, sizeof(struct ring *));
		stream->polled = calloc(most, sizeof(struct pollfd));
		if (stream->merge.rings && stream->merge.heap && stream->polled &&
		    add_rings(stream))
			return stream;
	}
	diag_no_memory(routes->diag);
	stream_close(stream);
	return NULL;
}

void stream_close(struct stream *stream)
{
	if (!stream)
		return;
	for (size_t i = 0; i < stream->merge.ring_count; i++)
		ring_free(&stream->merge.rings[i]);
	ring_pool_free(&stream->pool);
	free(stream->merge.rings);
	free(stream->merge.heap);
	free(stream->polled);
	free(stream);
}

static bool drain(struct stream *stream)
{
	bool had_gap = false;

	stream->drained_at = clock_now();
	for (size_t i = 0; i < stream->merge.ring_count; i++) {
		struct ring *ring = &stream->merge.rings[i];
		size_t size = stream->ring_bytes[ring->place], bytes;
		int error = ring_drain(ring, stream->drained_at,
				       2 * (size / stream->pool.page_size) + 8, &bytes);

		if (error) {
			struct path path = cpu_path(stream->instances[ring->place], ring->cpu,
						    "trace_pipe_raw");

			return control_failed(stream->control, "read", &path, error, stream->diag);
		}
		if (bytes > size / BUSY_SHARE)
			stream->busy_until = stream->drained_at + BUSY_SPELL;
		had_gap |= ring->had_gap;
	}
	return !had_gap || stream->diag->lost[LOSS_RING_OVERRUN] || stream_watch(stream);
}

static bool is_swamped(const struct stream *stream)
{
	return stream->pool.pages_in_use * stream->pool.page_size > BACKLOG_BYTES;
}

static bool advance(struct stream *stream, uint64_t until)
{
	uint64_t now;
	bool is_due;

	if (!drain(stream))
		return false;
	if (stream->has_ended) {
		stream->horizon = UINT64_MAX;
		return true;
	}
	now = clock_now();
	is_due = until <= now || merge_next_time(&stream->merge) <= now;
	if (!stream->lacks_barrier && (is_swamped(stream) || now >= stream->busy_until)) {
		if (!is_due)
			return true;
		stream->lacks_barrier = syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0) != 0;
		if (!stream->lacks_barrier) {
			stream->horizon = now;
			return drain(stream);
		}
	}
	if (stream->drained_at > stream->horizon + TRAIL)
		stream->horizon = stream->drained_at - TRAIL;
	return true;
}

/* Returns whether a ring asked to be read. */
static bool doze(struct stream *stream, uint64_t until, int wait_ms, int wake_fd)
{
	uint64_t now = clock_now();
	bool is_prompt = !stream->lacks_barrier && now >= stream->busy_until;
	int most = wait_ms >= 0 && wait_ms < TICK_MS ? wait_ms : TICK_MS;
	size_t rings = stream->distrusts_poll ? 0 : stream->merge.ring_count;
	int ready;

	if (stream->distrusts_poll && most > TICK_MS / 10)
		most = TICK_MS / 10;
	stream->polled[0] = (struct pollfd){ .fd = wake_fd, .events = POLLIN };
	ready = poll(stream->polled, 1 + rings,
		     is_prompt || until > now ? clock_timeout(until, most) : most);
	return ready > (stream->polled[0].revents != 0);
}

bool stream_collect(struct stream *stream, uint64_t until, int wait_ms, int wake_fd, bool *reached)
{
	struct merge *merge = &stream->merge;
	uint64_t limit = until < stream->horizon ? until : stream->horizon;

	if (merge_next_time(merge) < limit) {
		/* A long backlog must not keep the rings waiting. */
		if (!stream->has_ended && !is_swamped(stream) &&
		    clock_now() > stream->drained_at + DRAIN_GAP && !drain(stream))
			return false;
	} else if (stream->horizon < until) {
		bool was_woken = !stream->has_ended && !is_swamped(stream) &&
				 doze(stream, until, wait_ms, wake_fd);
		uint64_t busy_before = stream->busy_until;

		if (!advance(stream, until))
			return false;
		/* Some kernels wake a reader for every event, and so would feed it with its own. */
		stream->distrusts_poll = was_woken && stream->busy_until == busy_before;
		limit = until < stream->horizon ? until : stream->horizon;
	}
	if (!merge_deliver(merge, limit, BATCH))
		return false;
	*reached = stream->horizon >= until && merge_next_time(merge) >= until;
	if (*reached && merge->passed < until)
		merge->passed = until;
	return true;
}

void stream_end(struct stream *stream)
{
	stream->has_ended = true;
}

bool stream_watch(struct stream *stream)
{
	static const char *const counters[] = { "\noverrun:", "\ncommit overrun:",
						"\ndropped events:" };
	struct buffer stats = { 0 };
	uint64_t overruns = 0, count;
	bool ok = true;

	for (size_t i = 0; ok && i < stream->merge.ring_count; i++) {
		const struct ring *ring = &stream->merge.rings[i];
		struct path path = cpu_path(stream->instances[ring->place], ring->cpu, "stats");

		ok = control_fetch(stream->control, &path, &stats, stream->diag);
		for (size_t j = 0; j < ARRAY_SIZE(counters); j++)
			if (text_number_after(buffer_contents(&stats), counters[j], &count))
				overruns += count;
		/* A 32-bit kernel's count wraps. */
		if (text_number_after(buffer_contents(&stats), "\nread events:", &count) &&
		    (uint32_t)count != (uint32_t)ring->records)
			loss_suspect(stream->diag, LOSS_INTERFERENCE,
				     "another tool read or cleared the ring buffer of ",
				     stream->instances[ring->place]);
	}
	buffer_free(&stats);
	loss_catch_up(stream->diag, LOSS_RING_OVERRUN, overruns, &stream->counted_overruns,
		      "events are being lost: they come faster than they can be read", "");
	return ok;
}

uint64_t stream_event_count(const struct stream *stream)
{
	return stream->merge.delivered;
}
