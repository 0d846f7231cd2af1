/* planner/scalar.h - what each operator makes of its values. Folding and running share it. */
#ifndef PLANNER_SCALAR_H
#define PLANNER_SCALAR_H

#include "planner/expr.h"

/*
 * Applies `expr`'s operator to `args`, one value for each of its arguments. Text in `result`
 * points into `args`. Returns false for what needs a row, memory or a catalog: a column, a
 * number cast to text, the naming functions and OP_IN_SCOPE.
 */
bool scalar_apply(const struct expr *expr, const struct value *args, struct value *result);

bool scalar_like(struct text text, struct text pattern);
bool scalar_glob(struct text text, struct text pattern);

/* NULL is not true. */
static inline bool scalar_is_true(const struct value *value)
{
	if (type_is_integer(value->type))
		return value->bits != 0;
	return value->type == TYPE_REAL && value->real != 0;
}

/* An integer becomes the other integer type by its bits, or a real. All else stays as it is. */
static inline void scalar_convert(struct value *value, enum type type)
{
	if (value->type == type || !type_is_integer(value->type))
		return;
	if (type == TYPE_REAL)
		*value = (struct value){ .type = TYPE_REAL, .real = value_as_real(value) };
	else if (type_is_integer(type))
		value->type = type;
}

static inline uint64_t scalar_magnitude(const struct value *integer)
{
	return value_is_negative(integer) ? -integer->bits : integer->bits;
}

/* The floor. `bits` is not 0. */
static inline unsigned scalar_log2(uint64_t bits)
{
	return 63U - (unsigned)__builtin_clzll(bits);
}

#endif
