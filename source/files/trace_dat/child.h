/*
 * source/files/trace_dat/child.h - a process for libtracecmd to work in. On a damaged file the
 * library can crash, loop or print, and none of that may reach our caller.
 */
#ifndef SOURCE_FILES_TRACE_DAT_CHILD_H
#define SOURCE_FILES_TRACE_DAT_CHILD_H

#include <sys/types.h>

#include "source/files/trace_dat/trace_dat.h"

/* A zeroed one has not started. */
struct child {
	pid_t pid;
	int socket; /* carries only wake-ups, of one byte each */
};

/* Runs `work` in a copy of this process, which ends when `work` returns. */
bool child_start(struct child *child, struct trace_dat *file,
		 void (*work)(struct trace_dat *file, int socket), struct diag *diag);

/* Hangs up, and waits for the child to notice. */
void child_end(struct child *child);

/* For both sides. Each returns false once the other has hung up or died. */
bool child_notify(int socket);
bool child_wait(int socket);

#endif
