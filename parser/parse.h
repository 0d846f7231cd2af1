/* parser/parse.h - SQL text to statements. Needs an arena with `exhausted` set. */
#ifndef PARSER_PARSE_H
#define PARSER_PARSE_H

#include "base/diag.h"
#include "base/value.h"

enum statement_kind {
	STATEMENT_SELECT,
	STATEMENT_SHOW_TABLES,
	STATEMENT_SHOW_VIEWS,
	STATEMENT_SHOW_FUNCTIONS,
	STATEMENT_SHOW_PROBES,
	STATEMENT_DESCRIBE,
	STATEMENT_DESCRIBE_TYPE,
	STATEMENT_CREATE_VIEW,
	STATEMENT_DROP_VIEW,
	STATEMENT_SET,
};

struct parameters;
struct syntax;
struct syntax_select;
struct syntax_table;

struct statement {
	enum statement_kind kind;
	struct span span;    /* without the semicolon */
	struct text source;  /* all of the parsed text, which the spans count in */
	const char *comment; /* the last block of comments before it, on one line; or NULL */
	bool explain;
	bool materialized; /* CREATE and DROP */
	bool if_exists;	   /* DROP */
	/* Of the view; SHOW's pattern, if it has one; "struct file"; an option; "$parameter". */
	const char *name;
	struct span name_span;
	struct span column_names; /* of a view, in their brackets; `select` has them already */
	const struct syntax_select *select;
	const struct syntax_table *table; /* DESCRIBE */
	const struct syntax *value;	  /* SET */
	const struct parameters *fixed;	  /* of a view that has its values for good; or NULL */
};

struct statements {
	struct statement *items;
	size_t count, capacity;
};

/*
 * The text as UTF-8 with no byte-order mark, in the arena and with a NUL after it. Parse this,
 * and show errors in it, even one from this call. Text that is far too long leaves it unset.
 */
bool sql_normalise(struct arena *arena, struct text raw, struct text *text, struct diag *diag);

/* Adds each statement that is not empty. `text` must last as long as they do. */
bool sql_parse(struct arena *arena, struct text text, struct statements *statements,
	       struct diag *diag);

/* The SELECT of a view, with the SETs before it as `fixed`; NULL, with `diag` filled, if wrong. */
const struct statement *sql_parse_view(struct arena *arena, struct text text, struct diag *diag);

/* The one statement of the sqlhist dialect; NULL, with `diag` filled, if it is wrong. */
const struct syntax_select *sql_parse_sqlhist(struct arena *arena, struct text text,
					      struct diag *diag);

/* For a shell: whether the text is blank, or ends with a semicolon outside strings and comments. */
bool sql_is_complete(struct arena *arena, struct text text);

/* Keyword number `index`, in capitals; NULL past the last. */
const char *sql_keyword(size_t index);

#endif
