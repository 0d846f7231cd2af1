/* runtime/save/remade_records.h - the records and formats that a file has in place of a run's. */
#ifndef RUNTIME_SAVE_REMADE_RECORDS_H
#define RUNTIME_SAVE_REMADE_RECORDS_H

#include "codegen/program.h"
#include "runtime/rows.h"
#include "runtime/tracefs/control.h"

/* Set the first three, and zero the rest. Every call that returns false has filled `diag`. */
struct remaker {
	const struct control *control;
	struct catalog *catalog;
	struct diag *diag;
	struct buffer record;
	const struct event *print;
	struct written_text *texts; /* each task's last write to tracefs */
};

void remaker_free(struct remaker *remaker);

/* Takes the row that a scan of markers' writes has just read. */
bool remaker_note_write(struct remaker *remaker, const struct row_reader *reader);

/* `record` is of `format`, and may be replaced, until the next call. */
bool remake_record(struct remaker *remaker, const struct ring_scan *ring_scan,
		   const struct event *format, struct record *record, struct buffer *tail);

/* Adds the formats of the program's probes and samples, each with a NUL. */
bool remaker_list_formats(struct remaker *remaker, const struct program *program,
			  struct buffer *out);

#endif
