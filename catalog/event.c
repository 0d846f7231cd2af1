#include "catalog/event.h"

#include <string.h>

const struct field *event_field(const struct event *event, const char *name)
{
	LIST_EACH(field, event->fields)
		if (!strcmp((*field)->name, name))
			return *field;
	return NULL;
}

static bool named(const struct event *event, const char *system, const char *start)
{
	return event->system && !strcmp(event->system, system) &&
	       !strncmp(event->name, start, strlen(start));
}

static bool comes_from_user_code(const struct event *event)
{
	return event->class == EVENT_SYSCALL || event->class == EVENT_UPROBE ||
	       event->class == EVENT_URETPROBE || event->class == EVENT_MARKER;
}

bool event_is_task_only(const struct event *event)
{
	return comes_from_user_code(event) || named(event, "sched", "sched_switch") ||
	       named(event, "sched", "sched_process_exec") ||
	       named(event, "sched", "sched_process_fork");
}

bool field_is_never_idle(const struct event *event, const struct field *field)
{
	if (!strcmp(field->name, "common_pid"))
		return comes_from_user_code(event);
	/* A wait for any child has pid 0. */
	return named(event, "sched", "sched_waking") || named(event, "sched", "sched_wakeup") ||
	       (named(event, "sched", "sched_process_") &&
		!named(event, "sched", "sched_process_wait"));
}
