/* runtime/facts/compat.h - the experiments for the probes of catalog/compat.h. */
#ifndef RUNTIME_FACTS_COMPAT_H
#define RUNTIME_FACTS_COMPAT_H

#include "runtime/facts/experiment.h"

/* Whether it is one of those facts, and kprobes are switched off just now. */
bool compat_fact_is_moot(enum fact fact);

bool compat_dispatcher_fires(struct experiment *experiment);
bool syscall_trace_hooks_fire(struct experiment *experiment);
bool syscall_work_hooks_fire(struct experiment *experiment);

#endif
