/*
 * codegen/aggregate/decoder.c - the kernel stores a raw value, and the process decodes it.
 *
 *     SELECT histogram(bytes_req) FROM kmalloc
 *
 *     P_row_1  hist:keys=value_3.log2 if bytes_req_2 <= 9223372036854775807
 *     P_row_1  hist:keys=common_cpu if bytes_req_2 > 9223372036854775807
 *
 * value_3 is bytes_req + 1, as the kernel's log2 rounds up. The bucket has two decoders. For the
 * first filter it is 1 << (N - 1), where N is the raw column value_3.log2. For the second, where
 * not every kernel's log2 is right, it is the constant 2^63.
 */
#include "codegen/aggregate/decoder.h"

#include "codegen/rules/rules.h"

enum {
	MOST_DECODERS = 48,
	MOST_RAW_COLUMNS = 1024, /* more than all of a query's tables can hold */
	/* Percentiles take a trigger for each range of values, and count the rest one by one. */
	FIRST_RANGE_BITS = 9,
	NEAR_RANGE_BITS = 3, /* 448 buckets a group, up to about a minute in nanoseconds */
	NEAR_BITS = 36,
	FAR_RANGE_BITS = 7,
	NARROW_LOG2_BITS = 31, /* a 32-bit kernel's log2 is right up to 2^31 */
};

const struct expr *decode_number(struct arena *arena, uint64_t bits)
{
	return expr_constant(arena, value_integer(TYPE_UNSIGNED, bits));
}

const struct expr *decode_with(struct arena *arena, enum op op, const struct expr *a, uint64_t b)
{
	if (!b && (op == OP_ADD || op == OP_SHIFT_RIGHT))
		return a;
	return expr_new(arena, op, TYPE_UNSIGNED, a, decode_number(arena, b));
}

const struct expr *decode_halves(struct arena *arena, const struct expr *low,
				 const struct expr *high)
{
	return expr_new(arena, OP_ADD, TYPE_UNSIGNED, low,
			decode_with(arena, OP_SHIFT_LEFT, high, 32));
}

const struct expr *decode_as(struct arena *arena, const struct expr *bits, enum type type)
{
	struct expr *cast;

	if (bits->type == type || !type_is_integer(type))
		return bits;
	cast = expr_new(arena, OP_CAST, type, bits, NULL);
	cast->size = 8;
	return cast;
}

const struct expr *raw_column(struct raw_columns *raw, const struct kexpr *kexpr)
{
	struct arena *arena = raw->builder->arena;
	size_t index = raw->kexprs.count;

	if (kexpr->op == KEXPR_CONSTANT)
		return decode_number(arena, kexpr->constant);
	/* From the end: the keys come first, and it is the aggregates that repeat. */
	while (index && !kexpr_equal(raw->kexprs.items[index - 1], kexpr))
		index--;
	index = index ? index - 1 : raw->kexprs.count;
	if (index == MOST_RAW_COLUMNS)
		refuse(&raw->builder->lowering, NO_SPAN, "it would take too many triggers");
	if (index == raw->kexprs.count)
		LIST_PUSH(arena, raw->kexprs, kexpr);
	/* Packing goes by a raw column's bounds, which must hold wherever it is used. */
	if (kexpr->low < raw->kexprs.items[index]->low ||
	    kexpr->high > raw->kexprs.items[index]->high) {
		struct kexpr *wider = arena_copy(arena, raw->kexprs.items[index], sizeof(*wider));

		wider->low = kexpr->low < wider->low ? kexpr->low : wider->low;
		wider->high = kexpr->high > wider->high ? kexpr->high : wider->high;
		raw->kexprs.items[index] = wider;
	}
	return expr_column(arena, index,
			   kexpr_is_number(kexpr) ? TYPE_UNSIGNED : kexpr->leaf->type);
}

