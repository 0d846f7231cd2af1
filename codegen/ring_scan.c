/*
 * codegen/ring_scan.c - events recorded as they are, for the process to work on.
 *
 * With --engine user:
 *
 *     SELECT bytes_req FROM kmalloc WHERE bytes_req > 4096 AND bytes_req < bytes_alloc
 *
 *     kmalloc  filter: bytes_req > 4096
 *
 * The filter only spares the ring: the process tests all of WHERE again. An event that several
 * scans read is recorded once, behind the OR of their filters.
 */
#include "codegen/fetched_text.h"
#include "codegen/output_rows.h"
#include "codegen/rules/rules.h"
#include "codegen/sampler.h"
#include "codegen/tracer.h"
#include "planner/tree.h"

enum {
	MOST_SHARED_BYTES = 8 << 20
};

struct reader {
	struct node *scan;
	struct node *top; /* the scan, or the filter on it */
	enum comm_source comm;
};

struct recorder {
	struct builder *builder;
	LIST(struct reader) readers;
	size_t most_bytes; /* of the arena, which measure the work; past them no filter is made */
	bool exact;
	bool wants_all; /* a reader of the latest event has no term for its filter */
};

static bool asks_scope(const struct expr *expr)
{
	LIST_EACH(arg, expr->args)
		if (asks_scope(*arg))
			return true;
	return expr->op == OP_IN_SCOPE;
}

bool tree_asks_scope(struct arena *arena, struct node *root)
{
	struct node *inputs[3];

	for (size_t i = node_inputs(root, inputs); i-- > 0;) {
		struct expr_slots slots = node_exprs(arena, root, i);

		LIST_EACH(slot, slots)
			if (asks_scope(**slot))
				return true;
		if (tree_asks_scope(arena, inputs[i]))
			return true;
	}
	return node_joint_condition(root) && asks_scope(node_joint_condition(root));
}

static void find_scans(struct recorder *recorder, struct node *node, struct node *parent,
		       enum comm_source comm)
{
	struct node *inputs[3];
	size_t count = node_inputs(node, inputs);

	if (node->kind == NODE_SCAN)
		LIST_PUSH(recorder->builder->arena, recorder->readers,
			  (struct reader){ node,
					   parent && parent->kind == NODE_FILTER ? parent : node,
					   comm });
	for (size_t i = 0; i < count; i++)
		find_scans(recorder, inputs[i], node, comm);
}

/* Counts comm only where it must come from a probe. */
static bool reads(const struct recorder *recorder, const struct event *event, enum reading reading)
{
	LIST_EACH(reader, recorder->readers) {
		bool is_followed =
			reader->comm == COMM_FOLLOWED ||
			(reader->comm == COMM_BY_PROBE_OR_FOLLOWED && !event_takes_probe(event));

		if (reader->scan->scan.event != event || (reading == READ_COMM && is_followed))
			continue;
		LIST_EACH(column, reader->scan->scan.columns)
			if (column->reading == reading)
				return true;
	}
	return false;
}

/* Where the kernel skips too many frames, an event probe gives it some of its own to skip. */
static bool takes_stack_on_probe(const struct recorder *recorder, const struct event *event)
{
	const struct facts *facts = &recorder->builder->catalog->facts;

	return reads(recorder, event, READ_STACK) && event_takes_probe(event) &&
	       (event->class == EVENT_TRACEPOINT || event->class == EVENT_SYSCALL) &&
	       !fact_holds(facts, FACT_WHOLE_STACK_RECORDS) && fact_holds(facts, FACT_EVENT_PROBES);
}

static bool needs_event_probe(const struct recorder *recorder, const struct event *event)
{
	LIST_EACH(reader, recorder->readers)
		LIST_EACH(column, reader->scan->scan.columns)
			if (reader->scan->scan.event == event &&
			    field_needs_probe(event, column->field))
				return true;
	return !event_is_probe(event) &&
	       (reads(recorder, event, READ_KERNEL_TEXT) ||
		reads(recorder, event, READ_USER_TEXT) || reads(recorder, event, READ_COMM));
}

/* The kernel stops at the first term that fails, so one that rarely does is best at the end. */
static const struct kpred *tested_last(struct arena *arena, const struct kpred *all,
				       const struct kpred *term)
{
	struct kpreds rest = all->parts;

	if (all->kind != KPRED_ALL || rest.items[0] != term)
		return all;
	rest.items++;
	rest.capacity = --rest.count;
	return kpred_and(arena, kpred_all(arena, rest), term);
}

static bool is_beyond_filters(const struct pipeline *pipeline, const struct expr *expr)
{
	const struct leaf *leaf = pipeline_leaf(pipeline, expr);

	LIST_EACH(arg, expr->args)
		if (is_beyond_filters(pipeline, *arg))
			return true;
	return leaf && (leaf->reading == READ_USER_STACK || leaf->reading == READ_USER_SYMBOL ||
			leaf->reading == READ_TASK);
}

