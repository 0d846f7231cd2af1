/* runtime/tracefs/cleanup.h - finds and removes a prefix's objects, with no undo log. */
#ifndef RUNTIME_TRACEFS_CLEANUP_H
#define RUNTIME_TRACEFS_CLEANUP_H

#include "runtime/clock.h"
#include "runtime/tracefs/control.h"

/* How long to wait for another tool that has one of our files open for a moment. */
#define CLEANUP_TIMEOUT SECOND

/* The caller holds the prefix's lock, or knows that its main instance is gone. */
bool cleanup_prefix(const struct control *control, const char *prefix, struct diag *diag);

/* Does that for every prefix that is neither locked nor kept, and counts them. */
bool cleanup_dead(const struct control *control, unsigned *removed, struct diag *diag);

#endif
