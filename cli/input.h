/* cli/input.h - reads the statements of a file or a pipe. */
#ifndef CLI_INPUT_H
#define CLI_INPUT_H

#include "base/buffer.h"
#include "cli/message.h"

/* Adds the file's bytes to `sql`; "-" is standard input. Says what went wrong. */
enum outcome input_read(const char *path, struct buffer *sql);

/* What errors call the file. */
const char *input_name(const char *path);

#endif
