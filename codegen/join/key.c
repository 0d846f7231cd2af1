/*
 * codegen/join/key.c - the kernel pairs by the bytes of keys, and SQL by their values.
 *
 * So NULL keys are filtered out, signs and sizes are made alike, and idle tasks, which all have
 * pid 0, are told apart by their CPU:
 *
 *     SELECT count(*) FROM sched_switch a JOIN sched_switch b ON a.prev_pid = b.next_pid
 *
 *     sched_switch  hist:keys=0/prev_pid*common_cpu+prev_pid:pid_1=common_pid
 *     sched_switch  hist:keys=0/next_pid*common_cpu+next_pid:used_2=$pid_1+0
 */
#include "codegen/join/key.h"

#include <string.h>

#include "codegen/join/halves.h"
#include "codegen/rules/rules.h"

enum {
	FEW_VALUES = 4096
};

static bool is_small_by_nature(const struct leaf *leaf)
{
	const struct field *field = leaf->field;

	return field_has_trait(leaf->event, field, TRAIT_FEW_VALUES) ||
	       field->kind == KIND_SYSCALL || field->kind == KIND_ENUM ||
	       field->kind == KIND_DEVICE || field_is_frame(field);
}

bool kexpr_is_bounded(const struct builder *builder, const struct kexpr *kexpr)
{
	const struct leaf *leaf = kexpr_as_leaf(kexpr);
	/* Over days, tasks come and go without end. */
	bool is_brief = builder->options->mode != MODE_INTERVALS;

	if (!kexpr_is_number(kexpr))
		return is_brief && leaf->type == TYPE_TEXT &&
		       kexpr_longest_text(kexpr) < TEXT_KEY_BYTES;
	if (kexpr_span(kexpr) <= FEW_VALUES)
		return true;
	if (!leaf)
		return kexpr_is_bounded(builder, kexpr->left) &&
		       (!kexpr->right || kexpr->right->op == KEXPR_CONSTANT);
	if (leaf->is_task)
		return is_brief;
	return leaf->reading == READ_CPU || (leaf->field && is_small_by_nature(leaf));
}

static size_t table_of(const struct join_keys *keys, size_t side)
{
	if (side == SIDE_START)
		return keys->start_table;
	return side == SIDE_END ? keys->link->end : keys->link->unless;
}

static void require(struct join_keys *keys, size_t side, const struct kpred *kpred)
{
	keys->sides[side].condition =
		kpred_and(keys->builder->arena, keys->sides[side].condition, kpred);
}

static bool narrows_like(const struct expr *expr, const struct expr *like)
{
	return is_narrowing(expr) && expr->size == like->size && expr->type == like->type;
}

/* A NULL key pairs with nothing, so such rows are hidden. */
static const struct kexpr *lower_key(struct join_keys *keys, size_t side, const struct expr *expr)
{
	struct lowering *lowering = &keys->builder->lowering;
	struct variants variants = lower_value(lowering, expr);
	const struct kexpr *kexpr = NULL;

	LIST_EACH(variant, variants) {
		if (variant_is_null(variant))
			continue;
		if (kexpr || !variant->kexpr || expr->type == TYPE_STACK)
			refuse(lowering, expr->span,
			       "a join's key in the kernel must be a field or plain arithmetic");
		kexpr = variant->kexpr;
	}
	require(keys, side, variants_defined(lowering->arena, variants));
	return kexpr ? kexpr : kexpr_constant(lowering->arena, 0);
}

static void lower_sides(struct join_keys *keys, struct join_key *key)
{
	struct arena *arena = keys->builder->arena;
	bool all_narrow = true, some_huge = false;

	for (size_t side = 0; side < key->sides; side++)
		all_narrow &= narrows_like(key->exprs[side], key->exprs[0]);
	for (size_t side = 0; side < key->sides; side++) {
		const struct expr *expr = key->exprs[side];

		/* Shifting the upper bytes out takes one operator; a cast would take three. */
		if (all_narrow)
			key->kexprs[side] =
				kexpr_shift_left(arena, lower_key(keys, side, expr->args.items[0]),
						 64 - 8 * expr->size);
		else
			key->kexprs[side] = lower_key(keys, side, expr);
		some_huge |=
			!all_narrow && expr->type == TYPE_UNSIGNED && key->kexprs[side]->low < 0;
	}
	/* -1 and 2^64 - 1 have the same bits. */
	for (size_t side = 1; side < key->sides; side++)
		if (key->exprs[side]->type != key->exprs[0]->type && some_huge &&
		    key->kexprs[0]->low < 0)
			require(keys, side,
				kpred_not(arena, kpred_top_bit(arena, key->kexprs[side])));
}

