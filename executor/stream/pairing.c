/* Joins: each end takes the start that waits under its key. */
#include <utlist.h>

#include "executor/stream/open_spans.h"

/* How one side's rows are looked up. */
struct lookup {
	struct formulas keys;
	bool *is_task; /* for each key */
	struct value *key;
	uint64_t hash;
};

struct start;

/* The starts that one UNLESS event would discard, where that is not by the join's own key. */
struct unless_group {
	struct map_entry entry;
	struct start *starts;
};

struct start {
	struct map_entry entry;
	struct kept_row row;	     /* as wide as a pair, so that an end is simply added to it */
	struct kept_rows outer;	     /* of a call: those that it is inside, the innermost last */
	struct start *older, *newer; /* LEFT JOIN only */
	struct unless_group *unless_group;
	struct start *group_prev, *group_next;
};

struct pairing;

struct input {
	struct exec_node base;
	struct pairing *pairing;
	struct formula *condition, *frame;
	struct lookup lookup;
	struct integer_key {
		size_t offset; /* of its column, in bytes */
		enum type type;
		bool is_task;
	} integer_keys[MOST_INTEGER_KEYS]; /* where the pair is specialised */
};

struct pairing {
	struct input start, end, unless;
	const struct pair *pair;
	size_t start_width, end_width;
	struct map waiting;
	struct start *oldest;
	struct lookup
		*unless_lookup; /* over a start's row; NULL if UNLESS goes by the join's key */
	struct map unless_groups;
	struct kept_row keyless;
};

/*
 * False if the key holds a NULL. An idle task's CPU goes into the hash alone: a map compares whole
 * hashes, and those of one key differ for any two CPUs.
 */
static bool make_key(struct lookup *lookup, const struct value *row, const struct context *context)
{
	struct value *key = lookup->key;
	uint64_t hash = 0, cpu = 0;

	for (size_t i = 0; i < lookup->keys.count; i++) {
		key[i] = *formula_value(&lookup->keys.items[i], row);
		if (key[i].type == TYPE_NULL)
			return false;
		value_cut_text(&key[i]);
		if (lookup->is_task[i] && type_is_integer(key[i].type) && !key[i].bits)
			cpu = context->cpu;
		hash = hash_add(hash, &key[i]);
	}
	lookup->hash = hash + cpu * HASH_FACTOR;
	return true;
}

/* Makes the row's key, and finds its entry or NULL. False if the key holds a NULL. */
static ALWAYS_INLINE bool look_up(struct input *input, const struct map *map,
				  const struct value *row, struct map_entry **entry)
{
	struct lookup *lookup = &input->lookup;
	const struct value *value = formula_lone_integer(lookup->keys, row);

	if (value && (value->bits || !*lookup->is_task)) {
		lookup->key->type = value->type;
		lookup->key->bits = value->bits;
		lookup->hash = hash_mix(0, value->bits);
		*entry = map_find_integer(map, lookup->hash, value);
		return true;
	}
	if (!make_key(lookup, row, input->base.context))
		return false;
	*entry = map_find(map, lookup->hash, lookup->key);
	return true;
}

static ALWAYS_INLINE struct map_entry *find(struct input *input, const struct map *map,
					    const struct value *row)
{
	struct map_entry *entry;

	return formula_holds(input->condition, row) && look_up(input, map, row, &entry) ? entry
											: NULL;
}

static void leave_unless_group(struct pairing *pairing, struct start *start)
{
	DL_DELETE2(start->unless_group->starts, start, group_prev, group_next);
	if (!start->unless_group->starts)
		map_remove(&pairing->unless_groups, &start->unless_group->entry);
	start->unless_group = NULL;
}

static void leave_queue(struct pairing *pairing, struct start *start)
{
	DL_DELETE2(pairing->oldest, start, older, newer);
}