/* The process tests every event again, so the kernel may leave out any AND-term. */
static const struct filter *reader_filter(struct recorder *recorder, const struct reader *reader,
					  bool for_probe)
{
	struct builder *builder = recorder->builder;
	const struct kpred *kpred, *relaxed;
	struct kpreds terms = { 0 };
	size_t effort = 0; /* of this filter alone, which can always do with fewer terms */
	bool is_spent = arena_bytes(builder->arena) > recorder->most_bytes;

	builder->lowering.pipeline = pipeline_flatten(builder->arena, reader->top, false);
	LIST_PUSH(builder->arena, terms, not_ourselves(builder, 0));
	LIST_EACH(condition, builder->lowering.pipeline->tables.items[0].conditions) {
		struct lowering attempt = builder->lowering;
		const struct kpred *term;

		if (is_spent) {
			recorder->exact = false;
			break;
		}
		if (is_beyond_filters(builder->lowering.pipeline, *condition))
			continue;
		attempt.effort = effort;
		term = lower_condition(&attempt, *condition, true);
		effort = attempt.effort;
		recorder->exact &= !attempt.refusal;
		if (!attempt.refusal)
			LIST_PUSH(builder->arena, terms, term);
	}
	recorder->wants_all |= terms.count == 1;
	kpred = kpred_all(builder->arena, terms);
	relaxed = kpred_relaxed(builder->arena, kpred, 0, for_probe);
	recorder->exact &= kpred_equal(relaxed, kpred);
	return triggers_filter(triggers_new(builder, 0, false),
			       tested_last(builder->arena, relaxed, terms.items[0]));
}

static bool is_too_long(struct arena *arena, const struct filter *filter, size_t room)
{
	struct buffer text = { .arena = arena };

	if (filter)
		filter_write(filter, &text);
	return text.length > room;
}

static const struct filter *event_filter(struct recorder *recorder, const struct event *event,
					 bool for_probe)
{
	struct builder *builder = recorder->builder;
	struct filter *any = NEW(builder->arena, struct filter);
	const struct filter *whole;
	bool takes_all = false;

	any->kind = FILTER_ANY;
	recorder->wants_all = false;
	LIST_EACH(reader, recorder->readers) {
		const struct filter *filter;

		if (reader->scan->scan.event != event)
			continue;
		filter = reader_filter(recorder, reader, for_probe);
		takes_all |= !filter;
		LIST_PUSH(builder->arena, any->parts, filter);
	}
	if (takes_all)
		return NULL;
	whole = any->parts.count == 1 ? any->parts.items[0] : any;
	if (!is_too_long(builder->arena, whole, for_probe ? 300 : COMMAND_BYTES - 20))
		return whole;
	recorder->exact = false;
	return triggers_filter(triggers_new(builder, 0, false), not_ourselves(builder, 0));
}

/* Points the column at the probe's own field, or notes which field of the event probe has it. */
static void bind_column(struct builder *builder, struct ring_scan *ring_scan,
			struct probe_use *probe, struct scan_column *column, size_t index)
{
	bool is_symbol = column->reading == READ_USER_SYMBOL;
	struct leaf leaf = { .reading = is_symbol || column->reading == READ_STORED
						? READ_FIELD
						: column->reading,
			     .event = ring_scan->scan->scan.event,
			     .field = column->field,
			     .type = is_symbol ? TYPE_UNSIGNED : column->type };

	if (column->reading == READ_TASK) {
		builder->program.task_attributes |= 1U << column->index;
	} else if (!probe) {
		builder->program.follows_names |= column->reading == READ_COMM;
	} else if (ring_scan->probe && leaf_needs_probe(&leaf)) {
		struct supplement supplement = { index, probe_field(builder, probe, &leaf)->name };

		LIST_PUSH(builder->arena, ring_scan->supplements, supplement);
	} else if (!ring_scan->probe &&
		   (leaf_needs_probe(&leaf) || (leaf.field && leaf.field->fetches))) {
		column->field = probe_field(builder, probe, &leaf);
		if (leaf_needs_probe(&leaf))
			column->reading = READ_FIELD;
	}
}

/* `common` is what the event's scans share. `filter` and `probe` may be NULL. */
static void add_ring_scans(struct recorder *recorder, const struct event *event,
			   const struct filter *filter, struct probe_use *probe,
			   struct ring_scan *common)
{
	struct builder *builder = recorder->builder;
	struct sampler sampler = { 0 };

	LIST_EACH(reader, recorder->readers)
		if (events_are_same(reader->scan->scan.event, event))
			sampler_note_scan(builder, &reader->scan->scan, &sampler);
	sampler_add(builder, event, sampler, filter, common);
	LIST_EACH(reader, recorder->readers) {
		struct scan *scan = &reader->scan->scan;
		struct ring_scan ring_scan = *common;

		if (!events_are_same(scan->event, event))
			continue;
		recorder->exact &= !scan_needs_perf(scan);
		ring_scan.scan = reader->scan;
		if (builder->options->is_recorded)
			ring_scan.planned_columns =
				arena_copy(builder->arena, scan->columns.items,
					   scan->columns.count * sizeof(*scan->columns.items));
		for (size_t i = 0; i < scan->columns.count; i++)
			bind_column(builder, &ring_scan, probe, &scan->columns.items[i], i);
		LIST_PUSH(builder->arena, builder->program.ring_scans, ring_scan);
	}
}

