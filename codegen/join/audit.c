#include "codegen/join/audit.h"

#include "codegen/fetched_text.h"

static struct hist_trigger *add_counter(struct event_triggers *triggers, const struct kpred *when)
{
	struct hist_trigger *counter = triggers_add_hist(triggers, when, "CPUs");

	hist_add_key(triggers, counter,
		     lower_common(&triggers->builder->lowering, triggers->table, READ_CPU, NULL));
	return counter;
}

/* Counts the starts that come after `closer`, a trigger of `triggers`, has used one up. */
static struct hist_count count_next_starts(struct event_triggers *start,
					   struct event_triggers *triggers,
					   struct hist_trigger *closer)
{
	struct builder *builder = start->builder;
	struct event_triggers *next_starts = arena_copy(builder->arena, start, sizeof(*start));
	struct typed_operand closed = hist_define(
		triggers, closer, lower_common(&builder->lowering, triggers->table, READ_CPU, NULL),
		"closed");
	struct hist_trigger *follower;

	next_starts->hists.count = next_starts->hists.capacity = 0;
	next_starts->probe.clock = NULL;
	builder->insert_at = builder->events.count;
	follower = triggers_add_keyed_hist(triggers_add(next_starts), start->condition,
					   start->main->table.purpose);
	hist_consume(builder, follower, closed.operand.name);
	return (struct hist_count){ follower, false, -1 };
}

void audit_replaced_starts(struct builder *builder, const struct losing_link *link)
{
	struct event_triggers *end = link->end, *start = end->join.start;
	struct hist_trigger *closer = end->main;
	struct planned_audit audit = {
		link->cause, { { start->main, false, 1 }, { start->main, true, -1 } }, 0, false
	};

	if (hist_key_count(closer) != end->join.keys.count) {
		closer = triggers_add_keyed_hist(end, end->condition, closer->table.purpose);
		triggers_close(end);
	}
	if (link->skips_deep_returns) {
		start->main->table.is_read_by_task = closer->table.is_read_by_task = true;
		LIST_PUSH(builder->arena, builder->audits,
			  (struct planned_audit){
				  .cause = link->cause,
				  .counts = { { start->main, false, 1 }, { closer, false, -1 } },
				  .of_deep_tasks = true });
	}
	audit.counts[2] = count_next_starts(start, end, closer);
	if (link->unless) {
		closer = triggers_main(link->unless);
		hist_consume(builder, closer, end->main->consumed);
		audit.counts[3] = count_next_starts(start, link->unless, closer);
	}
	LIST_PUSH(builder->arena, builder->audits, audit);
}

void audit_all_as_lost(struct event_triggers *triggers, enum loss_cause cause)
{
	struct builder *builder = triggers->builder;
	struct hist_trigger *counter = add_counter(triggers, triggers->condition);

	LIST_PUSH(builder->arena, builder->audits,
		  (struct planned_audit){ cause, { { counter, false, 1 } }, 0, false });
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

/* A uprobe's sentinel shows the task's name if the string is missing, and that can be empty too. */
static void audit_nameless_tasks(struct builder *builder, struct event_triggers *triggers,
				 const struct kpred *when, const struct kexpr *text)
{
	struct arena *arena = builder->arena;
	const struct kexpr *name =
		lower_common(&builder->lowering, triggers->table, READ_COMM, NULL);
	const struct kpred *both = kpred_and(arena, kpred_text(arena, KPRED_EQUALS, text, ""),
					     kpred_text(arena, KPRED_EQUALS, name, ""));
	struct hist_trigger *counter = add_counter(triggers, kpred_and(arena, when, both));

	LIST_PUSH(
		arena, builder->audits,
		(struct planned_audit){ LOSS_AMBIGUOUS_TEXT, { { counter, false, 1 } }, 0, false });
}

/*
 * Another tool's probe has no sentinel. Its last string looks empty if it was not read, but an
 * earlier one may look like the next. All events count, as the filters took the string for read.
 */
static void audit_foreign_text(struct builder *builder, struct event_triggers *triggers,
			       const struct leaf *leaf)
{
	struct arena *arena = builder->arena;
	const struct kexpr *text = kexpr_leaf(arena, leaf, builder->lowering.cpus);
	const struct kpred *looks_empty =
		kpred_or(arena, kpred_text(arena, KPRED_EQUALS, text, ""),
			 kpred_not(arena, kpred_text(arena, KPRED_MATCHES, text, "*")));
	struct hist_trigger *counter = add_counter(triggers, looks_empty);

	if (leaf->field->next_text)
		refuse(&builder->lowering, NO_SPAN,
		       "where another tool's probe cannot read %s, triggers may see %s in its "
		       "place",
		       leaf->field->name, leaf->field->next_text->name);
	LIST_PUSH(
		arena, builder->audits,
		(struct planned_audit){ LOSS_AMBIGUOUS_TEXT, { { counter, false, 1 } }, 0, false });
}

void audit_unreadable_text(struct builder *builder, struct event_triggers *triggers)
{
	struct lowering *lowering = &builder->lowering;
	struct arena *arena = lowering->arena;

	for (size_t i = 0; !triggers->from.producer && i < lowering->pipeline->leaves.count; i++) {
		const struct leaf *leaf = lowering->pipeline->leaves.items[i];

		if (leaf->table == triggers->table && leaf->field && leaf->field->is_foreign_text &&
		    !builder->options->is_release_0_1)
			audit_foreign_text(builder, triggers, leaf);
	}
	for (size_t i = 0; triggers->probe.use && i < lowering->pipeline->leaves.count; i++) {
		const struct leaf *leaf = lowering->pipeline->leaves.items[i];
		const struct kpred *when, *readable;
		struct hist_trigger *counter;
		const struct kexpr *text;
		bool has_sentinel;

		if (leaf->table != triggers->table || !leaf_is_fetched(leaf))
			continue;
		text = kexpr_leaf(arena, leaf, lowering->cpus);
		when = kpred_relaxed(arena, triggers->condition, triggers->table, false);
		has_sentinel = text_takes_sentinel(builder, triggers->probe.use,
						   triggers_field(triggers, text));
		/* The count is only for a note, so no query is refused for it. */
		readable = has_sentinel ? kpred_text(arena, KPRED_READABLE, text, NULL)
					: kpred_text(arena, KPRED_MATCHES, text, "*");
		counter = add_counter(triggers, kpred_and(arena, when, kpred_not(arena, readable)));
		counter->table.counts_unreadable = true;
		if (has_sentinel && !probe_has_constants(triggers->probe.use))
			audit_nameless_tasks(builder, triggers, when, text);
	}
}
