#include "parser/parameter.h"

#include <string.h>
#include <strings.h>

#include "parser/parser.h"

struct sql_parameter *parameter_named(struct parameters parameters, const char *name)
{
	for (size_t i = 0; i < parameters.count; i++)
		if (!strcasecmp(parameters.items[i].name, name))
			return &parameters.items[i];
	return NULL;
}

void parameters_set(struct arena *arena, struct parameters *parameters,
		    struct sql_parameter parameter)
{
	struct sql_parameter *earlier = parameter_named(*parameters, parameter.name);

	parameter.name = arena_text(arena, parameter.name, strlen(parameter.name));
	parameter.spelling = arena_text(arena, parameter.spelling, strlen(parameter.spelling));
	if (parameter.value.type == TYPE_TEXT)
		parameter.value.text = text_of(parameter.spelling);
	if (earlier)
		*earlier = parameter;
	else
		LIST_PUSH(arena, *parameters, parameter);
}

/* The token that is all of `text`; else one of the kind TOKEN_ERROR. */
static struct token only_token(struct arena *arena, const char *text)
{
	struct diag diag = { 0 };
	struct lexer lexer = { .arena = arena, .diag = &diag, .text = text_of(text) };
	struct token token = { .kind = TOKEN_ERROR };

	if (lexer.text.length > MOST_TEXT_BYTES)
		return token;
	lexer_start(&lexer);
	token = lexer_next(&lexer);
	if (token.span.start || token.span.end != lexer.text.length)
		token.kind = TOKEN_ERROR;
	return token;
}

static bool names_parameter(const struct token *token)
{
	return token->kind == TOKEN_WORD && token->text[0] == '$' &&
	       strcasecmp(token->text, "$target") != 0 && strcasecmp(token->text, "$time") != 0;
}

bool is_parameter_name(struct arena *arena, const char *name)
{
	struct token token = only_token(arena, name);

	return names_parameter(&token);
}

struct sql_parameter parameter_of_text(const char *name, const char *text)
{
	return (struct sql_parameter){ name, value_text(text, strlen(text)), false, text };
}

struct sql_parameter parameter_read(struct arena *arena, const char *name, const char *text)
{
	bool negative = *text == '-';
	struct token token = only_token(arena, text + (negative || *text == '+'));
	struct value number = token.number;

	if (token.kind != TOKEN_NUMBER)
		return parameter_of_text(name, text);
	if (negative && number.type == TYPE_REAL)
		number.real = -number.real;
	else if (negative)
		number = value_integer(TYPE_SIGNED, -number.bits);
	return (struct sql_parameter){ name, number, token.has_unit, text };
}

bool parameter_of_statement(struct arena *arena, const struct statement *statement,
			    struct sql_parameter *parameter)
{
	const struct syntax *node = statement->value;
	bool negative = node->kind == SYNTAX_NEGATE;
	const char *name = statement->name;

	if (node->kind == SYNTAX_NAME && !node->table &&
	    (!strcasecmp(node->name, "TRUE") || !strcasecmp(node->name, "FALSE"))) {
		*parameter =
			parameter_read(arena, name, strcasecmp(node->name, "TRUE") ? "0" : "1");
		return true;
	}
	node = negative ? node->args.items[0] : node;
	if (node->kind != SYNTAX_LITERAL)
		return false;
	if (node->literal.type == TYPE_NULL) {
		*parameter = (struct sql_parameter){ name, VALUE_NULL, false, "NULL" };
		return true;
	}
	if (node->literal.type == TYPE_TEXT) {
		*parameter = parameter_of_text(name, node->literal.text.bytes);
		return !negative;
	}
	*parameter = parameter_read(arena, name,
				    arena_printf(arena, "%s%s", negative ? "-" : "", node->name));
	return true;
}

void parameter_write(struct buffer *out, const struct sql_parameter *parameter)
{
	const char *quote = parameter->value.type == TYPE_TEXT ? "'" : "";

	buffer_printf(out, "SET %s = %s", parameter->name, quote);
	for (const char *byte = parameter->spelling; *byte; byte++) {
		if (*byte == '\'')
			buffer_putc(out, '\'');
		buffer_putc(out, *byte);
	}
	buffer_printf(out, "%s; ", quote);
}

void parameters_find(struct arena *arena, struct text text, struct parameters *used)
{
	struct diag diag = { 0 };
	struct lexer lexer = { .arena = arena, .diag = &diag, .text = text };
	bool starts = true, is_set = false;

	if (!memchr(text.bytes, '$', text.length))
		return;
	lexer_start(&lexer);
	for (struct token token = lexer_next(&lexer);
	     token.kind != TOKEN_END && token.kind != TOKEN_ERROR && used->count < MOST_PARAMETERS;
	     token = lexer_next(&lexer)) {
		if (!is_set && names_parameter(&token) && !parameter_named(*used, token.text))
			LIST_PUSH(arena, *used, (struct sql_parameter){ .name = token.text });
		is_set = starts && token.kind == TOKEN_WORD && !strcasecmp(token.text, "SET");
		starts = token.kind == TOKEN_SYMBOL && *token.text == ';';
	}
}

const struct statement *sql_parse_view(struct arena *arena, struct text text, struct diag *diag)
{
	struct parameters *fixed = NEW(arena, struct parameters);
	struct statements statements = { 0 };

	if (!sql_parse(arena, text, &statements, diag))
		return NULL;
	for (size_t i = 0; i < statements.count; i++) {
		struct statement *statement = &statements.items[i];
		struct sql_parameter parameter;

		if (statement->kind == STATEMENT_SELECT && i + 1 == statements.count) {
			statement->fixed = i ? fixed : NULL;
			return statement;
		}
		if (statement->kind != STATEMENT_SET || i == MOST_PARAMETERS ||
		    !parameter_of_statement(arena, statement, &parameter))
			break;
		parameters_set(arena, fixed, parameter);
	}
	diag_query(diag, NO_SPAN, "the definition is not one SELECT");
	return NULL;
}
