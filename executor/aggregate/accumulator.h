/* executor/aggregate/accumulator.h - what each aggregate function keeps for a group, and makes of
 * it. */
#ifndef EXECUTOR_AGGREGATE_ACCUMULATOR_H
#define EXECUTOR_AGGREGATE_ACCUMULATOR_H

#include "executor/aggregate/buckets.h"
#include "executor/map.h"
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
		struct kept_row best; /* of the best row so far: `value`, `by` and `time` */
		struct bucket_counts *counts;
	};
};

/* One aggregate, for all groups. */
struct exec_aggregate {
	enum accumulation method; /* the function's, or the one that it names for `type` */
	enum type type;		  /* of the values that it takes */
	uint64_t flip; /* XORed into a value, makes any minimum or maximum an unsigned maximum */
	const struct aggregate *planned;
	const struct function *function;
	struct map seen;       /* count(DISTINCT): an accumulator's address and a value */
	struct buffer scratch; /* holds the last result's buckets */
};

/* `times` rows with this value; for a sum or a mean, with this total. No value is NULL. */
struct sample {
	const struct value *value;
	const struct value *by; /* the value itself, but for arg_min and arg_max */
	uint64_t times;
	uint64_t upper; /* bits 64 to 127 of a total, less the sign extension of `value` */
	uint64_t time;	/* breaks ties between kernel entries, which come in any order */
};

struct exec_aggregate exec_aggregate_of(const struct aggregate *planned);

/* Call it when the accumulators are released. */
void exec_aggregate_clear(struct exec_aggregate *aggregate);

bool accumulate_slowly(struct exec_aggregate *aggregate, struct accumulator *accumulator,
		       struct sample sample);

/* False if there is no memory. */
static inline bool accumulate(struct exec_aggregate *aggregate, struct accumulator *accumulator,
			      struct sample sample)
{
	if (aggregate->method == ACCUMULATE_SUM) {
		accumulator->bits += sample.value->bits;
		accumulator->upper += sample.upper + (accumulator->bits < sample.value->bits) -
				      value_is_negative(sample.value);
	} else if (aggregate->method == ACCUMULATE_EXTREME) {
		if ((sample.value->bits ^ aggregate->flip) > accumulator->bits)
			accumulator->bits = sample.value->bits ^ aggregate->flip;
	} else if (aggregate->method == ACCUMULATE_BUCKETS) {
		if (!buckets_add(&accumulator->counts, aggregate->planned, sample.value,
				 sample.times))
			return false;
	} else if (aggregate->method != ACCUMULATE_COUNT) {
		return accumulate_slowly(aggregate, accumulator, sample);
	}
	accumulator->count += sample.times;
	return true;
}

/* `result` is valid until this aggregate's next result. False if there is no memory. */
bool accumulator_result(struct exec_aggregate *aggregate, const struct accumulator *accumulator,
			struct value *result);
void accumulator_release(const struct exec_aggregate *aggregate, struct accumulator *accumulator);

#endif
