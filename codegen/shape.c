#include "codegen/shape.h"

#include "codegen/join_key.h"

enum {
	MOST_SHAPES = 48,
	/* Percentiles take a trigger for each range of values, and count the rest one by one. */
	FIRST_RANGE_BITS = 9,
	NEAR_RANGE_BITS = 3, /* 448 buckets a group, up to about a minute in nanoseconds */
	NEAR_BITS = 36,
	FAR_RANGE_BITS = 7,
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

const struct expr *decode_as(struct arena *arena, const struct expr *bits, enum type type)
{
	struct expr *cast;

	if (bits->type == type || !type_is_integer(type))
		return bits;
	cast = expr_new(arena, OP_CAST, type, bits, NULL);
	cast->size = 8;
	return cast;
}

const struct expr *shaper_atom(struct shaper *shaper, const struct term *term)
{
	struct arena *arena = shaper->builder->arena;
	size_t index = 0;

	if (term->op == TERM_CONSTANT)
		return decode_number(arena, term->constant);
	while (index < shaper->atoms.count && !term_equal(shaper->atoms.items[index], term))
		index++;
	if (index == shaper->atoms.count)
		LIST_PUSH(arena, shaper->atoms, term);
	/* Packing goes by an atom's bounds, which must hold wherever it is used. */
	if (term->low < shaper->atoms.items[index]->low ||
	    term->high > shaper->atoms.items[index]->high) {
		struct term *wider = arena_copy(arena, shaper->atoms.items[index], sizeof(*wider));

		wider->low = term->low < wider->low ? term->low : wider->low;
		wider->high = term->high > wider->high ? term->high : wider->high;
		shaper->atoms.items[index] = wider;
	}
	return expr_column(arena, index, term_is_number(term) ? TYPE_UNSIGNED : term->leaf->type);
}

static void add(struct shaper *shaper, struct shapes *shapes, const struct test *when,
		const struct expr *value)
{
	if (when->kind == TEST_FALSE)
		return;
	if (shapes->count < MOST_SHAPES)
		LIST_PUSH(shaper->builder->arena, *shapes, (struct shape){ when, value });
	else
		refuse(&shaper->builder->lowering, value->span, "it would take too many triggers");
}

static const struct expr *bucket(struct shaper *shaper, enum term_op op, const struct term *term,
				 uint64_t width)
{
	struct arena *arena = shaper->builder->arena;

	return shaper_atom(shaper, term_node(arena, op, term_node(arena, TERM_FIELD, term, NULL, 0),
					     NULL, width));
}

/*
 * The power of two at or below the value, or 0. The kernel's log2 rounds up, which adding 1 makes
 * up for, and not every kernel gets it right above 2^63.
 */
static void add_powers(struct shaper *shaper, struct shapes *shapes, const struct variant *variant,
		       enum type type)
{
	struct arena *arena = shaper->builder->arena;
	const struct term *term = variant->term;
	const struct test *top = term->is_latency ? &test_false : test_top_bit(arena, term);
	const struct expr *bits = bucket(shaper, TERM_LOG2, term_offset(arena, term, 1), 0);
	const struct expr *power =
		expr_new(arena, OP_SHIFT_LEFT, TYPE_UNSIGNED, decode_number(arena, 1),
			 expr_new(arena, OP_SUBTRACT, TYPE_SIGNED, bits, decode_number(arena, 1)));

	add(shaper, shapes, test_and(arena, variant->when, test_not(arena, top)),
	    decode_as(arena, power, type));
	add(shaper, shapes, test_and(arena, variant->when, top),
	    decode_as(arena, decode_number(arena, SIGN_BIT), type));
}

/* The kernel's buckets are unsigned. -1 - x mirrors the negative ones onto them. */
static void add_widths(struct shaper *shaper, struct shapes *shapes, const struct variant *variant,
		       enum type type, uint64_t width)
{
	struct arena *arena = shaper->builder->arena;
	const struct term *term = variant->term;
	const struct test *negative =
		can_be_negative(term, type) ? test_top_bit(arena, term) : &test_false;
	const struct term *mirror = term_subtract(arena, term_constant(arena, UINT64_MAX), term);

