#include "output/human/call_tree.h"

#include <inttypes.h>
#include <string.h>

#include "output/human/readable.h"

enum {
	DEEPEST_INDENT = 128
};

static const struct column *column_named(const struct output *output, const char *name,
					 enum histql_type type)
{
	LIST_EACH(column, output->columns)
		if (column->type == type && !strcmp(column->name, name))
			return column;
	return NULL;
}

struct call_tree call_tree_of(const struct output *output)
{
	struct call_tree tree = { .depth = column_named(output, "depth", HISTQL_SIGNED) };

	tree.function = tree.depth ? column_named(output, "func", HISTQL_TEXT) : NULL;
	tree.result = tree.function ? column_named(output, "retval", HISTQL_SIGNED) : NULL;
	return tree;
}

static int64_t number_in(const struct output *output, const struct column *column)
{
	return (int64_t)histql_value_unsigned(output->statement, column->index);
}

/* The functions of a tree return all sorts of things, and a pointer is no amount. */
void call_tree_value(const struct call_tree *tree, const struct output *output,
		     const struct column *column, struct buffer *out)
{
	int64_t depth = column == tree->function ? number_in(output, tree->depth) : 0;

	if (depth > 0)
		buffer_printf(out, "%*s",
			      2 * (int)(depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT), "");
	if (column == tree->result && number_in(output, column) < INT32_MIN)
		buffer_printf(out, "0x%" PRIx64, (uint64_t)number_in(output, column));
	else
		readable_value(output, column, out);
}
