/* runtime/tasks/tasks.h - each task's name, and whether it is in scope, as time goes by. */
#ifndef RUNTIME_TASKS_TASKS_H
#define RUNTIME_TASKS_TASKS_H

#include <sys/types.h>

#include "runtime/tracefs/control.h"

/* The executor knows it as a scope. */
struct scope;

/* Calls that return false or NULL are out of memory, unless they take `diag`. */
struct scope *tasks_new(void);
void tasks_free(struct scope *tasks);

/* The tasks' events must be on their way already, so that no change is missed. */
bool tasks_seed_names(struct scope *tasks, struct diag *diag);
bool tasks_seed_scope(struct scope *tasks, const struct control *control, pid_t process,
		      struct diag *diag);

bool tasks_born(struct scope *tasks, uint64_t pid, uint64_t parent, struct text name);
bool tasks_renamed(struct scope *tasks, uint64_t pid, struct text name);
void tasks_freed(struct scope *tasks, uint64_t pid);

/* NULL if unknown. Valid until the next call. */
struct value tasks_name(struct scope *tasks, uint64_t pid, unsigned cpu);
bool tasks_in_scope(const struct scope *tasks, uint64_t pid);

#endif
