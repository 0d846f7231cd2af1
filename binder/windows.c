/* binder/windows.c - calls with OVER. Those that share a window share a node. */
#include "binder/calls.h"
#include "planner/scalar.h"

static struct window *window_of(struct bound_node *tree)
{
	return &tree->node.window;
}

/* lag(x), which on events in time order needs only the previous row. */
static bool is_plain_lag(const struct window_call *call)
{
	return call->method == WINDOW_LAG && call->offset == 1 && !call->aggregate.by;
}

static void bind_neighbour(struct binder *b, struct selection *s, const struct syntax *node,
			   struct window_call *call)
{
	struct syntax *const *args = node->args.items;
	struct value offset = value_integer(TYPE_SIGNED, 1);

	call->aggregate.argument = &bind_expr(b, s, args[0])->expr;
	if (node->args.count > 1 && (!bound_evaluate(b, bind_expr(b, s, args[1]), &offset) ||
				     !type_is_integer(offset.type)))
		bind_fail(b, args[1]->span, NULL, "an offset must be a whole constant");
	call->offset = scalar_magnitude(&offset);
	if (value_is_negative(&offset))
		call->method = call->method == WINDOW_LAG ? WINDOW_LEAD : WINDOW_LAG;
	if (node->args.count > 2)
		call->aggregate.by = &bind_expr(b, s, args[2])->expr;
}

/* What the result of lag() or lead() is like: its argument, or that and its default. */
static const struct bound_expr *neighbour_model(struct binder *b, const struct aggregate *parts)
{
	const struct bound_expr *choices[] = { bound_of(parts->argument), bound_of(parts->by) };
	struct bound_expr *model;

	if (!parts->by)
		return choices[0];
	model = bound_new(b, parts->span, OP_COALESCE, TYPE_NULL, choices[0], choices[1]);
	bound_take_type_of(b, model, (struct bound_exprs){ choices, 2, 2 });
	return model;
}

static const struct bound_expr *bind_window_key(struct binder *b, struct selection *s,
						const struct syntax *node)
{
	const struct bound_expr *key = bind_expr(b, s, node);

	bound_need_key(b, key, "a window");
	return key;
}

static struct bound_node *bind_over(struct binder *b, struct selection *s,
				    const struct syntax *node)
{
	struct bound_node *tree = bound_node_new(b, node->span, NODE_WINDOW, NULL);
	struct window *window = window_of(tree);

	if (node->call->frame.end)
		bind_fail(b, node->call->frame,
			  "The frame is the partition, up to the last row that ties with this one.",
			  "a window cannot name its frame");
	bind_limit_count(b, node->span, node->call->partition.count + node->call->order.count,
			 "keys");
	LIST_EACH(key, node->call->partition)
		LIST_PUSH(b->arena, window->partition, &bind_window_key(b, s, *key)->expr);
	LIST_EACH(key, node->call->order)
		LIST_PUSH(b->arena, window->order, sort_key_of(*key, bind_window_key(b, s, *key)));
	return tree;
}

static bool same_window(struct binder *b, const struct window *x, const struct window *y)
{
	bool same = x->partition.count == y->partition.count && x->order.count == y->order.count;

	for (size_t i = 0; same && i < x->partition.count; i++)
		same = bound_same(b, bound_of(x->partition.items[i]),
				  bound_of(y->partition.items[i]));
	for (size_t i = 0; same && i < x->order.count; i++) {
		const struct sort_key *one = &x->order.items[i], *other = &y->order.items[i];

		same = one->descending == other->descending &&
		       one->nulls_high == other->nulls_high &&
		       bound_same(b, bound_of(one->expr), bound_of(other->expr));
	}
	return same;
}

static bool same_call(struct binder *b, const struct window_call *x, const struct window_call *y)
{
	return x->method == y->method && x->offset == y->offset &&
	       bound_same_aggregate(b, &x->aggregate, &y->aggregate);
}

/* Whether the node takes another window's result, and so must come after it. */
static bool is_nested(struct binder *b, struct bound_node *tree)
{
	struct expr_slots slots = node_exprs(b->arena, &tree->node, 0);

	LIST_EACH(slot, slots)
		if (bound_of(**slot)->traits & TRAIT_WINDOW)
			return true;
	return false;
}

/* An earlier node that can take the one call of `tree`, or `tree` itself. */
static struct bound_node *shared_node(struct binder *b, struct selection *s,
				      struct bound_node *tree)
{
	if (is_plain_lag(window_of(tree)->calls.items) || is_nested(b, tree))
		return tree;
	LIST_EACH(earlier, s->windows)
		if (!is_plain_lag(window_of(*earlier)->calls.items) &&
		    same_window(b, window_of(*earlier), window_of(tree)))
			return *earlier;
	return tree;
}

