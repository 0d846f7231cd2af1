#include "codegen/measure.h"

struct measurer {
	struct shaper *shaper;
	struct builder *builder;
	struct measures measures;
	const struct aggregate *aggregate;
	struct measure common; /* what all the measures of this aggregate share */
	bool skips_rows, has_room_for_key;
};

static void add(struct measurer *measurer, struct measure measure, const struct test *when)
{
	measure.when = test_and(measurer->builder->arena, measurer->common.when, when);
	if (measure.when->kind != TEST_FALSE)
		LIST_PUSH(measurer->builder->arena, measurer->measures, measure);
}

static void add_counted(struct measurer *measurer, const struct test *when,
			const struct expr *value)
{
	enum aggregator aggregator = measurer->aggregate->aggregator;
	struct measure measure = measurer->common;

	measure.value = value;
	measure.multiplies = aggregator == AGG_SUM || aggregator == AGG_AVG;
	if (value && value->op == OP_CONSTANT && value->constant.type == TYPE_NULL)
		measurer->skips_rows = true;
	else
		add(measurer, measure, when);
}

static void add_shapes(struct measurer *measurer, struct shapes shapes)
{
	LIST_EACH(shape, shapes)
		add_counted(measurer, shape->when, shape->value);
}

/* Any aggregate can be had from a count for each value, if the values are few. */
static void count_values(struct measurer *measurer, const struct expr *argument,
			 const char *otherwise)
{
	struct builder *builder = measurer->builder;
	struct shapes shapes = shapes_of(measurer->shaper, argument);
	bool distinct = measurer->aggregate->aggregator == AGG_COUNT_DISTINCT;
	bool any_size = builder->insists && (distinct || !type_is_integer(argument->type));

	LIST_EACH(shape, shapes)
		if (!any_size && !shape_is_bounded(measurer->shaper, shape->value, NULL))
			refuse(&builder->lowering, argument->span, "%s", otherwise);
	/* Reals add up differently in another order. */
	if (argument->type == TYPE_REAL && (measurer->aggregate->aggregator == AGG_SUM ||
					    measurer->aggregate->aggregator == AGG_AVG))
		refuse(&builder->lowering, argument->span, "%s", otherwise);
	add_shapes(measurer, shapes);
}

static void set_direction(struct measure *measure, const struct term *term, bool reversed)
{
	bool negative = can_be_negative(term, measure->type);

	measure->term = term;
	measure->reversed = reversed;
	if (reversed)
		measure->base = negative ? INT64_MAX : UINT64_MAX;
	else
		measure->base = negative ? SIGN_BIT : 0;
}

/* The time between two events, in some unit. All of those in a run fit 64 bits many times over. */
static bool is_elapsed(const struct pipeline *pipeline, const struct expr *expr, bool subtracted)
{
	const struct leaf *leaf = pipeline_leaf(pipeline, expr);

	if (expr->op == OP_DIVIDE && expr->args.items[1]->op == OP_CONSTANT)
		return is_elapsed(pipeline, expr->args.items[0], subtracted);
	if (expr->op == OP_SUBTRACT && !subtracted)
		return is_elapsed(pipeline, expr->args.items[0], true) &&
		       is_elapsed(pipeline, expr->args.items[1], true);
	return subtracted && leaf && leaf->reading == READ_TIME;
}

/*
 * The kernel's sums wrap, and a mean must not. With the upper halves known too, the true sum can be
 * told. A plain field's are nearly always alike, so they cost least as a key.
 */
static void guard_mean(struct measurer *measurer, struct measure *measure,
		       const struct expr *argument)
{
	struct arena *arena = measurer->builder->arena;
	const struct term *term = measure->term;
	bool negative = can_be_negative(term, measure->type);

	if (((negative || term->low >= 0) && term->low >= INT32_MIN && term->high <= UINT32_MAX) ||
	    is_elapsed(measurer->builder->lowering.pipeline, argument, false))
		return;
	if (term->leaf && term->leaf->field && measurer->has_room_for_key) {
		struct expr *upper = expr_new(
			arena, OP_CAST, negative ? TYPE_SIGNED : TYPE_UNSIGNED,
			shaper_atom(measurer->shaper,
				    term_shift_right(arena, term_leaf(arena, term->leaf, 0), 32)),
			NULL);

		upper->size = 4;
		measure->upper_key = upper;
	} else {
		measure->upper_sum = term_shift_right(
			arena, term_offset(arena, term, negative ? SIGN_BIT : 0), 32);
	}
}

static void add_numbers(struct measurer *measurer, const struct expr *argument)
{
	enum aggregator aggregator = measurer->aggregate->aggregator;
	struct builder *builder = measurer->builder;
	struct lowering trial = builder->lowering;
	struct variants variants = lower_value(&trial, argument);

	if (trial.refusal || !type_is_integer(argument->type)) {
		count_values(measurer, argument,
			     trial.refusal ? trial.refusal
					   : "triggers compare numbers, and not text");
		return;
	}
	LIST_EACH(variant, variants) {
		struct measure measure = measurer->common;

		if (!variant->term || variant->term->op == TERM_CONSTANT) {
			add_counted(measurer, variant->when,
				    expr_constant(builder->arena,
						  variant->term
							  ? value_integer(argument->type,
									  variant->term->constant)
							  : variant->constant));
			continue;
		}
		measure.type = argument->type;
		measure.kind = aggregator == AGG_MIN || aggregator == AGG_MAX ? MEASURE_MAXIMUM
									      : MEASURE_SUM;
		set_direction(&measure, variant->term, aggregator == AGG_MIN);
		if (aggregator == AGG_AVG)
			guard_mean(measurer, &measure, argument);
		add(measurer, measure, variant->when);
	}
}

