#include "codegen/aggregate/partial.h"

struct splitter {
	struct encoder *encoder;
	struct builder *builder;
	struct partial_aggs partial_aggs;
	const struct aggregate *aggregate;
	struct partial_agg common; /* what all the measures of this aggregate share */
	bool skips_rows, has_room_for_key;
};

static void add(struct splitter *splitter, struct partial_agg partial_agg, const struct kpred *when)
{
	partial_agg.when = kpred_and(splitter->builder->arena, splitter->common.when, when);
	if (partial_agg.when->kind != KPRED_FALSE)
		LIST_PUSH(splitter->builder->arena, splitter->partial_aggs, partial_agg);
}

static void add_counted(struct splitter *splitter, const struct kpred *when,
			const struct expr *value)
{
	enum aggregator aggregator = splitter->aggregate->aggregator;
	struct partial_agg partial_agg = splitter->common;

	partial_agg.value = value;
	partial_agg.multiplies = aggregator == AGG_SUM || aggregator == AGG_AVG;
	if (value && value->op == OP_CONSTANT && value->constant.type == TYPE_NULL)
		splitter->skips_rows = true;
	else
		add(splitter, partial_agg, when);
}

static void add_decoders(struct splitter *splitter, struct decoders decoders)
{
	LIST_EACH(decoder, decoders)
		add_counted(splitter, decoder->when, decoder->value);
}

/* Any aggregate can be had from a count for each value, if the values are few. */
static void count_values(struct splitter *splitter, const struct expr *argument,
			 const char *otherwise)
{
	struct builder *builder = splitter->builder;
	struct decoders decoders = decoders_of(splitter->encoder, argument);
	bool distinct = splitter->aggregate->aggregator == AGG_COUNT_DISTINCT;
	bool any_size =
		builder->engine == ENGINE_KERNEL && (distinct || !type_is_integer(argument->type));

	LIST_EACH(decoder, decoders)
		if (!any_size && !decoder_is_bounded(splitter->encoder, decoder->value, NULL))
			refuse(&builder->lowering, argument->span, "%s", otherwise);
	/* Reals add up differently in another order. */
	if (argument->type == TYPE_REAL && (splitter->aggregate->aggregator == AGG_SUM ||
					    splitter->aggregate->aggregator == AGG_AVG))
		refuse(&builder->lowering, argument->span, "%s", otherwise);
	add_decoders(splitter, decoders);
}

