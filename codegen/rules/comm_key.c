/*
 * codegen/rules/comm_key.c - groups by the kernel's own key for the task's name, with no probe.
 *
 *     SELECT comm, count(*) FROM kmalloc GROUP BY 1
 *
 *     kmalloc  hist:keys=common_comm
 *
 * It applies if:
 *  (1) the name is that of the row's last event, whose task is still the running one;
 *  (2) no stack is a key, since auto leaves those to the process, which keeps them whole;
 *  (3) the kernel has that key.
 */
#include "codegen/rules/rules.h"

bool rule_comm_key(const struct event_triggers *triggers, const struct kexpr *key,
		   struct kexprs all)
{
	struct builder *builder = triggers->builder;

	if (!key->leaf || key->leaf->reading != READ_COMM || key->leaf->table != triggers->table)
		return false;
	LIST_EACH(other, all)
		if ((*other)->leaf && (*other)->leaf->type == TYPE_STACK)
			return false;
	return builder->rules.allowed[RULE_COMM_KEY] &&
	       fact_holds(&builder->catalog->facts, FACT_COMMON_COMM) &&
	       rule_apply(&builder->rules, RULE_COMM_KEY);
}
