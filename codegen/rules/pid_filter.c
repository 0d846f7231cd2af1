/*
 * codegen/rules/pid_filter.c - the instance's pid filter rejects other tasks first.
 *
 * It applies if:
 *  (1) every scan is of a system call or a uprobe;
 *  (2) a term of each scan's filter fixes common_pid, all to the same thread.
 */
#include <inttypes.h>

#include "codegen/rules/rules.h"
#include "planner/rules/match.h"

static bool filter_fixes_pid(struct arena *arena, const struct node *filter, uint64_t *pid)
{
	enum event_class class = filter->input->scan.event->class;
	struct exprs terms = { 0 };

	/* The kernel's pid filter lets other tasks' events through around a context switch. */
	if (class != EVENT_SYSCALL && class != EVENT_UPROBE && class != EVENT_URETPROBE)
		return false;
	expr_split(arena, filter->condition, &terms);
	LIST_EACH(term, terms) {
		const struct expr *column;
		const struct value *fixed = match_equality(*term, &column);

		if (fixed && type_is_integer(fixed->type) && fixed->bits &&
		    (!*pid || *pid == fixed->bits) && match_field(filter, column, "common_pid")) {
			*pid = fixed->bits;
			return *pid < HIGHEST_PID;
		}
	}
	return false;
}

bool tree_fixes_pid(struct arena *arena, const struct node *root, uint64_t *pid)
{
	struct node *inputs[3];
	size_t count = node_inputs(root, inputs);

	if (root->kind == NODE_FILTER && root->input->kind == NODE_SCAN)
		return filter_fixes_pid(arena, root, pid);
	for (size_t i = 0; i < count; i++)
		if (!tree_fixes_pid(arena, inputs[i], pid))
			return false;
	return count > 0;
}

void rule_pid_filter(struct builder *builder, struct step *open, struct step *close)
{
	if (!builder->fixed_pid || !rule_apply(&builder->rules, RULE_PID_FILTER))
		return;
	open->kind = STEP_APPEND;
	open->text = close->text = arena_printf(builder->arena, "%" PRIu64, builder->fixed_pid);
	close->file = "set_event_notrace_pid";
}
