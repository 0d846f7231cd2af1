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
