/*
 * codegen/rules/shared_key.c - reads a start's key from the end that it equals.
 *
 * That spares a variable. It applies if both keys are integer columns of one type, which
 * pipeline_flatten() checks as it numbers the columns.
 */
#include "codegen/rules/rules.h"

struct pipeline *rule_shared_key(struct builder *builder, const struct node *body)
{
	struct pipeline *pipeline =
		pipeline_flatten(builder->arena, body, builder->rules.allowed[RULE_SHARED_KEY]);

	if (pipeline->shares_columns)
		rule_apply(&builder->rules, RULE_SHARED_KEY);
	return pipeline;
}
