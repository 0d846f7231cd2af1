/*
 * codegen/join/join.c - a join becomes a variable that the start sets and the end uses up.
 *
 *     SELECT w.prio, s.ts - w.ts FROM sched_waking w JOIN sched_switch s ON w.pid = s.next_pid
 *     WHERE s.ts - w.ts > 1000
 *
 *     sched_waking  hist:keys=pid:prio_2=prio,ts_3=common_timestamp
 *     sched_switch  hist:keys=next_pid:latency_4=common_timestamp-$ts_3,ts_5=common_timestamp
 *                   :onmatch(sched.sched_waking).trace(P_row_1,$prio_2,$latency_4,$ts_5)
 *     P_row_1       filter: latency_4 > 1000 && latency_4 < 9223372036854775808
 *
 * The end finds the start's entry because both keys have the same bytes. Reading $ts_3 in
 * arithmetic unsets it, so a start pairs once. A filter sees only fields, so the condition on both
 * events is `pending` until a synthetic event has the latency as a field.
 */
#include "codegen/join/join.h"

#include <string.h>

#include "codegen/join/audit.h"
#include "codegen/rules/rules.h"

const struct kpred *not_ourselves(struct builder *builder, size_t table)
{
	struct lowering *lowering = &builder->lowering;
	struct arena *arena = builder->arena;
	const struct event *event = lowering->pipeline->tables.items[table].event;
	uint64_t own = builder->options->own_pid;
	const struct kpred *other;

	if (!own || !event_hides_own(event) || (builder->fixed_pid && builder->fixed_pid != own))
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

static struct event_triggers *append_triggers(struct join_builder *join,
					      struct event_triggers *triggers)
{
	LIST_PUSH(join->builder->arena, join->flow_order, triggers_add(triggers));
	return triggers;
}

void join_forward(struct join_builder *join, enum instance_id instance_id, const char *role)
{
	join->triggers = append_triggers(join, triggers_forward(join->triggers, instance_id, role));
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
static bool gate_can_scope(const struct join_builder *join, const struct expr *condition)
{
	const struct pipeline *pipeline = join->builder->lowering.pipeline;

	if (condition->op != OP_IN_SCOPE || !join->may_scope ||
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
static const struct kpred *lower_conditions(struct join_builder *join,
					    const struct exprs *conditions)
{
	struct builder *builder = join->builder;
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

		if (gate_can_scope(join, *condition)) {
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
			LIST_PUSH(builder->arena, join->left_over, *condition);
			join->why_left_over = attempt.refusal;
			join->left_over_span = attempt.refusal_span;
		}
	}
	return kpred_all(builder->arena, kpreds);
}

/* Triggers on the table's event, with the terms that it can test. The rest stay in `condition`. */
static struct event_triggers *table_triggers(struct join_builder *join, size_t table,
					     const struct kpred **condition)
{
	struct arena *arena = join->builder->arena;
	struct fallbacks *fallbacks = &join->fallbacks[table];
	struct event_triggers *triggers =
		append_triggers(join, triggers_new(join->builder, table, fallbacks->probed));
	struct kpreds terms = kpred_conjuncts(arena, *condition), here = { 0 }, later = { 0 };

	LIST_EACH(term, terms) {
		if (table_can_test(*term, table))
			LIST_PUSH(arena, here, *term);
		else
			LIST_PUSH(arena, later, *term);
	}
	triggers->condition = kpred_all(arena, here);
	*condition = kpred_all(arena, later);
	triggers->fallback.probe = &fallbacks->probed;
	if (triggers->probe.clock)
		triggers->probe.use->filter =
			triggers_filter(triggers->probe.clock,
					kpred_relaxed(arena, triggers->condition, table, true));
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
	for (size_t i = 0; i < keys.count && triggers->join.keys.count == keys.count; i++)
		if (!kexpr_equal(triggers->join.keys.items[i], keys.items[i]))
			return false;
	return triggers->join.keys.count == keys.count;
}

/* An end, or an UNLESS: the triggers that look up the waiting start. */
static struct event_triggers *reader_triggers(struct join_builder *join, size_t table,
					      const struct kpred *condition, struct kexprs keys,
					      struct event_triggers *start)
{
	struct event_triggers *triggers = table_triggers(join, table, &condition);

	if (condition->kind != KPRED_TRUE || join->fallbacks[table].forwarded_before ||
	    !can_key(triggers, keys)) {
		triggers = append_triggers(join, triggers_forward(triggers, INSTANCE_MAIN, "end"));
		triggers->condition = condition;
	}
	triggers->join.keys = keys;
	triggers->join.start = start;
	triggers->fallback.forward_before = &join->fallbacks[table].forwarded_before;
	return triggers;
}

/*
 * A reader can be added only after the trigger that it reads, and so runs after it. An event that
 * is both would pair with itself, unless its two keys are never equal.
 */
static bool meets_itself(const struct join_builder *join, const struct link *link, size_t reader)
{
	const struct pipeline *pipeline = join->builder->lowering.pipeline;
	const struct pipeline_table *table = &pipeline->tables.items[reader];

	if (table->event != join->triggers->event)
		return false;
	for (size_t i = 0; i < table->keys.count; i++) {
		const struct expr *start = link->start_keys.items[i], *end = table->keys.items[i];

		if (((leaf_has_trait(pipeline_leaf(pipeline, start), TRAIT_SWITCHED_OUT) &&
		      leaf_has_trait(pipeline_leaf(pipeline, end), TRAIT_SWITCHED_IN)) ||
		     (leaf_has_trait(pipeline_leaf(pipeline, start), TRAIT_SWITCHED_IN) &&
		      leaf_has_trait(pipeline_leaf(pipeline, end), TRAIT_SWITCHED_OUT))) &&
		    pipeline_leaf(pipeline, start)->table == join->triggers->table)
			return false;
	}
	return true;
}

/* Stores the rows so far as the link's starts, through a synthetic event if need be. */
static struct event_triggers *store_starts(struct join_builder *join, const struct link *link,
					   struct kexprs keys)
{
	struct event_triggers *triggers = join->triggers;
	bool *forwarded = &join->fallbacks[triggers->table].forwarded_after;

	if (join->pending->kind != KPRED_TRUE || *forwarded ||
	    meets_itself(join, link, link->end) ||
	    (link->unless && meets_itself(join, link, link->unless)) ||
	    !(triggers->join.start ? has_keys(triggers, keys) : can_key(triggers, keys))) {
		/* Put the readers before the producer, so that an event is an end first. */
		join->builder->insert_at = 0;
		join_forward(join, INSTANCE_MAIN, "start");
		join->triggers->condition = join->pending;
	}
	join->triggers->join.keys = keys;
	join->triggers->fallback.forward_after = forwarded;
	if (!join->triggers->join.start)
		join->triggers->fallback.forward_before = forwarded;
	return join->triggers;
}

/* The conditions of a link's side, with what its keys ask. */
static const struct kpred *side_condition(struct join_builder *join, const struct link *link,
					  size_t table)
{
	struct builder *builder = join->builder;
	const struct pipeline *pipeline = builder->lowering.pipeline;
	const struct kpred *condition =
		lower_conditions(join, &pipeline->tables.items[table].conditions);
	const struct event *first = pipeline->tables.items[0].event;

	/* histql's own starts are hidden, so its own ends find nothing to pair with. */
	if (link && link == pipeline->links.items && links_by_task(pipeline, link) &&
	    (first->class == EVENT_SYSCALL || link->replacing_loses))
		return condition;
	return kpred_and(builder->arena, condition, not_ourselves(builder, table));
}

/* Any number of ends may read one state at once, so each needs an entry of its own. */
static void make_lookup(struct event_triggers *end)
{
	end->join.looks_up = true;
	end->join.keys.capacity = end->join.keys.count;
	if (!end->join.keys_are_private || !event_is_task_only(end->event))
		triggers_key_by_context(end);
}

static void add_link(struct join_builder *join, const struct link *link, struct join_keys *keys)
{
	struct builder *builder = join->builder;
	struct event_triggers *start = store_starts(join, link, keys->sides[SIDE_START].kexprs);
	struct event_triggers *end =
		reader_triggers(join, link->end, keys->sides[SIDE_END].condition,
				keys->sides[SIDE_END].kexprs, start);
	struct event_triggers *unless = NULL;

	end->join.keys_are_private = keys->are_private;
	if (link->is_asof)
		make_lookup(end);
	if (link->unless)
		unless = reader_triggers(join, link->unless, keys->sides[SIDE_UNLESS].condition,
					 keys->sides[SIDE_UNLESS].kexprs, NULL);
	start->join.keys_are_packed = end->join.keys_are_packed = rule_packed_key(keys);
	if (unless)
		unless->join.keys_are_packed = end->join.keys_are_packed;
	if (link->replacing_loses)
		LIST_PUSH(builder->arena, join->losing_links,
			  (struct losing_link){
				  end, unless, link->replaced_cause,
				  end->event->class == EVENT_URETPROBE &&
					  link_has_frame_key(builder->lowering.pipeline, link) });
	else if (unless)
		LIST_PUSH(builder->arena, join->discards,
			  (struct discard){ unless, end, unless->condition });
	join->pending =
		rule_early_filter(join, link, end, end, lower_conditions(join, &link->where));
	if (link == builder->lowering.pipeline->links.items && !link->is_asof)
		join->pending = rule_early_filter(join, link, start, end, join->pending);
	join->triggers = end;
}

static struct join_keys keys_of(struct join_builder *join, const struct link *link)
{
	struct join_keys keys = { .builder = join->builder,
				  .fallbacks = join->fallbacks,
				  .link = link };

	keys.start_table = join->triggers ? join->triggers->table : 0;
	keys.sides[SIDE_START].condition = join->pending;
	keys.sides[SIDE_END].condition = side_condition(join, link, link->end);
	keys.sides[SIDE_UNLESS].condition =
		link->unless ? side_condition(join, link, link->unless) : &kpred_true;
	join_keys_lower(&keys);
	join->pending = keys.sides[SIDE_START].condition;
	return keys;
}

void join_build(struct join_builder *join)
{
	const struct pipeline *pipeline = join->builder->lowering.pipeline;

	/* Until join_close(), which audits it. */
	join->builder->lowering.trusts_foreign_text = join->builder->engine == ENGINE_KERNEL;
	join->pending = side_condition(join, NULL, 0);
	LIST_EACH(link, pipeline->links) {
		struct join_keys keys = keys_of(join, link);

		if (!join->triggers)
			join->triggers = table_triggers(join, 0, &join->pending);
		add_link(join, link, &keys);
		if (join->builder->lowering.refusal)
			return;
	}
	if (!join->triggers)
		join->triggers = table_triggers(join, 0, &join->pending);
}

static void add_discard(struct join_builder *join, const struct discard *discard)
{
	struct hist_trigger *hist =
		triggers_add_keyed_hist(discard->triggers, discard->when, "discarded starts");

	/* It uses the start up before it looks for room in its own table. */
	hist->table.drops_are_harmless = true;
	hist_consume(join->builder, hist, discard->reader->main->consumed);
}

void join_close(struct join_builder *join)
{
	join->builder->lowering.trusts_foreign_text = false;
	if (join->builder->lowering.refusal)
		return;
	for (size_t i = join->flow_order.count; i-- > 0;)
		triggers_close(join->flow_order.items[i]);
	if (join->builder->lowering.refusal)
		return;
	LIST_EACH(link, join->losing_links)
		audit_replaced_starts(join->builder, link);
	LIST_EACH(discard, join->discards)
		add_discard(join, discard);
	LIST_EACH(triggers, join->flow_order) {
		audit_skipped_triggers(join->builder, *triggers);
		audit_unreadable_text(join->builder, *triggers);
	}
}
