/* runtime/rows.h - makes a scan's row out of one event, from a ring or from a recording. */
#ifndef RUNTIME_ROWS_H
#define RUNTIME_ROWS_H

#include <string.h>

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

/* An integer that is copied straight out of a record in this machine's byte order. */
struct shortcut {
	unsigned offset; /* of the eight bytes whose high ones are the integer */
	unsigned shift;
	uint64_t mask; /* takes the copies of the top bit off an unsigned one */
	uint64_t *bits;
};

struct column_reader {
	bool has_shortcut;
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
	struct shortcut *shortcuts, *shortcuts_end;
	uint64_t *time, *cpu; /* in the row, or else at its spare end */
	size_t least_size;    /* of a record that holds all the shortcuts */
	bool is_all_shortcuts;
	bool wants_comm, wants_stack;
	uint64_t *cut_texts; /* counts those that the kernel may have cut; or NULL */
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

static inline void row_reader_take_shortcuts(const struct row_reader *reader,
					     const unsigned char *record, uint64_t time,
					     unsigned cpu)
{
	const struct shortcut *shortcut = reader->shortcuts, *end = reader->shortcuts_end;

	for (; shortcut < end; shortcut++) {
		int64_t word;

		memcpy(&word, record + shortcut->offset, sizeof(word));
		*shortcut->bits = (uint64_t)(word >> shortcut->shift) & shortcut->mask;
	}
	*reader->time = time;
	*reader->cpu = cpu;
}

/* Notes how many values, of all readers, could not be had. */
void rows_note_unreadable(uint64_t count, struct diag *diag);

#endif
