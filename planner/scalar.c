#include "planner/scalar.h"

static bool casts_number_to_text(const struct expr *expr, const struct value *args)
{
	return expr->op == OP_CAST && expr->type == TYPE_TEXT && args->type != TYPE_TEXT &&
	       args->type != TYPE_STACK;
}

bool scalar_apply(const struct expr *expr, const struct value *args, struct value *result)
{
	const struct call call = { .function = op_function(expr->op), .expr = expr, .args = args };

	if (!call_is_null(&call) && (!call.function->evaluate || call.function->makes_text ||
				     casts_number_to_text(expr, args)))
		return false;
	*result = call_evaluate(&call);
	return true;
}
