/* runtime/views/views.h - materialized views: programs that stay in the kernel, and their
 * definitions. */
#ifndef RUNTIME_VIEWS_VIEWS_H
#define RUNTIME_VIEWS_VIEWS_H

#include "runtime/run.h"

enum {
	VIEW_NAME_BYTES = 64
};

/* All that is needed to compile the same program again. */
struct view_definition {
	const char
		*name; /* letters, digits and underscores; case is ignored when it is looked up */
	struct text sql;
	const char *prefix; /* from run_new_prefix() */
	uint32_t table_size;
	bool yields_rows; /* it is the event synthetic/NAME, and has no table to read */
};

struct stored_view {
	struct view_definition definition;
	struct program program; /* only the prefix, the instances and the steps */
	struct stored_view *next;
	struct arena arena;
};

/* Every call that returns false has filled `diag`. */

/* Sorted by name. There are none for a user other than root. */
bool views_list(const char *tracefs, struct stored_view **first, struct diag *diag);

/* Frees `first`, which may be NULL, and those that follow it. */
void views_free(struct stored_view *first);

/* Installs and starts `program` and stores its definition, or does nothing. */
bool view_create(const char *tracefs, const struct view_definition *definition,
		 const struct program *program, struct diag *diag);

/*
 * Merges all that the view has counted into `executor`, and its losses into `losses`. `program` is
 * the view's definition compiled again; it is refused unless its steps are the stored ones.
 */
bool view_read(const char *tracefs, const struct stored_view *view, const struct program *program,
	       struct executor *executor, struct losses *losses, struct diag *diag);

/* Counts all that a row view has ever lost, for the aggregate view that is made from it. */
bool view_count_losses(const char *tracefs, const struct program *program, struct losses *losses,
		       struct diag *diag);

/* Removes the view, or says who still uses it and leaves it whole. Needs only the name. */
bool view_drop(const char *tracefs, const struct stored_view *view, struct diag *diag);

#endif
