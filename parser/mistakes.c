/* parser/mistakes.c - puts a syntax error into words, and guesses what was meant. */
#include <string.h>
#include <strings.h>

#include "base/escape.h"
#include "base/nearest.h"
#include "parser/parser.h"

enum {
	SHOWN_BYTES = 40,
	LISTED_TOKENS = 5,
};

struct expected {
	const char *const *names;
	size_t count;
};

static bool expects(struct expected expected, const char *name)
{
	for (size_t i = 0; i < expected.count; i++)
		if (!strcmp(expected.names[i], name))
			return true;
	return false;
}

/* Whether the token is one of `choices`, each of which has a space on both sides. */
static bool is_one_of(struct parser *parser, const struct token *token, const char *choices)
{
	return (token->kind == TOKEN_WORD || token->kind == TOKEN_SYMBOL) &&
	       strcasestr(choices, arena_printf(parser->arena, " %s ", token->text));
}

static bool is_keyword(const struct token *token)
{
	for (size_t i = 0; token->kind == TOKEN_WORD && sql_keyword(i); i++)
		if (!strcasecmp(sql_keyword(i), token->text))
			return true;
	return false;
}

/* What other dialects have, and what takes its place here. */
static const char *known_habit(struct parser *parser, struct expected expected)
{
	const struct token *token = &parser->token, *previous = &parser->previous;

	if (is_one_of(parser, token, " SEMI ANTI "))
		return "Write WHERE x IN (SELECT ...), or NOT IN.";
	if (is_one_of(parser, previous, " RECURSIVE "))
		return "A WITH name cannot be recursive.";
	if (is_one_of(parser, previous, " TOP ") || is_one_of(parser, token, " FETCH "))
		return "LIMIT n, at the end, gives the first rows.";
	if (is_one_of(parser, token, " UNION EXCEPT INTERSECT ") && expects(expected, "';'"))
		return "Put brackets around a SELECT that has its own ORDER BY or LIMIT.";
	if (is_one_of(parser, token, " INSERT UPDATE DELETE ALTER "))
		return "Events can only be read: use SELECT.";
	if (is_one_of(parser, token, " SELECT ") && is_one_of(parser, previous, " ( "))
		return "A subquery needs brackets of its own.";
	if (is_one_of(parser, token, " SELECT ") && expects(expected, "';'"))
		return "Put ; between statements.";
	if (is_one_of(parser, token, " FROM ") && is_one_of(parser, previous, " , "))
		return "Remove the comma before FROM.";
	if (is_one_of(parser, token, " , ") && expects(expected, "AND") && expects(expected, "';'"))
		return "Put AND between conditions.";
	if (previous->kind == TOKEN_NUMBER && is_one_of(parser, token, " ns us ms s m h "))
		return "A unit follows its number with no space, as in 10ms.";
	if (is_one_of(parser, token, " / - ") && expects(expected, "JOIN"))
		return "Write an event as system.event, with `backticks` around an unusual name.";
	return NULL;
}

/* A misspelt keyword may have been taken for an alias, so that the error comes a token late. */
static bool suggest_keyword(struct parser *parser, const struct token *token,
			    struct expected expected)
{
	struct nearest nearest = { .wanted = token->text };

	if (token->kind != TOKEN_WORD || is_keyword(token) || strlen(token->text) < 3)
		return false;
	for (size_t i = 0; sql_keyword(i); i++)
		if (expects(expected, sql_keyword(i)))
			nearest_offer(&nearest, sql_keyword(i));
	if (!nearest.count)
		return false;
	diag_hint(parser->diag, "Did you mean %s for \"%s\"?", nearest.names[0], token->text);
	return true;
}

static void list_expected(struct parser *parser, struct expected expected)
{
	static const char *const closers[] = { "FROM", "')'", "']'", "THEN", "END" };
	struct buffer list = { .arena = parser->arena };

	if (expects(expected, "a number") && expects(expected, "a name")) {
		buffer_puts(&list, "a value");
	} else if (expects(expected, "ON") && !expects(expected, "FROM") &&
		   !expects(expected, "JOIN")) {
		buffer_puts(&list, "ON");
	} else if (expects(expected, "a name") && !expects(expected, "';'") &&
		   !expects(expected, "FROM")) {
		buffer_puts(&list, "a name");
	} else if (expects(expected, "SHOW") && expects(expected, "SELECT")) {
		buffer_puts(&list,
			    "SELECT, VALUES, WITH, EXPLAIN, SHOW, DESCRIBE, SET, CREATE or DROP");
	} else if (expected.count <= LISTED_TOKENS) {
		for (size_t i = 0; i < expected.count; i++)
			buffer_printf(&list, "%s%s",
				      !i		       ? ""
				      : i + 1 < expected.count ? ", "
							       : " or ",
				      expected.names[i]);
	}
	for (size_t i = 0; !list.length && i < ARRAY_SIZE(closers); i++)
		if (expects(expected, closers[i]) && !expects(expected, "';'"))
			buffer_puts(&list, closers[i]);
	if (list.length)
		diag_hint(parser->diag, "Expected %s.", buffer_text(&list));
}

void report_mistake(struct parser *parser, const char *const *names, size_t count)
{
	const struct token *token = &parser->token;
	struct expected expected = { names, count };
	struct text text = { parser->lexer.text.bytes + token->span.start,
			     token->span.end - token->span.start };
	struct buffer shown = { .arena = parser->arena };
	const char *habit = known_habit(parser, expected);

	if (parser->diag->failure)
		return;
	if (text.length > SHOWN_BYTES)
		text.length = SHOWN_BYTES;
	escape_terminal(&shown, text);
	if (token->kind == TOKEN_END)
		diag_query(parser->diag, parser->previous.span, "the statement ends too early");
	else
		diag_query(parser->diag, token->span, "syntax error at \"%s\"",
			   buffer_text(&shown));
	if (habit && parser->lexer.dialect == DIALECT_HISTQL)
		diag_hint(parser->diag, "%s", habit);
	else if (is_keyword(token) && expects(expected, "a name"))
		diag_hint(parser->diag, "Expected %s. If \"%s\" is one, write \\%s.",
			  expects(expected, "a number") ? "a value" : "a name", token->text,
			  token->text);
	else if (!suggest_keyword(parser, token, expected) &&
		 !(token->kind != TOKEN_END &&
		   suggest_keyword(parser, &parser->previous, expected)))
		list_expected(parser, expected);
}
