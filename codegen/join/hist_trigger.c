/*
 * codegen/join/hist_trigger.c - fits kernel expressions into the formulas of hist triggers.
 *
 * A formula has at most three operators and no brackets. What does not fit is computed by a helper,
 * a trigger that runs just before, under the same key. For bytes_req * 3 + bytes_alloc * 5 + 1:
 *
 *     kmalloc  hist:keys=CONTEXT:value_3=bytes_alloc*5
 *     kmalloc  hist:keys=CONTEXT:value_4=bytes_req*3+$value_3+1
 *
 * A join's end must run only if a start is waiting, and must use it up. If it computes nothing from
 * the start, it gets a variable for that alone, such as used_2=$pid_1+0.
 *
 * The end of an ASOF JOIN must not. Only a bare copy leaves a variable set, so a helper copies each
 * number of the state, and the end uses up the copies:
 *
 *     sys_enter_read  hist:keys=common_pid:copy_2=$flags_1
 *     sys_enter_read  hist:keys=common_pid:value_3=$copy_2+count
 */
#include "codegen/join/hist_trigger.h"

#include "codegen/join/filter.h"
#include "codegen/join/halves.h"

enum {
	DYNAMIC_TEXT_BYTES = 256,
	TEXT_VARIABLE_BYTES = 264,
	LIKELY_SYSCALLS = 1024,
	/* Each synthetic event nests a trigger, and some kernels skip the fifth on a CPU. */
	SAFE_DEPTH = 1,
	GREATEST_DEPTH = 3,
};

static bool is_modified_field(const struct kexpr *kexpr)
{
	return kexpr->op == KEXPR_LOG2 || kexpr->op == KEXPR_BUCKET;
}

static struct hist_trigger *hist_new(struct event_triggers *triggers, const struct kpred *when,
				     const char *purpose)
{
	struct hist_trigger *hist = NEW(triggers->builder->arena, struct hist_trigger);

	if (triggers->depth >
		    (triggers->builder->engine == ENGINE_KERNEL ? GREATEST_DEPTH : SAFE_DEPTH) &&
	    triggers->instance_id != INSTANCE_CAPTURE)
		triggers_refuse(triggers,
				"it would take one synthetic event after another, and some "
				"kernels skip triggers that are nested so deep");
	hist->entries = 1;
	hist->table.purpose = purpose;
	hist->trigger.filter = triggers_filter(triggers, when);
	return hist;
}

/* How many values a key can take, to size its table by. */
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

static void add_packed_key(struct event_triggers *triggers, struct hist_trigger *hist)
{
	struct arena *arena = triggers->builder->arena;
	const struct kexpr *low = triggers->join.keys.items[0],
			   *high = triggers->join.keys.items[1];

	hist_add_key(triggers, hist,
		     kexpr_add(arena, kexpr_shift_left(arena, high, PACKED_LOW_BITS), low));
	hist->has_packed_key = true;
	if (__builtin_mul_overflow(key_values(triggers, low), key_values(triggers, high),
				   &hist->entries))
		hist->entries = UINT64_MAX;
}

static void use_join_keys(struct event_triggers *triggers, struct hist_trigger *hist)
{
	if (triggers->join.keys_are_packed)
		add_packed_key(triggers, hist);
	else
		LIST_EACH(key, triggers->join.keys)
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

	use_join_keys(triggers, hist);
	return hist;
}

struct hist_trigger *triggers_main(struct event_triggers *triggers)
{
	struct arena *arena = triggers->builder->arena;

	if (!triggers->main)
		triggers->main = triggers_add_keyed_hist(
			triggers, kpred_and(arena, triggers->condition, triggers->join.keep),
			arena_printf(arena, "keys of %s", triggers->event->name));
	return triggers->main;
}

static struct hist_trigger *helper_of(struct event_triggers *triggers, struct hist_trigger *hist)
{
	if (!hist->helper) {
		hist->helper = hist_new(triggers, &kpred_true, hist->table.purpose);
		hist->helper->trigger.filter = hist->trigger.filter;
		use_join_keys(triggers, hist->helper);
	}
	return hist->helper;
}

/* The trigger on the probed event that stores its time for the event probe. */
static struct hist_trigger *clock_of(struct event_triggers *triggers)
{
	struct event_triggers *clock = triggers->probe.clock;

	LIST_EACH(key, triggers->join.keys)
		if (!kexpr_is_number(*key))
			triggers_retry(
				triggers, triggers->fallback.forward_before,
				"an event's time cannot reach its event probe under a text key");
	clock->join.keys = triggers->join.keys;
	clock->join.keys_are_packed = triggers->join.keys_are_packed;
	clock->condition = kpred_relaxed(triggers->builder->arena, triggers->condition,
					 triggers->table, false);
	return triggers_main(clock);
}

