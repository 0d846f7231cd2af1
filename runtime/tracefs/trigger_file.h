/* runtime/tracefs/trigger_file.h - takes the text of an event's `trigger` file apart. */
#ifndef RUNTIME_TRACEFS_TRIGGER_FILE_H
#define RUNTIME_TRACEFS_TRIGGER_FILE_H

#include "base/scan.h"

/* Takes the next hist trigger off the front of `rest`, and gives it without its state. */
bool trigger_next(struct text *rest, struct text *trigger);

/* The end of a trigger from " if " on, or nothing. */
struct text trigger_filter(struct text trigger);

#endif
