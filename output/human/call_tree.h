/* output/human/call_tree.h - the rows of graph() for people: `func` is indented by `depth`. */
#ifndef OUTPUT_HUMAN_CALL_TREE_H
#define OUTPUT_HUMAN_CALL_TREE_H

#include "output/writer.h"

/* `function` and `result` are NULL where the result is no call tree. */
struct call_tree {
	const struct column *function, *depth, *result;
};

struct call_tree call_tree_of(const struct output *output);

/* As readable_value(). */
void call_tree_value(const struct call_tree *tree, const struct output *output,
		     const struct column *column, struct buffer *out);

#endif
