#include "runtime/tracefs/cleanup.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>

#include "runtime/tracefs/osnoise.h"
#include "runtime/tracefs/owner.h"
#include "runtime/tracefs/trigger_file.h"

enum {
	NAME_BYTES = 320 /* an instance, or SYSTEM/EVENT */
};

struct sweep {
	const struct control *control;
	const char *prefix;
	struct diag *diag;
	struct buffer events, triggers, command;
	bool failed;
};

static void check(struct sweep *sweep, const char *verb, const struct path *path, int error)
{
	if (!error || error == ENOENT || error == ENODEV)
		return;
	sweep->failed = true;
	control_failed(sweep->control, verb, path, error, sweep->diag);
}

static struct text read_or_nothing(struct sweep *sweep, const struct path *path, struct buffer *out)
{
	int error = control_read(sweep->control, path, out);

	check(sweep, "read", path, error);
	return error ? (struct text){ "", 0 } : buffer_contents(out);
}

static void copy_name(char name[NAME_BYTES], struct text text)
{
	(void)snprintf(name, NAME_BYTES, "%.*s", (int)text.length, text.bytes);
}

/* Where the kernel does not take back what it prints. */
static const struct {
	const char *printed, *accepted;
} spellings[] = {
	/* Spelled out, the defaults can make a command too long. */
	{ ":vals=hitcount:", ":" },
	{ ":sort=hitcount:", ":" },
	{ "common_cpucommon_cpu", "common_cpu" },
	/* A formula loses its buckets' width, which plays no part in finding the trigger. */
	{ ".buckets=", ".buckets=" },
	{ ".buckets", ".buckets=1" },
};

static void write_removal(struct text trigger, struct buffer *command)
{
	struct text filter = trigger_filter(trigger);

	command->length = 0;
	buffer_putc(command, '!');
	for (trigger.length -= filter.length; trigger.length;) {
		size_t i = 0;

		while (i < ARRAY_SIZE(spellings) && !text_skip(&trigger, spellings[i].printed))
			i++;
		if (i == ARRAY_SIZE(spellings)) {
			buffer_putc(command, *trigger.bytes++);
			trigger.length--;
		} else if (strcmp(spellings[i].accepted, ":") != 0) {
			buffer_puts(command, spellings[i].accepted);
		} else {
			/* The colon may start the next default. */
			trigger.bytes--;
			trigger.length++;
		}
	}
	buffer_add(command, filter.bytes, filter.length);
}

/* Tries to remove each hist trigger that contains `mark`. Returns how many there were. */
static size_t remove_triggers(struct sweep *sweep, const struct path *path, const char *mark)
{
	struct text rest = read_or_nothing(sweep, path, &sweep->triggers), trigger;
	struct buffer *command = &sweep->command;
	size_t found = 0;

	while (trigger_next(&rest, &trigger)) {
		if (!text_contains(trigger, mark))
			continue;
		found++;
		write_removal(trigger, command);
		if (command->failed)
			check(sweep, "write to", path, ENOMEM);
		else
			(void)control_take_back(sweep->control, path, buffer_text(command), 0);
	}
	return found;
}

/* Truncating needs no spelling, but does nothing while a variable of the event has a reader. */
static size_t clear_event(struct sweep *sweep, const char *instance, const char *event)
{
	struct path path = path_of_event(instance, event, "trigger");
	size_t found = remove_triggers(sweep, &path, "");

	if (found)
		(void)control_replace(sweep->control, &path, "");
	return found;
}

static size_t remove_instance_triggers(struct sweep *sweep, const char *instance)
{
	/* An event with a trigger counts as enabled, so this names them all. */
	struct path list = path_in(instance, "set_event");
	struct text rest = read_or_nothing(sweep, &list, &sweep->events), line;
	size_t found = 0;

	while (text_next_line(&rest, &line)) {
		char event[NAME_BYTES], *colon;

		copy_name(event, line);
		colon = strchr(event, ':');
		if (!colon)
			continue;
		*colon = '/';
		found += clear_event(sweep, instance, event);
	}
	return found;
}

static void remove_instance(struct sweep *sweep, const char *instance)
{
	struct path enable = path_in(instance, "events/enable"), path = path_in(instance, NULL);
	struct path tracer = path_in(instance, "current_tracer");
	size_t found = SIZE_MAX, before;

	/* It costs the most, and must stop even if the instance will not go. */
	(void)control_take_back(sweep->control, &tracer, "nop", 0);
	/* A variable's owner cannot go before its readers, so each round frees the next layer. */
	do {
		before = found;
		found = remove_instance_triggers(sweep, instance) +
			clear_event(sweep, instance, "ftrace/print");
	} while (found && found < before);
	(void)control_take_back(sweep->control, &enable, "0", 0);
	check(sweep, "remove", &path,
	      control_remove_instance(sweep->control, instance, clock_now() + CLEANUP_TIMEOUT));
}

static void remove_marker_forwards(struct sweep *sweep)
{
	struct path path = path_of_event(NULL, "ftrace/print", "trigger");
	size_t found = SIZE_MAX, before;

	do {
		before = found;
		found = remove_triggers(sweep, &path, sweep->prefix);
	} while (found && found < before);
	check(sweep, "remove a trigger from", &path, found ? EBUSY : 0);
}

/* The GROUP/EVENT of a line of dynamic_events, and the part of it where a prefix would be. */
static struct text defined_name(struct text line, struct text *owned)
{
	const char *end;

