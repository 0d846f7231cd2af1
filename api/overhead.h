/* api/overhead.h - tells the user once if a live run takes more than a share of a CPU. */
#ifndef API_OVERHEAD_H
#define API_OVERHEAD_H

#include "base/diag.h"

struct histql_statement;

struct overhead_watch {
	uint64_t limit; /* percent of one CPU */
	bool has_warned;
};

/* Of one CPU, for that many instructions in `elapsed` nanoseconds. */
double overhead_percent(uint64_t instructions, uint64_t elapsed);

/* False if HISTQL_COST_LIMIT is set, and is no percentage. */
bool overhead_watch_init(struct overhead_watch *watch, struct diag *diag);

/* While the statement's cursor is open. It cannot fail. */
void overhead_watch_look(struct histql_statement *statement);

#endif
