/* codegen/modules.h - keeps a module loaded while a program uses its events. */
#ifndef CODEGEN_MODULES_H
#define CODEGEN_MODULES_H

#include "codegen/builder.h"

/* Both pass over an event that cannot belong to a module. `node` may be NULL. */
void pin_event(struct builder *builder, enum instance_id instance_id, const struct event *event);
void pin_scans(struct builder *builder, const struct node *node);

struct scans {
	const struct node **items;
	size_t count, capacity;
};

/* For many events at once. It takes two triggers for each system, and holds two of its modules. */
void pin_systems(struct builder *builder, struct scans scans);

#endif
