/*
 * codegen/aggregate/partial.c - says each aggregate in counts, sums and unsigned maxima.
 *
 * Those are all that a table can keep. A minimum is the maximum of a reversed value:
 *
 *     SELECT min(ret), max(ret) FROM raw_syscalls.sys_exit
 *
 *     sys_exit  hist:keys=common_cpu:most_1=ret+9223372036854775808,least_2=9223372036854775807-ret
 *               :onmax($most_1).save(common_pid):onmax($least_2).trace(P_nothing,$least_2)
 *
 * Both formulas map the signed values onto unsigned ones, the second in the opposite order. A mean
 * is a sum and a count. A histogram, a percentile or count(DISTINCT) is a count with more keys.
 */
#include "codegen/aggregate/partial.h"

struct decomposition {
	struct raw_columns *raw;
	struct builder *builder;
	struct partial_aggs partial_aggs;
	const struct aggregate *aggregate;
	struct partial_agg common; /* what all the parts of this aggregate share */
	bool skips_rows, may_add_key;
};

static void add(struct decomposition *decomposition, struct partial_agg partial_agg,
		const struct kpred *when)
{
	partial_agg.when =
		kpred_and(decomposition->builder->arena, decomposition->common.when, when);
	if (partial_agg.when->kind != KPRED_FALSE)
		LIST_PUSH(decomposition->builder->arena, decomposition->partial_aggs, partial_agg);
}

static enum accumulation accumulation_of(const struct aggregate *aggregate)
{
	return aggregator_function(aggregate->aggregator)->accumulation;
}

static void add_counted(struct decomposition *decomposition, const struct kpred *when,
			const struct expr *value)
{
	const struct aggregate *aggregate = decomposition->aggregate;
	struct partial_agg partial_agg = decomposition->common;

	partial_agg.value = value;
	partial_agg.multiplies =
		accumulation_of(aggregate) == ACCUMULATE_SUM && !aggregate->distinct;
	if (value && value->op == OP_CONSTANT && value->constant.type == TYPE_NULL)
		decomposition->skips_rows = true;
	else
		add(decomposition, partial_agg, when);
}

static void add_decoders(struct decomposition *decomposition, struct decoders decoders)
{
	LIST_EACH(decoder, decoders)
		add_counted(decomposition, decoder->when, decoder->value);
}

