/* planner/rules/rewrite.h - what a tree rule is given. */
#ifndef PLANNER_RULES_REWRITE_H
#define PLANNER_RULES_REWRITE_H

#include "planner/rules/rules.h"

struct rewriter {
	struct arena *arena;
	struct catalog *catalog;
	struct rules *rules;
	size_t spare_terms; /* expression nodes that rules may still copy */
};

/*
 * Called for each scan and pair, with the AND-terms of the filter on it. It may change `node` in
 * place, and returns the terms that must still be tested above it.
 */
typedef struct exprs tree_rule(struct rewriter *rewriter, struct node *node, struct exprs terms);

#define TREE_RULE(id, name, help, rewrite) tree_rule rewrite;
#define TRIGGER_RULE(id, name, help)
#include "planner/rules/table.h"

/* `input` under a filter of all `terms`, or itself if there are none. */
struct node *node_filtered(struct arena *arena, struct node *input, struct exprs terms);

struct node *node_projected(struct arena *arena, struct node *input, struct exprs projections);

#endif
