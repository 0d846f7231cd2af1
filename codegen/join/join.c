#include "codegen/join/join.h"

#include <string.h>

#include "codegen/rules/rules.h"

const struct kpred *not_ourselves(struct builder *builder, size_t table)
{
	struct lowering *lowering = &builder->lowering;
	struct arena *arena = builder->arena;
	const struct event *event = lowering->pipeline->tables.items[table].event;
	uint64_t own = builder->options->own_pid;
	const struct kpred *other;

	if (!own || (event->class != EVENT_SYSCALL && !event_is_probe(event)) ||
	    (builder->fixed_pid && builder->fixed_pid != own))
		return &kpred_true;
	other = kpred_not(
		arena, kpred_between(arena, lower_common(lowering, table, READ_FIELD, "common_pid"),
				     own, own));
	if (event_is_task_only(event))
		return other;
	return kpred_or(arena, other,
			kpred_bits(arena, lower_common(lowering, table, READ_FIELD, "common_flags"),
				   INTERRUPT_FLAGS));
}

static struct event_triggers *enlist(struct rows *rows, struct event_triggers *triggers)
{
	LIST_PUSH(rows->builder->arena, rows->events, triggers_add(triggers));
	return triggers;
}

void rows_forward(struct rows *rows, enum instance_id instance_id, const char *role)
{
	rows->triggers = enlist(rows, triggers_forward(rows->triggers, instance_id, role));
}

static bool links_by_task(const struct pipeline *pipeline, const struct link *link)
{
	const struct pipeline_table *tables = pipeline->tables.items;

	for (size_t i = 0; i < link->start_keys.count; i++)
		if (leaf_is_common(pipeline_leaf(pipeline, link->start_keys.items[i]),
				   "common_pid") &&
		    leaf_is_common(pipeline_leaf(pipeline, tables[link->end].keys.items[i]),
				   "common_pid") &&
		    (!link->unless ||
		     leaf_is_common(pipeline_leaf(pipeline, tables[link->unless].keys.items[i]),
				    "common_pid")))
			return true;
	return false;
}

/* The instance's task filter can stand for --only if all of a row's events happen in one task. */
static bool gate_can_scope(const struct rows *rows, const struct expr *condition)
{
	const struct pipeline *pipeline = rows->builder->lowering.pipeline;

	if (condition->op != OP_IN_SCOPE || !rows->may_scope ||
	    !leaf_is_common(pipeline_leaf(pipeline, condition->args.items[0]), "common_pid"))
		return false;
	LIST_EACH(table, pipeline->tables)
		if (event_has_trait(table->event, TRAIT_IN_SWITCH))
			return false;
	LIST_EACH(link, pipeline->links)
		if (!links_by_task(pipeline, link))
			return false;
	return true;
}

/* The last conditions of a pipeline may be left to the process; earlier ones decide who pairs. */
static const struct kpred *lower_conditions(struct rows *rows, const struct exprs *conditions)
{
	struct builder *builder = rows->builder;
	bool are_last = conditions == pipeline_where(builder->lowering.pipeline);
	struct kpreds kpreds = { 0 };

	if (conditions->count > MOST_COMPARISONS) {
		refuse(&builder->lowering, conditions->items[0]->span,
		       "the condition is too long for a filter");
		return &kpred_false;
	}
	LIST_EACH(condition, *conditions) {
		struct lowering attempt = builder->lowering;
		const struct kpred *kpred;

		if (gate_can_scope(rows, *condition)) {
			builder->program.gate = GATE_SCOPE;
			continue;
		}
		kpred = lower_condition(&attempt, *condition, true);
		builder->lowering.effort = attempt.effort;
		if (!attempt.refusal) {
			LIST_PUSH(builder->arena, kpreds, kpred);
		} else if (!are_last) {
			builder->lowering = attempt;
		} else {
			LIST_PUSH(builder->arena, rows->left_over, *condition);
			rows->why_left_over = attempt.refusal;
			rows->left_over_span = attempt.refusal_span;
		}
	}
	return kpred_all(builder->arena, kpreds);
}

