/*
 * runtime/perf/rings.h - a run's perf events, and the rings that they write to.
 *
 * Each CPU has one ring for the program's samplers, and one for forks, execs and mappings. Their
 * clock is that of the trace rings.
 */
#ifndef RUNTIME_PERF_RINGS_H
#define RUNTIME_PERF_RINGS_H

#include "runtime/clock.h"
#include "runtime/perf/user_code.h"
#include "runtime/run.h"

struct perf_ring {
	struct perf_event_mmap_page *page; /* NULL until an event is opened on it */
	size_t size;			   /* of the data after that page */
	int fd;				   /* that event's, which is among the `events` */
	/* It was full, and only a record after `full_at` would say what was lost. */
	bool may_have_lost;
	uint64_t full_at;
	uint32_t last_exit; /* the thread, in a ring of changes */
};

struct perf_event {
	int fd;
	uint64_t id;
};

struct perf_rings {
	const struct program *program;
	const struct run_options *options;
	struct trace_clock clock;
	struct diag *diag;
	struct perf_layout layout;
	unsigned cpus;
	struct perf_ring *rings;   /* for each CPU, that of changes and then that of samples */
	struct perf_event *events; /* for each CPU, each sampler's and then that of changes */
	int ready_fd;		   /* readable when a ring wants to be drained */
	bool lacks_lost_count;	   /* as before Linux 6.0, where only a later record tells a loss */
	uint64_t lost;		   /* that have been counted */
	struct perf_queue queue;
	struct user_code code;
};

/* The arguments outlive it. Every call that returns false or NULL has filled `diag`. */

/*
 * Before the program is installed: a tracepoint calls its users in the order in which they came, so
 * each sample is then earlier than its event's record. Nothing is enabled yet.
 */
struct perf_rings *perf_rings_open(const struct program *program, const struct run_options *options,
				   struct trace_clock clock, struct diag *diag);

/* Before the program is removed, as an open event pins its probe. */
void perf_rings_close(struct perf_rings *rings);

/* After it is installed: opens the other samplers, learns the processes, and enables all. */
bool perf_rings_start(struct perf_rings *rings);
bool perf_rings_stop(struct perf_rings *rings);

/* runtime/perf/drain.c: queues all that was written, and counts losses. May set `is_busy`. */
bool perf_rings_drain(struct perf_rings *rings, bool *is_busy);

/* After the last draining. */
void perf_rings_audit(struct perf_rings *rings);

enum {
	USER_STACK_BYTES = 16 << 10 /* that each sample copies for --unwind dwarf */
};

static inline size_t perf_event_count(const struct perf_rings *rings)
{
	return rings->cpus * (rings->program->samplers.count + 1);
}

static inline struct perf_event *perf_events_of(const struct perf_rings *rings, unsigned cpu)
{
	return &rings->events[cpu * (rings->program->samplers.count + 1)];
}

#endif
