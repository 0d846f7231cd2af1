#include "runtime/tracefs/tracer_settings.h"

#include <errno.h>
#include <string.h>

/* The kernel has one of each for all instances; of the options, until Linux 6.19. */
static const struct hiding_setting {
	const char *tracer, *file;
	const char *harmless; /* what it holds by default. Lines that start with # do not count */
	bool is_option;
} hiding_settings[] = {
	{ "function_graph", "set_graph_function", "", false },
	{ "function_graph", "set_graph_notrace", "", false },
	{ "function_graph", "max_graph_depth", "0", false },
	{ "function_graph", "tracing_thresh", "0", false },
	{ "function_graph", "options/funcgraph-irqs", "1", true },
	{ "function_graph", "options/funcgraph-retaddr", "0", true },
	/* A stack for each of thousands of functions would bring the machine to a halt. */
	{ "function", "options/func_stack_trace", "0", true },
	{ "function", "options/func-no-repeats", "0", true },
};

static bool is_harmless(const struct hiding_setting *setting, char *contents)
{
	for (const char *line; (line = next_line(&contents));)
		if (line[0] != '#' && strcmp(line, setting->harmless) != 0)
			return false;
	return true;
}

/* NULL if there is none, or after a failure. */
static const struct hiding_setting *find_harmful(const struct control *control,
						 const struct program *program, struct diag *diag)
{
	const struct hiding_setting *found = NULL;
	struct buffer contents = { 0 };

	for (size_t i = 0; program->traced_functions && i < ARRAY_SIZE(hiding_settings); i++) {
		const struct hiding_setting *setting = &hiding_settings[i];
		struct path path =
			path_in(setting->is_option ? program->instances[INSTANCE_MAIN] : NULL,
				setting->file);
		int error;

		if (strcmp(setting->tracer, program->tracer.name) != 0)
			continue;
		error = control_read(control, &path, &contents);
		if (error && error != ENOENT)
			control_failed(control, "read", &path, error, diag);
		else if (!error && !is_harmless(setting, contents.bytes))
			found = setting;
	}
	buffer_free(&contents);
	return found;
}

bool tracer_settings_check(const struct control *control, const struct program *program,
			   struct diag *diag)
{
	const struct hiding_setting *setting = find_harmful(control, program, diag);

	if (!setting)
		return !diag->failure;
	diag_system(diag, "another tool has set %s, which would apply to histql's tracer too",
		    setting->file);
	return diag_hint(diag, "Once that tool is done: echo %s >%s/%s", setting->harmless,
			 control->root, setting->file);
}

bool tracer_settings_watch(const struct control *control, const struct program *program,
			   struct losses *losses, struct diag *diag)
{
	const struct hiding_setting *setting = find_harmful(control, program, diag);

	if (setting)
		loss_suspect(losses, LOSS_INTERFERENCE, "another tool changed ", setting->file);
	return !diag->failure;
}
