/* source/lookup.h - picks the event that a name means, out of a list. */
#ifndef SOURCE_LOOKUP_H
#define SOURCE_LOOKUP_H

#include "base/nearest.h"
#include "catalog/catalog.h"

void lookup_sort(struct event_name *names, size_t count);

/* As find_event of a catalog. NULL, with `diag` filled, unless exactly one is meant. */
const struct event_name *lookup_event(const struct event_names *names, const char *system,
				      const char *name, struct diag *diag);

/* Hints at the nearest names, if there are any. */
void lookup_suggest(const struct nearest *nearest, struct diag *diag);

#endif
