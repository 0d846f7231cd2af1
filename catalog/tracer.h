/* catalog/tracer.h - one of the kernel's tracers, as a table wants it set up. */
#ifndef CATALOG_TRACER_H
#define CATALOG_TRACER_H

#include "base/arena.h"

struct tracer_setting {
	const char *file, *text;
};

struct tracer_settings {
	struct tracer_setting *items;
	size_t count, capacity;
};

struct tracer {
	const char *name;		 /* as current_tracer takes it */
	struct tracer_settings settings; /* appended to files of the instance, before it starts */
	bool only_scope; /* set_ftrace_pid gets the tasks of --only or -p, and their children */
};

#endif
