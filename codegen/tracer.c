/*
 *     SELECT count(*) FROM functions('vfs_read')
 *
 *     tracing_on         0
 *     set_ftrace_filter  vfs_read
 *     current_tracer     function
 *
 * A tracer cannot be changed while its rings are open, so it runs from installation to removal,
 * and tracing_on is its gate.
 */
#include "codegen/tracer.h"

#include <string.h>

static bool has_setting(struct tracer_settings settings, const struct tracer_setting *wanted)
{
	LIST_EACH(setting, settings)
		if (!strcmp(setting->file, wanted->file) && !strcmp(setting->text, wanted->text))
			return true;
	return false;
}

static bool shares_alike(const struct tracer *a, const struct tracer *b)
{
	for (size_t i = 0; i < a->shared.count; i++)
		if (a->shared.items[i].value != b->shared.items[i].value)
			return false;
	return true;
}

void builder_tracer(struct builder *builder, const struct tracer *tracer, struct span span)
{
	struct tracer *running = &builder->program.tracer;

	if (!running->name)
		*running = (struct tracer){ .name = tracer->name,
					    .shared = tracer->shared,
					    .only_scope = true };
	if (strcmp(running->name, tracer->name) != 0)
		refuse(&builder->lowering, span,
		       "one run can have one tracer, and this needs both %s and %s", running->name,
		       tracer->name);
	else if (!shares_alike(running, tracer))
		refuse(&builder->lowering, span, "%s has one period for the whole machine",
		       tracer->name);
	running->only_scope &= tracer->only_scope;
	LIST_EACH(setting, tracer->settings)
		if (!has_setting(running->settings, setting))
			LIST_PUSH(builder->arena, running->settings, *setting);
}

static void append(struct builder *builder, const char *file, const char *text, const char *undo)
{
	builder_step(builder, &builder->program.install,
		     (struct step){ STEP_APPEND, INSTANCE_MAIN, file, text, undo });
}

void tracer_install(struct builder *builder, const char *no_task)
{
	const struct tracer *tracer = &builder->program.tracer;

	LIST_EACH(setting, tracer->settings)
		append(builder, setting->file, setting->text, NULL);
	if (tracer->only_scope) {
		/* An empty list would let all tasks in. */
		append(builder, "set_ftrace_pid", no_task, NULL);
		append(builder, "options/function-fork", "1", NULL);
	}
	append(builder, "current_tracer", tracer->name, "nop");
}