/* A chain on the table's own event, with the tests that it can make. Leaves the rest in `tests`. */
static struct event_triggers *table_triggers(struct rows *rows, size_t table,
					     const struct kpred **kpreds)
{
	struct arena *arena = rows->builder->arena;
	struct detours *detours = &rows->detours[table];
	struct event_triggers *triggers =
		enlist(rows, triggers_new(rows->builder, table, detours->probed));
	struct kpreds kexprs = kpred_conjuncts(arena, *kpreds), here = { 0 }, later = { 0 };

	LIST_EACH(kexpr, kexprs) {
		if (table_can_test(*kexpr, table))
			LIST_PUSH(arena, here, *kexpr);
		else
			LIST_PUSH(arena, later, *kexpr);
	}
	triggers->on = kpred_all(arena, here);
	*kpreds = kpred_all(arena, later);
	triggers->needs_probe = &detours->probed;
	if (triggers->clock)
		triggers->probe->filter = triggers_filter(
			triggers->clock, kpred_relaxed(arena, triggers->on, table, true));
	return triggers;
}

static bool can_key(const struct event_triggers *triggers, struct kexprs keys)
{
	LIST_EACH(key, keys)
		if (!triggers_can_key(triggers, *key))
			return false;
	return true;
}

static bool has_keys(const struct event_triggers *triggers, struct kexprs keys)
{
	for (size_t i = 0; i < keys.count && triggers->keys.count == keys.count; i++)
		if (!kexpr_equal(triggers->keys.items[i], keys.items[i]))
			return false;
	return triggers->keys.count == keys.count;
}

/* An end, or an UNLESS: the chain that looks up the waiting start. */
static struct event_triggers *reader_triggers(struct rows *rows, size_t table,
					      const struct kpred *kpreds, struct kexprs keys,
					      struct event_triggers *start)
{
	struct event_triggers *triggers = table_triggers(rows, table, &kpreds);

	if (kpreds->kind != KPRED_TRUE || rows->detours[table].forwarded_before ||
	    !can_key(triggers, keys)) {
		triggers = enlist(rows, triggers_forward(triggers, INSTANCE_MAIN, "end"));
		triggers->on = kpreds;
	}
	triggers->keys = keys;
	triggers->start = start;
	triggers->needs_forward_before = &rows->detours[table].forwarded_before;
	return triggers;
}

/*
 * A reader can be added only after the trigger that it reads, and so runs after it. An event that
 * is both would pair with itself, unless its two keys are never equal.
 */
static bool meets_itself(const struct rows *rows, const struct link *link, size_t reader)
{
	const struct pipeline *pipeline = rows->builder->lowering.pipeline;
	const struct pipeline_table *table = &pipeline->tables.items[reader];

	if (table->event != rows->triggers->event)
		return false;
	for (size_t i = 0; i < table->keys.count; i++) {
		const struct expr *start = link->start_keys.items[i], *end = table->keys.items[i];

		if (((leaf_has_trait(pipeline_leaf(pipeline, start), TRAIT_SWITCHED_OUT) &&
		      leaf_has_trait(pipeline_leaf(pipeline, end), TRAIT_SWITCHED_IN)) ||
		     (leaf_has_trait(pipeline_leaf(pipeline, start), TRAIT_SWITCHED_IN) &&
		      leaf_has_trait(pipeline_leaf(pipeline, end), TRAIT_SWITCHED_OUT))) &&
		    pipeline_leaf(pipeline, start)->table == rows->triggers->table)
			return false;
	}
	return true;
}

/* Makes the rows so far wait under the link's key. */
static struct event_triggers *store_starts(struct rows *rows, const struct link *link,
					   struct kexprs keys)
{
	struct event_triggers *triggers = rows->triggers;
	bool *forwarded = &rows->detours[triggers->table].forwarded_after;

