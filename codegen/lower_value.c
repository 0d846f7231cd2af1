/* codegen/lower_value.c - values as variants. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "codegen/lower.h"

enum {
	HEAVIEST_TERM = 200,
	MOST_RUNS = 4, /* of set bits in a mask; each costs three operators */
};

void refuse(struct lowering *lowering, struct span span, const char *format, ...)
{
	char text[512];
	va_list arguments;

	if (lowering->refusal)
		return;
	va_start(arguments, format);
	(void)vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	lowering->refusal = arena_text(lowering->arena, text, strlen(text));
	lowering->refusal_span = span;
}

const struct term *lower_common(struct lowering *lowering, size_t table, enum reading reading,
				const char *field)
{
	struct pipeline *pipeline = lowering->pipeline;
	const struct field *found = NULL;

	if (field) {
		found = event_field(pipeline->tables.items[table].event, field);
		if (!found) {
			refuse(lowering, NO_SPAN, "the event has no field %s", field);
			reading = READ_CPU;
		}
	}
	return term_leaf(lowering->arena,
			 pipeline_leaf(pipeline, pipeline_column(pipeline, table, reading, found)),
			 lowering->cpus);
}

bool leaf_is_fetched(const struct leaf *leaf)
{
	return leaf->reading == READ_KERNEL_TEXT || leaf->reading == READ_USER_TEXT ||
	       (leaf->field && leaf->type == TYPE_TEXT && leaf->field->fetches);
}

const struct test *variants_defined(struct arena *arena, struct variants variants)
{
	struct tests nulls = { 0 };

	LIST_EACH(variant, variants)
		if (variant_is_null(variant))
			LIST_PUSH(arena, nulls, variant->when);
	return test_not(arena, test_any(arena, nulls));
}

/* One expression's variants while they are gathered. */
struct split {
	struct lowering *lowering;
	struct arena *arena;
	const struct expr *expr;
	struct variants variants;
};

static void add(struct split *split, const struct test *when, struct variant variant)
{
	variant.when = when;
	if (when->kind == TEST_FALSE || split->lowering->refusal)
		return;
	if (variant.term && variant.term->weight > HEAVIEST_TERM)
		refuse(split->lowering, split->expr->span,
		       "the arithmetic is too long for triggers");
	LIST_EACH(same, split->variants) {
		if (variant.term || same->term || value_compare(&same->constant, &variant.constant))
			continue;
		same->when = test_or(split->arena, same->when, when);
		return;
	}
	if (split->variants.count == MOST_VARIANTS || when->weight > MOST_COMPARISONS)
		refuse(split->lowering, split->expr->span,
		       "the expression has too many cases for triggers");
	LIST_PUSH(split->arena, split->variants, variant);
}

static void add_term(struct split *split, const struct test *when, const struct term *term)
{
	add(split, when, (struct variant){ .term = term });
}

static void add_null(struct split *split, const struct test *when)
{
	add_term(split, when, NULL);
}

static void add_all(struct split *split, const struct test *when, const struct expr *expr)
{
	struct variants variants = lower_value(split->lowering, expr);

	LIST_EACH(variant, variants)
		add(split, test_and(split->arena, when, variant->when), *variant);
}

static void split_column(struct split *split)
{
	struct lowering *lowering = split->lowering;
	const struct leaf *leaf = pipeline_leaf(lowering->pipeline, split->expr);
	const struct field *field = leaf->field;
	const struct test *readable = &test_true;
	const struct term *term;

	/* A trigger takes a short array for a number, but a filter on it is never true. */
	if (leaf->reading == READ_ELEMENT || leaf->reading == READ_ARRAY ||
	    (field && field->layout == LAYOUT_INTEGER && strchr(field->declared, '['))) {
		refuse(lowering, split->expr->span, "triggers cannot read the array %s",
		       field->name);
		return;
	}
	if (field && (!strcmp(field->name, "hitcount") || !strcmp(field->name, "stacktrace")))
		refuse(lowering, split->expr->span, "triggers take the name %s for their own",
		       field->name);
	term = term_leaf(split->arena, leaf, lowering->cpus);
	if (leaf_is_fetched(leaf))
		readable = test_text(split->arena, TEST_READABLE, term, NULL);
	add_term(split, readable, term);
	add_null(split, test_not(split->arena, readable));
}

