/*
 * runtime/perf/user_code.h - the user stack of an event, and the name of a user address.
 *
 * A tracepoint's row is its record in the ring, like any other. Its sample comes just before that,
 * and waits here for it.
 */
#ifndef RUNTIME_PERF_USER_CODE_H
#define RUNTIME_PERF_USER_CODE_H

#include "runtime/perf/queue.h"

/* A zeroed one is empty, but see `struct processes`. */
struct user_code {
	struct processes processes;
	uint64_t wall_offset; /* CLOCK_REALTIME less the trace clock */
	struct waiting_sample *waiting;
	struct waiting_sample *used; /* by the event in hand */
};

void user_code_free(struct user_code *code);
void user_code_drop(struct user_code *code, struct queued_record *queued);

/* Events from now on are at this time of the trace clock. */
static inline void user_code_reach(struct user_code *code, uint64_t time)
{
	code->processes.now = time + code->wall_offset;
}

/* Takes over the sample, even if memory runs out. With `lasts`, it stays until the task's next. */
bool user_code_keep(struct user_code *code, struct queued_record *sample, bool lasts);

/*
 * The sample of the task's event in hand, valid until the next call; or NULL if it was lost. An
 * idle task's is always there.
 */
const struct perf_record *user_code_take(struct user_code *code, size_t sampler, uint32_t task);

/* The task's latest sample that lasts, or NULL. */
const struct perf_record *user_code_latest(const struct user_code *code, size_t sampler,
					   uint32_t task);

#endif
