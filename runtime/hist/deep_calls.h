/*
 * runtime/hist/deep_calls.h - finds the calls of a program that were too deep for a return probe.
 *
 * The kernel sets none past 64 open calls of a task, and counts that nowhere. Such a task has more
 * places on its stack than that in the table of entries, and fewer returns than entries.
 */
#ifndef RUNTIME_HIST_DEEP_CALLS_H
#define RUNTIME_HIST_DEEP_CALLS_H

#include "base/value.h"

struct task_total {
	uint64_t task, entries, hits;
};

/* Ascending by task. */
struct task_totals {
	struct task_total *items;
	size_t count;
};

/* From the text of a table whose first key is a task. False if there is no memory. */
bool task_totals_read(struct task_totals *totals, struct text body, uint64_t entries);
void task_totals_free(struct task_totals *totals);

uint64_t deep_calls_count(const struct task_totals *entries, const struct task_totals *returns);

#endif
