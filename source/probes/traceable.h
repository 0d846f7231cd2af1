/* source/probes/traceable.h - finds the functions that a machine's tracers see. */
#ifndef SOURCE_PROBES_TRACEABLE_H
#define SOURCE_PROBES_TRACEABLE_H

#include "catalog/traceable.h"

extern const struct traceable_ops machine_traceable_ops;

#endif
