#include "planner/cut.h"

static bool handles_single_events(const struct node *node)
{
	while (node->kind == NODE_FILTER || node->kind == NODE_PROJECT)
		node = node->input;
	return node->kind == NODE_SCAN || node->kind == NODE_PAIR;
}

/* `wanted` is NULL for all of the node's columns. */
static bool *needed_below(struct arena *arena, struct node *node, const bool *wanted)
{
	bool *needed = NEW_ARRAY(arena, bool, node->input->width + 1);
	struct expr_slots slots = node_exprs(arena, node, 0);

	LIST_EACH(slot, slots)
		expr_mark_columns(**slot, needed);
	if (node->kind == NODE_PROJECT || node->kind == NODE_AGGREGATE)
		return needed;
	for (size_t i = 0; i < node->input->width; i++)
		needed[i] |= !wanted || wanted[i] || node->kind == NODE_DISTINCT;
	return needed;
}

struct cut cut_find(struct arena *arena, struct node **root)
{
	struct cut cut = { .body = root };

	while ((*cut.body)->input && !handles_single_events(*cut.body)) {
		struct node *node = *cut.body;

		cut.needed = needed_below(arena, node, cut.needed);
		cut.body = &node->input;
		if (node->kind == NODE_AGGREGATE && handles_single_events(node->input)) {
			/* What lies higher works on groups, however many events there are. */
			cut.aggregate = node;
			cut.left_over = NULL;
		} else if (node->kind == NODE_LAG) {
			cut.left_over =
				"the kernel cannot look back at the previous row, as lag does";
			cut.left_over_span = node->span;
		} else if (node->kind == NODE_AGGREGATE) {
			cut.left_over =
				"the kernel counts events and pairs, and not the results of "
				"lag, DISTINCT, ORDER BY or LIMIT";
			cut.left_over_span = node->span;
		}
	}
	if (!cut.needed) {
		bool *all = NEW_ARRAY(arena, bool, (*root)->width + 1);

		for (size_t i = 0; i < (*root)->width; i++)
			all[i] = true;
		cut.needed = all;
	}
	return cut;
}
