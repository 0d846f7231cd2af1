#include "runtime/tracefs/watch.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/hash.h"
#include "runtime/tracefs/trigger_file.h"

#define ONLINE_CPUS "/sys/devices/system/cpu/online"

/* A file that is gone reads as empty. */
static bool read_setting(const struct control *control, const struct path *path,
			 struct buffer *contents, struct diag *diag)
{
	int error = control_read(control, path, contents);

	if (error)
		contents->length = 0;
	return !error || error == ENOENT || error == ENODEV ||
	       control_failed(control, "read", path, error, diag);
}

/* Brings `value` up to date. A program that is gone has no calls to miss, and keeps its value. */
static bool take_fingerprint(const struct control *control, struct fingerprint *file,
			     struct diag *diag)
{
	struct path path = path_in(NULL, file->path);
	struct buffer contents = { 0 };
	struct stat status;
	bool ok;

	if (file->is_program) {
		if (!stat(file->path, &status))
			file->value = status.st_ino;
		return true;
	}
	ok = read_setting(control, &path, &contents, diag);
	file->value = fnv_add(FNV_BASIS, buffer_contents(&contents));
	buffer_free(&contents);
	return ok;
}

static bool add_fingerprint(struct watch *watch, const struct control *control,
			    struct fingerprint file, struct diag *diag)
{
	LIST_EACH(known, watch->files)
		if (!strcmp(known->path, file.path))
			return true;
	if (!take_fingerprint(control, &file, diag))
		return false;
	watch->arena.exhausted = &watch->exhausted;
	if (setjmp(watch->exhausted))
		return diag_no_memory(diag);
	LIST_PUSH(&watch->arena, watch->files,
		  (struct fingerprint){ arena_printf(&watch->arena, "%s", file.path), file.value,
					file.is_program });
	return true;
}

static bool add_file(struct watch *watch, const struct control *control, const struct path *path,
		     struct diag *diag)
{
	return add_fingerprint(watch, control, (struct fingerprint){ .path = path->text }, diag);
}

static bool add_instance(struct watch *watch, const struct control *control,
			 const struct program *program, enum instance_id instance_id,
			 struct diag *diag)
{
	/* The kernel itself changes the last one under GATE_SCOPE. */
	static const char *const settings[] = { "tracing_on",	      "trace_clock",
						"tracing_cpumask",    "set_event_notrace_pid",
						"options/event-fork", "set_event_pid" };
	size_t count = ARRAY_SIZE(settings) - (program->gate == GATE_SCOPE);
	struct path path;

	for (size_t i = 0; i < count; i++) {
		path = path_in(program->instances[instance_id], settings[i]);
		if (!add_file(watch, control, &path, diag))
			return false;
	}
	LIST_EACH(step, program->install) {
		if (step->instance_id != instance_id || !step->file ||
		    strncmp(step->file, "events/", 7) != 0)
			continue;
		path = path_in(program->instances[instance_id], step->file);
		if (!add_file(watch, control, &path, diag))
			return false;
	}
	/* An event that has no filter must not get one. */
	LIST_EACH(ring_scan, program->ring_scans) {
		char event[sizeof(struct path)];

		if (ring_scan->instance_id != instance_id || ring_scan->reads_samples)
			continue;
		(void)snprintf(event, sizeof(event), "%s/%s", ring_scan->system, ring_scan->event);
		path = path_of_event(program->instances[instance_id], event, "filter");
		if (!add_file(watch, control, &path, diag))
			return false;
	}
	return true;
}

bool watch_program(struct watch *watch, const struct control *control,
		   const struct program *program, struct diag *diag)
{
	LIST_EACH(file, program->probed_files)
		if (!add_fingerprint(watch, control,
				     (struct fingerprint){ .path = *file, .is_program = true },
				     diag))
			return false;
	LIST_EACH(setting, program->tracer.shared) {
		struct path path;

		(void)snprintf(path.text, sizeof(path.text), OSNOISE "%s", setting->name);
		if (!add_file(watch, control, &path, diag))
			return false;
	}
	if (program->tracer.shared.count &&
	    !add_file(watch, control, &(struct path){ OSNOISE "cpus" }, diag))
		return false;
	/* A capture changes its own instance, and the top level is everyone's. */
	return (!program->instances[INSTANCE_MAIN] ||
		add_instance(watch, control, program, INSTANCE_MAIN, diag)) &&
	       (!program->instances[INSTANCE_ROWS] ||
		add_instance(watch, control, program, INSTANCE_ROWS, diag));
}

bool watch_cpus(struct watch *watch, const struct control *control, struct diag *diag)
{
	return add_file(watch, control, &(struct path){ ONLINE_CPUS }, diag);
}

