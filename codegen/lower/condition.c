/*
 * codegen/lower/condition.c - a SQL condition as a kernel predicate.
 *
 * A filter compares one field with a constant, and cannot calculate. So where an expression never
 * falls as its field rises, a binary search finds the range of the field that passes:
 *
 *     SELECT count(*) FROM sys_exit WHERE log2(ret) = 10
 *     sys_exit         hist:keys=common_cpu if ret > 1023 && ret < 2048
 *
 * An `int` argument of a system call is stored in 64 bits, and the upper 32 can hold anything. So
 * only the lower ones are tested:
 *
 *     SELECT count(*) FROM sys_enter_close WHERE fd = 5
 *     sys_enter_close  hist:keys=common_cpu if !(fd & 0xfffffffa) && fd & 1 && fd & 4
 *
 * SQL has three truth values and a filter has two. So a condition is lowered either for the rows
 * where it is true or for those where it is false, and NOT asks its operand for the other.
 */
#include "codegen/lower/lower.h"
#include "planner/scalar.h"

enum {
	ANY_ORDER = ORDER_LESS | ORDER_EQUAL | ORDER_GREATER,
	SEARCH_EFFORT = 4, /* for each level of an expression that a search works out many times */
};

/* Which of less, equal and greater make a comparison `wanted`. */
static unsigned orders_of(enum op op, bool wanted)
{
	return op_function(op)->orders ^ (wanted ? 0 : ANY_ORDER);
}

static unsigned mirrored(unsigned orders)
{
	return (orders & ORDER_EQUAL) | (orders & ORDER_LESS ? ORDER_GREATER : 0) |
	       (orders & ORDER_GREATER ? ORDER_LESS : 0);
}

/* A value's rank is its place among all of its type, from 0. XOR with this converts either way. */
static uint64_t rank_bias(enum type type)
{
	return type == TYPE_SIGNED ? SIGN_BIT : 0;
}

/* A comparison of `expr` with a constant, where `expr` never falls as `input` rises. */
struct monotonic {
	const struct expr *expr, *input;
	struct value constant;
};

static bool never_falls(const struct expr *expr)
{
	const struct expr *divisor;

	if (!type_is_integer(expr->type) || (expr->op != OP_LOG2 && expr->op != OP_DIVIDE) ||
	    !type_is_integer(expr->args.items[0]->type))
		return false;
	if (expr->op == OP_LOG2)
		return true;
	divisor = expr->args.items[1];
	return divisor->op == OP_CONSTANT && type_is_integer(divisor->constant.type) &&
	       divisor->constant.integer > 0 && expr->type == expr->args.items[0]->type;
}

static struct value evaluate(const struct monotonic *monotonic, const struct expr *expr,
			     uint64_t rank)
{
	struct value args[2], result = VALUE_NULL;

	if (expr == monotonic->input)
		return value_integer(expr->type, rank ^ rank_bias(expr->type));
	args[0] = evaluate(monotonic, expr->args.items[0], rank);
	args[1] = expr->args.items[expr->args.count - 1]->constant;
	scalar_apply(expr, args, &result);
	return result;
}

/* 0 for NULL, which log2 gives for the lowest inputs; then ORDER_LESS, ORDER_EQUAL and
 * ORDER_GREATER in turn. */
static unsigned order_at(const struct monotonic *monotonic, uint64_t rank)
{
	struct value value = evaluate(monotonic, monotonic->expr, rank);

	return value.type == TYPE_NULL ? 0 : scalar_order(&value, &monotonic->constant);
}

