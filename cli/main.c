/* cli/main.c - the histql program. It knows the library only through histql.h. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <string.h>
#include <unistd.h>

#include "base/escape.h"
#include "cli/input.h"
#include "cli/run/parameters.h"
#include "cli/run/signals.h"
#include "cli/shell/shell.h"
#include "cli/sqlhist.h"

/* Else a trigger file could become standard output. Using such a stand-in fails, as it should. */
static bool fill_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/", O_RDONLY) != fd)
			return false;
	return true;
}

static enum outcome print_text(struct job *job, const char *first, const char *second)
{
	enum outcome outcome = destination_open(&job->destination);

	if (!outcome && fprintf(job->destination.stream, "%s%s\n", first, second) < 0)
		return destination_failed(&job->destination, errno);
	return outcome;
}

static enum outcome show_tools(struct job *job)
{
	const struct tool *tool =
		job->options->action == ACTION_SHOW_TOOL ? job->options->tool : NULL;
	enum outcome outcome = destination_open(&job->destination);
	FILE *stream = job->destination.stream;

	if (!outcome && (tool ? fputs(tool->sql, stream) < 0 : !tools_list(stream)))
		return destination_failed(&job->destination, errno);
	return outcome ? outcome : destination_publish(&job->destination);
}

static enum outcome run_sql(struct job *job)
{
	const struct options *options = job->options;
	const char *path = options->sql_path ? options->sql_path : "-";
	const char *given = options->tool ? options->tool->sql : options->sql;
	bool emits = options->action == ACTION_EMIT;
	struct buffer sql = { 0 };

	if (!given && !options->sql_path && !emits && isatty(STDIN_FILENO))
		return shell_run(job);

	enum outcome outcome = given ? OUTCOME_COMPLETE : input_read(path, &sql);
	struct text text = given ? text_of(given) : (struct text){ sql.bytes, sql.length };
	const char *name = options->tool ? options->tool->name
			   : given	 ? "<query>"
					 : input_name(path);

	signals_catch(job->session);
	if (!outcome)
		outcome = emits ? job_emit(job, text, name) : job_run(job, text, name);
	if (!outcome && options->command && !job->target.has_ever_run)
		say(outcome, "%s was not run, because no query was watching", options->command[0]);
	buffer_free(&sql);
	return outcome;
}

static enum outcome check(struct job *job)
{
	struct histql_statement *statement;
	enum outcome outcome;

	signals_catch(job->session);
	outcome = say_status(job->session, histql_prepare_check(job->session, &statement));
	return outcome ? outcome : job_run_statement(job, statement);
}

static enum outcome clean_up(struct job *job)
{
	unsigned runs;
	enum outcome outcome;

	signals_catch(job->session);
	outcome = say_status(job->session, histql_cleanup(job->session, &runs));
	if (outcome)
		return outcome;
	if (!runs)
		return say(outcome, "there is nothing to clean up");
	return say(outcome, "removed what %u killed run%s left", runs, runs == 1 ? "" : "s");
}

static enum outcome act(struct job *job)
{
	switch (job->options->action) {
	case ACTION_HELP:
		return print_text(job, options_help, "");
	case ACTION_VERSION:
		return print_text(job, "histql ", histql_version());
	case ACTION_LIST_TOOLS:
	case ACTION_SHOW_TOOL:
		return show_tools(job);
	case ACTION_CHECK:
		return check(job);
	case ACTION_CLEANUP:
		return clean_up(job);
	case ACTION_SAVE_SCHEMA:
		return say_status(job->session,
				  histql_save_schema(job->session, job->options->saved_schema));
	case ACTION_RUN:
	case ACTION_EMIT:
		break;
	}
	return run_sql(job);
}

static enum outcome run(const struct options *options)
{
	struct job job = {
		.options = options,
		.session = histql_open(),
		.destination = { .path = options->output,
				 .replaces = options->format == OUTPUT_PROMETHEUS },
	};

	if (!job.session)
		return say(OUTCOME_FAILED, "error: out of memory");

	enum outcome outcome = target_open(&job.target, options);

	if (!outcome)
		outcome = options_apply(options, job.session);
	if (!outcome)
		outcome = parameters_give(options, job.session);
	if (!outcome)
		outcome = report_open(&job.report, options);
	if (!outcome)
		outcome = act(&job);
	target_close(&job.target);
	outcome = report_close(&job.report, options, &job.destination, outcome);
	if (destination_close(&job.destination))
		outcome = OUTCOME_FAILED;
	signals_block(NULL);
	histql_close(job.session);
	return outcome;
}

int main(int argc, char **argv)
{
	struct options options;

	if (!fill_standard_descriptors())
		return OUTCOME_FAILED;
	/* For the widths of characters. Numbers and messages never follow the locale. */
	(void)setlocale(LC_CTYPE, "");
	if (strcmp(program_invocation_short_name, "sqlhist") == 0)
		return (int)sqlhist_main(argc, argv);
	if (argc > 1 && strcmp(argv[1], "sqlhist") == 0)
		return (int)sqlhist_main(argc - 1, argv + 1);

	enum outcome outcome = options_parse(argc, argv, &options);

	return (int)(outcome ? outcome : run(&options));
}
