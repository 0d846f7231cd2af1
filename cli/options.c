#include "cli/options.h"

#include <ctype.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/nearest.h"
#include "base/quantity.h"

const char options_help[] =
	"Usage: histql [OPTION]... [SQL] [-- COMMAND [ARG]...]\n"
	"       histql sqlhist [OPTION]... SQL\n"
	"Answer SQL questions about the running kernel, with hist triggers.\n"
	"With no SQL, a terminal gets a shell and a pipe is read.\n"
	"\n"
	"  histql -d 5s \"SELECT comm, count(*), max(latency) FROM wakeups GROUP BY comm\"\n"
	"\n"
	"What to run:\n"
	"  -f, --file FILE        read statements from FILE (- is standard input)\n"
	"      --tool NAME        run a ready query; --tools lists them\n"
	"      --set NAME=VALUE   give the parameter $NAME a value\n"
	"      --at-once          run all the queries together, over the same events\n"
	"  -d, --duration TIME    stop after TIME (5s, 200ms, 10m)\n"
	"  -I, --interval TIME    print a result for each interval\n"
	"      --only             keep only what COMMAND and its children do\n"
	"  -p, --pid PID          the same for a running process; stop when it ends\n"
	"      --cgroup PATH      keep only what a cgroup and those below it do\n"
	"  -i, --input FILE       run on a recording or a trace in text; - is a pipe\n"
	"\n"
	"Results:\n"
	"  -F, --format NAME      table, csv, tsv, json, markdown, folded, prometheus,\n"
	"                         heatmap, html or trace (for Perfetto)\n"
	"  -o, --output FILE      write the result to FILE\n"
	"      --names            show enums and system calls by name in every format\n"
	"      --capture FILE     where CAPTURE writes (histql.trace, or a .dat)\n"
	"      --record FILE      also save the query's events, as a trace.dat\n"
	"\n"
	"How to run it:\n"
	"      --engine NAME      auto, kernel or user\n"
	"      --unwind HOW       walk user stacks by fp (frame pointers) or dwarf\n"
	"      --size N           entries per kernel table (128 to 131072)\n"
	"      --buffer SIZE      ring buffer per CPU (512K, 16M)\n"
	"      --memory SIZE      most memory for a query (half of what is free)\n"
	"\n"
	"Instead of running:\n"
	"      --show-tool NAME   print a tool's SQL, with its parameters\n"
	"      --explain          say how each query would run\n"
	"  -n, --emit             print a script that installs the triggers\n"
	"  -t, --tracefs DIR      compile against a copy of a machine's event formats\n"
	"      --save-schema DIR  make such a copy\n"
	"      --cleanup          remove what killed runs left\n"
	"      --check            say what this kernel supports\n"
	"  -h, --help             print this help\n"
	"  -V, --version          print the version\n"
	"\n"
	"Exit status: 0 complete, 1 the system failed, 2 wrong query or options,\n"
	"3 events were lost. See histql(1), and histql(7) for the language.";

enum {
	OPERAND = 1,
	OPTION_ONLY = UCHAR_MAX + 1,
	OPTION_CGROUP,
	OPTION_SAVE_SCHEMA,
	OPTION_ENGINE,
	OPTION_UNWIND,
	OPTION_SIZE,
	OPTION_BUFFER,
	OPTION_MEMORY,
	OPTION_CAPTURE,
	OPTION_RECORD,
	OPTION_CLEANUP,
	OPTION_CHECK,
	OPTION_TOOL,
	OPTION_TOOLS,
	OPTION_SHOW_TOOL,
	OPTION_EXPLAIN,
	OPTION_NAMES,
	OPTION_AT_ONCE,
	OPTION_SET,
};

