/* tests/sql/outcome.h - all that parsing and binding make of a script, as text to compare. */
#ifndef TESTS_SQL_OUTCOME_H
#define TESTS_SQL_OUTCOME_H

#include "binder/bind.h"

/* The saved schema of Linux 6.12. Exits if it cannot be read. */
struct catalog *open_test_schema(void);

/*
 * Adds each query's tree and columns, each listing's rows, and the first error with the text that
 * it underlines. Views last to the end of the script. Returns whether there was no error.
 */
bool describe_script(struct text raw, struct bind_options options, struct buffer *out);

#endif
