/* planner/functions/choice.c - the operators whose result is one of their arguments. */
#include "planner/scalar.h"

static struct value first_true(const struct call *call)
{
	size_t i = 0;

	for (; i + 1 < call->expr->args.count; i += 2)
		if (scalar_is_true(&call->args[i]))
			return call->args[i + 1];
	return call->args[i];
}

/* Condition, result, ..., and always an ELSE. */
const struct function function_case = {
	.name = "case",
	.op = OP_CASE,
	.evaluate = first_true,
	.sees_null = true,
	.never_adds_null = true,
	.lowering = LOWER_CASE,
};

static struct value first_defined(const struct call *call)
{
	size_t i = 0;

	while (i + 1 < call->expr->args.count && call->args[i].type == TYPE_NULL)
		i++;
	return call->args[i];
}

const struct function function_coalesce = {
	.name = "coalesce",
	.usage = "coalesce(x, y, ...)",
	.help = "the first argument that is not NULL",
	.least_args = 2,
	.most_args = SIZE_MAX,
	.takes = { TAKES_ANY },
	.returns = RETURNS_COMMON,
	.op = OP_COALESCE,
	.evaluate = first_defined,
	.sees_null = true,
	.never_adds_null = true,
	.lowering = LOWER_COALESCE,
};

const struct function function_ifnull = {
	.name = "ifnull",
	.synonyms = { "nvl" },
	.usage = "ifnull(x, y)",
	.help = "x, or y if x is NULL",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_ANY },
	.returns = RETURNS_COMMON,
	.op = OP_COALESCE,
};

const struct function function_nullif = {
	.name = "nullif",
	.usage = "nullif(x, y)",
	.help = "x, or NULL if it equals y",
	.least_args = 2,
	.most_args = 2,
	.binding = BIND_NULLIF,
};

const struct function function_iif = {
	.name = "iif",
	.synonyms = { "if" },
	.usage = "iif(condition, x [, y])",
	.help = "x if the condition is true, and else y or NULL",
	.least_args = 2,
	.most_args = 3,
	.binding = BIND_IIF,
};

/* As in SQLite. extreme_as_case() compares each with each. */
enum {
	MOST_RIVALS = 127
};

static struct value extreme(const struct call *call)
{
	unsigned better = call->function->seeks_least ? ORDER_LESS : ORDER_GREATER;
	const struct value *best = call->args;

	for (const struct value *x = best + 1; x < call->args + call->expr->args.count; x++)
		if (x->type != TYPE_NULL &&
		    (best->type == TYPE_NULL || scalar_order(x, best) == better))
			best = x;
	return *best;
}

static const struct expr *test(struct arena *arena, enum op op, const struct expr *a,
			       const struct expr *b)
{
	return expr_new(arena, op, TYPE_SIGNED, a, b);
}

/* The first argument that no later one beats. */
static const struct expr *extreme_as_case(struct arena *arena, const struct expr *expr)
{
	const struct function *function = op_function(expr->op);
	enum op beats = function->seeks_least ? OP_LESS_EQUAL : OP_GREATER_EQUAL;
	struct expr *choice = expr_new(arena, OP_CASE, expr->type, NULL, NULL);
	const struct expr *const *args = expr->args.items;
	size_t last = expr->args.count - 1;

	choice->span = expr->span;
	for (size_t i = 0; !function->sees_null && i <= last; i++) {
		LIST_PUSH(arena, choice->args, test(arena, OP_IS_NULL, args[i], NULL));
		LIST_PUSH(arena, choice->args, expr_constant(arena, VALUE_NULL));
	}
	for (size_t i = 0; i < last; i++) {
		struct exprs wins = { 0 };

		for (size_t j = i + 1; j <= last; j++) {
			const struct expr *win = test(arena, beats, args[i], args[j]);

			if (function->sees_null)
				win = test(arena, OP_OR, win,
					   test(arena, OP_IS_NULL, args[j], NULL));
			LIST_PUSH(arena, wins, win);
		}
		if (function->sees_null)
			LIST_PUSH(
				arena, wins,
				test(arena, OP_NOT, test(arena, OP_IS_NULL, args[i], NULL), NULL));
		LIST_PUSH(arena, choice->args, expr_all(arena, wins));
		LIST_PUSH(arena, choice->args, args[i]);
	}
	LIST_PUSH(arena, choice->args, args[last]);
	return choice;
}

const struct function function_scalar_min = {
	.name = "min",
	.usage = "min(x, y, ...)",
	.help = "the least argument; NULL if any is NULL",
	.least_args = 2,
	.most_args = MOST_RIVALS,
	.takes = { TAKES_ANY },
	.returns = RETURNS_COMMON,
	.op = OP_SCALAR_MIN,
	.evaluate = extreme,
	.seeks_least = true,
	.never_adds_null = true,
	.lowering = LOWER_REWRITTEN,
	.rewrite = extreme_as_case,
};

const struct function function_scalar_max = {
	.name = "max",
	.usage = "max(x, y, ...)",
	.help = "the greatest argument; NULL if any is NULL",
	.least_args = 2,
	.most_args = MOST_RIVALS,
	.takes = { TAKES_ANY },
	.returns = RETURNS_COMMON,
	.op = OP_SCALAR_MAX,
	.evaluate = extreme,
	.never_adds_null = true,
	.lowering = LOWER_REWRITTEN,
	.rewrite = extreme_as_case,
};

const struct function function_least = {
	.name = "least",
	.usage = "least(x, y, ...)",
	.help = "the least argument that is not NULL",
	.least_args = 1,
	.most_args = MOST_RIVALS,
	.takes = { TAKES_ANY },
	.returns = RETURNS_COMMON,
	.op = OP_LEAST,
	.evaluate = extreme,
	.sees_null = true,
	.seeks_least = true,
	.never_adds_null = true,
	.lowering = LOWER_REWRITTEN,
	.rewrite = extreme_as_case,
};

const struct function function_greatest = {
	.name = "greatest",
	.usage = "greatest(x, y, ...)",
	.help = "the greatest argument that is not NULL",
	.least_args = 1,
	.most_args = MOST_RIVALS,
	.takes = { TAKES_ANY },
	.returns = RETURNS_COMMON,
	.op = OP_GREATEST,
	.evaluate = extreme,
	.sees_null = true,
	.never_adds_null = true,
	.lowering = LOWER_REWRITTEN,
	.rewrite = extreme_as_case,
};
