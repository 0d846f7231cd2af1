#include "source/machine/events.h"

#include <errno.h>
#include <limits.h>

#include "catalog/traits.h"
#include "source/file.h"
#include "source/format.h"
#include "source/lookup.h"
#include "source/machine/source.h"

enum depth {
	FIELDS_ONLY,
	WHOLE_FORMAT,
};

/* A format is parsed once. One that has changed since is another event. */
struct known_event {
	struct known_event *next;
	const char *format;
	enum depth depth;
	const struct event *event;
};

/* What runs of histql define comes and goes, and must not make a name ambiguous. */
static bool is_ours(const char *name)
{
	return starts_with(name, "histql_");
}

static bool is_file_name(const char *name)
{
	return name[0] && name[0] != '.' && !strchr(name, '/') && strlen(name) <= NAME_MAX;
}

static const char *format_path(struct machine *machine, const char *system, const char *name)
{
	return arena_printf(&machine->scratch, "events/%s/%s/format", system, name);
}

/* Parses the machine's `text`. NULL if it is no format. */
static const struct tep_event *parse_whole(struct machine *machine, const char *system)
{
	struct tep_event *format = NULL;

	if (machine->parser)
		tep_free(machine->parser);
	machine->parser = tep_alloc();
	if (!machine->parser)
		longjmp(machine->exhausted, 1);
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(machine->parser, (int)machine->long_size);
	errno = 0;
	/* It also fails for a print format that it cannot follow, and has the fields then. */
	(void)tep_parse_format(machine->parser, &format, machine->text.bytes, machine->text.length,
			       system);
	if (errno == ENOMEM)
		longjmp(machine->exhausted, 1);
	return format;
}

static const struct event *read_event(struct machine *machine, const char *system, const char *name,
				      enum depth depth, struct diag *diag)
{
	const char *path = format_path(machine, system, name);
	int error = file_read(machine->directory, path, &machine->text);
	const struct tep_event *format;
	struct known_event *known;

	if (error) {
		machine_unreadable(machine, path, error, diag);
		return NULL;
	}
	for (known = machine->events; known; known = known->next)
		if ((known->depth == depth || known->depth == WHOLE_FORMAT) &&
		    !strcmp(known->format, machine->text.bytes) &&
		    !strcmp(known->event->system, system))
			return known->event;
	known = NEW(&machine->arena, struct known_event);
	known->format = arena_text(&machine->arena, machine->text.bytes, machine->text.length);
	known->depth = depth;
	format = depth == WHOLE_FORMAT
			 ? parse_whole(machine, system)
			 : plain_format_parse(&machine->scratch, system, known->format);
	if (format && strstr(known->format, "\nprint fmt:"))
		known->event = format_convert(&machine->arena, format, machine->long_size);
	if (!known->event) {
		diag_system(diag, "%s/%s is not an event format", machine->path, path);
		return NULL;
	}
	known->next = machine->events;
	machine->events = known;
	return known->event;
}

const struct event *source_read_event(struct catalog *live, const char *system, const char *name,
				      struct diag *diag)
{
	struct machine *machine = machine_of(live);

	if (setjmp(machine->exhausted))
		return machine_exhausted(diag);
	arena_free(&machine->scratch);
	return read_event(machine, system, name, FIELDS_ONLY, diag);
}

void source_list_formats(struct catalog *live, struct buffer *out)
{
	const struct known_event *newest = machine_of(live)->events;

	for (const struct known_event *known = newest; known; known = known->next) {
		const struct event *event = known->event;
		const struct known_event *first = newest;

		/* An id may have been another event's before. */
		while (first->event->id != event->id)
			first = first->next;
		if (first == known && !is_ours(event->system) && !is_ours(event->name))
			buffer_add(out, &(struct format_text){ event->system, known->format },
				   sizeof(struct format_text));
	}
}

static bool list_systems(struct machine *machine, struct diag *diag)
{
	int error = file_list(machine->directory, "events", true, &machine->systems);

	return !error || machine_unreadable(machine, "events", error, diag);
}

