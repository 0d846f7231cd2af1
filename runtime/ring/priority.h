/*
 * runtime/ring/priority.h - lets the reader keep up with tasks that outnumber it.
 *
 * Among 32 busy tasks the scheduler gives it a 33rd of the machine, and their events need more.
 */
#ifndef RUNTIME_RING_PRIORITY_H
#define RUNTIME_RING_PRIORITY_H

#include <stdbool.h>
#include <sys/types.h>

/* A zeroed one has changed nothing. */
struct priority {
	bool is_decided;
	pid_t raised; /* the thread; or 0 */
};

/* Of the calling thread, if it may, and unless the user has chosen a nice value. */
void priority_raise(struct priority *priority);
void priority_restore(struct priority *priority);

#endif
