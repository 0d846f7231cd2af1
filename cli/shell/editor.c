#include "cli/shell/editor.h"

#include <ctype.h>
#include <histedit.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/leaks.h"
#include "cli/message.h"
#include "cli/shell/commands.h"

enum {
	HISTORY_ENTRIES = 1000,
	MOST_LISTED = 120,
	COLUMN_GAP = 2,
};

struct editor {
	struct histql *session;
	const struct buffer *earlier;
	FILE *screen;
	EditLine *line;
	History *history;
	char *history_path;
	const char *prompt;
};

static struct editor *editor_of(EditLine *line)
{
	struct editor *editor = NULL;

	el_get(line, EL_CLIENTDATA, &editor);
	return editor;
}

static const char *give_prompt(EditLine *line)
{
	return editor_of(line)->prompt;
}

static void list_words(FILE *screen, const char *const *words)
{
	size_t count = 0, width = 0;
	unsigned columns, lines;

	for (; words[count]; count++)
		if (count < MOST_LISTED && strlen(words[count]) > width)
			width = strlen(words[count]);
	width += COLUMN_GAP;
	terminal_size(fileno(screen), &columns, &lines);

	size_t across = columns > width ? columns / width : 1;

	for (size_t i = 0; i < count && i < MOST_LISTED; i++)
		(void)fprintf(screen, "%s%-*s", i % across ? "" : "\n", (int)width, words[i]);
	if (count > MOST_LISTED)
		(void)fprintf(screen, "\n... and %zu more", count - MOST_LISTED);
	(void)fputc('\n', screen);
}

static size_t shared_length(const char *const *words)
{
	size_t length = strlen(words[0]);

	for (const char *const *word = words; *word; word++)
		for (size_t i = 0; i < length; i++)
			if (tolower((unsigned char)(*word)[i]) !=
			    tolower((unsigned char)words[0][i]))
				length = i;
	return length;
}

static unsigned char use_words(struct editor *editor, const char *const *words, size_t typed)
{
	size_t length = shared_length(words);

	if (words[1] && length <= typed) {
		list_words(editor->screen, words);
		return CC_REDISPLAY;
	}

	char *insertion = strndup(words[0], length);

	if (!insertion)
		return CC_ERROR;
	el_deletestr(editor->line, (int)typed);
	el_insertstr(editor->line, insertion);
	free(insertion);
	return CC_REFRESH;
}

static unsigned char complete(EditLine *line, int key)
{
	struct editor *editor = editor_of(line);
	const LineInfo *info = el_line(line);
	size_t cursor = (size_t)(info->cursor - info->buffer), start;
	size_t skipped = editor->earlier->length ? 0 : command_before_table(info->buffer);
	struct buffer sql = { 0 };
	const char *const *words;
	unsigned char result = CC_ERROR;

	(void)key;
	/* A tab before the line's first word is the indentation of pasted text. */
	if (strspn(info->buffer, " ") >= cursor)
		return el_insertstr(line, "    ") == 0 ? CC_REFRESH : CC_ERROR;
	if (cursor <= skipped)
		return CC_ERROR;
	if (skipped)
		buffer_puts(&sql, "DESCRIBE");
	if (editor->earlier->length)
		buffer_add(&sql, editor->earlier->bytes, editor->earlier->length);
	cursor += sql.length - skipped;
	buffer_add(&sql, info->buffer + skipped, (size_t)(info->lastchar - info->buffer) - skipped);
	if (!sql.failed &&
	    histql_suggest(editor->session, sql.bytes, sql.length, cursor, &start, &words) ==
		    HISTQL_OK &&
	    *words)
		result = use_words(editor, words, cursor - start);
	buffer_free(&sql);
	return result;
}

static void load_history(struct editor *editor)
{
	const char *home = getenv("HOME");
	HistEvent event;

	history(editor->history, &event, H_SETSIZE, HISTORY_ENTRIES);
	history(editor->history, &event, H_SETUNIQUE, 1);
	if (home && *home && asprintf(&editor->history_path, "%s/.histql_history", home) >= 0)
		history(editor->history, &event, H_LOAD, editor->history_path);
	else
		editor->history_path = NULL;
}

struct editor *editor_open(struct histql *session, const struct buffer *earlier)
{
	struct editor *editor = calloc(1, sizeof(*editor));

	if (!editor)
		return NULL;
	editor->session = session;
	editor->earlier = earlier;
	editor->screen = isatty(STDOUT_FILENO) ? stdout : stderr;
	editor->line = el_init("histql", stdin, editor->screen, stderr);
	editor->history = history_init();
	if (!editor->line || !editor->history) {
		editor_close(editor);
		return NULL;
	}
	load_history(editor);
	el_set(editor->line, EL_CLIENTDATA, editor);
	el_set(editor->line, EL_PROMPT, give_prompt);
	el_set(editor->line, EL_EDITOR, "emacs");
	el_set(editor->line, EL_HIST, history, editor->history);
	/* libedit never frees its copies of the two strings. */
	EXCUSING_LEAKS(el_set(editor->line, EL_ADDFN, "complete", "Complete a word", complete));
	el_set(editor->line, EL_BIND, "^I", "complete", NULL);
	el_set(editor->line, EL_BIND, "^R", "em-inc-search-prev", NULL);
	el_set(editor->line, EL_BIND, "^W", "ed-delete-prev-word", NULL);
	el_set(editor->line, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
	el_source(editor->line, NULL);
	return editor;
}

void editor_close(struct editor *editor)
{
	if (editor->line)
		el_end(editor->line);
	if (editor->history)
		history_end(editor->history);
	free(editor->history_path);
	free(editor);
}

const char *editor_read(struct editor *editor, const char *prompt)
{
	int length;

	editor->prompt = prompt;
	el_resize(editor->line);
	return el_gets(editor->line, &length);
}

void editor_remember(struct editor *editor, const char *statement)
{
	size_t length = strlen(statement);
	HistEvent event;

	while (length && isspace((unsigned char)statement[length - 1]))
		length--;

	char *entry = length ? strndup(statement, length) : NULL;

	if (!entry)
		return;
	/* One line is easier to edit, but would let a comment swallow the rest. */
	if (!strstr(entry, "--"))
		for (char *end = entry; (end = strchr(end, '\n'));)
			*end = ' ';
	history(editor->history, &event, H_ENTER, entry);
	if (editor->history_path)
		history(editor->history, &event, H_SAVE, editor->history_path);
	free(entry);
}