static size_t text_key_bytes(const struct join_keys *keys, const struct kexpr *kexpr)
{
	const struct leaf *leaf = kexpr->leaf;

	if (leaf->reading != READ_FIELD || leaf->field->layout != LAYOUT_CHARS ||
	    keys->fallbacks[leaf->table].probed)
		return TEXT_KEY_BYTES + 1;
	return (leaf->field->size + 7) & ~7U;
}

static size_t text_keys(const struct link *link)
{
	size_t count = 0;

	LIST_EACH(key, link->start_keys)
		count += (*key)->type == TYPE_TEXT;
	return count;
}

/* Keys are compared as bytes, padding and all. An event probe pads every string alike. */
static void match_text_sizes(struct join_keys *keys, const struct join_key *key)
{
	struct builder *builder = keys->builder;
	bool alike = true;

	for (size_t side = 0; side < key->sides; side++)
		if (kexpr_is_number(key->kexprs[side]))
			return;
	for (size_t side = 1; side < key->sides; side++)
		alike &= text_key_bytes(keys, key->kexprs[side]) ==
			 text_key_bytes(keys, key->kexprs[0]);
	/* Some kernels also compare what an array has after its text. */
	if (alike && text_key_bytes(keys, key->kexprs[0]) <= TEXT_KEY_BYTES) {
		/* A trigger holds only one of an event probe's strings. */
		if (text_keys(keys->link) > 1)
			builder_require(builder, FACT_TEXT_KEYS_END);
		else
			alike = fact_holds(&builder->catalog->facts, FACT_TEXT_KEYS_END);
	}
	for (size_t side = 0; side < key->sides && !alike; side++) {
		bool *probed = &keys->fallbacks[key->kexprs[side]->leaf->table].probed;

		if (text_key_bytes(keys, key->kexprs[side]) <= TEXT_KEY_BYTES)
			*probed = builder->restart = true;
	}
	if (!alike)
		refuse(&builder->lowering, key->exprs[0]->span, "the text keys differ in size");
}

static bool is_cpu(const struct join_keys *keys, const struct join_key *key, size_t side)
{
	const struct leaf *leaf = key->kexprs[side]->leaf;

	return leaf && leaf->reading == READ_CPU && leaf->table == table_of(keys, side);
}

/* Where triggers lose a field's sign, low halves are cheaper to compare than to extend. */
static bool compares_low_halves(const struct join_keys *keys, const struct join_key *key)
{
	bool has_sign = false;

	for (size_t side = 0; side < key->sides; side++) {
		const struct kexpr *kexpr = key->kexprs[side];

		if (!kexpr_is_number(kexpr) || !kexpr_fits(kexpr, INT32_MIN, INT32_MAX))
			return false;
		has_sign |= kexpr->leaf && !kexpr->leaf->is_task && kexpr->low < 0;
	}
	return has_sign && !fact_holds(&keys->builder->catalog->facts, FACT_WIDE_FIELDS);
}

static void add_key(struct join_keys *keys, const struct join_key *key)
{
	struct arena *arena = keys->builder->arena;
	bool shifts = compares_low_halves(keys, key);

	for (size_t side = 0; side < key->sides; side++)
		LIST_PUSH(arena, keys->sides[side].kexprs,
			  shifts ? kexpr_shift_left(arena, key->kexprs[side], HALF_BITS)
				 : key->kexprs[side]);
}

/*
 * All idle tasks have pid 0. The kernel makes 0/0 all ones, so 0/pid*cpu is minus the CPU for an
 * idle task and 0 for any other.
 */
