/*
 * tests/executor/rig.h - runs a query in the executor alone, on made-up events.
 *
 * The events `a`, `b` and `c` each have the fields k and v (signed), u (unsigned), task (a thread
 * id) and t (text).
 */
#ifndef TESTS_EXECUTOR_RIG_H
#define TESTS_EXECUTOR_RIG_H

#include "executor/executor.h"

struct sample_event {
	char name;
	unsigned cpu;
	int64_t k, v, task;
	uint64_t u;
	struct text t; /* NULL where it has no bytes */
};

struct rig {
	struct arena arena;
	struct diag diag;
	struct losses losses;
	const struct query *query;
	struct executor *executor;
	uint64_t time; /* of the last event; the first is at 1 */
};

/* Each returns false with `diag` filled. Start with a zeroed rig, and close it in any case. */
bool rig_compile(struct rig *rig, const char *sql);
bool rig_start(struct rig *rig, bool running_totals);
bool rig_push(struct rig *rig, const struct sample_event *event);

/* Adds a line for each row that is ready, if `out` is not NULL, and counts them. */
size_t rig_take_rows(struct rig *rig, struct buffer *out);
void rig_close(struct rig *rig);

#endif