static const struct option long_options[] = {
	{ "file", required_argument, NULL, 'f' },
	{ "duration", required_argument, NULL, 'd' },
	{ "interval", required_argument, NULL, 'I' },
	{ "only", no_argument, NULL, OPTION_ONLY },
	{ "pid", required_argument, NULL, 'p' },
	{ "cgroup", required_argument, NULL, OPTION_CGROUP },
	{ "input", required_argument, NULL, 'i' },
	{ "emit", no_argument, NULL, 'n' },
	{ "tracefs", required_argument, NULL, 't' },
	{ "save-schema", required_argument, NULL, OPTION_SAVE_SCHEMA },
	{ "format", required_argument, NULL, 'F' },
	{ "output", required_argument, NULL, 'o' },
	{ "engine", required_argument, NULL, OPTION_ENGINE },
	{ "unwind", required_argument, NULL, OPTION_UNWIND },
	{ "size", required_argument, NULL, OPTION_SIZE },
	{ "buffer", required_argument, NULL, OPTION_BUFFER },
	{ "memory", required_argument, NULL, OPTION_MEMORY },
	{ "capture", required_argument, NULL, OPTION_CAPTURE },
	{ "record", required_argument, NULL, OPTION_RECORD },
	{ "cleanup", no_argument, NULL, OPTION_CLEANUP },
	{ "check", no_argument, NULL, OPTION_CHECK },
	{ "tool", required_argument, NULL, OPTION_TOOL },
	{ "tools", no_argument, NULL, OPTION_TOOLS },
	{ "show-tool", required_argument, NULL, OPTION_SHOW_TOOL },
	{ "explain", no_argument, NULL, OPTION_EXPLAIN },
	{ "at-once", no_argument, NULL, OPTION_AT_ONCE },
	{ "names", no_argument, NULL, OPTION_NAMES },
	{ "set", required_argument, NULL, OPTION_SET },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{ NULL, 0, NULL, 0 },
};

static const char *long_name(int code)
{
	const struct option *option = long_options;

	while (option->name && option->val != code)
		option++;
	return option->name;
}

static enum outcome take_quantity(int code, const struct quantity *quantity, uint64_t *value)
{
	*value = quantity_read(optarg, quantity);
	if (!*value)
		return say(OUTCOME_WRONG, "error: --%s takes %s, not \"%s\"", long_name(code),
			   quantity->expected, optarg);
	return OUTCOME_COMPLETE;
}

static enum outcome take_path(int code, const char **path)
{
	if (!*optarg)
		return say(OUTCOME_WRONG, "error: the path after --%s is empty", long_name(code));
	if (*path)
		return say(OUTCOME_WRONG, "error: --%s is given twice", long_name(code));
	*path = optarg;
	return OUTCOME_COMPLETE;
}

static enum outcome take_engine(struct options *options)
{
	static const char *const names[] = {
		[HISTQL_ENGINE_AUTO] = "auto",
		[HISTQL_ENGINE_KERNEL] = "kernel",
		[HISTQL_ENGINE_USER] = "user",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (strcasecmp(optarg, names[i]) == 0) {
			options->engine = (enum histql_engine)i;
			return OUTCOME_COMPLETE;
		}
	}
	return say(OUTCOME_WRONG, "error: --engine takes auto, kernel or user, not \"%s\"", optarg);
}

static enum outcome take_unwind(struct options *options)
{
	options->unwind = strcasecmp(optarg, "dwarf") ? HISTQL_UNWIND_FP : HISTQL_UNWIND_DWARF;
	if (options->unwind == HISTQL_UNWIND_FP && strcasecmp(optarg, "fp") != 0)
		return say(OUTCOME_WRONG, "error: --unwind takes fp or dwarf, not \"%s\"", optarg);
	return OUTCOME_COMPLETE;
}

static enum outcome take_action(struct options *options, enum action action)
{
	if (options->action != ACTION_RUN && options->action != action)
		return say(OUTCOME_WRONG, "error: give only one of --emit, --save-schema, "
					  "--cleanup, --check, --tools and --show-tool");
	options->action = action;
	return OUTCOME_COMPLETE;
}

/* No statement is made of these characters alone, and many a name of a tool or a file is. */
static enum outcome refuse_name(const char *word)
{
	struct stat status;

	for (const char *c = word; *c; c++)
		if (!isalnum((unsigned char)*c) && !strchr("_./-", *c))
			return OUTCOME_COMPLETE;
	for (const struct tool *tool = tools; tool->name; tool++)
		if (strcmp(tool->name, word) == 0)
			return say(OUTCOME_WRONG, "error: to run that tool, write --tool %s", word);
	if (stat(word, &status) == 0 && S_ISREG(status.st_mode))
		return say(OUTCOME_WRONG,
			   "error: \"%s\" is a file: put -f before SQL, and -i before a recording",
			   word);
	return OUTCOME_COMPLETE;
}

