#include "planner/tree.h"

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
	} else if (node->kind == NODE_UNION) {
		copy->second = tree_copy(arena, node->second);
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

struct node *node_union(struct arena *arena, struct node *first, struct node *second)
{
	struct node *both;

	if (!first || !second)
		return first ? first : second;
	both = NEW(arena, struct node);
	*both = (struct node){
		.kind = NODE_UNION, .input = first, .second = second, .width = first->width
	};
	return both;
}

size_t node_inputs(const struct node *node, struct node *inputs[3])
{
	if (node->kind == NODE_UNION) {
		inputs[0] = node->input;
		inputs[1] = node->second;
		return 2;
	}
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

bool unless_key_matches(const struct pair *pair, size_t unless, size_t key)
{
	return expr_equal(pair->start.keys.items[key], pair->unless_keys.items[unless]) &&
	       keys_are_tasks(pair->start.keys, pair->end.keys, key) ==
		       keys_are_tasks(pair->unless_keys, pair->unless.keys, unless);
}