	if (!text_skip_past(&line, ":"))
		line.length = 0;
	end = memchr(line.bytes, ' ', line.length);
	if (end)
		line.length = (size_t)(end - line.bytes);
	end = memchr(line.bytes, '\t', line.length);
	if (end)
		line.length = (size_t)(end - line.bytes);
	*owned = line;
	(void)text_skip(owned, "synthetic/");
	return line;
}

static bool has_prefix(struct text name, const char *prefix)
{
	return text_skip(&name, prefix) &&
	       (!name.length || name.bytes[0] == '_' || name.bytes[0] == '/');
}

/* Event probes first, since they pin the events that they are attached to. */
static void remove_definitions(struct sweep *sweep, struct text definitions)
{
	struct path path = path_in(NULL, "dynamic_events");
	uint64_t deadline = clock_now() + CLEANUP_TIMEOUT;

	for (int attached = 1; attached >= 0; attached--) {
		struct text rest = definitions, line, owned;

		while (text_next_line(&rest, &line)) {
			struct text name = defined_name(line, &owned);
			char command[NAME_BYTES];
			int error;

			if (!has_prefix(owned, sweep->prefix) || (line.bytes[0] == 'e') != attached)
				continue;
			(void)snprintf(command, sizeof(command), "-:%.*s", (int)name.length,
				       name.bytes);
			(void)text_skip(&owned, sweep->prefix);
			error = osnoise_restore(sweep->control, owned);
			if (!error)
				error = control_take_back(sweep->control, &path, command, deadline);
			if (!error)
				continue;
			sweep->failed = true;
			diag_system(sweep->diag, "cannot remove the event %s: %s", command + 2,
				    strerror(error));
		}
	}
}

bool cleanup_prefix(const struct control *control, const char *prefix, struct diag *diag)
{
	struct sweep sweep = { .control = control, .prefix = prefix, .diag = diag };
	struct path dynamic = path_in(NULL, "dynamic_events"), all = path_in(NULL, "instances");
	struct buffer defined = { 0 }, instances = { 0 };
	/* Listed first: once the main instance is gone, a run that was just starting goes on. */
	struct text definitions = read_or_nothing(&sweep, &dynamic, &defined), rest, line;
	bool has_main = false;

	check(&sweep, "list", &all, control_list_instances(control, &instances));
	remove_marker_forwards(&sweep);
	for (rest = buffer_contents(&instances); text_next_line(&rest, &line);) {
		char instance[NAME_BYTES];

		copy_name(instance, line);
		if (!strcmp(instance, prefix))
			has_main = true;
		else if (has_prefix(line, prefix))
			remove_instance(&sweep, instance);
	}
	if (has_main)
		remove_instance(&sweep, prefix);
	remove_definitions(&sweep, definitions);
	buffer_free(&defined);
	buffer_free(&instances);
	buffer_free(&sweep.events);
	buffer_free(&sweep.triggers);
	buffer_free(&sweep.command);
	return !sweep.failed;
}

/* Adds the prefix of `name`, if it has one, to the lines of `prefixes`. */
static void add_prefix(struct buffer *prefixes, struct text name)
{
	if (!owner_is_prefixed(name) ||
	    memmem(buffer_text(prefixes), prefixes->length, name.bytes, PREFIX_LENGTH))
		return;
	buffer_printf(prefixes, "%.*s\n", PREFIX_LENGTH, name.bytes);
}

/*
 * `prefixes` gets them all, and `with_objects` those with more than a main instance. A trigger that
 * forwards markers needs no search: it pins a synthetic event, which is found.
 */
static bool find_prefixes(const struct control *control, struct buffer *prefixes,
			  struct buffer *with_objects, struct diag *diag)
{
	struct path path = path_in(NULL, "dynamic_events");
	struct buffer list = { 0 };
	struct text rest, line, owned;
	int error = control_read(control, &path, &list);

	for (rest = buffer_contents(&list); text_next_line(&rest, &line);) {
		(void)defined_name(line, &owned);
		add_prefix(prefixes, owned);
		add_prefix(with_objects, owned);
	}
	if (!error || error == ENOENT) {
		path = path_in(NULL, "instances");
		error = control_list_instances(control, &list);
	}
	for (rest = buffer_contents(&list); !error && text_next_line(&rest, &line);) {
		add_prefix(prefixes, line);
		if (line.length > PREFIX_LENGTH)
			add_prefix(with_objects, line);
	}
	buffer_free(&list);
	if (error)
		return control_failed(control, "read", &path, error, diag);
	return !(prefixes->failed || with_objects->failed) || diag_no_memory(diag);
}

bool cleanup_dead(const struct control *control, unsigned *removed, struct diag *diag)
{
	struct buffer prefixes = { 0 }, with_objects = { 0 };
	bool found = find_prefixes(control, &prefixes, &with_objects, diag), ok = found;
	struct text rest = buffer_contents(&prefixes), line;

	while (found && text_next_line(&rest, &line)) {
		char prefix[NAME_BYTES];
		int lock, error;

		copy_name(prefix, line);
		if (owner_is_kept(control, prefix))
			continue;
		error = owner_lock(control, prefix, LOCK_EX | LOCK_NB, &lock);
		/* A prefix with no objects may be a starting run's, about to be claimed again. */
		if (error == ENOENT && strstr(buffer_text(&with_objects), prefix))
			error = 0;
		if (!error && !owner_is_kept(control, prefix)) {
			if (cleanup_prefix(control, prefix, diag))
				++*removed;
			else
				ok = false;
		} else if (error && error != ENOENT && error != EWOULDBLOCK) {
			struct path path = path_in(prefix, NULL);

			ok = control_failed(control, "lock", &path, error, diag);
		}
		file_close(&lock);
	}
	buffer_free(&prefixes);
	buffer_free(&with_objects);
	return ok;
}
