/* planner/expr.h - expressions with their names resolved and their types known. */
#ifndef PLANNER_EXPR_H
#define PLANNER_EXPR_H

#include "base/diag.h"
#include "catalog/event.h"

/* A condition is a signed integer: 0, 1 or NULL. Any number but 0 is true. */
enum op {
	OP_CONSTANT, /* `constant` */
	OP_COLUMN,   /* `column` of the operator's input row */

	/* Done in reals if the expression's type is real; else modulo 2^64, on the true values. */
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_NEGATE,
	OP_ABS,
	OP_BIT_AND,
	OP_BIT_OR,
	OP_SHIFT_LEFT,
	OP_SHIFT_RIGHT,
	OP_LOG2,

	OP_EQUAL,
	OP_NOT_EQUAL,
	OP_LESS,
	OP_LESS_EQUAL,
	OP_GREATER,
	OP_GREATER_EQUAL,
	OP_AND, /* of two or more, so that a long chain is not a deep tree */
	OP_OR,	/* the same */
	OP_NOT,
	OP_IS_NULL,
	OP_IN,	 /* the first argument, among the rest */
	OP_LIKE, /* % and _ (one byte); no escape */
	OP_GLOB, /* *, ? (one byte), [a-z], and [^a] or [!a]; no escape */

	OP_CASE, /* condition, result, ..., and always an ELSE */
	OP_COALESCE,
	OP_CAST, /* to the expression's type; for an integer, through `size` bytes */
	OP_PICK, /* the first argument counts from 0 into the rest; a probe's `func` */

	OP_HEX,
	OP_SYM,
	OP_SYSCALL_NAME,
	OP_ERRNO_NAME,
	OP_SYMBOLIC, /* by the argument's `symbols` */
	OP_INET,
	OP_DEV_NAME,

	OP_IN_SCOPE, /* the thread id is among those of --only or -p, at the row's time */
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
	struct value constant;
	size_t column;
	unsigned size;
};

const struct expr *expr_constant(struct arena *arena, struct value constant);
const struct expr *expr_column(struct arena *arena, size_t column, enum type type);

/* `b` is NULL for one argument. */
struct expr *expr_new(struct arena *arena, enum op op, enum type type, const struct expr *a,
		      const struct expr *b);

/* The AND of `terms`, which it keeps; NULL for none. */
const struct expr *expr_all(struct arena *arena, struct exprs terms);

/* Adds the AND-terms of `condition`, which may be NULL, to `terms`. */
void expr_split(struct arena *arena, const struct expr *condition, struct exprs *terms);

/* Replaces each column n by `columns`[n], which takes on its place, kind and symbols. */
const struct expr *expr_substitute(struct arena *arena, const struct expr *expr,
				   const struct expr *const *columns);

/* Sets `used`[n] for each column n. */
void expr_mark_columns(const struct expr *expr, bool *used);
bool expr_equal(const struct expr *a, const struct expr *b);

#endif
