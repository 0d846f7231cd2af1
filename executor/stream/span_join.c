/*
 * Joins by time: a symmetric hash join, each of whose sides keeps its rows until no row of the
 * other can meet them any more.
 *
 *     calls('f') r JOIN syscalls s ON s.pid = r.pid AND s.ts BETWEEN r.ts AND r.ts + r.duration
 *
 * An s stays while a call of its task that began before it is open. An r stays while a system call
 * that began inside it is open. A sweep finds that out, between two timestamps, once enough rows
 * have come to pay for it. It is also the sweep that yields a LEFT JOIN's rows with no partner,
 * and those of an ASOF JOIN, since only then can no better partner come.
 */
#include <stdlib.h>
#include <utlist.h>

#include "executor/stream/open_spans.h"

enum {
	FEWEST_BETWEEN_SWEEPS = 256,
	/* Where rows of the result wait for it, a sweep may do this much work for each new row. */
	EAGER_SWEEP_WORK = 32,
};

enum {
	LEFT,
	RIGHT,
	SIDES,
};

struct held_row;

/* The rows of one key. Each list ascends by `rank`. */
struct key_rows {
	struct map_entry entry;
	struct held_row *rows[SIDES];
};

struct held_row {
	struct kept_row row;
	int64_t from, to;
	int64_t rank; /* no less than `to`; in an ASOF JOIN's right side, just that */
	bool has_partner;
	struct key_rows *key;
	struct held_row *prev, *next;	/* of its key */
	struct held_row *older, *newer; /* of its side */
};

struct joining;

struct input {
	struct exec_node base;
	struct joining *joining;
	size_t side, first, width; /* `first` is its place in a joined row */
	struct formulas keys;
	struct formula *from, *to;
	int64_t slack;
	struct open_spans *open;
	struct held_row *oldest, *spares;
	size_t count;
	uint64_t sweep_at; /* in `pushed` */
};

struct joining {
	struct input inputs[SIDES];
	const struct span_join *planned;
	struct formula *condition;
	struct map keys;
	struct value *key, *row;
	uint64_t pushed;
	bool yields_at_once; /* an ASOF JOIN does not wait for events of the same time */
};

static int64_t shifted(int64_t time, int64_t by)
{
	int64_t sum;

	if (__builtin_add_overflow(time, by, &sum))
		return by < 0 ? INT64_MIN : INT64_MAX;
	return sum;
}

static bool yields_in_sweeps(const struct joining *joining)
{
	return (joining->planned->keeps_empty || joining->planned->is_asof) &&
	       !joining->yields_at_once;
}

/* NULL for a row of NULLs. */
static void place(struct joining *joining, size_t side, const struct value *row)
{
	const struct input *input = &joining->inputs[side];
	struct value *values = joining->row + input->first;

	for (size_t i = 0; i < input->width; i++) {
		values[i] = row ? row[i] : VALUE_NULL;
		if (joining->planned->is_asof)
			value_cut_text(&values[i]);
	}
}

static void yield_alone(struct joining *joining, const struct value *left)
{
	if (!joining->planned->keeps_empty)
		return;
	place(joining, LEFT, left);
	place(joining, RIGHT, NULL);
	exec_node_yield(&joining->inputs[LEFT].base, joining->row);
}

static struct held_row *last_of(const struct key_rows *key, size_t side)
{
	return key && key->rows[side] ? key->rows[side]->prev : NULL;
}

static struct held_row *before(const struct held_row *held, size_t side)
{
	return held == held->key->rows[side] ? NULL : held->prev;
}

/* The last row that is not ranked above `rank`, or NULL. */
static struct held_row *last_up_to(const struct key_rows *key, size_t side, int64_t rank)
{
	struct held_row *held = last_of(key, side);

	while (held && held->rank > rank)
		held = before(held, side);
	return held;
}

static struct held_row *state_at(const struct joining *joining, const struct key_rows *key,
				 int64_t time)
{
	return last_up_to(key, RIGHT, shifted(time, joining->inputs[RIGHT].slack));
}

static void yield_lookup(struct joining *joining, const struct value *left,
			 const struct held_row *state)
{
	if (state) {
		place(joining, LEFT, left);
		place(joining, RIGHT, state->row.values);
	}
	if (state && formula_holds(joining->condition, joining->row))
		exec_node_yield(&joining->inputs[LEFT].base, joining->row);
	else
		yield_alone(joining, left);
}