static enum outcome take_sql(struct options *options, const char *sql)
{
	if (options->sql)
		return say(OUTCOME_WRONG,
			   "error: unexpected argument \"%.60s\": put the SQL in quotes, and -- "
			   "before a command",
			   sql);
	options->sql = sql;
	return refuse_name(sql);
}

static enum outcome take_tool(struct options *options)
{
	if (options->tool)
		return say(OUTCOME_WRONG, "error: give only one tool");
	return tool_find(optarg, &options->tool);
}

static enum outcome take_parameter(struct options *options)
{
	if (!strchr(optarg, '='))
		return say(OUTCOME_WRONG, "error: --set takes NAME=VALUE, not \"%s\"", optarg);
	if (options->parameter_count == ARRAY_SIZE(options->parameters))
		return say(OUTCOME_WRONG, "error: --set can be given %zu times at most",
			   options->parameter_count);
	options->parameters[options->parameter_count++] = optarg;
	return OUTCOME_COMPLETE;
}

static enum outcome refuse_option(const char *word)
{
	char name[NEAREST_BYTES];
	struct nearest nearest = { .wanted = name };

	if (strncmp(word, "--", 2) != 0)
		return say(OUTCOME_WRONG, "error: unknown option -%c", optopt);
	if (optopt)
		return say(OUTCOME_WRONG, "error: --%s takes no value", long_name(optopt));
	(void)snprintf(name, sizeof(name), "%.*s", (int)strcspn(word + 2, "="), word + 2);
	for (const struct option *option = long_options; option->name; option++)
		nearest_offer(&nearest, option->name);
	if (nearest.count)
		return say(OUTCOME_WRONG, "error: unknown option --%s; did you mean --%s?", name,
			   nearest.names[0]);
	return say(OUTCOME_WRONG, "error: unknown option --%s", name);
}

static enum outcome take_option(int code, const char *word, struct options *options)
{
	enum outcome outcome;
	uint64_t pid;

