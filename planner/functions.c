#include "planner/functions.h"

#include <string.h>

static const char *const op_names[] = {
	[OP_CONSTANT] = "constant",
	[OP_COLUMN] = "column",
	[OP_ADD] = "add",
	[OP_SUBTRACT] = "subtract",
	[OP_MULTIPLY] = "multiply",
	[OP_DIVIDE] = "divide",
	[OP_REMAINDER] = "remainder",
	[OP_NEGATE] = "negate",
	[OP_ABS] = "abs",
	[OP_BIT_AND] = "bit_and",
	[OP_BIT_OR] = "bit_or",
	[OP_SHIFT_LEFT] = "shift_left",
	[OP_SHIFT_RIGHT] = "shift_right",
	[OP_LOG2] = "log2",
	[OP_EQUAL] = "equal",
	[OP_NOT_EQUAL] = "not_equal",
	[OP_LESS] = "less",
	[OP_LESS_EQUAL] = "less_equal",
	[OP_GREATER] = "greater",
	[OP_GREATER_EQUAL] = "greater_equal",
	[OP_AND] = "and",
	[OP_OR] = "or",
	[OP_NOT] = "not",
	[OP_IS_NULL] = "is_null",
	[OP_IN] = "in",
	[OP_LIKE] = "like",
	[OP_GLOB] = "glob",
	[OP_CASE] = "case",
	[OP_COALESCE] = "coalesce",
	[OP_CAST] = "cast",
	[OP_PICK] = "pick",
	[OP_HEX] = "hex",
	[OP_SYM] = "sym",
	[OP_SYSCALL_NAME] = "syscall_name",
	[OP_ERRNO_NAME] = "errno_name",
	[OP_SYMBOLIC] = "symbolic",
	[OP_INET] = "inet",
	[OP_DEV_NAME] = "dev_name",
	[OP_IN_SCOPE] = "in_scope",
};

const char *op_name(enum op op)
{
	return op_names[op];
}

bool op_named(const char *name, enum op *op)
{
	for (size_t i = 0; i < ARRAY_SIZE(op_names); i++) {
		if (!strcmp(op_names[i], name)) {
			*op = (enum op)i;
			return true;
		}
	}
	return false;
}

static const char *const aggregator_names[] = {
	[AGG_COUNT] = "count",
	[AGG_COUNT_DISTINCT] = "count_distinct",
	[AGG_SUM] = "sum",
	[AGG_AVG] = "avg",
	[AGG_MIN] = "min",
	[AGG_MAX] = "max",
	[AGG_ARG_MIN] = "arg_min",
	[AGG_ARG_MAX] = "arg_max",
	[AGG_PERCENTILE] = "percentile",
	[AGG_PERCENTILE_CONT] = "percentile_cont",
	[AGG_HISTOGRAM] = "histogram",
};

const char *aggregator_name(enum aggregator aggregator)
{
	return aggregator_names[aggregator];
}

bool aggregator_named(const char *name, enum aggregator *aggregator)
{
	for (size_t i = 0; i < ARRAY_SIZE(aggregator_names); i++) {
		if (!strcmp(aggregator_names[i], name)) {
			*aggregator = (enum aggregator)i;
			return true;
		}
	}
	return false;
}
