/* parser/tokens.c - tells the grammar which keyword, name or symbol a token is. */
#include <ctype.h>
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
	{ "ASOF", T_ASOF },
	{ "BETWEEN", T_BETWEEN },
	{ "BY", T_BY },
	{ "CAPTURE", T_CAPTURE },
	{ "CASE", T_CASE },
	{ "CREATE", T_CREATE },
	{ "CROSS", T_CROSS },
	{ "DESC", T_DESC },
	{ "DESCRIBE", T_DESCRIBE },
	{ "DISTINCT", T_DISTINCT },
	{ "DROP", T_DROP },
	{ "ELSE", T_ELSE },
	{ "END", T_END },
	{ "EXCEPT", T_EXCEPT },
	{ "EXISTS", T_EXISTS },
	{ "EXPLAIN", T_EXPLAIN },
	{ "FILTER", T_FILTER },
	{ "FULL", T_FULL },
	{ "GLOB", T_GLOB },
	{ "GROUP", T_GROUP },
	{ "HAVING", T_HAVING },
	{ "IF", T_IF },
	{ "IN", T_IN },
	{ "INNER", T_INNER },
	{ "INTERSECT", T_INTERSECT },
	{ "IS", T_IS },
	{ "ISNULL", T_ISNULL },
	{ "LEFT", T_LEFT },
	{ "LIKE", T_LIKE },
	{ "LIMIT", T_LIMIT },
	{ "MATERIALIZED", T_MATERIALIZED },
	{ "NATURAL", T_NATURAL },
	{ "NOT", T_NOT },
	{ "NOTNULL", T_NOTNULL },
	{ "NULL", T_NULL },
	{ "NULLS", T_NULLS },
	{ "OR", T_OR },
	{ "ORDER", T_ORDER },
	{ "OUTER", T_OUTER },
	{ "OVER", T_OVER },
	{ "PARTITION", T_PARTITION },
	{ "RIGHT", T_RIGHT },
	{ "SHOW", T_SHOW },
	{ "TABLES", T_TABLES },
	{ "THEN", T_THEN },
	{ "UNION", T_UNION },
	{ "UNLESS", T_UNLESS },
	{ "USING", T_USING },
	{ "VIEW", T_VIEW },
	{ "VIEWS", T_VIEWS },
	{ "WHEN", T_WHEN },
	{ "WITHIN", T_WITHIN },
};

/* These are keywords only where is_keyword_here() says so, and names elsewhere. */
static const struct spelling context_keywords[] = {
	{ "ALL", T_ALL },	{ "ESCAPE", T_ESCAPE }, { "FUNCTIONS", T_FUNCTIONS },
	{ "ILIKE", T_ILIKE },	{ "OFFSET", T_OFFSET }, { "PROBES", T_PROBES },
	{ "REGEXP", T_REGEXP }, { "SET", T_SET },	{ "VALUES", T_VALUES },
	{ "WITH", T_WITH },
};

/* Keywords of other dialects that would otherwise pass for an alias, and change the meaning. */
static const struct spelling foreign_keywords[] = { { "ANTI", T_FOREIGN }, { "SEMI", T_FOREIGN } };

static const struct spelling symbols[] = {
	{ "==", '=' },		 { "!=", T_NOT_EQUAL },	    { "<>", T_NOT_EQUAL },
	{ "<=", T_LESS_EQUAL },	 { ">=", T_GREATER_EQUAL }, { "<<", T_SHIFT_LEFT },
	{ ">>", T_SHIFT_RIGHT }, { "&&", T_AND },	    { "||", T_PIPES },
	{ "!", T_NOT },		 { "~", T_GLOB_SIGN },	    { "->", T_ARROW },
	{ "::", T_COLONS },
};

const char *sql_keyword(size_t index)
{
	if (index < ARRAY_SIZE(keywords))
		return keywords[index].text;
	index -= ARRAY_SIZE(keywords);
	return index < ARRAY_SIZE(context_keywords) ? context_keywords[index].text : NULL;
}

static int find(const struct spelling *spellings, size_t count, const char *text, int otherwise)
{
	for (size_t i = 0; i < count; i++)
		if (!strcasecmp(spellings[i].text, text))
			return spellings[i].token;
	return otherwise;
}

/* Token number `index` after the current one. The end of the text, or an error, repeats. */
static const struct token *peek(struct parser *parser, size_t index)
{
	while (parser->ahead_count <= index) {
		const struct token *last = &parser->lexer.token;
		bool is_over = last->kind == TOKEN_ERROR;

		parser->ahead[parser->ahead_count++] = is_over ? *last : lexer_next(&parser->lexer);
	}
	return &parser->ahead[index];
}

