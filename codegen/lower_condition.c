/* codegen/lower_condition.c - conditions as tests. */
#include "codegen/lower.h"
#include "planner/scalar.h"

bool op_is_condition(enum op op)
{
	return op >= OP_EQUAL && op <= OP_GLOB;
}

/* Which of less, equal and greater a comparison lets through. */
enum {
	LESS = 1,
	EQUAL = 2,
	GREATER = 4,
	ANY_ORDER = LESS | EQUAL | GREATER,
};

static unsigned orders_of(enum op op, bool wanted)
{
	static const unsigned orders[] = {
		[OP_EQUAL] = EQUAL,	[OP_NOT_EQUAL] = LESS | GREATER,
		[OP_LESS] = LESS,	[OP_LESS_EQUAL] = LESS | EQUAL,
		[OP_GREATER] = GREATER, [OP_GREATER_EQUAL] = GREATER | EQUAL,
	};

	return wanted ? orders[op] : orders[op] ^ ANY_ORDER;
}

static unsigned mirrored(unsigned orders)
{
	return (orders & EQUAL) | (orders & LESS ? GREATER : 0) | (orders & GREATER ? LESS : 0);
}

static unsigned order_of(const struct value *a, const struct value *b)
{
	int order = value_compare(a, b);

	if (!order)
		return EQUAL;
	return order < 0 ? LESS : GREATER;
}

/* A rank numbers a type's values from its least, so that both types order as unsigned. */
static uint64_t rank_bias(enum type type)
{
	return type == TYPE_SIGNED ? SIGN_BIT : 0;
}

/* A comparison of `expr` with a constant, where `expr` never falls as `input` rises. */
struct slope {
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

static struct value evaluate(const struct slope *slope, const struct expr *expr, uint64_t rank)
{
	struct value args[2], result = VALUE_NULL;

