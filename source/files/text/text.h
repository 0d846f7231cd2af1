/*
 * source/files/text/text.h - a trace in text, which is read twice.
 *
 * Opening it surveys all lines (survey.c), to find its tables, the types of their columns, and what
 * is lost or unreadable. The survey also cuts it into blocks, and notes the earliest time in each.
 * A query then reads the blocks in that order, and merges them (merge.c). So lines may come in any
 * order, and memory grows only with the number of blocks that overlap in time.
 */
#ifndef SOURCE_FILES_TEXT_TEXT_H
#define SOURCE_FILES_TEXT_TEXT_H

/* Each line is looked up, and uthash's own function takes a tenth of the time. */
#define HASH_FUNCTION(name, length, hash) ((hash) = hash_name((const char *)(name), length))
#include <uthash.h>

#include "source/files/recording.h"
#include "source/files/text/pairs.h"

static inline unsigned hash_name(const char *name, size_t length)
{
	uint64_t hash = length, word;
	size_t at = 0;

	for (; at + sizeof(word) < length; at += sizeof(word)) {
		memcpy(&word, name + at, sizeof(word));
		hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	}
	for (word = 0; at < length; at++)
		word = word << 8 | (unsigned char)name[at];
	hash = (hash ^ hash >> 32 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return (unsigned)((hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

enum {
	COMMON_FIELDS = 3, /* of an event, before its columns */
};

struct column {
	struct text key;
	const char *known_key; /* a template's copy, or else `key`'s; it is quicker to compare */
	unsigned shapes;
	uint64_t values; /* how many lines have it */
	size_t longest;
	uint64_t follows; /* a bit for each column that comes right before it on some line */
	uint64_t first_line;
	uint16_t last_digits; /* a bit for each in which a value of SHAPE_DIGITS ends */
};

/* The lines of an event that were split in one way. */
struct columns {
	LIST(struct column) list;
	uint64_t lines, first_line, first_time;
	size_t fewest;	   /* pairs on a line */
	bool is_irregular; /* unless each line is plain, and has all the keys in their order */
};

struct table {
	UT_hash_handle hh;
	const char *name, *system;
	const struct known_event *known;
	const struct event *described; /* by the schema; or NULL */
	LIST(const struct piece *) templates;

	/* If any line fits a template, those that do not are damaged. */
	struct columns fitting, loose;
	struct event event; /* once the survey has ended; its id counts the tables */
};

struct block {
	uint64_t offset, end;
	uint64_t stacks_end; /* the stack of one of its events may come after its end */
	uint64_t time;	     /* the earliest */
	uint64_t tables;     /* a bit for each that it has, by table_bit() */
	struct dialect dialect;
};

/* Events are missing from `time` on. */
struct gap {
	uint64_t time, events;
	enum loss_cause cause;
	const struct table *table; /* if it concerns no other */
};

/* What the graph tracer says once, and not on each line, from `offset` on. */
struct context {
	uint64_t offset;
	int32_t pid;
	struct text comm;
	unsigned interrupts;
};

struct cpu {
	LIST(struct context) contexts;
	bool has_taskless;
	uint64_t time, offset; /* of its last event so far in the survey */
	size_t block;	       /* the same, counted from 1 */
};

struct text_trace {
	struct recording recording;
	const char *path;
	uint64_t size;
	struct line_reader reader;
	struct catalog *schema; /* or NULL */
	const char *schema_path;

	jmp_buf exhausted; /* of opening it; nothing else allocates here */
	struct arena arena;
	struct buffer scratch;
	struct table *tables;
	struct event_names names;
	struct syscall_table no_syscalls;
	bool has_noted_calls;
	LIST(struct block) blocks; /* by time, and then by offset */
	LIST(struct gap) gaps;	   /* by time */
	LIST(struct cpu) cpus;
	uint64_t last_time;

	struct merge *merge;
	char idle_name[sizeof("swapper/4294967295")];
};

static inline struct text_trace *text_trace_of(struct recording *recording)
{
	return (struct text_trace *)recording;
}

static inline uint64_t table_bit(const struct table *table)
{
	return UINT64_C(1) << table->event.id % 64;
}

static inline bool column_is_read(uint64_t unread_fields, size_t index)
{
	return !(unread_fields >> COMMON_FIELDS >> index & 1);
}

/* Whether the pair took its key from the column, or from the same template. */
static inline bool column_has_key(const struct column *column, const struct pair *pair)
{
	return column->known_key == pair->key.bytes;
}

/* The pair's column, or NULL. `taken` has a bit for each that its line has filled. */
static inline struct column *columns_match(struct columns *columns, const struct pair *pair,
					   uint64_t *taken)
{
	/* Lines mostly have their keys in one order, so the first that is free is the one. */
	for (uint64_t left = ~*taken; left; left &= left - 1) {
		size_t index = (size_t)__builtin_ctzll(left);
		struct column *column;

		if (index >= columns->list.count)
			break;
		column = &columns->list.items[index];
		if (column_has_key(column, pair) || texts_equal(column->key, pair->key)) {
			*taken |= left & -left;
			return column;
		}
	}
	return NULL;
}

/* survey.c. The arena jumps. */
bool survey_read(struct text_trace *file, const struct recording_input *input, struct diag *diag);

/* table.c */
struct table *table_find(const struct text_trace *file, struct text name);
struct table *table_add(struct text_trace *file, struct text name, struct diag *diag);
/* Returns the columns that the pairs are of. */
struct columns *table_split(struct table *table, const struct line *line, struct pairs *pairs);
/* Whether the line is a row. It may leave out the pairs that are not read. */
bool table_split_again(struct table *table, const struct line *line, uint64_t unread_fields,
		       struct pairs *pairs);
struct columns *table_columns(struct table *table);

/* doubts.c: notes the columns that a query has read, and that inference may have got wrong. */
void table_note_doubts(const struct text_trace *file, struct table *table, uint64_t unread_fields,
		       struct diag *diag);

/* record.c */
void table_make_event(struct arena *arena, struct table *table, bool has_tasks);
void record_add(struct table *table, const struct line *line, struct pairs *pairs,
		uint64_t unread_fields, struct buffer *out);
/* NULL if the line did not say. */
struct value record_comm(const struct record *record);

/* merge.c: the operations of `struct recording_format` that read records. */
bool merge_start(struct recording *recording, const struct subscription *subscriptions,
		 size_t count, struct losses *losses, uint64_t *first_time, struct diag *diag);
bool merge_next_batch(struct recording *recording, struct recorded_batch *batch, struct diag *diag);
double merge_progress(const struct recording *recording);
void merge_free(struct merge *merge); /* takes NULL */

#endif