static inline void forget(struct pairing *pairing, struct start *start)
{
	if (start->unless_group)
		leave_unless_group(pairing, start);
	if (pairing->pair->keeps_unpaired)
		leave_queue(pairing, start);
	start->outer.count = 0;
	map_remove(&pairing->waiting, &start->entry);
}

static bool join_unless_group(struct pairing *pairing, struct start *start, const struct value *row)
{
	struct lookup *unless_lookup = pairing->unless_lookup;
	struct map_entry *entry;

	if (!make_key(unless_lookup, row, pairing->start.base.context))
		return true;
	entry = map_find(&pairing->unless_groups, unless_lookup->hash, unless_lookup->key);
	if (!entry)
		entry = map_add(&pairing->unless_groups, unless_lookup->hash, unless_lookup->key);
	if (!entry)
		return false;
	start->unless_group = (struct unless_group *)entry;
	DL_APPEND2(start->unless_group->starts, start, group_prev, group_next);
	return true;
}

static inline bool keep(const struct pairing *pairing, struct kept_row *kept,
			const struct value *row)
{
	size_t width = pairing->start_width;

	if (kept_row_set_plain(kept, row, width))
		return true;
	if (!kept_row_set_any(kept, row, width, pairing->start.base.node->width))
		return false;
	for (size_t i = 0; i < width; i++)
		value_cut_text(&kept->values[i]);
	/* The last column says that another start replaced this one, as only a LEFT JOIN shows. */
	kept->values[width + pairing->end_width] = value_integer(TYPE_SIGNED, false);
	return true;
}

static void yield_unpaired(struct pairing *pairing, struct value *row, bool replaced)
{
	struct value *end = row + pairing->start_width;

	for (size_t i = 0; i < pairing->end_width; i++)
		end[i] = VALUE_NULL;
	end[pairing->end_width] = value_integer(TYPE_SIGNED, replaced);
	exec_node_yield(&pairing->start.base, row);
}

static void replace(struct pairing *pairing, struct start *start)
{
	if (pairing->pair->replacing_loses)
		pairing->start.base.context->options.losses
			->events[pairing->pair->replaced_cause]++;
	if (pairing->pair->keeps_unpaired)
		yield_unpaired(pairing, start->row.values, true);
	forget(pairing, start);
}

static void swap_rows(struct kept_row *a, struct kept_row *b)
{
	struct kept_row other = *a;

	*a = *b;
	*b = other;
}

static bool nest(const struct pairing *pairing, struct start *start, const struct value *row)
{
	struct kept_rows *outer = &start->outer;

	if ((outer->count == outer->capacity && !kept_rows_grow(outer)) ||
	    !keep(pairing, &outer->items[outer->count], row))
		return false;
	swap_rows(&start->row, &outer->items[outer->count++]);
	return true;
}

/* Makes the call that `end` returns from the innermost. Those inside it had no return probe. */
static bool unwind_to(struct pairing *pairing, struct start *start, const struct value *end)
{
	uint64_t frame = formula_value(pairing->end.frame, end)->bits;
	struct kept_rows *outer = &start->outer;

	if (formula_value(pairing->start.frame, start->row.values)->bits == frame)
		return true;
	for (size_t i = outer->count; i--;) {
		if (formula_value(pairing->start.frame, outer->items[i].values)->bits != frame)
			continue;
		pairing->start.base.context->options.losses
			->events[pairing->pair->replaced_cause] += outer->count - i;
		swap_rows(&start->row, &outer->items[i]);
		outer->count = i;
		return true;
	}
	pairing->start.base.context->options.losses->events[pairing->pair->replaced_cause]++;
	return false;
}

/* A LEFT JOIN's start with a NULL in its key can never pair, so it is yielded at once. */
static bool pass_keyless(struct pairing *pairing, const struct value *row)
{
	if (!keep(pairing, &pairing->keyless, row))
		return false;
	yield_unpaired(pairing, pairing->keyless.values, false);
	return true;
}

