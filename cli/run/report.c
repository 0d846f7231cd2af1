#include "cli/run/report.h"

#include <errno.h>
#include <string.h>

#include "base/escape.h"

enum outcome report_open(struct report *report, const struct options *options)
{
	if (!output_has_document(options->format))
		return OUTCOME_COMPLETE;
	report->document = output_document_open(options->format);
	if (!report->document)
		return say(OUTCOME_FAILED, "error: out of memory");
	messages_copy_to(&report->messages);
	return OUTCOME_COMPLETE;
}

static void put_word(struct buffer *line, const char *word)
{
	static const char harmless[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./:,";

	buffer_putc(line, ' ');
	if (*word && !word[strspn(word, harmless)])
		buffer_puts(line, word);
	else
		escape_shell(line, word);
}

/* The SQL has its own place, and the arguments of COMMAND may hold a password. */
static void put_command_line(struct buffer *line, const struct options *options)
{
	buffer_puts(line, "histql");
	for (char **word = options->arguments + 1; *word; word++) {
		if (options->command && word > options->command) {
			buffer_puts(line, " ...");
			return;
		}
		if (*word != options->sql)
			put_word(line, *word);
	}
}

enum outcome report_close(struct report *report, const struct options *options,
			  struct destination *destination, enum outcome outcome)
{
	struct buffer command = { 0 };

	messages_copy_to(NULL);
	if (report->document && destination->is_open && !destination->has_failed) {
		put_command_line(&command, options);

		const struct circumstances run = {
			.command = buffer_text(&command),
			.recording = options->recording,
			.messages = buffer_text(&report->messages),
			.has_failed = outcome == OUTCOME_FAILED || outcome == OUTCOME_WRONG,
		};

		if (command.failed || report->messages.failed)
			outcome = destination_failed(destination, ENOMEM);
		else if (!output_document_end(report->document, destination->stream, &run))
			outcome = destination_failed(destination, errno);
	}
	output_document_close(report->document);
	buffer_free(&report->messages);
	buffer_free(&command);
	return outcome;
}
