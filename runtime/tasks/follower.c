#include "runtime/tasks/follower.h"

#include <errno.h>
#include <inttypes.h>

#include "catalog/probe.h"
#include "runtime/tasks/pids.h"
#include "runtime/tasks/table.h"
#include "source/machine/source.h"

enum {
	ARRAY_WORDS = 64, /* the most that one field of a probe can have */
	ARRAY_BYTES = ARRAY_WORDS * sizeof(uint64_t),
};

struct setup {
	struct follower *follower;
	struct arena *arena;
	struct catalog *catalog;
	unsigned wanted;
	struct diag *diag;
	struct diag lack; /* why the last change could not be had */
};

static void add_step(struct setup *setup, struct step step)
{
	LIST_PUSH(setup->arena, setup->follower->program.install, step);
}

static void set(struct setup *setup, const char *file, const char *value)
{
	add_step(setup, (struct step){ STEP_APPEND, INSTANCE_MAIN, file, value, NULL });
}

/* `name` is STRUCT.MEMBER. */
static bool find_offset(struct setup *setup, char *name, uint64_t *offset)
{
	const char *type = arena_printf(setup->arena, "struct %s", strsep(&name, "."));
	struct type_members members = { 0 };

	if (!catalog_describe_type(setup->catalog, type, &members, &setup->lack))
		return false;
	LIST_EACH(member, members) {
		if (!strcmp(member->name, name)) {
			*offset = member->bit_offset / 8;
			return true;
		}
	}
	return diag_system(&setup->lack, "%s has no member %s", type, name);
}

static bool add_fetch(struct setup *setup, const struct change_field *field, struct buffer *line)
{
	const char *fetch = arena_printf(setup->arena, "$arg%u", field->argument);
	char *path = arena_text(setup->arena, field->path, strlen(field->path));
	uint64_t offset = 0;

	while (path && *path) {
		if (!find_offset(setup, strsep(&path, " "), &offset))
			return false;
		fetch = arena_printf(setup->arena, "+%" PRIu64 "(%s)", offset, fetch);
	}
	if (field->type)
		buffer_printf(line, " %s=%s%s%s", field->name, fetch, *field->type ? ":" : "",
			      field->type);
	/* The arrays lie end to end in the record. */
	for (size_t at = 0; !field->type && at < CMDLINE_BYTES; at += ARRAY_BYTES)
		buffer_printf(line, " %s%.0zu=+%zu(%s):x64[%d]", field->name, at, at, fetch,
			      ARRAY_WORDS);
	return true;
}

/* Returns the name of its event, or NULL. */
static const char *define_probe(struct setup *setup, const struct change_kind *kind)
{
	struct follower *follower = setup->follower;
	struct program *program = &follower->program;
	const char *name = arena_printf(setup->arena, "%s_%s", program->prefix, kind->name);
	struct buffer line = { .arena = setup->arena };

	if (!fact_holds(&setup->catalog->facts, FACT_KPROBES)) {
		diag_system(&setup->lack, "this kernel lacks %s", fact_info(FACT_KPROBES)->lacked);
		return NULL;
	}
	buffer_printf(&line, "p:%s/%s %s", program->prefix, name, kind->name);
	for (size_t i = 0; i < CHANGE_FIELDS && kind->fields[i].name; i++)
		if (!add_fetch(setup, &kind->fields[i], &line))
			return NULL;
	add_step(setup,
		 (struct step){ STEP_APPEND, INSTANCE_TOP, "dynamic_events", buffer_text(&line),
				arena_printf(setup->arena, "-:%s/%s", program->prefix, name) });
	if (!install_apply(&follower->installation, &setup->lack)) {
		program->install.count--;
		return NULL;
	}
	LIST_PUSH(setup->arena, program->kprobes, name);
	return name;
}

/* False, with `lack` filled, if this kernel cannot tell of it. */
static bool add_change(struct setup *setup, const struct change_kind *kind)
{
	struct follower *follower = setup->follower;
	const char *system = kind->system ? kind->system : follower->program.prefix;
	struct task_change change = { .kind = kind };
	const char *name;

	diag_clear(&setup->lack);
	name = kind->system ? kind->name : define_probe(setup, kind);
	change.event = name ? source_read_event(setup->catalog, system, name, &setup->lack) : NULL;
	if (!change.event)
		return false;
	for (size_t i = 0; i < CHANGE_FIELDS && kind->fields[i].name; i++) {
		change.fields[i] = event_field(change.event, kind->fields[i].name);
		if (!change.fields[i])
			return diag_system(&setup->lack, "the event %s has no field %s", name,
					   kind->fields[i].name);
	}
	follower->changes.items[follower->changes.count++] = change;
	follower->tasks->sees_adoptions |= kind->tells_adoptions;
	return true;
}

