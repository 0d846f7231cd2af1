/* runtime/tasks/tasks.h - who each task is, and whether it is in scope, as time goes by. */
#ifndef RUNTIME_TASKS_TASKS_H
#define RUNTIME_TASKS_TASKS_H

#include <sys/types.h>

#include "planner/tree.h"
#include "runtime/clock.h"
#include "runtime/tracefs/control.h"

/* The attributes that a task's cgroup decides. */
#define CGROUP_ATTRIBUTES (1U << TASK_CGROUP | 1U << TASK_CONTAINER | 1U << TASK_IN_CGROUP)

/* The executor knows it as a scope. */
struct scope;

/* `attributes` has a bit for each that will be asked for. `cgroup` is --cgroup, or NULL. */
struct scope *tasks_new(unsigned attributes, const char *cgroup, struct diag *diag);
void tasks_free(struct scope *tasks);

/* seed.c. The tasks' events must be on their way already, so that no change is missed. */
bool tasks_seed(struct scope *tasks, struct trace_clock clock, struct diag *diag);
bool tasks_seed_scope(struct scope *tasks, const struct control *control, pid_t process,
		      struct diag *diag);

/* These two give NULL for what is not known. Text is valid until the next event. */
struct value tasks_name(struct scope *tasks, uint64_t pid, unsigned cpu);
void tasks_attribute(struct scope *tasks, uint64_t pid, enum task_attribute attribute,
		     struct value *value);
bool tasks_in_scope(const struct scope *tasks, uint64_t pid);

/* Notes how often each attribute was not known. */
void tasks_note_unknown(const struct scope *tasks, struct diag *diag);

#endif
