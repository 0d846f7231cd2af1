#include "planner/cut.h"

#define COPY_LIST(arena, list)                                                                     \
	do {                                                                                       \
		(list).items = arena_copy(arena, (list).items,                                     \
					  (list).count * sizeof(__typeof__(*(list).items)));       \
		(list).capacity = (list).count;                                                    \
	} while (0)

static void copy_side(struct arena *arena, struct side *side)
{
	side->input = tree_copy(arena, side->input);
	COPY_LIST(arena, side->keys);
}

struct node *tree_copy(struct arena *arena, const struct node *node)
{
	struct node *copy;

	if (!node)
		return NULL;
	copy = arena_copy(arena, node, sizeof(*copy));
	copy->input = tree_copy(arena, node->input);
	if (node->kind == NODE_SCAN) {
		COPY_LIST(arena, copy->scan.columns);
	} else if (node->kind == NODE_PROJECT) {
		COPY_LIST(arena, copy->projections);
	} else if (node->kind == NODE_PAIR) {
		copy_side(arena, &copy->pair.start);
		copy_side(arena, &copy->pair.end);
		copy_side(arena, &copy->pair.unless);
		COPY_LIST(arena, copy->pair.unless_keys);
	} else if (node->kind == NODE_LAG) {
		COPY_LIST(arena, copy->lag.partition);
	} else if (node->kind == NODE_AGGREGATE) {
		COPY_LIST(arena, copy->grouping.keys);
		COPY_LIST(arena, copy->grouping.aggregates);
	} else if (node->kind == NODE_SORT) {
		COPY_LIST(arena, copy->order);
	}
	return copy;
}

size_t node_inputs(const struct node *node, struct node *inputs[3])
{
	if (node->kind != NODE_PAIR) {
		inputs[0] = node->input;
		return node->input != NULL;
	}
	inputs[0] = node->pair.start.input;
	inputs[1] = node->pair.end.input;
	inputs[2] = node->pair.unless.input;
	return inputs[2] ? 3 : 2;
}

static void add_slot(struct arena *arena, struct expr_slots *slots, const struct expr **slot)
{
	if (*slot)
		LIST_PUSH(arena, *slots, slot);
}

static void add_slots(struct arena *arena, struct expr_slots *slots, struct exprs exprs)
{
	LIST_EACH(slot, exprs)
		add_slot(arena, slots, slot);
}

struct expr_slots node_exprs(struct arena *arena, struct node *node, size_t input)
{
	struct expr_slots slots = { 0 };

	if (node->kind == NODE_FILTER) {
		add_slot(arena, &slots, &node->condition);
	} else if (node->kind == NODE_PROJECT) {
		add_slots(arena, &slots, node->projections);
	} else if (node->kind == NODE_PAIR) {
		struct side *sides[] = { &node->pair.start, &node->pair.end, &node->pair.unless };

		add_slot(arena, &slots, &sides[input]->condition);
		add_slots(arena, &slots, sides[input]->keys);
		if (input == 0)
			add_slots(arena, &slots, node->pair.unless_keys);
	} else if (node->kind == NODE_LAG) {
		add_slot(arena, &slots, &node->lag.value);
		add_slots(arena, &slots, node->lag.partition);
	} else if (node->kind == NODE_AGGREGATE) {
		add_slots(arena, &slots, node->grouping.keys);
		LIST_EACH(aggregate, node->grouping.aggregates) {
			add_slot(arena, &slots, &aggregate->argument);
			add_slot(arena, &slots, &aggregate->by);
			add_slot(arena, &slots, &aggregate->filter);
		}
	} else if (node->kind == NODE_SORT) {
		LIST_EACH(key, node->order)
			add_slot(arena, &slots, &key->expr);
	}
	return slots;
}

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