static struct typed_operand copy_of(struct event_triggers *triggers, struct hist_trigger *hist,
				    struct typed_operand typed)
{
	struct hist_trigger *helper = helper_of(triggers, hist);
	struct variable copy = { builder_name(triggers->builder, "copy"),
				 { .operands = { typed.operand }, .count = 1 } };

	LIST_PUSH(triggers->builder->arena, helper->trigger.variables, copy);
	/* It runs only if the start is there, which is all that using one up is needed for. */
	helper->consumed = typed.operand.name;
	typed.operand.name = copy.name;
	return typed;
}

static struct typed_operand start_variable(struct event_triggers *triggers,
					   const struct kexpr *kexpr)
{
	struct event_triggers *start = triggers->join.start;

	/* Text is passed on as a pointer into the first start, which may change. */
	if (!kexpr_is_number(kexpr) && triggers_reads_start(start, kexpr))
		triggers_retry(triggers, start->fallback.forward_after,
			       "text cannot pass through two joins");
	return hist_define(start, triggers_main(start), kexpr, kexpr_hint(kexpr));
}

/* Each variable has one reader, because reading uses it up. */
static struct typed_operand new_input(struct event_triggers *triggers, struct hist_trigger *hist,
				      const struct kexpr *kexpr)
{
	if (triggers_reads_start(triggers, kexpr)) {
		struct typed_operand typed = start_variable(triggers, kexpr);

		return triggers->join.looks_up && kexpr_is_number(kexpr)
			       ? copy_of(triggers, hist, typed)
			       : typed;
	}
	if (kexpr->op == KEXPR_LEAF && triggers->probe.clock)
		return hist_define(triggers->probe.clock, clock_of(triggers), kexpr, "ts");
	return hist_define(triggers, helper_of(triggers, hist), kexpr, kexpr_hint(kexpr));
}

struct typed_operand hist_operand(struct event_triggers *triggers, struct hist_trigger *hist,
				  const struct kexpr *kexpr)
{
	struct typed_operand typed = { kexpr, { .constant = kexpr->constant }, &hist_u64_field };
	bool modified = is_modified_field(kexpr) && !triggers_has_operand(triggers, kexpr);
	const struct field *field = triggers_field(triggers, modified ? kexpr->left : kexpr);

	if (kexpr->op == KEXPR_CONSTANT || triggers->builder->lowering.refusal)
		return typed;
	if (field) {
		typed.operand.kind = OPERAND_FIELD;
		typed.operand.name = field->name;
		typed.type = modified ? &hist_u64_field : field;
		if (modified)
			typed.operand.modifier =
				kexpr->op == KEXPR_LOG2 ? MODIFIER_LOG2 : MODIFIER_BUCKETS;
		return typed;
	}
	if (!hist->is_keyed || modified || kexpr->op == KEXPR_FIELD) {
		triggers_refuse(triggers,
				"a trigger's keys and sums cannot hold so much arithmetic");
		return typed;
	}
	LIST_EACH(input, hist->inputs)
		if (kexpr_equal(input->kexpr, kexpr))
			return *input;
	typed = new_input(triggers, hist, kexpr);
	typed.kexpr = kexpr;
	LIST_PUSH(triggers->builder->arena, hist->inputs, typed);
	return typed;
}

struct typed_operand hist_start_parameter(struct event_triggers *triggers,
					  const struct kexpr *kexpr)
{
	struct hist_trigger *hist = triggers_main(triggers);
	struct typed_operand typed;

	if (!triggers->join.looks_up || triggers->builder->lowering.refusal)
		return hist_operand(triggers, hist, kexpr);
	/* An action cannot name a helper's copy, and needs none: it leaves a variable set. */
	typed = start_variable(triggers, kexpr);
	hist->consumed = typed.operand.name;
	return typed;
}

static int precedence(const struct event_triggers *triggers, const struct kexpr *kexpr)
{
	if (!kexpr->right || triggers_has_operand(triggers, kexpr))
		return 3;
	return kexpr->op == KEXPR_ADD || kexpr->op == KEXPR_SUBTRACT ? 1 : 2;
}

/* One formula. A subexpression that would need brackets stays whole, as one operand. */
struct flat_formula {
	const struct kexpr *kexprs[TRIGGER_OPERATORS + 1];
	struct formula formula;
	size_t operators;
};

