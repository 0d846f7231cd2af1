#include "executor/accumulator.h"

#include <math.h>
#include <stdlib.h>

#include "executor/formula.h"

enum {
	BEST_VALUE,
	BEST_BY,
	BEST_TIME,
	BEST_WIDTH
};

static bool seeks_least(const struct aggregate *aggregate)
{
	return aggregate->aggregator == AGG_MIN || aggregate->aggregator == AGG_ARG_MIN;
}

static enum method method_of(enum aggregator aggregator, enum type type)
{
	switch (aggregator) {
	case AGG_COUNT:
		return METHOD_COUNT;
	case AGG_COUNT_DISTINCT:
		return METHOD_DISTINCT;
	case AGG_SUM:
	case AGG_AVG:
		return type == TYPE_REAL ? METHOD_REAL_SUM : METHOD_INTEGER_SUM;
	case AGG_MIN:
	case AGG_MAX:
		return type_is_integer(type) ? METHOD_INTEGER_EXTREME : METHOD_BEST;
	case AGG_ARG_MIN:
	case AGG_ARG_MAX:
		return METHOD_BEST;
	default:
		return METHOD_TALLY;
	}
}

struct measure measure_of(const struct aggregate *aggregate)
{
	enum type type = aggregate->argument ? aggregate->argument->type : aggregate->type;
	struct measure measure = {
		.method = method_of(aggregate->aggregator, type),
		.type = type,
		.aggregate = aggregate,
		.seen = { .key_width = 2, .entry_size = sizeof(struct map_entry) },
	};

	if (measure.method == METHOD_INTEGER_EXTREME)
		measure.flip = (type == TYPE_SIGNED ? (uint64_t)INT64_MIN : 0) ^
			       (seeks_least(aggregate) ? UINT64_MAX : 0);
	return measure;
}

void measure_clear(struct measure *measure)
{
	map_clear(&measure->seen);
	buffer_free(&measure->scratch);
}

static bool add_distinct(struct measure *measure, struct accumulator *accumulator,
			 const struct value *value)
{
	struct value key[] = { value_integer(TYPE_UNSIGNED, (uintptr_t)accumulator), *value };
	uint64_t hash;

	value_make_key(&key[1]);
	hash = hash_add(hash_add(0, &key[0]), &key[1]);
	if (map_find(&measure->seen, hash, key))
		return true;
	accumulator->count++;
	return map_add(&measure->seen, hash, key) != NULL;
}

static bool add_best(const struct measure *measure, struct accumulator *accumulator,
		     struct sample sample)
{
	const struct value *best = accumulator->best.values;
	struct value rival[BEST_WIDTH];

	rival[BEST_BY] = *sample.by;
	value_make_key(&rival[BEST_BY]);
	if (best) {
		int order = value_compare(&rival[BEST_BY], &best[BEST_BY]);

		if (order ? (order < 0) != seeks_least(measure->aggregate)
			  : sample.time >= best[BEST_TIME].bits)
			return true;
	}
	rival[BEST_VALUE] = *sample.value;
	value_make_key(&rival[BEST_VALUE]);
	rival[BEST_TIME] = value_integer(TYPE_UNSIGNED, sample.time);
	if (!kept_row_set(&accumulator->best, rival, BEST_WIDTH))
		return false;
	accumulator->count = 1;
	return true;
}

bool accumulate_slowly(struct measure *measure, struct accumulator *accumulator,
		       struct sample sample)
{
	if (measure->method == METHOD_DISTINCT)
		return add_distinct(measure, accumulator, sample.value);
	if (measure->method == METHOD_BEST)
		return add_best(measure, accumulator, sample);
	accumulator->real += value_as_real(sample.value);
	accumulator->count += sample.times;
	return true;
}

static double whole_sum(const struct measure *measure, const struct accumulator *accumulator)
{
	uint64_t bits = accumulator->bits, upper = accumulator->upper;

	if (measure->method == METHOD_REAL_SUM)
		return accumulator->real;
	if ((int64_t)upper >= 0)
		return (double)upper * 0x1p64 + (double)bits;
	return -((double)(~upper + !bits) * 0x1p64 + (double)-bits);
}

bool accumulator_result(struct measure *measure, const struct accumulator *accumulator,
			struct value *result)
{
	const struct aggregate *aggregate = measure->aggregate;

	if (measure->method == METHOD_COUNT || measure->method == METHOD_DISTINCT) {
		*result = value_integer(TYPE_SIGNED, accumulator->count);
	} else if (!accumulator->count ||
		   (measure->method == METHOD_REAL_SUM && isnan(accumulator->real))) {
		*result = VALUE_NULL;
	} else if (measure->method == METHOD_BEST) {
		*result = accumulator->best.values[BEST_VALUE];
	} else if (measure->method == METHOD_TALLY) {
		if (!tally_result(accumulator->tally, aggregate, &measure->scratch, result))
			return false;
	} else {
		*result = (struct value){ .type = measure->type,
					  .bits = accumulator->bits ^ measure->flip };
		if (aggregate->aggregator == AGG_AVG)
			*result = (struct value){ .type = TYPE_REAL,
						  .real = whole_sum(measure, accumulator) /
							  (double)accumulator->count };
	}
	scalar_convert(result, aggregate->type);
	return true;
}

void accumulator_release(const struct measure *measure, struct accumulator *accumulator)
{
	if (measure->method == METHOD_BEST)
		kept_row_free(&accumulator->best);
	if (measure->method == METHOD_TALLY)
		free(accumulator->tally);
}
