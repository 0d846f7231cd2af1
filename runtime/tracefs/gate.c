#include "runtime/tracefs/gate.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/tasks/pids.h"

/* Each round adds only the tasks born during the one before, so a few are enough. */
enum {
	MOST_ROUNDS = 50
};

static bool append_list(const struct installation *installation, const char *file,
			struct buffer *list, struct diag *diag)
{
	struct path path = path_in(installation->program->instances[INSTANCE_MAIN], file);
	int error = list->failed ? ENOMEM
				 : control_append(installation->control, &path, buffer_text(list));

	return !error || control_failed(installation->control, "write to", &path, error, diag);
}

static bool admit(const struct installation *installation, const pid_t *threads, size_t count,
		  bool *lists_any, struct diag *diag)
{
	pid_t *global = calloc(count, sizeof(*global));
	struct buffer list = { 0 };
	bool ok;

	if (!global)
		return diag_no_memory(diag);
	ok = pids_translate(installation->control, threads, global, count, diag);
	for (size_t i = 0; i < count; i++)
		if (global[i])
			buffer_printf(&list, "%d ", global[i]);
	*lists_any |= list.length > 0;
	if (installation->program->gate == GATE_SCOPE)
		ok = ok && append_list(installation, "set_event_pid", &list, diag);
	if (installation->program->tracer.only_scope)
		ok = ok && append_list(installation, "set_ftrace_pid", &list, diag);
	buffer_free(&list);
	free(global);
	return ok;
}

/* The kernel adds what a listed thread starts, so the list is whole when no new thread shows. */
static bool open_scope(const struct installation *installation, pid_t scope, struct diag *diag)
{
	struct pids threads = { 0 };
	bool ok = true, lists_any = false;

	for (unsigned round = 0; ok && round < MOST_ROUNDS; round++) {
		size_t known = threads.count;

		ok = pids_add_threads(&threads, scope, diag);
		if (!ok || threads.count == known)
			break;
		ok = admit(installation, threads.items + known, threads.count - known, &lists_any,
			   diag);
	}
	pids_free(&threads);
	/* An empty list would let all tasks in. */
	return ok && ((!lists_any && installation->program->gate == GATE_SCOPE) ||
		      install_switch(installation, &installation->program->open, diag));
}

/* Puts into `missing` the ids of `wanted` that `listed` lacks. Both ascend, one a line. */
static void subtract(struct text wanted, struct text listed, struct buffer *missing)
{
	struct text line, other;
	uint64_t id, other_id = 0;

	missing->length = 0;
	while (text_next_line(&wanted, &line) && text_take_number(&line, &id)) {
		while (other_id < id && text_next_line(&listed, &other))
			(void)text_take_number(&other, &other_id);
		if (other_id != id)
			buffer_printf(missing, "%d ", (int)id);
	}
}

/* Truncating the list would open the gate to all, so its tasks are barred by the other list. */
static bool close_scope(const struct installation *installation, struct diag *diag)
{
	const char *instance = installation->program->instances[INSTANCE_MAIN];
	struct path admitted_path = path_in(instance, "set_event_pid");
	struct path barred_path = path_in(instance, "set_event_notrace_pid");
	struct buffer admitted = { 0 }, barred = { 0 }, missing = { 0 };
	bool ok = true;

	for (unsigned round = 0; ok && round < MOST_ROUNDS; round++) {
		ok = control_fetch(installation->control, &admitted_path, &admitted, diag) &&
		     control_fetch(installation->control, &barred_path, &barred, diag);
		subtract(buffer_contents(&admitted), buffer_contents(&barred), &missing);
		if (!ok || !missing.length)
			break;
		ok = append_list(installation, "set_event_notrace_pid", &missing, diag);
	}
	/* Replacing a list waits for a grace period before the old one is freed. No scope holds the
	 * idle task. */
	buffer_puts(&missing, "0");
	ok = ok && append_list(installation, "set_event_notrace_pid", &missing, diag);
	buffer_free(&admitted);
	buffer_free(&barred);
	buffer_free(&missing);
	return ok;
}

bool gate_open(const struct installation *installation, pid_t scope, struct diag *diag)
{
	const struct program *program = installation->program;

	if (program->gate == GATE_SCOPE || program->tracer.only_scope)
		return open_scope(installation, scope, diag);
	return install_switch(installation, &program->open, diag);
}

bool gate_close(const struct installation *installation, struct diag *diag)
{
	const struct program *program = installation->program;

	return (program->gate != GATE_SCOPE || close_scope(installation, diag)) &&
	       install_switch(installation, &program->close, diag);
}
