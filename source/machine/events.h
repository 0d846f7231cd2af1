/* source/machine/events.h - a machine's events, each read when it is asked for. */
#ifndef SOURCE_MACHINE_EVENTS_H
#define SOURCE_MACHINE_EVENTS_H

#include "source/machine/machine.h"

/* Two of the catalog's operations. */
const struct event *machine_find_event(struct catalog *catalog, const char *system,
				       const char *name, struct diag *diag);
bool machine_list_events(struct catalog *catalog, struct event_names *names, struct diag *diag);

#endif
