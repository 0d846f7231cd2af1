/*
 * codegen/rules/count_at_end.c - the join's end counts by itself, and fires no synthetic event.
 *
 * It applies if:
 *  (1) no condition is left that needs a synthetic event;
 *  (2) one trigger can hold all the aggregates, and takes every pair;
 *  (3) the groups' keys are the join's, or fields of the end with few values that fit beside them.
 * The last two show only as the table is built. That attempt is then refused, and the next counts
 * on a synthetic event.
 */
#include "codegen/rules/rules.h"

bool rule_count_at_end(const struct join_builder *join)
{
	return join->pending->kind == KPRED_TRUE &&
	       rule_apply(&join->builder->rules, RULE_COUNT_AT_END);
}
