/* cli/options.h - the command line, read and checked. */
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include <sys/types.h>

#include "cli/message.h"
#include "cli/tools/tools.h"
#include "output/output.h"

enum action {
	ACTION_RUN,
	ACTION_EMIT,
	ACTION_SAVE_SCHEMA,
	ACTION_CLEANUP,
	ACTION_CHECK,
	ACTION_LIST_TOOLS,
	ACTION_SHOW_TOOL,
	ACTION_HELP,
	ACTION_VERSION,
};

enum {
	MOST_SET_OPTIONS = 1000
};

/* What was not given is 0 or NULL. */
struct options {
	enum action action;
	const char *sql, *sql_path;
	const struct tool *tool;
	const char *parameters[MOST_SET_OPTIONS]; /* NAME=VALUE */
	size_t parameter_count;
	char **arguments; /* all of them, from the program's name on */
	char **command;
	pid_t pid;
	bool only, names, explain, at_once;
	uint64_t duration, interval, table_size, buffer_size, memory;
	enum histql_engine engine;
	enum histql_unwind unwind;
	enum output_format format;
	const char *output, *recording, *schema, *saved_schema, *capture, *cgroup, *record;
};

/* Says what is wrong, if anything is. */
enum outcome options_parse(int argc, char **argv, struct options *options);

enum outcome options_apply(const struct options *options, struct histql *session);

extern const char options_help[];

#endif
