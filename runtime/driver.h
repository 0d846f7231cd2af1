/* runtime/driver.h - pulls a query's events from its source, and ends its intervals and its run. */
#ifndef RUNTIME_DRIVER_H
#define RUNTIME_DRIVER_H

#include <stdatomic.h>

#include "runtime/event_source.h"

struct driver_options {
	uint64_t memory; /* bytes; 0 for the default */
	bool is_stream;	 /* rows leave as they come, and not at an interval's end */
	const atomic_bool *stop_requested;
};

/* A zeroed one is closed, and all its measures are 0. */
struct driver {
	const struct event_source *source;
	struct source_cursor *cursor; /* NULL once it is closed */
	struct diag *diag;
	struct executor *executor; /* NULL until it is started */
	struct driver_options options;
	const struct run_options *run;
	struct memory_bound memory;
	uint64_t events_at_check; /* of memory */
	bool is_out_of_memory;

	uint64_t deadline;
	uint64_t boundary; /* where the current interval ends, unless the run does first */
	bool has_read;	   /* the source's aggregates, for that interval */

	/* Measures, which outlast the cursor. */
	uint64_t interval_end; /* of the interval whose rows the executor has */
	uint64_t events, started, elapsed;
	uint64_t cut_off; /* where memory ended the run, or 0 */
	double progress;
};

enum driver_step {
	DRIVER_FAILED,
	DRIVER_MORE,
	DRIVER_INTERVAL_END, /* take the executor's rows, then call driver_next_interval() */
	DRIVER_END,	     /* the executor has its last rows, and all losses are counted */
};

/*
 * Sets the options' `memory`. The arguments outlive the driver. Every call that fails has filled
 * this `diag`.
 */
bool driver_open(struct driver *driver, const struct event_source *source,
		 const struct program *program, struct run_options *options, struct diag *diag);
bool driver_start(struct driver *driver, struct executor *executor,
		  const struct driver_options *options);

/* Moves one batch of rows into the executor, and flushes it if an interval or the run ends. */
enum driver_step driver_step(struct driver *driver);
void driver_next_interval(struct driver *driver);

/* Nanoseconds from the start, on the source's clock. */
uint64_t driver_elapsed(const struct driver *driver);

/* At any time, and more than once. Needs no memory. */
bool driver_close(struct driver *driver);

#endif
