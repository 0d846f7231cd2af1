/*
 * codegen/aggregate/table_keys.c - fits a table's keys into the three that a trigger has.
 *
 *     SELECT prev_prio, next_prio, prev_pid, next_pid, count(*)
 *     FROM sched_switch GROUP BY 1, 2, 3, 4
 *
 *     sched_switch  hist:keys=prev_prio+next_prio*4294967296,prev_pid,next_pid
 *
 * Two values of 32 bits share the first key, and the reader takes them apart again.
 */
#include "codegen/aggregate/table_build.h"
#include "codegen/join/halves.h"
#include "codegen/rules/rules.h"
#include "planner/scalar.h"

/* A key of the trigger, which may hold several raw columns. */
struct slot {
	const struct kexpr *kexpr;
	unsigned bits;		  /* 64 where nothing else fits in */
	uint64_t offset;	  /* added to the key, it makes each part count from 0 */
	const struct expr *value; /* in an entry */
};

/* Where one raw column lies. */
struct part {
	size_t slot;
	unsigned shift, bits;
	uint64_t low;
};

static unsigned bits_of(const struct kexpr *kexpr)
{
	uint64_t span = kexpr_span(kexpr);

	if (!kexpr_is_number(kexpr) || kexpr->holds_field || span > UINT64_C(1) << 62)
		return 64;
	return span > 1 ? scalar_log2(span - 1) + 1 : 1;
}

/* The kernel's maximum is not atomic, so no two CPUs, and no interrupt, may share an entry. */
static bool needs_contexts(const struct table_build *build, struct kexprs keys)
{
	if (!build->agg_table->maxima.count || build->agg_table->is_one_context)
		return false;
	if (build->aggregation->at_join)
		return !build->triggers->join.keys_are_private;
	LIST_EACH(key, keys) {
		const struct leaf *leaf = (*key)->leaf;

		if (leaf && leaf->table == build->triggers->table &&
		    event_is_task_only(leaf->event) &&
		    (leaf->reading == READ_CPU ||
		     (leaf_is_common(leaf, "common_pid") && leaf->never_idle)))
			return false;
	}
	return true;
}

/* Lays narrow keys side by side until a trigger can hold them all. */
static size_t pack(struct table_build *build, struct kexprs keys, struct slot *slots,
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
			slots[count++] = (struct slot){ key, part.bits, -part.low, NULL };
		} else {
			struct slot *slot = &slots[part.slot];

			part.shift = slot->bits;
			slot->kexpr = kexpr_add(build->arena, slot->kexpr,
						kexpr_shift_left(build->arena, key, part.shift));
			slot->offset -= part.low << part.shift;
			slot->bits += part.bits;
		}
		parts[i] = part;
	}
	return count;
}

/* Returns the key's value in an entry. The reader restores a sign that the trigger may lose. */
static const struct expr *add_key(struct table_build *build, const struct kexpr *kexpr)
{
	const struct expr *value = entry_column(build, build->hist->trigger.keys.count, kexpr);
	struct expr *extended;

	if (rule_comm_key(build->triggers, kexpr, build->aggregation->raw.kexprs)) {
		hist_add_common_comm(build->triggers, build->hist, kexpr);
		return value;
	}
	if (!kexpr_fits(kexpr, INT32_MIN, INT32_MAX) ||
	    !triggers_cut_field(build->triggers, kexpr)) {
		hist_add_key(build->triggers, build->hist, kexpr);
		return value;
	}
	hist_add_key(build->triggers, build->hist, kexpr_as_read(build->arena, kexpr));
	extended = expr_new(build->arena, OP_CAST, TYPE_SIGNED, value, NULL);
	extended->size = sizeof(int32_t);
	return decode_as(build->arena, extended, TYPE_UNSIGNED);
}

static const struct expr *unpacked(const struct table_build *build, const struct slot *slot,
				   const struct part *part)
{
	struct arena *arena = build->arena;
	const struct expr *value = slot->value;

	if (slot->bits == part->bits)
		return value;
	value = decode_with(arena, OP_SHIFT_RIGHT, decode_with(arena, OP_ADD, value, slot->offset),
			    part->shift);
	value = decode_with(arena, OP_BIT_AND, value, (UINT64_C(1) << part->bits) - 1);
	return decode_with(arena, OP_ADD, value, part->low);
}

