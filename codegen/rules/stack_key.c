/*
 * codegen/rules/stack_key.c - a call's place on the stack joins its key, so that a function can
 * call itself.
 *
 *     SELECT count(*) FROM calls('vfs_read')
 *
 *     P_entry1   hist:keys=common_pid,frame_1+8:pid_3=common_pid
 *     P_return2  hist:keys=common_pid,frame_2:used_4=$pid_3+0
 *
 * A task then takes an entry for each place, and the kernel shifts its stack at random for each
 * system call. So it applies if:
 *  (1) the stack pointer at a return is known to follow from that at the entry;
 *  (2) there is one kernel function; or the engine is kernel and they are a program's, which may
 *      call them from any number of places;
 *  (3) the triggers do not stay installed.
 * Otherwise auto leaves the calls to the process, and triggers report a nested one as lost.
 */
#include "codegen/rules/rules.h"

static void key_by_frame(struct builder *builder, struct node *node)
{
	struct pair *pair = &node->pair;
	bool is_auto = builder->engine == ENGINE_AUTO;

	if (pair->start.frame && !mode_is_unattended(builder->options->mode) &&
	    (pair->skips_deep_returns ? !is_auto : pair->start.keys.count == 1) &&
	    rule_apply(&builder->rules, RULE_STACK_KEY)) {
		LIST_PUSH(builder->arena, pair->start.keys, pair->start.frame);
		LIST_PUSH(builder->arena, pair->end.keys, pair->end.frame);
	} else if (is_auto) {
		refuse(&builder->lowering, node->span,
		       "triggers could not pair these calls if one ran inside itself");
	}
}

void rule_stack_key(struct builder *builder, struct node *node)
{
	struct node *inputs[3];

	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		rule_stack_key(builder, inputs[i - 1]);
	if (node->kind == NODE_PAIR && node->pair.nests)
		key_by_frame(builder, node);
}

bool link_has_frame_key(const struct pipeline *pipeline, const struct link *link)
{
	const struct exprs *keys = &pipeline->tables.items[link->end].keys;
	const struct leaf *leaf =
		keys->count ? pipeline_leaf(pipeline, keys->items[keys->count - 1]) : NULL;

	return link->replacing_loses && leaf && leaf->field && field_is_frame(leaf->field);
}
