#include "codegen/sheet.h"

#include <string.h>

#include "codegen/join_key.h"
#include "planner/scalar.h"

enum {
	MOST_MAXIMA = 4,
	MOST_LANE_CPUS = 16,
};

static size_t find(struct terms terms, const struct term *term)
{
	size_t index = 0;

	while (index < terms.count && !term_equal(terms.items[index], term))
		index++;
	return index;
}

static void include(struct arena *arena, struct terms *terms, const struct term *term)
{
	if (find(*terms, term) == terms->count)
		LIST_PUSH(arena, *terms, term);
}

/*
 * two-sums: a trigger cannot sum a difference, but it can sum both operands. It applies if:
 *  (1) each is a field or a start's variable;
 *  (2) the table is read only once it has stopped, or the two could be of different rows.
 */
static bool sums_operands(const struct counting *counting, const struct term *term)
{
	const struct chain *chain = counting->rows->chain;
	struct builder *builder = chain->builder;

	return (term->op == TERM_ADD || term->op == TERM_SUBTRACT) &&
	       !chain_has_operand(chain, term) && chain_has_operand(chain, term->left) &&
	       chain_has_operand(chain, term->right) && !builder->options->intervals &&
	       !builder->options->unattended && rule_apply(&builder->rules, RULE_TWO_SUMS);
}

/* What the kernel maximizes. On a synthetic event one field serves the sum, minimum and maximum. */
static const struct term *encoded(const struct counting *counting, const struct measure *measure)
{
	struct arena *arena = counting->rows->builder->arena;
	const struct term *term = measure->term, *base = term_constant(arena, measure->base);

	if (counting->rows->chain->feeder && !counting->at_join && term->op != TERM_CONSTANT)
		term = term_node(arena, TERM_FIELD, term, NULL, 0);
	return measure->reversed ? term_subtract(arena, base, term)
				 : term_subtract(arena, term, base);
}

bool sheet_take(struct counting *counting, struct sheet *sheet, const struct measure *measure)
{
	struct arena *arena = counting->rows->builder->arena;
	const struct term *term = measure->term;

	if (measure->kind == MEASURE_SUM) {
		bool split = !measure->upper_sum && sums_operands(counting, term);
		const struct term *first = split ? term->left : term;
		const struct term *second = split ? term->right : measure->upper_sum;
		size_t count = sheet->sums.count;

		if (count + (find(sheet->sums, first) == count) +
			    (second && find(sheet->sums, second) == count) >
		    TRIGGER_SUMS)
			return false;
		include(arena, &sheet->sums, first);
		if (second)
			include(arena, &sheet->sums, second);
	} else if (measure->kind != MEASURE_COUNT) {
		/* A trigger can save once, and does it for its first maximum. */
		if (measure->kind == MEASURE_WITNESS ? sheet->witness != NULL
						     : sheet->maxima.count == MOST_MAXIMA)
			return false;
		if (measure->kind == MEASURE_WITNESS)
			sheet->witness = measure;
		include(arena, &sheet->maxima, encoded(counting, measure));
	}
	LIST_PUSH(arena, sheet->measures, measure);
	return true;
}

/* A key of the trigger, and the atoms that lie in it. */
struct slot {
	const struct term *term;
	unsigned bits;	 /* 64 where nothing else fits in */
	uint64_t offset; /* added to the key, it makes each part count from 0 */
};

struct part {
	size_t slot;
	unsigned shift, bits;
	uint64_t low;
};

/* One sheet's trigger while it is made. */
struct former {
	struct counting *counting;
	struct builder *builder;
	struct arena *arena;
	struct chain *chain;
	const struct sheet *sheet;
	struct stage *stage;
	const struct expr **columns; /* by atom, over an entry's row */
	const struct expr **saved;   /* the same, for what a witness saves */
	const struct expr *saved_time;
	size_t hitcount; /* its column; the sums and the maxima follow */
};

static const struct expr *entry_column(const struct former *former, size_t column,
				       const struct term *term)
{
	return expr_column(former->arena, column,
			   !term || term_is_number(term) ? TYPE_UNSIGNED : term->leaf->type);
}

