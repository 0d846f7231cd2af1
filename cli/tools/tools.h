/* cli/tools/tools.h - the files of examples/, built into the program. */
#ifndef CLI_TOOLS_TOOLS_H
#define CLI_TOOLS_TOOLS_H

#include <stdio.h>

#include "cli/message.h"

struct tool {
	const char *name, *sql;
};

/* The build makes this with `embed`. The last has no name. */
extern const struct tool tools[];

/* Says what is wrong, if there is no such tool. */
enum outcome tool_find(const char *name, const struct tool **tool);

/* A line for each: its name, and the first sentence of its file. False if a write fails. */
bool tools_list(FILE *stream);

#endif