	add(shaper, shapes, test_and(arena, variant->when, test_not(arena, negative)),
	    decode_as(arena, bucket(shaper, TERM_BUCKET, term, width), type));
	add(shaper, shapes, test_and(arena, variant->when, negative),
	    expr_new(arena, OP_SUBTRACT, TYPE_SIGNED, decode_number(arena, UINT64_MAX),
		     bucket(shaper, TERM_BUCKET, mirror, width)));
}

/* Each range has the width of its lowest percentile bucket, so none straddles two of those. */
static void add_ranges(struct shaper *shaper, struct shapes *shapes, const struct variant *variant,
		       enum type type)
{
	struct arena *arena = shaper->builder->arena;
	const struct term *term = variant->term;
	uint64_t top = type == TYPE_SIGNED ? INT64_MAX : UINT64_MAX;
	const struct test *ranged = test_between(arena, term, UINT64_C(1) << FIRST_RANGE_BITS, top);

	add(shaper, shapes, test_and(arena, variant->when, test_not(arena, ranged)),
	    decode_as(arena, shaper_atom(shaper, term), type));
	for (unsigned bits = FIRST_RANGE_BITS, next; bits < 64; bits = next) {
		uint64_t low = UINT64_C(1) << bits, high;
		const struct term *within;

		next = bits + (bits < NEAR_BITS ? NEAR_RANGE_BITS : FAR_RANGE_BITS);
		high = next < 64 ? (UINT64_C(1) << next) - 1 : top;
		within = high > INT64_MAX ? term
					  : term_within(arena, term, (int64_t)low, (int64_t)high);
		add(shaper, shapes,
		    test_and(arena, variant->when, test_between(arena, term, low, high)),
		    decode_as(arena, bucket(shaper, TERM_BUCKET, within, low >> PERCENTILE_BITS),
			      type));
	}
}

static const struct expr *exact_value(struct shaper *shaper, const struct variant *variant,
				      enum type type)
{
	struct arena *arena = shaper->builder->arena;

