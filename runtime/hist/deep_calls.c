#include "runtime/hist/deep_calls.h"

#include <stdlib.h>

#include "base/scan.h"

enum {
	MOST_RETURN_PROBES = 64
};

static int compare_tasks(const void *a, const void *b)
{
	const struct task_total *first = a, *second = b;

	return (first->task > second->task) - (first->task < second->task);
}

bool task_totals_read(struct task_totals *totals, struct text body, uint64_t entries)
{
	struct task_total *items = calloc((size_t)entries + 1, sizeof(*items));
	size_t count = 0;
	struct text line;

	task_totals_free(totals);
	if (!items)
		return false;
	totals->items = items;
	while (count < entries && text_next_line(&body, &line))
		if (text_skip(&line, "{ ") && text_number_after(line, ":", &items[count].task) &&
		    text_number_after(line, "} hitcount:", &items[count].hits))
			count++;
	qsort(items, count, sizeof(*items), compare_tasks);
	for (size_t i = 0; i < count; i++) {
		struct task_total entry = items[i];

		if (!totals->count || items[totals->count - 1].task != entry.task)
			items[totals->count++] = (struct task_total){ .task = entry.task };
		items[totals->count - 1].entries++;
		items[totals->count - 1].hits += entry.hits;
	}
	return true;
}

void task_totals_free(struct task_totals *totals)
{
	free(totals->items);
	*totals = (struct task_totals){ 0 };
}

uint64_t deep_calls_count(const struct task_totals *entries, const struct task_totals *returns)
{
	uint64_t lost = 0;

	for (size_t i = 0; returns->items && i < entries->count; i++) {
		const struct task_total *task = &entries->items[i];
		const struct task_total *returned =
			bsearch(task, returns->items, returns->count, sizeof(*task), compare_tasks);
		uint64_t finished = returned ? returned->hits : 0;

		if (task->entries > MOST_RETURN_PROBES && task->hits > finished)
			lost += task->hits - finished;
	}
	return lost;
}
