/* runtime/ring/own_threads.h - the threads that read, whose own calls the reader leaves out. */
#ifndef RUNTIME_RING_OWN_THREADS_H
#define RUNTIME_RING_OWN_THREADS_H

#include <stdint.h>

#include "runtime/lanes/workers.h"

/* A zeroed one is empty. */
struct own_threads {
	size_t count;
	struct {
		uint32_t pid;
		uint64_t since; /* an earlier task may have had the id */
	} items[MOST_WORKERS];
	bool may_have[UINT16_MAX + 1]; /* by an id's low bits */
};

static inline bool own_threads_may_have(const struct own_threads *own, uint32_t pid)
{
	return own->may_have[(uint16_t)pid];
}

static inline bool own_threads_have(const struct own_threads *own, uint32_t pid, uint64_t time)
{
	for (size_t i = 0; own_threads_may_have(own, pid) && i < own->count; i++)
		if (own->items[i].pid == pid)
			return time >= own->items[i].since;
	return false;
}

static inline void own_threads_add(struct own_threads *own, uint32_t pid, uint64_t since)
{
	if (own_threads_have(own, pid, since))
		return;
	own->items[own->count].pid = pid;
	own->items[own->count++].since = since;
	own->may_have[(uint16_t)pid] = true;
}

#endif
