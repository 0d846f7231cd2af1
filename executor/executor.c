/* Builds an exec_node for each operator, and is the way in and out for rows. */
#include "executor/executor.h"

#include <stdlib.h>

#include "executor/exec_node.h"
#include "executor/inlet.h"

struct known_partial {
	const struct partial *partial;
	struct merger *merger;
};

/* Takes the rows of one root. */
struct outlet {
	struct exec_node base;
	struct kept_rows ready;
	size_t taken, width;
	bool is_constant, is_satisfied, is_aside;
};

struct executor {
	struct context context;
	LIST(struct outlet *) outlets;
	LIST(struct inlet) inlets;
	LIST(struct known_partial) partials;
	jmp_buf exhausted;
};

/* What the operators above a node ask of it. */
struct demand {
	struct exec_node *next;
	uint64_t wanted;       /* rows */
	bool is_sole;	       /* the whole result depends on this node's rows alone */
	bool is_collected;     /* an aggregate or a sort takes them */
	const bool *is_enough; /* is set while a LIMIT wants no more; may be NULL */
};

/* Whether the node, which may be NULL, gives all its rows anew for each interval. */
static bool gives_batches(const struct node *node)
{
	return node && node_timing(node) != TIMING_STREAM;
}

/* Whether the node may give rows before the flush. */
static bool comes_early(const struct node *node)
{
	if (node->kind == NODE_STORED || !gives_batches(node))
		return true;
	if (node->kind == NODE_JOIN)
		return node_timing(node->second) == TIMING_CONSTANT && comes_early(node->input);
	if (node->kind == NODE_UNION)
		return comes_early(node->input) || comes_early(node->second);
	return (node->kind == NODE_FILTER || node->kind == NODE_PROJECT || node->kind == NODE_LAG ||
		node->kind == NODE_DISTINCT || node->kind == NODE_LIMIT) &&
	       comes_early(node->input);
}

static bool forgets(const struct context *context, const struct node *input)
{
	return gives_batches(input) || !context->options.running_totals;
}

/*
 * Whether a node forgets its rows after each interval. One whose input comes in batches always
 * does, as each batch is a whole result. One that collects events does unless totals are running.
 */
static bool restarts(const struct context *context, const struct node *node)
{
	bool counts_events = node->kind == NODE_AGGREGATE || node->kind == NODE_WINDOW ||
			     node->kind == NODE_SORT || node->kind == NODE_DISTINCT;

	if (node->kind == NODE_JOIN)
		return node_timing(node->second) != TIMING_CONSTANT &&
		       forgets(context, node->second);
	if (node->kind == NODE_INTERSECT || node->kind == NODE_EXCEPT)
		return true;
	return gives_batches(node->input) || (counts_events && !context->options.running_totals);
}

/* NULL for a node whose rows come from outside, through an inlet. May add to `demand`. */
static struct exec_node *exec_node_for(struct context *context, const struct node *node,
				       struct demand *demand, struct pairing_inputs *inputs)
{
	bool *is_reached;

	context->is_constant = node_timing(node) == TIMING_CONSTANT;
	switch (node->kind) {
	case NODE_FILTER:
		return filter_new(context, node);
	case NODE_PROJECT:
		return project_new(context, node);
	case NODE_PAIR:
		return pairing_new(context, node, inputs);
	case NODE_LAG:
		return lag_new(context, node);
	case NODE_AGGREGATE:
		return aggregation_new(context, node);
	case NODE_DISTINCT:
		return distinct_new(context, node);
	case NODE_WINDOW:
		return window_new(context, node);
	case NODE_SORT:
		return sort_new(context, node, demand->wanted);
	case NODE_LIMIT:
		is_reached = NEW(&context->arena, bool);
		demand->is_enough = is_reached;
		return limit_new(context, node, demand->is_sole && !gives_batches(node),
				 is_reached);
	case NODE_VALUES:
		return values_new(context);
	case NODE_JOIN:
		if (node->join.type == JOIN_INNER || node->join.type == JOIN_LEFT)
			return join_new(context, node, demand->is_enough, &inputs->ends);
		return subquery_join_new(context, node, &inputs->ends);
	case NODE_INTERSECT:
	case NODE_EXCEPT:
		return set_operation_new(context, node, &inputs->ends);
	case NODE_SPAN_JOIN:
		return span_join_new(context, node, context->orders_above, &inputs->ends);
	case NODE_CALLS:
		return call_stacks_new(context, node, &inputs->ends);
	case NODE_SCAN:
	case NODE_STORED:
	case NODE_UNION:
		break;
	}
	return NULL;
}

/* A projection that leaves a scan's row as it is. */
static bool changes_nothing(const struct node *node)
{
	const struct node *scan = node->input;

	if (node->kind != NODE_PROJECT || scan->kind != NODE_SCAN ||
	    node->projections.count > scan->scan.columns.count)
		return false;
	for (size_t i = 0; i < node->projections.count; i++) {
		const struct expr *expr = node->projections.items[i];

		if (expr->op != OP_COLUMN || expr->column != i ||
		    expr->type != scan->scan.columns.items[i].type)
			return false;
	}
	return true;
}

