/* parser/limits.h - how large a query may be. The manual states each of these. */
#ifndef PARSER_LIMITS_H
#define PARSER_LIMITS_H

/* Terms, depths and tables count with aliases, WITH names and views written out. */
enum {
	MOST_TEXT_BYTES = 1 << 20,
	MOST_PATTERN_BYTES = 4 << 10,
	MOST_EXPRESSION_DEPTH = 500,
	MOST_TERMS = 100000, /* operators and operands in one statement */
	MOST_SELECT_DEPTH = 32,
	MOST_TABLES = 64,
	MOST_MATCHED_EVENTS = 4096, /* a pattern of them is one table */
	MOST_NAME_PATTERN_BYTES = 255,
	MOST_JOINS = 1000,   /* ordinary ones, with subqueries and set operations */
	MOST_COLUMNS = 1000, /* also keys, aggregates, lags and WITH names of one SELECT */
	MOST_SESSION_VIEWS = 1000,
	MOST_PARAMETERS = 1000,
};

#endif
