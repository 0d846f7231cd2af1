/*
 * runtime/tracefs/gate.h - starts and stops all of a program's events together. The gate is the
 * setting of its instance, such as the pid filter, that hides events from all triggers at once.
 */
#ifndef RUNTIME_TRACEFS_GATE_H
#define RUNTIME_TRACEFS_GATE_H

#include <sys/types.h>

#include "runtime/tracefs/install.h"

/* `scope` is the process of --only or -p, in our own PID namespace. */
bool gate_open(const struct installation *installation, pid_t scope, struct diag *diag);

/* On return no trigger is still at work. */
bool gate_close(const struct installation *installation, struct diag *diag);

#endif
