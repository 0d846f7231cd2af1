#include "planner/rules.h"

#include <string.h>

static const char *const names[RULES] = {
	[RULE_KEY_CONDITION] = "key-condition",	  [RULE_OWN_SYSCALL_EVENT] = "own-syscall-event",
	[RULE_PID_FILTER] = "pid-filter",	  [RULE_EARLY_FILTER] = "early-filter",
	[RULE_SHARED_KEY] = "shared-key",	  [RULE_NO_IDLE] = "no-idle",
	[RULE_COUNT_AT_END] = "count-at-end",	  [RULE_TWO_SUMS] = "two-sums",
	[RULE_PLAIN_INSTANCE] = "plain-instance", [RULE_SIZE_BY_KEY] = "size-by-key",
};

const char *rule_name(enum rule rule)
{
	return names[rule];
}

static unsigned rules_named(const char *name, size_t length)
{
	if (length == 3 && !strncmp(name, "all", 3))
		return ~0U;
	for (unsigned rule = 0; rule < RULES; rule++)
		if (strlen(names[rule]) == length && !strncmp(name, names[rule], length))
			return 1U << rule;
	return 0;
}

bool rules_init(struct rules *rules, const char *disabled, struct diag *diag)
{
	*rules = (struct rules){ .allowed = ~0U };
	while (disabled && *disabled) {
		size_t length = strcspn(disabled, ",");
		unsigned named = rules_named(disabled, length);

		if (!named)
			return diag_query(diag, NO_SPAN, "there is no rule \"%.*s\" to disable",
					  (int)length, disabled);
		rules->allowed &= ~named;
		disabled += length + (disabled[length] == ',');
	}
	return true;
}

bool rule_apply(struct rules *rules, enum rule rule)
{
	rules->used |= rules->allowed & 1U << rule;
	return rules->allowed & 1U << rule;
}