/* The first rank with `order` or a later one. The highest rank must have such a one. */
static uint64_t first_rank(const struct monotonic *monotonic, unsigned order)
{
	uint64_t low = 0, high = UINT64_MAX;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (order_at(monotonic, middle) >= order)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* The low `bits` bits of `kexpr`, flipped by `flip`, are below `bound`. */
static const struct kpred *bits_below(struct arena *arena, const struct kexpr *kexpr, unsigned bits,
				      uint64_t flip, uint64_t bound)
{
	const struct kpred *below = &kpred_false;

	if (bound >> bits)
		return &kpred_true;
	for (unsigned i = 0; i < bits; i++) {
		uint64_t mask = UINT64_C(1) << i;
		bool set = bound & mask;
		const struct kpred *clear;

		/* Where the bound has a run of zeros, one mask tests them all. */
		while (!set && i + 1 < bits && !((bound | flip) >> (i + 1) & 1))
			mask |= UINT64_C(1) << ++i;
		clear = kpred_bits(arena, kexpr, mask);
		if (!(flip & mask))
			clear = kpred_not(arena, clear);
		below = set ? kpred_or(arena, clear, below) : kpred_and(arena, clear, below);
	}
	return below;
}

static const struct kpred *bits_equal(struct arena *arena, const struct kexpr *kexpr, uint64_t mask,
				      uint64_t value)
{
	struct kpreds parts = { 0 };

	if (value & ~mask)
		return &kpred_false;
	LIST_PUSH(arena, parts, kpred_not(arena, kpred_bits(arena, kexpr, mask & ~value)));
	for (; value; value &= value - 1)
		LIST_PUSH(arena, parts, kpred_bits(arena, kexpr, value & -value));
	return kpred_all(arena, parts);
}

/*
 * A range of a narrowing cast, tested bit by bit. Working the cast out first would need a
 * synthetic event, as a filter sees only fields.
 */
static const struct kpred *narrowed_between(struct arena *arena, const struct kexpr *kexpr,
					    const struct expr *cast, uint64_t low, uint64_t high)
{
	unsigned bits = 8 * cast->size;
	uint64_t mask = (UINT64_C(1) << bits) - 1;
	uint64_t flip = cast->type == TYPE_SIGNED ? UINT64_C(1) << (bits - 1) : 0;
	uint64_t least = rank_bias(cast->type) - flip;

	if (high < least || low > least + mask)
		return &kpred_false;
	low = low > least ? low - least : 0;
	high = high - least < mask ? high - least : mask;
	if (low == high)
		return bits_equal(arena, kexpr, mask, low ^ flip);
	return kpred_and(arena, kpred_not(arena, bits_below(arena, kexpr, bits, flip, low)),
			 bits_below(arena, kexpr, bits, flip, high + 1));
}

/* The rows where `expr` has a rank from `low` to `high`. */
static const struct kpred *ranks_between(struct lowering *lowering, const struct expr *expr,
					 uint64_t low, uint64_t high)
{
	struct arena *arena = lowering->arena;
	uint64_t bias = rank_bias(expr->type);
	bool narrows = is_narrowing(expr);
	struct variants variants = lower_value(lowering, narrows ? expr->args.items[0] : expr);
	struct kpreds cases = { 0 };

	LIST_EACH(variant, variants) {
		const struct kexpr *kexpr = variant->kexpr;
		const struct kpred *inside;

		if (!kexpr)
			continue;
		if (narrows &&
		    !kexpr_equal(kexpr, kexpr_narrow(arena, kexpr, expr->size, bias != 0)))
			inside = narrowed_between(arena, kexpr, expr, low, high);
		else
			inside = kpred_between(arena, kexpr, low ^ bias, high ^ bias);
		LIST_PUSH(arena, cases, kpred_and(arena, variant->when, inside));
	}
	return kpred_any(arena, cases);
}

/* `orders` is not "less or greater", so the inputs that pass form one range. */
static const struct kpred *monotonic_kpred(struct lowering *lowering,
					   const struct monotonic *monotonic, unsigned orders)
{
	unsigned first = orders & -orders, beyond = 2U << scalar_log2(orders);
	unsigned top = order_at(monotonic, UINT64_MAX);
	uint64_t low, end;

	if (top < first)
		return &kpred_false;
	low = first_rank(monotonic, first);
	if (top < beyond)
		return ranks_between(lowering, monotonic->input, low, UINT64_MAX);
	end = first_rank(monotonic, beyond);
	return end > low ? ranks_between(lowering, monotonic->input, low, end - 1) : &kpred_false;
}

/* `expr` is `x & constant`, and is wanted equal to `value`. */
static const struct kpred *mask_kpred(struct lowering *lowering, const struct expr *expr,
				      const struct value *value)
{
	const struct expr *input = expr->args.items[0];
	uint64_t mask = expr->args.items[1]->constant.bits;
	struct value typed = value_integer(expr->type, value->bits);
	struct variants variants;
	struct kpreds cases = { 0 };

	if (value_compare(&typed, value))
		return &kpred_false;
	if (is_narrowing(input) && !(mask >> 8 * input->size))
		input = input->args.items[0];
	variants = lower_value(lowering, input);
	LIST_EACH(variant, variants)
		if (variant->kexpr)
			LIST_PUSH(lowering->arena, cases,
				  kpred_and(lowering->arena, variant->when,
					    bits_equal(lowering->arena, variant->kexpr, mask,
						       value->bits)));
	return kpred_any(lowering->arena, cases);
}

static bool is_mask(const struct expr *expr)
{
	return expr->op == OP_BIT_AND && expr->args.items[1]->op == OP_CONSTANT &&
	       type_is_integer(expr->args.items[1]->constant.type) &&
	       type_is_integer(expr->args.items[0]->type);
}

static const struct kpred *compare_number(struct lowering *lowering, const struct expr *expr,
					  unsigned orders, const struct value *constant)
{
	struct monotonic monotonic = { expr, expr, *constant };

	if (is_mask(expr) && orders == ORDER_EQUAL && type_is_integer(constant->type))
		return mask_kpred(lowering, expr, constant);
	if (is_mask(expr) && orders == ANY_ORDER)
		return compare_number(lowering, expr->args.items[0], orders, constant);
	if (orders == (ORDER_LESS | ORDER_GREATER))
		return kpred_and(lowering->arena,
				 compare_number(lowering, expr, ANY_ORDER, constant),
				 kpred_not(lowering->arena,
					   compare_number(lowering, expr, ORDER_EQUAL, constant)));
	while (never_falls(monotonic.input) && lower_spend(lowering, expr, SEARCH_EFFORT))
		monotonic.input = monotonic.input->args.items[0];
	return lowering->refusal ? &kpred_false : monotonic_kpred(lowering, &monotonic, orders);
}

/* The true difference needs 65 bits, so where it may not fit, the top bits decide first. */
static const struct kpred *less_than(struct arena *arena, const struct kexpr *a, enum type a_type,
				     const struct kexpr *b, enum type b_type)
{
	const struct kexpr *difference = kexpr_subtract(arena, a, b);
	const struct kpred *borrow = kpred_top_bit(arena, difference);
	const struct kpred *a_top = kpred_top_bit(arena, a), *b_top = kpred_top_bit(arena, b);
	const struct kpred *a_lower = a_type == TYPE_SIGNED ? a_top : kpred_not(arena, a_top);
	const struct kpred *b_upper = b_type == TYPE_SIGNED ? kpred_not(arena, b_top) : b_top;
	int64_t unused;

	if ((a_type == TYPE_SIGNED || a->low >= 0) && (b_type == TYPE_SIGNED || b->low >= 0) &&
	    !__builtin_sub_overflow(a->low, b->high, &unused) &&
	    !__builtin_sub_overflow(a->high, b->low, &unused))
		return borrow;
	if (a_type == b_type)
		return kpred_or(arena, kpred_and(arena, a_lower, b_upper),
				kpred_and(arena, kpred_or(arena, a_lower, b_upper), borrow));
	if (a_type == TYPE_SIGNED)
		return kpred_or(arena, kpred_or(arena, a_lower, b_upper), borrow);
	return kpred_and(arena, kpred_and(arena, a_lower, b_upper), borrow);
}

static const struct kpred *compare_kexprs(struct arena *arena, const struct kexpr *a,
					  enum type a_type, unsigned orders, const struct kexpr *b,
					  enum type b_type)
{
	const struct kpred *same;

	if (orders == ORDER_LESS)
		return less_than(arena, a, a_type, b, b_type);
	if (orders == ORDER_GREATER)
		return less_than(arena, b, b_type, a, a_type);
	if (orders != ORDER_EQUAL)
		return kpred_not(arena,
				 compare_kexprs(arena, a, a_type, orders ^ ANY_ORDER, b, b_type));
	same = kpred_between(arena, kexpr_subtract(arena, a, b), 0, 0);
	if (a_type == b_type || a->low >= 0 || b->low >= 0)
		return same;
	return kpred_and(arena, same, kpred_not(arena, kpred_top_bit(arena, a)));
}

static const struct kpred *compare_variants(struct lowering *lowering, const struct expr *left,
					    const struct variant *a, unsigned orders,
					    const struct expr *right, const struct variant *b)
{
	const struct kpred *same;

	if (variant_is_null(a) || variant_is_null(b))
		return &kpred_false;
	if (!a->kexpr && !b->kexpr)
		return scalar_order(&a->constant, &b->constant) & orders ? &kpred_true
									 : &kpred_false;
	if (!a->kexpr)
		return compare_variants(lowering, right, b, mirrored(orders), left, a);
	if (type_is_integer(left->type) && type_is_integer(right->type))
		return compare_kexprs(lowering->arena, a->kexpr, left->type, orders, b->kexpr,
				      right->type);
	if (b->kexpr || left->type != TYPE_TEXT ||
	    (orders != ORDER_EQUAL && orders != (ORDER_LESS | ORDER_GREATER))) {
		refuse(lowering, left->span,
		       "filters can only test whether text equals or matches a constant");
		return &kpred_false;
	}
	same = lower_text_kpred(lowering, left, OP_EQUAL, a->kexpr, b->constant.text);
	return orders == ORDER_EQUAL ? same : kpred_not(lowering->arena, same);
}

static const struct kpred *compare(struct lowering *lowering, const struct expr *left,
				   unsigned orders, const struct expr *right)
{
	struct arena *arena = lowering->arena;
	struct variants as, bs;
	struct kpreds cases = { 0 };

	if (left->op == OP_CONSTANT && right->op != OP_CONSTANT)
		return compare(lowering, right, mirrored(orders), left);
	if (right->op == OP_CONSTANT && right->constant.type == TYPE_NULL)
		return &kpred_false;
	if (right->op == OP_CONSTANT && type_is_integer(left->type))
		return compare_number(lowering, left, orders, &right->constant);
	as = lower_value(lowering, left);
	bs = lower_value(lowering, right);
	LIST_EACH(a, as)
		LIST_EACH(b, bs)
			LIST_PUSH(arena, cases,
				  kpred_and(arena, kpred_and(arena, a->when, b->when),
					    compare_variants(lowering, left, a, orders, right, b)));
	return kpred_any(arena, cases);
}

static const struct kpred *lower_match(struct lowering *lowering, const struct expr *expr,
				       bool wanted)
{
	const struct expr *pattern = expr->args.items[1];
	struct variants variants = lower_value(lowering, expr->args.items[0]);
	struct kpreds cases = { 0 };

	if (pattern->op != OP_CONSTANT || expr->args.items[0]->type == TYPE_STACK)
		refuse(lowering, expr->span, "filters match only text, with a constant pattern");
	if (lowering->refusal || pattern->constant.type != TYPE_TEXT)
		return &kpred_false;
	LIST_EACH(variant, variants) {
		struct value args[] = { variant->constant, pattern->constant }, result;
		const struct kpred *match;

		if (variant_is_null(variant))
			continue;
		if (variant->kexpr)
			match = lower_text_kpred(lowering, expr, expr->op, variant->kexpr,
						 pattern->constant.text);
		else if (scalar_apply(expr, args, &result) && scalar_is_true(&result))
			match = &kpred_true;
		else
			match = &kpred_false;
		LIST_PUSH(lowering->arena, cases,
			  kpred_and(lowering->arena, variant->when,
				    wanted ? match : kpred_not(lowering->arena, match)));
	}
	return kpred_any(lowering->arena, cases);
}

/* AND, OR and IN. */
static const struct kpred *lower_list(struct lowering *lowering, const struct expr *expr,
				      bool wanted)
{
	const struct expr *const *args = expr->args.items;
	struct kpreds parts = { 0 };
	size_t weight = 0;

	for (size_t i = expr->op == OP_IN; i < expr->args.count && !lowering->refusal; i++) {
		const struct kpred *part =
			expr->op == OP_IN
				? compare(lowering, args[0], orders_of(OP_EQUAL, wanted), args[i])
				: lower_condition(lowering, args[i], wanted);

		LIST_PUSH(lowering->arena, parts, part);
		weight += part->weight;
		if (weight > MOST_COMPARISONS)
			refuse(lowering, expr->span, "the condition is too long for a filter");
	}
	if ((expr->op == OP_AND) == wanted)
		return kpred_all(lowering->arena, parts);
	return kpred_any(lowering->arena, parts);
}

static const struct kpred *lower_is_null(struct lowering *lowering, const struct expr *expr,
					 bool wanted)
{
	struct value zero = value_integer(TYPE_SIGNED, 0);
	const struct kpred *defined =
		type_is_integer(expr->type)
			? compare_number(lowering, expr, ANY_ORDER, &zero)
			: variants_defined(lowering->arena, lower_value(lowering, expr));

	return wanted ? kpred_not(lowering->arena, defined) : defined;
}

static const struct kpred *lower_any_condition(struct lowering *lowering, const struct expr *expr,
					       bool wanted)
{
	const struct expr *const *args = expr->args.items;

	if (op_function(expr->op)->orders)
		return compare(lowering, args[0], orders_of(expr->op, wanted), args[1]);
	if (expr->op == OP_AND || expr->op == OP_OR || expr->op == OP_IN)
		return lower_list(lowering, expr, wanted);
	if (expr->op == OP_NOT)
		return lower_condition(lowering, args[0], !wanted);
	if (expr->op == OP_IS_NULL)
		return lower_is_null(lowering, args[0], wanted);
	if (expr->op == OP_LIKE || expr->op == OP_GLOB)
		return lower_match(lowering, expr, wanted);
	if (op_is_condition(expr->op))
		refuse(lowering, expr->span, "filters cannot test %s", op_name(expr->op));
	/* Any other value is true where it is not 0. */
	return compare(lowering, expr, orders_of(OP_NOT_EQUAL, wanted),
		       expr_constant(lowering->arena, value_integer(TYPE_SIGNED, 0)));
}

/* A test of a probe's `func` can be tried on every site now, and becomes a list of sites. */
static const struct expr *expand_pick(struct arena *arena, const struct expr *expr, bool wanted)
{
	const struct expr *pick = expr->args.count ? expr->args.items[0] : NULL;
	struct value *values, result;
	struct expr *among;

	if (!pick || pick->op != OP_PICK || !op_is_condition(expr->op))
		return NULL;
	values = NEW_ARRAY(arena, struct value, expr->args.count);
	for (size_t i = 1; i < expr->args.count; i++) {
		if (expr->args.items[i]->op != OP_CONSTANT)
			return NULL;
		values[i] = expr->args.items[i]->constant;
	}
	among = expr_new(arena, OP_IN, TYPE_SIGNED, pick->args.items[0], NULL);
	for (size_t i = 1; i < pick->args.count; i++) {
		values[0] = pick->args.items[i]->constant;
		if (scalar_apply(expr, values, &result) && result.type != TYPE_NULL &&
		    scalar_is_true(&result) == wanted)
			LIST_PUSH(arena, among->args,
				  expr_constant(arena, value_integer(TYPE_SIGNED, i - 1)));
	}
	return among;
}

const struct kpred *lower_condition(struct lowering *lowering, const struct expr *expr, bool wanted)
{
	const struct expr *sites;
	const struct kpred *kpred;

	if (lowering->refusal)
		return &kpred_false;
	sites = expand_pick(lowering->arena, expr, wanted);
	kpred = sites ? lower_list(lowering, sites, true)
		      : lower_any_condition(lowering, expr, wanted);
	if (kpred->weight > MOST_COMPARISONS)
		refuse(lowering, expr->span, "the condition is too long for a filter");
	return lowering->refusal ? &kpred_false : kpred;
}
