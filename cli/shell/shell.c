#include "cli/shell/shell.h"

#include <string.h>
#include <strings.h>

#include "cli/run/signals.h"
#include "cli/shell/editor.h"

static const char help[] =
	"A statement ends with a semicolon. Ctrl-C ends a running query; Ctrl-D leaves.\n"
	"\n"
	"  SHOW TABLES LIKE 'sched%';\n"
	"  SHOW VIEWS;\n"
	"  SHOW FUNCTIONS;\n"
	"  DESCRIBE sched_switch;\n"
	"  SELECT comm, count(*), max(latency) FROM wakeups GROUP BY comm;\n"
	"\n"
	"The language is in `man 7 histql`.\n";

static bool is_word(const char *line, const char *word)
{
	line += strspn(line, " \t.\\");
	return strncasecmp(line, word, strlen(word)) == 0 &&
	       !line[strlen(word) + strspn(line + strlen(word), " \t\r\n;")];
}

static void forget(struct buffer *sql)
{
	buffer_free(sql);
	*sql = (struct buffer){ 0 };
	signals_forget_interrupt();
}

/* False if the line says to leave. */
static bool take_line(struct job *job, struct editor *editor, struct buffer *sql, const char *line)
{
	if (!sql->length && (is_word(line, "quit") || is_word(line, "exit") || is_word(line, "q")))
		return false;
	if (!sql->length && is_word(line, "help")) {
		(void)fputs(help, stderr);
		return true;
	}
	buffer_puts(sql, line);
	if (sql->failed) {
		say(OUTCOME_FAILED, "error: out of memory");
	} else if (histql_is_complete(sql->bytes, sql->length)) {
		editor_remember(editor, buffer_text(sql));
		job_run(job, (struct text){ sql->bytes, sql->length }, NULL);
	} else {
		return true;
	}
	forget(sql);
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