static void add(struct raw_columns *raw, struct decoders *decoders, const struct kpred *when,
		const struct expr *value)
{
	if (when->kind == KPRED_FALSE)
		return;
	if (decoders->count < MOST_DECODERS)
		LIST_PUSH(raw->builder->arena, *decoders, (struct decoder){ when, value });
	else
		refuse(&raw->builder->lowering, value->span, "it would take too many triggers");
}

static const struct expr *modified(struct raw_columns *raw, enum kexpr_op op,
				   const struct kexpr *kexpr, uint64_t width)
{
	struct arena *arena = raw->builder->arena;

	return raw_column(raw, kexpr_node(arena, op, kexpr_node(arena, KEXPR_FIELD, kexpr, NULL, 0),
					  NULL, width));
}

static bool has_wide_modifiers(const struct raw_columns *raw)
{
	const struct facts *facts = &raw->builder->catalog->facts;

	return fact_holds(facts, FACT_WIDE_FIELDS) && fact_holds(facts, FACT_WIDE_BUCKETS);
}

/* `kexpr` rounded down to a multiple of `width`, behind a filter under which it is `within`. */
static const struct expr *bucket(struct raw_columns *raw, const struct kexpr *kexpr,
				 const struct kexpr *within, uint64_t width)
{
	struct arena *arena = raw->builder->arena;
	const struct kexpr *divisor = kexpr_constant(arena, width);

	if ((kexpr_fits(within, 0, UINT32_MAX) && width <= UINT32_MAX) || has_wide_modifiers(raw))
		return modified(raw, KEXPR_BUCKET, kexpr, width);
	return decode_with(arena, OP_MULTIPLY,
			   raw_column(raw, kexpr_divide(arena, within, divisor)), width);
}

/* The power of two at or below a value, from the log2 of what is left of it after `shift`. */
static const struct expr *power_of(struct raw_columns *raw, const struct kexpr *kexpr,
				   unsigned shift)
{
	struct arena *arena = raw->builder->arena;
	const struct kexpr *rest = kexpr_shift_right(arena, kexpr, shift);
	const struct expr *bits = modified(raw, KEXPR_LOG2, kexpr_offset(arena, rest, 1), 0);

	return expr_new(arena, OP_SHIFT_LEFT, TYPE_UNSIGNED,
			decode_number(arena, UINT64_C(1) << shift),
			expr_new(arena, OP_SUBTRACT, TYPE_SIGNED, bits, decode_number(arena, 1)));
}

/* Each 31 bits of the value get a trigger, and so do the two bits that are left. */
static void add_narrow_powers(struct raw_columns *raw, struct decoders *decoders,
			      const struct variant *variant, enum type type)
{
	static const unsigned edges[] = { 0, NARROW_LOG2_BITS, 2 * NARROW_LOG2_BITS, 63, 64 };
	struct arena *arena = raw->builder->arena;

	for (size_t i = 0; i + 1 < ARRAY_SIZE(edges); i++) {
		uint64_t low = i ? UINT64_C(1) << edges[i] : 0,
			 high = UINT64_MAX >> (64 - edges[i + 1]);
		const struct kpred *range = kpred_between(arena, variant->kexpr, low, high);
		const struct expr *power = edges[i + 1] - edges[i] == 1
						   ? decode_number(arena, low)
						   : power_of(raw, variant->kexpr, edges[i]);

		add(raw, decoders, kpred_and(arena, variant->when, range),
		    decode_as(arena, power, type));
	}
}

/*
 * The power of two at or below the value, or 0. The kernel's log2 rounds up, which adding 1 makes
 * up for, and not every kernel gets it right above 2^63.
 */
