/*
 * source/files/child.h - a process for libtracecmd to work in. On a damaged file the library can
 * crash, loop or print, and none of that may reach our caller.
 */
#ifndef SOURCE_FILES_CHILD_H
#define SOURCE_FILES_CHILD_H

#include <sys/types.h>

#include "source/files/trace_file.h"

/* A zeroed one has not started. */
struct child {
	pid_t pid;
	int socket; /* carries nothing but signs, each one byte */
};

/* Runs `work` in a copy of this process, which ends when `work` returns. */
bool child_start(struct child *child, struct recording *recording,
		 void (*work)(struct recording *recording, int socket), struct diag *diag);

/* Hangs up, and waits for the child to notice. */
void child_end(struct child *child);

/* For both sides. Each returns false once the other has hung up or died. */
bool sign_send(int socket);
bool sign_await(int socket);

#endif
