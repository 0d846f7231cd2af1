#include "executor/aggregate/accumulator.h"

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

struct exec_aggregate exec_aggregate_of(const struct aggregate *planned)
{
	const struct function *function = aggregator_function(planned->aggregator);
	enum type type = planned->argument ? planned->argument->type : planned->type;
	struct exec_aggregate aggregate = {
		.method = method_of(function, type),
		.type = type,
		.planned = planned,
		.function = function,
		.seen = { .key_width = 2, .entry_size = sizeof(struct map_entry) },
	};

	if (aggregate.method == ACCUMULATE_EXTREME)
		aggregate.flip = (type == TYPE_SIGNED ? (uint64_t)INT64_MIN : 0) ^
				 (function->seeks_least ? UINT64_MAX : 0);
	return aggregate;
}

void exec_aggregate_clear(struct exec_aggregate *aggregate)
{
	map_clear(&aggregate->seen);
	buffer_free(&aggregate->scratch);
}

static bool add_distinct(struct exec_aggregate *aggregate, struct accumulator *accumulator,
			 const struct value *value)
{
	struct value key[] = { value_integer(TYPE_UNSIGNED, (uintptr_t)accumulator), *value };
	uint64_t hash;

	value_make_key(&key[1]);
	hash = hash_add(hash_add(0, &key[0]), &key[1]);
	if (map_find(&aggregate->seen, hash, key))
		return true;
	accumulator->count++;
	return map_add(&aggregate->seen, hash, key) != NULL;
}

static bool add_best(const struct exec_aggregate *aggregate, struct accumulator *accumulator,
		     struct sample sample)
{
	const struct value *best = accumulator->best.values;
	struct value rival[BEST_WIDTH];

	rival[BEST_BY] = *sample.by;
	value_make_key(&rival[BEST_BY]);
	if (best) {
		int order = value_compare(&rival[BEST_BY], &best[BEST_BY]);

		if (order ? (order < 0) != aggregate->function->seeks_least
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

bool accumulate_slowly(struct exec_aggregate *aggregate, struct accumulator *accumulator,
		       struct sample sample)
{
	if (aggregate->method == ACCUMULATE_DISTINCT)
		return add_distinct(aggregate, accumulator, sample.value);
	if (aggregate->method == ACCUMULATE_BEST_ROW)
		return add_best(aggregate, accumulator, sample);
	aggregate->function->step(&accumulator->state, sample.value, accumulator->count);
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

bool accumulator_result(struct exec_aggregate *aggregate, const struct accumulator *accumulator,
			struct value *result)
{
	const struct aggregate *planned = aggregate->planned;

	if (aggregate->method == ACCUMULATE_COUNT || aggregate->method == ACCUMULATE_DISTINCT) {
		*result = value_integer(TYPE_SIGNED, accumulator->count);
	} else if (!accumulator->count) {
		*result = VALUE_NULL;
	} else if (aggregate->method == ACCUMULATE_STATE) {
		*result = aggregate->function->finish(&accumulator->state, accumulator->count);
	} else if (aggregate->method == ACCUMULATE_BEST_ROW) {
		*result = accumulator->best.values[BEST_VALUE];
	} else if (aggregate->method == ACCUMULATE_BUCKETS) {
		if (!buckets_result(accumulator->counts, planned, &aggregate->scratch, result))
			return false;
	} else {
		*result = (struct value){ .type = aggregate->type,
					  .bits = accumulator->bits ^ aggregate->flip };
		if (planned->aggregator == AGG_AVG)
			*result = (struct value){ .type = TYPE_REAL,
						  .real = whole_sum(accumulator) /
							  (double)accumulator->count };
	}
	scalar_convert(result, planned->type);
	return true;
}

void accumulator_release(const struct exec_aggregate *aggregate, struct accumulator *accumulator)
{
	if (aggregate->method == ACCUMULATE_BEST_ROW)
		kept_row_free(&accumulator->best);
	if (aggregate->method == ACCUMULATE_BUCKETS)
		free(accumulator->counts);
}
