/* planner/cut.h - where a tree may be cut between the kernel and the process. */
#ifndef PLANNER_CUT_H
#define PLANNER_CUT_H

#include "planner/tree.h"

/* The kernel can take at most `body`, and `aggregate` with it. */
struct cut {
	struct node **body;	/* the highest operator that handles one event at a time */
	struct node *aggregate; /* directly above it, or NULL */
	const bool *needed;	/* the columns of the body that are used above it */
	/* Work for each event that stays in the process even so, or NULL. */
	const char *left_over;
	struct span left_over_span;
};

struct cut cut_find(struct arena *arena, struct node **root);

/* Copies the nodes and their lists, so that they can be changed. Expressions are shared. */
struct node *tree_copy(struct arena *arena, const struct node *node);

/* Fills `inputs` in the order of their columns, and returns how many there are. */
size_t node_inputs(const struct node *node, struct node *inputs[3]);

struct expr_slots {
	const struct expr ***items;
	size_t count, capacity;
};

/* The places of all the expressions that `node` has over the row of its input number `input`. */
struct expr_slots node_exprs(struct arena *arena, struct node *node, size_t input);

#endif
