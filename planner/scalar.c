#include "planner/scalar.h"

#include "planner/functions/text/regex.h"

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

bool scalar_fold(struct arena *arena, const struct expr *expr, const struct value *args,
		 struct value *result, struct diag *diag)
{
	/* A function that uses `regex` makes no text, so no jump out of the arena can lose it. */
	struct buffer text = { .arena = arena };
	struct regex *regex = NULL;
	const struct call call = { .function = op_function(expr->op),
				   .expr = expr,
				   .args = args,
				   .text = &text,
				   .most_bytes = MOST_FOLDED_BYTES,
				   .regex = &regex,
				   .diag = diag };

	*result = call_evaluate(&call);
	regex_free(regex);
	return diag->failure == FAILURE_NONE;
}

bool scalar_overflows(const struct expr *expr, const struct value *args)
{
	int64_t result;

	for (size_t i = 0; i < expr->args.count; i++)
		if (!type_is_integer(args[i].type) ||
		    (args[i].type == TYPE_UNSIGNED && args[i].integer < 0))
			return false;
	if (expr->op == OP_ADD)
		return __builtin_add_overflow(args[0].integer, args[1].integer, &result);
	if (expr->op == OP_SUBTRACT)
		return __builtin_sub_overflow(args[0].integer, args[1].integer, &result);
	if (expr->op == OP_MULTIPLY)
		return __builtin_mul_overflow(args[0].integer, args[1].integer, &result);
	return (expr->op == OP_NEGATE || (expr->op == OP_DIVIDE && args[1].integer == -1)) &&
	       args[0].integer == INT64_MIN;
}