	if (rows->pending->kind != KPRED_TRUE || *forwarded ||
	    meets_itself(rows, link, link->end) ||
	    (link->unless && meets_itself(rows, link, link->unless)) ||
	    !(triggers->start ? has_keys(triggers, keys) : can_key(triggers, keys))) {
		/* Readers now come before the trigger that fires the start, so an event ends first.
		 */
		rows->builder->cursor = 0;
		rows_forward(rows, INSTANCE_MAIN, "start");
		rows->triggers->on = rows->pending;
	}
	rows->triggers->keys = keys;
	rows->triggers->needs_forward_after = forwarded;
	if (!rows->triggers->start)
		rows->triggers->needs_forward_before = forwarded;
	return rows->triggers;
}

/* The conditions of a link's side, with what its keys ask. */
static const struct kpred *side_kpreds(struct rows *rows, const struct link *link, size_t table)
{
	struct builder *builder = rows->builder;
	const struct pipeline *pipeline = builder->lowering.pipeline;
	const struct kpred *kpreds =
		lower_conditions(rows, &pipeline->tables.items[table].conditions);
	const struct event *first = pipeline->tables.items[0].event;

	/* With no start of ours, an end of ours finds nothing. */
	if (link && link == pipeline->links.items && links_by_task(pipeline, link) &&
	    (first->class == EVENT_SYSCALL || link->replacing_loses))
		return kpreds;
	return kpred_and(builder->arena, kpreds, not_ourselves(builder, table));
}

static void add_link(struct rows *rows, const struct link *link, struct join_keys *keys)
{
	struct builder *builder = rows->builder;
	struct event_triggers *start = store_starts(rows, link, keys->sides[SIDE_START].kexprs);
	struct event_triggers *end = reader_triggers(rows, link->end, keys->sides[SIDE_END].kpreds,
						     keys->sides[SIDE_END].kexprs, start);

	end->keys_are_private = keys->are_private;
	if (link->unless) {
		struct event_triggers *unless =
			reader_triggers(rows, link->unless, keys->sides[SIDE_UNLESS].kpreds,
					keys->sides[SIDE_UNLESS].kexprs, NULL);

		LIST_PUSH(builder->arena, rows->erasers,
			  (struct eraser){ unless, end, unless->on });
	}
	if (link->replacing_loses)
		LIST_PUSH(builder->arena, rows->nestable, end);
	rows->pending =
		rule_early_filter(rows, link, end, end, lower_conditions(rows, &link->where));
	if (link == builder->lowering.pipeline->links.items)
		rows->pending = rule_early_filter(rows, link, start, end, rows->pending);
	rows->triggers = end;
}

static struct join_keys keys_of(struct rows *rows, const struct link *link)
{
	struct join_keys keys = { .builder = rows->builder,
				  .detours = rows->detours,
				  .link = link };

	keys.start_table = rows->triggers ? rows->triggers->table : 0;
	keys.sides[SIDE_START].kpreds = rows->pending;
	keys.sides[SIDE_END].kpreds = side_kpreds(rows, link, link->end);
	keys.sides[SIDE_UNLESS].kpreds =
		link->unless ? side_kpreds(rows, link, link->unless) : &kpred_true;
	join_keys_lower(&keys);
	rows->pending = keys.sides[SIDE_START].kpreds;
	return keys;
}

void rows_build(struct rows *rows)
{
	const struct pipeline *pipeline = rows->builder->lowering.pipeline;

	rows->pending = side_kpreds(rows, NULL, 0);
	LIST_EACH(link, pipeline->links) {
		struct join_keys keys = keys_of(rows, link);

		if (!rows->triggers)
			rows->triggers = table_triggers(rows, 0, &rows->pending);
		add_link(rows, link, &keys);
		if (rows->builder->lowering.refusal)
			return;
	}
	if (!rows->triggers)
		rows->triggers = table_triggers(rows, 0, &rows->pending);
}

static void add_eraser(struct rows *rows, const struct eraser *eraser)
{
	struct hist_trigger *hist =
		triggers_add_keyed_hist(eraser->triggers, eraser->when, "discarded starts");

	/* It uses the start up before it looks for room in its own table. */
	hist->table.drops_are_harmless = true;
	hist_consume(rows->builder, hist, eraser->reader->last->token);
}