static inline bool begin(struct pairing *pairing, const struct value *row)
{
	struct lookup *lookup = &pairing->start.lookup;
	struct map_entry *waiting;
	struct start *start;

	if (!look_up(&pairing->start, &pairing->waiting, row, &waiting))
		return !pairing->pair->keeps_unpaired || pass_keyless(pairing, row);
	if (waiting && pairing->pair->nests)
		return nest(pairing, (struct start *)waiting, row);
	if (waiting)
		replace(pairing, (struct start *)waiting);
	start = (struct start *)map_add(&pairing->waiting, lookup->hash, lookup->key);
	if (!start)
		return false;
	if (!keep(pairing, &start->row, row)) {
		map_remove(&pairing->waiting, &start->entry);
		return false;
	}
	if (pairing->pair->keeps_unpaired)
		DL_APPEND2(pairing->oldest, start, older, newer);
	return !pairing->unless_lookup || join_unless_group(pairing, start, row);
}

__attribute__((noinline)) static void push_start(struct exec_node *self, const struct value *row)
{
	struct pairing *pairing = (struct pairing *)self;

	if (formula_holds(pairing->start.condition, row) && !begin(pairing, row))
		context_no_memory(self->context);
}

__attribute__((noinline)) static void push_end(struct exec_node *self, const struct value *row)
{
	struct pairing *pairing = ((struct input *)self)->pairing;
	struct start *start = (struct start *)find(&pairing->end, &pairing->waiting, row);
	size_t width = pairing->end_width;
	struct value *end;

	if (!start || (pairing->end.frame && !unwind_to(pairing, start, row)))
		return;
	end = start->row.values + pairing->start_width;
	for (size_t i = 0; i < width; i++) {
		end[i] = row[i];
		value_cut_text(&end[i]);
	}
	end[width].type = TYPE_SIGNED;
	end[width].bits = 0;
	if (start->outer.count) {
		struct kept_row *finished = &start->outer.items[--start->outer.count];

		swap_rows(&start->row, finished);
		exec_node_yield(&pairing->start.base, finished->values);
		return;
	}
	if (!pairing->pair->is_asof)
		forget(pairing, start);
	exec_node_yield(&pairing->start.base, start->row.values);
}

/*
 * The rule integer-keys. Between them, these functions take the usual rows: a start that finds
 * none waiting, and the end of one that has none beneath it. `count` is a constant, the number of
 * keys.
 */

/* False for a NULL, and for an idle task. */
static ALWAYS_INLINE bool read_integer_key(const struct input *input, const struct value *row,
					   size_t count, uint64_t *key, uint64_t *hash)
{
	*hash = 0;
#pragma GCC unroll 2
	for (size_t i = 0; i < count; i++) {
		const struct integer_key *how = &input->integer_keys[i];
		const struct value *value = (const void *)((const char *)row + how->offset);

		if (value->type != how->type || (!value->bits && how->is_task))
			return false;
		key[i] = value->bits;
		*hash = hash_mix(*hash, value->bits);
	}
	return true;
}

/* Or NULLs. A scan's row is seldom wider than the part that takes no loop. */
static ALWAYS_INLINE void copy_integers(struct value *to, const struct value *row, size_t width)
{
	size_t i = 0;

#pragma GCC unroll 4
	for (; i < 4; i++) {
		to[i].type = row[i].type;
		to[i].bits = row[i].bits;
		if (i + 1 == width)
			return;
	}
	for (; i < width; i++) {
		to[i].type = row[i].type;
		to[i].bits = row[i].bits;
	}
}

static ALWAYS_INLINE void start_by_integers(struct exec_node *self, const struct value *row,
					    size_t count)
{
	struct pairing *pairing = (struct pairing *)self;
	struct map *map = &pairing->waiting;
	struct start *start = (struct start *)map->spares;
	uint64_t key[MOST_INTEGER_KEYS], hash;

	/* A spare that has held a row has its memory, and the types of its key. */
	if (!start || !read_integer_key(&pairing->start, row, count, key, &hash) ||
	    !start->row.values || map_find_hash(map, hash)) {
		push_start(self, row);
		return;
	}
	for (size_t i = 0; i < count; i++)
		start->entry.key.values[i].bits = key[i];
	map_add_spare(map, hash);
	copy_integers(start->row.values, row, pairing->start_width);
}

