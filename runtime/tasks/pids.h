/* runtime/tasks/pids.h - thread ids as /proc lists them, and as the tracer sees them. */
#ifndef RUNTIME_TASKS_PIDS_H
#define RUNTIME_TASKS_PIDS_H

#include <sys/types.h>

#include "runtime/tracefs/control.h"

/* A zeroed list is empty. */
struct pids {
	pid_t *items;
	size_t count, capacity;
};

void pids_free(struct pids *pids);
void pids_sort(struct pids *pids);

/* False if memory runs out. */
bool pids_add(struct pids *pids, pid_t pid);

/* Whether this process and its /proc belong to the initial PID namespace. */
bool pids_are_global(void);

/*
 * Adds the numbered entries of `directory` that are not in the list yet. A directory that is gone
 * has none. Returns 0 or an errno.
 */
int pids_add_listed(struct pids *pids, const char *directory);

/* The same for the threads of `process`, a process of our own namespace. */
bool pids_add_threads(struct pids *pids, pid_t process, struct diag *diag);

/* Gives the tracer's id of each of `count` ids of our own namespace; 0 for one that is gone. */
bool pids_translate(const struct control *control, const pid_t *local, pid_t *global, size_t count,
		    struct diag *diag);

#endif
