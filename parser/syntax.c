/* parser/syntax.c - builds the nodes of the syntax tree. */
#include <string.h>
#include <strings.h>

#include "parser/parser.h"

void syntax_contains(struct parser *parser, struct syntax *node, const struct syntax *part)
{
	if (!part || part->depth < node->depth)
		return;
	node->depth = part->depth + 1;
	if (node->depth > MOST_EXPRESSION_DEPTH)
		diag_query(parser->diag, parser->previous.span,
			   "this expression is more than %d levels deep", MOST_EXPRESSION_DEPTH);
}

struct syntax *syntax_add(struct parser *parser, struct syntax *node, struct syntax *arg)
{
	if (arg)
		LIST_PUSH(parser->arena, node->args, arg);
	syntax_contains(parser, node, arg);
	return node;
}

struct syntax *syntax_add_all(struct parser *parser, struct syntax *node, struct syntaxes args)
{
	LIST_EACH(arg, args)
		syntax_add(parser, node, *arg);
	return node;
}

struct syntax *syntax_new(struct parser *parser, enum syntax_kind kind, struct span span,
			  struct syntax *a, struct syntax *b)
{
	struct syntax *node = NEW(parser->arena, struct syntax);

	node->kind = kind;
	node->span = span;
	return syntax_add(parser, syntax_add(parser, node, a), b);
}

/* A long chain of AND or OR is one wide node, and so meets no limit on depth. */
struct syntax *syntax_chain(struct parser *parser, enum syntax_kind kind, struct span span,
			    struct syntax *a, struct syntax *b)
{
	if (a->kind != kind || a->bracketed)
		return syntax_new(parser, kind, span, a, b);
	a->span = span;
	return syntax_add(parser, a, b);
}

struct syntax *syntax_negated_if(struct parser *parser, bool negated, struct syntax *node)
{
	return negated ? syntax_new(parser, SYNTAX_NOT, node->span, node, NULL) : node;
}

struct syntax *syntax_literal(struct parser *parser, struct span span, struct value literal)
{
	struct syntax *node = syntax_new(parser, SYNTAX_LITERAL, span, NULL, NULL);

	node->literal = literal;
	return node;
}

struct syntax *syntax_name(struct parser *parser, struct span span, const char *system,
			   const char *table, const char *name)
{
	struct syntax *node =
		syntax_new(parser, name ? SYNTAX_NAME : SYNTAX_STAR, span, NULL, NULL);

	node->system = system;
	node->table = table;
	node->name = name;
	return node;
}

struct syntaxes syntax_list(struct parser *parser, struct syntaxes list, struct syntax *item)
{
	LIST_PUSH(parser->arena, list, item);
	return list;
}

struct syntax_table *syntax_table(struct parser *parser, struct span span, const char *system,
				  const char *name)
{
	struct syntax_table *table = NEW(parser->arena, struct syntax_table);

	*table = (struct syntax_table){ .span = span, .system = system, .name = name };
	return table;
}

struct syntax *syntax_call(struct parser *parser, struct span span, const char *name,
			   struct syntaxes args, struct syntax_call *call)
{
	struct syntax *node = syntax_new(parser, SYNTAX_CALL, span, NULL, NULL);

	node->name = name;
	node->call = call;
	syntax_contains(parser, node, call->filter);
	syntax_contains(parser, node, call->within);
	syntax_contains(parser, node, call->window_order);
	LIST_EACH(key, call->partition)
		syntax_contains(parser, node, *key);
	return syntax_add_all(parser, node, args);
}

struct statement *syntax_statement(struct parser *parser, enum statement_kind kind,
				   const char *name, struct span name_span)
{
	struct statement *statement = NEW(parser->arena, struct statement);

	*statement = (struct statement){ .kind = kind, .name = name, .name_span = name_span };
	return statement;
}

/* FIRST and MAX(x) parse as a name and a call, so that neither needs to be a keyword. */
struct syntax_capture *syntax_capture(struct parser *parser, struct span span,
				      struct syntaxes patterns, const struct syntax *moment)
{
	struct syntax_capture *capture = NEW(parser->arena, struct syntax_capture);
	const struct syntax_call *call = moment->call;

	*capture = (struct syntax_capture){ .span = span, .patterns = patterns };
	if (call && !strcasecmp(moment->name, "max") && moment->args.count == 1 &&
	    !call->distinct && !call->filter && !call->within && !call->has_window)
		capture->maximum = moment->args.items[0];
	else if (moment->kind != SYNTAX_NAME || moment->table ||
		 strcasecmp(moment->name, "first") != 0)
		diag_query(parser->diag, moment->span, "CAPTURE takes ON FIRST or ON MAX(value)");
	return capture;
}

const char *syntax_spelling(struct arena *arena, struct text source, struct span span)
{
	struct diag diag = { 0 };
	const char *bytes = source.bytes + span.start;
	struct lexer lexer = { .arena = arena,
			       .diag = &diag,
			       .text = { bytes, span.end - span.start } };
	struct buffer out = { .arena = arena };
	uint32_t from = 0;

	lexer_start(&lexer);
	for (struct token token = lexer_next(&lexer);
	     token.kind != TOKEN_END && token.kind != TOKEN_ERROR; token = lexer_next(&lexer)) {
		if (from + strspn(bytes + from, " ") < token.span.start) {
			buffer_putc(&out, ' ');
			from = token.span.start;
		}
		buffer_add(&out, bytes + from, token.span.end - from);
		from = token.span.end;
	}
	return buffer_text(&out);
}
