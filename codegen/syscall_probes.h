/* codegen/syscall_probes.h - a system call's strings where event probes cannot read them. */
#ifndef CODEGEN_SYSCALL_PROBES_H
#define CODEGEN_SYSCALL_PROBES_H

#include "catalog/catalog.h"
#include "planner/tree.h"

/* Changes the scans of `tree` that need it. One that no kprobe can stand in for stays as it is. */
void syscall_probes_substitute(struct arena *arena, struct catalog *catalog, struct node *tree);

#endif
