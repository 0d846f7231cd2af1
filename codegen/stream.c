/* codegen/stream.c - rows as the records of a synthetic event. */
#include <ctype.h>
#include <string.h>

#include "codegen/output_rows.h"

struct streamer {
	struct builder *builder;
	struct chain *chain;
	struct node *scan;
	struct feed feed;
};

/* The one term that gives `expr` for every row, or NULL. */
static const struct term *sole_term(struct lowering *lowering, const struct expr *expr)
{
	struct lowering trial = *lowering;
	struct variants variants = lower_value(&trial, expr);

	lowering->effort = trial.effort;
	return variants.count == 1 ? variants.items[0].term : NULL;
}

static const struct expr *read_back(struct streamer *streamer, const struct term *term,
				    const struct expr *like)
{
	struct builder *builder = streamer->builder;
	struct scan *scan = &streamer->scan->scan;
	struct scan_column column = { term_is_number(term) ? READ_STORED : READ_FIELD,
				      chain_field(streamer->chain, term), 0, like->type,
				      like->span };
	struct expr *value = arena_copy(builder->arena, like, sizeof(*value));

	if (term->leaf && term->leaf->reading == READ_CPU &&
	    term->leaf->table == streamer->chain->table)
		column = (struct scan_column){ .reading = READ_CPU, .type = TYPE_UNSIGNED };
	/* A join cuts text by definition. Elsewhere that would be the kernel's doing. */
	if (like->type == TYPE_TEXT && term_longest_text(term) == TEXT_KEY_BYTES &&
	    !builder->lowering.pipeline->links.count) {
		streamer->feed.reports_cut_text = true;
		if (!builder->insists)
			refuse(&builder->lowering, like->span,
			       "a synthetic event cuts text at %d bytes", TEXT_KEY_BYTES);
	}
	value->op = OP_COLUMN;
	value->args = (struct exprs){ 0 };
	value->column = scan->columns.count;
	LIST_PUSH(builder->arena, scan->columns, column);
	return value;
}

/* Arithmetic that would take more triggers is cheaper when the row is printed. */
static bool is_cheap(const struct streamer *streamer, const struct term *term)
{
	return term->weight <= 2 * TRIGGER_OPERATORS + 1 || streamer->builder->options->unattended;
}

static const struct expr *streamed(struct streamer *streamer, const struct expr *expr)
{
	struct builder *builder = streamer->builder;
	const struct term *term;
	struct expr *copy;

	if (expr->op == OP_CONSTANT || builder->lowering.refusal)
		return expr;
	term = sole_term(&builder->lowering, expr);
	if (term && term->op != TERM_CONSTANT && is_cheap(streamer, term) &&
	    (expr->op != OP_CAST || builder->options->unattended))
		return read_back(streamer, term, expr);
	if (expr->op == OP_COLUMN) {
		lower_value(&builder->lowering, expr);
		refuse(&builder->lowering, expr->span,
		       "past its own event, a string that could not be read looks like an empty "
		       "one");
	}
	if (expr->op == OP_IN_SCOPE)
		builder->program.follows_scope = true;
	copy = arena_copy(builder->arena, expr, sizeof(*copy));
	copy->args = (struct exprs){ 0 };
	LIST_EACH(arg, expr->args)
		LIST_PUSH(builder->arena, copy->args, streamed(streamer, *arg));
	return copy;
}

static struct node *node_over(struct arena *arena, enum operator_kind kind, struct node *input)
{
	struct node *node = NEW(arena, struct node);

	node->kind = kind;
	node->input = input;
	return node;
}

struct node *stream_rows(struct rows *rows, const bool *needed)
{
	struct builder *builder = rows->builder;
	struct arena *arena = builder->arena;
	const struct pipeline *pipeline = builder->lowering.pipeline;
	struct streamer streamer = { builder, NULL, node_over(arena, NODE_SCAN, NULL), { 0 } };
	struct node *filter = node_over(arena, NODE_FILTER, streamer.scan);
	struct node *project = node_over(arena, NODE_PROJECT, streamer.scan);
	struct event *event = NEW(arena, struct event);
	struct exprs conditions = { 0 };
	const struct field *time;