/* The list lasts as long as the scratch arena. */
static bool list_events(struct machine *machine, struct event_names *names, struct diag *diag)
{
	LIST(struct event_name) found = { 0 };
	const char *system, *name;

	if (!list_systems(machine, diag))
		return false;
	for (char *systems = machine->systems.bytes; (system = next_line(&systems));) {
		const char *path = arena_printf(&machine->scratch, "events/%s", system);
		int error = is_ours(system)
				    ? ENOENT
				    : file_list(machine->directory, path, true, &machine->listing);
		char *events;

		if (error == ENOENT)
			continue;
		if (error)
			return machine_unreadable(machine, path, error, diag);
		events = arena_text(&machine->scratch, machine->listing.bytes,
				    machine->listing.length);
		while ((name = next_line(&events)))
			if (!is_ours(name) && event_name_is_table(system, name))
				LIST_PUSH(&machine->scratch, found,
					  (struct event_name){ path + strlen("events/"), name });
	}
	lookup_sort(found.items, found.count);
	*names = (struct event_names){ found.items, found.count };
	return true;
}

static bool same_names(const struct event_names *a, const struct event_names *b)
{
	if (a->count != b->count)
		return false;
	for (size_t i = 0; i < a->count; i++)
		if (strcmp(a->items[i].name, b->items[i].name) != 0 ||
		    strcmp(a->items[i].system, b->items[i].system) != 0)
			return false;
	return true;
}

bool machine_list_events(struct catalog *catalog, struct event_names *names, struct diag *diag)
{
	struct machine *machine = machine_of(catalog);
	struct event_names now = { 0 };

	if (setjmp(machine->exhausted))
		return diag_no_memory(diag);
	arena_free(&machine->scratch);
	if (!list_events(machine, &now, diag))
		return false;
	if (!same_names(&now, &machine->names)) {
		struct event_name *kept = NEW_ARRAY(&machine->arena, struct event_name, now.count);

		for (size_t i = 0; i < now.count; i++) {
			kept[i].system = arena_printf(&machine->arena, "%s", now.items[i].system);
			kept[i].name = arena_printf(&machine->arena, "%s", now.items[i].name);
		}
		machine->names = (struct event_names){ kept, now.count };
	}
	*names = machine->names;
	return true;
}

static bool has_event(struct machine *machine, const char *system, const char *name)
{
	return is_file_name(system) && is_file_name(name) && event_name_is_table(system, name) &&
	       file_exists(machine->directory, format_path(machine, system, name));
}

/* The one system with an event of exactly this name, or NULL. Far cheaper than a full list. */
static const char *sole_system(struct machine *machine, const char *name)
{
	const char *system, *found = NULL;

	for (char *systems = machine->systems.bytes; (system = next_line(&systems));) {
		if (is_ours(system) || !has_event(machine, system, name))
			continue;
		if (found)
			return NULL;
		found = system;
	}
	return found;
}

static const struct event *find_event(struct machine *machine, const char *system, const char *name,
				      struct diag *diag)
{
	const struct event_name *meant;
	struct event_names names;

	if (system && has_event(machine, system, name))
		return read_event(machine, system, name, WHOLE_FORMAT, diag);
	if (!system) {
		const char *sole;

		if (!list_systems(machine, diag))
			return NULL;
		sole = sole_system(machine, name);
		if (sole)
			return read_event(machine, sole, name, WHOLE_FORMAT, diag);
	}
	if (!list_events(machine, &names, diag))
		return NULL;
	meant = lookup_event(&names, system, name, diag);
	return meant ? read_event(machine, meant->system, meant->name, WHOLE_FORMAT, diag) : NULL;
}

const struct event *machine_find_event(struct catalog *catalog, const char *system,
				       const char *name, struct diag *diag)
{
	struct machine *machine = machine_of(catalog);

	if (setjmp(machine->exhausted))
		return machine_exhausted(diag);
	arena_free(&machine->scratch);
	return find_event(machine, system, name, diag);
}
