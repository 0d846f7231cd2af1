/* catalog/function_set.h - functions named by a list of patterns, as in 'vfs_read,ext4:*'. */
#ifndef CATALOG_FUNCTION_SET_H
#define CATALOG_FUNCTION_SET_H

#include "base/diag.h"
#include "base/value.h"

enum {
	MOST_FUNCTION_PATTERNS = 256
};

struct function_pattern {
	const char *written; /* [MODULE:]GLOB */
	const char *module;  /* a glob; NULL for the kernel and all its modules */
	const char *glob;
	const char *alias; /* the name that was written, where the kernel lists another; or NULL */
};

struct function_set {
	struct function_pattern *items;
	size_t count, capacity;
};

/* Adds the patterns between the commas of `list`. `arena` must have `exhausted` set. */
bool function_set_add(struct arena *arena, struct function_set *set, const char *list,
		      struct diag *diag);

/* `module` is "" for the kernel itself, and NULL where it is not known. */
bool function_pattern_matches(const struct function_pattern *pattern, const char *name,
			      const char *module);

/* The first that matches, or NULL. */
const struct function_pattern *function_set_find(struct function_set set, const char *name,
						 const char *module);

#endif