static struct token take(struct parser *parser)
{
	struct token token = *peek(parser, 0);

	memmove(parser->ahead, parser->ahead + 1, --parser->ahead_count * sizeof(token));
	return token;
}

static bool is_word(const struct token *token, const char *word)
{
	return token->kind == TOKEN_WORD && !strcasecmp(token->text, word);
}

static bool is_before_dot(const struct parser *parser, const struct token *token)
{
	struct text text = parser->lexer.text;
	uint32_t end = token->span.end;

	return end + 1 < text.length && text.bytes[end] == '.' &&
	       !strchr("0123456789", text.bytes[end + 1]);
}

/* The grammar's number for a token, whatever tokens stand around it. */
static int plain_token(const struct parser *parser, const struct token *token)
{
	switch (token->kind) {
	case TOKEN_END:
		return T_END_OF_TEXT;
	case TOKEN_WORD:
		if (is_before_dot(parser, token))
			return T_NAME;
		if (parser->goal == GOAL_SQLHIST)
			return find(keywords, SQLHIST_KEYWORDS, token->text, T_NAME);
		return find(
			keywords, ARRAY_SIZE(keywords), token->text,
			find(foreign_keywords, ARRAY_SIZE(foreign_keywords), token->text, T_NAME));
	case TOKEN_QUOTED_NAME:
		return T_NAME;
	case TOKEN_STRING:
		return T_STRING;
	case TOKEN_NUMBER:
		return T_NUMBER;
	case TOKEN_SYMBOL:
		if (parser->goal == GOAL_SQLHIST && !strcmp(token->text, "||"))
			return T_OR;
		return find(symbols, ARRAY_SIZE(symbols), token->text, *token->text);
	case TOKEN_ERROR:
		break;
	}
	return T_SQL_YYerror;
}

static int ahead(struct parser *parser, size_t index)
{
	return plain_token(parser, peek(parser, index));
}

#define IS_AMONG(token, ...) is_among(token, (const int[]){ __VA_ARGS__, -1 })

static bool is_among(int token, const int *choices)
{
	while (*choices >= 0 && *choices != token)
		choices++;
	return *choices >= 0;
}

/* Whether a value comes next, and so nothing that could follow an alias. */
static bool value_follows(struct parser *parser)
{
	return IS_AMONG(ahead(parser, 0), T_NAME, T_STRING, T_NUMBER, T_NULL, T_CASE, T_CAST,
			T_EXISTS, '(', '+', '-');
}

/* Where both readings are left, the binder chooses: see syntax_reread(). */
static bool is_quantifier(struct parser *parser)
{
	bool in_call = parser->given[0] == '(' && parser->given[1] == T_NAME;

	if (IS_AMONG(parser->given[0], T_UNION, T_INTERSECT, T_EXCEPT))
		return IS_AMONG(ahead(parser, 0), T_SELECT, '(') ||
		       is_word(peek(parser, 0), "VALUES");
	if (in_call ? parser->goal == GOAL_ITEM && parser->given_count == 3
		    : parser->given[0] != T_SELECT)
		return false;
	if (ahead(parser, 0) == '*')
		return IS_AMONG(ahead(parser, 1), T_FROM, ',');
	if (ahead(parser, 0) == T_NOT)
		return !IS_AMONG(ahead(parser, 1), T_IN, T_BETWEEN, T_LIKE, T_GLOB, T_GLOB_SIGN);
	return value_follows(parser);
}

static bool starts_statement(const struct parser *parser)
{
	return IS_AMONG(parser->given[0], T_OWN_DIALECT, ';');
}

static bool starts_with_clause(struct parser *parser)
{
	if (starts_statement(parser))
		return true;
	if (!IS_AMONG(parser->given[0], T_EXPLAIN, T_AS, '(', ')') ||
	    (peek(parser, 0)->kind != TOKEN_WORD && peek(parser, 0)->kind != TOKEN_QUOTED_NAME))
		return false;
	if (ahead(parser, 1) == '(')
		return !IS_AMONG(ahead(parser, 0), T_AND, T_OR, T_NOT, T_IN, T_IS, T_BETWEEN,
				 T_LIKE, T_GLOB, T_FROM, T_JOIN, T_UNLESS, T_ON, T_USING, T_WHERE,
				 T_HAVING, T_LIMIT);
	return ahead(parser, 1) == T_AS ||
	       (is_word(peek(parser, 0), "RECURSIVE") && ahead(parser, 1) == T_NAME);
}