static struct bound_expr *add_call(struct binder *b, struct selection *s, struct bound_node *tree,
				   struct window_call call, const struct bound_expr *model)
{
	struct bound_node *shared;

	LIST_PUSH(b->arena, window_of(tree)->calls, call);
	shared = shared_node(b, s, tree);
	if (shared == tree) {
		LIST_PUSH(b->arena, s->windows, tree);
	} else {
		for (size_t i = 0; i < shared->slots.count; i++)
			if (same_call(b, &window_of(shared)->calls.items[i], &call))
				return bound_copy(b, call.aggregate.span,
						  b->slots.items[shared->slots.items[i]].value);
		LIST_PUSH(b->arena, window_of(shared)->calls, call);
	}
	/* Each makes the rows wider for all that follow it, in the queries around it too. */
	if (++b->window_count > MOST_COLUMNS)
		bind_fail(b, call.aggregate.span, NULL,
			  "a statement cannot have more than %d window functions", MOST_COLUMNS);
	return bound_node_column(b, shared, call.aggregate.type, model);
}

const struct bound_expr *bind_window(struct binder *b, struct selection *s,
				     const struct syntax *node, const struct function *function)
{
	struct window_call call = { .method = function->windowing,
				    .aggregate = { .type = TYPE_SIGNED,
						   .span = bind_place(b, node->span) } };
	const struct bound_expr *model = NULL;
	struct bound_expr *result;

	if (!node->call->has_window)
		bind_fail(b, node->span,
			  arena_printf(b->arena,
				       "Write %s(%s) OVER (PARTITION BY cpu), or %s(%s) OVER ().",
				       function->name, function->most_args ? "x" : "",
				       function->name, function->most_args ? "x" : ""),
			  "%s() needs OVER", function->name);
	if (call.method == WINDOW_AGGREGATE) {
		call.aggregate = bind_aggregate_call(b, s, node, function);
		model = function->keeps == KEEPS_NO_KIND ? NULL : bound_of(call.aggregate.argument);
	} else if (function->most_args) {
		bind_neighbour(b, s, node, &call);
		model = neighbour_model(b, &call.aggregate);
		call.aggregate.type = model->expr.type;
	}
	result = add_call(b, s, bind_over(b, s, node), call, model);
	if (call.method == WINDOW_AGGREGATE)
		bound_describe_aggregate(result, &call.aggregate);
	result = bound_copy(b, node->span, result);
	result->traits |= TRAIT_WINDOW;
	return result;
}

void bound_need_no_window(struct binder *b, const struct bound_expr *x, const char *place)
{
	if (!x || !(x->traits & TRAIT_WINDOW))
		return;
	for (size_t i = 0; !x->name && i < x->expr.args.count; i++)
		bound_need_no_window(b, bound_arg(x, i), place);
	bind_fail(b, x->expr.span, "Give it a name in a subquery, and use that name outside.",
		  "a window function cannot be used in %s", place);
}

/* Whether the window's order is the one in which the events come. */
static bool goes_by_time(struct binder *b, const struct window *window, const struct relation *from)
{
	const struct sort_key *key = window->order.items;

	return !window->order.count ||
	       (window->order.count == 1 && !key->descending && !from->has_unpaired &&
		bound_same(b, bound_of(key->expr), from->end));
}

static void stack(struct bound_node *tree, struct bound_node **rows)
{
	tree->node.input = &(*rows)->node;
	tree->scans = (*rows)->scans;
	*rows = tree;
}

struct bound_node *bind_windows(struct binder *b, struct selection *s, struct relation *result,
				struct bound_node *rows)
{
	bool is_stream, holds_rows = false;

	if (!s->windows.count)
		return rows;
	is_stream = node_timing(&rows->node) == TIMING_STREAM;
	/* The lags that stream go first, while there is a stream. */
	LIST_EACH(tree, s->windows) {
		struct window window = *window_of(*tree);

		if (is_stream && result->has_unpaired && !window.order.count &&
		    window.calls.items->method == WINDOW_LAG)
			bind_fail(b, (*tree)->node.span,
				  "Use lag() in a subquery, before the LEFT JOIN.",
				  "lag() goes by time, and the rows of a LEFT JOIN are not in time "
				  "order");
		if (!is_stream || !is_plain_lag(window.calls.items) ||
		    !goes_by_time(b, &window, result) || (holds_rows && is_nested(b, *tree))) {
			holds_rows = true;
			continue;
		}
		(*tree)->node.kind = NODE_LAG;
		(*tree)->node.lag =
			(struct lag){ window.calls.items->aggregate.argument, window.partition };
		stack(*tree, &rows);
	}
	LIST_EACH(tree, s->windows)
		if ((*tree)->node.kind == NODE_WINDOW)
			stack(*tree, &rows);
	result->sorted |= holds_rows;
	return rows;
}
