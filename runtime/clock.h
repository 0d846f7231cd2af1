/* runtime/clock.h - the process's clock and the rings', in nanoseconds. */
#ifndef RUNTIME_CLOCK_H
#define RUNTIME_CLOCK_H

#include <stdint.h>
#include <time.h>

#include "base/diag.h"

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

static inline uint64_t nanoseconds_of(struct timespec time)
{
	return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

/* For timing the process itself. It must not meet the time of an event. */
static inline uint64_t clock_now(void)
{
	struct timespec now;

	(void)clock_gettime(CLOCK_MONOTONIC, &now);
	return nanoseconds_of(now);
}

/* The trace clock `mono`. A time namespace shifts the process's CLOCK_MONOTONIC, and not this. */
struct trace_clock {
	uint64_t offset; /* of the namespace; a negative one wraps */
};

bool trace_clock_find(struct trace_clock *clock, struct diag *diag);

static inline uint64_t trace_clock_now(struct trace_clock clock)
{
	return clock_now() - clock.offset;
}

/* What to add to a time of the trace clock, to have nanoseconds since 1970. */
bool trace_clock_wall_offset(uint64_t *offset, struct diag *diag);

/* For less than a second. A signal cuts it short. */
static inline void clock_pause(uint64_t duration)
{
	(void)nanosleep(&(struct timespec){ .tv_nsec = (long)duration }, NULL);
}

/* How long poll() may wait, so as to return at `until` and within `most_ms`. */
static inline int trace_clock_timeout(struct trace_clock clock, uint64_t until, int most_ms)
{
	uint64_t now = trace_clock_now(clock);
	uint64_t left = until > now ? (until - now - 1) / MILLISECOND + 1 : 0;

	return left < (uint64_t)most_ms ? (int)left : most_ms;
}

#endif
