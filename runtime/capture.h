/*
 * runtime/capture.h - saves the trace that a CAPTURE froze.
 *
 * The kernel freezes a ring by swapping it with a spare one. So after several freezes the frozen
 * ring lacks the events between the two before the last: they are the oldest in the live ring, and
 * must be fetched from there before new events overwrite them.
 */
#ifndef RUNTIME_CAPTURE_H
#define RUNTIME_CAPTURE_H

#include "codegen/program.h"
#include "runtime/tracefs/control.h"

/* How often capture_watch() wants to be called. */
enum {
	CAPTURE_WATCH_MS = 20
};

struct capture_writer {
	const struct control *control;
	const char *instance, *path; /* NULL without a capture */
	unsigned cpus;
	struct diag *diag;
	struct path maximum_file; /* the table that shows each new maximum; empty for ON FIRST */
	uint64_t maximum, next_watch;
	struct buffer earlier; /* the live ring's lines, soon after the last freeze */
	uint64_t earlier_from; /* it had lost events up to this time */
	struct buffer scratch;
};

/* Set the first five, and zero the rest. Fails now if `path` could not be written at the end. */
bool capture_prepare(struct capture_writer *writer, const struct program *program);
bool capture_watch(struct capture_writer *writer);

/* Leaves `path` alone, and says so in a note, if nothing was frozen. */
bool capture_save(struct capture_writer *writer);
void capture_free(struct capture_writer *writer);

#endif
