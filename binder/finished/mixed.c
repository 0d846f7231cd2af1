/*
 * binder/finished/mixed.c - a choice between integers and reals is a real here, while SQLite lets
 * each value keep its type. A query with no events refuses the operations that could tell.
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
