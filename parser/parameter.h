/* parser/parameter.h - the values of $names, and how SET and a caller write them. */
#ifndef PARSER_PARAMETER_H
#define PARSER_PARAMETER_H

#include "parser/parse.h"

struct sql_parameter {
	const char *name; /* with its $; its case does not matter */
	struct value value;
	bool has_unit;
	const char *spelling; /* the text itself, or the number as it was written */
};

struct parameters {
	struct sql_parameter *items;
	size_t count, capacity;
};

/* NULL if there is none of that name. */
struct sql_parameter *parameter_named(struct parameters parameters, const char *name);

/* Adds a copy, in place of the one of its name. */
void parameters_set(struct arena *arena, struct parameters *parameters,
		    struct sql_parameter parameter);

/* Whether SQL can write this name, and it is not one of those that histql gives a value. */
bool is_parameter_name(struct arena *arena, const char *name);

/* A number or a duration if all of `text` reads as one, and else that text. */
struct sql_parameter parameter_read(struct arena *arena, const char *name, const char *text);
struct sql_parameter parameter_of_text(const char *name, const char *text);

/* What a SET statement says. False unless its value is a literal, perhaps after a minus. */
bool parameter_of_statement(struct arena *arena, const struct statement *statement,
			    struct sql_parameter *parameter);

/* Adds the SET statement that gives the same value, with its semicolon and a space. */
void parameter_write(struct buffer *out, const struct sql_parameter *parameter);

/* Adds those that `text` reads and `used` lacks, with no values; MOST_PARAMETERS in all. */
void parameters_find(struct arena *arena, struct text text, struct parameters *used);

#endif
