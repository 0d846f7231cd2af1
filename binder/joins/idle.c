/*
 * binder/joins/idle.c - task ids as keys, where each CPU's idle task is a task of its own.
 *
 * A pair tells idle tasks apart by the CPU of each row's last event. Where a key comes from an
 * earlier event, which may have happened elsewhere, that event's CPU becomes a key in its place.
 */
#include "binder/joins/spans.h"
#include "binder/joins/times.h"
#include "catalog/traits.h"

/* The expression that a task id was made from without a change of its value. */
static const struct bound_expr *plain(const struct binder *b, const struct bound_expr *x)
{
	const struct slot *slot;

	if (x->expr.op == OP_CAST && x->expr.is_task)
		return plain(b, bound_arg(x, 0));
	if (x->expr.op != OP_COLUMN)
		return x;
	slot = &b->slots.items[x->expr.column];
	if (slot->maker->node.kind != NODE_PROJECT)
		return x;
	return plain(b, bound_of(slot->maker->node.projections.items[slot->index]));
}

/* The scans that `x` really reads. Its own `scans` are all those of the table that it is from. */
static uint64_t scans_read(const struct binder *b, const struct bound_expr *x)
{
	uint64_t scans = 0;

	x = plain(b, x);
	if (x->expr.op == OP_COLUMN)
		return b->slots.items[x->expr.column].maker->scans;
	for (size_t i = 0; i < x->expr.args.count; i++)
		scans |= scans_read(b, bound_arg(x, i));
	return scans;
}

/* The bit of the last scan that `key` reads; for a constant, of the last of `rows`. */
static uint64_t last_scan_of(struct binder *b, struct node *rows, const struct bound_expr *key)
{
	uint64_t scans = scans_read(b, key);

	bind_spend(b, key->expr.span, key->size);
	return UINT64_C(1) << (63 - __builtin_clzll(scans ? scans : bound_node_of(rows)->scans));
}

static bool is_cpu_of(const struct binder *b, const struct bound_expr *x, uint64_t scans)
{
	const struct scan_column *source = bound_source(b, x);

	return source && source->reading == READ_CPU && scans_read(b, x) == scans;
}

static bool is_of_single_events(const struct node *rows)
{
	if (rows->kind == NODE_PAIR || rows->kind == NODE_SPAN_JOIN)
		return false;
	if (rows->kind == NODE_UNION && !is_of_single_events(rows->second))
		return false;
	return !rows->input || is_of_single_events(rows->input);
}

/* Whether, in a row where `key` is 0, its event happened on the same CPU as the last one. */
static bool is_on_last_cpu(struct binder *b, struct node *rows, const struct bound_expr *key)
{
	uint64_t home = last_scan_of(b, rows, key), ends;
	const struct pair *pair;

	while (rows->input && rows->kind != NODE_SPAN_JOIN && rows->kind != NODE_UNION)
		rows = rows->input;
	if (rows->kind != NODE_PAIR)
		return is_of_single_events(rows);
	pair = &rows->pair;
	ends = bound_node_of(pair->end.input)->scans;
	if (home & ends)
		return is_on_last_cpu(b, pair->end.input, key);
	for (size_t i = 0; i < pair->start.keys.count; i++) {
		const struct bound_expr *start = bound_of(pair->start.keys.items[i]);
		const struct bound_expr *end = bound_of(pair->end.keys.items[i]);

		bind_spend(b, key->expr.span, 1);
		if (is_cpu_of(b, start, home) && is_cpu_of(b, end, ends))
			return true;
		if ((start->expr.is_task || end->expr.is_task) &&
		    bound_same(b, plain(b, start), plain(b, key)))
			return is_on_last_cpu(b, pair->end.input, end);
	}
	return false;
}

/* The slot of the UNION ALL's column that `key` is, or NULL. */
static const struct slot *union_slot(const struct binder *b, const struct bound_expr *key)
{
	const struct bound_expr *id = plain(b, key);
	const struct slot *slot =
		id->expr.op == OP_COLUMN ? &b->slots.items[id->expr.column] : NULL;

	return slot && slot->maker->node.kind == NODE_UNION ? slot : NULL;
}

