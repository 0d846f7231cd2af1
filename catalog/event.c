#include "catalog/event.h"

#include <string.h>

#include "catalog/traits.h"

const struct field *event_field(const struct event *event, const char *name)
{
	LIST_EACH(field, event->fields)
		if (!strcmp((*field)->name, name))
			return *field;
	return NULL;
}

bool event_is_task_only(const struct event *event)
{
	return event_has_trait(event, TRAIT_TASK_ONLY);
}
