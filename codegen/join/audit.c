#include "codegen/join/audit.h"

static struct hist_trigger *add_counter(struct event_triggers *triggers, const struct kpred *when)
{
	struct hist_trigger *counter = triggers_add_hist(triggers, when, "CPUs");

	hist_add_key(triggers, counter,
		     lower_common(&triggers->builder->lowering, triggers->table, READ_CPU, NULL));
	return counter;
}

void audit_nested_calls(struct builder *builder, struct event_triggers *end)
{
	struct event_triggers *start = end->join.start,
			      *next_starts = arena_copy(builder->arena, start, sizeof(*start));
	struct hist_trigger *closer = end->main, *follower;
	struct typed_operand closed;

	if (closer->trigger.keys.count != end->join.keys.count) {
		closer = triggers_add_keyed_hist(end, end->condition, closer->table.purpose);
		triggers_close(end);
	}
	closed =
		hist_define(end, closer,
			    lower_common(&builder->lowering, end->table, READ_CPU, NULL), "closed");
	next_starts->hists.count = next_starts->hists.capacity = 0;
	next_starts->probe.clock = NULL;
	builder->insert_at = builder->events.count;
	follower = triggers_add_keyed_hist(triggers_add(next_starts), start->condition,
					   start->main->table.purpose);
	hist_consume(builder, follower, closed.operand.name);
	LIST_PUSH(builder->arena, builder->audits,
		  (struct planned_audit){ LOSS_NESTED_CALL,
					  { { start->main, false, 1 },
					    { start->main, true, -1 },
					    { follower, false, -1 } },
					  0 });
}

void audit_skipped_triggers(struct builder *builder, struct event_triggers *triggers)
{
	struct planned_audit audit = { .cause = LOSS_NESTED_TRIGGERS };
	struct hist_trigger *counter = NULL;

	if (!triggers->from.producer || !triggers->hists.count ||
	    event_is_task_only(triggers->event) || triggers->instance_id == INSTANCE_CAPTURE)
		return;
	LIST_EACH(hist, triggers->hists)
		if (!(*hist)->trigger.filter && !(*hist)->consumed)
			counter = *hist;
	if (!counter)
		counter = add_counter(triggers, &kpred_true);
	audit.counts[0] = (struct hist_count){ triggers->from.producer->main, false, 1 };
	audit.counts[1] = (struct hist_count){ counter, false, -1 };
	if (triggers->instance_id == INSTANCE_MAIN)
		audit.slack = UINT64_C(2) * builder->catalog->cpus;
	LIST_PUSH(builder->arena, builder->audits, audit);
}

void audit_unreadable_text(struct builder *builder, struct event_triggers *triggers)
{
	struct lowering *lowering = &builder->lowering;
	struct arena *arena = lowering->arena;

	for (size_t i = 0; triggers->probe.use && i < lowering->pipeline->leaves.count; i++) {
		const struct leaf *leaf = lowering->pipeline->leaves.items[i];
		const struct kpred *readable;
		struct hist_trigger *counter;

		if (leaf->table != triggers->table || !leaf_is_fetched(leaf))
			continue;
		readable = kpred_text(arena, KPRED_READABLE,
				      kexpr_leaf(arena, leaf, lowering->cpus), NULL);
		counter = add_counter(triggers, kpred_and(arena,
							  kpred_relaxed(arena, triggers->condition,
									triggers->table, false),
							  kpred_not(arena, readable)));
		counter->table.counts_unreadable = true;
	}
}
