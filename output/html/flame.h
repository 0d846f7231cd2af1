/* output/html/flame.h - the tree of all rows' stacks, which the page's script draws. */
#ifndef OUTPUT_HTML_FLAME_H
#define OUTPUT_HTML_FLAME_H

#include "output/writer.h"

/* Set `weight` and zero the rest. */
struct flame {
	const struct column *weight;
	struct flame_node *nodes; /* each after its parent */
	double total;
	bool is_full, has_bad_weight;
};

/* The column by which a flame graph's frames are wide, or NULL if the result makes none. */
const struct column *flame_weight(const struct output *output);

void flame_add_row(struct flame *flame, struct output *output);

/* Also notes what had no room. False if there is nothing to draw. */
bool flame_write(struct flame *flame, struct output *output, struct buffer *out);
void flame_free(struct flame *flame);

#endif
