/*
 * runtime/hist/text.h - takes the text of a `hist` file apart.
 *
 * The kernel prints strings raw, so any user can put what looks like an entry into one. No entry
 * is given out before the whole block is known to have a single reading.
 */
#ifndef RUNTIME_HIST_TEXT_H
#define RUNTIME_HIST_TEXT_H

#include "codegen/program.h"

/* What one trigger prints. */
struct hist_block {
	struct text info; /* the trigger, as the kernel spells it */
	struct text body;
	bool is_active;
	uint64_t hits, entries, dropped;
};

/*
 * Takes the next block off the front of `rest`. Text can forge the end of a block but cannot hide
 * one, so the blocks are the true ones if there are as many as there are triggers.
 */
bool hist_next_block(struct text *rest, struct hist_block *block);

enum hist_verdict {
	HIST_CERTAIN,
	HIST_AMBIGUOUS,
	HIST_MALFORMED,
	HIST_NO_MEMORY,
};

struct hist_reader;

struct hist_entry {
	struct text key;     /* as printed; equal for the same entry in a later reading */
	struct value *cells; /* the keys, hitcount, the sums, the maxima and the saved fields */
};

/* NULL if memory runs out. `table` outlives it. */
struct hist_reader *hist_reader_new(const struct table *table);
void hist_reader_free(struct hist_reader *reader);

/* Finds the entries of `block`, whose text must stay until they are taken. */
enum hist_verdict hist_reader_start(struct hist_reader *reader, const struct hist_block *block);

/* After HIST_CERTAIN: the next entry, valid until the next call. */
bool hist_reader_next(struct hist_reader *reader, struct hist_entry *entry);

#endif