static bool is_never_idle(const struct binder *b, const struct bound_expr *key)
{
	const struct bound_expr *id = plain(b, key);
	const struct scan_column *source = bound_source(b, id);
	const struct slot *slot = union_slot(b, key);

	if (slot)
		return is_never_idle(b, union_source(&slot->maker->node, 0, slot->index)) &&
		       is_never_idle(b, union_source(&slot->maker->node, 1, slot->index));
	return source && id->expr.is_task &&
	       field_has_trait(b->slots.items[id->expr.column].maker->node.scan.event,
			       source->field, TRAIT_NEVER_IDLE);
}

static const struct expr *idle_cpu(struct binder *b, struct node *rows,
				   const struct bound_expr *key);

static const struct expr *idle_cpu_of_union(struct binder *b, struct bound_node *both, size_t index)
{
	const struct node *arms[] = { both->node.input, both->node.second };
	const struct bound_expr *cpus[2];

	for (size_t i = 0; i < ARRAY_SIZE(arms); i++)
		cpus[i] =
			bound_of(idle_cpu(b, arms[i]->input, union_source(&both->node, i, index)));
	return &union_extend(b, both, cpus)->expr;
}

/* The CPU of the key's event where the key is 0, and 0 elsewhere. */
static const struct expr *idle_cpu(struct binder *b, struct node *rows,
				   const struct bound_expr *key)
{
	const struct scan_column cpu = { .reading = READ_CPU, .type = TYPE_UNSIGNED };
	struct span span = key->expr.span;
	const struct bound_expr *zero = bound_integer(b, span, 0);
	uint64_t home = last_scan_of(b, rows, key);
	const struct slot *in_union = union_slot(b, key);
	struct bound_expr *choice;

	while (rows->kind != NODE_SCAN) {
		if (rows->kind == NODE_DISTINCT)
			bind_fail(b, span, "Join first, and use DISTINCT on the pairs.",
				  "an idle task pairs only on its own CPU, which DISTINCT leaves "
				  "out");
		if (in_union && rows == &in_union->maker->node)
			return idle_cpu_of_union(b, in_union->maker, in_union->index);
		if (rows->kind == NODE_UNION)
			bind_fail(b, span, "Add 0 to the id to join on the plain number.",
				  "an idle task pairs only on its own CPU, which UNION ALL leaves "
				  "out");
		if (rows->second && (home & bound_node_of(rows->second)->scans))
			rows = rows->second;
		else if (rows->kind != NODE_PAIR)
			rows = rows->input;
		else if (home & bound_node_of(rows->pair.end.input)->scans)
			rows = rows->pair.end.input;
		else
			rows = rows->pair.start.input;
	}
	choice = bound_new(b, span, OP_CASE, TYPE_UNSIGNED,
			   bound_new(b, span, OP_EQUAL, TYPE_SIGNED, key, zero),
			   scan_read(b, bound_node_of(rows), cpu));
	bound_append(b, choice, zero);
	return &choice->expr;
}

static void add_cpu_key(struct binder *b, struct node *rows, struct exprs *keys, size_t index)
{
	const struct expr *key = keys->items[index];
	struct bound_expr *number = bound_copy(b, key->span, bound_of(key));

	number->expr.is_task = false;
	keys->items[index] = &number->expr;
	LIST_PUSH(b->arena, *keys, idle_cpu(b, rows, bound_of(key)));
}

static bool may_be_idle(const struct binder *b, const struct bound_expr *x,
			const struct bound_expr *y)
{
	return (x->expr.is_task || y->expr.is_task) && !is_never_idle(b, x) && !is_never_idle(b, y);
}

void separate_idle_lookups(struct binder *b, struct node *join)
{
	struct exprs *keys = join->span_join.keys;

	for (size_t i = 0, count = keys[0].count; i < count; i++) {
		if (!may_be_idle(b, bound_of(keys[0].items[i]), bound_of(keys[1].items[i])))
			continue;
		add_cpu_key(b, join->input, &keys[0], i);
		add_cpu_key(b, join->second, &keys[1], i);
	}
}

void separate_idle_keys(struct binder *b, struct pair *pair, struct exprs *start_keys,
			struct side *other)
{
	for (size_t i = 0, count = start_keys->count; i < count; i++) {
		const struct bound_expr *x = bound_of(start_keys->items[i]),
					*y = bound_of(other->keys.items[i]);

		if (!may_be_idle(b, x, y) ||
		    (is_on_last_cpu(b, pair->start.input, x) && is_on_last_cpu(b, other->input, y)))
			continue;
		add_cpu_key(b, pair->start.input, start_keys, i);
		add_cpu_key(b, other->input, &other->keys, i);
		pair->keys_hold_cpus = true;
	}
}
