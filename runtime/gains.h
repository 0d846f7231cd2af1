/* runtime/gains.h - turns repeated readings of a table into what each entry has gained. */
#ifndef RUNTIME_GAINS_H
#define RUNTIME_GAINS_H

#include "runtime/hist_text.h"

/* A zeroed one knows no entry. */
struct gains {
	struct tally *tallies;
	struct arena arena;
	uint64_t stragglers; /* keys whose sums gained with no hit, until the caller resets it */
};

/*
 * A reading takes two passes, because entries can print the same key: "a" and "a ". An entry's
 * `count` counters, hitcount and the sums, start at `first`.
 */
bool gains_add(struct gains *gains, const struct hist_entry *entry, size_t first, size_t count);

/* Replaces the counters with their gains. False if the key has gained no hit, or was taken. */
bool gains_take(struct gains *gains, struct hist_entry *entry, size_t first, size_t count);
void gains_free(struct gains *gains);

#endif