static void flatten(const struct event_triggers *triggers, struct flat_formula *flat,
		    const struct kexpr *kexpr, int least)
{
	static const char symbols[] = { [KEXPR_ADD] = '+',
					[KEXPR_SUBTRACT] = '-',
					[KEXPR_MULTIPLY] = '*',
					[KEXPR_DIVIDE] = '/' };
	int level = precedence(triggers, kexpr);

	if (level == 3 || level < least || flat->operators == TRIGGER_OPERATORS) {
		flat->kexprs[flat->formula.count++] = kexpr;
		return;
	}
	flat->operators++;
	flatten(triggers, flat, kexpr->left, level);
	flat->formula.operators[flat->formula.count - 1] = symbols[kexpr->op];
	flatten(triggers, flat, kexpr->right, level + 1);
}

static bool is_key_operand(const struct event_triggers *triggers, const struct kexpr *kexpr)
{
	return kexpr->op == KEXPR_CONSTANT || triggers_has_field(triggers, kexpr) ||
	       (is_modified_field(kexpr) && triggers_has_field(triggers, kexpr->left));
}

bool triggers_can_key(const struct event_triggers *triggers, const struct kexpr *kexpr)
{
	struct flat_formula flat = { 0 };

	flatten(triggers, &flat, triggers_uncut(triggers, kexpr), 0);
	for (size_t i = 0; i < flat.formula.count; i++)
		if (!is_key_operand(triggers, flat.kexprs[i]))
			return false;
	return true;
}

/* `type` becomes the formula's, which is that of its first operand. */
static struct formula formula_for(struct event_triggers *triggers, struct hist_trigger *hist,
				  const struct kexpr *kexpr, const struct field **type)
{
	struct flat_formula flat = { 0 };

	flatten(triggers, &flat, kexpr, 0);
	for (size_t i = 0; i < flat.formula.count; i++) {
		struct typed_operand typed = hist_operand(triggers, hist, flat.kexprs[i]);

		flat.formula.operands[i] = typed.operand;
		if (!i)
			*type = typed.type;
		if (flat.formula.count > 1 && !hist->consumed &&
		    triggers_reads_start(triggers, typed.kexpr))
			hist->consumed = typed.operand.name;
	}
	return flat.formula;
}

/*
 * The kernel leaves out five frames for its own, and a trigger on a trace event may have only four.
 * An event probe puts in more. Other probes and synthetic events have enough.
 */
static struct cell stack_cell(struct event_triggers *triggers)
{
	const struct facts *facts = &triggers->builder->catalog->facts;
	const struct event *event = triggers->event;

	if (!triggers->probe.use && event_takes_probe(event) &&
	    (event->class == EVENT_TRACEPOINT || event->class == EVENT_SYSCALL) &&
	    !fact_holds(facts, FACT_WHOLE_STACK_KEYS))
		triggers_retry(triggers, triggers->fallback.probe,
			       "a stack keeps its innermost frame only on an event probe");
	triggers->keys_stack = true;
	return (struct cell){ CELL_STACK, NULL,
			      fact_holds(facts, FACT_DEEP_STACK_KEYS) ? DEEP_STACK_FRAMES : 0 };
}

static void append_key(struct event_triggers *triggers, struct hist_trigger *hist,
		       const struct kexpr *kexpr, struct formula formula, struct cell cell,
		       size_t bytes)
{
	hist->key_bytes += bytes;
	hist->entry_bytes += bytes;
	if (hist->key_bytes > TRIGGER_KEY_BYTES || hist->trigger.keys.count == TRIGGER_KEYS)
		triggers_refuse(triggers,
				"a trigger holds three keys, and one string of unknown length");
	if (__builtin_mul_overflow(hist->entries, key_values(triggers, kexpr), &hist->entries))
		hist->entries = UINT64_MAX;
	LIST_PUSH(triggers->builder->arena, hist->trigger.keys, formula);
	LIST_PUSH(triggers->builder->arena, hist->table.keys, cell);
}

void hist_add_common_comm(struct event_triggers *triggers, struct hist_trigger *hist,
			  const struct kexpr *comm)
{
	struct operand field = { .kind = OPERAND_FIELD, .name = "common_comm" };
	struct cell cell = { CELL_TEXT, field.name, kexpr_longest_text(comm) };

	/* The kernel gives it the room of a string of unknown length. */
	append_key(triggers, hist, comm, formula_of(field), cell, DYNAMIC_TEXT_BYTES);
}

