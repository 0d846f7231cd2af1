#include <stdio.h>
#include <stdlib.h>

#include "cli/shell/editor.h"

struct editor {
	char *line;
	size_t capacity;
};

struct editor *editor_open(struct histql *session, const struct buffer *earlier)
{
	(void)session;
	(void)earlier;
	return calloc(1, sizeof(struct editor));
}

void editor_close(struct editor *editor)
{
	free(editor->line);
	free(editor);
}

const char *editor_read(struct editor *editor, const char *prompt)
{
	(void)fputs(prompt, stderr);
	clearerr(stdin);
	return getline(&editor->line, &editor->capacity, stdin) < 0 ? NULL : editor->line;
}

void editor_remember(struct editor *editor, const char *statement)
{
	(void)editor;
	(void)statement;
}
