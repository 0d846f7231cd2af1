/* tests/output/fake.h - a statement with made-up rows, in place of the library. */
#ifndef TESTS_OUTPUT_FAKE_H
#define TESTS_OUTPUT_FAKE_H

#include "base/value.h"
#include "output/output.h"

enum {
	FAKE_COLUMNS = 6,
	FAKE_ROWS = 12,
	FAKE_INTERVAL = 1500000000, /* ns */
};

struct fake_column {
	const char *name;
	enum histql_type type;
	enum histql_kind kind;
	unsigned flags;
};

/* The columns end with one that has no name. */
struct histql_statement {
	struct fake_column columns[FAKE_COLUMNS + 1];
	size_t row_count;
	struct value rows[FAKE_ROWS][FAKE_COLUMNS];
	unsigned flags;
	uint64_t lost;
	size_t row, result; /* the current ones */
};

/* Writes all rows: once, or with HISTQL_HAS_INTERVALS twice. False as soon as a call fails. */
bool fake_write(struct histql_statement statement, FILE *stream, struct output_options options);

#endif