void hist_add_key(struct event_triggers *triggers, struct hist_trigger *hist,
		  const struct kexpr *kexpr)
{
	const struct field *type = &hist_u64_field;
	struct cell cell = { CELL_NUMBER, NULL, 0 };
	struct formula formula;
	size_t bytes = 8;

	if (!triggers_can_key(triggers, kexpr))
		triggers_refuse(triggers, "a trigger's key cannot hold so much arithmetic");
	formula = formula_for(triggers, hist, triggers_uncut(triggers, kexpr), &type);
	if (formula.count == 1)
		cell.label = formula.operands[0].name;
	if (formula.count == 1 && formula.operands[0].modifier)
		cell.format = kexpr->op == KEXPR_LOG2 ? CELL_LOG2 : CELL_BUCKET;
	if (type == &hist_stack_field) {
		cell = stack_cell(triggers);
		/* Where a stack takes more, the key may be as much longer. */
		bytes = STACK_FRAMES * sizeof(uint64_t);
		if (cell.longest)
			hist->entry_bytes += (cell.longest - STACK_FRAMES) * sizeof(uint64_t);
	} else if (type->layout != LAYOUT_INTEGER) {
		bytes = type->layout == LAYOUT_CHARS ? (type->size + 7) & ~7U : DYNAMIC_TEXT_BYTES;
		cell.format = CELL_TEXT;
		cell.longest = kexpr_longest_text(kexpr);
	}
	append_key(triggers, hist, kexpr, formula, cell, bytes);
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

struct typed_operand hist_define(struct event_triggers *triggers, struct hist_trigger *hist,
				 const struct kexpr *kexpr, const char *hint)
{
	struct builder *builder = triggers->builder;
	struct typed_operand typed = { kexpr,
				       { OPERAND_VARIABLE, NULL, MODIFIER_NONE, 0 },
				       &hist_u64_field };
	struct variable variable;
	struct formula *formula = &variable.formula;
	const struct kexpr *wide =
		precedence(triggers, kexpr) < 3 ? widened(triggers, kexpr) : kexpr;

	*formula = formula_for(triggers, hist, triggers_uncut_typed(triggers, wide), &typed.type);
	/* A variable cannot be a bare modifier, and a bare variable would not be used up. */
	if (formula->count == 1 &&
	    (formula->operands[0].modifier || formula->operands[0].kind == OPERAND_VARIABLE)) {
		formula->operators[0] = '+';
		formula->count = 2;
		if (!hist->consumed && triggers_reads_start(triggers, kexpr))
			hist->consumed = formula->operands[0].name;
	}
	if (typed.type == &hist_stack_field)
		triggers_refuse(triggers,
				"a trigger can group by its own event's stack, but not pass it on");
	if (typed.type->layout != LAYOUT_INTEGER)
		hist->entry_bytes += TEXT_VARIABLE_BYTES;
	typed.operand.name = variable.name = builder_name(builder, hint);
	LIST_PUSH(builder->arena, hist->trigger.variables, variable);
	return typed;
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
	hist->consumed = name;
}

/* Only a variable that is an operand is used up, and only one that is missing stops a trigger. */
static void require_start(struct event_triggers *triggers, struct hist_trigger *hist)
{
	struct builder *builder = triggers->builder;
	const struct kexpr *kexpr = NULL;

	LIST_EACH(input, hist->inputs)
		if (!kexpr && triggers_reads_start(triggers, input->kexpr) &&
		    kexpr_is_number(input->kexpr))
			kexpr = input->kexpr;
	if (!kexpr)
		kexpr = lower_common(&builder->lowering, triggers->join.start->table, READ_FIELD,
				     "common_pid");
	hist_consume(builder, hist, hist_operand(triggers, hist, kexpr).operand.name);
}

/* Such queries draw flame graphs, which need the outer frames that a table cuts off. */
static void keep_stacks_whole(struct event_triggers *triggers)
{
	if (!triggers->keys_stack || !triggers->probe.clock ||
	    triggers->builder->engine == ENGINE_KERNEL)
		return;
	LIST_EACH(origin, triggers->probe.use->origins)
		if (leaf_needs_probe(origin))
			triggers_refuse(triggers, "a stack beside comm or a string stays whole in "
						  "the process");
}

void triggers_close(struct event_triggers *triggers)
{
	keep_stacks_whole(triggers);
	if (triggers->from.producer && !triggers->from.synthetic->fields.count)
		triggers_carry(triggers, kexpr_constant(triggers->builder->arena, 0), "row");
	if (!triggers->join.start)
		return;
	triggers_main(triggers);
	LIST_EACH(each, triggers->hists)
		for (struct hist_trigger *hist = *each; hist; hist = hist->helper)
			if (!hist->consumed)
				require_start(triggers, hist);
}
