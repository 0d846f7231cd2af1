/* codegen/feed.c - events recorded as they are, for the process to work on. */
#include "codegen/output_rows.h"
#include "planner/tree.h"

struct reader {
	struct node *scan;
	struct node *top; /* the scan, or the filter on it */
};

struct feeder {
	struct builder *builder;
	LIST(struct reader) readers;
	bool by_probe_only; /* comm comes from an event probe, never from following renames */
	bool exact;
};

static bool asks_scope(const struct expr *expr)
{
	LIST_EACH(arg, expr->args)
		if (asks_scope(*arg))
			return true;
	return expr->op == OP_IN_SCOPE;
}

static void find_scans(struct feeder *feeder, struct node *node, struct node *parent)
{
	struct arena *arena = feeder->builder->arena;
	struct node *inputs[3];
	size_t count = node_inputs(node, inputs);

	if (node->kind == NODE_SCAN)
		LIST_PUSH(arena, feeder->readers,
			  (struct reader){ node,
					   parent && parent->kind == NODE_FILTER ? parent : node });
	for (size_t i = 0; i < count; i++) {
		struct expr_slots slots = node_exprs(arena, node, i);

		LIST_EACH(slot, slots)
			feeder->builder->program.follows_scope |= asks_scope(**slot);
		find_scans(feeder, inputs[i], node);
	}
}

static bool reads(const struct feeder *feeder, const struct event *event, enum reading reading)
{
	LIST_EACH(reader, feeder->readers)
		LIST_EACH(column, reader->scan->scan.columns)
			if (reader->scan->scan.event == event && column->reading == reading)
				return true;
	return false;
}

static bool needs_event_probe(const struct feeder *feeder, const struct event *event)
{
	return !event_is_probe(event) &&
	       (reads(feeder, event, READ_KERNEL_TEXT) || reads(feeder, event, READ_USER_TEXT) ||
		(feeder->by_probe_only && reads(feeder, event, READ_COMM)));
}

/* The process tests every event again, so the kernel may leave out any AND-term. */
static const struct filter *reader_filter(struct feeder *feeder, const struct reader *reader,
					  bool for_probe)
{
	struct builder *builder = feeder->builder;
	const struct test *test, *relaxed;
	struct tests terms = { 0 };

	builder->lowering.pipeline = pipeline_flatten(builder->arena, reader->top, false);
	LIST_PUSH(builder->arena, terms, not_ourselves(builder, 0));
	LIST_EACH(condition, builder->lowering.pipeline->tables.items[0].conditions) {
		struct lowering trial = builder->lowering;
		const struct test *term = lower_condition(&trial, *condition, true);

		feeder->exact &= !trial.refusal;
		if (!trial.refusal)
			LIST_PUSH(builder->arena, terms, term);
	}
	test = test_all(builder->arena, terms);
	relaxed = test_relaxed(builder->arena, test, 0, for_probe);
	feeder->exact &= test_equal(relaxed, test);
	return chain_filter(chain_new(builder, 0, false), relaxed);
}

static bool is_too_long(struct arena *arena, const struct filter *filter, size_t room)
{
	struct buffer text = { .arena = arena };

	if (filter)
		filter_write(filter, &text);
	return text.length > room;
}

static const struct filter *event_filter(struct feeder *feeder, const struct event *event,
					 bool for_probe)
{
	struct builder *builder = feeder->builder;
	struct filter *any = NEW(builder->arena, struct filter);
	const struct filter *whole;
	bool takes_all = false;

	any->kind = FILTER_ANY;
	LIST_EACH(reader, feeder->readers) {
		const struct filter *filter;

		if (reader->scan->scan.event != event)
			continue;
		filter = reader_filter(feeder, reader, for_probe);
		takes_all |= !filter;
		LIST_PUSH(builder->arena, any->parts, filter);
	}
	if (takes_all)
		return NULL;
	whole = any->parts.count == 1 ? any->parts.items[0] : any;
	if (!is_too_long(builder->arena, whole, for_probe ? 300 : COMMAND_BYTES - 20))
		return whole;
	feeder->exact = false;
	return chain_filter(chain_new(builder, 0, false), not_ourselves(builder, 0));
}

/* Points the column at the probe's own field, or notes which field of the event probe has it. */
static void bind_column(struct builder *builder, struct feed *feed, struct probe_use *probe,
			struct scan_column *column, size_t index)
{
	struct leaf leaf = { .reading =
				     column->reading == READ_STORED ? READ_FIELD : column->reading,
			     .field = column->field,
			     .type = column->type };

	if (!probe) {
		builder->program.follows_names |= column->reading == READ_COMM;
	} else if (feed->probe && leaf_needs_probe(&leaf)) {
		struct supplement supplement = { index, probe_field(builder, probe, &leaf)->name };

		LIST_PUSH(builder->arena, feed->supplements, supplement);
	} else if (!feed->probe &&
		   (leaf_needs_probe(&leaf) || (leaf.field && leaf.field->fetches))) {
		column->field = probe_field(builder, probe, &leaf);
		if (leaf_needs_probe(&leaf))
			column->reading = READ_FIELD;
	}
}

static void feed_event(struct feeder *feeder, const struct event *event)
{
	struct builder *builder = feeder->builder;
	bool supplemented = needs_event_probe(feeder, event);
	const struct filter *filter = event_filter(feeder, event, supplemented);
	struct probe_use *probe =
		supplemented || event_is_probe(event) ? builder_probe(builder, event) : NULL;
	const struct event *recorded = event_is_probe(event) ? &probe->event : event;
	struct feed common = { .place = PLACE_MAIN,
			       .system = recorded->system,
			       .event = recorded->name,
			       .wants_stack = reads(feeder, event, READ_STACK),
			       .probe = supplemented ? probe->event.name : NULL };

	LIST_EACH(reader, feeder->readers) {
		struct scan *scan = &reader->scan->scan;
		struct feed feed = common;

		if (scan->event != event)
			continue;
		feed.scan = reader->scan;
		for (size_t i = 0; i < scan->columns.count; i++)
			bind_column(builder, &feed, probe, &scan->columns.items[i], i);
		LIST_PUSH(builder->arena, builder->program.feeds, feed);
	}
	/* Records are matched up by their order, so all that follow an event share its filter. */
	if (supplemented) {
		probe->filter = filter;
		builder_enable(builder, PLACE_MAIN, probe->event.system, probe->event.name, NULL);
	}
	if (common.wants_stack)
		builder_plain_trigger(builder, PLACE_MAIN, common.system, common.event,
				      "stacktrace", filter);
	builder_enable(builder, PLACE_MAIN, common.system, common.event, filter);
}

bool feed_scans(struct builder *builder, struct node *root, bool by_probe_only)
{
	struct feeder feeder = { .builder = builder,
				 .by_probe_only = by_probe_only,
				 .exact = true };

	find_scans(&feeder, root, NULL);
	LIST_EACH(reader, feeder.readers) {
		const struct reader *first = feeder.readers.items;

		while (first->scan->scan.event != reader->scan->scan.event)
			first++;
		if (first == reader)
			feed_event(&feeder, reader->scan->scan.event);
	}
	return feeder.exact;
}
