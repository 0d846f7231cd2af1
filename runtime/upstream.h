/* runtime/upstream.h - counts what the materialized row views that a run reads lose meanwhile. */
#ifndef RUNTIME_UPSTREAM_H
#define RUNTIME_UPSTREAM_H

#include "runtime/tables.h"

/* A zeroed one watches nothing. */
struct upstream {
	struct watched_view *views;
	size_t count;
};

/* Every call that returns false has filled `diag`, which outlives the watch as the others do. */

/* What the views have lost so far is no concern of this run. */
bool upstream_open(struct upstream *upstream, const struct control *control,
		   const struct programs *views, struct diag *diag);

/* Unless `is_last`, it may pass over tables that are costly to read. */
bool upstream_watch(struct upstream *upstream, const struct control *control, bool is_last,
		    struct diag *diag);
void upstream_close(struct upstream *upstream);

#endif
