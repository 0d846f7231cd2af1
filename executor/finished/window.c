/*
 * OVER. The rows are held until the flush. A list of them is then sorted by partition and order,
 * and each call goes through each partition. The rows leave in the order in which they came, so
 * that one window does not change how the next one breaks ties.
 */
#include <stdlib.h>

#include "executor/aggregate/accumulator.h"
#include "executor/exec_node.h"

/* A held row: its keys, the input's columns, and the calls' results. */
struct place {
	struct value *values;
	size_t arrival;
};

/* Some consecutive places of the sorted list. */
struct range {
	const struct place *first, *end;
};

struct windowing_node {
	struct exec_node base;
	const struct window *window;
	struct formulas keys; /* the partition's, and then the order's */
	struct aggregate_call *calls;
	size_t first_result; /* in a held row */
	struct value *candidate;
	struct kept_rows rows;
	struct kept_rows bodies; /* the results that are text or histograms */
};

static void window_push(struct exec_node *self, const struct value *row)
{
	struct windowing_node *w = (struct windowing_node *)self;
	size_t keys = w->keys.count, width = keys + self->node->width;

	for (size_t i = 0; i < keys; i++)
		w->candidate[i] = *formula_value(&w->keys.items[i], row);
	for (size_t i = keys; i < w->first_result; i++)
		w->candidate[i] = row[i - keys];
	if (context_spend(self->context, width * sizeof(*row)) &&
	    !kept_rows_add(&w->rows, w->candidate, width))
		context_no_memory(self->context);
}

