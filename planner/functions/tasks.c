/* planner/functions/tasks.c - a task's attributes, which the binder makes columns of a scan. */
#include "planner/functions.h"

#define TASK_FUNCTION(attribute, description)                                                      \
	const struct function function_##attribute = {                                             \
		.name = #attribute,                                                                \
		.usage = #attribute "(pid)",                                                       \
		.help = (description),                                                             \
		.least_args = 1,                                                                   \
		.most_args = 1,                                                                    \
		.binding = BIND_TASK,                                                              \
	}

TASK_FUNCTION(tgid, "the id of a task's process");
TASK_FUNCTION(ppid, "the id of the parent of a task's process");
TASK_FUNCTION(process, "the name of a task's main thread");
TASK_FUNCTION(uid, "a task's real user");
TASK_FUNCTION(cmdline, "a task's arguments, joined by spaces");
TASK_FUNCTION(cgroup, "the path of a task's version 2 cgroup");
TASK_FUNCTION(container, "the short id of a task's container, or NULL");
