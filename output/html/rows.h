/* output/html/rows.h - a result's rows as a table, with all columns but the histograms. */
#ifndef OUTPUT_HTML_ROWS_H
#define OUTPUT_HTML_ROWS_H

#include "output/human/call_tree.h"

/* Set `tree` and zero the rest. */
struct rows {
	struct call_tree tree;
	struct buffer markup;
	uint64_t shown, count;
};

void rows_add(struct rows *rows, struct output *output);

/* Also notes the rows that had no room. */
void rows_write(const struct rows *rows, struct output *output, struct buffer *out);

#endif
