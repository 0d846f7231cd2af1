/* runtime/rows.h - makes a scan's row out of one event, from a ring or from a recording. */
#ifndef RUNTIME_ROWS_H
#define RUNTIME_ROWS_H

#include <string.h>

#include "executor/inlet.h"
#include "source/files/recording.h"
#include "source/ring_page.h"

struct scope;
struct user_code;
struct perf_record;

/* One event, and all that is known about it. */
struct raw_event {
	struct record record;
	struct record eprobe_record; /* an event probe's; empty if there is none */
	uint64_t time;
	unsigned cpu;
	struct value comm, stack;
	struct value user_stack;	  /* a file's */
	struct user_code *code;		  /* NULL where user code is not followed */
	const struct perf_record *sample; /* with its user stack; or NULL */
	size_t sampler;
	struct recording *recording; /* these three are for an event of a file */
	const struct recorded_event *recorded;
	struct losses *losses;
};

/* The fast path for an integer column in this machine's byte order: one load, a shift, a mask. */
struct direct_load {
	unsigned offset; /* of the eight bytes whose high ones are the integer */
	unsigned shift;
	uint64_t mask; /* undoes the sign extension for an unsigned one */
	uint64_t *bits;
};

struct column_reader {
	bool is_direct;
	enum type type;
	enum reading reading;
	size_t index;
	const struct expr *task;
	bool in_eprobe;
	struct field field; /* as it lies in the records at hand */
	struct buffer text; /* of what is in no record as text */
};

struct row_reader {
	struct inlet *inlet;
	struct diag *diag;
	struct scope *tasks; /* for READ_TASK and READ_COMM; may be NULL */
	struct column_reader *columns;
	struct value *row;
	size_t width;
	struct direct_load *loads, *loads_end; /* a zeroed one follows the last */
	/*
	 * Most scans want no more than these, which take no loop. Each is in the row; or in a spare
	 * value after it, if no column wants it.
	 */
	uint64_t *time, *cpu, *pid, *word;
	size_t word_offset;
	size_t min_size; /* of a record that holds all the direct loads */
	bool is_all_direct;
	bool wants_comm, wants_stack, wants_user_stack;
	bool is_direct_but_tasks; /* the others come from `tasks`, and there is one at least */
	uint64_t *cut_texts;	  /* counts those that the kernel may have cut; or NULL */
	uint64_t unreadable;	  /* values that are NULL because they could not be had */
};

/* Every call that returns false has filled `diag`. A zeroed reader may be freed. */

/* Reads each column of the inlet's scan where the scan's own fields say that it is. */
bool row_reader_init(struct row_reader *reader, struct inlet *inlet, struct diag *diag);
void row_reader_free(struct row_reader *reader);

/* The column is in `field` instead, of the event's record or of its event probe's. */
void row_reader_relocate(struct row_reader *reader, size_t column, const struct field *field,
			 bool in_eprobe);

/* After the last relocation. */
void row_reader_prepare(struct row_reader *reader);
bool row_reader_push(struct row_reader *reader, const struct raw_event *raw);

static inline void row_reader_load_direct(const struct row_reader *reader,
					  const unsigned char *record, uint64_t time, unsigned cpu)
{
	*reader->time = time;
	*reader->cpu = cpu;
	*reader->pid = (uint64_t)(int32_t)load_32(record + RECORD_PID_AT);
	*reader->word = load_64(record + reader->word_offset);
	for (const struct direct_load *load = reader->loads; load->bits; load++) {
		int64_t word;

		memcpy(&word, record + load->offset, sizeof(word));
		*load->bits = (uint64_t)(word >> load->shift) & load->mask;
	}
}

/* After row_reader_load_direct(): the columns that come from `tasks`. */
void row_reader_load_tasks(struct row_reader *reader, const unsigned char *record, unsigned cpu);

/* Notes how many values, of all readers, could not be had. */
void rows_note_unreadable(uint64_t count, struct diag *diag);

#endif
