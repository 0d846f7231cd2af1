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

#endif
