/* codegen/join/task_ranges.h - chooses as many task ids as a kernel table has room for. */
#ifndef CODEGEN_JOIN_TASK_RANGES_H
#define CODEGEN_JOIN_TASK_RANGES_H

#include "codegen/compile.h"

struct task_range {
	uint32_t low, high;
};

struct task_ranges {
	struct task_range *items;
	size_t count, capacity;
};

struct task_room {
	uint32_t entries;   /* of the table */
	bool has_groups;    /* a task takes one entry for each of its groups */
	size_t most_ranges; /* for the tasks that exist; the next ids may add two */
};

/* Ascending, apart from each other, and at least one. `census` may be NULL, for a new machine. */
struct task_ranges task_ranges_choose(struct arena *arena, const struct task_census *census,
				      struct task_room room);

#endif
