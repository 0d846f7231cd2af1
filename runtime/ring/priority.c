#include "runtime/ring/priority.h"

#include <sys/resource.h>
#include <unistd.h>

enum {
	HIGHEST_NICE = -20 /* which still yields to every real-time task */
};

void priority_raise(struct priority *priority)
{
	pid_t thread;

	if (priority->is_decided)
		return;
	priority->is_decided = true;
	thread = gettid();
	if (!getpriority(PRIO_PROCESS, (id_t)thread) &&
	    !setpriority(PRIO_PROCESS, (id_t)thread, HIGHEST_NICE))
		priority->raised = thread;
}

void priority_restore(struct priority *priority)
{
	id_t thread = (id_t)priority->raised;

	/* A value that somebody has set since then stays. */
	if (thread && getpriority(PRIO_PROCESS, thread) == HIGHEST_NICE)
		(void)setpriority(PRIO_PROCESS, thread, 0);
	*priority = (struct priority){ 0 };
}
