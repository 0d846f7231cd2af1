#include "codegen/join/event_triggers.h"

#include <string.h>

enum {
	DYNAMIC_TEXT_BYTES = 256,
	STACK_BYTES = 128,
	TEXT_VARIABLE_BYTES = 264,
	LIKELY_SYSCALLS = 1024,
	/* Each synthetic event nests a trigger, and some kernels skip the fifth on a CPU. */
	SAFE_DEPTH = 1,
	GREATEST_DEPTH = 3,
};

static const struct field wide = { .name = "common_timestamp", .declared = "", .size = 8 };
static const struct field cpu = { .name = "common_cpu", .declared = "", .size = 4 };
static const struct field stack = { .name = "stacktrace", .declared = "", .layout = LAYOUT_ARRAY };

static void refuse_triggers(struct event_triggers *triggers, const char *why)
{
	refuse(&triggers->builder->lowering, NO_SPAN, "%s", why);
}

/* Gives up this attempt for one that takes another way. */
static void wanted(struct event_triggers *triggers, bool *way, const char *otherwise)
{
	if (way && !*way && !triggers->builder->lowering.refusal)
		*way = triggers->builder->restart = true;
	refuse_triggers(triggers, otherwise);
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
					     .on = &kpred_true,
					     .keep = &kpred_true };
	if (probed && !event_is_probe(event))
		triggers->clock = triggers_new(builder, table, false);
	if (probed || event_is_probe(event)) {
		triggers->probe = builder_probe(builder, event);
		event = &triggers->probe->event;
	}
	triggers->system = event->system;
	triggers->name = event->name;
	return triggers;
}

struct event_triggers *triggers_add(struct event_triggers *triggers)
{
	struct builder *builder = triggers->builder;

	if (triggers->clock)
		triggers_add(triggers->clock);
	LIST_PUSH(builder->arena, builder->events, triggers);
	for (size_t i = builder->events.count - 1; i > builder->cursor; i--)
		builder->events.items[i] = builder->events.items[i - 1];
	builder->events.items[builder->cursor++] = triggers;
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
	if (triggers->producer && !packable)
		flags = kexpr_node(arena, KEXPR_FIELD, flags, NULL, 0);
	/* Of the flags, this keeps the bits for a hard and a soft interrupt and drops the rest. */
	flags = kexpr_shift_left(arena, kexpr_shift_right(arena, flags, 3), 62);
	if (packable)
		return kexpr_add(arena, kexpr_shift_right(arena, flags, 62),
				 kexpr_shift_left(arena, number, 2));
	return kexpr_add(arena, flags, number);
}

void triggers_key_privately(struct event_triggers *triggers)
{
	LIST_PUSH(triggers->builder->arena, triggers->keys, triggers_context_key(triggers, false));
	triggers->keys_are_private = true;
}

struct event_triggers *triggers_forward(struct event_triggers *producer,
					enum instance_id instance_id, const char *role)
{
	struct builder *builder = producer->builder;
	const struct event_triggers *subject = producer->start ? producer->start : producer;
	struct event_triggers *triggers = NEW(builder->arena, struct event_triggers);
	struct action *firing = NEW(builder->arena, struct action);

	*triggers = (struct event_triggers){ .builder = builder,
					     .instance_id = instance_id,
					     .system = "synthetic",
					     .table = producer->table,
					     .event = producer->event,
					     .depth = producer->depth + 1,
					     .producer = producer,
					     .synthetic = builder_synthetic(
						     builder, builder_name(builder, role)),
					     .firing = firing,
					     .on = &kpred_true,
					     .keep = &kpred_true };
	triggers->name = firing->synthetic = triggers->synthetic->name;
	firing->subject = arena_printf(builder->arena, "%s.%s", subject->system, subject->name);
	if (!producer->keys.count)
		triggers_key_privately(producer);
	LIST_PUSH(builder->arena, triggers_last(producer)->trigger.actions, firing);
	return triggers;
}

bool leaf_needs_probe(const struct leaf *leaf)
{
	return leaf->reading == READ_COMM || leaf->reading == READ_KERNEL_TEXT ||
	       leaf->reading == READ_USER_TEXT;
}

/* Probes and synthetic events have the same as the event that they come from. */
static const struct field *inherited_field(const struct event_triggers *triggers,
					   const struct kexpr *kexpr)
{
	const struct leaf *leaf = kexpr->leaf;

	if (!leaf || leaf->table != triggers->table)
		return NULL;
	if (leaf->reading == READ_CPU)
		return &cpu;
	if (leaf->reading == READ_FIELD && !strncmp(leaf->field->name, "common_", 7) &&
	    (!triggers->producer || leaf_is_common(leaf, "common_pid") ||
	     leaf_is_common(leaf, "common_flags")))
		return leaf->field;
	return NULL;
}