/* Samples and a tracer's records have no filter, and nothing to enable. */
static void record_unfiltered(struct recorder *recorder, const struct event *event)
{
	struct ring_scan common = { .instance_id = INSTANCE_MAIN,
				    .system = event->system,
				    .event = event->name };

	if (event->class == EVENT_TRACER && event->tracer && reads(recorder, event, READ_STACK))
		refuse(&recorder->builder->lowering, NO_SPAN, "the %s tracer records no stack",
		       event->tracer->name);
	add_ring_scans(recorder, event, NULL, NULL, &common);
}

/* A recording holds the event itself, so its stand-in must fetch every field. */
static void fetch_all_fields(struct builder *builder, struct probe_use *probe,
			     const struct event *event, struct ring_scan *ring_scan)
{
	LIST_EACH(field, event->fields) {
		const struct leaf leaf = { .field = *field, .type = TYPE_UNSIGNED };

		LIST_PUSH(builder->arena, ring_scan->stand_in_fields,
			  (*field)->fetches ? probe_field(builder, probe, &leaf)->name
					    : (*field)->name);
	}
}

/* Whether each of its events is one record in a ring, with no stack and no sample. */
static bool comes_alone(const struct recorder *recorder, const struct event *event)
{
	LIST_EACH(reader, recorder->readers)
		if (events_are_same(reader->scan->scan.event, event) &&
		    scan_needs_perf(&reader->scan->scan))
			return false;
	return !reads(recorder, event, READ_STACK);
}

static void record_event(struct recorder *recorder, const struct event *event)
{
	struct builder *builder = recorder->builder;
	bool stack_on_probe = takes_stack_on_probe(recorder, event);
	bool supplemented = stack_on_probe || needs_event_probe(recorder, event);
	const struct filter *filter = event_filter(recorder, event, supplemented);
	struct probe_use *probe =
		supplemented || event_is_probe(event) ? builder_probe(builder, event) : NULL;
	const struct event *recorded = event_is_probe(event) ? &probe->event : event;
	struct ring_scan common = { .instance_id = INSTANCE_MAIN,
				    .system = recorded->system,
				    .event = recorded->name,
				    .wants_stack = reads(recorder, event, READ_STACK),
				    .probe = supplemented ? probe->event.name : NULL };

	if (recorder->wants_all && !supplemented && comes_alone(recorder, event) &&
	    rule_unfiltered(builder, event)) {
		common.own_pid = (uint32_t)builder->options->own_pid;
		filter = NULL;
	}
	if (event->stands_for && builder->options->is_recorded)
		fetch_all_fields(builder, probe, event, &common);
	add_ring_scans(recorder, event, filter, probe, &common);
	if (probe)
		probe_end_strings(builder, probe);
	if (common.reads_samples)
		return;
	/* Records are matched up by their order, so all that follow an event share its filter. */
	if (supplemented) {
		probe->filter = filter;
		builder_enable(builder, INSTANCE_MAIN, probe->event.system, probe->event.name,
			       NULL);
	}
	if (stack_on_probe)
		builder_plain_trigger(builder, INSTANCE_MAIN, probe->event.system,
				      probe->event.name, "stacktrace", NULL);
	else if (common.wants_stack)
		builder_plain_trigger(builder, INSTANCE_MAIN, common.system, common.event,
				      "stacktrace", filter);
	builder_enable(builder, INSTANCE_MAIN, common.system, common.event, filter);
}

bool record_scans(struct builder *builder, const struct recorded_rows *trees, size_t count)
{
	struct recorder recorder = { .builder = builder, .most_bytes = SIZE_MAX, .exact = true };

	/* One branch is bounded by its lowering, and many must share a bound. */
	if (count > 1)
		recorder.most_bytes = arena_bytes(builder->arena) + MOST_SHARED_BYTES;
	for (size_t i = 0; i < count; i++)
		if (trees[i].root)
			find_scans(&recorder, trees[i].root, NULL, trees[i].comm);
	LIST_EACH(reader, recorder.readers) {
		const struct reader *first = recorder.readers.items;
		const struct event *event = reader->scan->scan.event;

		while (!events_are_same(first->scan->scan.event, event))
			first++;
		if (first != reader)
			continue;
		if (event->tracer)
			builder_tracer(builder, event->tracer, reader->scan->span);
		if (event->class == EVENT_SAMPLE || event->class == EVENT_TRACER)
			record_unfiltered(&recorder, event);
		else
			record_event(&recorder, event);
	}
	return recorder.exact;
}
