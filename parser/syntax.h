/* parser/syntax.h - a SELECT as it was written, with nothing looked up. */
#ifndef PARSER_SYNTAX_H
#define PARSER_SYNTAX_H

#include "base/diag.h"
#include "base/value.h"

enum syntax_kind {
	SYNTAX_LITERAL,	  /* `name` spells a number */
	SYNTAX_NAME,	  /* [[`system`.]`table`.]`name` */
	SYNTAX_STAR,	  /* [`table`.]* */
	SYNTAX_MEMBER,	  /* argument->`name` */
	SYNTAX_FIELD,	  /* argument.`name`, where the argument is not a bare name */
	SYNTAX_ELEMENT,	  /* argument[argument] */
	SYNTAX_CALL,	  /* `name`(arguments) */
	SYNTAX_CAST,	  /* CAST(argument AS `name`), and sqlhist's BUCKETS=argument */
	SYNTAX_CASE,	  /* condition, result, ..., and perhaps an ELSE; with `subject`, values */
	SYNTAX_SUBQUERY,  /* (`select`) */
	SYNTAX_EXISTS,	  /* EXISTS (`select`) */
	SYNTAX_IN_SELECT, /* argument IN (`select`) */

	SYNTAX_OR,  /* of two or more; see `has_or` */
	SYNTAX_AND, /* the same */
	SYNTAX_NOT,
	SYNTAX_IS_NULL,
	SYNTAX_IS, /* also IS NOT DISTINCT FROM */
	SYNTAX_IN,
	SYNTAX_BETWEEN,
	SYNTAX_LIKE,  /* text, pattern, and perhaps what follows ESCAPE */
	SYNTAX_ILIKE, /* the same */
	SYNTAX_GLOB,
	SYNTAX_REGEXP,
	SYNTAX_EQUAL,
	SYNTAX_NOT_EQUAL,
	SYNTAX_LESS,
	SYNTAX_LESS_EQUAL,
	SYNTAX_GREATER,
	SYNTAX_GREATER_EQUAL,
	SYNTAX_BIT_AND,
	SYNTAX_BIT_OR,
	SYNTAX_SHIFT_LEFT,
	SYNTAX_SHIFT_RIGHT,
	SYNTAX_ADD,
	SYNTAX_SUBTRACT,
	SYNTAX_MULTIPLY,
	SYNTAX_DIVIDE,
	SYNTAX_REMAINDER,
	SYNTAX_NEGATE,
};

/* Of a key of ORDER BY. */
enum syntax_nulls {
	SYNTAX_NULLS_UNSAID,
	SYNTAX_NULLS_FIRST,
	SYNTAX_NULLS_LAST,
};

struct syntax;
struct syntax_select;

struct syntaxes {
	struct syntax **items;
	size_t count, capacity;
};

/* What may follow the arguments of a call. */
struct syntax_call {
	bool distinct;
	bool all; /* ALL came first, which may yet be a column: see syntax_reread() */
	const struct syntax *filter;
	const struct syntax *within; /* WITHIN GROUP (ORDER BY ...) */
	bool has_window;
	struct syntaxes partition, order;
	struct span frame; /* ROWS, RANGE or GROUPS and what follows; or NO_SPAN */
};

struct syntax {
	enum syntax_kind kind;
	struct span span;
	unsigned depth;
	struct syntaxes args;
	const char *system, *table, *name;
	struct value literal;
	bool has_unit;	 /* the literal is a duration */
	bool descending; /* in ORDER BY */
	enum syntax_nulls nulls;
	bool bracketed;
	bool has_or, has_pipes; /* which of OR and || stand between the operands */
	unsigned stars; /* after the type of a CAST, whose words have one space between them */
	const struct syntax *subject;
	const struct syntax_select *select;
	struct syntax_call *call;
};

struct syntax_item {
	const struct syntax *value;
	const char *alias;
	struct span span; /* of the value, with its brackets */
};

struct syntax_join;

struct syntax_joins {
	struct syntax_join *items;
	size_t count, capacity;
};

/* A name, a function of strings, a subquery, or joins in brackets. */
struct syntax_table {
	struct span span;
	const char *system, *name, *alias;
	struct syntaxes columns; /* names, after the alias */
	bool is_function;
	bool is_string; /* `name` was a string or ended in *, and so may be a pattern of events */
	struct syntaxes args;
	const struct syntax_select *select;
	const struct syntax_table *first; /* (`first` `joins`) */
	struct syntax_joins joins;
};

/* With a comma or CROSS, and sometimes with JOIN, there is neither `on` nor `using`. */
struct syntax_join {
	struct span span;
	bool left, right; /* FULL is both */
	bool natural, asof;
	const struct syntax_table *table, *unless;
	const struct syntax *on, *unless_on;
	struct syntaxes using;
};

struct syntax_with {
	const char *name;
	struct span span;
	const struct syntax_select *select;
	struct syntaxes columns; /* names */
};

struct syntax_capture {
	struct span span;
	struct syntaxes patterns;
	const struct syntax *maximum; /* NULL for ON FIRST */
};

struct syntax_withs {
	struct syntax_with *items;
	size_t count, capacity;
};

struct syntax_items {
	struct syntax_item *items;
	size_t count, capacity;
};

struct syntax_row {
	struct span span;
	struct syntaxes values;
};

struct syntax_rows {
	struct syntax_row *items;
	size_t count, capacity;
};

enum syntax_set_operator {
	SYNTAX_UNION,
	SYNTAX_INTERSECT,
	SYNTAX_EXCEPT,
};

/* Set operations act from left to right. The first operand has only `select`. */
struct syntax_operand {
	struct span span; /* of the operator */
	enum syntax_set_operator op;
	bool all;
	const struct syntax_select *select;
};

struct syntax_operands {
	struct syntax_operand *items;
	size_t count, capacity;
};

/* It has either `items`, `rows` or `operands`. The clauses from `order` on go with each. */
struct syntax_select {
	struct span span;
	struct syntax_withs with;
	struct syntax_rows rows;	 /* VALUES */
	struct syntax_operands operands; /* two or more */
	bool distinct;
	struct span all; /* of ALL, which may yet be a column: see syntax_reread() */
	struct syntax_items items;
	const struct syntax_table *from; /* or NULL */
	struct syntax_joins joins;
	const struct syntax *where, *having;
	struct syntaxes group, order;
	const struct syntax *limit, *offset;
	const struct syntax_capture *capture;
};

/*
 * In `SELECT all - 1`, `SELECT all x` and `max(all - 1)`, the word is a column if there is one of
 * that name. This parses the item or call in `span` in that way; NULL if it cannot be read so.
 */
const struct syntax_item *syntax_reread(struct arena *arena, struct text source, struct span span);

/* The text of `span` on one line: what lies between tokens, unless it is spaces, becomes one. */
const char *syntax_spelling(struct arena *arena, struct text source, struct span span);

#endif
