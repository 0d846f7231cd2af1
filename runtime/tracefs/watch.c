#include "runtime/tracefs/watch.h"

#include <errno.h>
#include <string.h>

#define ONLINE_CPUS "/sys/devices/system/cpu/online"

struct watched_file {
	struct watched_file *next;
	struct text contents;
	struct path path;
};

/* A file that is gone reads as empty. */
static bool read_setting(struct watch *watch, const struct control *control,
			 const struct path *path, struct diag *diag)
{
	int error = control_read(control, path, &watch->scratch);

	return !error || error == ENOENT || error == ENODEV ||
	       control_failed(control, "read", path, error, diag);
}

static bool add_file(struct watch *watch, const struct control *control, const struct path *path,
		     struct diag *diag)
{
	struct watched_file *file;
	const char *copy;

	for (file = watch->files; file; file = file->next)
		if (!strcmp(file->path.text, path->text))
			return true;
	if (!read_setting(watch, control, path, diag))
		return false;
	file = NEW(&watch->arena, struct watched_file);
	copy = arena_text(&watch->arena, buffer_text(&watch->scratch), watch->scratch.length);
	if (!file || !copy)
		return diag_no_memory(diag);
	*file = (struct watched_file){ watch->files, { copy, watch->scratch.length }, *path };
	watch->files = file;
	return true;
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
		struct buffer event = { .arena = &watch->arena };

		if (ring_scan->instance_id != instance_id)
			continue;
		buffer_printf(&event, "%s/%s", ring_scan->system, ring_scan->event);
		path = path_of_event(program->instances[instance_id], buffer_text(&event),
				     "filter");
		if (event.failed || !add_file(watch, control, &path, diag))
			return diag_no_memory(diag);
	}
	return true;
}

bool watch_program(struct watch *watch, const struct control *control,
		   const struct program *program, struct diag *diag)
{
	/* A capture changes its own instance, and the top level is everyone's. */
	return add_file(watch, control, &(struct path){ ONLINE_CPUS }, diag) &&
	       (!program->instances[INSTANCE_MAIN] ||
		add_instance(watch, control, program, INSTANCE_MAIN, diag)) &&
	       (!program->instances[INSTANCE_ROWS] ||
		add_instance(watch, control, program, INSTANCE_ROWS, diag));
}

bool watch_compare(struct watch *watch, const struct control *control, struct losses *losses,
		   struct diag *diag)
{
	for (const struct watched_file *file = watch->files; file; file = file->next) {
		if (!read_setting(watch, control, &file->path, diag))
			return false;
		if (watch->scratch.length == file->contents.length &&
		    !memcmp(buffer_text(&watch->scratch), file->contents.bytes,
			    file->contents.length))
			continue;
		if (!strcmp(file->path.text, ONLINE_CPUS))
			loss_suspect(losses, LOSS_INTERFERENCE, "a CPU went offline or came online",
				     "");
		else
			loss_suspect(losses, LOSS_INTERFERENCE, "another tool changed ",
				     file->path.text);
	}
	return true;
}

void watch_free(struct watch *watch)
{
	buffer_free(&watch->scratch);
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
		loss_suspect(losses, LOSS_INTERFERENCE, "another tool changed ", path.text);
	return ok;
}

bool watch_still_open(const struct control *control, const struct program *program,
		      struct losses *losses, struct diag *diag)
{
	struct path path = path_in(program->instances[INSTANCE_MAIN], "tracing_on");
	struct buffer setting = { 0 };
	bool ok = control_fetch(control, &path, &setting, diag);

	if (ok && buffer_text(&setting)[0] != '1')
		loss_suspect(losses, LOSS_INTERFERENCE, "another tool changed ", path.text);
	buffer_free(&setting);
	return ok && watch_marker_forwards(control, program, losses, diag);
}

/* A line of kprobe_profile is the event's name, its hits and its misses. */
static uint64_t misses_of(struct text line, const struct program *program)
{
	while (text_skip(&line, " "))
		;
	LIST_EACH(name, program->kprobes) {
		struct text rest = line;
		uint64_t hits, misses;

		if (text_skip(&rest, *name) && text_skip(&rest, " ") &&
		    text_take_number(&rest, &hits) && text_take_number(&rest, &misses))
			return misses;
	}
	return 0;
}

bool watch_probes(const struct control *control, const struct program *program, uint64_t *counted,
		  struct losses *losses, struct diag *diag)
{
	struct path path = path_in(NULL, "kprobe_profile");
	struct buffer profile = { 0 };
	struct text rest, line;
	uint64_t misses = 0;
	bool ok = !program->kprobes.count || control_fetch(control, &path, &profile, diag);

	for (rest = buffer_contents(&profile); text_next_line(&rest, &line);)
		misses += misses_of(line, program);
	buffer_free(&profile);
	loss_catch_up(losses, LOSS_MISSED_PROBE, misses, counted, "a probe is missing calls", "");
	return ok;
}
