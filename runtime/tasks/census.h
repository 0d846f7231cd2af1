/* runtime/tasks/census.h - which task ids are in use, and which will be given next. */
#ifndef RUNTIME_TASKS_CENSUS_H
#define RUNTIME_TASKS_CENSUS_H

#include <sys/types.h>

#include "codegen/compile.h"

struct census_request {
	uint64_t own_pid, target; /* as the tracer knows them; `target` may be 0 */
	bool only_target;	  /* other processes are of no interest */
};

/*
 * `arena` must have `exhausted` set. What /proc does not show is left out, as are all other tasks
 * from inside a PID namespace. NULL, with `diag` filled, if memory runs out.
 */
const struct task_census *census_take(struct arena *arena, struct census_request request,
				      struct diag *diag);

#endif
