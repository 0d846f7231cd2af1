/* runtime/views/input_views.h - counts what the materialized row views that a run reads lose
 * meanwhile. */
#ifndef RUNTIME_VIEWS_INPUT_VIEWS_H
#define RUNTIME_VIEWS_INPUT_VIEWS_H

#include "runtime/hist/tables.h"

/* A zeroed one watches nothing. */
struct input_views {
	struct watched_view *views;
	size_t count;
};

/* Every call that returns false has filled `diag`, which outlives the watch as the others do. */

/* What the views have lost so far is no concern of this run. */
bool input_views_open(struct input_views *input_views, const struct control *control,
		      const struct programs *views, struct losses *losses, struct diag *diag);

/* Unless `is_last`, it may pass over tables that are costly to read. */
bool input_views_watch(struct input_views *input_views, const struct control *control, bool is_last,
		       struct losses *losses, struct diag *diag);
void input_views_close(struct input_views *input_views);

#endif
