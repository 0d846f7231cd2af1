/* parser/tokens.c - tells the grammar which keyword, name or symbol a token is. */
#include <string.h>
#include <strings.h>

#include "parser/parser.h"

#include "parser/grammar.h"

struct spelling {
	const char *text;
	int token;
};

enum {
	SQLHIST_KEYWORDS = 7 /* the first ones below */
};

static const struct spelling keywords[] = {
	{ "SELECT", T_SELECT },
	{ "AS", T_AS },
	{ "FROM", T_FROM },
	{ "JOIN", T_JOIN },
	{ "ON", T_ON },
	{ "WHERE", T_WHERE },
	{ "CAST", T_CAST },
	{ "AND", T_AND },
	{ "ASC", T_ASC },
	{ "BETWEEN", T_BETWEEN },
	{ "BY", T_BY },
	{ "CAPTURE", T_CAPTURE },
	{ "CASE", T_CASE },
	{ "CREATE", T_CREATE },
	{ "DESC", T_DESC },
	{ "DESCRIBE", T_DESCRIBE },
	{ "DISTINCT", T_DISTINCT },
	{ "DROP", T_DROP },
	{ "ELSE", T_ELSE },
	{ "END", T_END },
	{ "EXISTS", T_EXISTS },
	{ "EXPLAIN", T_EXPLAIN },
	{ "FILTER", T_FILTER },
	{ "FUNCTIONS", T_FUNCTIONS },
	{ "GLOB", T_GLOB },
	{ "GROUP", T_GROUP },
	{ "HAVING", T_HAVING },
	{ "IF", T_IF },
	{ "IN", T_IN },
	{ "INNER", T_INNER },
	{ "IS", T_IS },
	{ "LEFT", T_LEFT },
	{ "LIKE", T_LIKE },
	{ "LIMIT", T_LIMIT },
	{ "MATERIALIZED", T_MATERIALIZED },
	{ "NOT", T_NOT },
	{ "NULL", T_NULL },
	{ "OR", T_OR },
	{ "ORDER", T_ORDER },
	{ "OUTER", T_OUTER },
	{ "OVER", T_OVER },
	{ "PARTITION", T_PARTITION },
	{ "SHOW", T_SHOW },
	{ "TABLES", T_TABLES },
	{ "THEN", T_THEN },
	{ "UNLESS", T_UNLESS },
	{ "USING", T_USING },
	{ "VIEW", T_VIEW },
	{ "VIEWS", T_VIEWS },
	{ "WHEN", T_WHEN },
	{ "WITH", T_WITH },
	{ "WITHIN", T_WITHIN },
};

/* Keywords of other dialects that would otherwise pass for an alias, and change the meaning. */
static const struct spelling foreign_keywords[] = {
	{ "ANTI", T_FOREIGN },	 { "ASOF", T_FOREIGN },	   { "CROSS", T_FOREIGN },
	{ "EXCEPT", T_FOREIGN }, { "FULL", T_FOREIGN },	   { "INTERSECT", T_FOREIGN },
	{ "ISNULL", T_FOREIGN }, { "NATURAL", T_FOREIGN }, { "NOTNULL", T_FOREIGN },
	{ "RIGHT", T_FOREIGN },	 { "SEMI", T_FOREIGN },	   { "UNION", T_FOREIGN },
};

static const struct spelling symbols[] = {
	{ "==", '=' },		 { "!=", T_NOT_EQUAL },	    { "<>", T_NOT_EQUAL },
	{ "<=", T_LESS_EQUAL },	 { ">=", T_GREATER_EQUAL }, { "<<", T_SHIFT_LEFT },
	{ ">>", T_SHIFT_RIGHT }, { "&&", T_AND },	    { "||", T_OR },
	{ "!", T_NOT },		 { "~", T_GLOB_SIGN },	    { "->", T_ARROW },
};

const char *sql_keyword(size_t index)
{
	return index < ARRAY_SIZE(keywords) ? keywords[index].text : NULL;
}

static int find(const struct spelling *spellings, size_t count, const char *text, int otherwise)
{
	for (size_t i = 0; i < count; i++)
		if (!strcasecmp(spellings[i].text, text))
			return spellings[i].token;
	return otherwise;
}

static int word_token(const struct parser *parser)
{
	const struct token *before = &parser->previous;
	const char *word = parser->token.text;
	struct text text = parser->lexer.text;
	uint32_t end = parser->token.span.end;

	/* Any word is a name next to a dot. */
	if (before->kind == TOKEN_SYMBOL &&
	    (strchr(".:", *before->text) || !strcmp(before->text, "->")))
		return T_NAME;
	if (end + 1 < text.length && text.bytes[end] == '.' &&
	    !strchr("0123456789", text.bytes[end + 1]))
		return T_NAME;
	if (!strcasecmp(word, "FUNCTIONS") &&
	    (before->kind != TOKEN_WORD || strcasecmp(before->text, "SHOW") != 0))
		return T_NAME;
	if (parser->lexer.dialect == DIALECT_SQLHIST)
		return find(keywords, SQLHIST_KEYWORDS, word, T_NAME);
	return find(keywords, ARRAY_SIZE(keywords), word,
		    find(foreign_keywords, ARRAY_SIZE(foreign_keywords), word, T_NAME));
}

int sql_yylex(union SQL_YYSTYPE *value, struct span *span, struct parser *parser)
{
	struct token *token = &parser->token;

	if (!parser->started) {
		parser->started = true;
		return parser->lexer.dialect == DIALECT_SQLHIST ? T_SQLHIST_DIALECT : T_OWN_DIALECT;
	}
	if (parser->diag->failure)
		return T_SQL_YYerror;
	parser->previous = *token;
	*token = lexer_next(&parser->lexer);
	*span = token->span;
	value->text = token->text;
	switch (token->kind) {
	case TOKEN_END:
		return T_END_OF_TEXT;
	case TOKEN_WORD:
		return word_token(parser);
	case TOKEN_QUOTED_NAME:
		return T_NAME;
	case TOKEN_STRING:
		return T_STRING;
	case TOKEN_NUMBER:
		value->node = syntax_literal(parser, token->span, token->number);
		value->node->has_unit = token->has_unit;
		return T_NUMBER;
	case TOKEN_SYMBOL:
		return find(symbols, ARRAY_SIZE(symbols), token->text, *token->text);
	case TOKEN_ERROR:
		break;
	}
	return T_SQL_YYerror;
}
