/* executor/formula.h - a formula is an expression, prepared to be evaluated for many rows. */
#ifndef EXECUTOR_FORMULA_H
#define EXECUTOR_FORMULA_H

#include "executor/context.h"
#include "executor/map.h"
#include "planner/scalar.h"

struct formulas {
	struct formula *items;
	size_t count;
};

struct formula {
	bool is_column;
	enum type type;
	size_t column;
	const struct value *(*run)(struct formula *formula, const struct value *row);
	struct formulas args;
	struct value result;
	const struct expr *expr;
	struct context *context;
	struct call call;
	struct value *operands; /* one for each argument */
	unsigned orders;	/* of a comparison: a bit each for less, equal and greater */
	struct map *constants;	/* of an IN */
};

/* NULL for no `expr`. */
struct formula *formula_new(struct context *context, const struct expr *expr);
struct formulas formulas_new(struct context *context, struct exprs exprs);

/* Frees the heap memory of all of the context's formulas. */
void formulas_release(struct context *context);

/* The result is valid as long as `row` is, and until the formula is evaluated again. */
static inline const struct value *formula_value(struct formula *formula, const struct value *row)
{
	if (formula->is_column && row[formula->column].type == formula->type)
		return &row[formula->column];
	return formula->run(formula, row);
}

/* The row's own value if `formulas` is just one column, with an integer in it; else NULL. */
static inline const struct value *formula_lone_integer(struct formulas formulas,
						       const struct value *row)
{
	const struct formula *formula = formulas.items;

	if (formulas.count != 1 || !formula->is_column || !type_is_integer(formula->type))
		return NULL;
	return row[formula->column].type == formula->type ? &row[formula->column] : NULL;
}

/* No condition always holds. */
static inline bool formula_holds(struct formula *condition, const struct value *row)
{
	return !condition || scalar_is_true(formula_value(condition, row));
}

static inline void value_make_key(struct value *value)
{
	if (value->type == TYPE_TEXT && !(value->text.length > TEXT_KEY_BYTES && value->is_whole))
		value->text = text_as_key(value->text);
}

/* Fills `key` with the formulas' values as GROUP BY sees them, and returns its hash. */
static inline uint64_t formulas_key(struct formulas formulas, const struct value *row,
				    struct value *key, bool cuts_text)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < formulas.count; i++) {
		key[i] = *formula_value(&formulas.items[i], row);
		if (cuts_text)
			value_make_key(&key[i]);
		hash = hash_add(hash, &key[i]);
	}
	return hash;
}

#endif
