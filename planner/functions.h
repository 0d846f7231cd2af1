/* planner/functions.h - the tables of operators, functions and aggregates. */
#ifndef PLANNER_FUNCTIONS_H
#define PLANNER_FUNCTIONS_H

#include "planner/tree.h"

/* Stored views hold these names, so none may ever change. The lookups fail for an unknown one. */
const char *op_name(enum op op);
bool op_named(const char *name, enum op *op);
const char *aggregator_name(enum aggregator aggregator);
bool aggregator_named(const char *name, enum aggregator *aggregator);

#endif
