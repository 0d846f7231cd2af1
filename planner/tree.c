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
	copy->second = tree_copy(arena, node->second);
	if (node->kind == NODE_SCAN) {
		COPY_LIST(arena, copy->scan.columns);
	} else if (node->kind == NODE_PROJECT) {
		COPY_LIST(arena, copy->projections);
	} else if (node->kind == NODE_PAIR) {
		copy_side(arena, &copy->pair.start);
		copy_side(arena, &copy->pair.end);
		copy_side(arena, &copy->pair.unless);
		COPY_LIST(arena, copy->pair.unless_keys);
	} else if (node->kind == NODE_JOIN) {
		COPY_LIST(arena, copy->join.keys[0]);
		COPY_LIST(arena, copy->join.keys[1]);
	} else if (node->kind == NODE_SPAN_JOIN) {
		COPY_LIST(arena, copy->span_join.keys[0]);
		COPY_LIST(arena, copy->span_join.keys[1]);
	} else if (node->kind == NODE_WINDOW) {
		COPY_LIST(arena, copy->window.partition);
		COPY_LIST(arena, copy->window.order);
		COPY_LIST(arena, copy->window.calls);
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
	if (node->second) {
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

enum timing node_timing(const struct node *node)
{
	enum timing timing = TIMING_CONSTANT;
	struct node *inputs[3];

	if (node->kind == NODE_SCAN)
		return TIMING_STREAM;
	if (node->kind == NODE_STORED || (node->kind == NODE_AGGREGATE && !node->input))
		return TIMING_FINISHED;
	for (size_t i = node_inputs(node, inputs); i > 0; i--) {
		enum timing own = node_timing(inputs[i - 1]);

		/* A join looks rows up in `second`, so it waits for all of them. */
		if (node->kind == NODE_JOIN && i == 2 && own == TIMING_STREAM)
			own = TIMING_FINISHED;
		if (node->kind == NODE_UNION && i == 1 && own != timing)
			own = TIMING_FINISHED;
		if (own > timing)
			timing = own;
	}
	if (timing == TIMING_STREAM &&
	    (node->kind == NODE_AGGREGATE || node->kind == NODE_SORT || node->kind == NODE_WINDOW ||
	     node->kind == NODE_INTERSECT || node->kind == NODE_EXCEPT))
		return TIMING_FINISHED;
	return timing;
}

static bool has_constant_table(const struct node *node)
{
	struct node *inputs[3];

	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		if (has_constant_table(inputs[i - 1]))
			return true;
	return node->kind == NODE_VALUES;
}

static const struct {
	const char *name;
	enum type type;
} task_attributes[TASK_ATTRIBUTES] = {
	[TASK_TGID] = { "tgid", TYPE_SIGNED },
	[TASK_PPID] = { "ppid", TYPE_SIGNED },
	[TASK_UID] = { "uid", TYPE_SIGNED },
	[TASK_PROCESS] = { "process", TYPE_TEXT },
	[TASK_CMDLINE] = { "cmdline", TYPE_TEXT },
	[TASK_CGROUP] = { "cgroup", TYPE_TEXT },
	[TASK_CONTAINER] = { "container", TYPE_TEXT },
	[TASK_IN_CGROUP] = { "pid_in_cgroup", TYPE_SIGNED },
};

const char *task_attribute_name(enum task_attribute attribute)
{
	return task_attributes[attribute].name;
}

enum type task_attribute_type(enum task_attribute attribute)
{
	return task_attributes[attribute].type;
}

bool node_cuts_text(const struct node *node)
{
	const struct node *rows = node->input;

	while (rows &&
	       (rows->kind == NODE_SORT || rows->kind == NODE_LIMIT || rows->kind == NODE_FILTER ||
		rows->kind == NODE_PROJECT || rows->kind == NODE_DISTINCT))
		rows = rows->input;
	return node->kind != NODE_WINDOW &&
	       (!rows || (node_timing(rows) == TIMING_STREAM && !has_constant_table(rows)));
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

static void add_aggregate(struct arena *arena, struct expr_slots *slots,
			  struct aggregate *aggregate)
{
	add_slot(arena, slots, &aggregate->argument);
	add_slot(arena, slots, &aggregate->by);
	add_slot(arena, slots, &aggregate->filter);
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
		add_slot(arena, &slots, &sides[input]->frame);
		if (input == 0)
			add_slots(arena, &slots, node->pair.unless_keys);
	} else if (node->kind == NODE_CALLS) {
		if (input == CALL_ENTRIES)
			add_slot(arena, &slots, &node->calls.condition);
	} else if (node->kind == NODE_LAG) {
		add_slot(arena, &slots, &node->lag.value);
		add_slots(arena, &slots, node->lag.partition);
	} else if (node->kind == NODE_AGGREGATE) {
		add_slots(arena, &slots, node->grouping.keys);
		LIST_EACH(aggregate, node->grouping.aggregates)
			add_aggregate(arena, &slots, aggregate);
	} else if (node->kind == NODE_JOIN) {
		add_slots(arena, &slots, node->join.keys[input]);
	} else if (node->kind == NODE_SPAN_JOIN) {
		add_slots(arena, &slots, node->span_join.keys[input]);
		add_slot(arena, &slots, &node->span_join.sides[input].from);
		add_slot(arena, &slots, &node->span_join.sides[input].to);
	} else if (node->kind == NODE_WINDOW) {
		add_slots(arena, &slots, node->window.partition);
		LIST_EACH(key, node->window.order)
			add_slot(arena, &slots, &key->expr);
		LIST_EACH(call, node->window.calls)
			add_aggregate(arena, &slots, &call->aggregate);
	} else if (node->kind == NODE_SORT) {
		LIST_EACH(key, node->order)
			add_slot(arena, &slots, &key->expr);
	}
	return slots;
}

const struct expr *node_joint_condition(const struct node *node)
{
	if (node->kind == NODE_JOIN)
		return node->join.condition;
	return node->kind == NODE_SPAN_JOIN ? node->span_join.condition : NULL;
}

/* Whether the columns of input number `input` are columns of the node too. */
static bool passes_columns(const struct node *node, size_t input)
{
	if (node->kind == NODE_JOIN && input == 1)
		return node->join.type == JOIN_INNER || node->join.type == JOIN_LEFT;
	return node->kind != NODE_PROJECT && node->kind != NODE_AGGREGATE && input < 2;
}

bool *node_needs(struct arena *arena, struct node *node, size_t input, const bool *wanted)
{
	struct node *inputs[3];
	size_t count = node_inputs(node, inputs), width = inputs[input]->width;
	size_t first = input == 1 && node->kind != NODE_UNION ? inputs[0]->width : 0;
	bool *needed = NEW_ARRAY(arena, bool, width + 1);
	bool *joint =
		NEW_ARRAY(arena, bool, inputs[0]->width + inputs[count - 1]->width + width + 1);
	struct expr_slots slots = node_exprs(arena, node, input);
	bool compares_rows = node->kind == NODE_DISTINCT || node->kind == NODE_INTERSECT ||
			     node->kind == NODE_EXCEPT;

	if (node->kind == NODE_CALLS)
		wanted = NULL;
	LIST_EACH(slot, slots)
		expr_mark_columns(**slot, needed);
	expr_mark_columns(node_joint_condition(node), joint);
	for (size_t i = 0; passes_columns(node, input) && i < width; i++)
		needed[i] |= compares_rows || !wanted || wanted[first + i] || joint[first + i];
	return needed;
}

bool unless_key_matches(const struct pair *pair, size_t unless, size_t key)
{
	return expr_equal(pair->start.keys.items[key], pair->unless_keys.items[unless]) &&
	       keys_are_tasks(pair->start.keys, pair->end.keys, key) ==
		       keys_are_tasks(pair->unless_keys, pair->unless.keys, unless);
}

bool unless_shares_key(const struct pair *pair)
{
	if (pair->unless_keys.count != pair->start.keys.count)
		return false;
	for (size_t i = 0; i < pair->unless_keys.count; i++)
		if (!unless_key_matches(pair, i, i))
			return false;
	return true;
}
