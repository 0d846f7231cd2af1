/* cli/shell/commands.h - the shell's short commands, spelled as in psql and in sqlite3. */
#ifndef CLI_SHELL_COMMANDS_H
#define CLI_SHELL_COMMANDS_H

#include "base/buffer.h"

enum command {
	COMMAND_NONE, /* the line is SQL */
	COMMAND_UNKNOWN,
	COMMAND_QUIT,
	COMMAND_HELP,
	COMMAND_STATEMENT,
};

/*
 * For COMMAND_STATEMENT, adds the statement that the line stands for to `sql`. `is_inside` says
 * that the line follows an unfinished statement, where most words could be its names.
 */
enum command command_read(const char *line, bool is_inside, struct buffer *sql);

/* The length of a command that takes a table, such as \d, at the start of `line`; or 0. */
size_t command_before_table(const char *line);

extern const char command_help[];

#endif
