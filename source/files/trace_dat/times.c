#include "source/files/trace_dat/times.h"

#include <stdlib.h>

enum {
	SHIFTS_INTERPOLATE = 1
};

void time_rules_read_scale(struct time_rules *rules, struct walk *option)
{
	rules->scale = (uint32_t)walk_number(option, 4);
	rules->scale_bits = (uint32_t)walk_number(option, 4);
	/* An offset follows, which `trace-cmd report` does not apply either. */
	walk_expect(option, rules->scale_bits <= 32, "its clock's scale is impossible");
}

/* The number of the items that come next, each of `bytes` or more. */
static size_t item_count(struct walk *option, uint64_t bytes)
{
	uint64_t count = walk_number(option, 4);
	struct walk items = *option;

	walk_part(&items, count * bytes);
	return walk_expect(option, count * bytes <= WALK_BLOCK_BYTES / 16,
			   "its corrections of time are too many")
		       ? (size_t)count
		       : 0;
}

static int compare_shifts(const void *a, const void *b)
{
	const struct time_shift *first = a, *second = b;

	return (first->time > second->time) - (first->time < second->time);
}

void time_rules_read_shifts(struct time_rules *rules, struct walk *option, struct arena *arena)
{
	struct time_shifts *end;

	walk_part(option, 8); /* the host's trace */
	rules->interpolates = walk_number(option, 4) & SHIFTS_INTERPOLATE;
	rules->shifted_cpus = item_count(option, 4);
	rules->shifts = NEW_ARRAY(arena, struct time_shifts, rules->shifted_cpus);
	end = rules->shifts + rules->shifted_cpus;
	for (struct time_shifts *cpu = rules->shifts; cpu < end; cpu++) {
		cpu->count = item_count(option, 3 * sizeof(uint64_t));
		cpu->items = NEW_ARRAY(arena, struct time_shift, cpu->count);
		LIST_EACH(shift, *cpu)
			shift->time = walk_number(option, 8);
		LIST_EACH(shift, *cpu)
			shift->offset = walk_number(option, 8);
		LIST_EACH(shift, *cpu)
			shift->scale = walk_number(option, 8);
	}
	/* Later releases add these, which the manual page leaves out. */
	for (struct time_shifts *cpu = rules->shifts; cpu < end; cpu++) {
		LIST_EACH(shift, *cpu) {
			shift->scale_bits = option->at < option->end ? walk_number(option, 8) : 0;
			walk_expect(option, shift->scale_bits < 64,
				    "its clock's scale is impossible");
		}
		qsort(cpu->items, cpu->count, sizeof(*cpu->items), compare_shifts);
	}
}

/* The last correction only ends the span of the one before it, which also serves beyond it. */
static uint64_t on_host(const struct time_shifts *shifts, bool interpolates, uint64_t stamp)
{
	const struct time_shift *from = shifts->items;
	uint64_t offset;
	int64_t span;

	if (shifts->count == 1)
		return stamp + from->offset;
	for (size_t left = shifts->count - 1; left > 1; left -= left / 2)
		if (from[left / 2].time <= stamp)
			from += left / 2;
	offset = from->offset;
	span = (int64_t)(from[1].time - from->time);
	if (interpolates && span > 0)
		offset += (uint64_t)((int64_t)((stamp - from->time) * (from[1].offset - offset) +
					       (uint64_t)span / 2) /
				     span);
	return (stamp * from->scale >> from->scale_bits) + offset;
}

uint64_t time_rules_convert(const struct time_rules *rules, unsigned cpu, uint64_t stamp)
{
	if (cpu < rules->shifted_cpus && rules->shifts[cpu].count)
		stamp = on_host(&rules->shifts[cpu], rules->interpolates, stamp);
	if (!rules->scale)
		return stamp;
	/* In halves, as the product needs 96 bits. */
	return ((stamp & UINT32_MAX) * rules->scale >> rules->scale_bits) +
	       ((stamp >> 32) * rules->scale << (32 - rules->scale_bits));
}