static ALWAYS_INLINE void end_by_integers(struct exec_node *self, const struct value *row,
					  size_t count)
{
	struct pairing *pairing = ((struct input *)self)->pairing;
	struct map *map = &pairing->waiting;
	uint64_t key[MOST_INTEGER_KEYS], hash;
	struct map_entry **link;
	struct start *start;
	bool is_usual;

	if (!map->count)
		return;
	if (!read_integer_key((struct input *)self, row, count, key, &hash)) {
		push_end(self, row);
		return;
	}
	for (link = map_slot(map, hash); *link && (*link)->hash != hash; link = &(*link)->chain)
		;
	start = (struct start *)*link;
	if (!start)
		return;
	is_usual = !start->outer.count;
	for (size_t i = 0; i < count; i++)
		is_usual = is_usual && start->entry.key.values[i].bits == key[i];
	if (!is_usual) {
		push_end(self, row);
		return;
	}
	map_remove_at(map, link);
	copy_integers(start->row.values + pairing->start_width, row, pairing->end_width);
	exec_node_yield(&pairing->start.base, start->row.values);
}

static void start_by_one(struct exec_node *self, const struct value *row)
{
	start_by_integers(self, row, 1);
}

static void start_by_two(struct exec_node *self, const struct value *row)
{
	start_by_integers(self, row, 2);
}

static void end_by_one(struct exec_node *self, const struct value *row)
{
	end_by_integers(self, row, 1);
}

static void end_by_two(struct exec_node *self, const struct value *row)
{
	end_by_integers(self, row, 2);
}

static bool gives_integers(const struct node *node)
{
	while (node->kind == NODE_FILTER)
		node = node->input;
	if (node->kind == NODE_UNION)
		return gives_integers(node->input) && gives_integers(node->second);
	for (size_t i = 0; node->kind == NODE_SCAN && i < node->width; i++)
		if (!type_is_integer(node->scan.columns.items[i].type))
			return false;
	for (size_t i = 0; node->kind == NODE_PROJECT && i < node->width; i++)
		if (!type_is_integer(node->projections.items[i]->type))
			return false;
	return node->kind == NODE_SCAN || node->kind == NODE_PROJECT;
}

/* False for a side that must take the general way. */
static bool specialise(struct input *input, const struct side *side)
{
	for (size_t i = 0; i < input->lookup.keys.count; i++) {
		const struct formula *key = &input->lookup.keys.items[i];

		input->integer_keys[i] =
			(struct integer_key){ key->column * sizeof(struct value), key->type,
					      input->lookup.is_task[i] };
	}
	return !side->condition && gives_integers(side->input);
}

static void push_unless(struct exec_node *self, const struct value *row)
{
	struct pairing *pairing = ((struct input *)self)->pairing;
	struct map_entry *entry =
		find(&pairing->unless,
		     pairing->unless_lookup ? &pairing->unless_groups : &pairing->waiting, row);

	if (entry && !pairing->unless_lookup)
		forget(pairing, (struct start *)entry);
	else
		while (entry && ((struct unless_group *)entry)->starts)
			forget(pairing, ((struct unless_group *)entry)->starts);
}

static void pairing_flush(struct exec_node *self, bool last)
{
	struct pairing *pairing = (struct pairing *)self;

	while (last && pairing->oldest) {
		yield_unpaired(pairing, pairing->oldest->row.values, false);
		forget(pairing, pairing->oldest);
	}
}

