/*
 * codegen/lower/value.c - a SQL value as variants: kernel expressions, each behind a predicate.
 *
 * A trigger has + - * / on unsigned 64-bit numbers, and a filter. It has no sign, NULL or branch.
 *
 *     SELECT count(*), sum(abs(ret)) FROM sys_exit
 *
 * abs(ret) has two variants: `ret` where ret >= 0, and `0-ret` where ret < 0. Each gets a table of
 * its own, and the process adds the two sums (names are shortened here):
 *
 *     sys_exit  hist:keys=common_cpu:r=ret,v=0-ret:onmatch(raw_syscalls.sys_exit).trace(row,$r,$v)
 *     row       hist:keys=common_cpu:vals=r if r >= 0
 *     row       hist:keys=common_cpu:vals=v if r < 0
 *
 * CASE and coalesce() split in the same way, and a division has a NULL variant for a divisor of 0.
 * An operator is applied to each combination of its operands' variants.
 */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "codegen/lower/lower.h"

enum {
	HEAVIEST_KEXPR = 200,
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

const struct kexpr *lower_common(struct lowering *lowering, size_t table, enum reading reading,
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
	return kexpr_leaf(lowering->arena,
			  pipeline_leaf(pipeline, pipeline_column(pipeline, table, reading, found)),
			  lowering->cpus);
}

bool leaf_is_fetched(const struct leaf *leaf)
{
	return leaf->reading == READ_KERNEL_TEXT || leaf->reading == READ_USER_TEXT ||
	       (leaf->field && leaf->type == TYPE_TEXT && leaf->field->fetches);
}

static bool is_doubtful_text(const struct lowering *lowering, const struct leaf *leaf)
{
	return leaf->field && leaf->field->is_foreign_text && !lowering->trusts_foreign_text;
}

const struct kpred *variants_defined(struct arena *arena, struct variants variants)
{
	struct kpreds nulls = { 0 };

	LIST_EACH(variant, variants)
		if (variant_is_null(variant))
			LIST_PUSH(arena, nulls, variant->when);
	return kpred_not(arena, kpred_any(arena, nulls));
}

/* One expression's variants while they are gathered. */
struct split {
	struct lowering *lowering;
	struct arena *arena;
	const struct expr *expr;
	struct variants variants;
};

static void add(struct split *split, const struct kpred *when, struct variant variant)
{
	variant.when = when;
	if (when->kind == KPRED_FALSE || split->lowering->refusal)
		return;
	if (variant.kexpr && variant.kexpr->weight > HEAVIEST_KEXPR)
		refuse(split->lowering, split->expr->span,
		       "the arithmetic is too long for triggers");
	LIST_EACH(same, split->variants) {
		if (variant.kexpr || same->kexpr ||
		    value_compare(&same->constant, &variant.constant))
			continue;
		same->when = kpred_or(split->arena, same->when, when);
		return;
	}
	if (split->variants.count == MOST_VARIANTS || when->weight > MOST_COMPARISONS)
		refuse(split->lowering, split->expr->span,
		       "the expression has too many cases for triggers");
	LIST_PUSH(split->arena, split->variants, variant);
}

static void add_kexpr(struct split *split, const struct kpred *when, const struct kexpr *kexpr)
{
	add(split, when, (struct variant){ .kexpr = kexpr });
}

static void add_null(struct split *split, const struct kpred *when)
{
	add_kexpr(split, when, NULL);
}

static void add_all(struct split *split, const struct kpred *when, const struct expr *expr)
{
	struct variants variants = lower_value(split->lowering, expr);

	LIST_EACH(variant, variants)
		add(split, kpred_and(split->arena, when, variant->when), *variant);
}

static void split_column(struct split *split)
{
	struct lowering *lowering = split->lowering;
	const struct leaf *leaf = pipeline_leaf(lowering->pipeline, split->expr);
	const struct field *field = leaf->field;
	const struct kpred *readable = &kpred_true;
	const struct kexpr *kexpr;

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
	if (field && field->fetches && field->fetches->tests_read)
		refuse(lowering, split->expr->span,
		       "triggers cannot tell whether a number in user memory could be read");
	if (is_doubtful_text(lowering, leaf))
		refuse(lowering, split->expr->span,
		       "triggers cannot tell whether another tool's probe could read %s",
		       leaf->field->name);
	kexpr = kexpr_leaf(split->arena, leaf, lowering->cpus);
	if (leaf_is_fetched(leaf))
		readable = kpred_text(split->arena, KPRED_READABLE, kexpr, NULL);
	add_kexpr(split, readable, kexpr);
	add_null(split, kpred_not(split->arena, readable));
}

static void split_case(struct split *split)
{
	const struct exprs *args = &split->expr->args;
	const struct kpred *undecided = &kpred_true;

	for (size_t i = 0; i + 1 < args->count && !split->lowering->refusal; i += 2) {
		const struct kpred *taken = lower_condition(split->lowering, args->items[i], true);

		add_all(split, kpred_and(split->arena, undecided, taken), args->items[i + 1]);
		undecided = kpred_and(split->arena, undecided, kpred_not(split->arena, taken));
	}
	add_all(split, undecided, args->items[args->count - 1]);
}

static void split_coalesce(struct split *split)
{
	const struct kpred *undecided = &kpred_true;

	LIST_EACH(arg, split->expr->args) {
		struct variants variants = lower_value(split->lowering, *arg);

		LIST_EACH(variant, variants)
			if (!variant_is_null(variant))
				add(split, kpred_and(split->arena, undecided, variant->when),
				    *variant);
		undecided = kpred_and(
			split->arena, undecided,
			kpred_not(split->arena, variants_defined(split->arena, variants)));
	}
	add_null(split, undecided);
}

static bool may_be_null(const struct lowering *lowering, const struct expr *expr)
{
	if (expr->op == OP_CONSTANT)
		return expr->constant.type == TYPE_NULL;
	if (expr->op == OP_COLUMN)
		return leaf_is_fetched(pipeline_leaf(lowering->pipeline, expr)) ||
		       is_doubtful_text(lowering, pipeline_leaf(lowering->pipeline, expr));
	if (expr->op == OP_IS_NULL)
		return false;
	LIST_EACH(arg, expr->args)
		if (may_be_null(lowering, *arg))
			return true;
	if (expr->op == OP_DIVIDE || expr->op == OP_REMAINDER)
		return expr->args.items[1]->op != OP_CONSTANT ||
		       !expr->args.items[1]->constant.bits;
	return !op_function(expr->op)->never_adds_null;
}

static void split_condition(struct split *split)
{
	const struct kpred *yes = lower_condition(split->lowering, split->expr, true);
	const struct kpred *no = kpred_not(split->arena, yes);

	if (may_be_null(split->lowering, split->expr))
		no = lower_condition(split->lowering, split->expr, false);
	add_kexpr(split, yes, kexpr_constant(split->arena, 1));
	add_kexpr(split, no, kexpr_constant(split->arena, 0));
	add_null(split, kpred_not(split->arena, kpred_or(split->arena, yes, no)));
}

/* The rows with one sign of an operand, and its magnitude there. */
struct signed_case {
	const struct kpred *when;
	const struct kexpr *magnitude;
};

static struct signed_case by_sign(struct arena *arena, const struct kexpr *kexpr, enum type type,
				  bool negative)
{
	const struct kpred *below_zero = kpred_top_bit(arena, kexpr);

	if (!can_be_negative(kexpr, type))
		return (struct signed_case){ negative ? &kpred_false : &kpred_true, kexpr };
	if (negative)
		return (struct signed_case){
			below_zero, kexpr_negate(arena, kexpr_within(arena, kexpr, INT64_MIN, -1))
		};
	return (struct signed_case){ kpred_not(arena, below_zero),
				     kexpr_within(arena, kexpr, 0, INT64_MAX) };
}

static const struct kexpr *remainder_of(struct arena *arena, const struct kexpr *a,
					const struct kexpr *b)
{
	const struct kexpr *rest;

	if (b->op == KEXPR_CONSTANT && a->op == KEXPR_LEAF && a->leaf->field &&
	    b->constant <= UINT32_MAX)
		rest = kexpr_subtract(arena, a,
				      kexpr_node(arena, KEXPR_BUCKET, a, NULL, b->constant));
	else
		rest = kexpr_subtract(arena, a,
				      kexpr_multiply(arena, kexpr_divide(arena, a, b), b));
	return b->low > 0 ? kexpr_within(arena, rest, 0, b->high - 1) : rest;
}

/* The kernel divides magnitudes only. */
static void split_division(struct split *split, const struct kpred *when, const struct kexpr *a,
			   const struct kexpr *b)
{
	struct arena *arena = split->arena;
	const struct expr *const *args = split->expr->args.items;
	const struct kpred *by_zero = kpred_between(arena, b, 0, 0);
	bool wants_rest = split->expr->op == OP_REMAINDER;

	add_null(split, kpred_and(arena, when, by_zero));
	when = kpred_and(arena, when, kpred_not(arena, by_zero));
	for (unsigned signs = 0; signs < 4 && when->kind != KPRED_FALSE; signs++) {
		struct signed_case top = by_sign(arena, a, args[0]->type, signs & 1);
		struct signed_case bottom = by_sign(arena, b, args[1]->type, signs & 2);
		const struct kpred *both = kpred_and(arena, top.when, bottom.when);
		bool negative = wants_rest ? signs & 1 : signs == 1 || signs == 2;
		const struct kexpr *result;

		if (both->kind == KPRED_FALSE)
			continue;
		result = wants_rest ? remainder_of(arena, top.magnitude, bottom.magnitude)
				    : kexpr_divide(arena, top.magnitude, bottom.magnitude);
		add_kexpr(split, kpred_and(arena, when, both),
			  negative ? kexpr_negate(arena, result) : result);
	}
}

/* Triggers have no AND, so each run of set bits is cut out by multiplying and dividing. */
static const struct kexpr *masked(struct split *split, const struct kexpr *kexpr, uint64_t mask)
{
	struct arena *arena = split->arena;
	const struct kexpr *sum = kexpr_constant(arena, 0);

	for (unsigned runs = 0; mask; runs++) {
		unsigned low = (unsigned)__builtin_ctzll(mask);
		uint64_t rest = mask & (mask + (UINT64_C(1) << low));
		unsigned above = (unsigned)__builtin_clzll(mask ^ rest);
		const struct kexpr *run = kexpr_shift_right(
			arena, kexpr_shift_left(arena, kexpr, above), above + low);

		if (runs == MOST_RUNS) {
			refuse(split->lowering, split->expr->span,
			       "the mask has too many separate bits for triggers");
			break;
		}
		sum = kexpr_add(arena, sum, kexpr_shift_left(arena, run, low));
		mask = rest;
	}
	return sum;
}

static const struct kexpr *shifted(struct split *split, const struct kexpr *kexpr, uint64_t count)
{
	struct arena *arena = split->arena;
	const struct expr *const *args = split->expr->args.items;
	bool reversed = args[1]->type == TYPE_SIGNED && (int64_t)count < 0;
	uint64_t distance = reversed ? -count : count;
	unsigned bits = distance < 64 ? (unsigned)distance : 64;

	if ((split->expr->op == OP_SHIFT_LEFT) != reversed)
		return kexpr_shift_left(arena, kexpr, bits);
	if (!can_be_negative(kexpr, args[0]->type))
		return kexpr_shift_right(arena, kexpr, bits);
	bits -= bits == 64;
	return kexpr_offset(arena,
			    kexpr_shift_right(arena, kexpr_offset(arena, kexpr, SIGN_BIT), bits),
			    -(SIGN_BIT >> bits));
}

static const struct kexpr *bitwise(struct split *split, const struct kexpr *a,
				   const struct kexpr *b)
{
	enum op op = split->expr->op;

	if ((op == OP_BIT_AND || op == OP_BIT_OR) && b->op != KEXPR_CONSTANT &&
	    a->op == KEXPR_CONSTANT)
		return bitwise(split, b, a);
	if (b->op != KEXPR_CONSTANT) {
		refuse(split->lowering, split->expr->span,
		       "triggers can mask and shift only by a constant");
		return a;
	}
	if (op == OP_BIT_AND)
		return masked(split, a, b->constant);
	if (op == OP_BIT_OR)
		return kexpr_add(split->arena, masked(split, a, ~b->constant), b);
	return shifted(split, a, b->constant);
}

static bool is_time(const struct kexpr *kexpr)
{
	return kexpr->op == KEXPR_LEAF && kexpr->leaf->reading == READ_TIME;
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

static const struct kexpr *difference(struct split *split, const struct kexpr *a,
				      const struct kexpr *b)
{
	const struct kexpr *kexpr = kexpr_subtract(split->arena, a, b);
	struct kexpr *latency;
	bool ordered;

	if (!is_time(a) || !is_time(b) || a->leaf->table <= b->leaf->table)
		return kexpr;
	ordered = split->lowering->trusts_order || is_sequential(split->lowering->pipeline);
	latency = kexpr_within(split->arena, kexpr, ordered ? 0 : INT64_MIN, INT64_MAX);
	latency->is_latency = true;
	return latency;
}

/* Adds the variants of one operator's result. `b` is `a` again where it takes one argument. */
typedef void operator_lowering(struct split *split, const struct kpred *when, const struct kexpr *a,
			       const struct kexpr *b);

static void split_add(struct split *split, const struct kpred *when, const struct kexpr *a,
		      const struct kexpr *b)
{
	add_kexpr(split, when, kexpr_add(split->arena, a, b));
}

static void split_subtract(struct split *split, const struct kpred *when, const struct kexpr *a,
			   const struct kexpr *b)
{
	add_kexpr(split, when, difference(split, a, b));
}

static void split_multiply(struct split *split, const struct kpred *when, const struct kexpr *a,
			   const struct kexpr *b)
{
	add_kexpr(split, when, kexpr_multiply(split->arena, a, b));
}

static void split_bitwise(struct split *split, const struct kpred *when, const struct kexpr *a,
			  const struct kexpr *b)
{
	add_kexpr(split, when, bitwise(split, a, b));
}

static void split_negate(struct split *split, const struct kpred *when, const struct kexpr *a,
			 const struct kexpr *b)
{
	(void)b;
	add_kexpr(split, when, kexpr_negate(split->arena, a));
}

static void split_abs(struct split *split, const struct kpred *when, const struct kexpr *a,
		      const struct kexpr *b)
{
	(void)b;
	for (int negative = 0; negative < 2; negative++) {
		struct signed_case sign =
			by_sign(split->arena, a, split->expr->args.items[0]->type, negative);

		add_kexpr(split, kpred_and(split->arena, when, sign.when), sign.magnitude);
	}
}

static void split_cast(struct split *split, const struct kpred *when, const struct kexpr *a,
		       const struct kexpr *b)
{
	const struct expr *cast = split->expr;

	(void)b;
	add_kexpr(split, when,
		  kexpr_narrow(split->arena, a, cast->size ? cast->size : 8,
			       cast->type == TYPE_SIGNED));
}

static bool is_integer_arithmetic(const struct expr *expr)
{
	LIST_EACH(arg, expr->args)
		if (!type_is_integer((*arg)->type) && (*arg)->type != TYPE_NULL)
			return false;
	return type_is_integer(expr->type) || expr->type == TYPE_NULL;
}

static void refuse_type(struct split *split)
{
	refuse(split->lowering, split->expr->span,
	       "triggers calculate with integers, and not with reals or text");
}

static void split_arithmetic(struct split *split, operator_lowering *apply)
{
	const struct exprs *args = &split->expr->args;
	struct variants left, right = { 0 };

	if (!is_integer_arithmetic(split->expr)) {
		refuse_type(split);
		return;
	}
	left = lower_value(split->lowering, args->items[0]);
	if (args->count > 1)
		right = lower_value(split->lowering, args->items[1]);
	LIST_EACH(a, left) {
		for (size_t i = 0; i < (args->count > 1 ? right.count : 1); i++) {
			const struct variant *b = args->count > 1 ? &right.items[i] : a;
			const struct kpred *when = kpred_and(split->arena, a->when, b->when);

			if (a->kexpr && b->kexpr && !split->lowering->refusal)
				apply(split, when, a->kexpr, b->kexpr);
			else
				add_null(split, when);
		}
	}
}

static void split_constant(struct split *split)
{
	struct value constant = split->expr->constant;

	if (type_is_integer(constant.type))
		add_kexpr(split, &kpred_true, kexpr_constant(split->arena, constant.bits));
	else
		add(split, &kpred_true, (struct variant){ .constant = constant });
}

static void split_expr(struct split *split)
{
	const struct expr *expr = split->expr;
	const struct function *function = op_function(expr->op);

	switch (function->lowering) {
	case LOWER_NONE:
		if (function->refusal)
			refuse(split->lowering, expr->span, "%s", function->refusal);
		else
			refuse(split->lowering, expr->span, "triggers cannot work out %s()",
			       function->name);
		break;
	case LOWER_REWRITTEN:
		add_all(split, &kpred_true, function->rewrite(split->arena, expr));
		break;
	case LOWER_CONSTANT:
		split_constant(split);
		break;
	case LOWER_COLUMN:
		split_column(split);
		break;
	case LOWER_CASE:
		if (expr->type == TYPE_REAL)
			refuse_type(split);
		else
			split_case(split);
		break;
	case LOWER_COALESCE:
		if (expr->type == TYPE_REAL)
			refuse_type(split);
		else
			split_coalesce(split);
		break;
	case LOWER_CONDITION:
		split_condition(split);
		break;
	case LOWER_ADD:
		split_arithmetic(split, split_add);
		break;
	case LOWER_SUBTRACT:
		split_arithmetic(split, split_subtract);
		break;
	case LOWER_MULTIPLY:
		split_arithmetic(split, split_multiply);
		break;
	case LOWER_DIVISION:
		split_arithmetic(split, split_division);
		break;
	case LOWER_NEGATE:
		split_arithmetic(split, split_negate);
		break;
	case LOWER_ABS:
		split_arithmetic(split, split_abs);
		break;
	case LOWER_BITWISE:
		split_arithmetic(split, split_bitwise);
		break;
	case LOWER_CAST:
		split_arithmetic(split, split_cast);
		break;
	}
}

bool lower_spend(struct lowering *lowering, const struct expr *expr, size_t effort)
{
	lowering->effort += effort;
	if (lowering->effort > MOST_EFFORT)
		refuse(lowering, expr->span, "the expression is too involved for triggers");
	return !lowering->refusal;
}

struct variants lower_value(struct lowering *lowering, const struct expr *expr)
{
	struct split split = { .lowering = lowering, .arena = lowering->arena, .expr = expr };

	if (lower_spend(lowering, expr, 1))
		split_expr(&split);
	return lowering->refusal ? (struct variants){ 0 } : split.variants;
}