/* A maximum starts at 0 and saves only what beats it, so what would be 0 takes its own trigger. */
static void add_witness(struct measurer *measurer, struct measure measure, const struct test *when)
{
	struct arena *arena = measurer->builder->arena;
	const struct test *zero;

	if (!measure.reversed && measure.term->low >= 0)
		measure.base = UINT64_MAX;
	zero = test_between(arena, measure.term, measure.base, measure.base);
	add(measurer, measure, test_and(arena, when, test_not(arena, zero)));
	measure.term = term_constant(arena, measure.base);
	measure.base += measure.reversed ? 1 : UINT64_MAX;
	add(measurer, measure, test_and(arena, when, zero));
}

static void add_witnesses(struct measurer *measurer, const struct expr *argument,
			  const struct expr *by)
{
	struct builder *builder = measurer->builder;
	struct variants variants = lower_value(&builder->lowering, by);
	struct shapes shapes = shapes_of(measurer->shaper, argument);

	if (!type_is_integer(by->type)) {
		refuse(&builder->lowering, by->span, "triggers compare integers only");
		return;
	}
	LIST_EACH(variant, variants) {
		measurer->skips_rows |= !variant->term;
		for (size_t i = 0; variant->term && i < shapes.count; i++) {
			struct measure measure = measurer->common;

			measure.kind = MEASURE_WITNESS;
			measure.type = by->type;
			measure.value = shapes.items[i].value;
			set_direction(&measure, variant->term,
				      measurer->aggregate->aggregator == AGG_ARG_MIN);
			add_witness(measurer, measure,
				    test_and(builder->arena, variant->when, shapes.items[i].when));
		}
	}
}

static void add_count(struct measurer *measurer, const struct expr *argument)
{
	struct builder *builder = measurer->builder;
	const struct test *defined = &test_true;

	if (argument)
		defined = lower_condition(
			&builder->lowering,
			expr_new(builder->arena, OP_IS_NULL, TYPE_SIGNED, argument, NULL), false);
	measurer->skips_rows |= defined->kind != TEST_TRUE;
	add_counted(measurer, defined, NULL);
}

static void add_aggregate(struct measurer *measurer)
{
	const struct aggregate *aggregate = measurer->aggregate;
	const struct pipeline *pipeline = measurer->builder->lowering.pipeline;
	const struct expr *argument = pipeline_expr(pipeline, aggregate->argument);

	switch (aggregate->aggregator) {
	case AGG_COUNT:
		add_count(measurer, argument);
		break;
	case AGG_COUNT_DISTINCT:
		count_values(measurer, argument, "the distinct values could fill a kernel table");
		break;
	case AGG_ARG_MIN:
	case AGG_ARG_MAX:
		add_witnesses(measurer, argument, pipeline_expr(pipeline, aggregate->by));
		break;
	case AGG_PERCENTILE:
	case AGG_PERCENTILE_CONT:
	case AGG_HISTOGRAM:
		add_shapes(measurer, shapes_of_buckets(measurer->shaper, argument, aggregate));
		break;
	default:
		add_numbers(measurer, argument);
	}
}

/* An interval is the difference of two readings, which says nothing of its maximum. */
static void check_intervals(struct measurer *measurer, const struct measure *measure)
{
	struct builder *builder = measurer->builder;

	if (builder->options->intervals && measure->kind >= MEASURE_MAXIMUM)
		refuse(&builder->lowering, measurer->aggregate->span,
		       "a minimum or maximum in the kernel cannot start anew for each interval");
}

struct measures measures_of(struct shaper *shaper, const struct grouping *grouping)
{
	struct measurer measurer = { .shaper = shaper, .builder = shaper->builder };
	struct lowering *lowering = &shaper->builder->lowering;

	measurer.has_room_for_key = shaper->atoms.count <= 1 &&
				    !shaper->builder->options->unattended &&
				    !shaper->builder->options->intervals;
	for (size_t i = 0; i < grouping->aggregates.count && !lowering->refusal; i++) {
		const struct aggregate *aggregate = &grouping->aggregates.items[i];
		size_t first = measurer.measures.count;

		measurer.aggregate = aggregate;
		measurer.common = (struct measure){ .aggregate = i, .when = &test_true };
		if (aggregate->filter)
			measurer.common.when = lower_condition(
				lowering, pipeline_expr(lowering->pipeline, aggregate->filter),
				true);
		measurer.skips_rows = measurer.common.when->kind != TEST_TRUE;
		add_aggregate(&measurer);
		for (; first < measurer.measures.count; first++) {
			measurer.measures.items[first].is_whole = !measurer.skips_rows;
			check_intervals(&measurer, &measurer.measures.items[first]);
		}
	}
	return measurer.measures;
}
