/* parser/parser.h - what the grammar shares with its helpers. */
#ifndef PARSER_PARSER_H
#define PARSER_PARSER_H

#include "lexer/lexer.h"
#include "parser/limits.h"
#include "parser/parse.h"
#include "parser/syntax.h"

struct parser {
	struct arena *arena;
	struct diag *diag;
	struct lexer lexer;
	struct statements *statements;
	bool started;		      /* the grammar has been told the dialect */
	struct token token, previous; /* the last two that were read */
};

union SQL_YYSTYPE;

/* tokens.c: the grammar's number for the next token. */
int sql_yylex(union SQL_YYSTYPE *value, struct span *span, struct parser *parser);

/* mistakes.c: `names` holds the grammar's names of all the tokens that could have come. */
void report_mistake(struct parser *parser, const char *const *names, size_t count);

/* syntax.c. A mistake that these find fills `diag`, and the parse ends at the next token. */
struct syntax *syntax_new(struct parser *parser, enum syntax_kind kind, struct span span,
			  struct syntax *a, struct syntax *b);
struct syntax *syntax_add(struct parser *parser, struct syntax *node, struct syntax *arg);
struct syntax *syntax_add_all(struct parser *parser, struct syntax *node, struct syntaxes args);
void syntax_contains(struct parser *parser, struct syntax *node, const struct syntax *part);
struct syntax *syntax_chain(struct parser *parser, enum syntax_kind kind, struct span span,
			    struct syntax *a, struct syntax *b);
struct syntax *syntax_negated_if(struct parser *parser, bool negated, struct syntax *node);
struct syntax *syntax_literal(struct parser *parser, struct span span, struct value literal);
struct syntax *syntax_name(struct parser *parser, struct span span, const char *system,
			   const char *table, const char *name);
struct syntaxes syntax_list(struct parser *parser, struct syntaxes list, struct syntax *item);
struct syntax_table *syntax_table(struct parser *parser, struct span span, const char *system,
				  const char *name);
struct syntax *syntax_call(struct parser *parser, struct span span, const char *name,
			   struct syntaxes args, struct syntax_call *call);
struct statement *syntax_statement(struct parser *parser, enum statement_kind kind,
				   const char *name, struct span name_span);
struct syntax_capture *syntax_capture(struct parser *parser, struct span span,
				      struct syntaxes patterns, const struct syntax *moment);

#endif