static void add_powers(struct raw_columns *raw, struct decoders *decoders,
		       const struct variant *variant, enum type type)
{
	struct arena *arena = raw->builder->arena;
	const struct kexpr *kexpr = variant->kexpr;
	const struct kpred *top = kexpr->is_latency ? &kpred_false : kpred_top_bit(arena, kexpr);

	if (!kexpr_fits(kexpr, 0, INT32_MAX) && !has_wide_modifiers(raw)) {
		add_narrow_powers(raw, decoders, variant, type);
		return;
	}
	add(raw, decoders, kpred_and(arena, variant->when, kpred_not(arena, top)),
	    decode_as(arena, power_of(raw, kexpr, 0), type));
	add(raw, decoders, kpred_and(arena, variant->when, top),
	    decode_as(arena, decode_number(arena, SIGN_BIT), type));
}

/* The kernel's buckets are unsigned. -1 - x mirrors the negative ones onto them. */
static void add_widths(struct raw_columns *raw, struct decoders *decoders,
		       const struct variant *variant, enum type type, uint64_t width)
{
	struct arena *arena = raw->builder->arena;
	const struct kexpr *kexpr = variant->kexpr;
	const struct kpred *negative =
		can_be_negative(kexpr, type) ? kpred_top_bit(arena, kexpr) : &kpred_false;
	const struct kexpr *mirror =
		kexpr_subtract(arena, kexpr_constant(arena, UINT64_MAX), kexpr);
	const struct kexpr *positive =
		type == TYPE_SIGNED ? kexpr_within(arena, kexpr, 0, INT64_MAX) : kexpr;

	add(raw, decoders, kpred_and(arena, variant->when, kpred_not(arena, negative)),
	    decode_as(arena, bucket(raw, kexpr, positive, width), type));
	if (negative->kind == KPRED_FALSE)
		return;
	add(raw, decoders, kpred_and(arena, variant->when, negative),
	    expr_new(arena, OP_SUBTRACT, TYPE_SIGNED, decode_number(arena, UINT64_MAX),
		     bucket(raw, mirror, kexpr_within(arena, mirror, 0, INT64_MAX), width)));
}

/* Each range has the width of its lowest percentile bucket, so none straddles two of those. */
static void add_ranges(struct raw_columns *raw, struct decoders *decoders,
		       const struct variant *variant, enum type type)
{
	struct arena *arena = raw->builder->arena;
	const struct kexpr *kexpr = variant->kexpr;
	uint64_t top = type == TYPE_SIGNED ? INT64_MAX : UINT64_MAX;
	const struct kpred *ranged =
		kpred_between(arena, kexpr, UINT64_C(1) << FIRST_RANGE_BITS, top);

	add(raw, decoders, kpred_and(arena, variant->when, kpred_not(arena, ranged)),
	    decode_as(arena, raw_column(raw, kexpr), type));
	for (unsigned bits = FIRST_RANGE_BITS, next; bits < 64; bits = next) {
		uint64_t low = UINT64_C(1) << bits, high;
		const struct kexpr *within;
		const struct kpred *range;

		next = bits + (bits < NEAR_BITS ? NEAR_RANGE_BITS : FAR_RANGE_BITS);
		if (bits == NEAR_BITS && rule_long_latency(raw->builder, kexpr))
			next = 64;
		high = next < 64 ? (UINT64_C(1) << next) - 1 : top;
		range = kpred_between(arena, kexpr, low, high);
		within = high > INT64_MAX ? kexpr
					  : kexpr_within(arena, kexpr, (int64_t)low, (int64_t)high);
		if (range->kind != KPRED_FALSE)
			add(raw, decoders, kpred_and(arena, variant->when, range),
			    decode_as(arena, bucket(raw, within, within, low >> PERCENTILE_BITS),
				      type));
	}
}

static const struct expr *exact_value(struct raw_columns *raw, const struct variant *variant,
				      enum type type)
{
	struct arena *arena = raw->builder->arena;

	return variant->kexpr ? decode_as(arena, raw_column(raw, variant->kexpr), type)
			      : expr_constant(arena, variant->constant);
}

