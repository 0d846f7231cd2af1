/* Repeated readings of one key, with a hitcount and a sum, become the gains of intervals. */
#include "runtime/gains.h"
#include "tests/tap.h"

struct counters {
	uint64_t hits, sum;
};

/* Reads `count` entries that print the same key, and adds up what they yield. */
static struct counters gain_of(struct gains *gains, const struct counters *entries, size_t count)
{
	struct value cells[2] = { 0 };
	struct hist_entry entry = { text_of("a"), cells };
	struct counters gain = { 0 };

	for (size_t i = 0; i < count; i++) {
		cells[0].bits = entries[i].hits;
		cells[1].bits = entries[i].sum;
		if (!gains_add(gains, &entry, 0, 2))
			return gain;
	}
	for (size_t i = 0; i < count; i++) {
		if (gains_take(gains, &entry, 0, 2)) {
			gain.hits += cells[0].bits;
			gain.sum += cells[1].bits;
		}
	}
	return gain;
}

int main(void)
{
	static const struct {
		const char *name;
		struct counters entries[2], gain;
		uint64_t stragglers;
	} steps[] = {
		{ "the first reading is all gain", { { 2, 10 } }, { 2, 10 }, 0 },
		{ "an unchanged entry yields nothing", { { 2, 10 } }, { 0, 0 }, 0 },
		{ "a hit can come before its sum", { { 3, 10 } }, { 1, 0 }, 0 },
		{ "that sum waits, and is counted as waiting", { { 3, 17 } }, { 0, 0 }, 1 },
		{ "the next hit brings it along", { { 4, 18 } }, { 1, 8 }, 0 },
		{ "entries that print alike yield once", { { 5, 20 }, { 1, 3 } }, { 2, 5 }, 0 },
		{ "a sum may wrap", { { 6, UINT64_MAX }, { 1, 3 } }, { 1, UINT64_MAX - 20 }, 0 },
	};
	struct gains gains = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		struct counters gain;

		gains.stragglers = 0;
		gain = gain_of(&gains, steps[i].entries, steps[i].entries[1].hits ? 2 : 1);
		tap_ok(gain.hits == steps[i].gain.hits && gain.sum == steps[i].gain.sum &&
			       gains.stragglers == steps[i].stragglers,
		       "%s", steps[i].name);
	}
	gains_free(&gains);
	return tap_done();
}