static void split_case(struct split *split)
{
	const struct exprs *args = &split->expr->args;
	const struct test *undecided = &test_true;

	for (size_t i = 0; i + 1 < args->count && !split->lowering->refusal; i += 2) {
		const struct test *taken = lower_condition(split->lowering, args->items[i], true);

		add_all(split, test_and(split->arena, undecided, taken), args->items[i + 1]);
		undecided = test_and(split->arena, undecided, test_not(split->arena, taken));
	}
	add_all(split, undecided, args->items[args->count - 1]);
}

static void split_coalesce(struct split *split)
{
	const struct test *undecided = &test_true;

	LIST_EACH(arg, split->expr->args) {
		struct variants variants = lower_value(split->lowering, *arg);

		LIST_EACH(variant, variants)
			if (!variant_is_null(variant))
				add(split, test_and(split->arena, undecided, variant->when),
				    *variant);
		undecided =
			test_and(split->arena, undecided,
				 test_not(split->arena, variants_defined(split->arena, variants)));
	}
	add_null(split, undecided);
}

static bool may_be_null(const struct lowering *lowering, const struct expr *expr)
{
	if (expr->op == OP_CONSTANT)
		return expr->constant.type == TYPE_NULL;
	if (expr->op == OP_COLUMN)
		return leaf_is_fetched(pipeline_leaf(lowering->pipeline, expr));
	if (expr->op == OP_IS_NULL)
		return false;
	if (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER) {
		const struct expr *divisor = expr->args.items[1];

		if (divisor->op != OP_CONSTANT || !divisor->constant.bits)
			return true;
	}
	LIST_EACH(arg, expr->args)
		if (may_be_null(lowering, *arg))
			return true;
	return expr->op == OP_LOG2 || expr->op >= OP_HEX;
}

static void split_condition(struct split *split)
{
	const struct test *yes = lower_condition(split->lowering, split->expr, true);
	const struct test *no = test_not(split->arena, yes);

	if (may_be_null(split->lowering, split->expr))
		no = lower_condition(split->lowering, split->expr, false);
	add_term(split, yes, term_constant(split->arena, 1));
	add_term(split, no, term_constant(split->arena, 0));
	add_null(split, test_not(split->arena, test_or(split->arena, yes, no)));
}

/* The rows with one sign of an operand, and its magnitude there. */
struct signed_case {
	const struct test *when;
	const struct term *magnitude;
};

static struct signed_case by_sign(struct arena *arena, const struct term *term, enum type type,
				  bool negative)
{
	const struct test *below_zero = test_top_bit(arena, term);

	if (!can_be_negative(term, type))
		return (struct signed_case){ negative ? &test_false : &test_true, term };
	if (negative)
		return (struct signed_case){
			below_zero, term_negate(arena, term_within(arena, term, INT64_MIN, -1))
		};
	return (struct signed_case){ test_not(arena, below_zero),
				     term_within(arena, term, 0, INT64_MAX) };
}

static const struct term *remainder_of(struct arena *arena, const struct term *a,
				       const struct term *b)
{
	const struct term *rest;

	if (b->op == TERM_CONSTANT && a->op == TERM_LEAF && a->leaf->field &&
	    b->constant <= UINT32_MAX)
		rest = term_subtract(arena, a, term_node(arena, TERM_BUCKET, a, NULL, b->constant));
	else
		rest = term_subtract(arena, a, term_multiply(arena, term_divide(arena, a, b), b));
	return b->low > 0 ? term_within(arena, rest, 0, b->high - 1) : rest;
}

/* The kernel divides magnitudes only. */
static void split_division(struct split *split, const struct test *when, const struct term *a,
			   const struct term *b)
{
	struct arena *arena = split->arena;
	const struct expr *const *args = split->expr->args.items;
	const struct test *by_zero = test_between(arena, b, 0, 0);
	bool wants_rest = split->expr->op == OP_REMAINDER;

	add_null(split, test_and(arena, when, by_zero));
	when = test_and(arena, when, test_not(arena, by_zero));
	for (unsigned signs = 0; signs < 4 && when->kind != TEST_FALSE; signs++) {
		struct signed_case top = by_sign(arena, a, args[0]->type, signs & 1);
		struct signed_case bottom = by_sign(arena, b, args[1]->type, signs & 2);
		const struct test *both = test_and(arena, top.when, bottom.when);
		bool negative = wants_rest ? signs & 1 : signs == 1 || signs == 2;
		const struct term *result;

		if (both->kind == TEST_FALSE)
			continue;
		result = wants_rest ? remainder_of(arena, top.magnitude, bottom.magnitude)
				    : term_divide(arena, top.magnitude, bottom.magnitude);
		add_term(split, test_and(arena, when, both),
			 negative ? term_negate(arena, result) : result);
	}
}

