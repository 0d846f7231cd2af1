/*
 * planner/functions/arithmetic.c - done in reals if the expression's type is real; else modulo
 * 2^64, on the operands' true values.
 */
#include <math.h>

#include "planner/scalar.h"

static bool in_reals(const struct call *call)
{
	return call->expr->type == TYPE_REAL;
}

static double real_arg(const struct call *call, size_t index)
{
	return value_as_real(&call->args[index]);
}

static struct value integer_arg(const struct call *call, size_t index)
{
	const struct value *arg = &call->args[index];

	return type_is_integer(arg->type) ? *arg : scalar_to_integer(arg, TYPE_SIGNED);
}

static struct value add(const struct call *call)
{
	if (in_reals(call))
		return scalar_real(real_arg(call, 0) + real_arg(call, 1));
	return value_integer(TYPE_SIGNED, integer_arg(call, 0).bits + integer_arg(call, 1).bits);
}

const struct function function_add = {
	.name = "add",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_NUMBER },
	.op = OP_ADD,
	.infix = "+",
	.evaluate = add,
	.never_adds_null = true,
	.one_to_one = true,
	.lowering = LOWER_ADD,
};

static struct value subtract(const struct call *call)
{
	if (in_reals(call))
		return scalar_real(real_arg(call, 0) - real_arg(call, 1));
	return value_integer(TYPE_SIGNED, integer_arg(call, 0).bits - integer_arg(call, 1).bits);
}

const struct function function_subtract = {
	.name = "subtract",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_NUMBER },
	.op = OP_SUBTRACT,
	.infix = "-",
	.evaluate = subtract,
	.never_adds_null = true,
	.one_to_one = true,
	.lowering = LOWER_SUBTRACT,
};

static struct value multiply(const struct call *call)
{
	if (in_reals(call))
		return scalar_real(real_arg(call, 0) * real_arg(call, 1));
	return value_integer(TYPE_SIGNED, integer_arg(call, 0).bits * integer_arg(call, 1).bits);
}

const struct function function_multiply = {
	.name = "multiply",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_NUMBER },
	.op = OP_MULTIPLY,
	.infix = "*",
	.evaluate = multiply,
	.never_adds_null = true,
	.one_to_one = true,
	.lowering = LOWER_MULTIPLY,
};

static struct value with_sign(uint64_t magnitude, bool negative)
{
	return negative ? value_integer(TYPE_SIGNED, -magnitude)
			: value_integer(TYPE_UNSIGNED, magnitude);
}

static struct value divide(const struct call *call)
{
	struct value a, b;

	if (in_reals(call))
		return real_arg(call, 1) == 0 ? VALUE_NULL
					      : scalar_real(real_arg(call, 0) / real_arg(call, 1));
	a = integer_arg(call, 0);
	b = integer_arg(call, 1);
	if (!b.bits)
		return VALUE_NULL;
	return with_sign(scalar_magnitude(&a) / scalar_magnitude(&b),
			 value_is_negative(&a) != value_is_negative(&b));
}

const struct function function_divide = {
	.name = "divide",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_NUMBER },
	.op = OP_DIVIDE,
	.infix = "/",
	.evaluate = divide,
	.lowering = LOWER_DIVISION,
};

static struct value integer_remainder(const struct call *call)
{
	struct value a = integer_arg(call, 0), b = integer_arg(call, 1);

	if (!b.bits)
		return VALUE_NULL;
	return with_sign(scalar_magnitude(&a) % scalar_magnitude(&b), value_is_negative(&a));
}

const struct function function_remainder = {
	.name = "remainder",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_NUMBER },
	.op = OP_REMAINDER,
	.infix = "%",
	.evaluate = integer_remainder,
	.lowering = LOWER_DIVISION,
};

static struct value bit_and(const struct call *call)
{
	return value_integer(TYPE_SIGNED, integer_arg(call, 0).bits & integer_arg(call, 1).bits);
}

const struct function function_bit_and = {
	.name = "bit_and",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_NUMBER },
	.op = OP_BIT_AND,
	.infix = "&",
	.evaluate = bit_and,
	.never_adds_null = true,
	.lowering = LOWER_BITWISE,
};

static struct value bit_or(const struct call *call)
{
	return value_integer(TYPE_SIGNED, integer_arg(call, 0).bits | integer_arg(call, 1).bits);
}

const struct function function_bit_or = {
	.name = "bit_or",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_NUMBER },
	.op = OP_BIT_OR,
	.infix = "|",
	.evaluate = bit_or,
	.never_adds_null = true,
	.lowering = LOWER_BITWISE,
};

/* A negative count shifts the other way. */
static struct value shift(const struct call *call)
{
	struct value value = integer_arg(call, 0), count = integer_arg(call, 1);
	uint64_t places = scalar_magnitude(&count);
	uint64_t fill = value_is_negative(&value) ? UINT64_MAX : 0;

	if ((call->expr->op == OP_SHIFT_LEFT) != value_is_negative(&count))
		return value_integer(value.type, places < 64 ? value.bits << places : 0);
	return value_integer(value.type,
			     places < 64 ? ((value.bits ^ fill) >> places) ^ fill : fill);
}

const struct function function_shift_left = {
	.name = "shift_left",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_NUMBER },
	.op = OP_SHIFT_LEFT,
	.infix = "<<",
	.evaluate = shift,
	.never_adds_null = true,
	.lowering = LOWER_BITWISE,
};

const struct function function_shift_right = {
	.name = "shift_right",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_NUMBER },
	.op = OP_SHIFT_RIGHT,
	.infix = ">>",
	.evaluate = shift,
	.never_adds_null = true,
	.lowering = LOWER_BITWISE,
};

static struct value negate(const struct call *call)
{
	const struct value *x = call->args;

	return x->type == TYPE_REAL ? scalar_real(-x->real) : value_integer(TYPE_SIGNED, -x->bits);
}

const struct function function_negate = {
	.name = "negate",
	.least_args = 1,
	.most_args = 1,
	.takes = { TAKES_NUMBER },
	.op = OP_NEGATE,
	.prefix = "-",
	.evaluate = negate,
	.never_adds_null = true,
	.lowering = LOWER_NEGATE,
};

static struct value magnitude(const struct call *call)
{
	const struct value *x = call->args;

	return x->type == TYPE_REAL ? scalar_real(fabs(x->real))
				    : value_integer(TYPE_UNSIGNED, scalar_magnitude(x));
}

const struct function function_abs = {
	.name = "abs",
	.usage = "abs(x)",
	.help = "x without its sign",
	.least_args = 1,
	.most_args = 1,
	.takes = { TAKES_NUMBER },
	.returns = RETURNS_MAGNITUDE,
	.keeps = KEEPS_AMOUNT,
	.op = OP_ABS,
	.evaluate = magnitude,
	.never_adds_null = true,
	.lowering = LOWER_ABS,
};

static struct value floor_log2(const struct call *call)
{
	const struct value *x = call->args;

	if (value_as_real(x) < 1)
		return VALUE_NULL;
	return value_integer(TYPE_SIGNED, x->type == TYPE_REAL ? (unsigned)ilogb(x->real)
							       : scalar_log2(x->bits));
}

const struct function function_log2 = {
	.name = "log2",
	.usage = "log2(x)",
	.help = "the logarithm to base 2, rounded down; NULL below 1",
	.least_args = 1,
	.most_args = 1,
	.takes = { TAKES_NUMBER },
	.returns = RETURNS_SIGNED,
	.op = OP_LOG2,
	.evaluate = floor_log2,
	.refusal = "triggers can group by log2 and compare it with a constant, but not "
		   "calculate with it",
};
