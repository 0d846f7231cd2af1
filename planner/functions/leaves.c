/* planner/functions/leaves.c - constants, columns, and the calls that the binder makes columns. */
#include "planner/scalar.h"

static struct value constant(const struct call *call)
{
	return call->expr->constant;
}

const struct function function_constant = {
	.name = "constant",
	.op = OP_CONSTANT,
	.evaluate = constant,
	.lowering = LOWER_CONSTANT,
};

/* Number `column` of the operator's input row. */
const struct function function_column = {
	.name = "column",
	.op = OP_COLUMN,
	.lowering = LOWER_COLUMN,
};

/* Only in the binder: the answer of subquery number `column`. */
const struct function function_subquery = {
	.name = "subquery",
	.op = OP_SUBQUERY,
	.sees_null = true,
};

const struct function function_str = {
	.name = "str",
	.usage = "str(field)",
	.help = "the text that a pointer leads to, in kernel memory",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_KERNEL_TEXT,
};

const struct function function_user_str = {
	.name = "user_str",
	.usage = "user_str(field)",
	.help = "the text that a pointer leads to, in user memory",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_USER_TEXT,
};

const struct function function_replaced = {
	.name = "replaced",
	.usage = "replaced(table)",
	.help = "in a LEFT JOIN, whether a later start took the place of this one",
	.least_args = 1,
	.most_args = 1,
	.binding = BIND_REPLACED,
};
