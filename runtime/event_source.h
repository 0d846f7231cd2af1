/*
 * runtime/event_source.h - where a query's events come from: the running kernel, or a file.
 *
 * A session opens one source, whose catalog describes its tables. Each query then opens a cursor on
 * it, and runtime/driver.c makes all the calls on that:
 *
 *	open_cursor  start  { next_batch | read_aggregates | stop }...  finish  close_cursor
 *
 * Times are nanoseconds on the clock of the source's events.
 */
#ifndef RUNTIME_EVENT_SOURCE_H
#define RUNTIME_EVENT_SOURCE_H

#include "runtime/run.h"

#define NEVER UINT64_MAX

enum stop_cause {
	STOP_DUE, /* -d, or a LIMIT */
	STOP_INTERRUPTED,
	STOP_OUT_OF_MEMORY,
};

/* The first member of each source's own cursor. The source keeps it up to date. */
struct source_cursor {
	uint64_t started;      /* from start() on */
	uint64_t end;	       /* where its events end; NEVER until that is known */
	uint64_t events;       /* seen so far, as far as that is cheap to know */
	uint64_t instructions; /* what a live run has cost so far, by its program's estimates */
	uint64_t unreadable;   /* values of a file that could not be had, after finish() */
	double progress;       /* from 0 to 1; 0 if it is not known */

	/* It aggregates events by itself, and can tell only the totals of this moment. */
	bool has_aggregates;

	/* It cannot go on within the options' `memory`. */
	bool is_out_of_memory;

	/* For the executor's options; NULL where the source does not follow tasks. */
	bool (*in_scope)(const struct scope *scope, uint64_t pid);
	const struct scope *scope;
};

/* Every call that returns false or NULL has filled `diag`; a cursor's, that of open_cursor(). */
struct event_source {
	/* NULL for files, whose catalog comes from recording_open(). */
	struct catalog *(*open)(const char *path, struct diag *diag);
	void (*close)(struct catalog *catalog);

	/* Whether a query with this program takes any events from it. */
	bool (*is_read_by)(const struct program *program);

	/* No event flows yet. The arguments outlive the cursor. */
	struct source_cursor *(*open_cursor)(const struct program *program,
					     const struct run_options *options, struct diag *diag);

	/* From here on it counts what it loses in the options' `losses`. */
	bool (*start)(struct source_cursor *cursor, struct executor *executor);

	/*
	 * Pushes a bounded batch of rows from before `until` into the executor, in time order, and
	 * sets `reached` once there are no more of those. It may wait a short while, but not past
	 * `deadline`. A source that can end exactly at `deadline` does.
	 */
	bool (*next_batch)(struct source_cursor *cursor, uint64_t until, uint64_t deadline,
			   bool *reached);

	/* Merges what it has aggregated since the last call into the executor. May be NULL. */
	bool (*read_aggregates)(struct source_cursor *cursor);

	/* The present, or how far a file has been read. */
	uint64_t (*time)(const struct source_cursor *cursor);

	/*
	 * Sets `end`; the rows before it are still to be had. It may be called again. A source
	 * whose result would be partial fails if it is interrupted. Out of memory, it ends as soon
	 * after the rows that it has pushed as it can.
	 */
	bool (*stop)(struct source_cursor *cursor, enum stop_cause cause);

	/* After the last row: counts the remaining losses, and adds its notes. */
	bool (*finish)(struct source_cursor *cursor);

	/* At any time. Undoes all that the cursor did, and frees it even if that fails. */
	bool (*close_cursor)(struct source_cursor *cursor);
};

extern const struct event_source kernel_source; /* runtime/run.c; `path` is tracefs */
extern const struct event_source file_source;	/* runtime/replay.c */

/* runtime/views/view_source.c: the options' `aggregate_views`. It has only cursors. */
extern const struct event_source view_source;

/* A saved copy of a kernel's formats: it has only open() and close(). */
extern const struct event_source schema_source;

static inline uint64_t time_earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* A span of 0 has no end. */
static inline uint64_t time_after(uint64_t time, uint64_t span)
{
	return span && time <= NEVER - span ? time + span : NEVER;
}

#endif
