#include "runtime/probes.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "runtime/clock.h"
#include "runtime/facts/experiments.h"
#include "runtime/tracefs/switches.h"
#include "runtime/tracefs/watch.h"

/* A line of dynamic_events: TYPE:GROUP/EVENT LOCATION ... */
struct definition {
	char type;
	struct text event, location;
};

static struct text take_word(struct text *rest)
{
	const char *blank = memchr(rest->bytes, ' ', rest->length);
	struct text word = { rest->bytes, blank ? (size_t)(blank - rest->bytes) : rest->length };

	(void)text_skip_past(rest, " ");
	return word;
}

static struct definition definition_of(struct text line)
{
	struct definition definition = { .type = line.length ? line.bytes[0] : '\0' };

	(void)text_skip_past(&line, ":");
	definition.event = take_word(&line);
	definition.location = take_word(&line);
	return definition;
}

static void add_needs(struct probe_watch *watch, struct definition definition)
{
	struct text location = definition.location;
	bool is_probe = definition.type == 'p' || definition.type == 'r';

	if (is_probe && text_contains(location, "/")) {
		const char *colon = memrchr(location.bytes, ':', location.length);

		/* Another tool's relative path says nothing here. */
		if (colon && location.bytes[0] == '/') {
			buffer_add(&watch->files, location.bytes, (size_t)(colon - location.bytes));
			buffer_putc(&watch->files, '\0');
		}
		return;
	}
	watch->needs_kprobes |= is_probe;
	/* Most architectures set a kprobe at a function's entry through ftrace. */
	watch->needs_ftrace |= is_probe || definition.type == 'f' || definition.type == 't';
}

static bool uses_event(const struct program *program, struct text event)
{
	LIST_EACH(step, program->install) {
		struct text file = text_of(step->file ? step->file : "");

		if (text_skip(&file, "events/") && file.length > event.length &&
		    !memcmp(file.bytes, event.bytes, event.length) &&
		    file.bytes[event.length] == '/')
			return true;
	}
	return false;
}

static bool find_needs(struct probe_watch *watch, struct diag *diag)
{
	const struct program *program = watch->program;
	struct path path = path_in(NULL, "dynamic_events");
	struct buffer defined = { 0 };
	int error = control_read(watch->control, &path, &defined);
	struct text rest = buffer_contents(&defined), line;

	while (!error && text_next_line(&rest, &line)) {
		struct definition definition = definition_of(line);

		if (!text_contains(definition.event, program->prefix) &&
		    uses_event(program, definition.event))
			add_needs(watch, definition);
	}
	buffer_free(&defined);
	if (error && error != ENOENT)
		return control_failed(watch->control, "read", &path, error, diag);
	LIST_EACH(step, program->install) {
		if (step->file && !strcmp(step->file, path.text))
			add_needs(watch, definition_of(text_of(step->text)));
		watch->needs_ftrace |= step->file && !strcmp(step->file, "current_tracer") &&
				       starts_with(step->text, "function");
	}
	return !watch->files.failed || diag_no_memory(diag);
}

/* The switch that is off, or NULL. Where debugfs is not mounted, only a trial can tell. */
static const char *switch_that_is_off(const struct probe_watch *watch, bool may_try,
				      struct diag *diag)
{
	enum truth kprobes = watch->needs_kprobes ? switch_is_on(KPROBES_SWITCH) : TRUTH_YES;

	if (watch->needs_ftrace && switch_is_on(FTRACE_SWITCH) == TRUTH_NO)
		return FTRACE_SWITCH;
	if (kprobes == TRUTH_UNKNOWN && may_try)
		kprobes = fact_try(watch->control->root, FACT_KPROBES, diag);
	return kprobes == TRUTH_NO ? KPROBES_SWITCH : NULL;
}

bool probes_check_switches(const struct control *control, const struct program *program,
			   struct diag *diag)
{
	struct probe_watch watch = { .control = control, .program = program };
	const char *off = find_needs(&watch, diag) ? switch_that_is_off(&watch, true, diag) : NULL;

	probe_watch_close(&watch);
	if (!off)
		return !diag->failure;
	diag_system(diag, "%s switched off, so the query would see no calls",
		    strcmp(off, FTRACE_SWITCH) ? "kprobes are" : "ftrace is");
	return diag_hint(diag, "Switch it on: echo 1 >%s", off);
}

