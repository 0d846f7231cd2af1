#include "codegen/chain.h"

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

static void refuse_chain(struct chain *chain, const char *why)
{
	refuse(&chain->builder->lowering, NO_SPAN, "%s", why);
}

/* Gives up this attempt for one that takes another way. */
static void wish(struct chain *chain, bool *way, const char *otherwise)
{
	if (way && !*way && !chain->builder->lowering.refusal)
		*way = chain->builder->restart = true;
	refuse_chain(chain, otherwise);
}

struct chain *chain_new(struct builder *builder, size_t table, bool probed)
{
	const struct event *event = builder->lowering.pipeline->tables.items[table].event;
	struct chain *chain = NEW(builder->arena, struct chain);

	*chain = (struct chain){ .builder = builder,
				 .place = PLACE_MAIN,
				 .table = table,
				 .event = event,
				 .depth = event->class == EVENT_SYNTHETIC ||
					  event->class == EVENT_MARKER,
				 .on = &test_true,
				 .keep = &test_true };
	if (probed && !event_is_probe(event))
		chain->clock = chain_new(builder, table, false);
	if (probed || event_is_probe(event)) {
		chain->probe = builder_probe(builder, event);
		event = &chain->probe->event;
	}
	chain->system = event->system;
	chain->name = event->name;
	return chain;
}

struct chain *chain_add(struct chain *chain)
{
	struct builder *builder = chain->builder;

	if (chain->clock)
		chain_add(chain->clock);
	LIST_PUSH(builder->arena, builder->chains, chain);
	for (size_t i = builder->chains.count - 1; i > builder->cursor; i--)
		builder->chains.items[i] = builder->chains.items[i - 1];
	builder->chains.items[builder->cursor++] = chain;
	return chain;
}

const struct term *chain_lane(struct chain *chain, bool packable)
{
	struct lowering *lowering = &chain->builder->lowering;
	struct arena *arena = lowering->arena;
	const struct term *number = lower_common(lowering, chain->table, READ_CPU, NULL), *flags;

	if (event_is_task_only(chain->event))
		return number;
	flags = lower_common(lowering, chain->table, READ_FIELD, "common_flags");
	if (chain->feeder && !packable)
		flags = term_node(arena, TERM_FIELD, flags, NULL, 0);
	/* Of the flags, this keeps the bits for a hard and a soft interrupt and drops the rest. */
	flags = term_shift_left(arena, term_shift_right(arena, flags, 3), 62);
	if (packable)
		return term_add(arena, term_shift_right(arena, flags, 62),
				term_shift_left(arena, number, 2));
	return term_add(arena, flags, number);
}

void chain_key_privately(struct chain *chain)
{
	LIST_PUSH(chain->builder->arena, chain->keys, chain_lane(chain, false));
	chain->keys_are_private = true;
}

struct chain *chain_relay(struct chain *feeder, enum place place, const char *role)
{
	struct builder *builder = feeder->builder;
	const struct chain *subject = feeder->start ? feeder->start : feeder;
	struct chain *chain = NEW(builder->arena, struct chain);
	struct action *firing = NEW(builder->arena, struct action);

	*chain = (struct chain){ .builder = builder,
				 .place = place,
				 .system = "synthetic",
				 .table = feeder->table,
				 .event = feeder->event,
				 .depth = feeder->depth + 1,
				 .feeder = feeder,
				 .synthetic =
					 builder_synthetic(builder, builder_name(builder, role)),
				 .firing = firing,
				 .on = &test_true,
				 .keep = &test_true };
	chain->name = firing->synthetic = chain->synthetic->name;
	firing->subject = arena_printf(builder->arena, "%s.%s", subject->system, subject->name);
	if (!feeder->keys.count)
		chain_key_privately(feeder);
	LIST_PUSH(builder->arena, chain_last(feeder)->trigger.actions, firing);
	return chain;
}

bool leaf_needs_probe(const struct leaf *leaf)
{
	return leaf->reading == READ_COMM || leaf->reading == READ_KERNEL_TEXT ||
	       leaf->reading == READ_USER_TEXT;
}

