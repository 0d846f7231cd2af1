/* planner/expr.h - expressions with their names resolved and their types known. */
#ifndef PLANNER_EXPR_H
#define PLANNER_EXPR_H

#include "base/diag.h"
#include "catalog/event.h"
#include "planner/function_table.h"

/* Ask op_function() about one, and never switch on it: the list grows. */
enum op {
	SCALAR_FUNCTIONS(FUNCTION_ENUM_VALUE)
};

struct expr;

struct exprs {
	const struct expr **items;
	size_t count, capacity;
};

/* Never changed once built, so trees may share parts. */
struct expr {
	enum op op;
	enum type type; /* a value has this type or is NULL; integers are converted by their bits */
	enum kind kind;
	const struct symbols *symbols;
	bool is_task; /* as a field's; only a column and a cast that loses no bits keep it */
	struct span span;
	struct exprs args;
	struct value constant; /* OP_CONSTANT */
	size_t column;	       /* OP_COLUMN: its place in the operator's input row */
	unsigned size;	       /* OP_CAST: the bytes that an integer keeps; 0 for all */
};

const struct expr *expr_constant(struct arena *arena, struct value constant);
const struct expr *expr_column(struct arena *arena, size_t column, enum type type);

/* `b` is NULL for one argument. */
struct expr *expr_new(struct arena *arena, enum op op, enum type type, const struct expr *a,
		      const struct expr *b);

/* The AND of `conjuncts`, which it keeps; NULL for none. */
const struct expr *expr_all(struct arena *arena, struct exprs conjuncts);

/* Adds the operands of `condition`'s ANDs to `conjuncts`. It may be NULL. */
void expr_split(struct arena *arena, const struct expr *condition, struct exprs *conjuncts);

/* Replaces each column n by `columns`[n], which takes on its place, kind and symbols. */
const struct expr *expr_substitute(struct arena *arena, const struct expr *expr,
				   const struct expr *const *columns);

/* Sets `used`[n] for each column n. */
void expr_mark_columns(const struct expr *expr, bool *used);
bool expr_equal(const struct expr *a, const struct expr *b);

#endif
