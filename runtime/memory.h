/*
 * runtime/memory.h - bounds the memory that a query takes in the process.
 *
 * It goes by the growth of the process's resident memory, so that every operator, queue and table
 * counts, with the allocator's own overhead.
 */
#ifndef RUNTIME_MEMORY_H
#define RUNTIME_MEMORY_H

#include "base/diag.h"

/* A zeroed one is closed. */
struct memory_bound {
	uint64_t bytes;
	uint64_t baseline; /* what was resident at the start */
	int statm;	   /* -1 without /proc */
	bool is_open;
};

/*
 * Half of what is free on the machine and in this process's cgroups; UINT64_MAX if nothing is
 * known. Paths start at the directory `root`.
 */
bool memory_default(int root, uint64_t *bytes, struct diag *diag);

/* Counts from now. With `bytes` 0 it takes the default. Close it even if this fails. */
bool memory_bound_open(struct memory_bound *bound, uint64_t bytes, struct diag *diag);
void memory_bound_close(struct memory_bound *bound);

/* What collecting may take. The rest is for the result: its finished rows, and their text. */
static inline uint64_t memory_for_collecting(const struct memory_bound *bound)
{
	return bound->bytes / 3;
}

/* Whether collecting has taken its share. */
bool memory_bound_is_reached(const struct memory_bound *bound);

/* Whether the finished rows have taken theirs too, which leaves one for their text. */
bool memory_bound_is_exhausted(const struct memory_bound *bound);

#endif
