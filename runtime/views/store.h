/*
 * runtime/views/store.h - the files under /run/histql that describe materialized views.
 *
 * A view's file is first written under its prefix, as a pending one, and then linked to its name.
 * While a pending file exists, the view is being made or dropped.
 */
#ifndef RUNTIME_VIEWS_STORE_H
#define RUNTIME_VIEWS_STORE_H

#include "runtime/views/views.h"

struct store_name {
	char text[VIEW_NAME_BYTES + RUN_PREFIX_BYTES];
};

/* Empty if no view can have that name. */
struct store_name store_name_of(const char *view);
struct store_name store_pending_name(const char *prefix);

/* The prefix in a pending file's name; NULL for any other name. */
const char *store_pending_prefix(const char *file);
bool store_is_view_name(const char *file);

/* `*store` is -1 if there is no directory that this user may read, and `create` is not set. */
bool store_open(bool create, int *store, struct diag *diag);

/* Writes the pending file. `is_longer` says that it replaces a shorter one, with the same name. */
bool store_write(int store, const struct view_definition *definition, const struct read_plan *plan,
		 bool is_longer, struct diag *diag);

/* `*view` is NULL if there is no such file. */
enum view_outcome store_read(int store, const char *file, struct stored_view **view,
			     struct diag *diag);

#endif