static unsigned bits_of(const struct term *term)
{
	uint64_t span = term_span(term);

	if (!term_is_number(term) || term->holds_field || span > UINT64_C(1) << 62)
		return 64;
	return span > 1 ? scalar_log2(span - 1) + 1 : 1;
}

/* The kernel's maximum is not atomic, so no two CPUs, and no interrupt, may share an entry. */
static bool needs_lanes(const struct former *former, struct terms keys)
{
	if (!former->sheet->maxima.count || former->sheet->is_one_lane)
		return false;
	if (former->counting->at_join)
		return !former->chain->keys_are_private;
	LIST_EACH(key, keys) {
		const struct leaf *leaf = (*key)->leaf;

		if (leaf && leaf->table == former->chain->table &&
		    event_is_task_only(leaf->event) &&
		    (leaf->reading == READ_CPU ||
		     (leaf_is_common(leaf, "common_pid") && leaf->never_idle)))
			return false;
	}
	return true;
}

/* Lays narrow keys side by side until a trigger can hold them all. */
static size_t pack(struct former *former, struct terms keys, struct slot *slots, struct part *parts)
{
	size_t count = 0;

	for (size_t i = 0; i < keys.count; i++) {
		const struct term *key = keys.items[i];
		struct part part = { count, 0, bits_of(key), (uint64_t)key->low };
		bool crowded = count + keys.count - i > TRIGGER_KEYS;

		for (size_t slot = 0; crowded && slot < count && part.slot == count; slot++)
			if (slots[slot].bits + part.bits <= 64)
				part.slot = slot;
		if (part.slot == count) {
			slots[count++] = (struct slot){ key, part.bits, -part.low };
		} else {
			struct slot *slot = &slots[part.slot];

			part.shift = slot->bits;
			slot->term = term_add(former->arena, slot->term,
					      term_shift_left(former->arena, key, part.shift));
			slot->offset -= part.low << part.shift;
			slot->bits += part.bits;
		}
		parts[i] = part;
	}
	return count;
}

static const struct expr *unpacked(const struct former *former, const struct slot *slot,
				   const struct part *part)
{
	struct arena *arena = former->arena;
	const struct expr *value = entry_column(former, part->slot, slot->term);

	if (slot->bits == part->bits)
		return value;
	value = decode_with(arena, OP_SHIFT_RIGHT, decode_with(arena, OP_ADD, value, slot->offset),
			    part->shift);
	value = decode_with(arena, OP_BIT_AND, value, (UINT64_C(1) << part->bits) - 1);
	return decode_with(arena, OP_ADD, value, part->low);
}

/* Numbers first, and the lane among them: text is read back most surely at the end. */
static struct terms wanted_keys(struct former *former)
{
	const struct terms *atoms = &former->counting->shaper.atoms;
	struct terms numbers = { 0 }, texts = { 0 };

	for (size_t i = 0; i < atoms->count; i++) {
		if (!former->sheet->keyed[i])
			continue;
		if (term_is_number(atoms->items[i]))
			LIST_PUSH(former->arena, numbers, atoms->items[i]);
		else
			LIST_PUSH(former->arena, texts, atoms->items[i]);
	}
	/* With no key at all, one entry for each CPU spares them from contending for it. */
	if (needs_lanes(former, numbers))
		include(former->arena, &numbers,
			chain_lane(former->chain, numbers.count + texts.count >= TRIGGER_KEYS));
	else if (!numbers.count && !texts.count && !former->counting->at_join)
		LIST_PUSH(former->arena, numbers,
			  lower_common(&former->builder->lowering, former->chain->table, READ_CPU,
				       NULL));
	LIST_EACH(text, texts)
		LIST_PUSH(former->arena, numbers, *text);
	return numbers;
}

static void add_own_keys(struct former *former, struct terms keys)
{
	const struct terms *atoms = &former->counting->shaper.atoms;
	struct slot *slots = NEW_ARRAY(former->arena, struct slot, keys.count);
	struct part *parts = NEW_ARRAY(former->arena, struct part, keys.count);
	size_t count = pack(former, keys, slots, parts);

	if (count > TRIGGER_KEYS)
		refuse(&former->builder->lowering, former->counting->target->span,
		       "a trigger holds three keys of 64 bits, or two beside a minimum or maximum");
	for (size_t i = 0; i < count; i++)
		stage_add_key(former->chain, former->stage, slots[i].term);
	for (size_t i = 0; i < keys.count; i++) {
		size_t atom = find(*atoms, keys.items[i]);

		if (atom < atoms->count)
			former->columns[atom] = unpacked(former, &slots[parts[i].slot], &parts[i]);
	}
}