	return variant->term ? decode_as(arena, shaper_atom(shaper, variant->term), type)
			     : expr_constant(arena, variant->constant);
}

/* With no `aggregate`, the buckets are the powers of two. */
static struct shapes bucket_shapes(struct shaper *shaper, struct variants variants, enum type type,
				   const struct aggregate *aggregate)
{
	struct shapes shapes = { 0 };

	LIST_EACH(variant, variants) {
		if (!variant->term || variant->term->op == TERM_CONSTANT)
			add(shaper, &shapes, variant->when, exact_value(shaper, variant, type));
		else if (aggregate && aggregate->aggregator != AGG_HISTOGRAM)
			add_ranges(shaper, &shapes, variant, type);
		else if (aggregate && aggregate->width > 1)
			add_widths(shaper, &shapes, variant, type, aggregate->width);
		else if (aggregate && aggregate->width)
			add(shaper, &shapes, variant->when, exact_value(shaper, variant, type));
		else
			add_powers(shaper, &shapes, variant, type);
	}
	return shapes;
}

struct shapes shapes_product(struct shaper *shaper, const struct shapes *lists, size_t count,
			     const struct expr *like)
{
	struct arena *arena = shaper->builder->arena;
	size_t *picks = NEW_ARRAY(arena, size_t, count + 1);
	struct shapes product = { 0 };
	size_t ways = 1;

	for (size_t i = 0; i < count && ways <= MOST_EFFORT; i++)
		ways *= lists[i].count;
	if (ways > MOST_EFFORT)
		refuse(&shaper->builder->lowering, like->span, "it would take too many triggers");
	for (; ways && !shaper->builder->lowering.refusal; ways--) {
		struct expr *value = arena_copy(arena, like, sizeof(*value));
		const struct test *when = &test_true;

		value->args = (struct exprs){ 0 };
		for (size_t i = 0; i < count; i++) {
			when = test_and(arena, when, lists[i].items[picks[i]].when);
			LIST_PUSH(arena, value->args, lists[i].items[picks[i]].value);
		}
		add(shaper, &product, when, value);
		for (size_t i = 0; i < count && ++picks[i] == lists[i].count; i++)
			picks[i] = 0;
	}
	return product;
}

bool shape_is_bounded(const struct shaper *shaper, const struct expr *value, const bool *except)
{
	LIST_EACH(arg, value->args)
		if (!shape_is_bounded(shaper, *arg, except))
			return false;
	return value->op != OP_COLUMN || (except && except[value->column]) ||
	       term_is_bounded(shaper->builder, shaper->atoms.items[value->column]);
}

/* Grouping by the arguments gives no more groups than grouping by the result would. */
static bool keeps_values_apart(const struct expr *expr)
{
	size_t varying = 0;

	LIST_EACH(arg, expr->args)
		varying += (*arg)->op != OP_CONSTANT;
	if (expr->op == OP_CAST)
		return !type_is_integer(expr->type);
	return varying == 1 &&
	       (expr->op == OP_ADD || expr->op == OP_SUBTRACT || expr->op == OP_MULTIPLY ||
		expr->op >= OP_PICK || (expr->op == OP_DIVIDE && expr->type == TYPE_REAL));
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
static struct shapes shapes_of_arguments(struct shaper *shaper, const struct expr *expr)
{
	struct builder *builder = shaper->builder;
	struct shapes *lists = NEW_ARRAY(builder->arena, struct shapes, expr->args.count);

	for (size_t i = 0; i < expr->args.count; i++) {
		const struct expr *arg = expr->args.items[i];

		lists[i] = shapes_of(shaper, arg);
		/* A naming function goes by what its argument stands for, which an atom does not
		 * say. */
		LIST_EACH(shape, lists[i]) {
			struct expr *named = expr_new(builder->arena, OP_COALESCE, arg->type,
						      shape->value, NULL);

			named->symbols = arg->symbols;
			named->kind = arg->kind;
			shape->value = named;
		}
	}
	return shapes_product(shaper, lists, expr->args.count, expr);
}

/* `failed` says why the kernel cannot work `expr` out itself. */
static struct shapes shapes_otherwise(struct shaper *shaper, const struct expr *expr,
				      const struct lowering *failed)
{
	struct builder *builder = shaper->builder;
	struct shapes shapes = { 0 };
	bool fits = expr->args.count && expr->op != OP_IN_SCOPE;

	if (fits)
		shapes = shapes_of_arguments(shaper, expr);
	LIST_EACH(shape, shapes)
		fits &= builder->insists || keeps_values_apart(expr) ||
			shape_is_bounded(shaper, shape->value, NULL);
	if (!fits)
		refuse(&builder->lowering, failed->refusal_span, "%s", failed->refusal);
	return shapes;
}

static bool try_lowering(struct shaper *shaper, const struct expr *expr, struct lowering *trial,
			 struct variants *variants)
{
	*trial = shaper->builder->lowering;
	*variants = lower_value(trial, expr);
	shaper->builder->lowering.effort = trial->effort;
	return !trial->refusal;
}

struct shapes shapes_of(struct shaper *shaper, const struct expr *expr)
{
	struct builder *builder = shaper->builder;
	struct shapes shapes = { 0 };
	struct variants variants;
	struct lowering trial;

	if (builder->lowering.refusal)
		return shapes;
	if (expr->op == OP_CONSTANT) {
		add(shaper, &shapes, &test_true, expr);
		return shapes;
	}
	if (is_declared_cast(builder->lowering.pipeline, expr))
		return shapes_of_arguments(shaper, expr);
	if (expr->op == OP_LOG2 && type_is_integer(expr->args.items[0]->type) &&
	    try_lowering(shaper, expr->args.items[0], &trial, &variants)) {
		shapes = bucket_shapes(shaper, variants, expr->args.items[0]->type, NULL);
		return shapes_product(shaper, &shapes, 1, expr);
	}
	if (!try_lowering(shaper, expr, &trial, &variants))
		return shapes_otherwise(shaper, expr, &trial);
	LIST_EACH(variant, variants)
		add(shaper, &shapes, variant->when, exact_value(shaper, variant, expr->type));
	return shapes;
}

struct shapes shapes_of_buckets(struct shaper *shaper, const struct expr *argument,
				const struct aggregate *aggregate)
{
	struct variants variants;
	struct lowering trial;
	struct shapes shapes;

	if (try_lowering(shaper, argument, &trial, &variants))
		return bucket_shapes(shaper, variants, argument->type, aggregate);
	shapes = shapes_of(shaper, argument);
	LIST_EACH(shape, shapes)
		if (!shape_is_bounded(shaper, shape->value, NULL))
			refuse(&shaper->builder->lowering, trial.refusal_span, "%s", trial.refusal);
	return shapes;
}
