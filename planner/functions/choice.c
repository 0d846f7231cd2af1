/* planner/functions/choice.c - the operators whose result is one of their arguments. */
#include "planner/scalar.h"

static struct value first_true(const struct call *call)
{
	size_t i = 0;

	for (; i + 1 < call->expr->args.count; i += 2)
		if (scalar_is_true(&call->args[i]))
			return call->args[i + 1];
	return call->args[i];
}

/* Condition, result, ..., and always an ELSE. */
const struct function function_case = {
	.name = "case",
	.op = OP_CASE,
	.evaluate = first_true,
	.sees_null = true,
	.never_adds_null = true,
	.lowering = LOWER_CASE,
};

static struct value first_defined(const struct call *call)
{
	size_t i = 0;

	while (i + 1 < call->expr->args.count && call->args[i].type == TYPE_NULL)
		i++;
	return call->args[i];
}

const struct function function_coalesce = {
	.name = "coalesce",
	.usage = "coalesce(x, y, ...)",
	.help = "the first argument that is not NULL",
	.least_args = 2,
	.most_args = SIZE_MAX,
	.takes = { TAKES_ANY },
	.returns = RETURNS_COMMON,
	.op = OP_COALESCE,
	.evaluate = first_defined,
	.sees_null = true,
	.never_adds_null = true,
	.lowering = LOWER_COALESCE,
};
