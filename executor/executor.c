/* Builds an exec_node for each operator, and is the way in and out for rows. */
#include "executor/executor.h"

#include <stdlib.h>

#include "executor/exec_node.h"

struct inlet {
	struct exec_node *first;
	struct context *context;
	const struct node *node;
};

struct known_partial {
	const struct partial *partial;
	struct merger *merger;
};

struct executor {
	struct exec_node outlet; /* takes the root's rows */
	struct context context;
	struct kept_rows ready;
	size_t taken, width;
	LIST(struct inlet) inlets;
	LIST(struct known_partial) partials;
	jmp_buf exhausted;
};

/* What the operators above a node ask of it. */
struct demand {
	struct exec_node *next;
	uint64_t wanted; /* rows */
	bool is_sole;	 /* the whole result depends on this node's rows alone */
};

/* Whether the node gives its rows all at once, when an interval ends. */
static bool gives_batches(const struct node *node)
{
	for (; node; node = node->input)
		if (node->kind == NODE_AGGREGATE || node->kind == NODE_SORT ||
		    node->kind == NODE_STORED)
			return true;
	return false;
}

/*
 * Whether a node forgets its rows after each interval. One whose input comes in batches always
 * does, as each batch is a whole result. One that collects events does unless totals are running.
 */
static bool restarts(const struct context *context, const struct node *node)
{
	bool counts_events = node->kind == NODE_AGGREGATE || node->kind == NODE_SORT ||
			     node->kind == NODE_DISTINCT;

	return gives_batches(node->input) || (counts_events && !context->options.running_totals);
}

/* NULL for a node whose rows come from outside, through an inlet. */
static struct exec_node *exec_node_for(struct context *context, const struct node *node,
				       struct demand demand, struct pairing_inputs *inputs)
{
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
	case NODE_SORT:
		return sort_new(context, node, demand.wanted);
	case NODE_LIMIT:
		return limit_new(context, node, demand.is_sole && !gives_batches(node));
	case NODE_SCAN:
	case NODE_STORED:
	case NODE_VALUES:
	case NODE_JOIN:
	case NODE_SPAN_JOIN:
	case NODE_INTERSECT:
	case NODE_EXCEPT:
	case NODE_WINDOW:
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

static void build(struct executor *executor, const struct node *node, struct demand demand)
{
	struct context *context = &executor->context;
	struct pairing_inputs inputs = { 0 };
	struct exec_node *running;

	if (node->kind == NODE_UNION) {
		demand.is_sole = false;
		build(executor, node->input, demand);
		build(executor, node->second, demand);
		return;
	}
	if (changes_nothing(node))
		node = node->input;
	running = exec_node_for(context, node, demand, &inputs);
	if (!running) {
		LIST_PUSH(&context->arena, executor->inlets,
			  (struct inlet){ demand.next, context, node });
		return;
	}
	running->next = demand.next;
	running->context = context;
	running->node = node;
	running->restarts = restarts(context, node);
	LIST_PUSH(&context->arena, context->exec_nodes, running);
	if (node->kind == NODE_PAIR) {
		build(executor, node->pair.end.input,
		      (struct demand){ inputs.ends, ALL_ROWS, false });
		if (node->pair.unless.input)
			build(executor, node->pair.unless.input,
			      (struct demand){ inputs.unless, ALL_ROWS, false });
		build(executor, node->pair.start.input,
		      (struct demand){ running, ALL_ROWS, false });
	} else if (node->input) {
		if (node->kind != NODE_PROJECT)
			demand.wanted = node->kind == NODE_LIMIT ? node->limit : ALL_ROWS;
		demand.next = running;
		build(executor, node->input, demand);
	}
}

static void outlet_push(struct exec_node *outlet, const struct value *row)
{
	struct executor *executor = (struct executor *)outlet;

	if (!kept_rows_add(&executor->ready, row, executor->width))
		context_no_memory(&executor->context);
}

static bool build_all(struct executor *executor, const struct node *root)
{
	if (setjmp(executor->exhausted))
		return diag_no_memory(executor->context.diag);
	build(executor, root, (struct demand){ &executor->outlet, ALL_ROWS, true });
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
	executor->outlet.push = outlet_push;
	executor->width = root->width;
	executor->context = (struct context){ .options = *options,
					      .diag = diag,
					      .arena.exhausted = &executor->exhausted };
	if (build_all(executor, root))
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
	formulas_release(&executor->context);
	kept_rows_free(&executor->ready);
	arena_free(&executor->context.arena);
	free(executor);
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

bool inlet_push(struct inlet *inlet, uint64_t time, unsigned cpu, const struct value *row)
{
	struct context *context = inlet->context;

	context->time = time;
	context->cpu = cpu;
	inlet->first->push(inlet->first, row);
	return !context->failed;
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
	struct context *context = &executor->context;

	for (size_t i = context->exec_nodes.count; i > 0 && !context->failed; i--) {
		struct exec_node *running = context->exec_nodes.items[i - 1];

		if (running->flush)
			running->flush(running, last);
		if (running->restarts && running->clear)
			running->clear(running);
	}
	return !context->failed;
}

bool executor_is_satisfied(const struct executor *executor)
{
	return executor->context.satisfied;
}

const struct value *executor_next_row(struct executor *executor)
{
	struct kept_rows *ready = &executor->ready;
	const struct value *row;

	if (!ready->count)
		return NULL;
	row = ready->items[executor->taken++].values;
	if (executor->taken == ready->count)
		executor->taken = ready->count = 0;
	return row;
}
