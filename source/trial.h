/* source/trial.h - lets a child process meet a recording's headers before we do. */
#ifndef SOURCE_TRIAL_H
#define SOURCE_TRIAL_H

#include "source/trace_file.h"

/* The libraries can crash, loop or print on damaged headers. Needs just the file's contents. */
bool trial_passes(const struct recording *recording, struct diag *diag);

#endif
