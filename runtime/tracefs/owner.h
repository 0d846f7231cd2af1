/*
 * runtime/tracefs/owner.h - whose objects are whose.
 *
 * Objects are alive while somebody holds an flock on the instance that is named after their
 * prefix, or while the synthetic event PREFIX_kept exists. Both are in the kernel,
 * so every container sees them. The instance is made first and removed last.
 */
#ifndef RUNTIME_TRACEFS_OWNER_H
#define RUNTIME_TRACEFS_OWNER_H

#include "runtime/tracefs/control.h"

#define PREFIX_STEM "histql_"

enum {
	PREFIX_DIGITS = 12,
	PREFIX_LENGTH = sizeof(PREFIX_STEM) - 1 + PREFIX_DIGITS,
};

/* Whether `name` is a prefix that run_new_prefix() could give, alone or before `_` or `/`. */
bool owner_is_prefixed(struct text name);

/* Makes the instance and locks it. Returns the descriptor that holds the lock, or -1. */
int owner_claim(const struct control *control, const char *prefix, struct diag *diag);

/* `how` is as for flock(). Returns 0, ENOENT, EWOULDBLOCK or another errno. */
int owner_lock(const struct control *control, const char *prefix, int how, int *lock);

bool owner_is_kept(const struct control *control, const char *prefix);
bool owner_set_kept(const struct control *control, const char *prefix, bool kept,
		    struct diag *diag);

#endif