static bool is_keyword_here(struct parser *parser, int token)
{
	switch (token) {
	case T_ALL:
		return is_quantifier(parser);
	case T_ESCAPE:
	case T_ILIKE:
	case T_OFFSET:
	case T_REGEXP:
		return value_follows(parser);
	case T_FUNCTIONS:
	case T_PROBES:
		return parser->given[0] == T_SHOW && IS_AMONG(parser->given[1], T_OWN_DIALECT, ';');
	case T_SET:
		return starts_statement(parser);
	case T_VALUES:
		return ahead(parser, 0) == '(';
	case T_WITH:
		return starts_with_clause(parser);
	case T_CAPTURE:
	case T_GROUP:
	case T_HAVING:
	case T_LIMIT:
	case T_ORDER:
		/* A SELECT may have no FROM, so only what follows tells a clause from an alias. */
		return !IS_AMONG(ahead(parser, 0), T_FROM, ',');
	default:
		return true;
	}
}

static int word_token(struct parser *parser)
{
	const struct token *word = &parser->token;
	int token = plain_token(parser, word);

	/* Any word is a name next to a dot. */
	if (IS_AMONG(parser->given[0], '.', ':', T_ARROW, T_COLONS) || is_before_dot(parser, word))
		return T_NAME;
	if (parser->goal == GOAL_SQLHIST)
		return token;
	if (token == T_NULL &&
	    (parser->given[0] == T_IS || (parser->given[0] == T_NOT && parser->given[1] == T_IS)))
		return T_NULL_TEST;
	token = find(context_keywords, ARRAY_SIZE(context_keywords), word->text, token);
	return is_keyword_here(parser, token) ? token : T_NAME;
}

/* The grammar takes `INTERVAL '10 ms'` and `INTERVAL 10 seconds` for one number. */
static struct syntax *interval(struct parser *parser)
{
	struct token *token = &parser->token;
	const struct token *amount = peek(parser, 0), *unit = peek(parser, 1);
	bool has_word = unit->kind == TOKEN_WORD && is_interval_unit(unit->text);
	const char *text = amount->text;

	if (amount->kind != TOKEN_STRING && amount->kind != TOKEN_NUMBER)
		return NULL;
	has_word = has_word && !text[strspn(text, "0123456789. ")];
	token->span.end = take(parser).span.end;
	if (has_word) {
		struct token word = take(parser);

		text = arena_printf(parser->arena, "%s %s", text, word.text);
		token->span.end = word.span.end;
	}
	return syntax_interval(parser, token->span, text);
}

static int next_token(union SQL_YYSTYPE *value, struct parser *parser)
{
	struct token *token = &parser->token;
	int number;

	parser->previous = *token;
	*token = take(parser);
	value->text = token->text;
	if (parser->given[0] == T_SET || parser->given[0] == ';')
		parser->sets_option = parser->given[0] == T_SET && token->kind == TOKEN_WORD &&
				      *token->text != '$';
	/* A size such as 16M is no number of SQL's, but an option can read it. */
	if (parser->sets_option && token->kind == TOKEN_ERROR && token->text &&
	    isdigit((unsigned char)*token->text)) {
		diag_clear(&parser->lexer_diag);
		token->kind = parser->lexer.token.kind = TOKEN_STRING;
	}
	number = token->kind == TOKEN_WORD ? word_token(parser) : plain_token(parser, token);
	if (token->kind == TOKEN_ERROR) {
		diag_query(parser->diag, parser->lexer_diag.span, "%s", parser->lexer_diag.message);
		diag_hint(parser->diag, "%s", parser->lexer_diag.hint);
	} else if (number == T_NUMBER) {
		value->node = syntax_literal(parser, token->span, token->number);
		value->node->name = token->text;
		value->node->has_unit = token->has_unit;
	} else if (parser->goal != GOAL_SQLHIST && is_word(token, "INTERVAL")) {
		struct syntax *duration = interval(parser);

		if (duration) {
			value->node = duration;
			number = T_NUMBER;
		}
	} else if (parser->given[0] == T_COLONS && is_word(token, "DOUBLE") &&
		   is_word(peek(parser, 0), "PRECISION")) {
		token->span.end = take(parser).span.end;
	}
	return number;
}

int sql_yylex(union SQL_YYSTYPE *value, struct span *span, struct parser *parser)
{
	static const int goals[] = { [GOAL_SCRIPT] = T_OWN_DIALECT,
				     [GOAL_SQLHIST] = T_SQLHIST_DIALECT,
				     [GOAL_ITEM] = T_ONE_ITEM };
	int token;

	if (parser->diag->failure)
		return T_SQL_YYerror;
	token = parser->given_count ? next_token(value, parser) : goals[parser->goal];
	*span = parser->token.span;
	parser->given[1] = parser->given[0];
	parser->given[0] = token;
	parser->given_count++;
	return token;
}
