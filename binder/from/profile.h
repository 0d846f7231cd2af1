/* binder/from/profile.h - profile(), user stacks, and the names of user addresses. */
#ifndef BINDER_FROM_PROFILE_H
#define BINDER_FROM_PROFILE_H

#include "binder/binder.h"

struct relation *bind_profile(struct binder *b, const struct syntax_table *node);

/*
 * Gives `table` the column ustack: that of the task that runs in `scan`'s event. With `task`, a
 * field of sched_switch, it is the stack with which that task last left a CPU.
 */
void relation_add_user_stack(struct binder *b, struct relation *table, struct bound_node *scan,
			     const struct field *task);

/* sym(`address`), if that is a column that holds a user address; else NULL. */
const struct bound_expr *bind_user_symbol(struct binder *b, struct span span,
					  const struct bound_expr *address);

/* The same, if the query has already asked for it. */
const struct bound_expr *bound_user_symbol(struct binder *b, const struct bound_expr *address);

#endif
