#include "runtime/tracefs/install.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "runtime/clock.h"
#include "runtime/run.h"
#include "runtime/tracefs/cleanup.h"
#include "runtime/tracefs/owner.h"

enum {
	MEMORY_SHARE_PERCENT = 50,
	QUOTED_BYTES = 400, /* of a command, in a message */
};

bool install_check_memory(const struct program *program, struct diag *diag)
{
	uint64_t needed_kib = (program->table_bytes + program->ring_bytes) / 1024, available_kib;
	struct buffer meminfo = { 0 };
	int error = file_read(AT_FDCWD, "/proc/meminfo", &meminfo);
	bool known = !error &&
		     text_number_after(buffer_contents(&meminfo), "MemAvailable:", &available_kib);

	buffer_free(&meminfo);
	if (error == ENOMEM)
		return diag_no_memory(diag);
	if (!known || needed_kib <= available_kib * MEMORY_SHARE_PERCENT / 100)
		return true;
	diag_system(diag,
		    "the query needs %" PRIu64
		    " MiB of kernel memory, more than %d%% of the %" PRIu64
		    " MiB that are available",
		    needed_kib / 1024, MEMORY_SHARE_PERCENT, available_kib / 1024);
	return diag_hint(diag, "Give a smaller %s.",
			 program->table_bytes > program->ring_bytes ? "--size" : "--buffer");
}

static const char *instance_of(const struct installation *installation, const struct step *step)
{
	return step->instance_id == INSTANCE_TOP
		       ? NULL
		       : installation->program->instances[step->instance_id];
}

static bool is_claimed(const struct installation *installation, const struct step *step)
{
	return installation->is_owner && step->kind == STEP_INSTANCE &&
	       step->instance_id == INSTANCE_MAIN;
}

/* The newest complaint that quotes a part of `command`: the log may be shared with others. */
static struct text find_complaint(struct text log, const char *command)
{
	struct text line, previous = { "", 0 }, complaint = { "", 0 };

	for (; text_next_line(&log, &line); previous = line) {
		struct text quoted = line;

		if (!text_skip(&quoted, "  Command: "))
			continue;
		while (quoted.length && quoted.bytes[quoted.length - 1] == ' ')
			quoted.length--;
		if (quoted.length &&
		    memmem(command, strlen(command), quoted.bytes, quoted.length) &&
		    text_skip_past(&previous, "error: "))
			complaint = previous;
	}
	return complaint;
}

static bool report_refusal(const struct installation *installation, const struct step *step,
			   int error, struct diag *diag)
{
	const struct control *control = installation->control;
	const char *instance = instance_of(installation, step);
	struct path path = path_in(instance, step->file);
	struct text complaint = { "", 0 };
	struct buffer log = { 0 };

	if (error == EACCES || error == EROFS || error == EMFILE)
		return control_failed(control, "write to", &path, error, diag);
	/* Triggers complain in their instance's log; definitions and some filters at the top. */
	for (int top = !instance; top <= 1 && !complaint.length; top++) {
		struct path log_path = path_in(top ? NULL : instance, "error_log");

		if (!control_read(control, &log_path, &log))
			complaint = find_complaint(buffer_contents(&log), step->text);
	}
	if (!diag->failure)
		diag->refusal = error;
	diag_system(diag, "the kernel refused \"%.*s%s\" in %s/%s: %s%s%.*s%s", QUOTED_BYTES,
		    step->text, strlen(step->text) > QUOTED_BYTES ? "..." : "", control->root,
		    path.text, strerror(error), complaint.length ? " (" : "", (int)complaint.length,
		    complaint.bytes, complaint.length ? ")" : "");
	buffer_free(&log);
	return diag_hint(diag, error == ENOMEM ? "Try a smaller --size or --buffer."
					       : "histql --check shows what this kernel supports.");
}

static bool apply_step(const struct installation *installation, const struct step *step,
		       struct diag *diag)
{
	const struct control *control = installation->control;
	const char *instance = instance_of(installation, step);
	struct path path = path_in(instance, step->file);
	int error;

	if (is_claimed(installation, step))
		return true;
	if (step->kind == STEP_INSTANCE) {
		error = control_make_instance(control, instance);
		return !error || control_failed(control, "create", &path, error, diag);
	}
	error = step->kind == STEP_APPEND ? control_append(control, &path, step->text)
					  : control_replace(control, &path, step->text);
	return !error || report_refusal(installation, step, error, diag);
}

bool install_claim(struct installation *installation, struct diag *diag)
{
	installation->lock =
		owner_claim(installation->control, installation->program->prefix, diag);
	installation->is_owner = installation->lock >= 0;
	return installation->is_owner;
}

bool install_apply(struct installation *installation, struct diag *diag)
{
	const struct steps *steps = &installation->program->install;

	while (installation->applied < steps->count) {
		const struct step *step = &steps->items[installation->applied];

		if (!apply_step(installation, step, diag))
			return false;
		installation->applied++;
		if (step->kind == STEP_INSTANCE &&
		    !control_reset_options(installation->control, instance_of(installation, step),
					   diag))
			return false;
	}
	return true;
}

bool install_switch(const struct installation *installation, const struct steps *steps,
		    struct diag *diag)
{
	LIST_EACH(step, *steps)
		if (!apply_step(installation, step, diag))
			return false;
	return true;
}

int install_retreat(struct installation *installation, uint64_t deadline)
{
	for (; installation->applied; installation->applied--) {
		const struct step *step =
			&installation->program->install.items[installation->applied - 1];
		const char *instance = instance_of(installation, step);
		struct path path = path_in(instance, step->file);
		int error = 0;

		if (step->kind == STEP_INSTANCE && !is_claimed(installation, step))
			error = control_remove_instance(installation->control, instance, deadline);
		else if (step->undo)
			error = control_take_back(installation->control, &path, step->undo,
						  deadline);
		if (error)
			return error;
	}
	return 0;
}

bool install_remove(struct installation *installation, struct diag *diag)
{
	const struct control *control = installation->control;
	const struct program *program = installation->program;
	uint64_t deadline = clock_now() + CLEANUP_TIMEOUT;
	struct diag first = { 0 };
	int error;

	while ((error = install_retreat(installation, deadline))) {
		const struct step *step = &program->install.items[--installation->applied];
		struct path path = path_in(instance_of(installation, step), step->file);

		control_failed(control, "undo a change to", &path, error, &first);
	}
	if (installation->is_owner) {
		/* Others may have added to our instance, and then only a search finds it all. */
		if (first.failure || installation->has_leftovers ||
		    control_remove_instance(control, program->prefix, 0)) {
			diag_clear(&first);
			cleanup_prefix(control, program->prefix, &first);
		}
		installation->is_owner = false;
		file_close(&installation->lock);
	}
	if (installation->has_osnoise_lock)
		file_close(&installation->osnoise_lock);
	installation->has_osnoise_lock = false;
	if (!first.failure)
		return true;
	if (diag->failure) {
		diag_note(diag, "%s", first.message);
		return false;
	}
	diag_system(diag, "%s", first.message);
	return diag_hint(diag, "Once no other tool uses it, run histql --cleanup.");
}

bool run_apply(const char *tracefs, const struct program *program, struct diag *diag)
{
	struct control control;
	struct installation installation = { .control = &control, .program = program };
	bool ok = control_open(&control, tracefs, diag) && install_check_memory(program, diag) &&
		  install_apply(&installation, diag) &&
		  install_switch(&installation, &program->open, diag);

	if (!ok)
		install_remove(&installation, diag);
	control_close(&control);
	return ok;
}
