#include "planner/cut.h"

#include "parser/limits.h"
#include "planner/pipeline.h"

static bool is_row_by_row(const struct node *node)
{
	return node->kind == NODE_FILTER || node->kind == NODE_PROJECT;
}

static bool handles_single_events(const struct node *node)
{
	while (is_row_by_row(node))
		node = node->input;
	return node->kind == NODE_SCAN || node->kind == NODE_PAIR;
}

static bool is_union_of_streams(const struct node *node)
{
	return node->kind == NODE_UNION && node_timing(node) == TIMING_STREAM;
}

/* Puts a copy of `step` on each arm of `node`. */
static struct node *on_each_arm(struct arena *arena, struct node *step, struct node *node)
{
	if (node->kind != NODE_UNION) {
		struct node *copy = tree_copy(arena, step);

		copy->input = node;
		return copy;
	}
	node->width = step->width;
	node->input = on_each_arm(arena, step, node->input);
	node->second = on_each_arm(arena, step, node->second);
	return node;
}

static size_t count_arms(const struct node *node)
{
	return node->kind == NODE_UNION ? count_arms(node->input) + count_arms(node->second) : 1;
}

static size_t count_terms(const struct expr *expr)
{
	size_t count = 1;

	LIST_EACH(arg, expr->args)
		count += count_terms(*arg);
	return count;
}

/* The copies may have `*spare` terms in all, which bounds the work of compiling them. */
static struct node *lift(struct arena *arena, struct node *root, size_t *spare)
{
	struct expr_slots slots;
	struct node *input;
	size_t terms = 0;

	if (!root->input)
		return root;
	input = root->input = lift(arena, root->input, spare);
	if (root->second)
		root->second = lift(arena, root->second, spare);
	if (!is_row_by_row(root) || !is_union_of_streams(input))
		return root;
	slots = node_exprs(arena, root, 0);
	LIST_EACH(slot, slots)
		terms += count_terms(**slot);
	terms *= count_arms(input);
	if (terms > *spare)
		return root;
	*spare -= terms;
	root->input = NULL;
	return on_each_arm(arena, root, input);
}

struct node *unions_lift(struct arena *arena, struct node *root)
{
	size_t spare = MOST_TERMS / 2;

	return lift(arena, root, &spare);
}

/* Such as an event of a pattern that WHERE leaves out by its name. */
static bool is_empty_arm(struct arena *arena, const struct node *arm)
{
	const struct node *bottom = arm;
	struct exprs terms;

	while (is_row_by_row(bottom))
		bottom = bottom->input;
	if (bottom->kind != NODE_SCAN)
		return false;
	terms = *pipeline_where(pipeline_flatten(arena, arm, false));
	LIST_EACH(term, terms) {
		const struct value *value = &(*term)->constant;

		if ((*term)->op == OP_CONSTANT &&
		    (value->type == TYPE_NULL || (type_is_integer(value->type) && !value->bits)))
			return true;
	}
	return false;
}

struct node *unions_drop_empty(struct arena *arena, struct node *root)
{
	if (!root)
		return NULL;
	root->input = unions_drop_empty(arena, root->input);
	root->second = unions_drop_empty(arena, root->second);
	if (!is_union_of_streams(root))
		return root;
	if (is_empty_arm(arena, root->second))
		return root->input;
	return is_empty_arm(arena, root->input) ? root->second : root;
}

/* The ASOF JOINs that triggers can do are pairs. */
static const char *work_of_span_join(const struct span_join *join)
{
	if (!join->is_asof)
		return "the kernel cannot keep the rows of a span";
	if (join->keeps_empty)
		return "a trigger does not run for the events that find no state, which ASOF LEFT "
		       "JOIN yields";
	if (!join->keys[0].count)
		return "the kernel finds a state by a key, and this ASOF JOIN has no equality";
	return "the kernel has only the last state that was complete before an event, and the "
	       "comparison of times may ask for another";
}

/* What the kernel cannot do that `node` does with each row of a stream. Or NULL. */
static const char *work_of(const struct node *node)
{
	if (node->kind == NODE_LAG)
		return "the kernel cannot look back at the previous row, as lag does";
	if (node->kind == NODE_WINDOW)
		return "the kernel cannot keep the rows of a window";
	if (node->kind == NODE_JOIN)
		return "the kernel pairs events, and cannot join them to a finished table";
	if (node->kind == NODE_SPAN_JOIN)
		return work_of_span_join(&node->span_join);
	if (node->kind == NODE_AGGREGATE)
		return "the kernel counts events and pairs, and not the results of "
		       "lag, DISTINCT, ORDER BY or LIMIT";
	return NULL;
}

/* `cut` says what the operators above ask of its `body`, which may not be a branch yet. */
static void find(struct arena *arena, struct cut cut, struct cuts *cuts)
{
	struct node *node = *cut.body;
	struct node **inputs[] = { &node->input, &node->second };

	if (handles_single_events(node)) {
		/* What lies higher works on groups, however many events there are. */
		if (cut.aggregate)
			cut.left_over = NULL;
		LIST_PUSH(arena, *cuts, cut);
		return;
	}
	if (node->kind != NODE_UNION) {
		cut.aggregate = NULL;
		cut.arms = 1;
	} else if (cut.arms == 1) {
		cut.arms = count_arms(node);
	}
	if (node->kind == NODE_AGGREGATE && node_timing(node->input) == TIMING_STREAM)
		cut.aggregate = node;
	if (work_of(node)) {
		cut.left_over = work_of(node);
		cut.left_over_span = node->span;
	}
	for (size_t i = 0; i < ARRAY_SIZE(inputs) && *inputs[i]; i++) {
		struct cut below = cut;

		below.body = inputs[i];
		below.needed = node_needs(arena, node, i, cut.needed);
		if (node->kind == NODE_SPAN_JOIN && node->span_join.sides[i].starts_earlier)
			below.in_process = "a span join must see which spans are open";
		if (node->kind == NODE_CALLS)
			below.in_process =
				"the process follows the calls that a tracer or probes record";
		find(arena, below, cuts);
	}
}

void cuts_find(struct arena *arena, struct node **root, struct cuts *cuts)
{
	bool *all = NEW_ARRAY(arena, bool, (*root)->width + 1);

	for (size_t i = 0; i < (*root)->width; i++)
		all[i] = true;
	find(arena, (struct cut){ .body = root, .needed = all, .arms = 1 }, cuts);
}

struct node *unions_prune(struct node *root)
{
	if (!root)
		return NULL;
	root->input = unions_prune(root->input);
	root->second = unions_prune(root->second);
	if (root->kind == NODE_UNION && !(root->input && root->second))
		return root->input ? root->input : root->second;
	return root;
}
