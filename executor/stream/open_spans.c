#include "executor/stream/open_spans.h"

#include <stdlib.h>

enum {
	FIRST_CAPACITY = 16
};

struct open_span {
	uint64_t hash; /* of its holder and the keys that are known */
	int64_t from;
	int64_t to; /* once sorted, the greatest so far with this hash */
};

/* One input of a join that holds rows. A formula over such a row is NULL where it cannot tell. */
struct held_input {
	struct open_spans *spans;
	const struct node *node;
	size_t input;
	struct exec_node *running;
	struct formula *from, *to, **keys;
};

struct open_spans {
	struct context *context;
	size_t key_count;
	struct value *key;
	LIST(struct held_input) holders;
	bool is_blind; /* the time comes from where no open span can be seen */
	struct open_span *items;
	size_t count, capacity;
};

/* The places in a list of the side's expressions, as they are followed down the tree. */
enum {
	TRACED_FROM,
	TRACED_TO,
	TRACED_KEYS,
};

/* A join may cut a text on its way up, so nothing is computed from one. */
static bool is_known(const struct expr *expr, const struct expr *const *columns, bool is_whole)
{
	if (expr->op == OP_COLUMN)
		return columns[expr->column] && (is_whole || expr->type != TYPE_TEXT);
	LIST_EACH(arg, expr->args)
		if (!is_known(*arg, columns, false))
			return false;
	return true;
}

static const struct expr **traced_through(struct open_spans *spans,
					  const struct expr *const *traced,
					  const struct expr *const *columns)
{
	struct arena *arena = &spans->context->arena;
	size_t count = TRACED_KEYS + spans->key_count;
	const struct expr **below = NEW_ARRAY(arena, const struct expr *, count);

	for (size_t i = 0; i < count; i++)
		if (traced[i] && is_known(traced[i], columns, true))
			below[i] = expr_substitute(arena, traced[i], columns);
	return below;
}

/* For each column of `node`, itself in a row that has `width` of them from `first` on; or NULL. */
static const struct expr **columns_within(struct open_spans *spans, const struct node *node,
					  const struct expr *const *traced, size_t first,
					  size_t width)
{
	struct arena *arena = &spans->context->arena;
	const struct expr **columns = NEW_ARRAY(arena, const struct expr *, node->width);
	struct exprs unseen = { 0 };

	for (size_t i = 0; i < TRACED_KEYS + spans->key_count; i++)
		if (traced[i])
			LIST_PUSH(arena, unseen, traced[i]);
	while (unseen.count) {
		const struct expr *expr = unseen.items[--unseen.count];

		LIST_EACH(arg, expr->args)
			LIST_PUSH(arena, unseen, *arg);
		if (expr->op == OP_COLUMN && expr->column >= first && expr->column < first + width)
			columns[expr->column] =
				expr_column(arena, expr->column - first, expr->type);
	}
	return columns;
}

static void add_holder(struct open_spans *spans, const struct node *node, size_t input,
		       const struct expr *const *traced)
{
	struct context *context = spans->context;
	struct held_input holder = {
		.spans = spans,
		.node = node,
		.input = input,
		.from = formula_new(context, traced[TRACED_FROM]),
		.to = formula_new(context, traced[TRACED_TO]),
		.keys = NEW_ARRAY(&context->arena, struct formula *, spans->key_count + 1),
	};

	for (size_t i = 0; i < spans->key_count; i++)
		holder.keys[i] = formula_new(context, traced[TRACED_KEYS + i]);
	LIST_PUSH(&context->arena, spans->holders, holder);
}

/* The keys that are equal in each of a join's rows; none if one side can be all NULL. */
static struct exprs equal_keys(const struct node *node, size_t input)
{
	if (node->kind == NODE_PAIR && !node->pair.keeps_unpaired)
		return input ? node->pair.end.keys : node->pair.start.keys;
	if (node->kind == NODE_SPAN_JOIN && !node->span_join.keeps_empty)
		return node->span_join.keys[input];
	return (struct exprs){ 0 };
}

static void trace(struct open_spans *spans, const struct node *node,
		  const struct expr *const *traced);

static void trace_join(struct open_spans *spans, const struct node *node,
		       const struct expr *const *traced)
{
	struct node *inputs[3];
	size_t count = node_inputs(node, inputs), firsts[] = { 0, inputs[0]->width };
	size_t input = count > 1 && traced[TRACED_FROM]->column >= firsts[1];
	struct exprs own = equal_keys(node, input), others = equal_keys(node, !input);
	const struct expr **columns =
		columns_within(spans, node, traced, firsts[input], inputs[input]->width);

	for (size_t i = 0; i < own.count; i++) {
		const struct expr *other = others.items[i];

		if (other->op == OP_COLUMN && own.items[i]->op == OP_COLUMN &&
		    other->type == own.items[i]->type)
			columns[firsts[!input] + other->column] = own.items[i];
	}
	traced = traced_through(spans, traced, columns);
	if (traced[TRACED_FROM] &&
	    (node->kind == NODE_SPAN_JOIN || (node->kind == NODE_PAIR && !input)))
		add_holder(spans, node, input, traced);
	trace(spans, inputs[input], traced);
}

/* A call holds its entry until it returns. */
static void trace_calls(struct open_spans *spans, const struct node *node,
			const struct expr *const *traced)
{
	const struct call_side *sides = node->calls.spec->sides;
	size_t passed = sides[CALL_ENTRIES].passed, column = traced[TRACED_FROM]->column;

	if (column >= passed) {
		spans->is_blind |= column >= passed + sides[CALL_EXITS].passed;
		return;
	}
	traced = traced_through(spans, traced, columns_within(spans, node, traced, 0, passed));
	add_holder(spans, node, CALL_ENTRIES, traced);
	trace(spans, node->input, traced);
}

