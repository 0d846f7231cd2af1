#include "codegen/aggregate/table.h"

#include <string.h>

#include "codegen/rules/rules.h"
#include "planner/scalar.h"

enum {
	MOST_MAXIMA = 4,
	MOST_CONTEXT_CPUS = 16,
};

static size_t find(struct kexprs kexprs, const struct kexpr *kexpr)
{
	size_t index = 0;

	while (index < kexprs.count && !kexpr_equal(kexprs.items[index], kexpr))
		index++;
	return index;
}

static void include(struct arena *arena, struct kexprs *kexprs, const struct kexpr *kexpr)
{
	if (find(*kexprs, kexpr) == kexprs->count)
		LIST_PUSH(arena, *kexprs, kexpr);
}

/* What the kernel maximizes. On a synthetic event one field serves the sum, minimum and maximum. */
static const struct kexpr *encoded(const struct counting *counting,
				   const struct partial_agg *partial_agg)
{
	struct arena *arena = counting->rows->builder->arena;
	const struct kexpr *kexpr = partial_agg->kexpr,
			   *base = kexpr_constant(arena, partial_agg->base);

	if (counting->rows->triggers->producer && !counting->at_join && kexpr->op != KEXPR_CONSTANT)
		kexpr = kexpr_node(arena, KEXPR_FIELD, kexpr, NULL, 0);
	return partial_agg->reversed ? kexpr_subtract(arena, base, kexpr)
				     : kexpr_subtract(arena, kexpr, base);
}

bool agg_table_take(struct counting *counting, struct agg_table *agg_table,
		    const struct partial_agg *partial_agg)
{
	struct arena *arena = counting->rows->builder->arena;
	const struct kexpr *kexpr = partial_agg->kexpr;

	if (partial_agg->kind == PARTIAL_SUM) {
		bool split =
			!partial_agg->upper_sum && rule_two_sums(counting->rows->triggers, kexpr);
		const struct kexpr *first = split ? kexpr->left : kexpr;
		const struct kexpr *second = split ? kexpr->right : partial_agg->upper_sum;
		size_t count = agg_table->sums.count;

		if (count + (find(agg_table->sums, first) == count) +
			    (second && find(agg_table->sums, second) == count) >
		    TRIGGER_SUMS)
			return false;
		include(arena, &agg_table->sums, first);
		if (second)
			include(arena, &agg_table->sums, second);
	} else if (partial_agg->kind != PARTIAL_COUNT) {
		/* A trigger can save once, and does it for its first maximum. */
		if (partial_agg->kind == PARTIAL_ARG_MAXIMUM
			    ? agg_table->arg_maximum != NULL
			    : agg_table->maxima.count == MOST_MAXIMA)
			return false;
		if (partial_agg->kind == PARTIAL_ARG_MAXIMUM)
			agg_table->arg_maximum = partial_agg;
		include(arena, &agg_table->maxima, encoded(counting, partial_agg));
	}
	LIST_PUSH(arena, agg_table->partial_aggs, partial_agg);
	return true;
}

/* A key of the trigger, and the atoms that lie in it. */
struct slot {
	const struct kexpr *kexpr;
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
	struct event_triggers *triggers;
	const struct agg_table *agg_table;
	struct hist_trigger *hist;
	const struct expr **columns; /* by atom, over an entry's row */
	const struct expr **saved;   /* the same, for what a witness saves */
	const struct expr *saved_time;
	size_t hitcount; /* its column; the sums and the maxima follow */
};

static const struct expr *entry_column(const struct former *former, size_t column,
				       const struct kexpr *kexpr)
{
	return expr_column(former->arena, column,
			   !kexpr || kexpr_is_number(kexpr) ? TYPE_UNSIGNED : kexpr->leaf->type);
}

static unsigned bits_of(const struct kexpr *kexpr)
{
	uint64_t span = kexpr_span(kexpr);

	if (!kexpr_is_number(kexpr) || kexpr->holds_field || span > UINT64_C(1) << 62)
		return 64;
	return span > 1 ? scalar_log2(span - 1) + 1 : 1;
}

