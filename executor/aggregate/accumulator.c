#include "executor/aggregate/accumulator.h"

#include <stdlib.h>

enum {
	BEST_VALUE,
	BEST_BY,
	BEST_TIME,
	BEST_WIDTH
};

static enum accumulation method_of(const struct function *function, enum type type)
{
	if (function->step && type == TYPE_REAL)
		return ACCUMULATE_STATE;
	if (function->accumulation == ACCUMULATE_EXTREME && !type_is_integer(type))
		return ACCUMULATE_BEST_ROW;
	return function->accumulation;
}

static struct exec_aggregate exec_aggregate_of(const struct aggregate *planned)
{
	const struct function *function = aggregator_function(planned->aggregator);
	enum type type = planned->argument ? planned->argument->type : planned->type;
	struct exec_aggregate aggregate = {
		.method = method_of(function, type),
		.type = type,
		.is_distinct = planned->distinct || function->accumulation == ACCUMULATE_DISTINCT,
		.planned = planned,
		.function = function,
		.seen = { .key_width = 2, .entry_size = sizeof(struct map_entry) },
	};

	if (aggregate.method == ACCUMULATE_EXTREME)
		aggregate.flip = (type == TYPE_SIGNED ? (uint64_t)INT64_MIN : 0) ^
				 (function->seeks_least ? UINT64_MAX : 0);
	return aggregate;
}

struct aggregate_call aggregate_call_new(struct context *context, const struct aggregate *planned,
					 const struct node *node)
{
	struct aggregate_call call = { .aggregate = exec_aggregate_of(planned) };

	call.aggregate.cuts_text = node_cuts_text(node) && call.aggregate.method != ACCUMULATE_TEXT;
	call.aggregate.checks_overflow = node_timing(node) == TIMING_CONSTANT;
	call.argument = formula_new(context, planned->argument);
	call.by = formula_new(context, planned->by);
	call.filter = formula_new(context, planned->filter);
	return call;
}

void exec_aggregate_clear(struct exec_aggregate *aggregate)
{
	map_clear(&aggregate->seen);
	buffer_free(&aggregate->scratch);
}

static struct value as_kept(const struct exec_aggregate *aggregate, struct value value)
{
	if (aggregate->cuts_text)
		value_make_key(&value);
	return value;
}

bool accumulate_once(struct exec_aggregate *aggregate, struct accumulator *accumulator,
		     struct sample sample)
{
	struct value key[] = { value_integer(TYPE_UNSIGNED, (uintptr_t)accumulator),
			       as_kept(aggregate, *sample.value) };
	uint64_t hash = hash_add(hash_add(0, &key[0]), &key[1]);

	if (map_find(&aggregate->seen, hash, key))
		return true;
	sample.times = 1;
	return map_add(&aggregate->seen, hash, key) &&
	       accumulate_all(aggregate, accumulator, sample);
}

static bool add_to_list(struct accumulator *accumulator, struct sample sample)
{
	if (accumulator->list)
		scalar_add_text(accumulator->list, sample.by);
	else
		accumulator->list = calloc(1, sizeof(struct buffer));
	if (!accumulator->list)
		return false;
	scalar_add_text(accumulator->list, sample.value);
	return !accumulator->list->failed;
}

static bool add_best(const struct exec_aggregate *aggregate, struct accumulator *accumulator,
		     struct sample sample)
{
	const struct value *best = accumulator->best.values;
	struct value rival[BEST_WIDTH];

	rival[BEST_BY] = as_kept(aggregate, *sample.by);
	if (best) {
		int order = value_compare(&rival[BEST_BY], &best[BEST_BY]);

		if (order ? (order < 0) != aggregate->function->seeks_least
			  : sample.time >= best[BEST_TIME].bits)
			return true;
	}
	rival[BEST_VALUE] = as_kept(aggregate, *sample.value);
	rival[BEST_TIME] = value_integer(TYPE_UNSIGNED, sample.time);
	if (!kept_row_set(&accumulator->best, rival, BEST_WIDTH))
		return false;
	accumulator->count = 1;
	return true;
}

bool accumulate_slowly(struct exec_aggregate *aggregate, struct accumulator *accumulator,
		       struct sample sample)
{
	bool added = true;