/* Yields a new row with each that the other side holds for it. */
static void yield_partners(const struct input *input, struct held_row *arrival,
			   const struct value *row)
{
	struct joining *joining = input->joining;
	size_t side = !input->side;
	int64_t low = shifted(arrival->from, -input->slack);
	int64_t high = shifted(arrival->to, joining->inputs[side].slack);
	struct held_row *passed = last_up_to(arrival->key, side, shifted(low, -1));

	place(joining, input->side, row);
	for (struct held_row *held = passed ? passed->next : arrival->key->rows[side]; held;
	     held = held->next) {
		if (held->to < low || held->from > high)
			continue;
		place(joining, side, held->row.values);
		if (!formula_holds(joining->condition, joining->row))
			continue;
		if (!context_spend(input->base.context, input->width * sizeof(*row)))
			return;
		held->has_partner = arrival->has_partner = true;
		exec_node_yield(&joining->inputs[LEFT].base, joining->row);
	}
}

/* False if the row has a NULL where it needs a value, and so can meet no other. */
static bool read_row(const struct input *input, const struct value *row, struct held_row *arrival,
		     uint64_t *hash)
{
	const struct value *from = formula_value(input->from, row);
	const struct value *to = formula_value(input->to, row);
	struct value *key = input->joining->key;

	if (from->type == TYPE_NULL || to->type == TYPE_NULL)
		return false;
	arrival->from = span_time(from->bits);
	arrival->to = arrival->rank = span_time(to->bits);
	for (size_t i = 0; i < input->keys.count; i++) {
		key[i] = *formula_value(&input->keys.items[i], row);
		if (key[i].type == TYPE_NULL)
			return false;
		if (input->joining->planned->is_asof)
			value_cut_text(&key[i]);
		*hash = hash_add(*hash, &key[i]);
	}
	return true;
}

static bool hold(struct input *input, const struct held_row *arrival, const struct value *row)
{
	bool is_state = input->joining->planned->is_asof && input->side == RIGHT;
	struct held_row *held, *earlier = last_of(arrival->key, input->side);
	struct kept_row kept;

	if (!input->spares)
		input->spares = calloc(1, sizeof(*input->spares));
	held = input->spares;
	if (!held || !kept_row_set(&held->row, row, input->width))
		return false;
	input->spares = held->next;
	kept = held->row;
	*held = *arrival;
	held->row = kept;
	if (is_state)
		earlier = last_up_to(held->key, RIGHT, held->rank);
	else if (earlier && earlier->rank > held->rank)
		held->rank = earlier->rank;
	DL_APPEND_ELEM(held->key->rows[input->side], earlier, held);
	DL_APPEND2(input->oldest, held, older, newer);
	input->count++;
	return true;
}

static void leave_key(struct joining *joining, size_t side, struct held_row *held)
{
	struct key_rows *key = held->key;

	DL_DELETE(key->rows[side], held);
	if (!key->rows[LEFT] && !key->rows[RIGHT])
		map_remove(&joining->keys, &key->entry);
}

static void release(struct input *input, struct held_row *held)
{
	leave_key(input->joining, input->side, held);
	DL_DELETE2(input->oldest, held, older, newer);
	held->next = input->spares;
	input->spares = held;
	input->count--;
}

static bool is_due(const struct input *input)
{
	return input->count && input->joining->pushed >= input->sweep_at;
}

static void push(struct exec_node *self, const struct value *row)
{
	struct input *input = (struct input *)self;
	struct joining *joining = input->joining;
	struct held_row arrival = { 0 };
	uint64_t hash = 0;

	if (!read_row(input, row, &arrival, &hash)) {
		if (input->side == LEFT)
			yield_alone(joining, row);
		return;
	}
	arrival.key = (struct key_rows *)map_find(&joining->keys, hash, joining->key);
	if (joining->yields_at_once && input->side == LEFT) {
		yield_lookup(joining, row, state_at(joining, arrival.key, arrival.to));
		return;
	}
	if (!arrival.key)
		arrival.key = (struct key_rows *)map_add(&joining->keys, hash, joining->key);
	else if (!joining->planned->is_asof)
		yield_partners(input, &arrival, row);
	if (!arrival.key || !hold(input, &arrival, row))
		context_no_memory(self->context);
	joining->pushed++;
	self->context->wants_sweep |= is_due(&joining->inputs[LEFT]) || is_due(input);
	self->context->holds_results |= yields_in_sweeps(joining) && input->side == LEFT;
}

