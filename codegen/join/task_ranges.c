/*
 * codegen/join/task_ranges.c - the ids of the tasks that exist, and the next that will be given.
 *
 * A filter can test only a few ranges, so neighbouring tasks share one, with the free ids between
 * them. Every id in a range is paid for out of the table's entries:
 *
 *     up to a quarter   the free ids between tasks, narrowest gaps first
 *     up to a half      the tasks that exist, largest ranges first
 *     the rest          the next ids
 *
 * Where a task takes one entry, no number of tasks can fill the table. Where it takes one for each
 * group, the prices below are estimates.
 */
#include "codegen/join/task_ranges.h"

#include <stdlib.h>

#include "codegen/lower/kexpr.h"

enum {
	/* Most tasks that exist are asleep, whereas a new program makes dozens of kinds of calls.
	 */
	OLD_TASK_GROUPS = 4,
	NEW_TASK_GROUPS = 64,
	/* An id that only comes up after so many others is unlikely to be used in this run. */
	DISTANT_IDS = 1 << 20,
	/* Reading a table takes the longer the fuller it is, and the rings wait meanwhile. */
	MOST_NEXT_IDS = 2048,
	/* After its highest id the kernel starts again from this one. */
	FIRST_REUSED_ID = 300,
};

/* The free ids between task number `before` of the census and the next. */
struct gap {
	size_t before;
	uint64_t price;
};

/* Tasks of the census that no open gap parts. */
struct cluster {
	size_t first, count;
};

struct chooser {
	struct arena *arena;
	const struct task_census *census;
	uint64_t old_price, new_price;
	uint64_t spare; /* entries */
	struct task_ranges ranges;
};

static int order(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int cheapest_first(const void *a, const void *b)
{
	const struct gap *left = a, *right = b;

	return left->price != right->price ? order(left->price, right->price)
					   : order(left->before, right->before);
}

static int largest_first(const void *a, const void *b)
{
	const struct cluster *left = a, *right = b;

	return left->count != right->count ? order(right->count, left->count)
					   : order(left->first, right->first);
}

static int lowest_first(const void *a, const void *b)
{
	const struct task_range *left = a, *right = b;

	return order(left->low, right->low);
}

static uint64_t least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

/* Of the free ids from `low` up to but without `end`. */
static uint64_t gap_price(const struct chooser *chooser, uint64_t low, uint64_t end)
{
	const struct task_census *census = chooser->census;
	bool is_behind = low <= census->last_id;
	uint64_t distance = low + (is_behind ? census->pid_max : 0) - census->last_id;
	uint64_t ids = end - low, soon = distance < DISTANT_IDS ? ids : 0;

	if (is_behind && low < FIRST_REUSED_ID && soon)
		soon -= least(end, FIRST_REUSED_ID) - low;
	return ids - soon + soon * chooser->new_price;
}

/* For each task, whether it shares a range with the next. */
static const bool *close_gaps(struct chooser *chooser, uint64_t budget)
{
	const struct task_census *census = chooser->census;
	struct gap *gaps = NEW_ARRAY(chooser->arena, struct gap, census->count);
	bool *is_closed = NEW_ARRAY(chooser->arena, bool, census->count);
	size_t count = census->count - 1;

	for (size_t i = 0; i < count; i++)
		gaps[i] = (struct gap){ i, gap_price(chooser, census->ids[i] + 1,
						     census->ids[i + 1]) };
	qsort(gaps, count, sizeof(*gaps), cheapest_first);
	for (size_t i = 0; i < count && gaps[i].price <= budget; i++) {
		budget -= gaps[i].price;
		chooser->spare -= gaps[i].price;
		is_closed[gaps[i].before] = true;
	}
	return is_closed;
}

static void add_range(struct chooser *chooser, uint64_t low, uint64_t high)
{
	LIST_PUSH(chooser->arena, chooser->ranges,
		  (struct task_range){ (uint32_t)low, (uint32_t)high });
}

static void add_old_tasks(struct chooser *chooser, struct task_room room)
{
	const struct task_census *census = chooser->census;
	const bool *is_closed = close_gaps(chooser, room.entries / 4);
	struct cluster *clusters = NEW_ARRAY(chooser->arena, struct cluster, census->count);
	uint64_t affordable = room.entries / 2 / chooser->old_price;
	size_t count = 0;

	for (size_t i = 0; i < census->count; i++) {
		if (!i || !is_closed[i - 1])
			clusters[count++].first = i;
		clusters[count - 1].count++;
	}
	qsort(clusters, count, sizeof(*clusters), largest_first);
	for (size_t i = 0; i < count && i < room.most_ranges && affordable; i++) {
		const uint32_t *ids = census->ids + clusters[i].first;
		uint64_t tasks = least(clusters[i].count, affordable);

		add_range(chooser, ids[0], ids[tasks - 1]);
		affordable -= tasks;
		chooser->spare -= tasks * chooser->old_price;
	}
}

static void add_next_ids(struct chooser *chooser)
{
	const struct task_census *census = chooser->census;
	uint64_t count = least(chooser->spare / chooser->new_price, MOST_NEXT_IDS);
	uint64_t low = least(census->last_id + 1, census->pid_max);
	uint64_t before_wrap = least(count, census->pid_max - low);

	if (before_wrap)
		add_range(chooser, low, low + before_wrap - 1);
	if (count > before_wrap)
		add_range(chooser, FIRST_REUSED_ID, FIRST_REUSED_ID + count - before_wrap - 1);
}

static struct task_ranges merged(struct task_ranges ranges)
{
	size_t last = 0;

	if (ranges.count < 2)
		return ranges;
	qsort(ranges.items, ranges.count, sizeof(*ranges.items), lowest_first);
	for (size_t i = 1; i < ranges.count; i++) {
		if (ranges.items[i].low > ranges.items[last].high + 1)
			ranges.items[++last] = ranges.items[i];
		else if (ranges.items[i].high > ranges.items[last].high)
			ranges.items[last].high = ranges.items[i].high;
	}
	ranges.count = last + 1;
	return ranges;
}

struct task_ranges task_ranges_choose(struct arena *arena, const struct task_census *census,
				      struct task_room room)
{
	static const uint32_t idle = 0;
	static const struct task_census new_machine = { &idle, 1, 0, HIGHEST_PID };
	struct chooser chooser = { .arena = arena,
				   .census = census ? census : &new_machine,
				   .old_price = room.has_groups ? OLD_TASK_GROUPS : 1,
				   .new_price = room.has_groups ? NEW_TASK_GROUPS : 1,
				   .spare = room.entries };

	add_old_tasks(&chooser, room);
	add_next_ids(&chooser);
	return merged(chooser.ranges);
}
