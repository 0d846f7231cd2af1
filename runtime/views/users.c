#include "runtime/views/users.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "runtime/tasks/pids.h"

struct search {
	const struct control *control;
	const struct stored_view *view;
	struct diag *diag;
	struct buffer text;
};

static bool in_use(const struct search *search, const char *kind, struct text user)
{
	diag_system(search->diag, "view \"%s\" is still used by %s%.*s",
		    search->view->definition.name, kind, (int)user.length, user.bytes);
	return diag_hint(search->diag, "Stop that, and drop the view again.");
}

/* Whether `line` names one of the view's events, as SYSTEM, `separator` and NAME. */
static bool names_event(const struct search *search, struct text line, char separator)
{
	const struct view_definition *definition = &search->view->definition;
	const char between[] = { separator, '\0' };

	if (text_skip(&line, definition->prefix))
		return true;
	if (!text_skip(&line, "synthetic") || !text_skip(&line, between))
		return false;
	return text_skip(&line, definition->prefix) ||
	       (definition->yields_rows && text_skip(&line, definition->name) &&
		(!line.length || line.bytes[0] == ' '));
}

/* An event that is recorded, or has a trigger, is in the instance's set_event. */
static bool check_instance(struct search *search, const char *instance)
{
	struct path path = path_in(instance, "set_event");
	int error = control_read(search->control, &path, &search->text);
	struct text rest = buffer_contents(&search->text), line;

	if (error && error != ENOENT && error != ENODEV)
		return control_failed(search->control, "read", &path, error, search->diag);
	while (text_next_line(&rest, &line))
		if (names_event(search, line, ':'))
			return in_use(search, instance ? "the instance " : "the top-level trace",
				      (struct text){ instance ? instance : "",
						     instance ? strlen(instance) : 0 });
	return true;
}

static bool check_instances(struct search *search)
{
	struct buffer names = { 0 };
	int error = control_list_instances(search->control, &names);
	struct text rest = buffer_contents(&names), line;
	bool ok = error ? control_failed(search->control, "list", &(struct path){ "instances" },
					 error, search->diag)
			: check_instance(search, NULL);

	while (ok && text_next_line(&rest, &line)) {
		char instance[256];

		(void)snprintf(instance, sizeof(instance), "%.*s", (int)line.length, line.bytes);
		ok = text_skip(&line, search->view->definition.prefix) ||
		     check_instance(search, instance);
	}
	buffer_free(&names);
	return ok;
}

/* A line is "e:GROUP/NAME SYSTEM.EVENT ...". */
static bool check_event_probes(struct search *search)
{
	struct path path = path_in(NULL, "dynamic_events");
	struct text rest, line;

	if (!control_fetch(search->control, &path, &search->text, search->diag))
		return false;
	for (rest = buffer_contents(&search->text); text_next_line(&rest, &line);) {
		struct text target;

		if (!text_skip(&line, "e:") || text_skip(&line, search->view->definition.prefix))
			continue;
		target = line;
		if (text_skip_past(&target, " ") && names_event(search, target, '.'))
			return in_use(search, "the event probe ",
				      (struct text){ line.bytes, line.length - target.length - 1 });
	}
	return true;
}

static bool holds_file(pid_t process, const char *mark, struct pids *descriptors)
{
	char path[64], target[1024];

	(void)snprintf(path, sizeof(path), "/proc/%d/fd", process);
	descriptors->count = 0;
	(void)pids_add_listed(descriptors, path);
	for (size_t i = 0; i < descriptors->count; i++) {
		const char *found;
		ssize_t length;

		(void)snprintf(path, sizeof(path), "/proc/%d/fd/%d", process,
			       descriptors->items[i]);
		length = readlink(path, target, sizeof(target) - 1);
		target[length < 0 ? 0 : length] = '\0';
		found = strstr(target, mark);
		/* The directory itself, as a waiting reader has it, pins nothing. */
		if (found && strchr(found + strlen(mark), '/'))
			return true;
	}
	return false;
}

static bool check_open_files(const struct search *search)
{
	struct pids processes = { 0 }, descriptors = { 0 };
	char mark[RUN_PREFIX_BYTES + 16], user[16];
	bool ok = true;

	(void)snprintf(mark, sizeof(mark), "/instances/%s", search->view->definition.prefix);
	(void)pids_add_listed(&processes, "/proc");
	for (size_t i = 0; ok && i < processes.count; i++) {
		if (!holds_file(processes.items[i], mark, &descriptors))
			continue;
		(void)snprintf(user, sizeof(user), "%d", processes.items[i]);
		ok = in_use(search, "process ", (struct text){ user, strlen(user) });
	}
	pids_free(&processes);
	pids_free(&descriptors);
	return ok;
}

bool view_check_unused(const struct control *control, const struct stored_view *view,
		       struct diag *diag)
{
	struct search search = { .control = control, .view = view, .diag = diag };
	bool ok = check_instances(&search) && check_event_probes(&search) &&
		  check_open_files(&search);

	buffer_free(&search.text);
	return ok;
}
