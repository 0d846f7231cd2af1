/* runtime/capture.h - saves the trace that a CAPTURE froze. */
#ifndef RUNTIME_CAPTURE_H
#define RUNTIME_CAPTURE_H

#include "runtime/control.h"

/* Fails at the start of a run if `path` could not be written at its end. */
bool capture_check_path(const char *path, struct diag *diag);

/* Leaves `path` alone, and says so in a note, if nothing was frozen. */
bool capture_save(const struct control *control, const char *instance, const char *path,
		  struct diag *diag);

#endif
