/*
 * codegen/rules/process/no_frames.c - fetches no stack pointer for calls that the process pairs.
 *
 * Triggers need it to tell the nested calls of a kernel function apart. The process keeps them on a
 * stack of its own, and needs it only for a program, whose deepest calls may have no return.
 * A recording keeps it, as a query of the file asks for it.
 */
#include "codegen/rules/rules.h"

static struct node *below_filters(struct node *node)
{
	while (node->kind == NODE_FILTER)
		node = node->input;
	return node;
}

/* The column of the side's scan that its frame is made of, or NULL. */
static const struct expr *frame_column(const struct side *side)
{
	const struct expr *expr = side->frame;

	if (expr && expr->op == OP_ADD)
		expr = expr->args.items[0];
	return expr && expr->op == OP_COLUMN && below_filters(side->input)->kind == NODE_SCAN
		       ? expr
		       : NULL;
}

/* The row keeps its shape: the column gets what every record has anyway. */
static void drop_frame(struct side *side)
{
	struct scan *scan = &below_filters(side->input)->scan;

	scan->columns.items[frame_column(side)->column].field =
		event_field(scan->event, "common_pid");
	side->frame = NULL;
}

void rule_no_frames(struct builder *builder, struct node *node)
{
	struct pair *pair = &node->pair;
	struct node *inputs[3];

	if (builder->options->is_recorded)
		return;
	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		rule_no_frames(builder, inputs[i - 1]);
	if (node->kind == NODE_PAIR && !pair->skips_deep_returns && frame_column(&pair->start) &&
	    frame_column(&pair->end) && rule_apply(&builder->rules, RULE_NO_FRAMES)) {
		drop_frame(&pair->start);
		drop_frame(&pair->end);
	}
}
