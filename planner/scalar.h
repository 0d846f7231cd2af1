/* planner/scalar.h - evaluating scalar functions. Constant folding and the executor share it. */
#ifndef PLANNER_SCALAR_H
#define PLANNER_SCALAR_H

#include <math.h>

#include "planner/functions.h"

enum {
	MOST_FOLDED_BYTES = 4 << 10, /* of a text that is worked out while compiling */
	MOST_MADE_BYTES = 16 << 20,  /* of one that is made for a row */
};

/*
 * For folding: applies `expr`'s operator to `args`, one value for each of its arguments. Text in
 * `result` points into `args`. Returns false for what needs a row, memory or a catalog: a column, a
 * number cast to text, a function that `makes_text`, and OP_IN_SCOPE.
 */
bool scalar_apply(const struct expr *expr, const struct value *args, struct value *result);

/*
 * The same for a function that `folds_text`, with the text in `arena`. Returns false if the text is
 * longer than MOST_FOLDED_BYTES, or for any other failure; `diag` says which.
 */
bool scalar_fold(struct arena *arena, const struct expr *expr, const struct value *args,
		 struct value *result, struct diag *diag);

/* Whether arithmetic on signed 64-bit values would wrap, where SQLite goes over to reals. */
bool scalar_overflows(const struct expr *expr, const struct value *args);

bool scalar_like(struct text text, struct text pattern);
bool scalar_glob(struct text text, struct text pattern);

/* The length of the shortest text that a pattern of OP_LIKE or OP_GLOB can match. */
size_t scalar_shortest_match(enum op op, struct text pattern);

/* An integer stays as it is. Reals and texts stop at the ends of `type`, as they do in SQLite. */
struct value scalar_to_integer(const struct value *value, enum type type);

/* As CAST does, of a value that is not NULL. */
double scalar_to_real(const struct value *value);

/* Adds a value as CAST writes it; NULL adds nothing. */
void scalar_add_text(struct buffer *out, const struct value *value);

static inline struct value scalar_truth(bool holds)
{
	return value_integer(TYPE_SIGNED, holds);
}

static inline struct value scalar_real(double number)
{
	return isnan(number) ? VALUE_NULL : (struct value){ .type = TYPE_REAL, .real = number };
}

/* ORDER_LESS, ORDER_EQUAL or ORDER_GREATER. */
static inline unsigned scalar_order(const struct value *a, const struct value *b)
{
	int order = value_compare(a, b);

	if (!order)
		return ORDER_EQUAL;
	return order < 0 ? ORDER_LESS : ORDER_GREATER;
}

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

/* The result of a function that has written it to `call->text`. */
static inline struct value call_text(const struct call *call)
{
	const char *bytes = buffer_text(call->text);

	return value_text(bytes, call->text->length);
}

/* Whether a NULL argument settles the result. */
static inline bool call_is_null(const struct call *call)
{
	for (size_t i = 0; !call->function->sees_null && i < call->expr->args.count; i++)
		if (call->args[i].type == TYPE_NULL)
			return true;
	return false;
}

static inline struct value call_evaluate(const struct call *call)
{
	struct value result = call_is_null(call) ? VALUE_NULL : call->function->evaluate(call);

	scalar_convert(&result, call->expr->type);
	return result;
}

#endif
