#include "planner/rules/rules.h"

#include <string.h>

static const char *const rule_names[RULES] = {
#define TREE_RULE(id, name, help, rewrite) [id] = (name),
#define TRIGGER_RULE(id, name, help) [id] = (name),
#include "planner/rules/table.h"
};

const char *rule_name(enum rule rule)
{
	return rule_names[rule];
}

static bool is_word(const char *text, size_t length, const char *word)
{
	return strlen(word) == length && !strncmp(text, word, length);
}

static bool set_allowed(struct rules *rules, const char *names, bool allowed, struct diag *diag)
{
	while (names && *names) {
		size_t length = strcspn(names, ",");
		bool known = false;

		for (enum rule rule = 0; rule < RULES; rule++) {
			if (is_word(names, length, "all") ||
			    is_word(names, length, rule_name(rule))) {
				rules->allowed[rule] = allowed;
				known = true;
			}
		}
		if (!known)
			return diag_query(diag, NO_SPAN, "there is no rule \"%.*s\" to %s",
					  (int)length, names, allowed ? "enable" : "disable");
		names += length + (names[length] == ',');
	}
	return true;
}

bool rules_init(struct rules *rules, const char *only, const char *disabled, struct diag *diag)
{
	*rules = (struct rules){ 0 };
	return set_allowed(rules, only ? only : "all", true, diag) &&
	       set_allowed(rules, disabled, false, diag);
}

bool rule_apply(struct rules *rules, enum rule rule)
{
	rules->used[rule] |= rules->allowed[rule];
	return rules->allowed[rule];
}