/* With no `aggregate`, the buckets are the powers of two. */
static struct decoders bucket_decoders(struct raw_columns *raw, struct variants variants,
				       enum type type, const struct aggregate *aggregate)
{
	struct decoders decoders = { 0 };

	LIST_EACH(variant, variants) {
		if (!variant->kexpr || variant->kexpr->op == KEXPR_CONSTANT)
			add(raw, &decoders, variant->when, exact_value(raw, variant, type));
		else if (aggregate && aggregate->aggregator != AGG_HISTOGRAM)
			add_ranges(raw, &decoders, variant, type);
		else if (aggregate && aggregate->width > 1)
			add_widths(raw, &decoders, variant, type, aggregate->width);
		else if (aggregate && aggregate->width)
			add(raw, &decoders, variant->when, exact_value(raw, variant, type));
		else
			add_powers(raw, &decoders, variant, type);
	}
	return decoders;
}

struct decoders decoders_product(struct raw_columns *raw, const struct decoders *lists,
				 size_t count, const struct expr *like)
{
	struct arena *arena = raw->builder->arena;
	size_t *picks = NEW_ARRAY(arena, size_t, count + 1);
	struct decoders product = { 0 };
	size_t ways = 1;

	for (size_t i = 0; i < count && ways <= MOST_EFFORT; i++)
		ways *= lists[i].count;
	if (ways > MOST_EFFORT)
		refuse(&raw->builder->lowering, like->span, "it would take too many triggers");
	for (; ways && !raw->builder->lowering.refusal; ways--) {
		struct expr *value = arena_copy(arena, like, sizeof(*value));
		const struct kpred *when = &kpred_true;

		value->args = (struct exprs){ 0 };
		for (size_t i = 0; i < count; i++) {
			when = kpred_and(arena, when, lists[i].items[picks[i]].when);
			LIST_PUSH(arena, value->args, lists[i].items[picks[i]].value);
		}
		add(raw, &product, when, value);
		for (size_t i = 0; i < count && ++picks[i] == lists[i].count; i++)
			picks[i] = 0;
	}
	return product;
}

bool decoder_is_bounded(const struct raw_columns *raw, const struct expr *value, const bool *except)
{
	LIST_EACH(arg, value->args)
		if (!decoder_is_bounded(raw, *arg, except))
			return false;
	return value->op != OP_COLUMN || (except && except[value->column]) ||
	       kexpr_is_bounded(raw->builder, raw->kexprs.items[value->column]);
}

/* Grouping by the arguments gives no more groups than grouping by the result would. */
static bool keeps_values_apart(const struct expr *expr)
{
	size_t varying = 0;

	LIST_EACH(arg, expr->args)
		varying += (*arg)->op != OP_CONSTANT;
	if (expr->op == OP_INET6)
		return true;
	if (expr->op == OP_CAST)
		return !type_is_integer(expr->type);
	return varying == 1 && (op_function(expr->op)->one_to_one ||
				(expr->op == OP_DIVIDE && expr->type == TYPE_REAL));
}

/* The upper bits of a system call's argument are nearly always alike. */
static bool is_declared_cast(const struct pipeline *pipeline, const struct expr *expr)
{
	const struct leaf *leaf =
		expr->op == OP_CAST ? pipeline_leaf(pipeline, expr->args.items[0]) : NULL;

	return leaf && type_is_integer(leaf->type) && leaf->field &&
	       leaf->field->value_size == expr->size;
}

/* The kernel tells the arguments apart, and the process applies the operator to them. */
static struct decoders decoders_of_arguments(struct raw_columns *raw, const struct expr *expr)
{
	struct builder *builder = raw->builder;
	struct decoders *lists = NEW_ARRAY(builder->arena, struct decoders, expr->args.count);

