/* base/task_set.h - a set of task ids. A zeroed one is empty. */
#ifndef BASE_TASK_SET_H
#define BASE_TASK_SET_H

#include <stdbool.h>
#include <stdint.h>

enum {
	TASK_IDS = 1 << 22 /* no kernel has more */
};

struct task_set {
	uint64_t bits[TASK_IDS / 64];
};

static inline void task_set_add(struct task_set *set, uint64_t id)
{
	if (id < TASK_IDS)
		set->bits[id / 64] |= UINT64_C(1) << id % 64;
}

static inline bool task_set_has(const struct task_set *set, uint64_t id)
{
	return id < TASK_IDS && set->bits[id / 64] >> id % 64 & 1;
}

#endif