static size_t list_starts(struct exec_node *self, size_t input, struct held_input *held)
{
	const struct map *waiting = &((struct pairing *)self)->waiting;

	(void)input;
	for (struct map_entry *entry = NULL; (entry = map_next(waiting, entry));) {
		held_input_add(held, ((struct start *)entry)->row.values);
		LIST_EACH(outer, ((struct start *)entry)->outer)
			held_input_add(held, outer->values);
	}
	return waiting->count ? (size_t)1 << waiting->slot_bits : 0;
}

static void pairing_clear(struct exec_node *self)
{
	struct pairing *pairing = (struct pairing *)self;

	map_clear(&pairing->waiting);
	map_clear(&pairing->unless_groups);
	kept_row_free(&pairing->keyless);
	pairing->oldest = NULL;
}

static void start_release(struct map_entry *entry)
{
	kept_row_free(&((struct start *)entry)->row);
	kept_rows_free(&((struct start *)entry)->outer);
}

/* `others` are what `keys` must equal. */
static struct lookup lookup_new(struct context *context, struct exprs keys, struct exprs others)
{
	struct lookup lookup = { .keys = formulas_new(context, keys) };

	lookup.is_task = NEW_ARRAY(&context->arena, bool, keys.count);
	for (size_t i = 0; i < keys.count; i++)
		lookup.is_task[i] = keys_are_tasks(keys, others, i);
	lookup.key = NEW_ARRAY(&context->arena, struct value, keys.count);
	return lookup;
}

/* Where frames tell calls apart, all of a task's are on one stack, as the kernel's limit is. */
static struct exprs keys_of(const struct pair *pair, const struct side *side)
{
	struct exprs keys = side->keys;

	if (pair->skips_deep_returns && side->frame)
		keys.count = 1;
	return keys;
}

static struct input input_new(struct context *context, struct pairing *pairing,
			      const struct side *side, struct exprs others)
{
	return (struct input){
		.base.context = context,
		.pairing = pairing,
		.condition = formula_new(context, side->condition),
		.frame = formula_new(context,
				     pairing->pair->skips_deep_returns ? side->frame : NULL),
		.lookup = lookup_new(context, keys_of(pairing->pair, side), others)
	};
}

struct exec_node *pairing_new(struct context *context, const struct node *node,
			      struct pairing_inputs *inputs)
{
	struct pairing *pairing = NEW(&context->arena, struct pairing);
	const struct pair *pair = &node->pair;

	pairing->pair = pair;
	pairing->start_width = pair->start.input->width;
	pairing->end_width = pair->end.input->width;
	pairing->start = input_new(context, pairing, &pair->start, pair->end.keys);
	pairing->start.base = (struct exec_node){ .push = push_start,
						  .flush = pairing_flush,
						  .clear = pairing_clear,
						  .list_held = list_starts };
	pairing->end = input_new(context, pairing, &pair->end, pair->start.keys);
	pairing->end.base.push = push_end;
	pairing->waiting = (struct map){ .key_width = keys_of(pair, &pair->start).count,
					 .entry_size = sizeof(struct start),
					 .release = start_release };
	if (node->is_specialised && specialise(&pairing->start, &pair->start))
		pairing->start.base.push =
			pairing->waiting.key_width == 1 ? start_by_one : start_by_two;
	if (node->is_specialised && specialise(&pairing->end, &pair->end) && !pairing->end.frame)
		pairing->end.base.push = pairing->waiting.key_width == 1 ? end_by_one : end_by_two;
	*inputs = (struct pairing_inputs){ &pairing->end.base, &pairing->unless.base };
	if (!pair->unless.input)
		return &pairing->start.base;
	pairing->unless = input_new(context, pairing, &pair->unless, pair->unless_keys);
	pairing->unless.base.push = push_unless;
	if (!unless_shares_key(pair)) {
		pairing->unless_lookup = NEW(&context->arena, struct lookup);
		*pairing->unless_lookup = lookup_new(context, pair->unless_keys, pair->unless.keys);
		pairing->unless_groups = (struct map){ .key_width = pair->unless_keys.count,
						       .entry_size = sizeof(struct unless_group) };
	}
	return &pairing->start.base;
}
