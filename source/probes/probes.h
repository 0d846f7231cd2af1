/* source/probes/probes.h - the functions of a machine's kernel and programs, as tables. */
#ifndef SOURCE_PROBES_PROBES_H
#define SOURCE_PROBES_PROBES_H

#include "source/machine/machine.h"

extern const struct probe_ops machine_probe_ops;

#endif
