/* Repeated readings of one key, with a hitcount and a sum, become the deltas of intervals. */
#include "runtime/hist/deltas.h"
#include "tests/tap.h"

struct counters {
	uint64_t hits, sum;
};

/* Reads `count` entries that print the same key, and adds up what they yield. */
static struct counters delta_of(struct deltas *deltas, const struct counters *entries, size_t count)
{
	struct value cells[2] = { 0 };
	struct hist_entry entry = { text_of("a"), cells };
	struct counters delta = { 0 };

	for (size_t i = 0; i < count; i++) {
		cells[0].bits = entries[i].hits;
		cells[1].bits = entries[i].sum;
		if (!deltas_add(deltas, &entry, 0, 2))
			return delta;
	}
	for (size_t i = 0; i < count; i++) {
		if (deltas_take(deltas, &entry, 0, 2)) {
			delta.hits += cells[0].bits;
			delta.sum += cells[1].bits;
		}
	}
	return delta;
}

int main(void)
{
	static const struct {
		const char *name;
		struct counters entries[2], delta;
		uint64_t late_sums;
	} steps[] = {
		{ "the first reading is all new", { { 2, 10 } }, { 2, 10 }, 0 },
		{ "an unchanged entry yields nothing", { { 2, 10 } }, { 0, 0 }, 0 },
		{ "a hit can come before its sum", { { 3, 10 } }, { 1, 0 }, 0 },
		{ "that sum waits, and is counted as waiting", { { 3, 17 } }, { 0, 0 }, 1 },
		{ "the next hit brings it along", { { 4, 18 } }, { 1, 8 }, 0 },
		{ "entries that print alike yield once", { { 5, 20 }, { 1, 3 } }, { 2, 5 }, 0 },
		{ "a sum may wrap", { { 6, UINT64_MAX }, { 1, 3 } }, { 1, UINT64_MAX - 20 }, 0 },
	};
	struct deltas deltas = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		struct counters delta;

		deltas.late_sums = 0;
		delta = delta_of(&deltas, steps[i].entries, steps[i].entries[1].hits ? 2 : 1);
		tap_ok(delta.hits == steps[i].delta.hits && delta.sum == steps[i].delta.sum &&
			       deltas.late_sums == steps[i].late_sums,
		       "%s", steps[i].name);
	}
	deltas_free(&deltas);
	return tap_done();
}
