/* runtime/tracefs/tracer_settings.h - others' settings that upset our function tracers. */
#ifndef RUNTIME_TRACEFS_TRACER_SETTINGS_H
#define RUNTIME_TRACEFS_TRACER_SETTINGS_H

#include "codegen/program.h"
#include "runtime/tracefs/control.h"

/* Refuses an installed program while one is in force. They are not ours to change. */
bool tracer_settings_check(const struct control *control, const struct program *program,
			   struct diag *diag);

/* The same while it runs, as a loss. */
bool tracer_settings_watch(const struct control *control, const struct program *program,
			   struct losses *losses, struct diag *diag);

#endif