/* The start is looked up by as many bytes as its key has, so more keys may follow the join's. */
static void extend_join_keys(struct former *former, struct terms wanted)
{
	const struct terms *atoms = &former->counting->shaper.atoms;
	struct terms keys = former->chain->keys;

	keys.capacity = keys.count;
	LIST_EACH(key, wanted) {
		size_t atom = find(*atoms, *key), column = find(keys, *key);

		if (column == keys.count) {
			if (atom < atoms->count && !term_is_bounded(former->builder, *key))
				refuse(&former->builder->lowering, NO_SPAN,
				       "the groups are too many to keep for each key of the join");
			LIST_PUSH(former->arena, keys, *key);
			stage_add_key(former->chain, former->stage, *key);
		}
		if (atom < atoms->count)
			former->columns[atom] = entry_column(former, column, *key);
	}
}

static void add_sums(struct former *former)
{
	LIST_EACH(term, former->sheet->sums) {
		struct operand operand = stage_operand(former->chain, former->stage, *term).operand;
		struct cell cell = { CELL_NUMBER,
				     operand.kind == OPERAND_FIELD ? operand.name : NULL, 0 };

		if (operand.modifier)
			refuse(&former->builder->lowering, NO_SPAN, "a trigger cannot sum buckets");
		LIST_PUSH(former->arena, former->stage->trigger.sums, operand);
		LIST_PUSH(former->arena, former->stage->table.sums, cell);
	}
}

static const struct expr *save(struct former *former, struct action *action,
			       const struct term *term)
{
	const struct field *field = chain_field(former->chain, term);
	struct table *table = &former->stage->table;
	size_t column = former->hitcount + 1 + table->sums.count + table->maxima, index = 0;
	struct cell cell = { CELL_NUMBER, NULL, 0 };

	if (!field || field->layout == LAYOUT_ARRAY || strlen(field->name) < 2) {
		refuse(&former->builder->lowering, NO_SPAN,
		       "a maximum can only save fields beside it");
		return entry_column(former, column, term);
	}
	while (index < table->saved.count &&
	       strcmp(table->saved.items[index].label, field->name) != 0)
		index++;
	if (index == table->saved.count) {
		if (!term_is_number(term))
			cell = (struct cell){ CELL_TEXT, NULL, term_longest_text(term) };
		cell.label = field->name;
		LIST_PUSH(former->arena, table->saved, cell);
		LIST_PUSH(former->arena, action->parameters,
			  (struct operand){ .kind = OPERAND_FIELD, .name = field->name });
	}
	return entry_column(former, column + index, term);
}

static void add_saving(struct former *former, struct action *action)
{
	const struct terms *atoms = &former->counting->shaper.atoms;
	struct lowering *lowering = &former->builder->lowering;
	bool *used = NEW_ARRAY(former->arena, bool, atoms->count + 1);

	action->kind = ACTION_SAVE;
	if (!former->sheet->witness) {
		save(former, action,
		     lower_common(lowering, former->chain->table, READ_FIELD, "common_pid"));
		return;
	}
	former->saved_time =
		save(former, action, lower_common(lowering, former->chain->table, READ_TIME, NULL));
	expr_mark_columns(former->sheet->witness->value, used);
	for (int numbers = 1; numbers >= 0; numbers--)
		for (size_t i = 0; i < atoms->count; i++)
			if (used[i] && term_is_number(atoms->items[i]) == numbers)
				former->saved[i] = save(former, action, atoms->items[i]);
}

/* onmax needs an action, so all but one fire an event that nobody listens to. */
static void add_idle_action(struct former *former, struct action *action, struct held held)
{
	static const struct field value = { .name = "value", .size = 8 };
	struct counting *counting = former->counting;

	if (!counting->nothing) {
		counting->nothing = builder_synthetic(former->builder, "nothing");
		LIST_PUSH(former->arena, counting->nothing->fields, &value);
	}
	action->kind = ACTION_TRACE;
	action->synthetic = counting->nothing->name;
	LIST_PUSH(former->arena, action->parameters, held.operand);
}