/* Numbers and the context first: the hist file's lines are least ambiguous with text last. */
static struct kexprs wanted_keys(struct table_build *build)
{
	const struct kexprs *raw_kexprs = &build->aggregation->raw.kexprs;
	struct kexprs numbers = { 0 }, texts = { 0 };

	for (size_t i = 0; i < raw_kexprs->count; i++) {
		if (!build->agg_table->keyed[i])
			continue;
		if (kexpr_is_number(raw_kexprs->items[i]))
			LIST_PUSH(build->arena, numbers, raw_kexprs->items[i]);
		else
			LIST_PUSH(build->arena, texts, raw_kexprs->items[i]);
	}
	/* With no key at all, one entry for each CPU spares them from contending for it. */
	if (needs_contexts(build, numbers))
		kexprs_include(build->arena, &numbers,
			       triggers_context_key(build->triggers,
						    numbers.count + texts.count >= TRIGGER_KEYS));
	else if (!numbers.count && !texts.count && !build->aggregation->at_join)
		LIST_PUSH(build->arena, numbers,
			  lower_common(&build->builder->lowering, build->triggers->table, READ_CPU,
				       NULL));
	LIST_EACH(text, texts)
		LIST_PUSH(build->arena, numbers, *text);
	return numbers;
}

static void add_own_keys(struct table_build *build, struct kexprs keys)
{
	const struct kexprs *raw_kexprs = &build->aggregation->raw.kexprs;
	struct slot *slots = NEW_ARRAY(build->arena, struct slot, keys.count);
	struct part *parts = NEW_ARRAY(build->arena, struct part, keys.count);
	size_t count = pack(build, keys, slots, parts);

	if (count > TRIGGER_KEYS)
		refuse(&build->builder->lowering, build->aggregation->target->span,
		       "a trigger holds three keys of 64 bits, or two beside a minimum or maximum");
	for (size_t i = 0; i < count; i++)
		slots[i].value = add_key(build, slots[i].kexpr);
	for (size_t i = 0; i < keys.count; i++) {
		size_t raw = kexprs_find(*raw_kexprs, keys.items[i]);

		if (raw < raw_kexprs->count)
			build->columns[raw] = unpacked(build, &slots[parts[i].slot], &parts[i]);
	}
}

/* The value in an entry of the join's key number `index`. */
static const struct expr *join_key(const struct table_build *build, size_t index)
{
	struct arena *arena = build->arena;
	const struct expr *both = entry_column(build, 0, NULL);

	if (!build->hist->has_packed_key)
		return entry_column(build, index, build->triggers->join.keys.items[index]);
	if (!index)
		return decode_with(arena, OP_BIT_AND, both, (1 << PACKED_LOW_BITS) - 1);
	return decode_as(arena,
			 expr_new(arena, OP_SHIFT_RIGHT, TYPE_SIGNED,
				  decode_as(arena, both, TYPE_SIGNED),
				  decode_number(arena, PACKED_LOW_BITS)),
			 TYPE_UNSIGNED);
}

/* The start is looked up by as many bytes as its key has, so more keys may follow the join's. */
static void extend_join_keys(struct table_build *build, struct kexprs wanted)
{
	const struct kexprs *raw_kexprs = &build->aggregation->raw.kexprs;
	struct kexprs keys = build->triggers->join.keys;

	LIST_EACH(key, wanted) {
		size_t raw = kexprs_find(*raw_kexprs, *key), index = kexprs_find(keys, *key);
		const struct expr *value;

		if (index < keys.count) {
			value = join_key(build, index);
		} else {
			if (raw < raw_kexprs->count && !kexpr_is_bounded(build->builder, *key))
				refuse(&build->builder->lowering, NO_SPAN,
				       "the groups are too many to keep for each key of the join");
			value = add_key(build, *key);
		}
		if (raw < raw_kexprs->count)
			build->columns[raw] = value;
	}
}

bool table_keys_fit(struct table_build *build)
{
	struct kexprs keys = wanted_keys(build);

	return pack(build, keys, NEW_ARRAY(build->arena, struct slot, keys.count),
		    NEW_ARRAY(build->arena, struct part, keys.count)) <= TRIGGER_KEYS;
}

void table_add_keys(struct table_build *build)
{
	if (build->aggregation->at_join)
		extend_join_keys(build, wanted_keys(build));
	else
		add_own_keys(build, wanted_keys(build));
}