/* Follows the `from` column down to its event, and notes each join that may hold it. */
static void trace(struct open_spans *spans, const struct node *node,
		  const struct expr *const *traced)
{
	const struct expr *from = traced[TRACED_FROM];

	if (!from || from->op != OP_COLUMN || node_timing(node) != TIMING_STREAM) {
		spans->is_blind = true;
	} else if (node->kind == NODE_SCAN) {
		spans->is_blind |= node->scan.columns.items[from->column].reading != READ_TIME;
	} else if (node->kind == NODE_PROJECT) {
		trace(spans, node->input, traced_through(spans, traced, node->projections.items));
	} else if (node->kind == NODE_UNION) {
		trace(spans, node->input, traced);
		trace(spans, node->second, traced);
	} else if (node->kind == NODE_CALLS) {
		trace_calls(spans, node, traced);
	} else if (node->kind == NODE_PAIR || node->second) {
		trace_join(spans, node, traced);
	} else {
		trace(spans, node->input,
		      traced_through(spans, traced,
				     columns_within(spans, node, traced, 0, node->input->width)));
	}
}

struct open_spans *open_spans_new(struct context *context, const struct node *join, size_t input)
{
	const struct span_side *side = &join->span_join.sides[input];
	struct open_spans *spans = NEW(&context->arena, struct open_spans);
	struct exprs traced = { 0 };

	spans->context = context;
	spans->key_count = join->span_join.keys[input].count;
	spans->key = NEW_ARRAY(&context->arena, struct value, spans->key_count + 1);
	LIST_PUSH(&context->arena, traced, side->from);
	LIST_PUSH(&context->arena, traced, side->to);
	LIST_EACH(key, join->span_join.keys[input])
		LIST_PUSH(&context->arena, traced, *key);
	if (join->span_join.is_asof && !input)
		add_holder(spans, join, input, traced.items);
	if (side->starts_earlier)
		trace(spans, input ? join->second : join->input, traced.items);
	return spans;
}

/* Two keys with one hash only make a row stay longer. */
static uint64_t known_hash(const struct held_input *holder, const struct value *key)
{
	const struct open_spans *spans = holder->spans;
	uint64_t hash = hash_mix(0, (uint64_t)(holder - spans->holders.items));

	for (size_t i = 0; i < spans->key_count; i++) {
		struct value value = key[i];

		value_cut_text(&value);
		if (holder->keys[i])
			hash = hash_add(hash, &value);
	}
	return hash;
}

static bool make_room(struct open_spans *spans)
{
	size_t capacity = spans->capacity ? 2 * spans->capacity : FIRST_CAPACITY;
	struct open_span *items = reallocarray(spans->items, capacity, sizeof(*items));

	if (!items)
		return false;
	spans->items = items;
	spans->capacity = capacity;
	return true;
}

void held_input_add(struct held_input *holder, const struct value *row)
{
	struct open_spans *spans = holder->spans;
	const struct value *from = formula_value(holder->from, row);
	const struct value *to = holder->to ? formula_value(holder->to, row) : NULL;

	if (from->type == TYPE_NULL || (to && to->type == TYPE_NULL))
		return;
	for (size_t i = 0; i < spans->key_count; i++) {
		if (!holder->keys[i])
			continue;
		spans->key[i] = *formula_value(holder->keys[i], row);
		if (spans->key[i].type == TYPE_NULL)
			return;
	}
	if (spans->count == spans->capacity && !make_room(spans))
		context_no_memory(spans->context);
	else
		spans->items[spans->count++] =
			(struct open_span){ known_hash(holder, spans->key), span_time(from->bits),
					    to ? span_time(to->bits) : INT64_MAX };
}

static int compare_spans(const void *a, const void *b)
{
	const struct open_span *x = a, *y = b;

	if (x->hash != y->hash)
		return x->hash < y->hash ? -1 : 1;
	return (x->from > y->from) - (x->from < y->from);
}

static struct exec_node *running_of(struct held_input *holder)
{
	struct exec_node *const *next = holder->spans->context->exec_nodes.items;

	for (; !holder->running; next++)
		if ((*next)->node == holder->node)
			holder->running = *next;
	return holder->running;
}

size_t open_spans_gather(struct open_spans *spans)
{
	size_t work = 0;

	spans->count = 0;
	LIST_EACH(holder, spans->holders) {
		struct exec_node *running = running_of(holder);

		work += running->list_held(running, holder->input, holder);
	}
	if (spans->count > 1)
		qsort(spans->items, spans->count, sizeof(*spans->items), compare_spans);
	for (size_t i = 1; i < spans->count; i++) {
		struct open_span *span = &spans->items[i];

		if (span[-1].hash == span->hash && span[-1].to > span->to)
			span->to = span[-1].to;
	}
	return work;
}

/* The last that does not sort after `wanted`, or NULL. */
static const struct open_span *last_up_to(const struct open_spans *spans,
					  const struct open_span *wanted)
{
	size_t low = 0, high = spans->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_spans(&spans->items[middle], wanted) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &spans->items[low - 1] : NULL;
}

bool open_spans_meet(const struct open_spans *spans, const struct value *key, int64_t low,
		     int64_t high)
{
	for (size_t i = 0; spans->count && i < spans->holders.count; i++) {
		const struct open_span wanted = { known_hash(&spans->holders.items[i], key), high,
						  low };
		const struct open_span *found = last_up_to(spans, &wanted);

		if (found && found->hash == wanted.hash && found->to >= low)
			return true;
	}
	return spans->is_blind;
}

void open_spans_clear(struct open_spans *spans)
{
	free(spans->items);
	spans->items = NULL;
	spans->count = spans->capacity = 0;
}
