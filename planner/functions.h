/*
 * planner/functions.h - all that is known of one operator, function or aggregate.
 *
 * The binder, the code generator and the executor come after the planner, so a definition cannot
 * point to their code. It names one of their methods by an enum, on which they switch.
 */
#ifndef PLANNER_FUNCTIONS_H
#define PLANNER_FUNCTIONS_H

#include "catalog/catalog.h"
#include "planner/tree.h"

/* How the binder treats a call. */
enum binding {
	BIND_SCALAR,
	BIND_AGGREGATE,
	BIND_INET, /* as a scalar, but an address that is text already stays as it is */
	BIND_KERNEL_TEXT,
	BIND_USER_TEXT,
	BIND_REPLACED,
	BIND_WINDOW,
	BIND_DATETIME, /* as a scalar, where the wall clock is known */
	BIND_IIF,
	BIND_NULLIF,
	BIND_TIME_BUCKET,
	BIND_BYTES,
	BIND_KERNEL_VARIABLE,
	BIND_NETWORK_ORDER,
	BIND_TASK,
};

/* What an argument must be. NULL always passes. */
enum parameter {
	TAKES_PREVIOUS, /* the same as the argument before it; anything, for the first */
	TAKES_ANY,
	TAKES_NUMBER,
	TAKES_INTEGER,
	TAKES_TEXT,
	TAKES_REGEX, /* text; a constant is compiled at once, to find its mistakes */
	TAKES_BITS,  /* an integer; of a pointer that is shown as its text, the pointer */
	TAKES_ENUM,  /* an integer whose values have names */
};

enum result_type {
	RETURNS_SIGNED,
	RETURNS_REAL,
	RETURNS_TEXT,
	RETURNS_HISTOGRAM,
	RETURNS_FIRST,	   /* the type of the first argument */
	RETURNS_MAGNITUDE, /* real for a real, and else unsigned */
	RETURNS_COMMON,	   /* the type and kind that all the arguments share; for scalars */
};

/* Which kinds pass from the first argument to the result. The sum of two pointers is no pointer. */
enum result_kind {
	KEEPS_NO_KIND,
	KEEPS_AMOUNT, /* durations and bytes */
	KEEPS_AMOUNT_OR_TIME,
	KEEPS_DISTANCE, /* an amount; and times lie a duration apart */
	KEEPS_ANY_KIND, /* with its symbols */
};

/* How codegen/lower/ says a scalar in the kernel's terms. */
enum scalar_lowering {
	LOWER_NONE,
	LOWER_REWRITTEN, /* by `rewrite` */
	LOWER_CONSTANT,
	LOWER_COLUMN,
	LOWER_CASE,
	LOWER_COALESCE,
	LOWER_CONDITION,
	LOWER_ADD,
	LOWER_SUBTRACT,
	LOWER_MULTIPLY,
	LOWER_DIVISION,
	LOWER_NEGATE,
	LOWER_ABS,
	LOWER_BITWISE,
	LOWER_CAST,
};

/* The outcomes of comparing two values, as bits. */
enum {
	ORDER_LESS = 1,
	ORDER_EQUAL = 2,
	ORDER_GREATER = 4,
};

/* How an aggregate's arguments are written. */
enum aggregate_form {
	FORM_PLAIN,	 /* f(x) */
	FORM_COUNT,	 /* f(*), f(x) or f(DISTINCT x) */
	FORM_SEPARATED,	 /* f(x [, separator]), whose separator is its `by` */
	FORM_BY,	 /* f(x, by) */
	FORM_MEDIAN,	 /* f(x), for the fraction 0.5 */
	FORM_PERCENT,	 /* f(x, 0..100) */
	FORM_WITHIN,	 /* f(0..1) WITHIN GROUP (ORDER BY x) */
	FORM_WITH_WIDTH, /* f(x [, width]) */
};

/* What the executor keeps for each group. */
enum accumulation {
	ACCUMULATE_STATE, /* whatever `step` and `finish` keep */
	ACCUMULATE_COUNT,
	ACCUMULATE_DISTINCT,
	ACCUMULATE_SUM,	    /* of integers, in 128 bits; reals go to `step` and `finish` */
	ACCUMULATE_EXTREME, /* of integers; other types go as ACCUMULATE_BEST_ROW */
	ACCUMULATE_BEST_ROW,
	ACCUMULATE_BUCKETS,
	ACCUMULATE_MOMENTS, /* of integers, exactly, for `finish`; reals go to `step` too */
	ACCUMULATE_TEXT,
};

/* Whether it adds an integer in a few steps, and keeps no value and no state of a function. */
static inline bool accumulation_is_integral(enum accumulation method)
{
	return method == ACCUMULATE_COUNT || method == ACCUMULATE_SUM ||
	       method == ACCUMULATE_EXTREME || method == ACCUMULATE_BUCKETS;
}

