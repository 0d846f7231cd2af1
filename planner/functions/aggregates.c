/* planner/functions/aggregates.c - counts, sums, extremes, percentiles and lists. */
#include "planner/scalar.h"

const struct function function_count = {
	.name = "count",
	.usage = "count(*), count([DISTINCT] x)",
	.help = "the number of rows, or of values that are not NULL",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_ANY },
	.returns = RETURNS_SIGNED,
	.aggregator = AGG_COUNT,
	.form = FORM_COUNT,
	.counts_rows = true,
	.is_total = true,
	.accumulation = ACCUMULATE_COUNT,
	.table_keeps = TABLE_KEEPS_COUNT,
};

const struct function function_count_distinct = {
	.name = "count_distinct",
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_ANY },
	.returns = RETURNS_SIGNED,
	.aggregator = AGG_COUNT_DISTINCT,
	.counts_rows = true,
	.is_total = true,
	.accumulation = ACCUMULATE_DISTINCT,
	.table_keeps = TABLE_KEEPS_VALUES,
};

static void add_real(struct aggregate_state *state, const struct value *value, uint64_t count)
{
	(void)count;
	state->reals[0] += value_as_real(value);
}

static struct value real_sum(const struct aggregate_state *state, uint64_t count)
{
	(void)count;
	return scalar_real(state->reals[0]);
}

static struct value real_mean(const struct aggregate_state *state, uint64_t count)
{
	return scalar_real(state->reals[0] / (double)count);
}

const struct function function_sum = {
	.name = "sum",
	.usage = "sum(x)",
	.help = "the sum",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_NUMBER },
	.returns = RETURNS_FIRST,
	.keeps = KEEPS_AMOUNT_OR_TIME,
	.aggregator = AGG_SUM,
	.is_total = true,
	.accumulation = ACCUMULATE_SUM,
	.step = add_real,
	.finish = real_sum,
	.table_keeps = TABLE_KEEPS_NUMBER,
};

const struct function function_total = {
	.name = "total",
	.usage = "total(x)",
	.help = "the sum as a real, which does not wrap; 0.0 for no values",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_NUMBER },
	.returns = RETURNS_REAL,
	.keeps = KEEPS_AMOUNT_OR_TIME,
	.aggregator = AGG_TOTAL,
	.accumulation = ACCUMULATE_SUM,
	.step = add_real,
	.finish = real_sum,
	.table_keeps = TABLE_KEEPS_NUMBER,
};

/* The true mean: its sum does not wrap. */
const struct function function_avg = {
	.name = "avg",
	.usage = "avg(x)",
	.help = "the mean",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_NUMBER },
	.returns = RETURNS_REAL,
	.keeps = KEEPS_AMOUNT_OR_TIME,
	.aggregator = AGG_AVG,
	.accumulation = ACCUMULATE_SUM,
	.step = add_real,
	.finish = real_mean,
	.table_keeps = TABLE_KEEPS_NUMBER,
};

const struct function function_min = {
	.name = "min",
	.usage = "min(x)",
	.help = "the least value",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_ANY },
	.returns = RETURNS_FIRST,
	.keeps = KEEPS_ANY_KIND,
	.aggregator = AGG_MIN,
	.seeks_least = true,
	.accumulation = ACCUMULATE_EXTREME,
	.table_keeps = TABLE_KEEPS_NUMBER,
};

const struct function function_max = {
	.name = "max",
	.usage = "max(x)",
	.help = "the greatest value",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_ANY },
	.returns = RETURNS_FIRST,
	.keeps = KEEPS_ANY_KIND,
	.aggregator = AGG_MAX,
	.accumulation = ACCUMULATE_EXTREME,
	.table_keeps = TABLE_KEEPS_NUMBER,
};