/* Each run of set bits is cut out by shifts. */
static const struct term *masked(struct split *split, const struct term *term, uint64_t mask)
{
	struct arena *arena = split->arena;
	const struct term *sum = term_constant(arena, 0);

	for (unsigned runs = 0; mask; runs++) {
		unsigned low = (unsigned)__builtin_ctzll(mask);
		uint64_t rest = mask & (mask + (UINT64_C(1) << low));
		unsigned above = (unsigned)__builtin_clzll(mask ^ rest);
		const struct term *run =
			term_shift_right(arena, term_shift_left(arena, term, above), above + low);

		if (runs == MOST_RUNS) {
			refuse(split->lowering, split->expr->span,
			       "the mask has too many separate bits for triggers");
			break;
		}
		sum = term_add(arena, sum, term_shift_left(arena, run, low));
		mask = rest;
	}
	return sum;
}

static const struct term *shifted(struct split *split, const struct term *term, uint64_t count)
{
	struct arena *arena = split->arena;
	const struct expr *const *args = split->expr->args.items;
	bool reversed = args[1]->type == TYPE_SIGNED && (int64_t)count < 0;
	uint64_t distance = reversed ? -count : count;
	unsigned bits = distance < 64 ? (unsigned)distance : 64;

	if ((split->expr->op == OP_SHIFT_LEFT) != reversed)
		return term_shift_left(arena, term, bits);
	if (!can_be_negative(term, args[0]->type))
		return term_shift_right(arena, term, bits);
	bits -= bits == 64;
	return term_offset(arena, term_shift_right(arena, term_offset(arena, term, SIGN_BIT), bits),
			   -(SIGN_BIT >> bits));
}

static const struct term *bitwise(struct split *split, const struct term *a, const struct term *b)
{
	enum op op = split->expr->op;

	if ((op == OP_BIT_AND || op == OP_BIT_OR) && b->op != TERM_CONSTANT &&
	    a->op == TERM_CONSTANT)
		return bitwise(split, b, a);
	if (b->op != TERM_CONSTANT) {
		refuse(split->lowering, split->expr->span,
		       "triggers can mask and shift only by a constant");
		return a;
	}
	if (op == OP_BIT_AND)
		return masked(split, a, b->constant);
	if (op == OP_BIT_OR)
		return term_add(split->arena, masked(split, a, ~b->constant), b);
	return shifted(split, a, b->constant);
}

static bool is_time(const struct term *term)
{
	return term->op == TERM_LEAF && term->leaf->reading == READ_TIME;
}

static bool key_is_same_context(const struct pipeline *pipeline, const struct expr *start,
				const struct expr *end)
{
	const struct leaf *a = pipeline_leaf(pipeline, start), *b = pipeline_leaf(pipeline, end);

	if (!a || !b)
		return false;
	return (a->reading == READ_CPU && b->reading == READ_CPU) ||
	       (leaf_is_common(a, "common_pid") && leaf_is_common(b, "common_pid") &&
		event_is_task_only(a->event) && event_is_task_only(b->event));
}

/* Whether each end runs in its start's task or on its CPU, and so truly after it. */
static bool is_sequential(const struct pipeline *pipeline)
{
	LIST_EACH(link, pipeline->links) {
		const struct exprs *keys = &pipeline->tables.items[link->end].keys;
		bool sequential = link->replacing_loses;

		for (size_t i = 0; i < keys->count; i++)
			sequential |= key_is_same_context(pipeline, link->start_keys.items[i],
							  keys->items[i]);
		if (!sequential)
			return false;
	}
	return true;
}

