#include "cli/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/escape.h"
#include "output/output.h"

static bool status_line_is_shown;
static struct buffer *copies;

void messages_copy_to(struct buffer *buffer)
{
	copies = buffer;
}

static void copy(const char *line)
{
	if (copies)
		buffer_printf(copies, "%s\n", line);
}

static PRINTF_LIKE(2, 0) void say_line(bool is_copied, const char *format, va_list arguments)
{
	char line[2048];
	struct buffer safe = { 0 };

	(void)vsnprintf(line, sizeof(line), format, arguments);
	escape_terminal(&safe, text_of(line));
	status_line_clear();
	(void)fprintf(stderr, "histql: %s\n", safe.failed ? "out of memory" : buffer_text(&safe));
	if (is_copied)
		copy(buffer_text(&safe));
	buffer_free(&safe);
}

enum outcome say(enum outcome outcome, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_line(true, format, arguments);
	va_end(arguments);
	return outcome;
}

void say_aside(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say_line(false, format, arguments);
	va_end(arguments);
}

void say_notes(struct histql *session)
{
	for (const char *note; (note = histql_next_note(session));) {
		status_line_clear();
		(void)fprintf(stderr, "histql: %s\n", note);
		copy(note);
	}
}

enum outcome say_status(struct histql *session, enum histql_status status)
{
	say_notes(session);
	if (status != HISTQL_SYSTEM_ERROR && status != HISTQL_QUERY_ERROR)
		return OUTCOME_COMPLETE;

	const char *error = histql_error(session);
	bool has_place = strncmp(error, "error: ", strlen("error: ")) != 0;

	status_line_clear();
	(void)fprintf(stderr, "%s%s\n", has_place ? "" : "histql: ", error);
	copy(error);
	return status == HISTQL_QUERY_ERROR ? OUTCOME_WRONG : OUTCOME_FAILED;
}

enum outcome say_losses(const struct histql_statement *statement)
{
	enum outcome outcome = OUTCOME_COMPLETE;
	struct histql_loss loss;

	for (size_t i = 0; histql_loss(statement, i, &loss); i++) {
		struct buffer what = { 0 };

		output_describe_loss(&what, &loss);
		say_aside("warning: %s", what.failed ? loss.description : buffer_text(&what));
		(void)fprintf(stderr, "hint: %s\n", loss.remedy);
		buffer_free(&what);
		outcome = OUTCOME_LOSSY;
	}
	return outcome;
}

void status_line_show(const char *text)
{
	unsigned columns, lines;

	/* A job in the background must not write over the prompt. */
	if (!terminal_is_capable(STDERR_FILENO) || tcgetpgrp(STDERR_FILENO) != getpgrp())
		return;
	terminal_size(STDERR_FILENO, &columns, &lines);
	(void)fprintf(stderr, "\r%.*s\033[K", (int)columns - 1, text);
	status_line_is_shown = true;
}

void status_line_clear(void)
{
	if (status_line_is_shown)
		(void)fputs("\r\033[K", stderr);
	status_line_is_shown = false;
}

bool terminal_size(int fd, unsigned *columns, unsigned *lines)
{
	struct winsize size;

	*columns = *lines = 0;
	if (!isatty(fd) || ioctl(fd, TIOCGWINSZ, &size) < 0)
		return false;
	/* A serial line has no size. */
	*columns = size.ws_col ? size.ws_col : 80;
	*lines = size.ws_row ? size.ws_row : 24;
	return true;
}

bool terminal_is_capable(int fd)
{
	const char *terminal = getenv("TERM");

	return isatty(fd) && terminal && *terminal && strcmp(terminal, "dumb") != 0;
}
