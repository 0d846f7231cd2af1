#include "executor/accumulator.h"

#include <stdlib.h>

#include "executor/formula.h"

enum {
	BEST_VALUE,
	BEST_BY,
	BEST_TIME,
	BEST_WIDTH
};

static enum accumulation method_of(const struct function *function, enum type type)
{
	if (function->accumulation == ACCUMULATE_SUM && type == TYPE_REAL)
		return ACCUMULATE_STATE;
	if (function->accumulation == ACCUMULATE_EXTREME && !type_is_integer(type))
		return ACCUMULATE_BEST_ROW;
	return function->accumulation;
}

struct measure measure_of(const struct aggregate *aggregate)
{
	const struct function *function = aggregator_function(aggregate->aggregator);
	enum type type = aggregate->argument ? aggregate->argument->type : aggregate->type;
	struct measure measure = {
		.method = method_of(function, type),
		.type = type,
		.aggregate = aggregate,
		.function = function,
		.seen = { .key_width = 2, .entry_size = sizeof(struct map_entry) },
	};

	if (measure.method == ACCUMULATE_EXTREME)
		measure.flip = (type == TYPE_SIGNED ? (uint64_t)INT64_MIN : 0) ^
			       (function->seeks_least ? UINT64_MAX : 0);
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

		if (order ? (order < 0) != measure->function->seeks_least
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
	if (measure->method == ACCUMULATE_DISTINCT)
		return add_distinct(measure, accumulator, sample.value);
	if (measure->method == ACCUMULATE_BEST_ROW)
		return add_best(measure, accumulator, sample);
	measure->function->step(&accumulator->state, sample.value, accumulator->count);
	accumulator->count += sample.times;
	return true;
}

static double whole_sum(const struct accumulator *accumulator)
{
	uint64_t bits = accumulator->bits, upper = accumulator->upper;

	if ((int64_t)upper >= 0)
		return (double)upper * 0x1p64 + (double)bits;
	return -((double)(~upper + !bits) * 0x1p64 + (double)-bits);
}

bool accumulator_result(struct measure *measure, const struct accumulator *accumulator,
			struct value *result)
{
	const struct aggregate *aggregate = measure->aggregate;

	if (measure->method == ACCUMULATE_COUNT || measure->method == ACCUMULATE_DISTINCT) {
		*result = value_integer(TYPE_SIGNED, accumulator->count);
	} else if (!accumulator->count) {
		*result = VALUE_NULL;
	} else if (measure->method == ACCUMULATE_STATE) {
		*result = measure->function->finish(&accumulator->state, accumulator->count);
	} else if (measure->method == ACCUMULATE_BEST_ROW) {
		*result = accumulator->best.values[BEST_VALUE];
	} else if (measure->method == ACCUMULATE_BUCKETS) {
		if (!tally_result(accumulator->tally, aggregate, &measure->scratch, result))
			return false;
	} else {
		*result = (struct value){ .type = measure->type,
					  .bits = accumulator->bits ^ measure->flip };
		if (aggregate->aggregator == AGG_AVG)
			*result = (struct value){ .type = TYPE_REAL,
						  .real = whole_sum(accumulator) /
							  (double)accumulator->count };
	}
	scalar_convert(result, aggregate->type);
	return true;
}

void accumulator_release(const struct measure *measure, struct accumulator *accumulator)
{
	if (measure->method == ACCUMULATE_BEST_ROW)
		kept_row_free(&accumulator->best);
	if (measure->method == ACCUMULATE_BUCKETS)
		free(accumulator->tally);
}
