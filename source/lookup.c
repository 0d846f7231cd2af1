#include "source/lookup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare_names(const void *a, const void *b)
{
	const struct event_name *first = a, *second = b;
	int order = strcmp(first->system, second->system);

	return order ? order : strcmp(first->name, second->name);
}

void lookup_sort(struct event_name *names, size_t count)
{
	if (count)
		qsort(names, count, sizeof(*names), compare_names);
}

void lookup_suggest(const struct nearest *nearest, struct diag *diag)
{
	if (nearest->count == 1)
		diag_hint(diag, "Did you mean \"%s\"?", nearest->names[0]);
	else if (nearest->count == 2)
		diag_hint(diag, "Did you mean \"%s\" or \"%s\"?", nearest->names[0],
			  nearest->names[1]);
	else if (nearest->count)
		diag_hint(diag, "Did you mean \"%s\", \"%s\" or \"%s\"?", nearest->names[0],
			  nearest->names[1], nearest->names[2]);
}

/* 0 for no match; an exact spelling ranks above one in another case. */
static int rank(const struct event_name *event, const char *system, const char *name)
{
	if (strcasecmp(event->name, name) != 0 ||
	    (system && strcasecmp(event->system, system) != 0))
		return 0;
	return 1 + 2 * !strcmp(event->name, name) + (system && !strcmp(event->system, system));
}

static void report_missing(const struct event_names *names, const char *system, const char *name,
			   struct diag *diag)
{
	struct nearest nearest = { .wanted = name };

	diag_query(diag, NO_SPAN, "there is no event \"%s%s%s\"", system ? system : "",
		   system ? "." : "", name);
	for (size_t i = 0; i < names->count; i++) {
		const struct event_name *event = &names->items[i];

		if (!strcasecmp(event->name, name))
			diag_hint(diag, "Did you mean \"%s.%s\"?", event->system, event->name);
		nearest_offer(&nearest, event->name);
	}
	if (nearest.count)
		diag_hint(diag, "Did you mean \"%s\"?", nearest.names[0]);
	diag_hint(diag, "SHOW TABLES lists the events.");
}

const struct event_name *lookup_event(const struct event_names *names, const char *system,
				      const char *name, struct diag *diag)
{
	const struct event_name *found = NULL;
	struct buffer choices = { 0 };
	size_t matches = 0;
	int best = 1;

	for (size_t i = 0; i < names->count; i++) {
		int own = rank(&names->items[i], system, name);

		if (own > best) {
			best = own;
			matches = 0;
		}
		if (own == best) {
			found = &names->items[i];
			matches++;
		}
	}
	if (matches == 1)
		return found;
	if (!matches) {
		report_missing(names, system, name, diag);
		return NULL;
	}
	for (size_t i = 0; i < names->count; i++)
		if (rank(&names->items[i], system, name) == best)
			buffer_printf(&choices, "%s%s.%s", choices.length ? " or " : "",
				      names->items[i].system, names->items[i].name);
	diag_query(diag, NO_SPAN, "the event name \"%s\" is ambiguous: it may be %s", name,
		   buffer_text(&choices));
	diag_hint(diag, "Write it with its system.");
	buffer_free(&choices);
	return NULL;
}
