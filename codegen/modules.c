/*
 * codegen/modules.c - keeps a module loaded while a program uses its events.
 *
 * Neither enabling an event nor a hist trigger on it holds its module, and a join whose event has
 * gone can never be removed. A trigger that names the event as its target does hold it:
 *
 *     ftrace/print  disable_event:ext4:ext4_sync_file_enter:0
 *
 * With a count of 0 it never acts.
 */
#include "codegen/modules.h"

#include <string.h>

#include "catalog/traits.h"

void pin_event(struct builder *builder, enum instance_id instance_id, const struct event *event)
{
	const char *command;

	if (builder->options->is_release_0_1 || !event_may_be_in_module(event))
		return;
	command = arena_printf(builder->arena, "disable_event:%s:%s:0", event->system, event->name);
	LIST_EACH(step, builder->before)
		if (step->instance_id == instance_id && step->text && !strcmp(step->text, command))
			return;
	builder_trigger_step(builder, &builder->before, instance_id, "ftrace", "print", command);
}

void pin_scans(struct builder *builder, const struct node *node)
{
	struct node *inputs[3];

	if (!node)
		return;
	if (node->kind == NODE_SCAN)
		pin_event(builder, INSTANCE_MAIN, node->scan.event);
	for (size_t i = 0, count = node_inputs(node, inputs); i < count; i++)
		pin_scans(builder, inputs[i]);
}

/* A module's events get their ids together, and a system is seldom spread over several modules. */
void pin_systems(struct builder *builder, struct scans scans)
{
	LIST_EACH(scan, scans) {
		const struct event *event = (*scan)->scan.event;
		bool is_first = true, is_last = true;

		if (!event_may_be_in_module(event))
			continue;
		LIST_EACH(each, scans) {
			const struct event *other = (*each)->scan.event;

			if (other->class != event->class ||
			    strcmp(other->system, event->system) != 0)
				continue;
			is_first &= other->id >= event->id;
			is_last &= other->id <= event->id;
		}
		if (is_first || is_last)
			pin_event(builder, INSTANCE_MAIN, event);
	}
}