/* Any aggregate can be had from a count for each value, if the values are few. */
static void count_values(struct decomposition *decomposition, const struct expr *argument,
			 const char *otherwise)
{
	struct builder *builder = decomposition->builder;
	struct decoders decoders = decoders_of(decomposition->raw, argument);
	enum accumulation method = accumulation_of(decomposition->aggregate);
	bool needs_values = decomposition->aggregate->distinct || method == ACCUMULATE_DISTINCT ||
			    method == ACCUMULATE_MOMENTS;
	bool any_size = builder->engine == ENGINE_KERNEL &&
			(needs_values || !type_is_integer(argument->type));

	LIST_EACH(decoder, decoders)
		if (!any_size && !decoder_is_bounded(decomposition->raw, decoder->value, NULL))
			refuse(&builder->lowering, argument->span, "%s", otherwise);
	/* Reals add up differently in another order. */
	if (argument->type == TYPE_REAL &&
	    (method == ACCUMULATE_SUM || method == ACCUMULATE_MOMENTS))
		refuse(&builder->lowering, argument->span, "%s", otherwise);
	add_decoders(decomposition, decoders);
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

const struct kexpr *partial_agg_upper_half(struct arena *arena,
					   const struct partial_agg *partial_agg)
{
	bool negative = can_be_negative(partial_agg->kexpr, partial_agg->type);

	return kexpr_shift_right(
		arena, kexpr_offset(arena, partial_agg->kexpr, negative ? SIGN_BIT : 0), 32);
}

/*
 * The kernel's sums wrap, and a mean must not. The sum of the values' upper 32 bits tells how
 * often it wrapped. A plain field's upper bits seldom vary, so there they cost least as a key.
 */
static void guard_mean(struct decomposition *decomposition, struct partial_agg *partial_agg,
		       const struct expr *argument)
{
	struct arena *arena = decomposition->builder->arena;
	const struct kexpr *kexpr = partial_agg->kexpr;
	bool negative = can_be_negative(kexpr, partial_agg->type);

	if (((negative || kexpr->low >= 0) && kexpr->low >= INT32_MIN &&
	     kexpr->high <= UINT32_MAX) ||
	    is_elapsed(decomposition->builder->lowering.pipeline, argument, false))
		return;
	if (kexpr->leaf && kexpr->leaf->field && decomposition->may_add_key) {
		struct expr *upper = expr_new(
			arena, OP_CAST, negative ? TYPE_SIGNED : TYPE_UNSIGNED,
			raw_column(decomposition->raw,
				   kexpr_shift_right(arena, kexpr_leaf(arena, kexpr->leaf, 0), 32)),
			NULL);

		upper->size = 4;
		partial_agg->upper_key = upper;
	} else {
		partial_agg->upper_sum = partial_agg_upper_half(arena, partial_agg);
	}
}

static void add_numbers(struct decomposition *decomposition, const struct expr *argument)
{
	enum aggregator aggregator = decomposition->aggregate->aggregator;
	struct builder *builder = decomposition->builder;
	struct lowering attempt = builder->lowering;
	struct variants variants = lower_value(&attempt, argument);

	builder->lowering.effort = attempt.effort;
	if (attempt.refusal || !type_is_integer(argument->type)) {
		count_values(decomposition, argument,
			     attempt.refusal ? attempt.refusal
					     : "triggers compare numbers, and not text");
		return;
	}
	LIST_EACH(variant, variants) {
		struct partial_agg partial_agg = decomposition->common;

		if (!variant->kexpr || variant->kexpr->op == KEXPR_CONSTANT) {
			add_counted(decomposition, variant->when,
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
		if (aggregator == AGG_AVG || aggregator == AGG_TOTAL)
			guard_mean(decomposition, &partial_agg, argument);
		add(decomposition, partial_agg, variant->when);
	}
}

/* onmax saves only for a value above 0, so rows whose encoded value is 0 get their own trigger. */
static void add_arg_maximum(struct decomposition *decomposition, struct partial_agg partial_agg,
			    const struct kpred *when)
{
	struct arena *arena = decomposition->builder->arena;
	const struct kpred *zero;

	if (!partial_agg.reversed && partial_agg.kexpr->low >= 0)
		partial_agg.base = UINT64_MAX;
	zero = kpred_between(arena, partial_agg.kexpr, partial_agg.base, partial_agg.base);
	add(decomposition, partial_agg, kpred_and(arena, when, kpred_not(arena, zero)));
	partial_agg.kexpr = kexpr_constant(arena, partial_agg.base);
	partial_agg.base += partial_agg.reversed ? 1 : UINT64_MAX;
	add(decomposition, partial_agg, kpred_and(arena, when, zero));
}

static void add_arg_maxima(struct decomposition *decomposition, const struct expr *argument,
			   const struct expr *by)
{
	struct builder *builder = decomposition->builder;
	struct variants variants = lower_value(&builder->lowering, by);
	struct decoders decoders = decoders_of(decomposition->raw, argument);

	if (!type_is_integer(by->type)) {
		refuse(&builder->lowering, by->span, "triggers compare integers only");
		return;
	}
	LIST_EACH(variant, variants) {
		decomposition->skips_rows |= !variant->kexpr;
		for (size_t i = 0; variant->kexpr && i < decoders.count; i++) {
			struct partial_agg partial_agg = decomposition->common;

			partial_agg.kind = PARTIAL_ARG_MAXIMUM;
			partial_agg.type = by->type;
			partial_agg.value = decoders.items[i].value;
			set_direction(&partial_agg, variant->kexpr,
				      decomposition->aggregate->aggregator == AGG_ARG_MIN);
			add_arg_maximum(
				decomposition, partial_agg,
				kpred_and(builder->arena, variant->when, decoders.items[i].when));
		}
	}
}

static void add_count(struct decomposition *decomposition, const struct expr *argument)
{
	struct builder *builder = decomposition->builder;
	const struct kpred *defined = &kpred_true;

	if (argument)
		defined = lower_condition(
			&builder->lowering,
			expr_new(builder->arena, OP_IS_NULL, TYPE_SIGNED, argument, NULL), false);
	decomposition->skips_rows |= defined->kind != KPRED_TRUE;
	add_counted(decomposition, defined, NULL);
}

static void add_aggregate(struct decomposition *decomposition)
{
	const struct aggregate *aggregate = decomposition->aggregate;
	const struct pipeline *pipeline = decomposition->builder->lowering.pipeline;
	const struct expr *argument = pipeline_expr(pipeline, aggregate->argument);
	const struct function *function = aggregator_function(aggregate->aggregator);
	enum aggregate_lowering keeps = function->table_keeps;

	/* With each value as a key, the process sees which are distinct. */
	if (aggregate->distinct && keeps != TABLE_KEEPS_NOTHING)
		keeps = TABLE_KEEPS_VALUES;
	switch (keeps) {
	case TABLE_KEEPS_NOTHING:
		refuse(&decomposition->builder->lowering, aggregate->span,
		       "triggers cannot work out %s()", function->name);
		break;
	case TABLE_KEEPS_COUNT:
		add_count(decomposition, argument);
		break;
	case TABLE_KEEPS_VALUES:
		count_values(decomposition, argument,
			     "the distinct values could fill a kernel table");
		break;
	case TABLE_KEEPS_BEST_ROW:
		add_arg_maxima(decomposition, argument, pipeline_expr(pipeline, aggregate->by));
		break;
	case TABLE_KEEPS_BUCKETS:
		add_decoders(decomposition,
			     decoders_of_buckets(decomposition->raw, argument, aggregate));
		break;
	case TABLE_KEEPS_NUMBER:
		add_numbers(decomposition, argument);
	}
}

/* An interval is the difference of two readings, which says nothing of its maximum. */
static void check_intervals(struct decomposition *decomposition,
			    const struct partial_agg *partial_agg)
{
	struct builder *builder = decomposition->builder;

	if (builder->options->mode == MODE_INTERVALS && partial_agg_is_maximum(partial_agg))
		refuse(&builder->lowering, decomposition->aggregate->span,
		       "a minimum or maximum in the kernel cannot start anew for each interval");
}

struct partial_aggs partial_aggs_of(struct raw_columns *raw, const struct grouping *grouping)
{
	struct decomposition decomposition = { .raw = raw, .builder = raw->builder };
	struct lowering *lowering = &raw->builder->lowering;

	decomposition.may_add_key =
		raw->kexprs.count <= 1 && raw->builder->options->mode == MODE_ONCE;
	for (size_t i = 0; i < grouping->aggregates.count && !lowering->refusal; i++) {
		const struct aggregate *aggregate = &grouping->aggregates.items[i];
		size_t first = decomposition.partial_aggs.count;

		decomposition.aggregate = aggregate;
		decomposition.common = (struct partial_agg){ .aggregate = i, .when = &kpred_true };
		if (aggregate->filter)
			decomposition.common.when = lower_condition(
				lowering, pipeline_expr(lowering->pipeline, aggregate->filter),
				true);
		decomposition.skips_rows = decomposition.common.when->kind != KPRED_TRUE;
		add_aggregate(&decomposition);
		for (; first < decomposition.partial_aggs.count; first++) {
			decomposition.partial_aggs.items[first].covers_all_rows =
				!decomposition.skips_rows;
			check_intervals(&decomposition, &decomposition.partial_aggs.items[first]);
		}
	}
	return decomposition.partial_aggs;
}
