/*
 * planner/function_table.h - every operator, function and aggregate, one to a row.
 *
 * A row X(OP_ABS, abs) makes the enum value OP_ABS, and enters `function_abs`, which a file of
 * planner/functions/ defines. The order of the rows means nothing.
 */
#ifndef PLANNER_FUNCTION_TABLE_H
#define PLANNER_FUNCTION_TABLE_H

/* What a node of an expression can do. */
#define SCALAR_FUNCTIONS(X)                                                                        \
	X(OP_ABS, abs)                                                                             \
	X(OP_ADD, add)                                                                             \
	X(OP_AND, and)                                                                             \
	X(OP_BIT_AND, bit_and)                                                                     \
	X(OP_BIT_OR, bit_or)                                                                       \
	X(OP_BYTES, bytes)                                                                         \
	X(OP_CASE, case)                                                                           \
	X(OP_CAST, cast)                                                                           \
	X(OP_CEIL, ceil)                                                                           \
	X(OP_COALESCE, coalesce)                                                                   \
	X(OP_COLUMN, column)                                                                       \
	X(OP_CONCAT, concat)                                                                       \
	X(OP_CONCATENATE, concatenate)                                                             \
	X(OP_CONSTANT, constant)                                                                   \
	X(OP_DATETIME, datetime)                                                                   \
	X(OP_DEV_NAME, dev_name)                                                                   \
	X(OP_DIVIDE, divide)                                                                       \
	X(OP_EQUAL, equal)                                                                         \
	X(OP_ERRNO_NAME, errno_name)                                                               \
	X(OP_FLOOR, floor)                                                                         \
	X(OP_FRAME, frame)                                                                         \
	X(OP_GLOB, glob)                                                                           \
	X(OP_GREATER, greater)                                                                     \
	X(OP_GREATER_EQUAL, greater_equal)                                                         \
	X(OP_GREATEST, greatest)                                                                   \
	X(OP_HEX, hex)                                                                             \
	X(OP_IN, in)                                                                               \
	X(OP_IN_SCOPE, in_scope)                                                                   \
	X(OP_INET, inet)                                                                           \
	X(OP_INET6, inet6)                                                                         \
	X(OP_INSTR, instr)                                                                         \
	X(OP_IS_NULL, is_null)                                                                     \
	X(OP_LEAST, least)                                                                         \
	X(OP_LENGTH, length)                                                                       \
	X(OP_LESS, less)                                                                           \
	X(OP_LESS_EQUAL, less_equal)                                                               \
	X(OP_LIKE, like)                                                                           \
	X(OP_LOG2, log2)                                                                           \
	X(OP_LOWER, lower)                                                                         \
	X(OP_LTRIM, ltrim)                                                                         \
	X(OP_MARKER_FOUND, marker_found)                                                           \
	X(OP_MARKER_TEXT, marker_text)                                                             \
	X(OP_MULTIPLY, multiply)                                                                   \
	X(OP_NEGATE, negate)                                                                       \
	X(OP_NOT, not )                                                                            \
	X(OP_NOT_EQUAL, not_equal)                                                                 \
	X(OP_OR, or)                                                                               \
	X(OP_PICK, pick)                                                                           \
	X(OP_POW, pow)                                                                             \
	X(OP_PRINTF, printf)                                                                       \
	X(OP_REGEXP, regexp)                                                                       \
	X(OP_REGEXP_EXTRACT, regexp_extract)                                                       \
	X(OP_REMAINDER, remainder)                                                                 \
	X(OP_REPLACE, replace)                                                                     \
	X(OP_ROUND, round)                                                                         \
	X(OP_RTRIM, rtrim)                                                                         \
	X(OP_SCALAR_MAX, scalar_max)                                                               \
	X(OP_SCALAR_MIN, scalar_min)                                                               \
	X(OP_SHIFT_LEFT, shift_left)                                                               \
	X(OP_SHIFT_RIGHT, shift_right)                                                             \
	X(OP_SPLIT_PART, split_part)                                                               \
	X(OP_SQRT, sqrt)                                                                           \
	X(OP_SUBSTR, substr)                                                                       \
	X(OP_SUBQUERY, subquery)                                                                   \
	X(OP_SUBTRACT, subtract)                                                                   \
	X(OP_SYM, sym)                                                                             \
	X(OP_SYMBOLIC, symbolic)                                                                   \
	X(OP_SYSCALL_NAME, syscall_name)                                                           \
	X(OP_TRIM, trim)                                                                           \
	X(OP_UPPER, upper)                                                                         \
	X(OP_USER_NAME, user_name)

#define AGGREGATE_FUNCTIONS(X)                                                                     \
	X(AGG_ARG_MAX, arg_max)                                                                    \
	X(AGG_ARG_MIN, arg_min)                                                                    \
	X(AGG_AVG, avg)                                                                            \
	X(AGG_COUNT, count)                                                                        \
	X(AGG_COUNT_DISTINCT, count_distinct)                                                      \
	X(AGG_GROUP_CONCAT, group_concat)                                                          \
	X(AGG_HISTOGRAM, histogram)                                                                \
	X(AGG_MAX, max)                                                                            \
	X(AGG_MIN, min)                                                                            \
	X(AGG_PERCENTILE, percentile)                                                              \
	X(AGG_PERCENTILE_CONT, percentile_cont)                                                    \
	X(AGG_STDDEV, stddev)                                                                      \
	X(AGG_STDDEV_POP, stddev_pop)                                                              \
	X(AGG_SUM, sum)                                                                            \
	X(AGG_TOTAL, total)                                                                        \
	X(AGG_VAR_POP, var_pop)                                                                    \
	X(AGG_VARIANCE, variance)

/* Names with no enum value of their own: the binder turns them into the above, or into columns. */
#define DERIVED_FUNCTIONS(X)                                                                       \
	X(cgroup)                                                                                  \
	X(cmdline)                                                                                 \
	X(container)                                                                               \
	X(dense_rank)                                                                              \
	X(ifnull)                                                                                  \
	X(iif)                                                                                     \
	X(kvar)                                                                                    \
	X(lag)                                                                                     \
	X(lead)                                                                                    \
	X(median)                                                                                  \
	X(ntohl)                                                                                   \
	X(ntohs)                                                                                   \
	X(nullif)                                                                                  \
	X(percentile_disc)                                                                         \
	X(ppid)                                                                                    \
	X(process)                                                                                 \
	X(rank)                                                                                    \
	X(replaced)                                                                                \
	X(row_number)                                                                              \
	X(str)                                                                                     \
	X(tgid)                                                                                    \
	X(time_bucket)                                                                             \
	X(uid)                                                                                     \
	X(user_str)

#define FUNCTION_ENUM_VALUE(value, name) value,

#endif