/* What codegen/aggregate/ has the kernel's tables keep. */
enum aggregate_lowering {
	TABLE_KEEPS_NOTHING, /* the aggregate runs in the process */
	TABLE_KEEPS_COUNT,
	TABLE_KEEPS_VALUES, /* a count for each */
	TABLE_KEEPS_NUMBER, /* a sum, minimum or maximum */
	TABLE_KEEPS_BEST_ROW,
	TABLE_KEEPS_BUCKETS,
};

/* One group's state for ACCUMULATE_STATE. It starts as zeros. */
struct aggregate_state {
	double reals[2];
};

/* The reals of ACCUMULATE_MOMENTS. The spread is the sum of the squared distances from the mean. */
enum {
	STATE_MEAN,
	STATE_SPREAD
};

struct regex;

/* One evaluation of a scalar. Those from `text` on are set only if it `makes_text`. */
struct call {
	const struct function *function;
	const struct expr *expr;
	const struct value *args; /* one for each of `expr`'s */
	struct buffer *text;	  /* empty; for the result's bytes */
	size_t most_bytes;	  /* of the result */
	struct regex **regex;	  /* kept for the next evaluation; the caller frees it */
	struct catalog *catalog;
	struct diag *diag; /* filling it ends the statement */
};

/* A member that is left out takes the choice that is always right, if not the fastest. */
struct function {
	const char *name; /* stored views hold it, so it must never change */

	/* An operator has no `help`. Stored views are checked against its signature too. */
	const char *usage, *help;
	const char *synonyms[3]; /* its names in other dialects */
	enum binding binding;
	size_t least_args, most_args;
	enum parameter takes[3]; /* the last also stands for all after it */
	enum result_type returns;
	enum result_kind keeps;
	enum kind kind; /* of the result, if it is always the same and not that of its type */

	/* For a scalar. */
	enum op op;
	const char *infix, *prefix; /* how EXPLAIN writes it, if not as name(...) */
	/* NULL if it needs the row. The caller converts an integer to the expression's type. */
	struct value (*evaluate)(const struct call *call);
	bool sees_null;	      /* else a NULL argument gives NULL, with no evaluation */
	bool never_adds_null; /* it is NULL only where an argument is */
	bool makes_text;      /* or needs the catalog, or can fail; scalar_apply() leaves it */
	bool folds_text;      /* it needs no catalog, so scalar_fold() can take it */
	bool one_to_one;      /* in one argument, when the others are constants, or nearly so */
	unsigned orders;      /* of a comparison: those for which it holds */
	enum scalar_lowering lowering;
	/* An equal expression of the same type, made of operators that the kernel has. */
	const struct expr *(*rewrite)(struct arena *arena, const struct expr *expr);
	const char *refusal; /* why it is LOWER_NONE, where there is more to say than that */

	/* For an aggregate. */
	enum aggregator aggregator;
	enum aggregate_form form;
	bool counts_rows; /* so the result only grows */
	bool is_total;	  /* a plain count or sum */
	bool seeks_least; /* of the extremes and best rows, and of scalars like them */
	enum accumulation accumulation;
	/* `value` is not NULL, and `count` values came before it. */
	void (*step)(struct aggregate_state *state, const struct value *value, uint64_t count);
	/* `count` is not 0: no values give NULL. */
	struct value (*finish)(const struct aggregate_state *state, uint64_t count);
	enum aggregate_lowering table_keeps;

	enum windowing windowing; /* what OVER does with it */
};

#define DECLARE_DERIVED_FUNCTION(name) extern const struct function function_##name;
#define DECLARE_FUNCTION(value, name) extern const struct function function_##name;
SCALAR_FUNCTIONS(DECLARE_FUNCTION)
AGGREGATE_FUNCTIONS(DECLARE_FUNCTION)
DERIVED_FUNCTIONS(DECLARE_DERIVED_FUNCTION)

const struct function *op_function(enum op op);

/* The marker that a write() of `size` bytes makes, from the string in its buffer. */
struct value marker_in_write(struct text text, uint64_t size);
void marker_warn_of_no_text(struct diag *diag);
const struct function *aggregator_function(enum aggregator aggregator);

static inline bool op_is_condition(enum op op)
{
	return op_function(op)->lowering == LOWER_CONDITION;
}

/* Number `index` of those that SQL calls by name, or NULL past the last. */
const struct function *function_at(size_t index);

/* Ignores case. Of several with one name, the one that takes so many arguments. Or NULL. */
const struct function *function_named(const char *name, size_t args);

/* Stored views hold these names. The lookups fail for an unknown one. */
const char *op_name(enum op op);
bool op_named(const char *name, enum op *op);
const char *aggregator_name(enum aggregator aggregator);
bool aggregator_named(const char *name, enum aggregator *aggregator);

#endif