void watch_report_replaced(const char *program, struct losses *losses)
{
	loss_suspect(losses, LOSS_PROGRAM_REPLACED,
		     "a probed file was replaced or changed: ", program);
}

static void report_change(const char *path, struct losses *losses)
{
	if (!strcmp(path, ONLINE_CPUS))
		loss_suspect(losses, LOSS_INTERFERENCE, "a CPU went offline or came online", "");
	else
		loss_suspect(losses, LOSS_INTERFERENCE, "another tool changed ", path);
}

bool watch_compare(const struct fingerprints *files, const struct control *control,
		   struct losses *losses, struct diag *diag)
{
	LIST_EACH(file, *files) {
		struct fingerprint now = *file;

		if (!take_fingerprint(control, &now, diag))
			return false;
		if (now.value != file->value && file->is_program)
			watch_report_replaced(file->path, losses);
		else if (now.value != file->value)
			report_change(file->path, losses);
	}
	return true;
}

void watch_free(struct watch *watch)
{
	arena_free(&watch->arena);
}

bool watch_marker_forwards(const struct control *control, const struct program *program,
			   struct losses *losses, struct diag *diag)
{
	struct path path = path_of_event(NULL, "ftrace/print", "trigger");
	struct buffer triggers = { 0 };
	struct text rest, line;
	size_t wanted = 0, found = 0;
	bool ok;

	LIST_EACH(step, program->install)
		wanted += step->instance_id == INSTANCE_TOP && !strcmp(step->file, path.text);
	ok = !wanted || control_fetch(control, &path, &triggers, diag);
	for (rest = buffer_contents(&triggers); text_next_line(&rest, &line);)
		found += text_contains(line, program->prefix);
	buffer_free(&triggers);
	if (ok && found < wanted)
		report_change(path.text, losses);
	return ok;
}

static bool texts_differ(struct text a, struct text b)
{
	return a.length != b.length || memcmp(a.bytes, b.bytes, a.length) != 0;
}

/* The kernel respells a trigger, but not its filter. */
static bool has_its_filters(const struct program *program, const struct step *step,
			    struct text triggers)
{
	struct text trigger;

	LIST_EACH(other, program->install)
		if (other->instance_id == step->instance_id && other->file &&
		    !strcmp(other->file, step->file) && starts_with(other->text, "hist:") &&
		    (!trigger_next(&triggers, &trigger) ||
		     texts_differ(trigger_filter(trigger), trigger_filter(text_of(other->text)))))
			return false;
	return !trigger_next(&triggers, &trigger);
}

/* What `file` of the main instance was last given, or `otherwise`. */
static const char *setting_of(const struct program *program, const char *file,
			      const char *otherwise)
{
	LIST_EACH(step, program->open)
		if (step->instance_id == INSTANCE_MAIN && step->file && !strcmp(step->file, file))
			otherwise = step->text;
	return otherwise;
}

/* With no fingerprints, there is only what the commands say to go by. */
static bool compare_with_commands(const struct control *control, const struct program *program,
				  struct losses *losses, struct diag *diag)
{
	static const struct {
		const char *file, *initial;
	} settings[] = {
		{ "tracing_on", "1" },
		{ "set_event_pid", "" },
		{ "set_event_notrace_pid", "" },
	};
	struct buffer contents = { 0 };
	bool ok = true;

	for (size_t i = 0; ok && i < ARRAY_SIZE(settings); i++) {
		struct path path = path_in(program->instances[INSTANCE_MAIN], settings[i].file);
		struct text found;

		ok = read_setting(control, &path, &contents, diag);
		found = buffer_contents(&contents);
		found.length -= found.length > 0; /* the newline */
		if (ok && texts_differ(found, text_of(setting_of(program, settings[i].file,
								 settings[i].initial))))
			report_change(path.text, losses);
	}
	LIST_EACH(step, program->install) {
		struct path path = path_in(program->instances[step->instance_id], step->file);

		if (!ok || step->instance_id == INSTANCE_TOP || !step->file ||
		    !ends_with(step->file, "/trigger"))
			continue;
		ok = read_setting(control, &path, &contents, diag);
		if (ok && !has_its_filters(program, step, buffer_contents(&contents)))
			report_change(path.text, losses);
	}
	buffer_free(&contents);
	return ok;
}

bool watch_stored(const struct control *control, const struct program *program,
		  struct losses *losses, struct diag *diag)
{
	return (program->fingerprints.count
			? watch_compare(&program->fingerprints, control, losses, diag)
			: compare_with_commands(control, program, losses, diag)) &&
	       watch_marker_forwards(control, program, losses, diag);
}
