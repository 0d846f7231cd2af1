/* runtime/lanes/workers.h - a pool of threads that share the tasks of one job with its caller. */
#ifndef RUNTIME_LANES_WORKERS_H
#define RUNTIME_LANES_WORKERS_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum {
	MOST_WORKERS = 64,  /* with the caller, who is worker 0 */
	LANE_GROUPS = 4096, /* each lane may hold every group, so past this they give up */
};

/* The first member of each user's own structure. */
struct job {
	void (*run)(struct job *job, size_t worker, size_t task);
};

struct workers;

/* How many can run at once, by the CPUs that this thread may use; `most` at most. */
size_t workers_possible(size_t most);

/* It has no thread yet. NULL if memory runs out. */
struct workers *workers_new(void);
void workers_free(struct workers *workers); /* takes NULL */

/*
 * Starts one more thread, which takes no signal, has the caller's nice value, and lives as long as
 * the pool. Returns its id, or 0 if there can be none.
 */
pid_t workers_add(struct workers *workers);

/* Runs the tasks from `first` up to `end`, and wakes so many threads to help. */
void workers_run(struct workers *workers, struct job *job, size_t first, size_t end,
		 size_t helpers);

#endif