	switch (code) {
	case OPERAND:
		return take_sql(options, optarg);
	case 'f':
		return take_path(code, &options->sql_path);
	case 'd':
		return take_quantity(code, &quantity_time, &options->duration);
	case 'I':
		return take_quantity(code, &quantity_time, &options->interval);
	case OPTION_ONLY:
		options->only = true;
		return OUTCOME_COMPLETE;
	case 'p':
		if (options->pid)
			return say(OUTCOME_WRONG, "error: --pid is given twice");
		outcome = take_quantity(code, &quantity_pid, &pid);
		options->pid = (pid_t)pid;
		return outcome;
	case OPTION_CGROUP:
		return take_path(code, &options->cgroup);
	case 'i':
		return take_path(code, &options->recording);
	case 'n':
		return take_action(options, ACTION_EMIT);
	case 't':
		return take_path(code, &options->schema);
	case OPTION_SAVE_SCHEMA:
		outcome = take_path(code, &options->saved_schema);
		return outcome ? outcome : take_action(options, ACTION_SAVE_SCHEMA);
	case 'F':
		if (output_format_by_name(optarg, &options->format))
			return OUTCOME_COMPLETE;
		return say(OUTCOME_WRONG,
			   "error: --format takes table, csv, tsv, json, markdown, folded, "
			   "prometheus, heatmap, html or trace, not \"%s\"",
			   optarg);
	case 'o':
		return take_path(code, &options->output);
	case OPTION_ENGINE:
		return take_engine(options);
	case OPTION_UNWIND:
		return take_unwind(options);
	case OPTION_SIZE:
		return take_quantity(code, &quantity_entries, &options->table_size);
	case OPTION_BUFFER:
		return take_quantity(code, &quantity_bytes, &options->buffer_size);
	case OPTION_MEMORY:
		return take_quantity(code, &quantity_bytes, &options->memory);
	case OPTION_CAPTURE:
		return take_path(code, &options->capture);
	case OPTION_RECORD:
		return take_path(code, &options->record);
	case OPTION_CLEANUP:
		return take_action(options, ACTION_CLEANUP);
	case OPTION_CHECK:
		return take_action(options, ACTION_CHECK);
	case OPTION_TOOL:
		return take_tool(options);
	case OPTION_TOOLS:
		return take_action(options, ACTION_LIST_TOOLS);
	case OPTION_SHOW_TOOL:
		outcome = take_tool(options);
		return outcome ? outcome : take_action(options, ACTION_SHOW_TOOL);
	case OPTION_EXPLAIN:
		options->explain = true;
		return OUTCOME_COMPLETE;
	case OPTION_AT_ONCE:
		options->at_once = true;
		return OUTCOME_COMPLETE;
	case OPTION_NAMES:
		options->names = true;
		return OUTCOME_COMPLETE;
	case OPTION_SET:
		return take_parameter(options);
	case ':':
		return say(OUTCOME_WRONG, "error: --%s needs a value", long_name(optopt));
	default:
		return refuse_option(word);
	}
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
	       first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static bool reads_sql_from_input(const struct options *o)
{
	return o->sql_path ? !strcmp(o->sql_path, "-") : !o->sql && !o->tool;
}

static const char *sql_file(const struct options *o)
{
	return reads_sql_from_input(o) ? "/dev/stdin" : o->sql_path;
}

static const char *recording_file(const struct options *o)
{
	return o->recording && !strcmp(o->recording, "-") ? "/dev/stdin" : o->recording;
}

static const char *find_conflict(const struct options *o)
{
	bool emits = o->action == ACTION_EMIT;
	bool shows_tools = o->action == ACTION_LIST_TOOLS || o->action == ACTION_SHOW_TOOL;
	bool is_chore = o->action != ACTION_RUN && !emits && !shows_tools;
	bool has_process = o->command || o->pid;
	const struct {
		bool holds;
		const char *message;
	} conflicts[] = {
		{ o->sql && o->sql_path, "give SQL or --file, not both" },
		{ o->tool && (o->sql || o->sql_path),
		  "a tool takes the place of SQL and of --file" },
		{ shows_tools && (o->sql || o->sql_path || has_process),
		  "--tools and --show-tool run nothing; --tool NAME runs one" },
		{ o->at_once && o->action != ACTION_RUN,
		  "--at-once is for queries that would run" },
		{ o->explain && o->action != ACTION_RUN,
		  "--explain is for queries that would run" },
		{ o->parameter_count && (is_chore || shows_tools), "--set is for SQL that is run" },
		{ o->command && !*o->command, "a command must follow --" },
		{ o->command && o->pid, "give --pid or a command, not both" },
		{ o->only && !has_process, "--only needs a command after --" },
		{ o->recording && !strcmp(o->recording, "-") && reads_sql_from_input(o),
		  "with -i - the standard input is the recording, so give SQL or --file" },
		{ o->recording && has_process, "a recording has no command or --pid to watch" },
		{ o->cgroup && (o->action != ACTION_RUN || o->recording),
		  "--cgroup is for queries that run on this machine" },
		{ o->recording && emits, "--emit needs a kernel's events, not a recording" },
		{ emits && has_process,
		  "an emitted script cannot follow a process; put its pid in the WHERE clause" },
		{ emits && o->interval, "an emitted script has no intervals" },
		{ emits && o->format != OUTPUT_TABLE && o->format != OUTPUT_JSON,
		  "--emit prints a shell script, or JSON with -F json" },
		{ is_chore && (o->sql || o->sql_path || o->tool || has_process),
		  "--save-schema, --cleanup and --check take no SQL, command or --pid" },
		{ is_chore && (o->recording || o->schema),
		  "--save-schema, --cleanup and --check work on this machine, not on --input or "
		  "--tracefs" },
		{ is_same_file(o->output, recording_file(o)) ||
			  is_same_file(o->output, sql_file(o)),
		  "--output would overwrite a file that is being read" },
		{ is_same_file(o->capture, sql_file(o)),
		  "--capture would overwrite a file that is being read" },
		{ is_same_file(o->capture, o->output) ||
			  (o->capture && o->output && !strcmp(o->capture, o->output)),
		  "--capture and --output need a file each" },
		{ o->record && (o->recording || o->schema || o->action != ACTION_RUN),
		  "--record is for queries that run on this machine" },
		{ o->record && !strcmp(o->record, "-"), "--record needs a file's name" },
		{ is_same_file(o->record, sql_file(o)),
		  "--record would overwrite a file that is being read" },
		{ is_same_file(o->record, o->output) ||
			  (o->record && o->output && !strcmp(o->record, o->output)),
		  "--record and --output need a file each" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(conflicts); i++)
		if (conflicts[i].holds)
			return conflicts[i].message;
	return NULL;
}

/* SQL may open with a comment. No option has a blank in its name, and only --set has lines. */
static bool is_commented_sql(const char *word)
{
	return strncmp(word, "--", 2) == 0 && strncmp(word, "--set=", strlen("--set=")) != 0 &&
	       (strchr(word, '\n') || word[strcspn(word, " \t=")] == ' ');
}

/* What was short for one option of release 0.1.0 stays so, whatever has been added since. */
static struct option abbreviated_option(const char *word)
{
	static const char *const names[] = { "file",   "duration", "interval",	 "only",
					     "pid",    "input",	   "emit",	 "tracefs",
					     "format", "output",   "engine",	 "size",
					     "buffer", "capture",  "check",	 "cleanup",
					     "help",   "version",  "save-schema" };
	struct option found = { 0 };
	size_t matches = 0;

	for (size_t i = 0; strncmp(word, "--", 2) == 0 && i < ARRAY_SIZE(names); i++) {
		if (strncmp(names[i], word + 2, strcspn(word + 2, "=")) != 0)
			continue;
		matches++;
		for (const struct option *option = long_options; option->name; option++)
			if (strcmp(option->name, names[i]) == 0)
				found = *option;
	}
	return matches == 1 ? found : (struct option){ 0 };
}

static enum outcome read_arguments(int argc, char **argv, struct options *options)
{
	enum outcome outcome = OUTCOME_COMPLETE;

	opterr = 0;
	while (!outcome && optind < argc) {
		const char *word = argv[optind];

		if (strcmp(word, "--") == 0) {
			options->command = &argv[optind + 1];
			break;
		}
		if (is_commented_sql(word)) {
			outcome = take_sql(options, word);
			optind++;
			continue;
		}

		const struct option settled[2] = { abbreviated_option(word) };
		int code = getopt_long(argc, argv, "-:f:d:I:p:i:nt:F:o:hV",
				       settled->name ? settled : long_options, NULL);

		if (code == 'h' || code == 'V') {
			*options = (struct options){ .action = code == 'h' ? ACTION_HELP
									   : ACTION_VERSION };
			break;
		}
		outcome = take_option(code, word, options);
	}
	return outcome;
}

enum outcome options_parse(int argc, char **argv, struct options *options)
{
	*options = (struct options){ .format = OUTPUT_TABLE, .arguments = argv };

	enum outcome outcome = read_arguments(argc, argv, options);
	const char *conflict = outcome ? NULL : find_conflict(options);

	if (conflict)
		outcome = say(OUTCOME_WRONG, "error: %s", conflict);
	if (outcome)
		(void)fputs("Try 'histql --help'.\n", stderr);
	if (options->output && strcmp(options->output, "-") == 0)
		options->output = NULL;
	return outcome;
}

enum outcome options_apply(const struct options *options, struct histql *session)
{
	const uint64_t numbers[] = {
		[HISTQL_ENGINE] = options->engine,
		[HISTQL_DURATION] = options->duration,
		[HISTQL_INTERVAL] = options->interval,
		[HISTQL_RUNNING_TOTALS] = options->format == OUTPUT_PROMETHEUS,
		[HISTQL_TABLE_SIZE] = options->table_size,
		[HISTQL_BUFFER_SIZE] = options->buffer_size,
		[HISTQL_TARGET] = (uint64_t)options->pid,
		[HISTQL_ONLY_TARGET] = options->only || options->pid,
		[HISTQL_UNWIND] = options->unwind,
		[HISTQL_MEMORY] = options->memory,
		[HISTQL_HISTOGRAM_SUMS] = options->format == OUTPUT_PROMETHEUS,
		[HISTQL_AT_ONCE] = options->at_once,
		[HISTQL_EXPLAIN] = options->explain,
	};
	const char *const paths[] = {
		[HISTQL_RECORDING] = options->recording, [HISTQL_SCHEMA] = options->schema,
		[HISTQL_CAPTURE] = options->capture,	 [HISTQL_CGROUP] = options->cgroup,
		[HISTQL_RECORD] = options->record,
	};
	enum histql_status status = HISTQL_OK;

	for (size_t i = 0; !status && i < ARRAY_SIZE(numbers); i++)
		status = histql_set_number(session, (enum histql_number_option)i, numbers[i]);
	for (size_t i = 0; !status && i < ARRAY_SIZE(paths); i++)
		status = histql_set_path(session, (enum histql_path_option)i, paths[i]);
	return say_status(session, status);
}
