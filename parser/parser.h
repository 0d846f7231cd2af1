/* parser/parser.h - what the grammar shares with its helpers. */
#ifndef PARSER_PARSER_H
#define PARSER_PARSER_H

#include "lexer/lexer.h"
#include "parser/limits.h"
#include "parser/parse.h"
#include "parser/syntax.h"

enum {
	LOOKAHEAD = 2 /* tokens after a word that may decide whether it is a keyword */
};

/* What the grammar is to read. */
enum goal {
	GOAL_SCRIPT,
	GOAL_SQLHIST,
	GOAL_ITEM, /* for syntax_reread() */
};

struct parser {
	struct arena *arena;
	struct diag *diag;
	struct lexer lexer;
	struct statements *statements;
	enum goal goal;
	struct syntax_item item;      /* the result for GOAL_ITEM */
	struct token token, previous; /* the last two that the grammar was given */
	int given[2]; /* their numbers in the grammar, the latest first; 0 at the start */
	size_t given_count;
	bool sets_option; /* the statement is SET, and not of a parameter */
	struct token ahead[LOOKAHEAD];
	size_t ahead_count;
	struct diag lexer_diag; /* an error ahead waits here for its turn */
	uint32_t gap_start;	/* where the last semicolon ends */
};

union SQL_YYSTYPE;

/* tokens.c: the grammar's number for the next token. */
int sql_yylex(union SQL_YYSTYPE *value, struct span *span, struct parser *parser);

/* interval.c: the duration that `INTERVAL text [unit]` stands for. */
struct syntax *syntax_interval(struct parser *parser, struct span span, const char *text);
bool is_interval_unit(const char *word);

/* comments.c: see `struct statement`. `gap` holds no token. */
const char *leading_comment(struct arena *arena, struct text source, struct span gap);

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
struct syntax *syntax_or(struct parser *parser, struct span span, struct syntax *a, bool pipes,
			 struct syntax *b);
struct syntax *syntax_subquery(struct parser *parser, enum syntax_kind kind, struct span span,
			       struct syntax *subject, const struct syntax_select *select);
struct syntax *syntax_in(struct parser *parser, struct span span, struct syntax *subject,
			 struct syntaxes list);
struct syntax_select *syntax_select_all(struct parser *parser, const struct syntax_table *table);
struct syntax_table *syntax_nested_join(struct parser *parser, struct span span,
					struct syntax_table *first, struct syntax_joins joins);
void syntax_set_from(struct parser *parser, struct syntax_select *select,
		     const struct syntax_table *first, struct syntax_joins joins);
enum syntax_nulls syntax_nulls(struct parser *parser, struct span span, const char *word);
struct span syntax_frame(struct parser *parser, struct span span, const char *word);
struct statement *syntax_describe_type(struct parser *parser, struct span kind_span,
				       const char *kind, struct span span, const char *name);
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
