/* codegen/emit/script.h - a program's steps as lines of a POSIX shell. */
#ifndef CODEGEN_EMIT_SCRIPT_H
#define CODEGEN_EMIT_SCRIPT_H

#include "codegen/program.h"

struct commands {
	const char **items;
	size_t count, capacity;
};

/* Adds those that install and start `program`. Each path begins with `root`. */
void script_install(struct arena *arena, const struct program *program, const char *root,
		    struct commands *commands);

#endif