/* The kernel's maximum is not atomic, so no two CPUs, and no interrupt, may share an entry. */
static bool needs_contexts(const struct former *former, struct kexprs keys)
{
	if (!former->agg_table->maxima.count || former->agg_table->is_one_context)
		return false;
	if (former->counting->at_join)
		return !former->triggers->keys_are_private;
	LIST_EACH(key, keys) {
		const struct leaf *leaf = (*key)->leaf;

		if (leaf && leaf->table == former->triggers->table &&
		    event_is_task_only(leaf->event) &&
		    (leaf->reading == READ_CPU ||
		     (leaf_is_common(leaf, "common_pid") && leaf->never_idle)))
			return false;
	}
	return true;
}

/* Lays narrow keys side by side until a trigger can hold them all. */
static size_t pack(struct former *former, struct kexprs keys, struct slot *slots,
		   struct part *parts)
{
	size_t count = 0;

	for (size_t i = 0; i < keys.count; i++) {
		const struct kexpr *key = keys.items[i];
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
			slot->kexpr = kexpr_add(former->arena, slot->kexpr,
						kexpr_shift_left(former->arena, key, part.shift));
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
	const struct expr *value = entry_column(former, part->slot, slot->kexpr);

	if (slot->bits == part->bits)
		return value;
	value = decode_with(arena, OP_SHIFT_RIGHT, decode_with(arena, OP_ADD, value, slot->offset),
			    part->shift);
	value = decode_with(arena, OP_BIT_AND, value, (UINT64_C(1) << part->bits) - 1);
	return decode_with(arena, OP_ADD, value, part->low);
}

/* Numbers first, and the lane among them: text is read back most surely at the end. */
static struct kexprs wanted_keys(struct former *former)
{
	const struct kexprs *stored_values = &former->counting->encoder.stored_values;
	struct kexprs numbers = { 0 }, texts = { 0 };