/* Probes and synthetic events have the same as the event that they come from. */
static const struct field *inherited_field(const struct chain *chain, const struct term *term)
{
	const struct leaf *leaf = term->leaf;

	if (!leaf || leaf->table != chain->table)
		return NULL;
	if (leaf->reading == READ_CPU)
		return &cpu;
	if (leaf->reading == READ_FIELD && !strncmp(leaf->field->name, "common_", 7) &&
	    (!chain->feeder || leaf_is_common(leaf, "common_pid") ||
	     leaf_is_common(leaf, "common_flags")))
		return leaf->field;
	return NULL;
}

static bool is_from_start(const struct chain *chain, const struct term *term)
{
	return chain->start && term->op != TERM_CONSTANT && term->last_table < chain->table;
}

static bool is_field(const struct chain *chain, const struct term *term)
{
	if (term->op == TERM_FIELD)
		return is_field(chain, term->left);
	if (term->op == TERM_CONSTANT || term->holds_field)
		return false;
	if (chain->feeder)
		return !chain->start || term->first_table >= chain->table;
	return term->leaf && term->leaf->table == chain->table &&
	       !(chain->clock && term->leaf->reading == READ_TIME);
}

static bool is_modified_field(const struct term *term)
{
	return term->op == TERM_LOG2 || term->op == TERM_BUCKET;
}

bool chain_has_operand(const struct chain *chain, const struct term *term)
{
	return is_field(chain, term) || is_from_start(chain, term);
}

const char *term_hint(const struct term *term)
{
	if (term->op == TERM_FIELD)
		return term_hint(term->left);
	if (!term->leaf)
		return term->is_latency ? "latency" : "value";
	if (term->leaf->field)
		return term->leaf->field->name +
		       (strncmp(term->leaf->field->name, "common_", 7) ? 0 : 7);
	if (term->leaf->reading == READ_TIME)
		return "ts";
	return term->leaf->reading == READ_CPU ? "cpu" : "comm";
}

/* An action can name its own trigger's variables and those of the event that it matches. */
static struct held parameter(struct chain *chain, const struct term *term, const char *hint)
{
	if (is_from_start(chain, term))
		return stage_operand(chain, chain_last(chain), term);
	return stage_define(chain, chain_last(chain), term, hint);
}

const struct field *chain_carry(struct chain *chain, const struct term *term, const char *name)
{
	struct arena *arena = chain->builder->arena;
	struct held held = parameter(chain->feeder, term, name ? name : term_hint(term));
	struct field *field = NEW(arena, struct field);
	size_t arrays = 0;

	*field = (struct field){ .name = name ? name : held.operand.name,
				 .declared = "",
				 .layout = held.type->layout,
				 .size = held.type->size,
				 .stored_signed = held.type->stored_signed,
				 .value_size = held.type->size,
				 .is_signed = held.type->stored_signed };
	LIST_PUSH(arena, chain->synthetic->fields, field);
	LIST_PUSH(arena, chain->firing->parameters, held.operand);
	LIST_PUSH(arena, chain->carried, (struct held){ .term = term, .type = field });
	LIST_EACH(each, chain->synthetic->fields)
		arrays += (*each)->layout != LAYOUT_INTEGER;
	/* A record that is larger than a page is dropped without a word. */
	if (arrays >= SYNTHETIC_CHAR_ARRAYS)
		refuse_chain(chain, "a synthetic event cannot hold so many strings");
	return field;
}

static const struct field *own_field(struct chain *chain, const struct leaf *leaf)
{
	if (leaf->reading == READ_TIME)
		return &wide;
	if (leaf->reading == READ_STACK) {
		if (chain->clock)
			refuse_chain(chain, "an event probe, which comm or a string needs, has "
					    "another stack than its event");
		return &stack;
	}
	if (chain->probe)
		return probe_field(chain->builder, chain->probe, leaf);
	if (!leaf_needs_probe(leaf))
		return leaf->field;
	wish(chain, chain->needs_probe, "comm and strings behind pointers need an event probe");
	return &wide;
}

