/*
 * runtime/capture.h - saves the trace that a CAPTURE froze.
 *
 * The kernel freezes a ring by swapping it with a spare one. So after several freezes the frozen
 * ring lacks the events between the two before the last: they are the oldest in the live ring, and
 * must be fetched from there before new events overwrite them.
 */
#ifndef RUNTIME_CAPTURE_H
#define RUNTIME_CAPTURE_H

#include "catalog/catalog.h"
#include "codegen/program.h"
#include "runtime/clock.h"
#include "runtime/tracefs/control.h"

/* How often capture_watch() wants to be called. */
enum {
	CAPTURE_WATCH_MS = 20
};

/* An event's line or record may be this much earlier than the time at which a trigger saw it. */
#define MARK_REACH (100 * MILLISECOND)

/* The start or the end of the row that froze the capture. */
struct capture_mark {
	const struct event *event; /* NULL if only its time is known */
	uint64_t time;		   /* 0 if the row is no pair */
	unsigned cpu;
};

struct saved_capture {
	bool is_written, may_lack_events;
};

struct capture_writer {
	const struct control *control;
	const char *instance, *path; /* NULL without a capture */
	struct catalog *catalog;
	struct diag *diag;
	const struct program *program;
	struct trace_clock clock;
	struct capture_records *records; /* NULL if it is saved as text */
	struct capture_mark marks[2];
	struct path maximum_file; /* the table that shows each new maximum; empty for ON FIRST */
	uint64_t maximum, next_watch;
	struct buffer earlier; /* the live ring's lines, soon after the last freeze */
	uint64_t earlier_from; /* it had lost events up to this time */
	/* Where the process freezes the ring: the row that the trace is to end with. */
	struct {
		uint64_t start, end; /* 0 until there is one */
		struct value value;
	} row;
	uint64_t frozen_at;
	bool was_late; /* the ring had lost events of that row's time by then */
	struct buffer scratch;
};

/* Set the first five, and zero the rest. Fails now if `path` could not be written at the end. */
bool capture_prepare(struct capture_writer *writer, const struct program *program,
		     struct trace_clock clock);
bool capture_watch(struct capture_writer *writer);

/*
 * For rows that no trigger sees. One is its start, its end, and the value of ON MAX if there is
 * one. The ring is frozen some time after the row, and what follows the row is not saved.
 */
void capture_offer(struct capture_writer *writer, const struct value *row, size_t width);
bool capture_freeze(struct capture_writer *writer);

/* Leaves `path` alone, and says so in a note, if nothing was frozen. */
bool capture_save(struct capture_writer *writer);
void capture_free(struct capture_writer *writer);

#endif