static bool is_from_start(const struct event_triggers *triggers, const struct kexpr *kexpr)
{
	return triggers->start && kexpr->op != KEXPR_CONSTANT &&
	       kexpr->last_table < triggers->table;
}

static bool is_field(const struct event_triggers *triggers, const struct kexpr *kexpr)
{
	if (kexpr->op == KEXPR_FIELD)
		return is_field(triggers, kexpr->left);
	if (kexpr->op == KEXPR_CONSTANT || kexpr->holds_field)
		return false;
	if (triggers->producer)
		return !triggers->start || kexpr->first_table >= triggers->table;
	return kexpr->leaf && kexpr->leaf->table == triggers->table &&
	       !(triggers->clock && kexpr->leaf->reading == READ_TIME);
}

static bool is_modified_field(const struct kexpr *kexpr)
{
	return kexpr->op == KEXPR_LOG2 || kexpr->op == KEXPR_BUCKET;
}

bool triggers_has_operand(const struct event_triggers *triggers, const struct kexpr *kexpr)
{
	return is_field(triggers, kexpr) || is_from_start(triggers, kexpr);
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
static struct held parameter(struct event_triggers *triggers, const struct kexpr *kexpr,
			     const char *hint)
{
	if (is_from_start(triggers, kexpr))
		return hist_operand(triggers, triggers_last(triggers), kexpr);
	return hist_define(triggers, triggers_last(triggers), kexpr, hint);
}

const struct field *triggers_carry(struct event_triggers *triggers, const struct kexpr *kexpr,
				   const char *name)
{
	struct arena *arena = triggers->builder->arena;
	struct held held = parameter(triggers->producer, kexpr, name ? name : kexpr_hint(kexpr));
	struct field *field = NEW(arena, struct field);
	size_t arrays = 0;

	*field = (struct field){ .name = name ? name : held.operand.name,
				 .declared = "",
				 .layout = held.type->layout,
				 .size = held.type->size,
				 .stored_signed = held.type->stored_signed,
				 .value_size = held.type->size,
				 .is_signed = held.type->stored_signed };
	LIST_PUSH(arena, triggers->synthetic->fields, field);
	LIST_PUSH(arena, triggers->firing->parameters, held.operand);
	LIST_PUSH(arena, triggers->carried, (struct held){ .kexpr = kexpr, .type = field });
	LIST_EACH(each, triggers->synthetic->fields)
		arrays += (*each)->layout != LAYOUT_INTEGER;
	/* A record that is larger than a page is dropped without a word. */
	if (arrays >= SYNTHETIC_CHAR_ARRAYS)
		refuse_triggers(triggers, "a synthetic event cannot hold so many strings");
	return field;
}

static const struct field *own_field(struct event_triggers *triggers, const struct leaf *leaf)
{
	if (leaf->reading == READ_TIME)
		return &wide;
	if (leaf->reading == READ_STACK) {
		if (triggers->clock)
			refuse_triggers(triggers,
					"an event probe, which comm or a string needs, has "
					"another stack than its event");
		return &stack;
	}
	if (triggers->probe)
		return probe_field(triggers->builder, triggers->probe, leaf);
	if (!leaf_needs_probe(leaf))
		return leaf->field;
	wanted(triggers, triggers->needs_probe,
	       "comm and strings behind pointers need an event probe");
	return &wide;
}

const struct field *triggers_field(struct event_triggers *triggers, const struct kexpr *kexpr)
{
	if (!is_field(triggers, kexpr))
		return NULL;
	if (kexpr->op == KEXPR_FIELD)
		kexpr = kexpr->left;
	if (inherited_field(triggers, kexpr))
		return inherited_field(triggers, kexpr);
	if (!triggers->producer)
		return own_field(triggers, kexpr->leaf);
	LIST_EACH(held, triggers->carried)
		if (kexpr_equal(held->kexpr, kexpr))
			return held->type;
	return triggers_carry(triggers, kexpr, NULL);
}

static struct hist_trigger *hist_new(struct event_triggers *triggers, const struct kpred *when,
				     const char *purpose)
{
	struct hist_trigger *hist = NEW(triggers->builder->arena, struct hist_trigger);

	if (triggers->depth >
		    (triggers->builder->engine == ENGINE_KERNEL ? GREATEST_DEPTH : SAFE_DEPTH) &&
	    triggers->instance_id != INSTANCE_CAPTURE)
		refuse_triggers(triggers,
				"it would take one synthetic event after another, and some "
				"kernels skip triggers that are nested so deep");
	hist->entries = 1;
	hist->table.purpose = purpose;
	hist->trigger.filter = triggers_filter(triggers, when);
	return hist;
}

static void use_triggers_key(struct event_triggers *triggers, struct hist_trigger *hist)
{
	LIST_EACH(key, triggers->keys)
		hist_add_key(triggers, hist, *key);
	hist->is_keyed = true;
}

struct hist_trigger *triggers_add_hist(struct event_triggers *triggers, const struct kpred *when,
				       const char *purpose)
{
	struct hist_trigger *hist = hist_new(triggers, when, purpose);

	LIST_PUSH(triggers->builder->arena, triggers->hists, hist);
	return hist;
}

struct hist_trigger *triggers_add_keyed_hist(struct event_triggers *triggers,
					     const struct kpred *when, const char *purpose)
{
	struct hist_trigger *hist = triggers_add_hist(triggers, when, purpose);

	use_triggers_key(triggers, hist);
	return hist;
}

struct hist_trigger *triggers_last(struct event_triggers *triggers)
{
	struct arena *arena = triggers->builder->arena;

	if (!triggers->last)
		triggers->last = triggers_add_keyed_hist(
			triggers, kpred_and(arena, triggers->on, triggers->keep),
			arena_printf(arena, "keys of %s", triggers->event->name));
	return triggers->last;
}

static struct hist_trigger *helper_of(struct event_triggers *triggers, struct hist_trigger *hist)
{
	if (!hist->helper) {
		hist->helper = hist_new(triggers, &kpred_true, hist->table.purpose);
		hist->helper->trigger.filter = hist->trigger.filter;
		use_triggers_key(triggers, hist->helper);
	}
	return hist->helper;
}

static struct hist_trigger *clock_of(struct event_triggers *triggers)
{
	struct event_triggers *clock = triggers->clock;

	LIST_EACH(key, triggers->keys)
		if (!kexpr_is_number(*key))
			wanted(triggers, triggers->needs_forward_before,
			       "an event's time cannot reach its event probe under a text key");
	clock->keys = triggers->keys;
	clock->on = kpred_relaxed(triggers->builder->arena, triggers->on, triggers->table, false);
	return triggers_last(clock);
}

/* Each variable has one reader, because reading uses it up. */
static struct held new_input(struct event_triggers *triggers, struct hist_trigger *hist,
			     const struct kexpr *kexpr)
{
	if (is_from_start(triggers, kexpr)) {
		/* A string that is passed on stays a pointer to the first, which may be replaced.
		 */
		if (!kexpr_is_number(kexpr) && is_from_start(triggers->start, kexpr))
			wanted(triggers, triggers->start->needs_forward_after,
			       "text cannot pass through two joins");
		return hist_define(triggers->start, triggers_last(triggers->start), kexpr,
				   kexpr_hint(kexpr));
	}
	if (kexpr->op == KEXPR_LEAF && triggers->clock)
		return hist_define(triggers->clock, clock_of(triggers), kexpr, "ts");
	return hist_define(triggers, helper_of(triggers, hist), kexpr, kexpr_hint(kexpr));
}

struct held hist_operand(struct event_triggers *triggers, struct hist_trigger *hist,
			 const struct kexpr *kexpr)
{
	struct held held = { kexpr, { .constant = kexpr->constant }, &wide };
	bool modified = is_modified_field(kexpr) && !triggers_has_operand(triggers, kexpr);
	const struct field *field = triggers_field(triggers, modified ? kexpr->left : kexpr);

	if (kexpr->op == KEXPR_CONSTANT || triggers->builder->lowering.refusal)
		return held;
	if (field) {
		held.operand.kind = OPERAND_FIELD;
		held.operand.name = field->name;
		held.type = modified ? &wide : field;
		if (modified)
			held.operand.modifier =
				kexpr->op == KEXPR_LOG2 ? MODIFIER_LOG2 : MODIFIER_BUCKETS;
		return held;
	}
	if (!hist->is_keyed || modified || kexpr->op == KEXPR_FIELD) {
		refuse_triggers(triggers,
				"a trigger's keys and sums cannot hold so much arithmetic");
		return held;
	}
	LIST_EACH(input, hist->inputs)
		if (kexpr_equal(input->kexpr, kexpr))
			return *input;
	held = new_input(triggers, hist, kexpr);
	held.kexpr = kexpr;
	LIST_PUSH(triggers->builder->arena, hist->inputs, held);
	return held;
}

static int precedence(const struct event_triggers *triggers, const struct kexpr *kexpr)
{
	if (!kexpr->right || triggers_has_operand(triggers, kexpr))
		return 3;
	return kexpr->op == KEXPR_ADD || kexpr->op == KEXPR_SUBTRACT ? 1 : 2;
}

/* The operands of one formula. What the kernel would need brackets for is an operand. */
struct spread {
	const struct kexpr *kexprs[TRIGGER_OPERATORS + 1];
	struct formula formula;
	size_t operators;
};

static void spread_kexpr(const struct event_triggers *triggers, struct spread *spread,
			 const struct kexpr *kexpr, int least)
{
	static const char symbols[] = { [KEXPR_ADD] = '+',
					[KEXPR_SUBTRACT] = '-',
					[KEXPR_MULTIPLY] = '*',
					[KEXPR_DIVIDE] = '/' };
	int level = precedence(triggers, kexpr);

	if (level == 3 || level < least || spread->operators == TRIGGER_OPERATORS) {
		spread->kexprs[spread->formula.count++] = kexpr;
		return;
	}
	spread->operators++;
	spread_kexpr(triggers, spread, kexpr->left, level);
	spread->formula.operators[spread->formula.count - 1] = symbols[kexpr->op];
	spread_kexpr(triggers, spread, kexpr->right, level + 1);
}

static bool is_key_operand(const struct event_triggers *triggers, const struct kexpr *kexpr)
{
	return kexpr->op == KEXPR_CONSTANT || is_field(triggers, kexpr) ||
	       (is_modified_field(kexpr) && is_field(triggers, kexpr->left));
}

bool triggers_can_key(const struct event_triggers *triggers, const struct kexpr *kexpr)
{
	struct spread spread = { 0 };

	spread_kexpr(triggers, &spread, kexpr, 0);
	for (size_t i = 0; i < spread.formula.count; i++)
		if (!is_key_operand(triggers, spread.kexprs[i]))
			return false;
	return true;
}

/* `type` becomes the formula's, which is that of its first operand. */
static struct formula formula_for(struct event_triggers *triggers, struct hist_trigger *hist,
				  const struct kexpr *kexpr, const struct field **type)
{
	struct spread spread = { 0 };

	spread_kexpr(triggers, &spread, kexpr, 0);
	for (size_t i = 0; i < spread.formula.count; i++) {
		struct held held = hist_operand(triggers, hist, spread.kexprs[i]);

		spread.formula.operands[i] = held.operand;
		if (!i)
			*type = held.type;
		if (spread.formula.count > 1 && !hist->token && is_from_start(triggers, held.kexpr))
			hist->token = held.operand.name;
	}
	return spread.formula;
}

static uint64_t key_values(struct event_triggers *triggers, const struct kexpr *kexpr)
{
	const struct builder *builder = triggers->builder;
	const struct leaf *leaf = kexpr_as_leaf(kexpr);
	uint64_t cpus = builder->most_cpus;

	if (cpus && leaf && leaf->reading == READ_CPU)
		return cpus;
	if (cpus && kexpr_equal(kexpr, triggers_context_key(triggers, false)))
		return 4 * cpus;
	/* Anyone can make a call with any number, so --size still counts here. */
	if (leaf && leaf->field && leaf->field->kind == KIND_SYSCALL &&
	    !builder->options->table_size)
		return LIKELY_SYSCALLS;
	if (kexpr->op == KEXPR_BUCKET)
		return kexpr_span(kexpr) / kexpr->constant + (kexpr->constant > 1);
	return kexpr_span(kexpr);
}

void hist_add_key(struct event_triggers *triggers, struct hist_trigger *hist,
		  const struct kexpr *kexpr)
{
	struct arena *arena = triggers->builder->arena;
	const struct field *type = &wide;
	struct cell cell = { CELL_NUMBER, NULL, 0 };
	struct formula formula;
	size_t bytes = 8;

	if (!triggers_can_key(triggers, kexpr))
		refuse_triggers(triggers, "a trigger's key cannot hold so much arithmetic");
	formula = formula_for(triggers, hist, kexpr, &type);
	if (formula.count == 1)
		cell.label = formula.operands[0].name;
	if (formula.count == 1 && formula.operands[0].modifier)
		cell.format = kexpr->op == KEXPR_LOG2 ? CELL_LOG2 : CELL_BUCKET;
	if (type == &stack) {
		cell = (struct cell){ CELL_STACK, NULL, 0 };
		bytes = STACK_BYTES;
	} else if (type->layout != LAYOUT_INTEGER) {
		bytes = type->layout == LAYOUT_CHARS ? (type->size + 7) & ~7U : DYNAMIC_TEXT_BYTES;
		cell.format = CELL_TEXT;
		cell.longest = kexpr_longest_text(kexpr);
	}
	hist->key_bytes += bytes;
	hist->entry_bytes += bytes;
	if (hist->key_bytes > TRIGGER_KEY_BYTES || hist->trigger.keys.count == TRIGGER_KEYS)
		refuse_triggers(triggers,
				"a trigger holds three keys, and one string of unknown length");
	if (__builtin_mul_overflow(hist->entries, key_values(triggers, kexpr), &hist->entries))
		hist->entries = UINT64_MAX;
	LIST_PUSH(arena, hist->trigger.keys, formula);
	LIST_PUSH(arena, hist->table.keys, cell);
}

/* A formula has the type of its first operand, and the kernel cuts it to that size later. */
static const struct kexpr *widened(struct event_triggers *triggers, const struct kexpr *kexpr)
{
	const struct kexpr *first = kexpr;

	while (first->left)
		first = first->left;
	if (!first->leaf || first->leaf->reading == READ_TIME ||
	    (first->leaf->field && first->leaf->field->size == 8) || kexpr->keeps_type)
		return kexpr;
	return kexpr_unsigned(triggers->builder->arena, kexpr);
}

struct held hist_define(struct event_triggers *triggers, struct hist_trigger *hist,
			const struct kexpr *kexpr, const char *hint)
{
	struct builder *builder = triggers->builder;
	struct held held = { kexpr, { OPERAND_VARIABLE, NULL, MODIFIER_NONE, 0 }, &wide };
	struct variable variable;
	struct formula *formula = &variable.formula;

	*formula = formula_for(triggers, hist,
			       precedence(triggers, kexpr) < 3 ? widened(triggers, kexpr) : kexpr,
			       &held.type);
	/* A variable cannot be a bare modifier, and a bare variable would not be used up. */
	if (formula->count == 1 &&
	    (formula->operands[0].modifier || formula->operands[0].kind == OPERAND_VARIABLE)) {
		formula->operators[0] = '+';
		formula->count = 2;
		if (!hist->token && is_from_start(triggers, kexpr))
			hist->token = formula->operands[0].name;
	}
	if (held.type == &stack)
		refuse_triggers(triggers,
				"a trigger can group by its own event's stack, but not pass it on");
	if (held.type->layout != LAYOUT_INTEGER)
		hist->entry_bytes += TEXT_VARIABLE_BYTES;
	held.operand.name = variable.name = builder_name(builder, hint);
	LIST_PUSH(builder->arena, hist->trigger.variables, variable);
	return held;
}

void hist_consume(struct builder *builder, struct hist_trigger *hist, const char *name)
{
	struct variable variable = {
		builder_name(builder, "used"),
		{ .operands = { { OPERAND_VARIABLE, name, MODIFIER_NONE, 0 } },
		  .operators = { '+' },
		  .count = 2 },
	};

	LIST_PUSH(builder->arena, hist->trigger.variables, variable);
	hist->token = name;
}

/* Only a variable that is an operand is used up, and only one that is missing stops a trigger. */
static void take_token(struct event_triggers *triggers, struct hist_trigger *hist)
{
	struct builder *builder = triggers->builder;
	const struct kexpr *kexpr = NULL;

	LIST_EACH(input, hist->inputs)
		if (!kexpr && is_from_start(triggers, input->kexpr) &&
		    kexpr_is_number(input->kexpr))
			kexpr = input->kexpr;
	if (!kexpr)
		kexpr = lower_common(&builder->lowering, triggers->start->table, READ_FIELD,
				     "common_pid");
	hist_consume(builder, hist, hist_operand(triggers, hist, kexpr).operand.name);
}

void triggers_close(struct event_triggers *triggers)
{
	if (triggers->producer && !triggers->synthetic->fields.count)
		triggers_carry(triggers, kexpr_constant(triggers->builder->arena, 0), "row");
	if (!triggers->start)
		return;
	triggers_last(triggers);
	LIST_EACH(each, triggers->hists)
		for (struct hist_trigger *hist = *each; hist; hist = hist->helper)
			if (!hist->token)
				take_token(triggers, hist);
}
