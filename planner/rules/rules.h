/* planner/rules/rules.h - the named ways to make a plan cheaper. None changes a result. */
#ifndef PLANNER_RULES_RULES_H
#define PLANNER_RULES_RULES_H

#include "catalog/catalog.h"
#include "planner/tree.h"

enum rule {
#define TREE_RULE(id, name, help, rewrite) id,
#define TRIGGER_RULE(id, name, help) id,
#include "planner/rules/table.h"
	RULES,
};

/* The rules that one compilation may use, and those that it did. */
struct rules {
	bool allowed[RULES], used[RULES];
};

const char *rule_name(enum rule rule);

/*
 * Allows the rules of `only`, or all if that is NULL, except those of `disabled`, which may be
 * NULL. Each is "all", or names between commas. False if a name is unknown.
 */
bool rules_init(struct rules *rules, const char *only, const char *disabled, struct diag *diag);

/* Call when the preconditions hold: says whether to go ahead, and notes that it was used. */
bool rule_apply(struct rules *rules, enum rule rule);

/*
 * Moves each filter down to the scan or pair that it is about, and applies the tree rules there.
 * Changes the tree in place, so it must be a copy.
 */
struct node *rules_rewrite(struct arena *arena, struct catalog *catalog, struct rules *rules,
			   struct node *root);

/* The same with no rule. */
struct node *filters_push_down(struct arena *arena, struct node *root);

#endif
