#include "catalog/event.h"

#include <string.h>

const struct field *event_field(const struct event *event, const char *name)
{
	LIST_EACH(field, event->fields)
		if (!strcmp((*field)->name, name))
			return *field;
	return NULL;
}
