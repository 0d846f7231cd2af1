/* runtime/tasks/follower.h - records the changes to tasks, which must not wait behind a gate. */
#ifndef RUNTIME_TASKS_FOLLOWER_H
#define RUNTIME_TASKS_FOLLOWER_H

#include "runtime/probes.h"
#include "runtime/run.h"
#include "runtime/tasks/changes.h"
#include "runtime/tracefs/install.h"

/* A zeroed one follows nothing, and may be closed. */
struct follower {
	struct scope *tasks;
	struct task_changes changes;
	struct program program; /* its main instance is that of the changes */
	struct installation installation;
	struct probe_watch probes;
	struct arena arena;
};

/* Starts recording what the program `reader` needs to know of tasks, if anything. */
bool follower_open(struct follower *follower, const struct control *control,
		   const struct program *reader, const struct run_options *options,
		   struct diag *diag);

/* False if something of it is left in tracefs. */
bool follower_close(struct follower *follower);

#endif
