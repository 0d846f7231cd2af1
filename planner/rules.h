/* planner/rules.h - the named ways to make a plan cheaper. None changes a result. */
#ifndef PLANNER_RULES_H
#define PLANNER_RULES_H

#include "catalog/catalog.h"
#include "planner/tree.h"

/* Each rule's preconditions stand where it is applied. */
enum rule {
	RULE_KEY_CONDITION,
	RULE_OWN_SYSCALL_EVENT,
	RULE_PID_FILTER,
	RULE_EARLY_FILTER,
	RULE_SHARED_KEY,
	RULE_NO_IDLE,
	RULE_COUNT_AT_END,
	RULE_TWO_SUMS,
	RULE_PLAIN_INSTANCE,
	RULE_SIZE_BY_KEY,
	RULES,
};

struct rules {
	unsigned allowed, used; /* a bit for each */
};

const char *rule_name(enum rule rule);

/* `disabled` is NULL, "all", or names between commas. False if one is unknown. */
bool rules_init(struct rules *rules, const char *disabled, struct diag *diag);

/* Call when the preconditions hold: says whether to go ahead, and notes that it was used. */
bool rule_apply(struct rules *rules, enum rule rule);

/*
 * Moves each filter down to the scan or pair that it is about, and applies the rules that work on
 * the tree. Changes the tree in place, so it must be a copy.
 */
struct node *rules_rewrite(struct arena *arena, struct catalog *catalog, struct rules *rules,
			   struct node *root);

/* Whether every scan is of a system call or a uprobe and wants only the thread `pid`. */
bool tree_fixes_pid(struct arena *arena, const struct node *root, uint64_t *pid);

#endif
