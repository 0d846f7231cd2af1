/*
 * codegen/rules/plain_instance.c - takes a synthetic event's rows in an instance of their own.
 *
 * One trigger with a timestamp makes every event of its instance dearer, and a synthetic event
 * shows in all instances. It always applies.
 */
#include "codegen/rules/rules.h"

enum instance_id rule_plain_instance(struct builder *builder)
{
	return rule_apply(&builder->rules, RULE_PLAIN_INSTANCE) ? INSTANCE_ROWS : INSTANCE_MAIN;
}
