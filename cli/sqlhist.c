#include "cli/sqlhist.h"

#include <errno.h>
#include <getopt.h>

#include "cli/input.h"
#include "cli/run/destination.h"
#include "cli/run/signals.h"

static const char help[] =
	"Usage: histql sqlhist [OPTION]... SQL...\n"
	"Print the commands that make a histogram of one event, or a synthetic event of two.\n"
	"\n"
	"  -n NAME      name of the synthetic event (default: Anonymous)\n"
	"  -e           also run the commands; what they install stays\n"
	"  -f FILE      read the statement from FILE; - is standard input\n"
	"  -t DIR       read the event formats from DIR/events\n"
	"  -m COLUMN    act only when COLUMN reaches a new maximum for its key\n"
	"  -c COLUMN    act only when COLUMN changes\n"
	"  -s           with -m or -c: take a snapshot in place of the event\n"
	"  -T           with -m or -c: fire the event and take a snapshot\n"
	"  -S FIELDS    with -m or -c: save these fields of the second event\n"
	"  -B INSTANCE  put a histogram in this instance\n"
	"  -h           print this help\n"
	"\n"
	"See histql(1).\n";

struct request {
	struct histql_sqlhist options;
	const char *sql_path, *schema;
	bool wants_help;
};

static enum outcome take_option(int code, struct request *request)
{
	struct histql_sqlhist *options = &request->options;
	const struct {
		int code;
		unsigned flag;
		const char **text;
	} known[] = {
		{ 'n', 0, &options->event },
		{ 'f', 0, &request->sql_path },
		{ 't', 0, &request->schema },
		{ 'm', 0, &options->tracked },
		{ 'c', HISTQL_SQLHIST_ON_CHANGE, &options->tracked },
		{ 'S', 0, &options->saved },
		{ 'B', 0, &options->instance },
		{ 'e', HISTQL_SQLHIST_APPLY, NULL },
		{ 's', HISTQL_SQLHIST_SNAPSHOT, NULL },
		{ 'T', HISTQL_SQLHIST_TRACE, NULL },
	};

	if ((code == 'm' || code == 'c') && options->tracked)
		return say(OUTCOME_WRONG, "error: give only one -m or -c");
	for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
		if (known[i].code != code)
			continue;
		options->flags |= known[i].flag;
		if (known[i].text)
			*known[i].text = optarg;
		return OUTCOME_COMPLETE;
	}
	request->wants_help |= code == 'h';
	if (code == ':')
		return say(OUTCOME_WRONG, "error: -%c needs a value", optopt);
	if (code == 'h')
		return OUTCOME_COMPLETE;
	return say(OUTCOME_WRONG, "error: unknown option -%c; -h lists them",
		   optopt ? optopt : '-');
}

static enum outcome read_statement(const struct request *request, char **words, struct buffer *sql)
{
	if (!request->sql_path == !*words)
		return say(OUTCOME_WRONG, "error: give either a statement or -f FILE");
	if (request->sql_path)
		return input_read(request->sql_path, sql);
	for (; *words; words++)
		buffer_printf(sql, "%s%s", *words, words[1] ? " " : "");
	return sql->failed ? say(OUTCOME_FAILED, "error: out of memory") : OUTCOME_COMPLETE;
}

static enum outcome print(const char *text)
{
	struct destination destination = { 0 };
	enum outcome outcome = destination_open(&destination);

	if (!outcome && fputs(text, destination.stream) < 0)
		outcome = destination_failed(&destination, errno);
	return destination_close(&destination) ? OUTCOME_FAILED : outcome;
}

static enum outcome compile(const struct request *request, const struct buffer *sql)
{
	struct histql *session = histql_open();
	const char *commands = NULL;
	enum histql_status status;
	enum outcome outcome;
	sigset_t previous;

	if (!session)
		return say(OUTCOME_FAILED, "error: out of memory");
	/* Half a join must not be left behind. */
	signals_block(&previous);
	status = histql_set_path(session, HISTQL_SCHEMA, request->schema);
	if (!status)
		status = histql_sqlhist(session, sql->bytes, sql->length, &request->options,
					&commands);
	sigprocmask(SIG_SETMASK, &previous, NULL);
	outcome = say_status(session, status);
	if (!outcome)
		outcome = print(commands);
	histql_close(session);
	return outcome;
}

enum outcome sqlhist_main(int argc, char **argv)
{
	static const struct option long_options[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	enum outcome outcome = OUTCOME_COMPLETE;
	struct request request = { 0 };
	struct buffer sql = { 0 };

	while (!outcome) {
		int code = getopt_long(argc, argv, ":n:f:t:m:c:S:B:esTh", long_options, NULL);

		if (code < 0)
			break;
		outcome = take_option(code, &request);
	}
	if (outcome || request.wants_help)
		return outcome ? outcome : print(help);
	outcome = read_statement(&request, argv + optind, &sql);
	if (!outcome)
		outcome = compile(&request, &sql);
	buffer_free(&sql);
	return outcome;
}