static bool goes_by_order(const struct node *node)
{
	return node->kind == NODE_PAIR || node->kind == NODE_LAG;
}

static void build(struct executor *executor, const struct node *node, struct demand demand);

static struct demand all_rows_for(struct exec_node *next)
{
	return (struct demand){ .next = next, .wanted = ALL_ROWS };
}

/* What `node`, which is `running`, asks of its first input. */
static struct demand demand_of(const struct node *node, struct exec_node *running,
			       struct demand above)
{
	enum operator_kind kind = node->kind;
	bool is_plain = kind == NODE_FILTER || kind == NODE_PROJECT || kind == NODE_JOIN;
	struct demand demand = all_rows_for(running);

	demand.is_sole =
		above.is_sole && (kind == NODE_JOIN ? !gives_batches(node) : !node->second);
	demand.is_collected = kind == NODE_AGGREGATE || kind == NODE_SORT || kind == NODE_WINDOW ||
			      (is_plain && above.is_collected);
	if (is_plain || kind == NODE_DISTINCT || kind == NODE_LIMIT)
		demand.is_enough = above.is_enough;
	if (kind == NODE_PROJECT)
		demand.wanted = above.wanted;
	if (kind == NODE_LIMIT && node->limit <= ALL_ROWS - node->offset)
		demand.wanted = node->limit + node->offset;
	return demand;
}

static void flush_from(struct context *context, size_t first, bool last)
{
	for (size_t i = first; i < context->exec_nodes.count && !context->failed; i++) {
		struct exec_node *running = context->exec_nodes.items[i];

		if (running->flush)
			running->flush(running, last);
		if (running->restarts && running->clear)
			running->clear(running);
	}
}

/* The rows of `node` reach `next` during the flush, and not before. */
static void build_held(struct executor *executor, const struct node *node, struct exec_node *next)
{
	struct context *context = &executor->context;
	struct exec_node *holder = holder_new(context, node->width);

	holder->next = next;
	holder->context = context;
	holder->restarts = forgets(context, node);
	build(executor, node, all_rows_for(holder));
	LIST_PUSH(&context->arena, context->exec_nodes, holder);
}

/* Beside a finished table, a stream waits for its turn, and is given anew with running totals. */
static void build_union(struct executor *executor, const struct node *node, struct demand demand)
{
	const struct node *inputs[] = { node->input, node->second };
	bool holds = gives_batches(node) &&
		     (!demand.is_collected || executor->context.options.running_totals);

	demand.is_sole = false;
	for (size_t i = 0; i < ARRAY_SIZE(inputs); i++) {
		if (holds && comes_early(inputs[i]))
			build_held(executor, inputs[i], demand.next);
		else
			build(executor, inputs[i], demand);
	}
}

/* A constant second input runs here, once, and its rows serve every interval. */
static void build_join(struct executor *executor, const struct node *node, struct demand demand,
		       struct exec_node *second)
{
	struct context *context = &executor->context;
	size_t first = context->exec_nodes.count;
	bool is_constant = node_timing(node->second) == TIMING_CONSTANT;

	build(executor, node->second, all_rows_for(second));
	LIST_PUSH(&context->arena, context->exec_nodes, second);
	if (is_constant) {
		flush_from(context, first, true);
		for (size_t i = first; i < context->exec_nodes.count; i++)
			context->exec_nodes.items[i]->flush = NULL;
	}
	if (!is_constant && comes_early(node->input))
		build_held(executor, node->input, demand.next);
	else
		build(executor, node->input, demand);
}

static void build(struct executor *executor, const struct node *node, struct demand demand)
{
	struct context *context = &executor->context;
	struct pairing_inputs inputs = { 0 };
	struct exec_node *running;

	if (node->kind == NODE_UNION) {
		build_union(executor, node, demand);
		return;
	}
	if (changes_nothing(node))
		node = node->input;
	running = exec_node_for(context, node, &demand, &inputs);
	if (!running) {
		LIST_PUSH(&context->arena, executor->inlets,
			  (struct inlet){ demand.next, &demand.next->push, context, node });
		return;
	}
	running->next = demand.next;
	running->context = context;
	running->node = node;
	running->restarts = restarts(context, node);
	context->orders_above += goes_by_order(node);
	if (node->kind == NODE_PAIR) {
		build(executor, node->pair.end.input, all_rows_for(inputs.ends));
		if (node->pair.unless.input)
			build(executor, node->pair.unless.input, all_rows_for(inputs.unless));
		build(executor, node->pair.start.input, all_rows_for(running));
	} else if (node->kind == NODE_JOIN) {
		/* It may hold rows before it has its turn in the list. */
		LIST_PUSH(&context->arena, context->joins, running);
		build_join(executor, node, demand_of(node, running, demand), inputs.ends);
	} else if (node->input) {
		build(executor, node->input, demand_of(node, running, demand));
		if (node->second)
			build(executor, node->second, all_rows_for(inputs.ends));
	}
	context->orders_above -= goes_by_order(node);
	LIST_PUSH(&context->arena, context->exec_nodes, running);
}

