/* planner/rules/match.h - patterns that the preconditions of several rules look for. */
#ifndef PLANNER_RULES_MATCH_H
#define PLANNER_RULES_MATCH_H

#include "catalog/catalog.h"
#include "planner/tree.h"

/* The constant, if `term` is `other = constant` either way round; else NULL. */
const struct value *match_equality(const struct expr *term, const struct expr **other);

/* Whether `expr` is `field` of the raw_syscalls event `name`, or with no name, of any event. */
bool match_field(const struct node *node, const struct expr *expr, const char *name,
		 const char *field);

/* Some calls end in another task, under another number, or never. */
bool returns_as_itself(const struct catalog *catalog, const struct value *id);

#endif
