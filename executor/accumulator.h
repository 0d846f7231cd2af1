/* executor/accumulator.h - what each aggregate function keeps for a group, and makes of it. */
#ifndef EXECUTOR_ACCUMULATOR_H
#define EXECUTOR_ACCUMULATOR_H

#include "executor/map.h"
#include "executor/tally.h"
#include "planner/functions.h"

/* One aggregate of one group. A zeroed one has seen nothing. */
struct accumulator {
	uint64_t count;
	union {
		struct {
			uint64_t bits;	/* a sum, minimum or maximum of integers */
			uint64_t upper; /* a mean's sum has 128 bits, so that it never wraps */
		};
		struct aggregate_state state;
		struct kept_row best; /* the value, what it is best by, and its time */
		struct tally *tally;
	};
};

/* One aggregate, for all groups. */
struct measure {
	enum accumulation method; /* the function's, or the one that it names for `type` */
	enum type type;		  /* of the values that it takes */
	uint64_t flip;		  /* with these bits flipped, the better integer is the greater */
	const struct aggregate *aggregate;
	const struct function *function;
	struct map seen;       /* count(DISTINCT): an accumulator's address and a value */
	struct buffer scratch; /* holds the last result's buckets */
};

/* `times` rows with this value; for a sum or a mean, with this total. No value is NULL. */
struct sample {
	const struct value *value;
	const struct value *by; /* the value itself, but for arg_min and arg_max */
	uint64_t times;
	uint64_t upper; /* what a total has above the 64 bits of `value`, less their sign */
	uint64_t time;	/* where samples do not come in the order of their rows */
};

struct measure measure_of(const struct aggregate *aggregate);

/* Call it when the accumulators are released. */
void measure_clear(struct measure *measure);

bool accumulate_slowly(struct measure *measure, struct accumulator *accumulator,
		       struct sample sample);

/* False if there is no memory. */
static inline bool accumulate(struct measure *measure, struct accumulator *accumulator,
			      struct sample sample)
{
	if (measure->method == ACCUMULATE_SUM) {
		accumulator->bits += sample.value->bits;
		accumulator->upper += sample.upper + (accumulator->bits < sample.value->bits) -
				      value_is_negative(sample.value);
	} else if (measure->method == ACCUMULATE_EXTREME) {
		if ((sample.value->bits ^ measure->flip) > accumulator->bits)
			accumulator->bits = sample.value->bits ^ measure->flip;
	} else if (measure->method == ACCUMULATE_BUCKETS) {
		if (!tally_add(&accumulator->tally, measure->aggregate, sample.value, sample.times))
			return false;
	} else if (measure->method != ACCUMULATE_COUNT) {
		return accumulate_slowly(measure, accumulator, sample);
	}
	accumulator->count += sample.times;
	return true;
}

/* `result` is valid until the measure's next one. False if there is no memory. */
bool accumulator_result(struct measure *measure, const struct accumulator *accumulator,
			struct value *result);
void accumulator_release(const struct measure *measure, struct accumulator *accumulator);

#endif
