/* The ids that triggers take, for machines of several kinds. */
#include "codegen/join/task_ranges.h"

#include <stdlib.h>

#include "tests/tap.h"

enum {
	LARGE_PID_MAX = 4194304,
	MANY = 30000,
};

static jmp_buf exhausted;
static struct arena arena = { .exhausted = &exhausted };

static void expect(const char *name, struct task_census census, struct task_room room,
		   const char *wanted)
{
	struct task_ranges ranges = task_ranges_choose(&arena, &census, room);
	struct buffer text = { .arena = &arena };

	LIST_EACH(range, ranges)
		buffer_printf(&text, "%s%u-%u", text.length ? " " : "", range->low, range->high);
	tap_is_str(buffer_text(&text), wanted, name);
}

#define CENSUS(last, pid_max, ...)                                                                 \
	(struct task_census)                                                                       \
	{                                                                                          \
		(const uint32_t[]){ __VA_ARGS__ },                                                 \
			ARRAY_SIZE(((const uint32_t[]){ __VA_ARGS__ })), last, pid_max             \
	}

/* Whether the ranges ascend, fit the table and the filter, and start with the next id. */
static bool fits(const struct task_census *census, struct task_room room)
{
	struct task_ranges ranges = task_ranges_choose(&arena, census, room);
	bool has_next = census->last_id + 1 == census->pid_max;
	uint64_t ids = 0;

	LIST_EACH(range, ranges) {
		if (range->low > range->high ||
		    (range != ranges.items && range->low <= range[-1].high))
			return false;
		ids += range->high - range->low + 1;
		has_next |= range->low <= census->last_id + 1 && census->last_id < range->high;
	}
	return has_next && ids <= room.entries && ranges.count <= room.most_ranges + 2;
}

static bool random_machines_fit(void)
{
	static uint32_t ids[MANY];
	unsigned seed = 1;

	for (int round = 0; round < 200; round++) {
		struct task_census census = { ids, 1, 0, round % 2 ? 32768 : LARGE_PID_MAX };
		struct task_room room = { 256U << rand_r(&seed) % 10, round % 3, 2 + round % 15 };
		uint32_t widest_gap = 1U << rand_r(&seed) % 16;

		for (uint32_t id = 1; id < census.pid_max && census.count < MANY;
		     id += 1 + (uint32_t)rand_r(&seed) % widest_gap)
			ids[census.count++] = id;
		census.last_id = ids[(size_t)rand_r(&seed) % census.count];
		if (!fits(&census, room))
			return false;
	}
	return true;
}

static void known_machines(void)
{
	const struct task_room plain = { 16384, false, 16 }, grouped = { 16384, true, 16 };

	expect("a young machine has one range", CENSUS(90, 32768, 0, 1, 2, 40, 90), plain,
	       "0-2138");
	expect("groups leave room for fewer new tasks", CENSUS(90, 32768, 0, 1, 2, 40, 90), grouped,
	       "0-344");
	expect("tasks far apart have their own ranges",
	       CENSUS(50000, LARGE_PID_MAX, 0, 1, 900, 50000, 700000, 700003), plain,
	       "0-900 50000-52048 700000-700003");
	expect("ids that will soon be used again are too dear for groups",
	       CENSUS(20000, 32768, 0, 1, 900, 20000), grouped, "0-1 900-900 20000-20255");
	expect("but not ids that come after millions",
	       CENSUS(20000, LARGE_PID_MAX, 0, 1, 900, 20000), grouped, "0-900 20000-20241");
	expect("the next ids wrap as the kernel's do", CENSUS(32700, 32768, 0, 1, 32700), plain,
	       "0-1 300-2280 32700-32767");
	expect("a short filter keeps the ranges with most tasks",
	       CENSUS(90000, LARGE_PID_MAX, 0, 1, 30000, 60000, 60001, 60002, 90000),
	       (struct task_room){ 16384, false, 2 }, "0-1 60000-60002 90001-92048");
}

int main(void)
{
	if (setjmp(exhausted))
		return 1;
	known_machines();
	tap_ok(random_machines_fit(), "on any machine, the ranges fit the table");
	arena_free(&arena);
	return tap_done();
}
