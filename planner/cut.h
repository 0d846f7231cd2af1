/* planner/cut.h - where a tree may be cut between the kernel and the process. */
#ifndef PLANNER_CUT_H
#define PLANNER_CUT_H

#include "planner/tree.h"

/* One branch of a tree. The kernel can take at most `body`, and `aggregate` with it. */
struct cut {
	struct node **body;	/* the highest operator that handles one event at a time */
	struct node *aggregate; /* above it with at most unions between, or NULL */
	const bool *needed;	/* the columns of the body that are used above it */
	size_t arms;		/* of the UNION ALL that the body is one of; else 1 */
	/* Work for each event that stays in the process even so, or NULL. */
	const char *left_over;
	struct span left_over_span;
	const char *in_process; /* why that work must see the body's own events; or NULL */
};

/* What takes the kernel a grace period is done for each arm of a union only if they are few. */
enum {
	FEW_ARMS = 8
};

struct cuts {
	struct cut *items;
	size_t count, capacity;
};

/* Copies the filters and projections that lie on a UNION ALL of streams into each of its arms,
 * unless they are very large. */
struct node *unions_lift(struct arena *arena, struct node *root);

/* Takes out the arms whose conditions no row can pass. One always stays. */
struct node *unions_drop_empty(struct arena *arena, struct node *root);

/* Adds a cut for each branch, from left to right. */
void cuts_find(struct arena *arena, struct node **root, struct cuts *cuts);

/* Once the bodies that triggers count wholly are NULL: takes them out of their unions. */
struct node *unions_prune(struct node *root);

#endif