	if (aggregate->method == ACCUMULATE_BEST_ROW)
		return add_best(aggregate, accumulator, sample);
	if (aggregate->method == ACCUMULATE_MOMENTS)
		added = moments_add(&accumulator->moments, sample.value, sample.times);
	else if (aggregate->method == ACCUMULATE_TEXT)
		added = add_to_list(accumulator, sample);
	else if (aggregate->method == ACCUMULATE_STATE)
		aggregate->function->step(&accumulator->state, sample.value, accumulator->count);
	accumulator->count += added ? sample.times : 0;
	return added;
}

bool accumulator_absorb(const struct exec_aggregate *aggregate, struct accumulator *into,
			const struct accumulator *from)
{
	into->count += from->count;
	if (aggregate->method == ACCUMULATE_SUM) {
		into->bits += from->bits;
		into->upper += from->upper + (into->bits < from->bits);
	} else if (aggregate->method == ACCUMULATE_EXTREME && from->bits > into->bits) {
		into->bits = from->bits;
	}
	return aggregate->method != ACCUMULATE_BUCKETS ||
	       buckets_absorb(&into->counts, from->counts);
}

static double whole_sum(const struct accumulator *accumulator)
{
	uint64_t bits = accumulator->bits, upper = accumulator->upper;

	if ((int64_t)upper >= 0)
		return (double)upper * 0x1p64 + (double)bits;
	return -((double)(~upper + !bits) * 0x1p64 + (double)-bits);
}

static bool sum_result(const struct exec_aggregate *aggregate,
		       const struct accumulator *accumulator, struct value *result,
		       struct context *context)
{
	const struct aggregate *planned = aggregate->planned;
	double divisor = planned->aggregator == AGG_AVG ? (double)accumulator->count : 1;

	if (planned->aggregator != AGG_SUM) {
		*result = scalar_real(whole_sum(accumulator) / divisor);
		return true;
	}
	*result = value_integer(aggregate->type, accumulator->bits);
	if (!aggregate->checks_overflow ||
	    accumulator->upper == -(uint64_t)value_is_negative(result))
		return true;
	context->failed = true;
	diag_query(context->diag, planned->span, "this sum does not fit 64 bits");
	return diag_hint(context->diag, "total() gives it as a real.");
}

static struct value spread_result(const struct exec_aggregate *aggregate,
				  const struct accumulator *accumulator)
{
	struct aggregate_state state = { 0 };

	state.reals[STATE_SPREAD] = moments_spread(accumulator->moments, accumulator->count);
	return aggregate->function->finish(&state, accumulator->count);
}

bool accumulator_result(struct exec_aggregate *aggregate, const struct accumulator *accumulator,
			struct value *result, struct context *context)
{
	const struct aggregate *planned = aggregate->planned;
	bool counts =
		aggregate->method == ACCUMULATE_COUNT || aggregate->method == ACCUMULATE_DISTINCT;

	if (!accumulator->count && !counts) {
		*result = planned->aggregator == AGG_TOTAL ? scalar_real(0) : VALUE_NULL;
		return true;
	}
	switch (aggregate->method) {
	case ACCUMULATE_COUNT:
	case ACCUMULATE_DISTINCT:
		*result = value_integer(TYPE_SIGNED, accumulator->count);
		break;
	case ACCUMULATE_STATE:
		*result = aggregate->function->finish(&accumulator->state, accumulator->count);
		break;
	case ACCUMULATE_SUM:
		if (!sum_result(aggregate, accumulator, result, context))
			return false;
		break;
	case ACCUMULATE_EXTREME:
		*result = value_integer(aggregate->type, accumulator->bits ^ aggregate->flip);
		break;
	case ACCUMULATE_BEST_ROW:
		*result = accumulator->best.values[BEST_VALUE];
		break;
	case ACCUMULATE_BUCKETS:
		if (!buckets_result(accumulator->counts, planned, &aggregate->scratch, result)) {
			context_no_memory(context);
			return false;
		}
		break;
	case ACCUMULATE_MOMENTS:
		*result = spread_result(aggregate, accumulator);
		break;
	case ACCUMULATE_TEXT:
		*result = (struct value){ .type = TYPE_TEXT,
					  .text = buffer_contents(accumulator->list) };
		break;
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
	if (aggregate->method == ACCUMULATE_MOMENTS)
		free(accumulator->moments);
	if (aggregate->method == ACCUMULATE_TEXT && accumulator->list) {
		buffer_free(accumulator->list);
		free(accumulator->list);
	}
}