/* Whether a row that the other side gets from `now` on may make a difference to this one. */
static bool is_awaited(const struct input *input, const struct held_row *held, int64_t now)
{
	const struct joining *joining = input->joining;
	const struct input *other = &joining->inputs[!input->side];
	int64_t low = shifted(held->from, -input->slack), high = shifted(held->to, other->slack);

	if (joining->planned->is_asof && input->side == LEFT) {
		const struct held_row *state = state_at(joining, held->key, held->to);

		low = state ? state->from : INT64_MIN;
	} else if (joining->planned->is_asof) {
		high = held->next ? shifted(held->next->from, -input->slack - 1) : INT64_MAX;
	}
	return high >= now || open_spans_meet(other->open, held->key->entry.key.values, low, high);
}

static void settle(struct input *input, struct held_row *held)
{
	struct joining *joining = input->joining;

	if (input->side == LEFT && joining->planned->is_asof)
		yield_lookup(joining, held->row.values, state_at(joining, held->key, held->to));
	else if (input->side == LEFT && !held->has_partner)
		yield_alone(joining, held->row.values);
	release(input, held);
}

static void sweep_side(struct input *input, int64_t now)
{
	struct joining *joining = input->joining;
	size_t work = open_spans_gather(joining->inputs[!input->side].open);

	for (struct held_row *held = input->oldest, *newer; held; held = newer) {
		newer = held->newer;
		if (!input->base.context->failed && !is_awaited(input, held, now))
			settle(input, held);
	}
	work += input->count;
	if (input->side == LEFT && yields_in_sweeps(joining))
		work /= EAGER_SWEEP_WORK;
	else if (work < FEWEST_BETWEEN_SWEEPS)
		work = FEWEST_BETWEEN_SWEEPS;
	input->sweep_at = joining->pushed + work;
}

static void sweep(struct exec_node *self, uint64_t now, bool for_results)
{
	struct joining *joining = (struct joining *)self;
	struct input *left = &joining->inputs[LEFT], *right = &joining->inputs[RIGHT];

	if (is_due(left) || (for_results && left->count && yields_in_sweeps(joining)))
		sweep_side(left, span_time(now));
	if (is_due(right))
		sweep_side(right, span_time(now));
	self->context->holds_results |= left->count && yields_in_sweeps(joining);
}

static size_t list_held(struct exec_node *self, size_t side, struct held_input *holder)
{
	const struct input *input = &((struct joining *)self)->inputs[side];

	for (const struct held_row *held = input->oldest; held; held = held->newer)
		held_input_add(holder, held->row.values);
	return input->count;
}

static void flush(struct exec_node *self, bool last)
{
	struct input *left = (struct input *)self;

	while (last && left->oldest)
		settle(left, left->oldest);
}

static void clear(struct exec_node *self)
{
	struct joining *joining = (struct joining *)self;

	for (struct input *input = joining->inputs; input < joining->inputs + SIDES; input++) {
		while (input->oldest)
			release(input, input->oldest);
		for (struct held_row *spare; (spare = input->spares);) {
			input->spares = spare->next;
			kept_row_free(&spare->row);
			free(spare);
		}
		open_spans_clear(input->open);
	}
	map_clear(&joining->keys);
}

struct exec_node *span_join_new(struct context *context, const struct node *node, bool in_order,
				struct exec_node **second)
{
	struct joining *joining = NEW(&context->arena, struct joining);
	const struct span_join *planned = &node->span_join;
	struct exec_node *base = &joining->inputs[LEFT].base;

	for (size_t side = LEFT; side < SIDES; side++)
		joining->inputs[side] = (struct input){
			.base = { .push = push, .context = context },
			.joining = joining,
			.side = side,
			.first = side == LEFT ? 0 : node->input->width,
			.width = side == LEFT ? node->input->width : node->second->width,
			.keys = formulas_new(context, planned->keys[side]),
			.from = formula_new(context, planned->sides[side].from),
			.to = formula_new(context, planned->sides[side].to),
			.slack = planned->sides[side].slack,
			.open = open_spans_new(context, node, side),
		};
	joining->planned = planned;
	joining->condition = formula_new(context, planned->condition);
	joining->keys = (struct map){ .key_width = planned->keys[LEFT].count,
				      .entry_size = sizeof(struct key_rows) };
	joining->key = NEW_ARRAY(&context->arena, struct value, planned->keys[LEFT].count + 1);
	joining->row = NEW_ARRAY(&context->arena, struct value, node->width);
	joining->yields_at_once = planned->is_prompt && in_order;
	base->flush = flush;
	base->clear = clear;
	base->sweep = sweep;
	base->list_held = list_held;
	*second = &joining->inputs[RIGHT].base;
	return base;
}
