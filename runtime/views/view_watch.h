/* runtime/views/view_watch.h - counts what materialized views lose, while they go on running. */
#ifndef RUNTIME_VIEWS_VIEW_WATCH_H
#define RUNTIME_VIEWS_VIEW_WATCH_H

#include "runtime/hist/tables.h"

/* A zeroed one watches nothing. */
struct view_watch {
	struct watched_view *views;
	size_t count;
	const struct control *control;
	struct losses *losses;
	struct diag *diag;
};

/* Every call that returns false has filled `diag`. The arguments outlive the watch. */

/* `reader` is the program that takes the rows of `views`. Close the watch even if this fails. */
bool view_watch_open(struct view_watch *watch, const struct control *control,
		     const struct programs *views, const struct program *reader,
		     struct losses *losses, struct diag *diag);
void view_watch_close(struct view_watch *watch);

/* Adds the reader itself, which is a view too. Returns its tables, or NULL. */
struct tables *view_watch_add_reader(struct view_watch *watch, const struct program *reader);

/* What the views have lost so far will not be counted. */
bool view_watch_start(struct view_watch *watch);

/* Unless `is_last`, it may pass over what is costly to read. */
bool view_watch_look(struct view_watch *watch, bool is_last);

#endif
