/* planner/functions/condition.c - a condition is 0, 1 or NULL. Any number but 0 is true. */
#include "planner/scalar.h"

static struct value compare(const struct call *call)
{
	return scalar_truth(call->function->orders & scalar_order(&call->args[0], &call->args[1]));
}

const struct function function_equal = {
	.name = "equal",
	.least_args = 2,
	.most_args = 2,
	.op = OP_EQUAL,
	.infix = "=",
	.evaluate = compare,
	.never_adds_null = true,
	.orders = ORDER_EQUAL,
	.lowering = LOWER_CONDITION,
};

const struct function function_not_equal = {
	.name = "not_equal",
	.least_args = 2,
	.most_args = 2,
	.op = OP_NOT_EQUAL,
	.infix = "<>",
	.evaluate = compare,
	.never_adds_null = true,
	.orders = ORDER_LESS | ORDER_GREATER,
	.lowering = LOWER_CONDITION,
};

const struct function function_less = {
	.name = "less",
	.least_args = 2,
	.most_args = 2,
	.op = OP_LESS,
	.infix = "<",
	.evaluate = compare,
	.never_adds_null = true,
	.orders = ORDER_LESS,
	.lowering = LOWER_CONDITION,
};

const struct function function_less_equal = {
	.name = "less_equal",
	.least_args = 2,
	.most_args = 2,
	.op = OP_LESS_EQUAL,
	.infix = "<=",
	.evaluate = compare,
	.never_adds_null = true,
	.orders = ORDER_LESS | ORDER_EQUAL,
	.lowering = LOWER_CONDITION,
};

const struct function function_greater = {
	.name = "greater",
	.least_args = 2,
	.most_args = 2,
	.op = OP_GREATER,
	.infix = ">",
	.evaluate = compare,
	.never_adds_null = true,
	.orders = ORDER_GREATER,
	.lowering = LOWER_CONDITION,
};

const struct function function_greater_equal = {
	.name = "greater_equal",
	.least_args = 2,
	.most_args = 2,
	.op = OP_GREATER_EQUAL,
	.infix = ">=",
	.evaluate = compare,
	.never_adds_null = true,
	.orders = ORDER_GREATER | ORDER_EQUAL,
	.lowering = LOWER_CONDITION,
};

static struct value connective(const struct call *call)
{
	bool decisive = call->expr->op == OP_OR; /* the truth that settles the whole */
	struct value result = scalar_truth(!decisive);

	for (size_t i = 0; i < call->expr->args.count; i++) {
		if (call->args[i].type == TYPE_NULL)
			result = VALUE_NULL;
		else if (scalar_is_true(&call->args[i]) == decisive)
			return scalar_truth(decisive);
	}
	return result;
}

/* AND and OR take two or more, so that a long chain is not a deep tree. */
const struct function function_and = {
	.name = "and",
	.least_args = 1,
	.most_args = SIZE_MAX,
	.op = OP_AND,
	.infix = "AND",
	.evaluate = connective,
	.sees_null = true,
	.never_adds_null = true,
	.lowering = LOWER_CONDITION,
};

const struct function function_or = {
	.name = "or",
	.least_args = 1,
	.most_args = SIZE_MAX,
	.op = OP_OR,
	.infix = "OR",
	.evaluate = connective,
	.sees_null = true,
	.never_adds_null = true,
	.lowering = LOWER_CONDITION,
};

static struct value is_false(const struct call *call)
{
	return scalar_truth(!scalar_is_true(call->args));
}

const struct function function_not = {
	.name = "not",
	.least_args = 1,
	.most_args = 1,
	.op = OP_NOT,
	.prefix = "NOT ",
	.evaluate = is_false,
	.never_adds_null = true,
	.lowering = LOWER_CONDITION,
};

static struct value is_null(const struct call *call)
{
	return scalar_truth(call->args[0].type == TYPE_NULL);
}

const struct function function_is_null = {
	.name = "is_null",
	.least_args = 1,
	.most_args = 1,
	.op = OP_IS_NULL,
	.evaluate = is_null,
	.sees_null = true,
	.never_adds_null = true,
	.lowering = LOWER_CONDITION,
};

static struct value is_in(const struct call *call)
{
	const struct value *args = call->args;
	struct value result = scalar_truth(false);

	for (size_t i = 1; i < call->expr->args.count; i++) {
		if (args[0].type == TYPE_NULL || args[i].type == TYPE_NULL)
			result = VALUE_NULL;
		else if (value_compare(&args[0], &args[i]) == 0)
			return scalar_truth(true);
	}
	return result;
}

/* Whether the first argument is among the rest. */
const struct function function_in = {
	.name = "in",
	.least_args = 1,
	.most_args = SIZE_MAX,
	.op = OP_IN,
	.evaluate = is_in,
	.sees_null = true,
	.never_adds_null = true,
	.lowering = LOWER_CONDITION,
};

/* Whether a thread id is among those of --only or -p, at the row's time. The executor asks. */
const struct function function_in_scope = {
	.name = "in_scope",
	.op = OP_IN_SCOPE,
	.refusal = "the kernel's task filter would also hide other events that this query "
		   "needs",
};