const struct field *chain_field(struct chain *chain, const struct term *term)
{
	if (!is_field(chain, term))
		return NULL;
	if (term->op == TERM_FIELD)
		term = term->left;
	if (inherited_field(chain, term))
		return inherited_field(chain, term);
	if (!chain->feeder)
		return own_field(chain, term->leaf);
	LIST_EACH(held, chain->carried)
		if (term_equal(held->term, term))
			return held->type;
	return chain_carry(chain, term, NULL);
}

static struct stage *stage_new(struct chain *chain, const struct test *when, const char *purpose)
{
	struct stage *stage = NEW(chain->builder->arena, struct stage);

	if (chain->depth > (chain->builder->insists ? GREATEST_DEPTH : SAFE_DEPTH) &&
	    chain->place != PLACE_CAPTURE)
		refuse_chain(chain, "it would take one synthetic event after another, and some "
				    "kernels skip triggers that are nested so deep");
	stage->entries = 1;
	stage->table.purpose = purpose;
	stage->trigger.filter = chain_filter(chain, when);
	return stage;
}

static void use_chain_key(struct chain *chain, struct stage *stage)
{
	LIST_EACH(key, chain->keys)
		stage_add_key(chain, stage, *key);
	stage->is_keyed = true;
}

struct stage *chain_stage(struct chain *chain, const struct test *when, const char *purpose)
{
	struct stage *stage = stage_new(chain, when, purpose);

	LIST_PUSH(chain->builder->arena, chain->stages, stage);
	return stage;
}

struct stage *chain_keyed_stage(struct chain *chain, const struct test *when, const char *purpose)
{
	struct stage *stage = chain_stage(chain, when, purpose);

	use_chain_key(chain, stage);
	return stage;
}

struct stage *chain_last(struct chain *chain)
{
	struct arena *arena = chain->builder->arena;

	if (!chain->last)
		chain->last =
			chain_keyed_stage(chain, test_and(arena, chain->on, chain->keep),
					  arena_printf(arena, "keys of %s", chain->event->name));
	return chain->last;
}

static struct stage *helper_of(struct chain *chain, struct stage *stage)
{
	if (!stage->helper) {
		stage->helper = stage_new(chain, &test_true, stage->table.purpose);
		stage->helper->trigger.filter = stage->trigger.filter;
		use_chain_key(chain, stage->helper);
	}
	return stage->helper;
}

static struct stage *clock_of(struct chain *chain)
{
	struct chain *clock = chain->clock;

	LIST_EACH(key, chain->keys)
		if (!term_is_number(*key))
			wish(chain, chain->needs_relay_before,
			     "an event's time cannot reach its event probe under a text key");
	clock->keys = chain->keys;
	clock->on = test_relaxed(chain->builder->arena, chain->on, chain->table, false);
	return chain_last(clock);
}

/* Each variable has one reader, because reading uses it up. */
static struct held new_input(struct chain *chain, struct stage *stage, const struct term *term)
{
	if (is_from_start(chain, term)) {
		/* A string that is passed on stays a pointer to the first, which may be replaced.
		 */
		if (!term_is_number(term) && is_from_start(chain->start, term))
			wish(chain, chain->start->needs_relay_after,
			     "text cannot pass through two joins");
		return stage_define(chain->start, chain_last(chain->start), term, term_hint(term));
	}
	if (term->op == TERM_LEAF && chain->clock)
		return stage_define(chain->clock, clock_of(chain), term, "ts");
	return stage_define(chain, helper_of(chain, stage), term, term_hint(term));
}

struct held stage_operand(struct chain *chain, struct stage *stage, const struct term *term)
{
	struct held held = { term, { .constant = term->constant }, &wide };
	bool modified = is_modified_field(term) && !chain_has_operand(chain, term);
	const struct field *field = chain_field(chain, modified ? term->left : term);

	if (term->op == TERM_CONSTANT || chain->builder->lowering.refusal)
		return held;
	if (field) {
		held.operand.kind = OPERAND_FIELD;
		held.operand.name = field->name;
		held.type = modified ? &wide : field;
		if (modified)
			held.operand.modifier =
				term->op == TERM_LOG2 ? MODIFIER_LOG2 : MODIFIER_BUCKETS;
		return held;
	}
	if (!stage->is_keyed || modified || term->op == TERM_FIELD) {
		refuse_chain(chain, "a trigger's keys and sums cannot hold so much arithmetic");
		return held;
	}
	LIST_EACH(input, stage->inputs)
		if (term_equal(input->term, term))
			return *input;
	held = new_input(chain, stage, term);
	held.term = term;
	LIST_PUSH(chain->builder->arena, stage->inputs, held);
	return held;
}

