/* planner/functions/spread.c - the variance and the standard deviation. */
#include <math.h>

#include "planner/scalar.h"

/* Welford's method, which subtracts no two large sums. */
static void add_to_spread(struct aggregate_state *state, const struct value *value, uint64_t count)
{
	double x = value_as_real(value), distance = x - state->reals[STATE_MEAN];

	state->reals[STATE_MEAN] += distance / ((double)count + 1);
	state->reals[STATE_SPREAD] += distance * (x - state->reals[STATE_MEAN]);
}

static struct value sample_variance(const struct aggregate_state *state, uint64_t count)
{
	return count > 1 ? scalar_real(state->reals[STATE_SPREAD] / (double)(count - 1))
			 : VALUE_NULL;
}

static struct value whole_variance(const struct aggregate_state *state, uint64_t count)
{
	return scalar_real(state->reals[STATE_SPREAD] / (double)count);
}

static struct value root_of(struct value variance)
{
	return variance.type == TYPE_NULL ? variance : scalar_real(sqrt(variance.real));
}

static struct value sample_deviation(const struct aggregate_state *state, uint64_t count)
{
	return root_of(sample_variance(state, count));
}

static struct value whole_deviation(const struct aggregate_state *state, uint64_t count)
{
	return root_of(whole_variance(state, count));
}

const struct function function_variance = {
	.name = "variance",
	.synonyms = { "var_samp", "variance_samp" },
	.usage = "variance(x)",
	.help = "the variance of a sample; NULL for one value",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_NUMBER },
	.returns = RETURNS_REAL,
	.aggregator = AGG_VARIANCE,
	.accumulation = ACCUMULATE_MOMENTS,
	.step = add_to_spread,
	.finish = sample_variance,
	.table_keeps = TABLE_KEEPS_VALUES,
};

const struct function function_var_pop = {
	.name = "var_pop",
	.synonyms = { "variance_pop" },
	.usage = "var_pop(x)",
	.help = "the variance of a whole population",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_NUMBER },
	.returns = RETURNS_REAL,
	.aggregator = AGG_VAR_POP,
	.accumulation = ACCUMULATE_MOMENTS,
	.step = add_to_spread,
	.finish = whole_variance,
	.table_keeps = TABLE_KEEPS_VALUES,
};

const struct function function_stddev = {
	.name = "stddev",
	.synonyms = { "stddev_samp", "stdev" },
	.usage = "stddev(x)",
	.help = "the standard deviation of a sample; NULL for one value",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_NUMBER },
	.returns = RETURNS_REAL,
	.keeps = KEEPS_DISTANCE,
	.aggregator = AGG_STDDEV,
	.accumulation = ACCUMULATE_MOMENTS,
	.step = add_to_spread,
	.finish = sample_deviation,
	.table_keeps = TABLE_KEEPS_VALUES,
};

const struct function function_stddev_pop = {
	.name = "stddev_pop",
	.usage = "stddev_pop(x)",
	.help = "the standard deviation of a whole population",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_NUMBER },
	.returns = RETURNS_REAL,
	.keeps = KEEPS_DISTANCE,
	.aggregator = AGG_STDDEV_POP,
	.accumulation = ACCUMULATE_MOMENTS,
	.step = add_to_spread,
	.finish = whole_deviation,
	.table_keeps = TABLE_KEEPS_VALUES,
};
