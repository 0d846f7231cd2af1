/* runtime/run.h - one program's life in the kernel, from installing it to removing it. */
#ifndef RUNTIME_RUN_H
#define RUNTIME_RUN_H

#include <sys/types.h>

#include "codegen/program.h"
#include "executor/executor.h"

enum {
	RUN_PREFIX_BYTES = 41
};

struct run;

struct run_options {
	const char *tracefs;
	struct catalog *catalog;
	struct losses *losses;
	uint64_t scope_pid;    /* of --only or -p, as the tracer knows it; or 0 */
	pid_t scope_local_pid; /* the same process in our own PID namespace */
	const char *capture_path;
	struct programs row_views; /* the materialized ones whose rows the program reads */
};

/* Every call that returns false or NULL has filled `diag`. */

/*
 * A prefix that no other run, live or dead, has: "histql_" and twelve hexadecimal digits.
 * run_cleanup() looks at no name of any other form.
 */
bool run_new_prefix(char prefix[RUN_PREFIX_BYTES], struct diag *diag);

/* The id under which events show `pid`, which is this process or another of its namespace. */
bool run_tracer_pid(const char *tracefs, pid_t pid, uint64_t *tracer_pid, struct diag *diag);

/* Whether a program with `follows_names` can run: not in a PID namespace, nor on some kernels. */
bool run_can_follow_names(const char *tracefs);

/* Installs and starts `program` for good, or does nothing. It needs no prefix and no instance. */
bool run_apply(const char *tracefs, const struct program *program, struct diag *diag);

/* Removes what dead runs left, and counts those runs. */
bool run_cleanup(const char *tracefs, unsigned *removed, struct diag *diag);

/* Installs all of `program`, stopped, or none of it. The arguments outlive the run. */
struct run *run_install(const struct program *program, const struct run_options *options,
			struct diag *diag);

/* Fills in `in_scope` and `scope`. */
void run_lend_scope(struct run *run, struct executor_options *options);

/* `started` is CLOCK_MONOTONIC, as all times here are. */
bool run_start(struct run *run, struct executor *executor, uint64_t *started);

/*
 * Pushes one bounded batch of events that happened before `until`, after waiting for at most
 * `wait_ms`, or until `wake_fd` is readable. Now and then it looks for losses. Sets `reached` once
 * all events before `until` are pushed.
 */
bool run_collect(struct run *run, uint64_t until, int wait_ms, int wake_fd, bool *reached);

/* Stops all events together. Call run_collect() until `stopped` is reached, to drain the rings. */
bool run_stop(struct run *run, uint64_t *stopped);

/* Merges what the kernel's tables have gained since the last call into the executor. */
bool run_read_tables(struct run *run);

/* After the last reading: counts the remaining losses, and writes the captured trace. */
bool run_finish(struct run *run);

/* The events seen so far, as far as that is known without slowing the kernel. */
uint64_t run_event_count(const struct run *run);

/* Removes all that the run made, and frees it. Needs no memory. `run` may be NULL. */
bool run_remove(struct run *run);

#endif