	rows_relay(rows, rows_sink_place(rows), "row");
	streamer.chain = rows->chain;
	for (size_t i = 0; i < pipeline->width; i++)
		LIST_PUSH(arena, project->projections,
			  needed[i] ? streamed(&streamer, pipeline->row[i])
				    : expr_constant(arena, VALUE_NULL));
	LIST_EACH(condition, rows->left_over)
		LIST_PUSH(arena, conditions, streamed(&streamer, *condition));
	filter->condition = expr_all(arena, conditions);
	if (filter->condition)
		project->input = filter;
	/* The synthetic event has a later time of its own. */
	time = chain_field(rows->chain,
			   lower_common(&builder->lowering, rows->chain->table, READ_TIME, NULL));
	builder_enable(builder, rows->chain->place, "synthetic", rows->chain->name,
		       chain_filter(rows->chain, rows->pending));
	*event = (struct event){ "synthetic", rows->chain->name, EVENT_SYNTHETIC, 0, { 0 }, { 0 } };
	streamer.scan->scan.event = event;
	streamer.scan->width = filter->width = streamer.scan->scan.columns.count;
	project->width = pipeline->width;
	streamer.feed.scan = streamer.scan;
	streamer.feed.place = rows->chain->place;
	streamer.feed.system = event->system;
	streamer.feed.event = event->name;
	streamer.feed.time_field = time->name;
	LIST_PUSH(arena, builder->program.feeds, streamer.feed);
	return project;
}

static bool is_field_name(const char *name)
{
	size_t length = strlen(name);

	for (size_t i = 0; i < length; i++)
		if (!isascii(name[i]) ||
		    (!isalpha(name[i]) && name[i] != '_' && (!i || !isdigit(name[i]))))
			return false;
	return length && length <= LONGEST_NAME;
}

static const struct term *signed_leaf(const struct term *term)
{
	const struct term *found;

	if (term->leaf)
		return term->leaf->type == TYPE_SIGNED && term->leaf->field->size == 8 ? term
										       : NULL;
	found = term->left ? signed_leaf(term->left) : NULL;
	return found || !term->right ? found : signed_leaf(term->right);
}

/* A field's sign is that of its formula's first operand, and other tools will read this one. */
static const struct term *with_sign(struct chain *chain, const struct term *term,
				    const struct expr *expr)
{
	struct lowering *lowering = &chain->builder->lowering;
	struct arena *arena = lowering->arena;
	const struct term *first = signed_leaf(term);
	struct term *typed;

	if (!term_is_number(term) || term->low >= 0 ||
	    (term->leaf && term->leaf->type == expr->type))
		return term;
	if (expr->type == TYPE_UNSIGNED)
		return term_unsigned(arena, term);
	if (term->low >= INT32_MIN && term->high <= INT32_MAX)
		first = lower_common(lowering, chain->table, READ_FIELD, "common_pid");
	if (!first) {
		refuse(lowering, expr->span,
		       "the kernel would give this column no sign; CAST it to int or to u64");
		return term;
	}
	typed = term_node(arena, TERM_ADD,
			  term_node(arena, TERM_MULTIPLY, first, term_constant(arena, 0), 0), term,
			  0);
	typed->keeps_type = true;
	return typed;
}

void publish_rows(struct rows *rows, const struct query *query)
{
	struct builder *builder = rows->builder;
	struct lowering *lowering = &builder->lowering;
	struct chain *view;

	if (rows->pending->kind != TEST_TRUE) {
		rows_relay(rows, PLACE_MAIN, "row");
		rows->chain->on = rows->pending;
	}
	rows_relay(rows, PLACE_MAIN, "view");
	/* A field has one formula, so there is none for the rare latency below zero. */
	lowering->trusts_order = true;
	view = rows->chain;
	view->name = view->synthetic->name = view->firing->synthetic = builder->options->row_event;
	for (size_t i = 0; i < query->columns.count; i++) {
		const struct expr *expr = lowering->pipeline->row[i];
		const char *name = query->columns.items[i].name;
		const struct term *term = sole_term(lowering, expr);

		/* Every event has these, and this one has its last event's. */
		if (term && !strcmp(name, "common_pid") && leaf_is_common(term->leaf, name) &&
		    term->leaf->table == view->table)
			continue;
		if (!is_field_name(name) || !strncmp(name, "common_", 7))
			refuse(lowering, expr->span,
			       "an event's field cannot be called \"%s\"; name it with AS", name);
		if (!term) {
			lower_value(lowering, expr);
			refuse(lowering, expr->span,
			       "an event's field must be a number or text that is never NULL and "
			       "has "
			       "one formula");
			return;
		}
		chain_carry(view, with_sign(view, term, expr), name);
	}
}