static int precedence(const struct chain *chain, const struct term *term)
{
	if (!term->right || chain_has_operand(chain, term))
		return 3;
	return term->op == TERM_ADD || term->op == TERM_SUBTRACT ? 1 : 2;
}

/* The operands of one formula. What the kernel would need brackets for is an operand. */
struct spread {
	const struct term *terms[TRIGGER_OPERATORS + 1];
	struct formula formula;
	size_t operators;
};

static void spread_term(const struct chain *chain, struct spread *spread, const struct term *term,
			int least)
{
	static const char symbols[] = {
		[TERM_ADD] = '+', [TERM_SUBTRACT] = '-', [TERM_MULTIPLY] = '*', [TERM_DIVIDE] = '/'
	};
	int level = precedence(chain, term);

	if (level == 3 || level < least || spread->operators == TRIGGER_OPERATORS) {
		spread->terms[spread->formula.count++] = term;
		return;
	}
	spread->operators++;
	spread_term(chain, spread, term->left, level);
	spread->formula.operators[spread->formula.count - 1] = symbols[term->op];
	spread_term(chain, spread, term->right, level + 1);
}

static bool is_key_operand(const struct chain *chain, const struct term *term)
{
	return term->op == TERM_CONSTANT || is_field(chain, term) ||
	       (is_modified_field(term) && is_field(chain, term->left));
}

bool chain_can_key(const struct chain *chain, const struct term *term)
{
	struct spread spread = { 0 };

	spread_term(chain, &spread, term, 0);
	for (size_t i = 0; i < spread.formula.count; i++)
		if (!is_key_operand(chain, spread.terms[i]))
			return false;
	return true;
}

/* `type` becomes the formula's, which is that of its first operand. */
static struct formula formula_for(struct chain *chain, struct stage *stage, const struct term *term,
				  const struct field **type)
{
	struct spread spread = { 0 };

	spread_term(chain, &spread, term, 0);
	for (size_t i = 0; i < spread.formula.count; i++) {
		struct held held = stage_operand(chain, stage, spread.terms[i]);

		spread.formula.operands[i] = held.operand;
		if (!i)
			*type = held.type;
		if (spread.formula.count > 1 && !stage->token && is_from_start(chain, held.term))
			stage->token = held.operand.name;
	}
	return spread.formula;
}

static uint64_t key_values(struct chain *chain, const struct term *term)
{
	const struct builder *builder = chain->builder;
	const struct leaf *leaf = term_as_leaf(term);
	uint64_t cpus = builder->most_cpus;

	if (cpus && leaf && leaf->reading == READ_CPU)
		return cpus;
	if (cpus && term_equal(term, chain_lane(chain, false)))
		return 4 * cpus;
	/* Anyone can make a call with any number, so --size still counts here. */
	if (leaf && leaf->field && leaf->field->kind == KIND_SYSCALL &&
	    !builder->options->table_size)
		return LIKELY_SYSCALLS;
	if (term->op == TERM_BUCKET)
		return term_span(term) / term->constant + (term->constant > 1);
	return term_span(term);
}

