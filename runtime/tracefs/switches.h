/*
 * runtime/tracefs/switches.h - the machine's own switches for tracing. While one is off, the kernel
 * still takes probes, and they count nothing.
 */
#ifndef RUNTIME_TRACEFS_SWITCHES_H
#define RUNTIME_TRACEFS_SWITCHES_H

#include "catalog/facts.h"
#include "codegen/program.h"

/* `path` is KPROBES_SWITCH or FTRACE_SWITCH. Unknown if that file is not to be seen. */
enum truth switch_is_on(const char *path);

/* When it was last set, in nanoseconds of the wall clock; 0 if that is not known. */
uint64_t switch_set_at(const char *path);

#endif
