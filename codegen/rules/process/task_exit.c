/*
 * codegen/rules/process/task_exit.c - the process forgets the waiting starts of a task that exits.
 *
 * Every thread leaves at least one call unfinished, its last. The join is given the clause
 *
 *     UNLESS sched_process_exit d ON d.common_pid = e.common_pid
 *
 * It applies if:
 *  (1) the join is an inner one, and has no UNLESS;
 *  (2) a key is the end's own task, and the end is a system call or a probe of a program, which a
 *      task that has exited cannot fire;
 *  (3) the number of the system call is a key too, so that no later task with the same id could
 *      have used the start; or else the run has intervals, and may last for days.
 */
#include "codegen/rules/rules.h"
#include "planner/rules/match.h"

static bool needs_living_task(const struct event *event)
{
	return event && (event->class == EVENT_SYSCALL || event->class == EVENT_UPROBE ||
			 event->class == EVENT_URETPROBE);
}

static bool pairs_one_call(const struct pair *pair)
{
	for (size_t i = 0; i < pair->end.keys.count; i++)
		if (match_field_of(pair->start.input, pair->start.keys.items[i],
				   TRAIT_SYSCALL_ENTRY, "id") &&
		    match_field_of(pair->end.input, pair->end.keys.items[i], TRAIT_SYSCALL_EXIT,
				   "id"))
			return true;
	return false;
}

/* The start's side of the key that is the end's own task, or NULL. */
static const struct expr *task_key(const struct pair *pair)
{
	for (size_t i = 0; i < pair->end.keys.count; i++)
		if (needs_living_task(
			    match_field(pair->end.input, pair->end.keys.items[i], "common_pid")))
			return pair->start.keys.items[i];
	return NULL;
}

static void add_unless(struct arena *arena, struct pair *pair, const struct event *exits,
		       const struct expr *key)
{
	struct scan_column column = { .field = event_field(exits, "common_pid"),
				      .type = TYPE_SIGNED };
	struct expr task = { .op = OP_COLUMN, .type = TYPE_SIGNED, .is_task = true };
	struct node *scan = NEW(arena, struct node);

	*scan = (struct node){ .kind = NODE_SCAN, .width = 1, .scan.event = exits };
	LIST_PUSH(arena, scan->scan.columns, column);
	pair->unless.input = scan;
	LIST_PUSH(arena, pair->unless.keys, arena_copy(arena, &task, sizeof(task)));
	LIST_PUSH(arena, pair->unless_keys, key);
}

void rule_task_exit(struct builder *builder, struct catalog *catalog, struct node *node)
{
	struct pair *pair = &node->pair;
	struct diag ignored = { 0 };
	struct node *inputs[3];
	const struct event *exits;

	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		rule_task_exit(builder, catalog, inputs[i - 1]);
	if (node->kind != NODE_PAIR || pair->keeps_unpaired || pair->unless.input ||
	    builder->fixed_pid || !task_key(pair) ||
	    (builder->options->mode != MODE_INTERVALS && !pairs_one_call(pair)))
		return;
	exits = catalog->ops->find_event(catalog, "sched", "sched_process_exit", &ignored);
	if (exits && rule_apply(&builder->rules, RULE_TASK_EXIT))
		add_unless(builder->arena, pair, exits, task_key(pair));
}