static bool refuse(const struct setup *setup, const struct change_kind *kind)
{
	unsigned served = kind->serves & setup->follower->tasks->attributes;
	enum task_attribute first = served ? __builtin_ctz(served) : TASK_ATTRIBUTES;
	const char *what = first == TASK_IN_CGROUP ? "cgroup" : "births and names";

	if (first != TASK_IN_CGROUP && first != TASK_ATTRIBUTES)
		what = task_attribute_name(first);
	diag_system(setup->diag, "cannot follow the tasks' %s: %s", what, setup->lack.message);
	return *setup->lack.hint && diag_hint(setup->diag, "%s", setup->lack.hint);
}

static bool add_changes(struct setup *setup)
{
	const struct change_kind *end = change_kinds + CHANGE_KINDS;
	bool has_previous = true;

	for (const struct change_kind *kind = change_kinds; kind < end; kind++) {
		bool has_stand_in =
			kind + 1 < end && kind[1].is_stand_in && kind[1].serves & setup->wanted;

		if (!(kind->serves & setup->wanted) || (kind->is_stand_in && has_previous))
			continue;
		has_previous = add_change(setup, kind);
		if (!has_previous && !kind->is_optional && !has_stand_in)
			return refuse(setup, kind);
	}
	return true;
}

/* The probes are defined first, so that removing the instance switches them all off at once. */
static bool install(struct setup *setup)
{
	struct follower *follower = setup->follower;
	struct program *program = &follower->program;

	program->instances[INSTANCE_MAIN] = arena_printf(setup->arena, "%s_tasks", program->prefix);
	if (!add_changes(setup) ||
	    (program->kprobes.count &&
	     !probes_check_switches(follower->installation.control, program, setup->diag)))
		return false;
	add_step(setup, (struct step){ .kind = STEP_INSTANCE, .instance_id = INSTANCE_MAIN });
	set(setup, "trace_clock", "mono");
	/* Each command line takes a page. */
	if (setup->wanted & 1U << TASK_CMDLINE)
		set(setup, "buffer_size_kb", "4096");
	LIST_EACH(change, follower->changes)
		set(setup,
		    arena_printf(setup->arena, "events/%s/%s/enable", change->event->system,
				 change->event->name),
		    "1");
	return install_apply(&follower->installation, setup->diag);
}

static bool install_guarded(struct setup *setup)
{
	jmp_buf exhausted;
	bool ok;

	if (setjmp(exhausted)) {
		setup->arena->exhausted = NULL;
		return diag_no_memory(setup->diag);
	}
	setup->arena->exhausted = &exhausted;
	ok = install(setup);
	setup->arena->exhausted = NULL;
	return ok;
}

bool follower_open(struct follower *follower, const struct control *control,
		   const struct program *reader, const struct run_options *options,
		   struct diag *diag)
{
	struct setup setup = {
		.follower = follower,
		.arena = &follower->arena,
		.catalog = options->catalog,
		.wanted = reader->task_attributes | (reader->follows_names ? FOLLOW_NAMES : 0) |
			  (reader->follows_scope ? FOLLOW_SCOPE : 0),
		.diag = diag,
	};

	if (!setup.wanted)
		return true;
	if (reader->task_attributes && !pids_are_global()) {
		diag_system(diag,
			    "cannot follow processes and cgroups from inside a PID namespace");
		return diag_hint(diag, "Run histql in the initial PID namespace.");
	}
	follower->program.prefix = reader->prefix;
	follower->installation =
		(struct installation){ .control = control, .program = &follower->program };
	follower->tasks = tasks_new(reader->task_attributes, options->scope_cgroup, diag);
	return follower->tasks && install_guarded(&setup) &&
	       (!follower->program.kprobes.count ||
		probe_watch_open(&follower->probes, control, &follower->program, reader, diag));
}

bool follower_close(struct follower *follower)
{
	struct diag ignored = { 0 };
	bool is_removed = !follower->tasks || install_remove(&follower->installation, &ignored);

	probe_watch_close(&follower->probes);
	tasks_free(follower->tasks);
	arena_free(&follower->arena);
	return is_removed;
}