static const struct term *difference(struct split *split, const struct term *a,
				     const struct term *b)
{
	const struct term *term = term_subtract(split->arena, a, b);
	struct term *latency;
	bool ordered;

	if (!is_time(a) || !is_time(b) || a->leaf->table <= b->leaf->table)
		return term;
	ordered = split->lowering->trusts_order || is_sequential(split->lowering->pipeline);
	latency = term_within(split->arena, term, ordered ? 0 : INT64_MIN, INT64_MAX);
	latency->is_latency = true;
	return latency;
}

/* `b` is `a` again where the operator takes one argument. */
static void apply(struct split *split, const struct test *when, const struct term *a,
		  const struct term *b)
{
	struct arena *arena = split->arena;
	const struct expr *expr = split->expr;

	switch (expr->op) {
	case OP_ADD:
		add_term(split, when, term_add(arena, a, b));
		break;
	case OP_SUBTRACT:
		add_term(split, when, difference(split, a, b));
		break;
	case OP_MULTIPLY:
		add_term(split, when, term_multiply(arena, a, b));
		break;
	case OP_NEGATE:
		add_term(split, when, term_negate(arena, a));
		break;
	case OP_DIVIDE:
	case OP_REMAINDER:
		split_division(split, when, a, b);
		break;
	case OP_ABS:
		for (int negative = 0; negative < 2; negative++) {
			struct signed_case sign =
				by_sign(arena, a, expr->args.items[0]->type, negative);

			add_term(split, test_and(arena, when, sign.when), sign.magnitude);
		}
		break;
	case OP_CAST:
		add_term(split, when,
			 term_narrow(arena, a, expr->size ? expr->size : 8,
				     expr->type == TYPE_SIGNED));
		break;
	default:
		add_term(split, when, bitwise(split, a, b));
	}
}

static void split_arithmetic(struct split *split)
{
	const struct exprs *args = &split->expr->args;
	struct variants left = lower_value(split->lowering, args->items[0]), right = { 0 };

	if (args->count > 1)
		right = lower_value(split->lowering, args->items[1]);
	LIST_EACH(a, left) {
		for (size_t i = 0; i < (args->count > 1 ? right.count : 1); i++) {
			const struct variant *b = args->count > 1 ? &right.items[i] : a;
			const struct test *when = test_and(split->arena, a->when, b->when);

			if (a->term && b->term && !split->lowering->refusal)
				apply(split, when, a->term, b->term);
			else
				add_null(split, when);
		}
	}
}

static bool is_integer_arithmetic(const struct expr *expr)
{
	LIST_EACH(arg, expr->args)
		if (!type_is_integer((*arg)->type) && (*arg)->type != TYPE_NULL)
			return false;
	return (type_is_integer(expr->type) || expr->type == TYPE_NULL) &&
	       (expr->op < OP_LOG2 || expr->op == OP_CAST);
}

static const char *why_not(const struct expr *expr)
{
	if (expr->op == OP_LOG2)
		return "triggers can group by log2 and compare it with a constant, but not "
		       "calculate "
		       "with it";
	if (expr->op == OP_IN_SCOPE)
		return "the kernel's task filter would also hide other events that this query "
		       "needs";
	if (expr->op >= OP_PICK)
		return "names are looked up in the process, so triggers cannot test or join them";
	return "triggers calculate with integers, and not with reals or text";
}

struct variants lower_value(struct lowering *lowering, const struct expr *expr)
{
	struct split split = { .lowering = lowering, .arena = lowering->arena, .expr = expr };

	if (++lowering->effort > MOST_EFFORT)
		refuse(lowering, expr->span, "the expression is too involved for triggers");
	if (lowering->refusal)
		return split.variants;
	if (expr->op == OP_CONSTANT && type_is_integer(expr->constant.type))
		add_term(&split, &test_true, term_constant(split.arena, expr->constant.bits));
	else if (expr->op == OP_CONSTANT)
		add(&split, &test_true, (struct variant){ .constant = expr->constant });
	else if (expr->op == OP_COLUMN)
		split_column(&split);
	else if (expr->op == OP_CASE && expr->type != TYPE_REAL)
		split_case(&split);
	else if (expr->op == OP_COALESCE && expr->type != TYPE_REAL)
		split_coalesce(&split);
	else if (op_is_condition(expr->op))
		split_condition(&split);
	else if (is_integer_arithmetic(expr))
		split_arithmetic(&split);
	else
		refuse(lowering, expr->span, "%s", why_not(expr));
	return lowering->refusal ? (struct variants){ 0 } : split.variants;
}
