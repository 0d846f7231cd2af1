/* runtime/rows.h - makes a scan's row out of one event, from a ring or from a recording. */
#ifndef RUNTIME_ROWS_H
#define RUNTIME_ROWS_H

#include "executor/executor.h"
#include "source/record.h"

/* One event, and all that is known about it. */
struct occurrence {
	struct record record;
	struct record supplement; /* an event probe's; empty if there is none */
	uint64_t time;
	unsigned cpu;
	struct value comm, stack;
};

/* The common forms are copied straight out of a record in this machine's byte order. */
enum access {
	ACCESS_GENERAL,
	ACCESS_U8,
	ACCESS_S8,
	ACCESS_U16,
	ACCESS_S16,
	ACCESS_U32,
	ACCESS_S32,
	ACCESS_64,
	ACCESS_TIME,
	ACCESS_CPU,
};

struct column_reader {
	enum access access;
	unsigned offset;
	enum type type;
	enum reading reading;
	size_t index;
	bool in_supplement;
	struct field field; /* as it lies in the records at hand */
	struct buffer text; /* of READ_ARRAY */
};

struct row_reader {
	struct inlet *inlet;
	struct diag *diag;
	struct column_reader *columns;
	struct value *row;
	size_t width;
	size_t least_size; /* of a record that holds all that is copied straight */
	bool wants_comm, wants_stack;
	bool reports_cut_text;
	uint64_t unreadable; /* values that are NULL because they could not be had */
};

/* Every call that returns false has filled `diag`. A zeroed reader may be freed. */

/* Reads each column of the inlet's scan where the scan's own fields say that it is. */
bool row_reader_init(struct row_reader *reader, struct inlet *inlet, struct diag *diag);
void row_reader_free(struct row_reader *reader);

/* The column is in `field` instead, of the record or of its supplement. */
void row_reader_relocate(struct row_reader *reader, size_t column, const struct field *field,
			 bool in_supplement);

/* After the last relocation. */
void row_reader_prepare(struct row_reader *reader);
bool row_reader_push(struct row_reader *reader, const struct occurrence *occurrence);

/* Notes how many values, of all readers, could not be had. */
void rows_note_unreadable(uint64_t count, struct diag *diag);

#endif
