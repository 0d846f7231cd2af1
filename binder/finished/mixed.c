/*
 * binder/finished/mixed.c - a choice between integers and reals is a real here, while SQLite lets
 * each value keep its type. A query with no events divides as SQLite would where the expression
 * shows which was chosen, and refuses the other operations that could tell.
 */
#include "binder/finished/finished.h"

bool bound_may_be_integer(struct binder *b, const struct bound_expr *x)
{
	const struct function *function = op_function(x->expr.op);
	size_t count = x->expr.args.count, may = 0;
	enum op op = x->expr.op;

	if (x->expr.type != TYPE_REAL)
		return type_is_integer(x->expr.type);
	if (op == OP_COLUMN || op == OP_SUBQUERY || op == OP_CONSTANT || op == OP_CAST)
		return x->is_mixed;
	if (function->returns == RETURNS_REAL)
		return false;
	if (function->lowering == LOWER_BITWISE)
		return true;
	bind_spend(b, x->expr.span, 1);
	for (size_t i = 0; i < count; i++)
		if (op != OP_CASE || i % 2 || i + 1 == count)
			may += bound_may_be_integer(b, bound_arg(x, i));
	return op == OP_CASE || function->returns == RETURNS_COMMON ? may > 0 : may == count;
}

static bool is_mixed(struct binder *b, const struct bound_expr *x)
{
	return x->expr.type == TYPE_REAL && bound_may_be_integer(b, x);
}

/* The condition under which SQLite's value of `x` is an integer; NULL if a column hides that. */
static const struct bound_expr *when_integer(struct binder *b, const struct bound_expr *x)
{
	enum op op = x->expr.op;
	bool is_choice = op == OP_CASE || op == OP_COALESCE;
	bool is_unary = op == OP_ABS || op == OP_NEGATE;
	size_t count = x->expr.args.count;
	struct span span = x->expr.span;
	struct bound_expr *test;

	if (!is_mixed(b, x))
		return bound_integer(b, span, x->expr.type != TYPE_REAL);
	if (!is_choice && op != OP_ADD && op != OP_SUBTRACT && op != OP_MULTIPLY && !is_unary)
		return NULL;
	if (is_unary)
		return when_integer(b, bound_arg(x, 0));
	test = bound_new(b, span, is_choice ? OP_CASE : OP_AND, TYPE_SIGNED, NULL, NULL);
	for (size_t i = 0; i < count; i++) {
		const struct bound_expr *arg = bound_arg(x, i);
		bool is_last = i + 1 == count;

		if (op == OP_COALESCE && !is_last)
			bound_append(
				b, test,
				bound_new(b, span, OP_NOT, TYPE_SIGNED,
					  bound_new(b, span, OP_IS_NULL, TYPE_SIGNED, arg, NULL),
					  NULL));
		if (op != OP_CASE || i % 2 || is_last)
			arg = when_integer(b, arg);
		if (!arg)
			return NULL;
		bound_append(b, test, arg);
	}
	return test;
}

static const struct bound_expr *cast_to(struct binder *b, enum type type,
					const struct bound_expr *x)
{
	struct bound_expr *cast = bound_new(b, x->expr.span, OP_CAST, type, x, NULL);

	cast->expr.size = type_is_integer(type) ? sizeof(int64_t) : 0;
	return cast;
}

struct bound_expr *bound_mixed_quotient(struct binder *b, struct span span,
					const struct bound_expr *x, const struct bound_expr *y)
{
	const struct bound_expr *x_is_whole, *y_is_whole;
	struct bound_expr *choice;

	if (b->scan_count || !bound_may_be_integer(b, x) || !bound_may_be_integer(b, y))
		return NULL;
	x_is_whole = when_integer(b, x);
	y_is_whole = when_integer(b, y);
	if (!x_is_whole || !y_is_whole)
		return NULL;
	choice = bound_new(b, span, OP_CASE, TYPE_REAL,
			   bound_new(b, span, OP_AND, TYPE_SIGNED, x_is_whole, y_is_whole),
			   bound_new(b, span, OP_DIVIDE, TYPE_SIGNED, cast_to(b, TYPE_SIGNED, x),
				     cast_to(b, TYPE_SIGNED, y)));
	bound_append(b, choice,
		     bound_new(b, span, OP_DIVIDE, TYPE_REAL, cast_to(b, TYPE_REAL, x), y));
	return choice;
}

/* `call` has just got another argument. */
void refuse_mixed_argument(struct binder *b, const struct bound_expr *call)
{
	static const char hint[] = "CAST it to REAL or to INTEGER.";
	size_t last = call->expr.args.count - 1;

	if (b->scan_count)
		return;
	if (call->expr.op == OP_DIVIDE && last && is_mixed(b, call))
		bind_fail(b, call->expr.span, hint,
			  "this divides a value that may be an integer or a real");
	if (call->expr.type == TYPE_TEXT && call->expr.op != OP_CASE &&
	    is_mixed(b, bound_arg(call, last)))
		bind_fail(b, bound_arg(call, last)->expr.span, hint,
			  "this makes text of a value that may be an integer or a real");
}
