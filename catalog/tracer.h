/* catalog/tracer.h - one of the kernel's tracers, as a table wants it set up. */
#ifndef CATALOG_TRACER_H
#define CATALOG_TRACER_H

#include "base/arena.h"

#include <stdint.h>

#define OSNOISE "osnoise/"
#define TIMERLAT_PERIOD "timerlat_period_us"

struct tracer_setting {
	const char *file, *text;
};

struct tracer_settings {
	struct tracer_setting *items;
	size_t count, capacity;
};

/* A file of OSNOISE, whose value all instances share. */
struct shared_setting {
	const char *name;
	uint64_t value;
};

struct tracer {
	const char *name;		 /* as current_tracer takes it */
	struct tracer_settings settings; /* appended to files of the instance, before it starts */
	LIST(struct shared_setting) shared; /* set for the run, and restored after it */
	bool only_scope; /* set_ftrace_pid gets the tasks of --only or -p, and their children */
};

#endif
