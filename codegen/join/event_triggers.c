/*
 * codegen/join/event_triggers.c - brings each value to the event whose triggers need it.
 *
 * A value is a field of the event, a variable of the join's start, or arithmetic on those. Keys,
 * sums and filters take little but fields, so the rest is forwarded through a synthetic event:
 *
 *     SELECT gfp_flags, sum(bytes_req * 3 + bytes_alloc * 5 + 1) FROM kmalloc GROUP BY 1
 *
 *     define   s:P_row_1 u64 gfp_flags_2; u64 value_4
 *     kmalloc  hist:keys=CONTEXT:gfp_flags_2=gfp_flags,value_4=...
 *              :onmatch(kmem.kmalloc).trace(P_row_1,$gfp_flags_2,$value_4)
 *     P_row_1  hist:keys=gfp_flags_2:vals=value_4
 *
 * Fields are added on demand: asking P_row_1 for the sum's operand adds a field to it, and a
 * variable and a parameter to its producer. CONTEXT is common_flags/8*2^62+common_cpu, the CPU and
 * the interrupt level, so no other event can overwrite the variables before they are passed on.
 */
#include "codegen/join/event_triggers.h"

#include <string.h>

#include "codegen/join/halves.h"

const struct field hist_u64_field = { .name = "common_timestamp", .declared = "", .size = 8 };
static const struct field cpu_field = { .name = "common_cpu", .declared = "", .size = 4 };
const struct field hist_stack_field = { .name = "stacktrace",
					.declared = "",
					.layout = LAYOUT_ARRAY };

void triggers_refuse(struct event_triggers *triggers, const char *why)
{
	refuse(&triggers->builder->lowering, NO_SPAN, "%s", why);
}

void triggers_retry(struct event_triggers *triggers, bool *fallback, const char *otherwise)
{
	if (fallback && !*fallback && !triggers->builder->lowering.refusal)
		*fallback = triggers->builder->restart = true;
	triggers_refuse(triggers, otherwise);
}

struct event_triggers *triggers_new(struct builder *builder, size_t table, bool probed)
{
	const struct event *event = builder->lowering.pipeline->tables.items[table].event;
	struct event_triggers *triggers = NEW(builder->arena, struct event_triggers);

	*triggers = (struct event_triggers){ .builder = builder,
					     .instance_id = INSTANCE_MAIN,
					     .table = table,
					     .event = event,
					     .depth = event->class == EVENT_SYNTHETIC ||
						      event->class == EVENT_MARKER,
					     .condition = &kpred_true,
					     .join.keep = &kpred_true };
	if (probed && !event_is_probe(event))
		triggers->probe.clock = triggers_new(builder, table, false);
	if (probed || event_is_probe(event)) {
		triggers->probe.use = builder_probe(builder, event);
		event = &triggers->probe.use->event;
	}
	triggers->system = event->system;
	triggers->name = event->name;
	return triggers;
}

struct event_triggers *triggers_add(struct event_triggers *triggers)
{
	struct builder *builder = triggers->builder;

	if (triggers->probe.clock)
		triggers_add(triggers->probe.clock);
	LIST_PUSH(builder->arena, builder->events, triggers);
	for (size_t i = builder->events.count - 1; i > builder->insert_at; i--)
		builder->events.items[i] = builder->events.items[i - 1];
	builder->events.items[builder->insert_at++] = triggers;
	return triggers;
}

const struct kexpr *triggers_context_key(struct event_triggers *triggers, bool packable)
{
	struct lowering *lowering = &triggers->builder->lowering;
	struct arena *arena = lowering->arena;
	const struct kexpr *number = lower_common(lowering, triggers->table, READ_CPU, NULL),
			   *flags;

	if (event_is_task_only(triggers->event))
		return number;
	flags = lower_common(lowering, triggers->table, READ_FIELD, "common_flags");
	if (triggers->from.producer && !packable)
		flags = kexpr_node(arena, KEXPR_FIELD, flags, NULL, 0);
	/* Of the flags, this keeps the bits for a hard and a soft interrupt and drops the rest. */
	flags = kexpr_shift_left(arena, kexpr_shift_right(arena, flags, 3), 62);
	if (packable)
		return kexpr_add(arena, kexpr_shift_right(arena, flags, 62),
				 kexpr_shift_left(arena, number, 2));
	return kexpr_add(arena, flags, number);
}