const struct function function_arg_min = {
	.name = "arg_min",
	.usage = "arg_min(x, by)",
	.help = "x of the row with the least by; of several, the earliest",
	.least_args = 2,
	.most_args = 2,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_ANY },
	.returns = RETURNS_FIRST,
	.keeps = KEEPS_ANY_KIND,
	.aggregator = AGG_ARG_MIN,
	.form = FORM_BY,
	.seeks_least = true,
	.accumulation = ACCUMULATE_BEST_ROW,
	.table_keeps = TABLE_KEEPS_BEST_ROW,
};

const struct function function_arg_max = {
	.name = "arg_max",
	.usage = "arg_max(x, by)",
	.help = "x of the row with the greatest by; of several, the earliest",
	.least_args = 2,
	.most_args = 2,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_ANY },
	.returns = RETURNS_FIRST,
	.keeps = KEEPS_ANY_KIND,
	.aggregator = AGG_ARG_MAX,
	.form = FORM_BY,
	.accumulation = ACCUMULATE_BEST_ROW,
	.table_keeps = TABLE_KEEPS_BEST_ROW,
};

const struct function function_percentile = {
	.name = "percentile",
	.usage = "percentile(x, 0..100)",
	.help = "a percentile of integers, by nearest rank, within 1%",
	.least_args = 2,
	.most_args = 2,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_INTEGER },
	.returns = RETURNS_FIRST,
	.keeps = KEEPS_AMOUNT_OR_TIME,
	.aggregator = AGG_PERCENTILE,
	.form = FORM_PERCENT,
	.accumulation = ACCUMULATE_BUCKETS,
	.table_keeps = TABLE_KEEPS_BUCKETS,
};

const struct function function_median = {
	.name = "median",
	.usage = "median(x)",
	.help = "percentile(x, 50)",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_INTEGER },
	.returns = RETURNS_FIRST,
	.keeps = KEEPS_AMOUNT_OR_TIME,
	.aggregator = AGG_PERCENTILE,
	.form = FORM_MEDIAN,
};

const struct function function_percentile_disc = {
	.name = "percentile_disc",
	.usage = "percentile_disc(0..1) WITHIN GROUP (ORDER BY x)",
	.help = "percentile(), as standard SQL writes it",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_INTEGER },
	.returns = RETURNS_FIRST,
	.keeps = KEEPS_AMOUNT_OR_TIME,
	.aggregator = AGG_PERCENTILE,
	.form = FORM_WITHIN,
};

const struct function function_percentile_cont = {
	.name = "percentile_cont",
	.usage = "percentile_cont(0..1) WITHIN GROUP (ORDER BY x)",
	.help = "a percentile of integers, interpolated between two values",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_INTEGER },
	.returns = RETURNS_REAL,
	.keeps = KEEPS_AMOUNT_OR_TIME,
	.aggregator = AGG_PERCENTILE_CONT,
	.form = FORM_WITHIN,
	.accumulation = ACCUMULATE_BUCKETS,
	.table_keeps = TABLE_KEEPS_BUCKETS,
};

const struct function function_histogram = {
	.name = "histogram",
	.usage = "histogram(x [, width])",
	.help = "counts of integers, by powers of two or in equal buckets",
	.least_args = 1,
	.most_args = 2,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_INTEGER },
	.returns = RETURNS_HISTOGRAM,
	.keeps = KEEPS_AMOUNT_OR_TIME,
	.aggregator = AGG_HISTOGRAM,
	.form = FORM_WITH_WIDTH,
	.counts_rows = true,
	.accumulation = ACCUMULATE_BUCKETS,
	.table_keeps = TABLE_KEEPS_BUCKETS,
};

const struct function function_group_concat = {
	.name = "group_concat",
	.synonyms = { "string_agg" },
	.usage = "group_concat(x [, separator])",
	.help = "the values as one text, in the order of their rows, between commas",
	.least_args = 1,
	.most_args = 2,
	.binding = BIND_AGGREGATE,
	.takes = { TAKES_ANY },
	.returns = RETURNS_TEXT,
	.aggregator = AGG_GROUP_CONCAT,
	.form = FORM_SEPARATED,
	.accumulation = ACCUMULATE_TEXT,
};
