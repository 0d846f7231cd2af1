#include "runtime/facts/experiment.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/run.h"

static _Noreturn void end(struct experiment *experiment, enum truth outcome)
{
	experiment->outcome = outcome;
	longjmp(experiment->ended, 1);
}

void experiment_needs(struct experiment *experiment, bool condition)
{
	if (!condition)
		end(experiment, TRUTH_UNKNOWN);
}

static bool apply(struct experiment *experiment, struct step step)
{
	LIST_PUSH(&experiment->arena, experiment->program.install, step);
	return install_apply(&experiment->installation, &experiment->ignored);
}

static void command(struct experiment *experiment, struct step step)
{
	int error;

	if (apply(experiment, step))
		return;
	error = experiment->ignored.refusal;
	end(experiment,
	    error == EINVAL || error == ENOENT || error == EOPNOTSUPP ? TRUTH_NO : TRUTH_UNKNOWN);
}

void experiment_set(struct experiment *experiment, const char *file, const char *text,
		    const char *undo)
{
	command(experiment, (struct step){ STEP_APPEND, INSTANCE_MAIN, file, text, undo });
}

void experiment_replace(struct experiment *experiment, const char *file, const char *text)
{
	command(experiment, (struct step){ STEP_REPLACE, INSTANCE_MAIN, file, text, NULL });
}

static const char *event_file(struct experiment *experiment, const char *event, const char *file)
{
	return arena_printf(&experiment->arena, "events/%s/%s", event, file);
}

void experiment_enable(struct experiment *experiment, const char *event)
{
	experiment_set(experiment, event_file(experiment, event, "enable"), "1", "0");
}

void experiment_add_trigger(struct experiment *experiment, const char *event,
			    const struct trigger *trigger)
{
	struct buffer undo = { .arena = &experiment->arena };

	buffer_putc(&undo, '!');
	trigger_write(trigger, &undo);
	experiment_set(experiment, event_file(experiment, event, "trigger"), buffer_text(&undo) + 1,
		       buffer_text(&undo));
}

static const char *new_name(struct experiment *experiment)
{
	return arena_printf(&experiment->arena, "%s_try%zu", experiment->prefix,
			    experiment->program.install.count);
}

static const char *define(struct experiment *experiment, const char *system, const char *name,
			  struct buffer *line)
{
	const char *event = arena_printf(&experiment->arena, "%s/%s", system, name);
	const char *undo = arena_printf(&experiment->arena, "-:%s", event);

	command(experiment, (struct step){ STEP_APPEND, INSTANCE_TOP, "dynamic_events",
					   buffer_text(line), undo });
	return event;
}

const char *experiment_define_synthetic(struct experiment *experiment, struct synthetic *synthetic)
{
	struct buffer line = { .arena = &experiment->arena };

	synthetic->name = new_name(experiment);
	synthetic_write(synthetic, &line);
	return define(experiment, "synthetic", synthetic->name, &line);
}

const char *experiment_define_probe(struct experiment *experiment, struct event *probe)
{
	struct buffer line = { .arena = &experiment->arena };

	probe->system = experiment->prefix;
	probe->name = new_name(experiment);
	probe_write(probe, 0, &line);
	return define(experiment, probe->system, probe->name, &line);
}

const char *experiment_read(struct experiment *experiment, const char *file)
{
	struct path path = path_in(experiment->prefix, file);
	struct buffer *text = &experiment->text;
	size_t length = 0;

	experiment_needs(experiment, !control_read(&experiment->control, &path, text));
	for (size_t i = 0; i < text->length; i++) {
		if (!strchr(" \t\n", text->bytes[i]))
			text->bytes[length++] = text->bytes[i];
		else if (length && text->bytes[length - 1] != ' ')
			text->bytes[length++] = ' ';
	}
	text->length = length;
	return buffer_text(text);
}

bool experiment_hist_has(struct experiment *experiment, const char *event, const char *format, ...)
{
	const char *hist = experiment_read(experiment, event_file(experiment, event, "hist"));
	char wanted[512];
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vsnprintf(wanted, sizeof(wanted), format, arguments);
	va_end(arguments);
	experiment_needs(experiment, length >= 0 && (size_t)length < sizeof(wanted));
	return strstr(hist, wanted);
}

void fire_wait(unsigned times)
{
	siginfo_t ignored;

	while (times--)
		(void)waitid(P_PID, (id_t)gettid(), &ignored, WEXITED | WNOHANG | WNOWAIT);
}

struct trigger keyed_by(struct experiment *experiment, struct formula key)
{
	struct trigger trigger = { .size = TRIGGER_SMALLEST };

	LIST_PUSH(&experiment->arena, trigger.keys, key);
	return trigger;
}

static void conduct(struct experiment *experiment, bool (*holds)(struct experiment *))
{
	struct step only_us = { STEP_APPEND, INSTANCE_MAIN, "set_event_pid", NULL, NULL };

	if (setjmp(experiment->ended))
		return;
	only_us.text = arena_printf(&experiment->arena, "%" PRIu64, experiment->pid);
	if (apply(experiment,
		  (struct step){ .kind = STEP_INSTANCE, .instance_id = INSTANCE_MAIN }) &&
	    apply(experiment, only_us))
		experiment->outcome = truth_of(holds(experiment));
}

/* It is installed as a run is, so that what a kill leaves is removed as a run's would be. */
enum truth experiment_run(const char *tracefs, bool (*holds)(struct experiment *),
			  struct diag *diag)
{
	char prefix[RUN_PREFIX_BYTES];
	struct experiment experiment = {
		.prefix = prefix,
		.arena.exhausted = &experiment.ended,
		.program = { .prefix = prefix, .instances[INSTANCE_MAIN] = prefix },
		.installation = { .control = &experiment.control, .program = &experiment.program },
	};
	struct diag *ignored = &experiment.ignored;

	if (run_new_prefix(prefix, ignored) &&
	    control_open(&experiment.control, tracefs, ignored) &&
	    run_tracer_pid(tracefs, gettid(), &experiment.pid, ignored) &&
	    install_claim(&experiment.installation, ignored)) {
		conduct(&experiment, holds);
		install_remove(&experiment.installation, diag);
	}
	control_close(&experiment.control);
	buffer_free(&experiment.text);
	arena_free(&experiment.arena);
	return experiment.outcome;
}