static void set_direction(struct partial_agg *partial_agg, const struct kexpr *kexpr, bool reversed)
{
	bool negative = can_be_negative(kexpr, partial_agg->type);

	partial_agg->kexpr = kexpr;
	partial_agg->reversed = reversed;
	if (reversed)
		partial_agg->base = negative ? INT64_MAX : UINT64_MAX;
	else
		partial_agg->base = negative ? SIGN_BIT : 0;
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
static void guard_mean(struct splitter *splitter, struct partial_agg *partial_agg,
		       const struct expr *argument)
{
	struct arena *arena = splitter->builder->arena;
	const struct kexpr *kexpr = partial_agg->kexpr;
	bool negative = can_be_negative(kexpr, partial_agg->type);

	if (((negative || kexpr->low >= 0) && kexpr->low >= INT32_MIN &&
	     kexpr->high <= UINT32_MAX) ||
	    is_elapsed(splitter->builder->lowering.pipeline, argument, false))
		return;
	if (kexpr->leaf && kexpr->leaf->field && splitter->has_room_for_key) {
		struct expr *upper = expr_new(
			arena, OP_CAST, negative ? TYPE_SIGNED : TYPE_UNSIGNED,
			encoder_store(
				splitter->encoder,
				kexpr_shift_right(arena, kexpr_leaf(arena, kexpr->leaf, 0), 32)),
			NULL);

		upper->size = 4;
		partial_agg->upper_key = upper;
	} else {
		partial_agg->upper_sum = kexpr_shift_right(
			arena, kexpr_offset(arena, kexpr, negative ? SIGN_BIT : 0), 32);
	}
}

static void add_numbers(struct splitter *splitter, const struct expr *argument)
{
	enum aggregator aggregator = splitter->aggregate->aggregator;
	struct builder *builder = splitter->builder;
	struct lowering attempt = builder->lowering;
	struct variants variants = lower_value(&attempt, argument);

	if (attempt.refusal || !type_is_integer(argument->type)) {
		count_values(splitter, argument,
			     attempt.refusal ? attempt.refusal
					     : "triggers compare numbers, and not text");
		return;
	}
	LIST_EACH(variant, variants) {
		struct partial_agg partial_agg = splitter->common;

		if (!variant->kexpr || variant->kexpr->op == KEXPR_CONSTANT) {
			add_counted(splitter, variant->when,
				    expr_constant(builder->arena,
						  variant->kexpr
							  ? value_integer(argument->type,
									  variant->kexpr->constant)
							  : variant->constant));
			continue;
		}
		partial_agg.type = argument->type;
		partial_agg.kind = aggregator == AGG_MIN || aggregator == AGG_MAX ? PARTIAL_MAXIMUM
										  : PARTIAL_SUM;
		set_direction(&partial_agg, variant->kexpr, aggregator == AGG_MIN);
		if (aggregator == AGG_AVG)
			guard_mean(splitter, &partial_agg, argument);
		add(splitter, partial_agg, variant->when);
	}
}

/* A maximum starts at 0 and saves only what beats it, so what would be 0 takes its own trigger. */
static void add_arg_maximum(struct splitter *splitter, struct partial_agg partial_agg,
			    const struct kpred *when)
{
	struct arena *arena = splitter->builder->arena;
	const struct kpred *zero;

	if (!partial_agg.reversed && partial_agg.kexpr->low >= 0)
		partial_agg.base = UINT64_MAX;
	zero = kpred_between(arena, partial_agg.kexpr, partial_agg.base, partial_agg.base);
	add(splitter, partial_agg, kpred_and(arena, when, kpred_not(arena, zero)));
	partial_agg.kexpr = kexpr_constant(arena, partial_agg.base);
	partial_agg.base += partial_agg.reversed ? 1 : UINT64_MAX;
	add(splitter, partial_agg, kpred_and(arena, when, zero));
}

static void add_arg_maxima(struct splitter *splitter, const struct expr *argument,
			   const struct expr *by)
{
	struct builder *builder = splitter->builder;
	struct variants variants = lower_value(&builder->lowering, by);
	struct decoders decoders = decoders_of(splitter->encoder, argument);

	if (!type_is_integer(by->type)) {
		refuse(&builder->lowering, by->span, "triggers compare integers only");
		return;
	}
	LIST_EACH(variant, variants) {
		splitter->skips_rows |= !variant->kexpr;
		for (size_t i = 0; variant->kexpr && i < decoders.count; i++) {
			struct partial_agg partial_agg = splitter->common;

			partial_agg.kind = PARTIAL_ARG_MAXIMUM;
			partial_agg.type = by->type;
			partial_agg.value = decoders.items[i].value;
			set_direction(&partial_agg, variant->kexpr,
				      splitter->aggregate->aggregator == AGG_ARG_MIN);
			add_arg_maximum(
				splitter, partial_agg,
				kpred_and(builder->arena, variant->when, decoders.items[i].when));
		}
	}
}

static void add_count(struct splitter *splitter, const struct expr *argument)
{
	struct builder *builder = splitter->builder;
	const struct kpred *defined = &kpred_true;

	if (argument)
		defined = lower_condition(
			&builder->lowering,
			expr_new(builder->arena, OP_IS_NULL, TYPE_SIGNED, argument, NULL), false);
	splitter->skips_rows |= defined->kind != KPRED_TRUE;
	add_counted(splitter, defined, NULL);
}

static void add_aggregate(struct splitter *splitter)
{
	const struct aggregate *aggregate = splitter->aggregate;
	const struct pipeline *pipeline = splitter->builder->lowering.pipeline;
	const struct expr *argument = pipeline_expr(pipeline, aggregate->argument);
	const struct function *function = aggregator_function(aggregate->aggregator);

	switch (function->table_keeps) {
	case TABLE_KEEPS_NOTHING:
		refuse(&splitter->builder->lowering, aggregate->span,
		       "triggers cannot work out %s()", function->name);
		break;
	case TABLE_KEEPS_COUNT:
		add_count(splitter, argument);
		break;
	case TABLE_KEEPS_VALUES:
		count_values(splitter, argument, "the distinct values could fill a kernel table");
		break;
	case TABLE_KEEPS_BEST_ROW:
		add_arg_maxima(splitter, argument, pipeline_expr(pipeline, aggregate->by));
		break;
	case TABLE_KEEPS_BUCKETS:
		add_decoders(splitter, decoders_of_buckets(splitter->encoder, argument, aggregate));
		break;
	case TABLE_KEEPS_NUMBER:
		add_numbers(splitter, argument);
	}
}

/* An interval is the difference of two readings, which says nothing of its maximum. */
static void check_intervals(struct splitter *splitter, const struct partial_agg *partial_agg)
{
	struct builder *builder = splitter->builder;

	if (builder->options->mode == MODE_INTERVALS && partial_agg_is_maximum(partial_agg))
		refuse(&builder->lowering, splitter->aggregate->span,
		       "a minimum or maximum in the kernel cannot start anew for each interval");
}

struct partial_aggs partial_aggs_of(struct encoder *encoder, const struct grouping *grouping)
{
	struct splitter splitter = { .encoder = encoder, .builder = encoder->builder };
	struct lowering *lowering = &encoder->builder->lowering;

	splitter.has_room_for_key =
		encoder->stored_values.count <= 1 && encoder->builder->options->mode == MODE_ONCE;
	for (size_t i = 0; i < grouping->aggregates.count && !lowering->refusal; i++) {
		const struct aggregate *aggregate = &grouping->aggregates.items[i];
		size_t first = splitter.partial_aggs.count;

		splitter.aggregate = aggregate;
		splitter.common = (struct partial_agg){ .aggregate = i, .when = &kpred_true };
		if (aggregate->filter)
			splitter.common.when = lower_condition(
				lowering, pipeline_expr(lowering->pipeline, aggregate->filter),
				true);
		splitter.skips_rows = splitter.common.when->kind != KPRED_TRUE;
		add_aggregate(&splitter);
		for (; first < splitter.partial_aggs.count; first++) {
			splitter.partial_aggs.items[first].is_whole = !splitter.skips_rows;
			check_intervals(&splitter, &splitter.partial_aggs.items[first]);
		}
	}
	return splitter.partial_aggs;
}
