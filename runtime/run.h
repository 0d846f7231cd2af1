/* runtime/run.h - what a query's run is given, and what the kernel does outside of any run. */
#ifndef RUNTIME_RUN_H
#define RUNTIME_RUN_H

#include <sys/types.h>

#include "codegen/program.h"
#include "executor/executor.h"
#include "runtime/memory.h"

enum {
	RUN_PREFIX_BYTES = 41
};

/* A materialized aggregate that a query reads. */
struct scanned_view {
	const char *name; /* as its NODE_STORED has it */
	const struct stored_view *stored;
	const struct read_plan *plan;
};

struct run_options {
	const char *tracefs;
	struct catalog *catalog;
	struct losses *losses;
	uint64_t duration, interval;	   /* 0 for none */
	const struct memory_bound *memory; /* open from start() on */
	uint64_t scope_pid;		   /* of --only or -p, as the tracer knows it; or 0 */
	pid_t scope_local_pid;		   /* the same process in our own PID namespace */
	const char *scope_cgroup;	   /* of --cgroup; or NULL */
	uint64_t target_pid;		   /* of $target; or 0 */
	const char *capture_path;
	const char *record_path; /* or NULL */
	bool unwinds_dwarf;
	int wake_fd;		   /* ends a wait for events when it is readable; or -1 */
	struct programs row_views; /* the materialized ones whose rows the program reads */
	LIST(struct scanned_view) aggregate_views;
	bool running_totals; /* each interval has those views' totals, and not their increase */
};

/* Every call that returns false or NULL has filled `diag`. */

/*
 * A prefix that no other run, live or dead, has: "histql_" and twelve hexadecimal digits.
 * run_cleanup() looks at no name of any other form.
 */
bool run_new_prefix(char prefix[RUN_PREFIX_BYTES], struct diag *diag);

/* The id under which events show `pid`, which is this process or another of its namespace. */
bool run_tracer_pid(const char *tracefs, pid_t pid, uint64_t *tracer_pid, struct diag *diag);

/* Whether trace events alone tell the tasks' names: not in a PID namespace, nor on some kernels. */
bool run_can_follow_names(const char *tracefs);

/* Installs and starts `program` for good, or does nothing. It needs no prefix and no instance. */
bool run_apply(const char *tracefs, const struct program *program, struct diag *diag);

/* Removes what dead runs left, and counts those runs. */
bool run_cleanup(const char *tracefs, unsigned *removed, struct diag *diag);

#endif