void stage_add_key(struct chain *chain, struct stage *stage, const struct term *term)
{
	struct arena *arena = chain->builder->arena;
	const struct field *type = &wide;
	struct cell cell = { CELL_NUMBER, NULL, 0 };
	struct formula formula;
	size_t bytes = 8;

	if (!chain_can_key(chain, term))
		refuse_chain(chain, "a trigger's key cannot hold so much arithmetic");
	formula = formula_for(chain, stage, term, &type);
	if (formula.count == 1)
		cell.label = formula.operands[0].name;
	if (formula.count == 1 && formula.operands[0].modifier)
		cell.format = term->op == TERM_LOG2 ? CELL_LOG2 : CELL_BUCKET;
	if (type == &stack) {
		cell = (struct cell){ CELL_STACK, NULL, 0 };
		bytes = STACK_BYTES;
	} else if (type->layout != LAYOUT_INTEGER) {
		bytes = type->layout == LAYOUT_CHARS ? (type->size + 7) & ~7U : DYNAMIC_TEXT_BYTES;
		cell.format = CELL_TEXT;
		cell.longest = term_longest_text(term);
	}
	stage->key_bytes += bytes;
	stage->entry_bytes += bytes;
	if (stage->key_bytes > TRIGGER_KEY_BYTES || stage->trigger.keys.count == TRIGGER_KEYS)
		refuse_chain(chain, "a trigger holds three keys, and one string of unknown length");
	if (__builtin_mul_overflow(stage->entries, key_values(chain, term), &stage->entries))
		stage->entries = UINT64_MAX;
	LIST_PUSH(arena, stage->trigger.keys, formula);
	LIST_PUSH(arena, stage->table.keys, cell);
}

/* A formula has the type of its first operand, and the kernel cuts it to that size later. */
static const struct term *widened(struct chain *chain, const struct term *term)
{
	const struct term *first = term;

	while (first->left)
		first = first->left;
	if (!first->leaf || first->leaf->reading == READ_TIME ||
	    (first->leaf->field && first->leaf->field->size == 8) || term->keeps_type)
		return term;
	return term_unsigned(chain->builder->arena, term);
}

struct held stage_define(struct chain *chain, struct stage *stage, const struct term *term,
			 const char *hint)
{
	struct builder *builder = chain->builder;
	struct held held = { term, { OPERAND_VARIABLE, NULL, MODIFIER_NONE, 0 }, &wide };
	struct variable variable;
	struct formula *formula = &variable.formula;

	*formula =
		formula_for(chain, stage, precedence(chain, term) < 3 ? widened(chain, term) : term,
			    &held.type);
	/* A variable cannot be a bare modifier, and a bare variable would not be used up. */
	if (formula->count == 1 &&
	    (formula->operands[0].modifier || formula->operands[0].kind == OPERAND_VARIABLE)) {
		formula->operators[0] = '+';
		formula->count = 2;
		if (!stage->token && is_from_start(chain, term))
			stage->token = formula->operands[0].name;
	}
	if (held.type == &stack)
		refuse_chain(chain,
			     "a trigger can group by its own event's stack, but not pass it on");
	if (held.type->layout != LAYOUT_INTEGER)
		stage->entry_bytes += TEXT_VARIABLE_BYTES;
	held.operand.name = variable.name = builder_name(builder, hint);
	LIST_PUSH(builder->arena, stage->trigger.variables, variable);
	return held;
}

void stage_consume(struct builder *builder, struct stage *stage, const char *name)
{
	struct variable variable = {
		builder_name(builder, "used"),
		{ .operands = { { OPERAND_VARIABLE, name, MODIFIER_NONE, 0 } },
		  .operators = { '+' },
		  .count = 2 },
	};

	LIST_PUSH(builder->arena, stage->trigger.variables, variable);
	stage->token = name;
}

/* Only a variable that is an operand is used up, and only one that is missing stops a trigger. */
static void take_token(struct chain *chain, struct stage *stage)
{
	struct builder *builder = chain->builder;
	const struct term *term = NULL;

	LIST_EACH(input, stage->inputs)
		if (!term && is_from_start(chain, input->term) && term_is_number(input->term))
			term = input->term;
	if (!term)
		term = lower_common(&builder->lowering, chain->start->table, READ_FIELD,
				    "common_pid");
	stage_consume(builder, stage, stage_operand(chain, stage, term).operand.name);
}

void chain_close(struct chain *chain)
{
	if (chain->feeder && !chain->synthetic->fields.count)
		chain_carry(chain, term_constant(chain->builder->arena, 0), "row");
	if (!chain->start)
		return;
	chain_last(chain);
	LIST_EACH(each, chain->stages)
		for (struct stage *stage = *each; stage; stage = stage->helper)
			if (!stage->token)
				take_token(chain, stage);
}