	if (expr == slope->input)
		return value_integer(expr->type, rank ^ rank_bias(expr->type));
	args[0] = evaluate(slope, expr->args.items[0], rank);
	args[1] = expr->args.items[expr->args.count - 1]->constant;
	scalar_apply(expr, args, &result);
	return result;
}

/* 0 for NULL, which log2 gives for the lowest inputs; then LESS, EQUAL and GREATER in turn. */
static unsigned order_at(const struct slope *slope, uint64_t rank)
{
	struct value value = evaluate(slope, slope->expr, rank);

	return value.type == TYPE_NULL ? 0 : order_of(&value, &slope->constant);
}

/* The first rank with `order` or a later one. The highest rank must have such a one. */
static uint64_t first_rank(const struct slope *slope, unsigned order)
{
	uint64_t low = 0, high = UINT64_MAX;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		if (order_at(slope, middle) >= order)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* The low `bits` bits of `term`, flipped by `flip`, are below `bound`. */
static const struct test *bits_below(struct arena *arena, const struct term *term, unsigned bits,
				     uint64_t flip, uint64_t bound)
{
	const struct test *below = &test_false;

	if (bound >> bits)
		return &test_true;
	for (unsigned i = 0; i < bits; i++) {
		uint64_t mask = UINT64_C(1) << i;
		bool set = bound & mask;
		const struct test *clear;

		/* The zeros of a run must all be matched, which one mask tests. */
		while (!set && i + 1 < bits && !((bound | flip) >> (i + 1) & 1))
			mask |= UINT64_C(1) << ++i;
		clear = test_bits(arena, term, mask);
		if (!(flip & mask))
			clear = test_not(arena, clear);
		below = set ? test_or(arena, clear, below) : test_and(arena, clear, below);
	}
	return below;
}

static const struct test *bits_equal(struct arena *arena, const struct term *term, uint64_t mask,
				     uint64_t value)
{
	struct tests parts = { 0 };

	if (value & ~mask)
		return &test_false;
	LIST_PUSH(arena, parts, test_not(arena, test_bits(arena, term, mask & ~value)));
	for (; value; value &= value - 1)
		LIST_PUSH(arena, parts, test_bits(arena, term, value & -value));
	return test_all(arena, parts);
}

/*
 * A filter cannot cut a field short, but it can test bits one by one. That spares a system
 * call's narrow argument, whose upper bits can hold anything, a synthetic event.
 */
static const struct test *narrowed_between(struct arena *arena, const struct term *term,
					   const struct expr *cast, uint64_t low, uint64_t high)
{
	unsigned bits = 8 * cast->size;
	uint64_t mask = (UINT64_C(1) << bits) - 1;
	uint64_t flip = cast->type == TYPE_SIGNED ? UINT64_C(1) << (bits - 1) : 0;
	uint64_t least = rank_bias(cast->type) - flip;

	if (high < least || low > least + mask)
		return &test_false;
	low = low > least ? low - least : 0;
	high = high - least < mask ? high - least : mask;
	if (low == high)
		return bits_equal(arena, term, mask, low ^ flip);
	return test_and(arena, test_not(arena, bits_below(arena, term, bits, flip, low)),
			bits_below(arena, term, bits, flip, high + 1));
}

static bool is_narrowing(const struct expr *expr)
{
	return expr->op == OP_CAST && type_is_integer(expr->type) && expr->size && expr->size < 8 &&
	       type_is_integer(expr->args.items[0]->type);
}

/* The rows where `expr` has a rank from `low` to `high`. */
static const struct test *ranks_between(struct lowering *lowering, const struct expr *expr,
					uint64_t low, uint64_t high)
{
	struct arena *arena = lowering->arena;
	uint64_t bias = rank_bias(expr->type);
	bool narrows = is_narrowing(expr);
	struct variants variants = lower_value(lowering, narrows ? expr->args.items[0] : expr);
	struct tests cases = { 0 };

	LIST_EACH(variant, variants) {
		const struct term *term = variant->term;
		const struct test *inside;

		if (!term)
			continue;
		if (narrows && !term_equal(term, term_narrow(arena, term, expr->size, bias != 0)))
			inside = narrowed_between(arena, term, expr, low, high);
		else
			inside = test_between(arena, term, low ^ bias, high ^ bias);
		LIST_PUSH(arena, cases, test_and(arena, variant->when, inside));
	}
	return test_any(arena, cases);
}

/* `orders` are next to each other. */
static const struct test *slope_test(struct lowering *lowering, const struct slope *slope,
				     unsigned orders)
{
	unsigned first = orders & -orders, beyond = 2U << scalar_log2(orders);
	unsigned top = order_at(slope, UINT64_MAX);
	uint64_t low, end;

	if (top < first)
		return &test_false;
	low = first_rank(slope, first);
	if (top < beyond)
		return ranks_between(lowering, slope->input, low, UINT64_MAX);
	end = first_rank(slope, beyond);
	return end > low ? ranks_between(lowering, slope->input, low, end - 1) : &test_false;
}

/* `expr` is `x & constant`, and is wanted equal to `value`. */
static const struct test *mask_test(struct lowering *lowering, const struct expr *expr,
				    const struct value *value)
{
	const struct expr *input = expr->args.items[0];
	uint64_t mask = expr->args.items[1]->constant.bits;
	struct value typed = value_integer(expr->type, value->bits);
	struct variants variants;
	struct tests cases = { 0 };

	if (value_compare(&typed, value))
		return &test_false;
	if (is_narrowing(input) && !(mask >> 8 * input->size))
		input = input->args.items[0];
	variants = lower_value(lowering, input);
	LIST_EACH(variant, variants)
		if (variant->term)
			LIST_PUSH(lowering->arena, cases,
				  test_and(lowering->arena, variant->when,
					   bits_equal(lowering->arena, variant->term, mask,
						      value->bits)));
	return test_any(lowering->arena, cases);
}

static bool is_mask(const struct expr *expr)
{
	return expr->op == OP_BIT_AND && expr->args.items[1]->op == OP_CONSTANT &&
	       type_is_integer(expr->args.items[1]->constant.type) &&
	       type_is_integer(expr->args.items[0]->type);
}

static const struct test *compare_number(struct lowering *lowering, const struct expr *expr,
					 unsigned orders, const struct value *constant)
{
	struct slope slope = { expr, expr, *constant };

	if (is_mask(expr) && orders == EQUAL && type_is_integer(constant->type))
		return mask_test(lowering, expr, constant);
	if (is_mask(expr) && orders == ANY_ORDER)
		return compare_number(lowering, expr->args.items[0], orders, constant);
	if (orders == (LESS | GREATER))
		return test_and(
			lowering->arena, compare_number(lowering, expr, ANY_ORDER, constant),
			test_not(lowering->arena, compare_number(lowering, expr, EQUAL, constant)));
	while (never_falls(slope.input))
		slope.input = slope.input->args.items[0];
	return slope_test(lowering, &slope, orders);
}

/* The true difference needs 65 bits, so where it may not fit, the top bits decide first. */
static const struct test *less_than(struct arena *arena, const struct term *a, enum type a_type,
				    const struct term *b, enum type b_type)
{
	const struct term *difference = term_subtract(arena, a, b);
	const struct test *borrow = test_top_bit(arena, difference);
	const struct test *a_top = test_top_bit(arena, a), *b_top = test_top_bit(arena, b);
	const struct test *a_lower = a_type == TYPE_SIGNED ? a_top : test_not(arena, a_top);
	const struct test *b_upper = b_type == TYPE_SIGNED ? test_not(arena, b_top) : b_top;
	int64_t unused;

	if ((a_type == TYPE_SIGNED || a->low >= 0) && (b_type == TYPE_SIGNED || b->low >= 0) &&
	    !__builtin_sub_overflow(a->low, b->high, &unused) &&
	    !__builtin_sub_overflow(a->high, b->low, &unused))
		return borrow;
	if (a_type == b_type)
		return test_or(arena, test_and(arena, a_lower, b_upper),
			       test_and(arena, test_or(arena, a_lower, b_upper), borrow));
	if (a_type == TYPE_SIGNED)
		return test_or(arena, test_or(arena, a_lower, b_upper), borrow);
	return test_and(arena, test_and(arena, a_lower, b_upper), borrow);
}

static const struct test *compare_terms(struct arena *arena, const struct term *a, enum type a_type,
					unsigned orders, const struct term *b, enum type b_type)
{
	const struct test *same;

	if (orders == LESS)
		return less_than(arena, a, a_type, b, b_type);
	if (orders == GREATER)
		return less_than(arena, b, b_type, a, a_type);
	if (orders != EQUAL)
		return test_not(arena,
				compare_terms(arena, a, a_type, orders ^ ANY_ORDER, b, b_type));
	same = test_between(arena, term_subtract(arena, a, b), 0, 0);
	if (a_type == b_type || a->low >= 0 || b->low >= 0)
		return same;
	return test_and(arena, same, test_not(arena, test_top_bit(arena, a)));
}

static const struct test *compare_variants(struct lowering *lowering, const struct expr *left,
					   const struct variant *a, unsigned orders,
					   const struct expr *right, const struct variant *b)
{
	const struct test *same;

	if (variant_is_null(a) || variant_is_null(b))
		return &test_false;
	if (!a->term && !b->term)
		return order_of(&a->constant, &b->constant) & orders ? &test_true : &test_false;
	if (!a->term)
		return compare_variants(lowering, right, b, mirrored(orders), left, a);
	if (type_is_integer(left->type) && type_is_integer(right->type))
		return compare_terms(lowering->arena, a->term, left->type, orders, b->term,
				     right->type);
	if (b->term || left->type != TYPE_TEXT || (orders != EQUAL && orders != (LESS | GREATER))) {
		refuse(lowering, left->span,
		       "filters can only test whether text equals or matches a constant");
		return &test_false;
	}
	same = lower_text_test(lowering, left, OP_EQUAL, a->term, b->constant.text);
	return orders == EQUAL ? same : test_not(lowering->arena, same);
}

static const struct test *compare(struct lowering *lowering, const struct expr *left,
				  unsigned orders, const struct expr *right)
{
	struct arena *arena = lowering->arena;
	struct variants as, bs;
	struct tests cases = { 0 };

	if (left->op == OP_CONSTANT && right->op != OP_CONSTANT)
		return compare(lowering, right, mirrored(orders), left);
	if (right->op == OP_CONSTANT && right->constant.type == TYPE_NULL)
		return &test_false;
	if (right->op == OP_CONSTANT && type_is_integer(left->type))
		return compare_number(lowering, left, orders, &right->constant);
	as = lower_value(lowering, left);
	bs = lower_value(lowering, right);
	LIST_EACH(a, as)
		LIST_EACH(b, bs)
			LIST_PUSH(arena, cases,
				  test_and(arena, test_and(arena, a->when, b->when),
					   compare_variants(lowering, left, a, orders, right, b)));
	return test_any(arena, cases);
}

static const struct test *lower_match(struct lowering *lowering, const struct expr *expr,
				      bool wanted)
{
	const struct expr *pattern = expr->args.items[1];
	struct variants variants = lower_value(lowering, expr->args.items[0]);
	struct tests cases = { 0 };

	if (pattern->op != OP_CONSTANT || expr->args.items[0]->type == TYPE_STACK)
		refuse(lowering, expr->span, "filters match only text, with a constant pattern");
	if (lowering->refusal || pattern->constant.type != TYPE_TEXT)
		return &test_false;
	LIST_EACH(variant, variants) {
		struct value args[] = { variant->constant, pattern->constant }, result;
		const struct test *match;

		if (variant_is_null(variant))
			continue;
		if (variant->term)
			match = lower_text_test(lowering, expr, expr->op, variant->term,
						pattern->constant.text);
		else if (scalar_apply(expr, args, &result) && scalar_is_true(&result))
			match = &test_true;
		else
			match = &test_false;
		LIST_PUSH(lowering->arena, cases,
			  test_and(lowering->arena, variant->when,
				   wanted ? match : test_not(lowering->arena, match)));
	}
	return test_any(lowering->arena, cases);
}

/* AND, OR and IN. */
static const struct test *lower_list(struct lowering *lowering, const struct expr *expr,
				     bool wanted)
{
	const struct expr *const *args = expr->args.items;
	struct tests parts = { 0 };
	size_t weight = 0;

	for (size_t i = expr->op == OP_IN; i < expr->args.count && !lowering->refusal; i++) {
		const struct test *part =
			expr->op == OP_IN
				? compare(lowering, args[0], orders_of(OP_EQUAL, wanted), args[i])
				: lower_condition(lowering, args[i], wanted);

		LIST_PUSH(lowering->arena, parts, part);
		weight += part->weight;
		if (weight > MOST_COMPARISONS)
			refuse(lowering, expr->span, "the condition is too long for a filter");
	}
	if ((expr->op == OP_AND) == wanted)
		return test_all(lowering->arena, parts);
	return test_any(lowering->arena, parts);
}

static const struct test *lower_is_null(struct lowering *lowering, const struct expr *expr,
					bool wanted)
{
	struct value zero = value_integer(TYPE_SIGNED, 0);
	const struct test *defined =
		type_is_integer(expr->type)
			? compare_number(lowering, expr, ANY_ORDER, &zero)
			: variants_defined(lowering->arena, lower_value(lowering, expr));

	return wanted ? test_not(lowering->arena, defined) : defined;
}

static const struct test *lower_any_condition(struct lowering *lowering, const struct expr *expr,
					      bool wanted)
{
	const struct expr *const *args = expr->args.items;

	switch (expr->op) {
	case OP_AND:
	case OP_OR:
	case OP_IN:
		return lower_list(lowering, expr, wanted);
	case OP_NOT:
		return lower_condition(lowering, args[0], !wanted);
	case OP_IS_NULL:
		return lower_is_null(lowering, args[0], wanted);
	case OP_LIKE:
	case OP_GLOB:
		return lower_match(lowering, expr, wanted);
	default:
		if (op_is_condition(expr->op))
			return compare(lowering, args[0], orders_of(expr->op, wanted), args[1]);
		return compare(lowering, expr, orders_of(OP_NOT_EQUAL, wanted),
			       expr_constant(lowering->arena, value_integer(TYPE_SIGNED, 0)));
	}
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

const struct test *lower_condition(struct lowering *lowering, const struct expr *expr, bool wanted)
{
	const struct expr *sites;
	const struct test *test;

	if (lowering->refusal)
		return &test_false;
	sites = expand_pick(lowering->arena, expr, wanted);
	test = sites ? lower_list(lowering, sites, true)
		     : lower_any_condition(lowering, expr, wanted);
	if (test->weight > MOST_COMPARISONS)
		refuse(lowering, expr->span, "the condition is too long for a filter");
	return lowering->refusal ? &test_false : test;
}
