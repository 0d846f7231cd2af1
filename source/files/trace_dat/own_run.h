/*
 * source/files/trace_dat/own_run.h - what histql adds to a trace.dat, so that a query gives the
 * same rows there as it did live. Other readers pass over all of it.
 *
 * The option that names the recorder's version tells of the run, in lines of text. And a record may
 * have a tail, with the values that its fields only refer to:
 *
 *	RECORD  { KEY[=TEXT] NUL }...  PADDING  OFFSET-OF-THE-FIRST-KEY  "tail"
 *
 * The key is `comm`, or `k` or `u` and the offset of a pointer to the kernel's or the user's text.
 * A key with no text is a NULL. `stack` is that of a sample, and `c` and a hash is a column that no
 * field holds, with a number in decimal.
 */
#ifndef SOURCE_FILES_TRACE_DAT_OWN_RUN_H
#define SOURCE_FILES_TRACE_DAT_OWN_RUN_H

#include "source/files/recording.h"

struct own_run {
	uint64_t start, end; /* 0 unless histql made the file */
	uint64_t wall_clock_offset;
	uint64_t target; /* of $target; or 0 */
	bool has_tails, in_cgroup;
	struct text answers;	      /* see source/answers/answers.h; may be empty */
	const struct task_set *scope; /* of --only or -p; or NULL */
};

void own_run_write(const struct own_run *run, struct buffer *out);

/* Leaves `run` alone if another program wrote `text`. False if it cannot be understood. */
bool own_run_read(struct own_run *run, struct text text, struct arena *arena);

struct tail_key {
	char text[sizeof("k4294967295")];
};

#define TAIL_COMM ((struct tail_key){ "comm" })
#define TAIL_STACK ((struct tail_key){ "stack" })
struct tail_key tail_column_key(uint64_t hash);
struct tail_key tail_pointer_key(const struct field *field, bool from_user);

/* The tail is whole after tail_end(). */
void tail_add(struct buffer *tail, struct tail_key key, const struct value *value);
void tail_end(struct buffer *tail, size_t record_size);

/* False if the record has no tail, or that lacks the key. The value is text or NULL. */
bool tail_find(const struct record *record, struct tail_key key, struct value *value);

#endif