static bool is_reversed(const struct term *term)
{
	while (term->right && term->left->right)
		term = term->left;
	return term->op == TERM_SUBTRACT && term->left->op == TERM_CONSTANT;
}

static void add_maxima(struct former *former)
{
	const struct sheet *sheet = former->sheet;
	size_t saver =
		sheet->witness ? find(sheet->maxima, encoded(former->counting, sheet->witness)) : 0;

	former->stage->table.maxima = sheet->maxima.count;
	for (size_t i = 0; i < sheet->maxima.count; i++) {
		const struct term *term = sheet->maxima.items[i];
		struct action *action = NEW(former->arena, struct action);

		struct held held =
			stage_define(former->chain, former->stage,
				     i == saver ? term : term_unsigned(former->arena, term),
				     is_reversed(term) ? "least" : "most");

		action->handler = ON_MAX;
		action->subject = held.operand.name;
		if (i == saver)
			add_saving(former, action);
		else
			add_idle_action(former, action, held);
		LIST_PUSH(former->arena, former->stage->trigger.actions, action);
	}
}

static const struct expr *sum_column(const struct former *former, const struct term *term)
{
	return entry_column(former, former->hitcount + 1 + find(former->sheet->sums, term), NULL);
}

static const struct expr *decoded_sum(const struct former *former, const struct term *term)
{
	if (find(former->sheet->sums, term) < former->sheet->sums.count)
		return sum_column(former, term);
	return expr_new(former->arena, term->op == TERM_ADD ? OP_ADD : OP_SUBTRACT, TYPE_UNSIGNED,
			sum_column(former, term->left), sum_column(former, term->right));
}

static const struct expr *decoded_maximum(const struct former *former,
					  const struct measure *measure)
{
	const struct sheet *sheet = former->sheet;
	size_t index = find(sheet->maxima, encoded(former->counting, measure));
	const struct expr *most =
		entry_column(former, former->hitcount + 1 + sheet->sums.count + index, NULL);

	if (!measure->reversed)
		return decode_with(former->arena, OP_ADD, most, measure->base);
	return expr_new(former->arena, OP_SUBTRACT, TYPE_UNSIGNED,
			decode_number(former->arena, measure->base), most);
}

static const struct expr *times_count(struct arena *arena, const struct expr *value,
				      const struct contribution *part)
{
	return expr_new(arena, OP_MULTIPLY, value->type, value, part->count);
}

static const struct expr *upper_total(const struct former *former, const struct measure *measure,
				      const struct contribution *part)
{
	struct arena *arena = former->arena;
	uint64_t bias = can_be_negative(measure->term, measure->type) ? SIGN_BIT >> 32 : 0;

	if (measure->upper_key)
		return times_count(
			arena, expr_substitute(arena, measure->upper_key, former->columns), part);
	if (!measure->upper_sum)
		return NULL;
	return expr_new(arena, OP_SUBTRACT, TYPE_SIGNED, sum_column(former, measure->upper_sum),
			times_count(arena, decode_number(arena, bias), part));
}

static struct contribution contribution_of(const struct former *former,
					   const struct measure *measure)
{
	struct arena *arena = former->arena;
	struct contribution part = { .aggregate = measure->aggregate,
				     .count = entry_column(former, former->hitcount, NULL) };

	if (measure->kind == MEASURE_COUNT) {
		part.value = expr_substitute(arena, measure->value, former->columns);
		if (measure->multiplies) {
			part.high = times_count(arena,
						expr_new(arena, OP_SHIFT_RIGHT, part.value->type,
							 part.value, decode_number(arena, 32)),
						&part);
			part.value = times_count(arena, part.value, &part);
		}
	} else if (measure->kind == MEASURE_SUM) {
		part.value = decode_as(arena, decoded_sum(former, measure->term), measure->type);
		part.high = upper_total(former, measure, &part);
	} else {
		part.value = decode_as(arena, decoded_maximum(former, measure), measure->type);
	}
	if (measure->kind == MEASURE_WITNESS) {
		part.by = part.value;
		part.value = expr_substitute(arena, measure->value, former->saved);
		part.time = former->saved_time;
	}
	return part;
}