	for (size_t i = 0; i < stored_values->count; i++) {
		if (!former->agg_table->keyed[i])
			continue;
		if (kexpr_is_number(stored_values->items[i]))
			LIST_PUSH(former->arena, numbers, stored_values->items[i]);
		else
			LIST_PUSH(former->arena, texts, stored_values->items[i]);
	}
	/* With no key at all, one entry for each CPU spares them from contending for it. */
	if (needs_contexts(former, numbers))
		include(former->arena, &numbers,
			triggers_context_key(former->triggers,
					     numbers.count + texts.count >= TRIGGER_KEYS));
	else if (!numbers.count && !texts.count && !former->counting->at_join)
		LIST_PUSH(former->arena, numbers,
			  lower_common(&former->builder->lowering, former->triggers->table,
				       READ_CPU, NULL));
	LIST_EACH(text, texts)
		LIST_PUSH(former->arena, numbers, *text);
	return numbers;
}

static void add_own_keys(struct former *former, struct kexprs keys)
{
	const struct kexprs *stored_values = &former->counting->encoder.stored_values;
	struct slot *slots = NEW_ARRAY(former->arena, struct slot, keys.count);
	struct part *parts = NEW_ARRAY(former->arena, struct part, keys.count);
	size_t count = pack(former, keys, slots, parts);

	if (count > TRIGGER_KEYS)
		refuse(&former->builder->lowering, former->counting->target->span,
		       "a trigger holds three keys of 64 bits, or two beside a minimum or maximum");
	for (size_t i = 0; i < count; i++)
		hist_add_key(former->triggers, former->hist, slots[i].kexpr);
	for (size_t i = 0; i < keys.count; i++) {
		size_t stored = find(*stored_values, keys.items[i]);

		if (stored < stored_values->count)
			former->columns[stored] =
				unpacked(former, &slots[parts[i].slot], &parts[i]);
	}
}

/* The start is looked up by as many bytes as its key has, so more keys may follow the join's. */
static void extend_join_keys(struct former *former, struct kexprs wanted)
{
	const struct kexprs *stored_values = &former->counting->encoder.stored_values;
	struct kexprs keys = former->triggers->keys;

	keys.capacity = keys.count;
	LIST_EACH(key, wanted) {
		size_t stored = find(*stored_values, *key), column = find(keys, *key);

		if (column == keys.count) {
			if (stored < stored_values->count &&
			    !kexpr_is_bounded(former->builder, *key))
				refuse(&former->builder->lowering, NO_SPAN,
				       "the groups are too many to keep for each key of the join");
			LIST_PUSH(former->arena, keys, *key);
			hist_add_key(former->triggers, former->hist, *key);
		}
		if (stored < stored_values->count)
			former->columns[stored] = entry_column(former, column, *key);
	}
}

static void add_sums(struct former *former)
{
	LIST_EACH(kexpr, former->agg_table->sums) {
		struct operand operand =
			hist_operand(former->triggers, former->hist, *kexpr).operand;
		struct cell cell = { CELL_NUMBER,
				     operand.kind == OPERAND_FIELD ? operand.name : NULL, 0 };

		if (operand.modifier)
			refuse(&former->builder->lowering, NO_SPAN, "a trigger cannot sum buckets");
		LIST_PUSH(former->arena, former->hist->trigger.sums, operand);
		LIST_PUSH(former->arena, former->hist->table.sums, cell);
	}
}

static const struct expr *save(struct former *former, struct action *action,
			       const struct kexpr *kexpr)
{
	const struct field *field = triggers_field(former->triggers, kexpr);
	struct table *table = &former->hist->table;
	size_t column = former->hitcount + 1 + table->sums.count + table->maxima, index = 0;
	struct cell cell = { CELL_NUMBER, NULL, 0 };

	if (!field || field->layout == LAYOUT_ARRAY || strlen(field->name) < 2) {
		refuse(&former->builder->lowering, NO_SPAN,
		       "a maximum can only save fields beside it");
		return entry_column(former, column, kexpr);
	}
	while (index < table->saved.count &&
	       strcmp(table->saved.items[index].label, field->name) != 0)
		index++;
	if (index == table->saved.count) {
		if (!kexpr_is_number(kexpr))
			cell = (struct cell){ CELL_TEXT, NULL, kexpr_longest_text(kexpr) };
		cell.label = field->name;
		LIST_PUSH(former->arena, table->saved, cell);
		LIST_PUSH(former->arena, action->parameters,
			  (struct operand){ .kind = OPERAND_FIELD, .name = field->name });
	}
	return entry_column(former, column + index, kexpr);
}

static void add_saving(struct former *former, struct action *action)
{
	const struct kexprs *stored_values = &former->counting->encoder.stored_values;
	struct lowering *lowering = &former->builder->lowering;
	bool *used = NEW_ARRAY(former->arena, bool, stored_values->count + 1);

	action->kind = ACTION_SAVE;
	if (!former->agg_table->arg_maximum) {
		save(former, action,
		     lower_common(lowering, former->triggers->table, READ_FIELD, "common_pid"));
		return;
	}
	former->saved_time = save(former, action,
				  lower_common(lowering, former->triggers->table, READ_TIME, NULL));
	expr_mark_columns(former->agg_table->arg_maximum->value, used);
	for (int numbers = 1; numbers >= 0; numbers--)
		for (size_t i = 0; i < stored_values->count; i++)
			if (used[i] && kexpr_is_number(stored_values->items[i]) == numbers)
				former->saved[i] = save(former, action, stored_values->items[i]);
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

static bool is_reversed(const struct kexpr *kexpr)
{
	while (kexpr->right && kexpr->left->right)
		kexpr = kexpr->left;
	return kexpr->op == KEXPR_SUBTRACT && kexpr->left->op == KEXPR_CONSTANT;
}

static void add_maxima(struct former *former)
{
	const struct agg_table *agg_table = former->agg_table;
	size_t saver =
		agg_table->arg_maximum
			? find(agg_table->maxima, encoded(former->counting, agg_table->arg_maximum))
			: 0;

	former->hist->table.maxima = agg_table->maxima.count;
	for (size_t i = 0; i < agg_table->maxima.count; i++) {
		const struct kexpr *kexpr = agg_table->maxima.items[i];
		struct action *action = NEW(former->arena, struct action);

		struct held held =
			hist_define(former->triggers, former->hist,
				    i == saver ? kexpr : kexpr_unsigned(former->arena, kexpr),
				    is_reversed(kexpr) ? "least" : "most");

		action->handler = ON_MAX;
		action->subject = held.operand.name;
		if (i == saver)
			add_saving(former, action);
		else
			add_idle_action(former, action, held);
		LIST_PUSH(former->arena, former->hist->trigger.actions, action);
	}
}

static const struct expr *sum_column(const struct former *former, const struct kexpr *kexpr)
{
	return entry_column(former, former->hitcount + 1 + find(former->agg_table->sums, kexpr),
			    NULL);
}

static const struct expr *decoded_sum(const struct former *former, const struct kexpr *kexpr)
{
	if (find(former->agg_table->sums, kexpr) < former->agg_table->sums.count)
		return sum_column(former, kexpr);
	return expr_new(former->arena, kexpr->op == KEXPR_ADD ? OP_ADD : OP_SUBTRACT, TYPE_UNSIGNED,
			sum_column(former, kexpr->left), sum_column(former, kexpr->right));
}

static const struct expr *decoded_maximum(const struct former *former,
					  const struct partial_agg *partial_agg)
{
	const struct agg_table *agg_table = former->agg_table;
	size_t index = find(agg_table->maxima, encoded(former->counting, partial_agg));
	const struct expr *most =
		entry_column(former, former->hitcount + 1 + agg_table->sums.count + index, NULL);

	if (!partial_agg->reversed)
		return decode_with(former->arena, OP_ADD, most, partial_agg->base);
	return expr_new(former->arena, OP_SUBTRACT, TYPE_UNSIGNED,
			decode_number(former->arena, partial_agg->base), most);
}

static const struct expr *times_count(struct arena *arena, const struct expr *value,
				      const struct contribution *part)
{
	return expr_new(arena, OP_MULTIPLY, value->type, value, part->count);
}

static const struct expr *upper_total(const struct former *former,
				      const struct partial_agg *partial_agg,
				      const struct contribution *part)
{
	struct arena *arena = former->arena;
	uint64_t bias = can_be_negative(partial_agg->kexpr, partial_agg->type) ? SIGN_BIT >> 32 : 0;

	if (partial_agg->upper_key)
		return times_count(arena,
				   expr_substitute(arena, partial_agg->upper_key, former->columns),
				   part);
	if (!partial_agg->upper_sum)
		return NULL;
	return expr_new(arena, OP_SUBTRACT, TYPE_SIGNED, sum_column(former, partial_agg->upper_sum),
			times_count(arena, decode_number(arena, bias), part));
}

static struct contribution contribution_of(const struct former *former,
					   const struct partial_agg *partial_agg)
{
	struct arena *arena = former->arena;
	struct contribution part = { .aggregate = partial_agg->aggregate,
				     .count = entry_column(former, former->hitcount, NULL) };

	if (partial_agg->kind == PARTIAL_COUNT) {
		part.value = expr_substitute(arena, partial_agg->value, former->columns);
		if (partial_agg->multiplies) {
			part.high = times_count(arena,
						expr_new(arena, OP_SHIFT_RIGHT, part.value->type,
							 part.value, decode_number(arena, 32)),
						&part);
			part.value = times_count(arena, part.value, &part);
		}
	} else if (partial_agg->kind == PARTIAL_SUM) {
		part.value = decode_as(arena, decoded_sum(former, partial_agg->kexpr),
				       partial_agg->type);
		part.high = upper_total(former, partial_agg, &part);
	} else {
		part.value =
			decode_as(arena, decoded_maximum(former, partial_agg), partial_agg->type);
	}
	if (partial_agg->kind == PARTIAL_ARG_MAXIMUM) {
		part.by = part.value;
		part.value = expr_substitute(arena, partial_agg->value, former->saved);
		part.time = former->saved_time;
	}
	return part;
}

static const struct partial *partial_of(const struct former *former)
{
	struct arena *arena = former->arena;
	const struct node *target = former->counting->target;
	const struct expr *group =
		expr_substitute(arena, former->agg_table->group, former->columns);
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
	LIST_EACH(partial_agg, former->agg_table->partial_aggs)
		LIST_PUSH(arena, partial->contributions, contribution_of(former, *partial_agg));
	return partial;
}

static bool keys_fit(struct former *former)
{
	struct kexprs keys = wanted_keys(former);

	return pack(former, keys, NEW_ARRAY(former->arena, struct slot, keys.count),
		    NEW_ARRAY(former->arena, struct part, keys.count)) <= TRIGGER_KEYS;
}

/* Where the keys leave no room for the lane, a small machine can have a trigger for each. */
static void build_each_context(struct counting *counting, const struct agg_table *agg_table)
{
	const struct event_triggers *triggers = counting->rows->triggers;
	struct lowering *lowering = &triggers->builder->lowering;
	struct arena *arena = lowering->arena;
	const struct kexpr *cpu = lower_common(lowering, triggers->table, READ_CPU, NULL);
	const struct kexpr *flags =
		lower_common(lowering, triggers->table, READ_FIELD, "common_flags");
	const struct kpred *hard = kpred_bits(arena, flags, HARD_INTERRUPT_FLAGS);
	const struct kpred *any = kpred_bits(arena, flags, INTERRUPT_FLAGS);
	const struct kpred *levels[] = { kpred_not(arena, any),
					 kpred_and(arena, any, kpred_not(arena, hard)), hard };
	bool task_only = event_is_task_only(triggers->event);
	struct agg_table context = *agg_table;

	context.is_one_context = true;
	for (unsigned number = 0; number < lowering->cpus; number++) {
		for (size_t i = 0; i < (task_only ? 1 : ARRAY_SIZE(levels)); i++) {
			context.when = kpred_and(arena, agg_table->when,
						 kpred_between(arena, cpu, number, number));
			context.when =
				kpred_and(arena, context.when, task_only ? &kpred_true : levels[i]);
			agg_table_build(counting, &context);
		}
	}
}

void agg_table_build(struct counting *counting, const struct agg_table *agg_table)
{
	struct rows *rows = counting->rows;
	struct arena *arena = rows->builder->arena;
	size_t stored_values = counting->encoder.stored_values.count + 1;
	struct former former = { .counting = counting,
				 .builder = rows->builder,
				 .arena = arena,
				 .triggers = rows->triggers,
				 .agg_table = agg_table,
				 .columns = NEW_ARRAY(arena, const struct expr *, stored_values),
				 .saved = NEW_ARRAY(arena, const struct expr *, stored_values) };

	if (!counting->at_join && agg_table->maxima.count && !agg_table->is_one_context &&
	    rows->builder->engine == ENGINE_KERNEL && rows->builder->lowering.cpus &&
	    rows->builder->lowering.cpus <= MOST_CONTEXT_CPUS && !keys_fit(&former)) {
		build_each_context(counting, agg_table);
		return;
	}
	if (counting->at_join) {
		former.hist = triggers_last(former.triggers);
		extend_join_keys(&former, wanted_keys(&former));
	} else {
		former.hist = triggers_add_hist(
			former.triggers,
			kpred_and(arena, kpred_and(arena, former.triggers->on, rows->pending),
				  agg_table->when),
			NULL);
		add_own_keys(&former, wanted_keys(&former));
	}
	former.hist->table.purpose = "groups";
	former.hitcount = former.hist->trigger.keys.count;
	add_sums(&former);
	add_maxima(&former);
	if (!rows->builder->lowering.refusal)
		former.hist->table.partial = partial_of(&former);
}
