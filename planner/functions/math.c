/* planner/functions/math.c - rounding, roots and powers. What has no real result is NULL. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "planner/functions/decimal.h"
#include "planner/scalar.h"

enum {
	MOST_PLACES = 30
};

static struct value round_to_places(const struct call *call)
{
	const struct value *wanted = call->expr->args.count > 1 ? &call->args[1] : NULL;
	uint64_t places = wanted && !value_is_negative(wanted) ? wanted->bits : 0;
	double number = value_as_real(call->args);
	char text[DECIMAL_DIGITS + 16];
	struct decimal decimal;

	if (fabs(number) > 0x1p52)
		return scalar_real(number);
	/* Adding 0 makes -0 plain 0. */
	if (!places)
		return scalar_real(round(number) + 0.0);
	decimal = decimal_with_places(number, places < MOST_PLACES ? (int)places : MOST_PLACES);
	(void)snprintf(text, sizeof(text), "%.*se%d", DECIMAL_DIGITS, decimal.digits,
		       decimal.exponent - (DECIMAL_DIGITS - 1));
	return scalar_real(copysign(strtod(text, NULL), number) + 0.0);
}

const struct function function_round = {
	.name = "round",
	.usage = "round(x [, places])",
	.help = "the nearest real with so many decimal places; a half goes away from 0",
	.least_args = 1,
	.most_args = 2,
	.takes = { TAKES_NUMBER, TAKES_INTEGER },
	.returns = RETURNS_REAL,
	.keeps = KEEPS_AMOUNT_OR_TIME,
	.op = OP_ROUND,
	.evaluate = round_to_places,
	.never_adds_null = true,
};

static struct value whole(const struct call *call)
{
	const struct value *x = call->args;

	if (x->type != TYPE_REAL)
		return *x;
	return scalar_real((call->expr->op == OP_FLOOR ? floor(x->real) : ceil(x->real)) + 0.0);
}

/* Triggers have only integers, which are whole already. */
static const struct expr *as_it_is(struct arena *arena, const struct expr *expr)
{
	struct expr *cast = expr_new(arena, OP_CAST, expr->type, expr->args.items[0], NULL);

	cast->size = sizeof(uint64_t);
	return cast;
}

const struct function function_floor = {
	.name = "floor",
	.usage = "floor(x)",
	.help = "the greatest whole number that is not above x",
	.least_args = 1,
	.most_args = 1,
	.takes = { TAKES_NUMBER },
	.returns = RETURNS_FIRST,
	.keeps = KEEPS_AMOUNT_OR_TIME,
	.op = OP_FLOOR,
	.evaluate = whole,
	.never_adds_null = true,
	.lowering = LOWER_REWRITTEN,
	.rewrite = as_it_is,
};

const struct function function_ceil = {
	.name = "ceil",
	.synonyms = { "ceiling" },
	.usage = "ceil(x)",
	.help = "the least whole number that is not below x",
	.least_args = 1,
	.most_args = 1,
	.takes = { TAKES_NUMBER },
	.returns = RETURNS_FIRST,
	.keeps = KEEPS_AMOUNT_OR_TIME,
	.op = OP_CEIL,
	.evaluate = whole,
	.never_adds_null = true,
	.lowering = LOWER_REWRITTEN,
	.rewrite = as_it_is,
};

static struct value square_root(const struct call *call)
{
	return scalar_real(sqrt(value_as_real(call->args)));
}

const struct function function_sqrt = {
	.name = "sqrt",
	.usage = "sqrt(x)",
	.help = "the square root; NULL below 0",
	.least_args = 1,
	.most_args = 1,
	.takes = { TAKES_NUMBER },
	.returns = RETURNS_REAL,
	.op = OP_SQRT,
	.evaluate = square_root,
};

static struct value power(const struct call *call)
{
	return scalar_real(pow(value_as_real(&call->args[0]), value_as_real(&call->args[1])));
}

const struct function function_pow = {
	.name = "pow",
	.synonyms = { "power" },
	.usage = "pow(x, y)",
	.help = "x to the power of y, as a real",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_NUMBER },
	.returns = RETURNS_REAL,
	.op = OP_POW,
	.evaluate = power,
};