void triggers_key_by_context(struct event_triggers *triggers)
{
	LIST_PUSH(triggers->builder->arena, triggers->join.keys,
		  triggers_context_key(triggers, false));
	triggers->join.keys_are_private = true;
}

struct event_triggers *triggers_forward(struct event_triggers *producer,
					enum instance_id instance_id, const char *role)
{
	struct builder *builder = producer->builder;
	const struct event_triggers *subject =
		producer->join.start ? producer->join.start : producer;
	struct event_triggers *triggers = NEW(builder->arena, struct event_triggers);
	struct action *firing = NEW(builder->arena, struct action);

	*triggers = (struct event_triggers){ .builder = builder,
					     .instance_id = instance_id,
					     .system = "synthetic",
					     .table = producer->table,
					     .event = producer->event,
					     .depth = producer->depth + 1,
					     .from.producer = producer,
					     .from.synthetic = builder_synthetic(
						     builder, builder_name(builder, role)),
					     .from.action = firing,
					     .condition = &kpred_true,
					     .join.keep = &kpred_true };
	triggers->name = firing->synthetic = triggers->from.synthetic->name;
	firing->subject = arena_printf(builder->arena, "%s.%s", subject->system, subject->name);
	if (!producer->join.keys.count)
		triggers_key_by_context(producer);
	LIST_PUSH(builder->arena, triggers_main(producer)->trigger.actions, firing);
	return triggers;
}

/* The common fields that a probe or a synthetic event shares with the event that fired it. */
static const struct field *inherited_field(const struct event_triggers *triggers,
					   const struct kexpr *kexpr)
{
	const struct leaf *leaf = kexpr->leaf;

	if (!leaf || leaf->table != triggers->table)
		return NULL;
	if (leaf->reading == READ_CPU)
		return &cpu_field;
	if (leaf->reading == READ_FIELD && !strncmp(leaf->field->name, "common_", 7) &&
	    (!triggers->from.producer || leaf_is_common(leaf, "common_pid") ||
	     leaf_is_common(leaf, "common_flags")))
		return leaf->field;
	return NULL;
}

bool triggers_reads_start(const struct event_triggers *triggers, const struct kexpr *kexpr)
{
	return triggers->join.start && kexpr->op != KEXPR_CONSTANT &&
	       kexpr->last_table < triggers->table;
}

bool triggers_has_field(const struct event_triggers *triggers, const struct kexpr *kexpr)
{
	if (kexpr->op == KEXPR_FIELD)
		return triggers_has_field(triggers, kexpr->left);
	if (kexpr->op == KEXPR_CONSTANT || kexpr->holds_field)
		return false;
	if (triggers->from.producer)
		return !triggers->join.start || kexpr->first_table >= triggers->table;
	return kexpr->leaf && kexpr->leaf->table == triggers->table &&
	       !(triggers->probe.clock && kexpr->leaf->reading == READ_TIME);
}

bool triggers_has_operand(const struct event_triggers *triggers, const struct kexpr *kexpr)
{
	return triggers_has_field(triggers, kexpr) || triggers_reads_start(triggers, kexpr);
}

const char *kexpr_hint(const struct kexpr *kexpr)
{
	if (kexpr->op == KEXPR_FIELD)
		return kexpr_hint(kexpr->left);
	if (!kexpr->leaf)
		return kexpr->is_latency ? "latency" : "value";
	if (kexpr->leaf->field)
		return kexpr->leaf->field->name +
		       (strncmp(kexpr->leaf->field->name, "common_", 7) ? 0 : 7);
	if (kexpr->leaf->reading == READ_TIME)
		return "ts";
	return kexpr->leaf->reading == READ_CPU ? "cpu" : "comm";
}

