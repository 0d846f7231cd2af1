/*
 * codegen/rules/process/specialise.c - the rules integer-keys and one-argument, for the process.
 *
 * They find out once what the executor would otherwise ask for every row. A row that does not suit
 * the shorter way, such as one with a NULL, still takes the general one, over the same state.
 */
#include "codegen/branch.h"
#include "codegen/rules/rules.h"
#include "planner/functions.h"

static bool is_integer_column(const struct expr *expr)
{
	return expr->op == OP_COLUMN && type_is_integer(expr->type);
}

static bool has_integer_keys(const struct pair *pair)
{
	size_t count = pair->start.keys.count;

	if (!count || count > MOST_INTEGER_KEYS || pair->keeps_unpaired || pair->is_asof ||
	    (pair->unless.input && !unless_shares_key(pair)))
		return false;
	for (size_t i = 0; i < count; i++) {
		const struct expr *start = pair->start.keys.items[i],
				  *end = pair->end.keys.items[i];

		if (!is_integer_column(start) || !is_integer_column(end) ||
		    start->type != end->type)
			return false;
	}
	return true;
}

static bool has_one_argument(const struct grouping *grouping)
{
	const struct expr *argument = NULL;

	LIST_EACH(aggregate, grouping->aggregates) {
		enum accumulation method = aggregator_function(aggregate->aggregator)->accumulation;

		if (aggregate->by || aggregate->filter || aggregate->distinct ||
		    !accumulation_is_integral(method))
			return false;
		if (argument && aggregate->argument && !expr_equal(argument, aggregate->argument))
			return false;
		if (aggregate->argument)
			argument = aggregate->argument;
	}
	return !argument || type_is_integer(argument->type);
}

void rules_specialise(struct rules *rules, struct node *node)
{
	struct node *inputs[3];

	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		rules_specialise(rules, inputs[i - 1]);
	if (node->kind == NODE_PAIR && has_integer_keys(&node->pair))
		node->is_specialised = rule_apply(rules, RULE_INTEGER_KEYS);
	if (node->kind == NODE_AGGREGATE && count_nodes(node, NODE_SCAN) &&
	    has_one_argument(&node->grouping))
		node->is_specialised = rule_apply(rules, RULE_ONE_ARGUMENT);
}