static void separate_idle_tasks(struct join_keys *keys, struct join_key *key, bool has_cpu)
{
	struct builder *builder = keys->builder;
	struct arena *arena = builder->arena;
	struct join_key cpus = *key;
	bool all_tasks = true;

	if (!key->is_task || rule_no_idle(keys, key, has_cpu))
		return;
	for (size_t side = 0; side < key->sides; side++)
		all_tasks &= kexpr_is_task(key->kexprs[side]);
	for (size_t side = 0; side < key->sides; side++) {
		const struct kexpr *cpu =
			lower_common(&builder->lowering, table_of(keys, side), READ_CPU, NULL);
		const struct kexpr *idle = kexpr_node(arena, KEXPR_DIVIDE, kexpr_constant(arena, 0),
						      key->kexprs[side], 0);

		cpus.kexprs[side] = kexpr_node(arena, KEXPR_MULTIPLY, idle, cpu, 0);
		/* No task has a negative id, so one key can hold both. */
		if (all_tasks)
			key->kexprs[side] = kexpr_node(arena, KEXPR_ADD, cpus.kexprs[side],
						       key->kexprs[side], 0);
	}
	if (!all_tasks)
		add_key(keys, &cpus);
}

/* Whether only one CPU at a time can see an end with this key. */
static bool is_private(const struct join_keys *keys, const struct join_key *key)
{
	const struct leaf *leaf = key->kexprs[SIDE_END]->leaf;

	if (is_cpu(keys, key, SIDE_END) || leaf_is_common(leaf, "common_pid"))
		return true;
	return leaf_has_trait(leaf, TRAIT_SWITCHED_IN) || leaf_has_trait(leaf, TRAIT_SWITCHED_OUT);
}

static void check_bounded(struct join_keys *keys, const struct join_key *key)
{
	struct builder *builder = keys->builder;
	const struct kexpr *start = key->kexprs[SIDE_START];

	if (builder->engine != ENGINE_KERNEL && !kexpr_is_bounded(builder, start))
		refuse(&builder->lowering, key->exprs[SIDE_START]->span,
		       "the join's key%s%s could fill a kernel table, whose entries are never "
		       "freed",
		       start->leaf ? " " : "", start->leaf ? kexpr_hint(start) : "");
}

void join_keys_lower(struct join_keys *keys)
{
	const struct link *link = keys->link;
	const struct pipeline_table *tables = keys->builder->lowering.pipeline->tables.items;
	struct join_key *all =
		NEW_ARRAY(keys->builder->arena, struct join_key, link->start_keys.count);
	bool has_cpu = false, names_task_or_cpu = false;

	for (size_t i = 0; i < link->start_keys.count; i++) {
		struct join_key *key = &all[i];

		key->sides = link->unless ? SIDES : SIDE_UNLESS;
		key->is_task = link->key_is_task[i];
		key->exprs[SIDE_START] = link->start_keys.items[i];
		for (size_t side = SIDE_END; side < key->sides; side++)
			key->exprs[side] = tables[table_of(keys, side)].keys.items[i];
		lower_sides(keys, key);
		check_bounded(keys, key);
		match_text_sizes(keys, key);
		has_cpu |= is_cpu(keys, key, SIDE_START) && is_cpu(keys, key, SIDE_END) &&
			   (!link->unless || is_cpu(keys, key, SIDE_UNLESS));
		keys->are_private |= is_private(keys, key);
		names_task_or_cpu |=
			is_cpu(keys, key, SIDE_END) || kexpr_is_task(key->kexprs[SIDE_END]);
	}
	if (!names_task_or_cpu && keys->builder->engine != ENGINE_KERNEL)
		refuse(&keys->builder->lowering, link->span,
		       "the join's key names no task or CPU, and triggers can pair wrongly when "
		       "two CPUs use one key at once");
	/* Text keys come last, where the hist file's lines are least ambiguous. */
	for (int numbers = 1; numbers >= 0; numbers--) {
		for (size_t i = 0; i < link->start_keys.count; i++) {
			struct join_key key = all[i];

			if (kexpr_is_number(key.kexprs[SIDE_START]) != numbers)
				continue;
			separate_idle_tasks(keys, &key, has_cpu);
			add_key(keys, &key);
		}
	}
}