/* An action can name its own trigger's variables and those of the event that it matches. */
static struct typed_operand action_parameter(struct event_triggers *triggers,
					     const struct kexpr *kexpr, const char *hint)
{
	if (triggers_reads_start(triggers, kexpr))
		return hist_start_parameter(triggers, kexpr);
	/* A field of 32 bits goes into another, so its upper half does not matter. */
	if (kexpr->leaf && type_is_integer(kexpr->leaf->type) && kexpr->leaf->field &&
	    kexpr->leaf->field->size <= sizeof(int32_t) && triggers_has_field(triggers, kexpr))
		kexpr = kexpr_as_read(triggers->builder->arena, kexpr);
	return hist_define(triggers, triggers_main(triggers), kexpr, hint);
}

const struct field *triggers_carry(struct event_triggers *triggers, const struct kexpr *kexpr,
				   const char *name)
{
	struct arena *arena = triggers->builder->arena;
	struct typed_operand typed =
		action_parameter(triggers->from.producer, kexpr, name ? name : kexpr_hint(kexpr));
	struct field *field = NEW(arena, struct field);
	size_t arrays = 0;

	/* After a refusal there may be no variable, but callers still read the field's name. */
	if (!name)
		name = typed.operand.name ? typed.operand.name : kexpr_hint(kexpr);
	*field = (struct field){ .name = name,
				 .declared = "",
				 .layout = typed.type->layout,
				 .size = typed.type->size,
				 .stored_signed = typed.type->stored_signed,
				 .value_size = typed.type->size,
				 .is_signed = typed.type->stored_signed };
	if (triggers->from.trimmed && kexpr_equal(kexpr, triggers->from.trimmed))
		field->layout = LAYOUT_DYNAMIC_TEXT;
	LIST_PUSH(arena, triggers->from.synthetic->fields, field);
	LIST_PUSH(arena, triggers->from.action->parameters, typed.operand);
	LIST_PUSH(arena, triggers->from.fields,
		  (struct typed_operand){ .kexpr = kexpr, .type = field });
	LIST_EACH(each, triggers->from.synthetic->fields)
		arrays += (*each)->layout != LAYOUT_INTEGER;
	/* A record that is larger than a page is dropped without a word. */
	if (arrays >= SYNTHETIC_CHAR_ARRAYS)
		triggers_refuse(triggers, "a synthetic event cannot hold so many strings");
	return field;
}

static const struct field *own_field(struct event_triggers *triggers, const struct leaf *leaf)
{
	if (leaf->reading == READ_TIME)
		return &hist_u64_field;
	if (leaf->reading == READ_STACK)
		return &hist_stack_field;
	/* A probe's record has some fields that it does not fetch. */
	if (event_is_probe(leaf->event) && leaf->field && !leaf->field->fetches &&
	    !leaf_needs_probe(leaf))
		return leaf->field;
	if (triggers->probe.use)
		return probe_field(triggers->builder, triggers->probe.use, leaf);
	if (!leaf_needs_probe(leaf))
		return leaf->field;
	triggers_retry(triggers, triggers->fallback.probe,
		       "comm and strings behind pointers need an event probe");
	return &hist_u64_field;
}

const struct field *triggers_field(struct event_triggers *triggers, const struct kexpr *kexpr)
{
	if (!triggers_has_field(triggers, kexpr))
		return NULL;
	if (kexpr->op == KEXPR_FIELD)
		kexpr = kexpr->left;
	if (inherited_field(triggers, kexpr))
		return inherited_field(triggers, kexpr);
	if (!triggers->from.producer)
		return own_field(triggers, kexpr->leaf);
	LIST_EACH(typed, triggers->from.fields)
		if (kexpr_equal(typed->kexpr, kexpr))
			return typed->type;
	return triggers_carry(triggers, kexpr, NULL);
}