	for (size_t i = 0; i < expr->args.count; i++) {
		const struct expr *arg = expr->args.items[i];

		lists[i] = decoders_of(raw, arg);
		/* A naming function needs its argument's kind, which a raw column lacks. */
		LIST_EACH(decoder, lists[i]) {
			struct expr *named = expr_new(builder->arena, OP_COALESCE, arg->type,
						      decoder->value, NULL);

			named->symbols = arg->symbols;
			named->kind = arg->kind;
			decoder->value = named;
		}
	}
	return decoders_product(raw, lists, expr->args.count, expr);
}

static bool reads_text_column(const struct expr *value)
{
	LIST_EACH(arg, value->args)
		if (reads_text_column(*arg))
			return true;
	return value->op == OP_COLUMN && !type_is_integer(value->type);
}

/* A table's text is cut and has lost its trailing spaces, which length() and its like would see. */
static bool needs_whole_text(const struct expr *value)
{
	const struct function *function = op_function(value->op);

	return (function->folds_text || function->rewrite ||
		(function->takes[0] == TAKES_TEXT && function->lowering == LOWER_NONE)) &&
	       reads_text_column(value);
}

/* `failed` says why the kernel cannot work `expr` out itself. */
static struct decoders decoders_otherwise(struct raw_columns *raw, const struct expr *expr,
					  const struct lowering *failed)
{
	struct builder *builder = raw->builder;
	struct decoders decoders = { 0 };
	bool fits = expr->args.count && expr->op != OP_IN_SCOPE;

	if (fits)
		decoders = decoders_of_arguments(raw, expr);
	LIST_EACH(decoder, decoders)
		fits &= !needs_whole_text(decoder->value) &&
			(builder->engine == ENGINE_KERNEL || keeps_values_apart(expr) ||
			 decoder_is_bounded(raw, decoder->value, NULL));
	if (!fits)
		refuse(&builder->lowering, failed->refusal_span, "%s", failed->refusal);
	return decoders;
}

static bool try_lowering(struct raw_columns *raw, const struct expr *expr, struct lowering *attempt,
			 struct variants *variants)
{
	*attempt = raw->builder->lowering;
	*variants = lower_value(attempt, expr);
	raw->builder->lowering.effort = attempt->effort;
	return !attempt->refusal;
}

struct decoders decoders_of(struct raw_columns *raw, const struct expr *expr)
{
	struct builder *builder = raw->builder;
	struct decoders decoders = { 0 };
	struct variants variants;
	struct lowering attempt;

	if (builder->lowering.refusal)
		return decoders;
	if (expr->op == OP_CONSTANT) {
		add(raw, &decoders, &kpred_true, expr);
		return decoders;
	}
	if (is_declared_cast(builder->lowering.pipeline, expr))
		return decoders_of_arguments(raw, expr);
	if (expr->op == OP_LOG2 && type_is_integer(expr->args.items[0]->type) &&
	    try_lowering(raw, expr->args.items[0], &attempt, &variants)) {
		decoders = bucket_decoders(raw, variants, expr->args.items[0]->type, NULL);
		return decoders_product(raw, &decoders, 1, expr);
	}
	if (!try_lowering(raw, expr, &attempt, &variants))
		return decoders_otherwise(raw, expr, &attempt);
	LIST_EACH(variant, variants)
		add(raw, &decoders, variant->when, exact_value(raw, variant, expr->type));
	return decoders;
}

struct decoders decoders_of_buckets(struct raw_columns *raw, const struct expr *argument,
				    const struct aggregate *aggregate)
{
	struct variants variants;
	struct lowering attempt;
	struct decoders decoders;

	if (try_lowering(raw, argument, &attempt, &variants))
		return bucket_decoders(raw, variants, argument->type, aggregate);
	decoders = decoders_of(raw, argument);
	LIST_EACH(decoder, decoders)
		if (!decoder_is_bounded(raw, decoder->value, NULL))
			refuse(&raw->builder->lowering, attempt.refusal_span, "%s",
			       attempt.refusal);
	return decoders;
}
