#include "cli/shell/shell.h"

#include <string.h>

#include "cli/run/signals.h"
#include "cli/shell/commands.h"
#include "cli/shell/editor.h"

static void forget(struct buffer *sql)
{
	buffer_free(sql);
	*sql = (struct buffer){ 0 };
	signals_forget_interrupt();
}

/* `typed` is what the history gets. */
static void run(struct job *job, struct editor *editor, struct buffer *sql, const char *typed)
{
	if (sql->failed) {
		say(OUTCOME_FAILED, "error: out of memory");
	} else {
		editor_remember(editor, typed);
		job_run(job, buffer_contents(sql), NULL);
	}
	forget(sql);
}

/* False if the line says to leave. */
static bool take_line(struct job *job, struct editor *editor, struct buffer *sql, const char *line)
{
	switch (command_read(line, sql->length, sql)) {
	case COMMAND_QUIT:
		return false;
	case COMMAND_HELP:
		(void)fputs(command_help, stderr);
		break;
	case COMMAND_UNKNOWN:
		say(OUTCOME_WRONG, "error: unknown command %.*s; \\? lists them",
		    (int)strcspn(line, "\r\n"), line);
		break;
	case COMMAND_STATEMENT:
		run(job, editor, sql, line);
		break;
	case COMMAND_NONE:
		buffer_puts(sql, line);
		if (sql->failed || histql_is_complete(sql->bytes, sql->length))
			run(job, editor, sql, buffer_text(sql));
		break;
	}
	return true;
}

enum outcome shell_run(struct job *job)
{
	struct buffer sql = { 0 };
	struct editor *editor = editor_open(job->session, &sql);

	if (!editor)
		return say(OUTCOME_FAILED, "error: out of memory");
	job->is_interactive = true;
	signals_catch(job->session);
	(void)fprintf(stderr, "histql %s. End a statement with \";\". Type help for more.\n",
		      histql_version());
	while (!signals_terminated() && !job->destination.has_failed) {
		signals_break_reads(true);

		const char *line = editor_read(editor, sql.length ? "   ...> " : "histql> ");

		signals_break_reads(false);
		if (!line)
			(void)fputc('\n', stderr);
		if (signals_interrupted())
			forget(&sql);
		else if (!line || !take_line(job, editor, &sql, line))
			break;
	}
	editor_close(editor);
	buffer_free(&sql);
	return OUTCOME_COMPLETE;
}
