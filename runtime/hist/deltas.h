/* runtime/hist/deltas.h - turns repeated readings of a table into the increase of each entry. */
#ifndef RUNTIME_HIST_DELTAS_H
#define RUNTIME_HIST_DELTAS_H

#include "runtime/hist/text.h"

/* A zeroed one knows no entry. */
struct deltas {
	struct key_totals *keys;
	struct arena arena;
	uint64_t late_sums; /* keys whose sums grew with no new hit; the caller resets it */
};

/*
 * A reading takes two passes, because entries can print the same key: "a" and "a ". An entry's
 * `count` counters, hitcount and the sums, start at `first`.
 */
bool deltas_add(struct deltas *deltas, const struct hist_entry *entry, size_t first, size_t count);

/* Replaces the counters with their deltas. False if the key has no new hit, or was taken. */
bool deltas_take(struct deltas *deltas, struct hist_entry *entry, size_t first, size_t count);
void deltas_free(struct deltas *deltas);

#endif
