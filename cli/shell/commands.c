#include "cli/shell/commands.h"

#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"

const char command_help[] =
	"A statement ends with a semicolon. Tab completes names. Ctrl-C ends a running query.\n"
	"\n"
	"  SELECT comm, count(*), max(latency) FROM wakeups GROUP BY comm;\n"
	"  SET duration = 5s;             end each query after a time\n"
	"  SET $min = 10ms;               give $min a value\n"
	"  SHOW PROBES LIKE 'vfs_*';      functions for calls() and kprobe()\n"
	"  DESCRIBE struct file;          members for ->\n"
	"\n"
	"These need no semicolon:\n"
	"\n"
	"  \\d TABLE        .schema TABLE          DESCRIBE TABLE\n"
	"  \\d [PATTERN]    .tables [PATTERN]      SHOW TABLES, as in \\d sched*\n"
	"  \\dv             .views                 SHOW VIEWS\n"
	"  \\df [PATTERN]   .functions [PATTERN]   SHOW FUNCTIONS\n"
	"  \\?              .help, help            this text\n"
	"  \\q              .quit, quit, Ctrl-D    leave\n"
	"\n"
	"The language is in `man 7 histql`, and `histql --tools` lists ready queries.\n";

static const struct spelling {
	const char *words; /* each has a blank after it */
	const char *listing;
	enum command command;
	bool describes; /* an argument that is no pattern is a table */
} spellings[] = {
	{ "\\q \\quit \\exit .q .quit .exit q quit exit ", NULL, COMMAND_QUIT, false },
	{ "\\? \\h \\help .h .help ? help ", NULL, COMMAND_HELP, false },
	{ "\\d \\d+ .schema ", "SHOW TABLES", COMMAND_STATEMENT, true },
	{ "\\dt .tables .table ", "SHOW TABLES", COMMAND_STATEMENT, false },
	{ "\\dv .views ", "SHOW VIEWS", COMMAND_STATEMENT, false },
	{ "\\df .functions ", "SHOW FUNCTIONS", COMMAND_STATEMENT, false },
};

static struct text first_word(const char *line)
{
	line += strspn(line, BLANKS);
	return (struct text){ line, strcspn(line, BLANKS ";") };
}

static bool is_among(struct text word, const char *words)
{
	for (; *words; words += strcspn(words, " ") + 1)
		if (strcspn(words, " ") == word.length &&
		    strncasecmp(words, word.bytes, word.length) == 0)
			return true;
	return false;
}

static const struct spelling *spelling_of(struct text word)
{
	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++)
		if (is_among(word, spellings[i].words))
			return &spellings[i];
	return NULL;
}

static struct text argument_after(struct text word)
{
	const char *rest = word.bytes + word.length;
	struct text argument = text_of(rest + strspn(rest, BLANKS));

	while (argument.length && strchr(BLANKS ";", argument.bytes[argument.length - 1]))
		argument.length--;
	return argument;
}

static void add_statement(const struct spelling *spelling, struct text argument, struct buffer *sql)
{
	/* The glob in calls('vfs_*') is part of a table's name. */
	bool is_pattern = strpbrk(argument.bytes, "*%") && !strchr(argument.bytes, '(');
	bool is_quoted = *argument.bytes == '\'' || *argument.bytes == '"';

	if (argument.length && spelling->describes && !is_pattern) {
		buffer_printf(sql, "DESCRIBE %.*s", (int)argument.length, argument.bytes);
		return;
	}
	buffer_puts(sql, spelling->listing);
	if (argument.length)
		buffer_printf(sql, is_quoted ? " LIKE %.*s" : " LIKE '%.*s'", (int)argument.length,
			      argument.bytes);
}

enum command command_read(const char *line, bool is_inside, struct buffer *sql)
{
	struct text word = first_word(line), argument = argument_after(word);
	const struct spelling *spelling = spelling_of(word);

	if (is_inside && (argument.length || !is_among(word, "\\q \\? ")))
		return COMMAND_NONE;
	if (!spelling)
		return word.length > 1 && strchr("\\.", *word.bytes) ? COMMAND_UNKNOWN
								     : COMMAND_NONE;
	if (spelling->listing)
		add_statement(spelling, argument, sql);
	return spelling->command;
}

size_t command_before_table(const char *line)
{
	struct text word = first_word(line);
	const struct spelling *spelling = spelling_of(word);

	return spelling && spelling->describes ? (size_t)(word.bytes + word.length - line) : 0;
}
