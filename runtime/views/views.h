/* runtime/views/views.h - materialized views: programs that stay in the kernel. */
#ifndef RUNTIME_VIEWS_VIEWS_H
#define RUNTIME_VIEWS_VIEWS_H

#include "runtime/run.h"
#include "runtime/tracefs/control.h"
#include "runtime/views/file.h"

/* Every call that returns false has filled `diag`. */

/* Sorted by name. There are none for a user other than root. */
bool views_list(const char *tracefs, struct stored_view **first, struct diag *diag);

/* Frees `first`, which may be NULL, and those that follow it. */
void views_free(struct stored_view *first);

/* Installs and starts the plan's program and stores the view, or does nothing. */
bool view_create(const char *tracefs, const struct view_definition *definition,
		 const struct read_plan *plan, struct diag *diag);

/* `how` is as for flock(): a reader shares the lock. Fails if the view has been dropped. */
bool view_lock(const struct control *control, const struct stored_view *view, int how, int *lock,
	       struct diag *diag);

/* Removes the view, or says who still uses it and leaves it whole. It needs no read plan. */
bool view_drop(const char *tracefs, struct stored_view *view, struct diag *diag);

#endif
