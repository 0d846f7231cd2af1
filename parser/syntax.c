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
	if (a->kind != kind || (a->bracketed && parser->goal == GOAL_SQLHIST))
		return syntax_new(parser, kind, span, a, b);
	a->span = span;
	a->bracketed = false;
	return syntax_add(parser, a, b);
}

/* || may turn out to concatenate, so brackets matter where they keep it apart from OR. */
struct syntax *syntax_or(struct parser *parser, struct span span, struct syntax *a, bool pipes,
			 struct syntax *b)
{
	bool apart = a->bracketed && (pipes ? a->has_or : a->has_pipes);
	struct syntax *node = apart ? syntax_new(parser, SYNTAX_OR, span, a, b)
				    : syntax_chain(parser, SYNTAX_OR, span, a, b);

	node->has_pipes |= pipes;
	node->has_or |= !pipes;
	return node;
}

struct syntax *syntax_subquery(struct parser *parser, enum syntax_kind kind, struct span span,
			       struct syntax *subject, const struct syntax_select *select)
{
	struct syntax *node = syntax_new(parser, kind, span, subject, NULL);

	node->select = select;
	return node;
}

/* As in SQLite and PostgreSQL, a second pair of brackets does not make a subquery one value. */
struct syntax *syntax_in(struct parser *parser, struct span span, struct syntax *subject,
			 struct syntaxes list)
{
	if (list.count == 1 && list.items[0]->kind == SYNTAX_SUBQUERY)
		return syntax_subquery(parser, SYNTAX_IN_SELECT, span, subject,
				       list.items[0]->select);
	return syntax_add_all(parser, syntax_new(parser, SYNTAX_IN, span, subject, NULL), list);
}

struct syntax_select *syntax_select_all(struct parser *parser, const struct syntax_table *table)
{
	struct syntax_select *select = NEW(parser->arena, struct syntax_select);
	struct syntax *star = syntax_name(parser, table->span, NULL, NULL, NULL);

	select->span = table->span;
	select->from = table;
	LIST_PUSH(parser->arena, select->items, (struct syntax_item){ star, NULL, table->span });
	return select;
}

/* Joins act from left to right, so brackets around the first ones say nothing. */
static void unbracket(struct parser *parser, const struct syntax_table **first,
		      struct syntax_joins *joins)
{
	struct syntax_joins all = (*first)->joins;

	if (!(*first)->first || (*first)->alias)
		return;
	LIST_EACH(join, *joins)
		LIST_PUSH(parser->arena, all, *join);
	*joins = all;
	*first = (*first)->first;
}

struct syntax_table *syntax_nested_join(struct parser *parser, struct span span,
					struct syntax_table *first, struct syntax_joins joins)
{
	struct syntax_table *table;

	if (!joins.count)
		return first;
	table = syntax_table(parser, span, NULL, NULL);
	table->first = first;
	table->joins = joins;
	unbracket(parser, &table->first, &table->joins);
	return table;
}

void syntax_set_from(struct parser *parser, struct syntax_select *select,
		     const struct syntax_table *first, struct syntax_joins joins)
{
	select->from = first;
	select->joins = joins;
	unbracket(parser, &select->from, &select->joins);
}

enum syntax_nulls syntax_nulls(struct parser *parser, struct span span, const char *word)
{
	if (!strcasecmp(word, "FIRST"))
		return SYNTAX_NULLS_FIRST;
	if (strcasecmp(word, "LAST") != 0)
		diag_query(parser->diag, span, "NULLS takes FIRST or LAST");
	return SYNTAX_NULLS_LAST;
}

struct span syntax_frame(struct parser *parser, struct span span, const char *word)
{
	if (strcasecmp(word, "ROWS") != 0 && strcasecmp(word, "RANGE") != 0 &&
	    strcasecmp(word, "GROUPS") != 0)
		diag_query(parser->diag, span, "a window takes PARTITION BY and then ORDER BY");
	return span;
}

struct statement *syntax_describe_type(struct parser *parser, struct span kind_span,
				       const char *kind, struct span span, const char *name)
{
	static const char *const kinds[] = { "struct", "union", "enum" };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (!strcasecmp(kinds[i], kind))
			return syntax_statement(
				parser, STATEMENT_DESCRIBE_TYPE,
				arena_printf(parser->arena, "%s %s", kinds[i], name), span);
	diag_query(parser->diag, (struct span){ kind_span.start, span.end },
		   "DESCRIBE takes one table, or a type such as struct file");
	return syntax_statement(parser, STATEMENT_DESCRIBE_TYPE, name, span);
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
	LIST_EACH(key, call->order)
		syntax_contains(parser, node, *key);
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
	const struct syntax_item *reread =
		call && call->all ? syntax_reread(parser->arena, parser->lexer.text, moment->span)
				  : NULL;

	*capture = (struct syntax_capture){ .span = span, .patterns = patterns };
	if (call && !strcasecmp(moment->name, "max") && moment->args.count == 1 &&
	    !call->distinct && !call->filter && !call->within && !call->has_window)
		capture->maximum = (reread ? reread->value : moment)->args.items[0];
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
