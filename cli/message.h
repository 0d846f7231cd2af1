/* cli/message.h - all that the program says on standard error, and its exit statuses. */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#include "api/histql.h"
#include "base/buffer.h"

enum outcome {
	OUTCOME_COMPLETE = 0,
	OUTCOME_FAILED = 1,
	OUTCOME_WRONG = 2,
	OUTCOME_LOSSY = 3,
};

/* One line after the program's name, with control bytes escaped. Returns `outcome`. */
enum outcome say(enum outcome outcome, const char *format, ...) PRINTF_LIKE(2, 3);

/* From now on, notes and errors are also added to `buffer`, as lines; NULL ends that. */
void messages_copy_to(struct buffer *buffer);

/* As say(), with no copy: for what a result tells by itself. */
void say_aside(const char *format, ...) PRINTF_LIKE(1, 2);

void say_notes(struct histql *session);

/* Prints the notes, and the error if `status` is one. */
enum outcome say_status(struct histql *session, enum histql_status status);

/* Prints each count with its remedy. */
enum outcome say_losses(const struct histql_statement *statement);

/* Replaces the line that only a terminal shows. Any other message clears it first. */
void status_line_show(const char *text);
void status_line_clear(void);

/* Of the terminal at `fd`; false, and 0 for both, if it is none. */
bool terminal_size(int fd, unsigned *columns, unsigned *lines);

/* Whether `fd` is a terminal that understands escape codes. */
bool terminal_is_capable(int fd);

#endif
