/* planner/rules/match.h - patterns that the preconditions of several rules look for. */
#ifndef PLANNER_RULES_MATCH_H
#define PLANNER_RULES_MATCH_H

#include "catalog/catalog.h"
#include "catalog/traits.h"
#include "planner/tree.h"

/* The constant, if `term` is `other = constant` either way round; else NULL. */
const struct value *match_equality(const struct expr *term, const struct expr **other);

/* The event whose `field` is `expr`, or NULL. */
const struct event *match_field(const struct node *node, const struct expr *expr,
				const char *field);

/* Whether `expr` is `field` of an event with that trait. */
bool match_field_of(const struct node *node, const struct expr *expr, enum event_trait trait,
		    const char *field);

/* Some calls end in another task, under another number, or never. */
bool returns_as_itself(const struct catalog *catalog, const struct value *id);

#endif