static void outlet_push(struct exec_node *self, const struct value *row)
{
	struct outlet *outlet = (struct outlet *)self;

	if (!kept_rows_add(&outlet->ready, row, outlet->width))
		context_no_memory(self->context);
}

static void build_root(struct executor *executor, const struct node *root)
{
	struct context *context = &executor->context;
	struct outlet *outlet = NEW(&context->arena, struct outlet);

	*outlet = (struct outlet){ .base = { .push = outlet_push, .context = context },
				   .width = root->width,
				   .is_constant = node_timing(root) == TIMING_CONSTANT };
	LIST_PUSH(&context->arena, executor->outlets, outlet);
	context->satisfied = &outlet->is_satisfied;
	build(executor, root,
	      (struct demand){ .next = &outlet->base, .wanted = ALL_ROWS, .is_sole = true });
}

bool executor_add_root(struct executor *executor, const struct node *root)
{
	if (setjmp(executor->exhausted))
		return diag_no_memory(executor->context.diag);
	build_root(executor, root);
	return !executor->context.failed;
}

struct executor *executor_new(const struct node *root, const struct executor_options *options,
			      struct diag *diag)
{
	struct executor *executor = calloc(1, sizeof(*executor));

	if (!executor) {
		diag_no_memory(diag);
		return NULL;
	}
	executor->context = (struct context){ .options = *options,
					      .diag = diag,
					      .arena.exhausted = &executor->exhausted };
	if (executor_add_root(executor, root))
		return executor;
	executor_free(executor);
	return NULL;
}

void executor_free(struct executor *executor)
{
	if (!executor)
		return;
	LIST_EACH(running, executor->context.exec_nodes)
		if ((*running)->clear)
			(*running)->clear(*running);
	LIST_EACH(join, executor->context.joins)
		(*join)->clear(*join);
	formulas_release(&executor->context);
	LIST_EACH(outlet, executor->outlets)
		kept_rows_free(&(*outlet)->ready);
	arena_free(&executor->context.arena);
	free(executor);
}

const struct context *executor_context(const struct executor *executor)
{
	return &executor->context;
}

size_t executor_inlet_count(const struct executor *executor)
{
	return executor->inlets.count;
}

struct inlet *executor_inlet(struct executor *executor, size_t index)
{
	return &executor->inlets.items[index];
}

const struct node *inlet_node(const struct inlet *inlet)
{
	return inlet->node;
}

__attribute__((noinline)) static void sweep(struct context *context, uint64_t now, bool for_results)
{
	context->wants_sweep = context->holds_results = false;
	LIST_EACH(running, context->exec_nodes)
		if ((*running)->sweep && !context->failed)
			(*running)->sweep(*running, now, for_results);
}

bool executor_waits_for_time(const struct executor *executor)
{
	return executor->context.holds_results;
}

bool executor_reach(struct executor *executor, uint64_t time)
{
	if (executor_waits_for_time(executor))
		sweep(&executor->context, time, true);
	return !executor->context.failed;
}

void inlet_sweep(const struct inlet *inlet, uint64_t time)
{
	sweep(inlet->context, time, false);
}

static bool learn_partial(struct executor *executor, struct exec_node *target,
			  const struct partial *partial)
{
	if (setjmp(executor->exhausted))
		return diag_no_memory(executor->context.diag);
	LIST_PUSH(&executor->context.arena, executor->partials,
		  (struct known_partial){ partial, merger_new(target, partial) });
	return true;
}

static struct merger *merger_for(struct executor *executor, const struct partial *partial)
{
	LIST_EACH(known, executor->partials)
		if (known->partial == partial)
			return known->merger;
	LIST_EACH(running, executor->context.exec_nodes)
		if ((*running)->node == partial->target)
			return learn_partial(executor, *running, partial)
				       ? merger_for(executor, partial)
				       : NULL;
	diag_system(executor->context.diag, "internal error: a kernel table has no aggregate");
	return NULL;
}

bool executor_merge(struct executor *executor, const struct partial *partial,
		    const struct value *entry)
{
	struct merger *merger = merger_for(executor, partial);

	if (merger)
		merger_add(merger, entry);
	return merger && !executor->context.failed;
}

bool executor_flush(struct executor *executor, bool last)
{
	flush_from(&executor->context, 0, last);
	return !executor->context.failed;
}

void executor_set_aside(struct executor *executor, size_t root)
{
	executor->outlets.items[root]->is_aside = true;
}

bool executor_is_satisfied(const struct executor *executor)
{
	bool any = false;

	LIST_EACH(outlet, executor->outlets) {
		if (!(*outlet)->is_satisfied && !(*outlet)->is_constant && !(*outlet)->is_aside)
			return false;
		any |= (*outlet)->is_satisfied;
	}
	return any;
}

const struct value *executor_next_row_of(struct executor *executor, size_t root)
{
	struct outlet *outlet = executor->outlets.items[root];
	struct kept_rows *ready = &outlet->ready;
	const struct value *row;

	if (!ready->count)
		return NULL;
	row = ready->items[outlet->taken++].values;
	if (outlet->taken == ready->count)
		outlet->taken = ready->count = 0;
	return row;
}
