/* runtime/clock.h - CLOCK_MONOTONIC in nanoseconds, which is also the rings' clock. */
#ifndef RUNTIME_CLOCK_H
#define RUNTIME_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

static inline uint64_t clock_now(void)
{
	struct timespec now;

	(void)clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

/* For less than a second. A signal cuts it short. */
static inline void clock_pause(uint64_t duration)
{
	(void)nanosleep(&(struct timespec){ .tv_nsec = (long)duration }, NULL);
}

/* How long poll() may wait, so as to return at `until` and within `most_ms`. */
static inline int clock_timeout(uint64_t until, int most_ms)
{
	uint64_t now = clock_now();
	uint64_t left = until > now ? (until - now - 1) / MILLISECOND + 1 : 0;

	return left < (uint64_t)most_ms ? (int)left : most_ms;
}

#endif
