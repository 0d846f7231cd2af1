/* runtime/facts/experiments.h - the experiment for each fact. */
#ifndef RUNTIME_FACTS_EXPERIMENTS_H
#define RUNTIME_FACTS_EXPERIMENTS_H

#include "catalog/facts.h"

/* Unknown if it could not be tried. `diag` gets a failure to remove what was made. */
enum truth fact_try(const char *tracefs, enum fact fact, struct diag *diag);

#endif
