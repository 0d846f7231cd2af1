/* executor/twin.c - aggregates over rows in any order, kept apart and added up afterwards. */
#include "executor/exec_node.h"
#include "planner/functions.h"

/* One that makes text may ask the catalog, which is for one thread. `expr` may be NULL. */
static bool needs_only_row(const struct expr *expr)
{
	if (!expr)
		return true;
	LIST_EACH(arg, expr->args)
		if (!needs_only_row(*arg))
			return false;
	return !op_function(expr->op)->makes_text &&
	       !(expr->op == OP_CAST && expr->type == TYPE_TEXT);
}

static bool all_need_only_row(struct exprs exprs)
{
	LIST_EACH(expr, exprs)
		if (!needs_only_row(*expr))
			return false;
	return true;
}

/* How many scans give the node's rows, each from one event; or 0. */
static size_t plain_scans(const struct node *node)
{
	size_t first, second;

	if (node->kind == NODE_FILTER)
		return needs_only_row(node->condition) ? plain_scans(node->input) : 0;
	if (node->kind == NODE_PROJECT)
		return all_need_only_row(node->projections) ? plain_scans(node->input) : 0;
	if (node->kind != NODE_UNION)
		return node->kind == NODE_SCAN;
	first = plain_scans(node->input);
	second = plain_scans(node->second);
	return first && second ? first + second : 0;
}

/* The same beneath an aggregate whose result does not depend on their order. */
static size_t unordered_scans(const struct exec_node *running)
{
	const struct node *node = running->node;

	if (!node || node->kind != NODE_AGGREGATE || !aggregation_can_absorb(running) ||
	    !all_need_only_row(node->grouping.keys))
		return 0;
	LIST_EACH(aggregate, node->grouping.aggregates)
		if (!needs_only_row(aggregate->argument) || !needs_only_row(aggregate->filter))
			return 0;
	return plain_scans(node->input);
}

bool executor_takes_any_order(const struct executor *executor)
{
	size_t scans = 0;

	LIST_EACH(running, executor_context(executor)->exec_nodes)
		scans += unordered_scans(*running);
	return scans && scans == executor_inlet_count(executor);
}

struct executor *executor_twin(const struct executor *executor, struct diag *diag)
{
	const struct context *context = executor_context(executor);
	const struct executor_options options = { .in_scope = context->options.in_scope,
						  .scope = context->options.scope };
	struct executor *twin = NULL;

	LIST_EACH(running, context->exec_nodes) {
		if (!unordered_scans(*running))
			continue;
		if (!twin)
			twin = executor_new((*running)->node, &options, diag);
		else
			(void)executor_add_root(twin, (*running)->node);
		if (diag->failure) {
			executor_free(twin);
			return NULL;
		}
	}
	return twin;
}

size_t executor_group_count(const struct executor *twin)
{
	size_t count = 0;

	LIST_EACH(running, executor_context(twin)->exec_nodes)
		if ((*running)->node->kind == NODE_AGGREGATE)
			count += aggregation_group_count(*running);
	return count;
}

bool executor_absorb(struct executor *executor, struct executor *twin)
{
	struct exec_node *const *other = executor_context(twin)->exec_nodes.items;

	LIST_EACH(running, executor_context(executor)->exec_nodes) {
		if (!unordered_scans(*running))
			continue;
		while ((*other)->node != (*running)->node)
			other++;
		aggregation_absorb(*running, *other);
		(*other)->clear(*other);
		other++;
	}
	return !executor_context(executor)->failed;
}
