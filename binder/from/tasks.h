/* binder/from/tasks.h - tgid, cgroup and the rest: as columns, as functions, and as a scope. */
#ifndef BINDER_FROM_TASKS_H
#define BINDER_FROM_TASKS_H

#include "binder/binder.h"

/* Gives `table` the columns of the task `id`, which is a column of a scan. */
void relation_add_task(struct binder *b, struct relation *table, const struct bound_expr *id);

/* A call of `function`, which is named as its attribute is. */
const struct bound_expr *bind_task_call(struct binder *b, const struct selection *s,
					struct span span, const struct function *function,
					const struct bound_expr *id);

/* What a relation's `task` is for the column `id` of a scan: with --cgroup, NULL outside that. */
const struct bound_expr *bound_scoped_task(struct binder *b, const struct bound_expr *id);

/* The condition that --only, -p and --cgroup put on a relation's `task`. */
const struct bound_expr *bound_in_scope(struct binder *b, struct span span,
					const struct bound_expr *task);

#endif