static bool read_birth(const struct control *control, const struct program *program, uint64_t *time,
		       struct diag *diag)
{
	struct path path = path_in(program->instances[INSTANCE_MAIN], NULL);
	struct stat status;

	if (fstatat(control->directory, path.text, &status, 0))
		return control_failed(control, "read", &path, errno, diag);
	*time = nanoseconds_of(status.st_mtim);
	return true;
}

bool probe_watch_open(struct probe_watch *watch, const struct control *control,
		      const struct program *program, const struct program *reader,
		      struct diag *diag)
{
	*watch = (struct probe_watch){ .control = control, .program = program };
	return find_needs(watch, diag) && read_birth(control, program, &watch->installed, diag) &&
	       read_birth(control, reader, &watch->since, diag);
}

void probe_watch_close(struct probe_watch *watch)
{
	buffer_free(&watch->files);
}

/* A time that is yet to come was taken from another clock, such as a file server's. */
static bool is_after(uint64_t time, uint64_t start)
{
	struct timespec now;

	(void)clock_gettime(CLOCK_REALTIME, &now);
	return time > start && time <= nanoseconds_of(now);
}

static bool look_at_switches(const struct probe_watch *watch, bool is_last, struct losses *losses,
			     struct diag *diag)
{
	const char *off = switch_that_is_off(watch, is_last, diag);

	if (!off && watch->needs_ftrace && is_after(switch_set_at(FTRACE_SWITCH), watch->since))
		off = FTRACE_SWITCH;
	if (!off && watch->needs_kprobes && is_after(switch_set_at(KPROBES_SWITCH), watch->since))
		off = KPROBES_SWITCH;
	if (off)
		loss_suspect(losses, LOSS_PROBES_OFF, "another tool switched ", off);
	return !diag->failure;
}

/* A probe stays with the old file. Renaming a file sets its ctime, as writing to it does. */
static void look_at_files(const struct probe_watch *watch, struct losses *losses)
{
	const char *previous = "";

	for (size_t at = 0; at < watch->files.length; at += strlen(previous) + 1) {
		const char *path = watch->files.bytes + at;
		struct stat status;

		if (strcmp(path, previous) != 0 && !stat(path, &status) &&
		    is_after(nanoseconds_of(status.st_ctim), watch->installed))
			watch_report_replaced(path, losses);
		previous = path;
	}
}

/* Only if all who read the probe say so. */
static bool may_miss(const struct program *program, const char *name, size_t site)
{
	bool is_excused = false;

	LIST_EACH(ring_scan, program->ring_scans) {
		const struct scan *scan = &ring_scan->scan->scan;

		if (strcmp(ring_scan->event, name) != 0)
			continue;
		is_excused =
			scan->may_miss && site < scan->event->sites.count && scan->may_miss[site];
		if (!is_excused)
			break;
	}
	return is_excused;
}

/* kprobe_profile has a line for each site in turn: the event's name, its hits and its misses. */
static uint64_t misses_of(struct text profile, const struct program *program, const char *name)
{
	uint64_t sum = 0, hits, misses;
	struct text line;
	size_t site = 0;

	while (text_next_line(&profile, &line)) {
		while (text_skip(&line, " "))
			;
		if (text_skip(&line, name) && text_skip(&line, " ") &&
		    text_take_number(&line, &hits) && text_take_number(&line, &misses) &&
		    !may_miss(program, name, site++))
			sum += misses;
	}
	return sum;
}

static bool count_misses(struct probe_watch *watch, struct losses *losses, struct diag *diag)
{
	struct path path = path_in(NULL, "kprobe_profile");
	struct buffer profile = { 0 };
	uint64_t misses = 0;
	bool ok = !watch->program->kprobes.count ||
		  control_fetch(watch->control, &path, &profile, diag);

	LIST_EACH(name, watch->program->kprobes)
		misses += misses_of(buffer_contents(&profile), watch->program, *name);
	buffer_free(&profile);
	loss_catch_up(losses, LOSS_MISSED_PROBE, misses, &watch->counted_misses,
		      "a probe is missing calls", "");
	return ok;
}

bool probe_watch_look(struct probe_watch *watch, bool is_last, struct losses *losses,
		      struct diag *diag)
{
	look_at_files(watch, losses);
	return count_misses(watch, losses, diag) && look_at_switches(watch, is_last, losses, diag);
}
