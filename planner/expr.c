#include "planner/expr.h"

const struct expr *expr_constant(struct arena *arena, struct value constant)
{
	struct expr *expr = expr_new(arena, OP_CONSTANT, constant.type, NULL, NULL);

	expr->constant = constant;
	return expr;
}

const struct expr *expr_column(struct arena *arena, size_t column, enum type type)
{
	struct expr *expr = expr_new(arena, OP_COLUMN, type, NULL, NULL);

	expr->column = column;
	return expr;
}

struct expr *expr_new(struct arena *arena, enum op op, enum type type, const struct expr *a,
		      const struct expr *b)
{
	struct expr *expr = NEW(arena, struct expr);

	expr->op = op;
	expr->type = type;
	if (type == TYPE_TEXT)
		expr->kind = KIND_TEXT;
	if (type == TYPE_STACK)
		expr->kind = KIND_STACK;
	if (a) {
		expr->span = a->span;
		LIST_PUSH(arena, expr->args, a);
	}
	if (b)
		LIST_PUSH(arena, expr->args, b);
	return expr;
}

const struct expr *expr_all(struct arena *arena, struct exprs conjuncts)
{
	struct expr *all;

	if (conjuncts.count <= 1)
		return conjuncts.count ? conjuncts.items[0] : NULL;
	all = expr_new(arena, OP_AND, TYPE_SIGNED, NULL, NULL);
	all->span = conjuncts.items[0]->span;
	all->args = conjuncts;
	return all;
}

void expr_split(struct arena *arena, const struct expr *condition, struct exprs *conjuncts)
{
	if (!condition)
		return;
	if (condition->op != OP_AND) {
		LIST_PUSH(arena, *conjuncts, condition);
		return;
	}
	LIST_EACH(conjunct, condition->args)
		expr_split(arena, *conjunct, conjuncts);
}

const struct expr *expr_substitute(struct arena *arena, const struct expr *expr,
				   const struct expr *const *columns)
{
	struct expr *copy;

	if (!expr || expr->op == OP_CONSTANT)
		return expr;
	if (expr->op == OP_COLUMN) {
		/* Errors should point at the use, which is in the user's text, not into a view. */
		copy = arena_copy(arena, columns[expr->column], sizeof(*copy));
		if (expr->span.end)
			copy->span = expr->span;
		if (expr->symbols)
			copy->symbols = expr->symbols;
		if (expr->kind != KIND_NUMBER)
			copy->kind = expr->kind;
		return copy;
	}
	copy = arena_copy(arena, expr, sizeof(*copy));
	copy->args = (struct exprs){ 0 };
	LIST_EACH(arg, expr->args)
		LIST_PUSH(arena, copy->args, expr_substitute(arena, *arg, columns));
	return copy;
}

void expr_mark_columns(const struct expr *expr, bool *used)
{
	if (!expr)
		return;
	if (expr->op == OP_COLUMN)
		used[expr->column] = true;
	LIST_EACH(arg, expr->args)
		expr_mark_columns(*arg, used);
}

bool expr_equal(const struct expr *a, const struct expr *b)
{
	if (a == b || !a || !b)
		return a == b;
	if (a->op != b->op || a->type != b->type || a->args.count != b->args.count)
		return false;
	if (a->op == OP_CONSTANT)
		return value_compare(&a->constant, &b->constant) == 0;
	if (a->column != b->column || a->size != b->size)
		return false;
	for (size_t i = 0; i < a->args.count; i++)
		if (!expr_equal(a->args.items[i], b->args.items[i]))
			return false;
	return true;
}