static const struct partial *partial_of(const struct former *former)
{
	struct arena *arena = former->arena;
	const struct node *target = former->counting->target;
	const struct expr *group = expr_substitute(arena, former->sheet->group, former->columns);
	struct partial *partial = NEW(arena, struct partial);
	struct exprs conditions = { 0 };

	partial->target = target;
	for (size_t i = 0; i < group->args.count; i++) {
		if (i < target->grouping.keys.count)
			LIST_PUSH(arena, partial->keys, group->args.items[i]);
		else
			LIST_PUSH(arena, conditions, group->args.items[i]);
	}
	partial->condition = expr_all(arena, conditions);
	LIST_EACH(measure, former->sheet->measures)
		LIST_PUSH(arena, partial->contributions, contribution_of(former, *measure));
	return partial;
}

static bool keys_fit(struct former *former)
{
	struct terms keys = wanted_keys(former);

	return pack(former, keys, NEW_ARRAY(former->arena, struct slot, keys.count),
		    NEW_ARRAY(former->arena, struct part, keys.count)) <= TRIGGER_KEYS;
}

/* Where the keys leave no room for the lane, a small machine can have a trigger for each. */
static void build_each_lane(struct counting *counting, const struct sheet *sheet)
{
	const struct chain *chain = counting->rows->chain;
	struct lowering *lowering = &chain->builder->lowering;
	struct arena *arena = lowering->arena;
	const struct term *cpu = lower_common(lowering, chain->table, READ_CPU, NULL);
	const struct term *flags = lower_common(lowering, chain->table, READ_FIELD, "common_flags");
	const struct test *hard = test_bits(arena, flags, HARD_INTERRUPT_FLAGS);
	const struct test *any = test_bits(arena, flags, INTERRUPT_FLAGS);
	const struct test *levels[] = { test_not(arena, any),
					test_and(arena, any, test_not(arena, hard)), hard };
	bool task_only = event_is_task_only(chain->event);
	struct sheet lane = *sheet;

	lane.is_one_lane = true;
	for (unsigned number = 0; number < lowering->cpus; number++) {
		for (size_t i = 0; i < (task_only ? 1 : ARRAY_SIZE(levels)); i++) {
			lane.when = test_and(arena, sheet->when,
					     test_between(arena, cpu, number, number));
			lane.when = test_and(arena, lane.when, task_only ? &test_true : levels[i]);
			sheet_build(counting, &lane);
		}
	}
}

void sheet_build(struct counting *counting, const struct sheet *sheet)
{
	struct rows *rows = counting->rows;
	struct arena *arena = rows->builder->arena;
	size_t atoms = counting->shaper.atoms.count + 1;
	struct former former = { .counting = counting,
				 .builder = rows->builder,
				 .arena = arena,
				 .chain = rows->chain,
				 .sheet = sheet,
				 .columns = NEW_ARRAY(arena, const struct expr *, atoms),
				 .saved = NEW_ARRAY(arena, const struct expr *, atoms) };

	if (!counting->at_join && sheet->maxima.count && !sheet->is_one_lane &&
	    rows->builder->insists && rows->builder->lowering.cpus &&
	    rows->builder->lowering.cpus <= MOST_LANE_CPUS && !keys_fit(&former)) {
		build_each_lane(counting, sheet);
		return;
	}
	if (counting->at_join) {
		former.stage = chain_last(former.chain);
		extend_join_keys(&former, wanted_keys(&former));
	} else {
		former.stage = chain_stage(
			former.chain,
			test_and(arena, test_and(arena, former.chain->on, rows->pending),
				 sheet->when),
			NULL);
		add_own_keys(&former, wanted_keys(&former));
	}
	former.stage->table.purpose = "groups";
	former.hitcount = former.stage->trigger.keys.count;
	add_sums(&former);
	add_maxima(&former);
	if (!rows->builder->lowering.refusal)
		former.stage->table.partial = partial_of(&former);
}
