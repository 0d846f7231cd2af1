/* parser/syntax.h - a SELECT as it was written, with nothing looked up. */
#ifndef PARSER_SYNTAX_H
#define PARSER_SYNTAX_H

#include "base/diag.h"
#include "base/value.h"

enum syntax_kind {
	SYNTAX_LITERAL,
	SYNTAX_NAME,	/* [[`system`.]`table`.]`name` */
	SYNTAX_STAR,	/* [`table`.]* */
	SYNTAX_MEMBER,	/* argument->`name` */
	SYNTAX_ELEMENT, /* argument[argument] */
	SYNTAX_CALL,	/* `name`(arguments) */
	SYNTAX_CAST,	/* CAST(argument AS `name`), and sqlhist's BUCKETS=argument */
	SYNTAX_CASE,	/* condition, result, ..., and perhaps an ELSE; with `subject`, values */

	SYNTAX_OR,  /* of two or more */
	SYNTAX_AND, /* the same */
	SYNTAX_NOT,
	SYNTAX_IS_NULL,
	SYNTAX_IN,
	SYNTAX_BETWEEN,
	SYNTAX_LIKE,
	SYNTAX_GLOB,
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

struct syntax;

struct syntaxes {
	struct syntax **items;
	size_t count, capacity;
};

/* What may follow the arguments of a call. */
struct syntax_call {
	bool distinct;
	const struct syntax *filter;
	const struct syntax *within; /* WITHIN GROUP (ORDER BY ...) */
	bool has_window;
	struct syntaxes partition;
	const struct syntax *window_order;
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
	bool bracketed;	 /* known only in the sqlhist dialect */
	const struct syntax *subject;
	struct syntax_call *call;
};

struct syntax_item {
	const struct syntax *value;
	const char *alias;
	struct span span; /* of the value, with its brackets */
};

struct syntax_select;

/* A name, a function of strings, or a subquery. */
struct syntax_table {
	struct span span;
	const char *system, *name, *alias;
	bool is_function;
	struct syntaxes args;
	const struct syntax_select *select;
};

struct syntax_join {
	struct span span;
	bool left;
	const struct syntax_table *table, *unless;
	const struct syntax *on, *unless_on;
	struct syntaxes using;
};

struct syntax_with {
	const char *name;
	struct span span;
	const struct syntax_select *select;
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

struct syntax_joins {
	struct syntax_join *items;
	size_t count, capacity;
};

struct syntax_select {
	struct span span;
	struct syntax_withs with;
	bool distinct;
	struct syntax_items items;
	const struct syntax_table *from;
	struct syntax_joins joins;
	const struct syntax *where, *having, *limit;
	struct syntaxes group, order;
	const struct syntax_capture *capture;
};

/* The text of `span` on one line: what lies between tokens, unless it is spaces, becomes one. */
const char *syntax_spelling(struct arena *arena, struct text source, struct span span);

#endif