/* Every start but a key's first must follow a finished pair; one that does not replaced another. */
static void count_nested_calls(struct rows *rows, struct event_triggers *end)
{
	struct builder *builder = rows->builder;
	struct event_triggers *start = end->start,
			      *watcher = arena_copy(builder->arena, start, sizeof(*start));
	struct hist_trigger *closer = end->last, *follower;
	struct held closed;

	if (closer->trigger.keys.count != end->keys.count) {
		closer = triggers_add_keyed_hist(end, end->on, closer->table.purpose);
		triggers_close(end);
	}
	closed =
		hist_define(end, closer,
			    lower_common(&builder->lowering, end->table, READ_CPU, NULL), "closed");
	watcher->hists.count = watcher->hists.capacity = 0;
	watcher->clock = NULL;
	builder->cursor = builder->events.count;
	follower = triggers_add_keyed_hist(triggers_add(watcher), start->on,
					   start->last->table.purpose);
	hist_consume(builder, follower, closed.operand.name);
	LIST_PUSH(builder->arena, builder->audits,
		  (struct planned_audit){ LOSS_NESTED_CALL,
					  { { start->last, false, 1 },
					    { start->last, true, -1 },
					    { follower, false, -1 } },
					  0 });
}

static struct hist_trigger *triggers_counter(struct event_triggers *triggers,
					     const struct kpred *when)
{
	struct hist_trigger *counter = triggers_add_hist(triggers, when, "CPUs");

	hist_add_key(triggers, counter,
		     lower_common(&triggers->builder->lowering, triggers->table, READ_CPU, NULL));
	return counter;
}

/* Under an interrupt, a synthetic event's triggers may be skipped for being nested too deep. */
static void count_arrivals(struct rows *rows, struct event_triggers *triggers)
{
	struct builder *builder = rows->builder;
	struct planned_audit audit = { .cause = LOSS_NESTED_TRIGGERS };
	struct hist_trigger *counter = NULL;

	if (!triggers->producer || !triggers->hists.count || event_is_task_only(triggers->event) ||
	    triggers->instance_id == INSTANCE_CAPTURE)
		return;
	LIST_EACH(hist, triggers->hists)
		if (!(*hist)->trigger.filter && !(*hist)->token)
			counter = *hist;
	if (!counter)
		counter = triggers_counter(triggers, &kpred_true);
	audit.counts[0] = (struct hist_count){ triggers->producer->last, false, 1 };
	audit.counts[1] = (struct hist_count){ counter, false, -1 };
	if (triggers->instance_id == INSTANCE_MAIN)
		audit.slack = UINT64_C(2) * builder->catalog->cpus;
	LIST_PUSH(builder->arena, builder->audits, audit);
}

static void count_unreadable(struct rows *rows, struct event_triggers *triggers)
{
	struct lowering *lowering = &rows->builder->lowering;
	struct arena *arena = lowering->arena;

	for (size_t i = 0; triggers->probe && i < lowering->pipeline->leaves.count; i++) {
		const struct leaf *leaf = lowering->pipeline->leaves.items[i];
		const struct kpred *readable;
		struct hist_trigger *counter;

		if (leaf->table != triggers->table || !leaf_is_fetched(leaf))
			continue;
		readable = kpred_text(arena, KPRED_READABLE,
				      kexpr_leaf(arena, leaf, lowering->cpus), NULL);
		counter = triggers_counter(
			triggers,
			kpred_and(arena, kpred_relaxed(arena, triggers->on, triggers->table, false),
				  kpred_not(arena, readable)));
		counter->table.counts_unreadable = true;
	}
}

void rows_close(struct rows *rows)
{
	if (rows->builder->lowering.refusal)
		return;
	for (size_t i = rows->events.count; i-- > 0;)
		triggers_close(rows->events.items[i]);
	if (rows->builder->lowering.refusal)
		return;
	LIST_EACH(end, rows->nestable)
		count_nested_calls(rows, *end);
	LIST_EACH(eraser, rows->erasers)
		add_eraser(rows, eraser);
	LIST_EACH(triggers, rows->events) {
		count_arrivals(rows, *triggers);
		count_unreadable(rows, *triggers);
	}
}
