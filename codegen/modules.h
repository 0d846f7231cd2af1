/* codegen/modules.h - keeps a module loaded while a program uses its events. */
#ifndef CODEGEN_MODULES_H
#define CODEGEN_MODULES_H

#include "codegen/builder.h"

/* Both pass over an event that cannot belong to a module. `node` may be NULL. */
void pin_event(struct builder *builder, enum instance_id instance_id, const struct event *event);
void pin_scans(struct builder *builder, const struct node *node);

#endif
