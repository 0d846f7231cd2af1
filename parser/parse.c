/* parser/parse.c - the ways into the parser. */
#include <string.h>

#include "parser/parser.h"

#include "parser/grammar.h"

enum {
	WIDEST_CHARACTER = 4 /* bytes that an ASCII character takes, in UTF-32 */
};

static bool too_long(struct diag *diag)
{
	return diag_query(diag, NO_SPAN, "the SQL text is longer than %d MiB",
			  MOST_TEXT_BYTES >> 20);
}

bool sql_normalise(struct arena *arena, struct text raw, struct text *text, struct diag *diag)
{
	if (raw.length > (size_t)WIDEST_CHARACTER * MOST_TEXT_BYTES)
		return too_long(diag);
	return text_normalise(arena, raw, text, diag) &&
	       (text->length <= MOST_TEXT_BYTES || too_long(diag));
}

static bool run(struct parser *parser, struct text text)
{
	parser->lexer.arena = parser->arena;
	parser->lexer.diag = &parser->lexer_diag;
	parser->lexer.text = text;
	parser->lexer.dialect = parser->goal == GOAL_SQLHIST ? DIALECT_SQLHIST : DIALECT_HISTQL;
	lexer_start(&parser->lexer);
	return !sql_yyparse(parser) && !parser->diag->failure;
}

static bool parse(struct arena *arena, struct text text, enum goal goal,
		  struct statements *statements, struct diag *diag)
{
	struct parser parser = {
		.arena = arena, .diag = diag, .statements = statements, .goal = goal
	};
	size_t before_nul;

	if (text.length > MOST_TEXT_BYTES)
		return too_long(diag);
	before_nul = text.length ? strnlen(text.bytes, text.length) : 0;
	if (before_nul < text.length)
		return diag_query(diag,
				  (struct span){ (uint32_t)before_nul, (uint32_t)before_nul + 1 },
				  "SQL text cannot hold a NUL byte");
	return run(&parser, text);
}

bool sql_parse(struct arena *arena, struct text text, struct statements *statements,
	       struct diag *diag)
{
	return parse(arena, text, GOAL_SCRIPT, statements, diag);
}

const struct syntax_select *sql_parse_sqlhist(struct arena *arena, struct text text,
					      struct diag *diag)
{
	struct statements statements = { 0 };

	if (!parse(arena, text, GOAL_SQLHIST, &statements, diag) || !statements.count)
		return NULL;
	return statements.items[0].select;
}

const struct syntax_item *syntax_reread(struct arena *arena, struct text source, struct span span)
{
	struct diag diag = { 0 };
	struct parser parser = { .arena = arena, .diag = &diag, .goal = GOAL_ITEM };

	parser.lexer.token.span.end = span.start;
	source.length = span.end;
	return run(&parser, source) ? arena_copy(arena, &parser.item, sizeof(parser.item)) : NULL;
}

bool sql_is_complete(struct arena *arena, struct text text)
{
	struct diag diag = { 0 };
	struct lexer lexer = { .arena = arena, .diag = &diag, .text = text };
	bool complete = true;

	/* More lines would not mend an error, so let the parser report it now. */
	if (text.length > MOST_TEXT_BYTES)
		return true;
	lexer_start(&lexer);
	for (struct token token = lexer_next(&lexer); token.kind != TOKEN_END;
	     token = lexer_next(&lexer)) {
		if (token.kind == TOKEN_ERROR)
			return !lexer.ended_early;
		complete = token.kind == TOKEN_SYMBOL && *token.text == ';';
	}
	return complete;
}
