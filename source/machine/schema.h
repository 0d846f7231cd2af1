/* source/machine/schema.h - what a saved schema says of its machine. */
#ifndef SOURCE_MACHINE_SCHEMA_H
#define SOURCE_MACHINE_SCHEMA_H

#include "source/machine/machine.h"

/* Fills in the facts, the CPUs, the architecture and the system calls. */
bool machine_read_manifest(struct machine *machine, bool *found, struct diag *diag);

#endif