static int compare_places(const void *x, const void *y, void *node)
{
	const struct window *window = ((const struct windowing_node *)node)->window;
	const struct place *a = x, *b = y;
	size_t at = 0;
	int order = 0;

	for (; !order && at < window->partition.count; at++)
		order = value_compare(&a->values[at], &b->values[at]);
	for (size_t i = 0; !order && i < window->order.count; i++, at++)
		order = sort_key_compare(&window->order.items[i], &a->values[at], &b->values[at]);
	return order ? order : (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

/* The rows at the start of `range` whose keys from number `from` up to `to` are the same. */
static struct range alike(struct range range, size_t from, size_t to)
{
	const struct place *end = range.first + 1;

	while (end < range.end &&
	       keys_are_same(range.first->values + from, end->values + from, to - from))
		end++;
	return (struct range){ range.first, end };
}

static struct range peers_from(const struct windowing_node *w, const struct place *first,
			       struct range partition)
{
	return alike((struct range){ first, partition.end }, w->window->partition.count,
		     w->keys.count);
}

static const struct value *input_of(const struct windowing_node *w, const struct place *place)
{
	return place->values + w->keys.count;
}

static void set_results(struct windowing_node *w, size_t call, struct range range,
			struct value result)
{
	struct context *context = w->base.context;

	if (value_has_body(&result)) {
		if (!kept_rows_add(&w->bodies, &result, 1)) {
			context_no_memory(context);
			return;
		}
		(void)context_spend(context, w->bodies.items[w->bodies.count - 1].room);
		result = *w->bodies.items[w->bodies.count - 1].values;
	}
	scalar_convert(&result, w->window->calls.items[call].aggregate.type);
	for (const struct place *place = range.first; place < range.end; place++)
		place->values[w->first_result + call] = result;
}

static void number_rows(struct windowing_node *w, size_t call, struct range partition)
{
	enum windowing method = w->window->calls.items[call].method;
	struct range peers = { .end = partition.first };

	for (uint64_t count = 1; peers.end < partition.end; count++) {
		peers = method == WINDOW_ROW_NUMBER ? (struct range){ peers.end, peers.end + 1 }
						    : peers_from(w, peers.end, partition);
		set_results(w, call, peers,
			    value_integer(TYPE_SIGNED,
					  method == WINDOW_RANK
						  ? (uint64_t)(peers.first - partition.first) + 1
						  : count));
	}
}

static void take_neighbours(struct windowing_node *w, size_t call, struct range partition)
{
	const struct window_call *planned = &w->window->calls.items[call];
	const struct aggregate_call *formulas = &w->calls[call];

	for (const struct place *place = partition.first;
	     place < partition.end && !w->base.context->failed; place++) {
		bool back = planned->method == WINDOW_LAG;
		size_t room = (size_t)(back ? place - partition.first : partition.end - place - 1);
		struct value result = VALUE_NULL;

		if (planned->offset <= room)
			result = *formula_value(formulas->argument,
						input_of(w, back ? place - planned->offset
								 : place + planned->offset));
		else if (formulas->by)
			result = *formula_value(formulas->by, input_of(w, place));
		set_results(w, call, (struct range){ place, place + 1 }, result);
	}
}

/* SQL's default frame: the partition's rows up to the last that ties with this one. */
static void aggregate_frames(struct windowing_node *w, size_t call, struct range partition)
{
	struct exec_aggregate *aggregate = &w->calls[call].aggregate;
	struct range peers = { .end = partition.first };
	struct context *context = w->base.context;
	struct accumulator accumulator = { 0 };
	struct value result;

	while (peers.end < partition.end && !context->failed) {
		peers = peers_from(w, peers.end, partition);
		for (const struct place *place = peers.first; place < peers.end; place++)
			aggregate_call_add(&w->calls[call], &accumulator, input_of(w, place),
					   context);
		if (!context->failed &&
		    accumulator_result(aggregate, &accumulator, &result, context))
			set_results(w, call, peers, result);
	}
	accumulator_release(aggregate, &accumulator);
	exec_aggregate_clear(aggregate);
}

static void work_out(struct windowing_node *w, size_t call, struct range partition)
{
	switch (w->window->calls.items[call].method) {
	case WINDOW_AGGREGATE:
		aggregate_frames(w, call, partition);
		break;
	case WINDOW_ROW_NUMBER:
	case WINDOW_RANK:
	case WINDOW_DENSE_RANK:
		number_rows(w, call, partition);
		break;
	case WINDOW_LAG:
	case WINDOW_LEAD:
		take_neighbours(w, call, partition);
		break;
	}
}

static void window_flush(struct exec_node *self, bool last)
{
	struct windowing_node *w = (struct windowing_node *)self;
	size_t count = w->rows.count;
	struct place *places = calloc(count + 1, sizeof(*places));

	(void)last;
	if (!places) {
		context_no_memory(self->context);
		return;
	}
	for (size_t i = 0; i < count; i++)
		places[i] = (struct place){ w->rows.items[i].values, i };
	if (w->keys.count)
		qsort_r(places, count, sizeof(*places), compare_places, w);
	for (struct range partition = { .end = places };
	     partition.end < places + count && !self->context->failed;) {
		partition = alike((struct range){ partition.end, places + count }, 0,
				  w->window->partition.count);
		for (size_t call = 0; call < w->window->calls.count; call++)
			work_out(w, call, partition);
	}
	free(places);
	for (size_t i = 0; i < count && !self->context->failed; i++) {
		exec_node_yield(self, w->rows.items[i].values + w->keys.count);
		/* What follows copies the rows that it needs, so they need not be held twice. */
		if (self->restarts)
			kept_row_free(&w->rows.items[i]);
	}
	kept_rows_free(&w->bodies);
}

static void window_clear(struct exec_node *self)
{
	kept_rows_free(&((struct windowing_node *)self)->rows);
}

struct exec_node *window_new(struct context *context, const struct node *node)
{
	struct windowing_node *w = NEW(&context->arena, struct windowing_node);
	const struct window *window = &node->window;
	struct exprs keys = { 0 };

	w->base = (struct exec_node){ .push = window_push,
				      .flush = window_flush,
				      .clear = window_clear };
	w->window = window;
	LIST_EACH(key, window->partition)
		LIST_PUSH(&context->arena, keys, *key);
	LIST_EACH(key, window->order)
		LIST_PUSH(&context->arena, keys, key->expr);
	w->keys = formulas_new(context, keys);
	w->first_result = keys.count + node->width - window->calls.count;
	w->candidate = NEW_ARRAY(&context->arena, struct value, keys.count + node->width);
	w->calls = NEW_ARRAY(&context->arena, struct aggregate_call, window->calls.count);
	for (size_t i = 0; i < window->calls.count; i++)
		w->calls[i] = aggregate_call_new(context, &window->calls.items[i].aggregate, node);
	return &w->base;
}
