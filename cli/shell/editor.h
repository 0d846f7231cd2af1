/* cli/shell/editor.h - reads the shell's lines: with libedit, or in editor_plain.c without. */
#ifndef CLI_SHELL_EDITOR_H
#define CLI_SHELL_EDITOR_H

#include "api/histql.h"
#include "base/buffer.h"

struct editor;

/* `earlier` always holds the statement's lines before the current one. NULL without memory. */
struct editor *editor_open(struct histql *session, const struct buffer *earlier);
void editor_close(struct editor *editor);

/* A line with its newline, valid until the next call; NULL at the end, or after a signal. */
const char *editor_read(struct editor *editor, const char *prompt);

/* Adds a whole statement to the history. */
void editor_remember(struct editor *editor, const char *statement);

#endif
