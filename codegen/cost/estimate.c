/*
 * codegen/cost/estimate.c - adds up the prices of what a program does with one event.
 *
 * The event is taken to pass every filter and to find its start. Where several tables part the
 * rows among them, as a percentile's ranges do, it is counted in one and rejected by the others.
 */
#include "codegen/cost/cost.h"

#include <string.h>

#include "codegen/probe.h"

/* Instructions on x86-64 and Linux 6.12. bench/run shows the sums beside its measurements. */
enum {
	/* An event's record, before anything is done with it. */
	PRICE_SCRATCH_RECORD = 360,
	PRICE_RING_RECORD = 680, /* for the process, or for triggers that read the time */
	PRICE_NESTING = 100,	 /* of a synthetic event or an event probe */
	PRICE_KPROBE = 260,
	PRICE_UPROBE = 1500,
	PRICE_FETCH = 150,
	PRICE_TEXT_FETCH = 600,
	PRICE_STACK = 4400,
	PRICE_SAMPLE = 1600,
	PRICE_COMPAT_PROBE = 1400, /* where one fires beside each event of a system call */

	/* Triggers. */
	PRICE_FILTER = 45,
	PRICE_COMPARISON = 28,
	PRICE_HIT = 485,
	PRICE_COMPOUND_KEY = 115,
	PRICE_KEY_WORD = 35, /* each 8 bytes after the first */
	PRICE_REFERENCE = 230,
	PRICE_REFERENCE_WORD = 26,
	PRICE_VALUE = 70, /* a sum or a variable */
	PRICE_OPERATOR = 60,
	PRICE_MAXIMUM = 90,

	/* The process. */
	PRICE_READ = 150,
	PRICE_TASK_COLUMN = 150,
	PRICE_PAIR = 80,
	PRICE_AGGREGATE = 50,
	PRICE_OUTPUT = 400,
};

struct estimator {
	const struct compiler *compiler;
	const struct builder *builder;
	struct costs costs;
	LIST(const struct event *) events; /* of the costs */
};

static unsigned comparisons(const struct filter *filter)
{
	unsigned count = filter->kind == FILTER_COMPARE;

	LIST_EACH(part, filter->parts)
		if (filter->kind == FILTER_ALL || part == filter->parts.items)
			count += comparisons(*part);
	return count;
}

static unsigned formula_price(const struct formula *formula)
{
	return (formula->count - 1) * PRICE_OPERATOR;
}

/* Each variable that it reads is looked up by the key, its own as well as another trigger's. */
static unsigned hit_price(const struct hist_trigger *hist)
{
	const struct trigger *trigger = &hist->trigger;
	unsigned words = hist->key_bytes / sizeof(uint64_t) - 1, references = hist->inputs.count;
	unsigned price = PRICE_HIT + (words ? PRICE_COMPOUND_KEY : 0) + words * PRICE_KEY_WORD +
			 (trigger->sums.count + trigger->variables.count) * PRICE_VALUE;

	LIST_EACH(key, trigger->keys)
		price += formula_price(key);
	LIST_EACH(cell, hist->table.keys)
		price += cell->format == CELL_STACK ? PRICE_STACK - words * PRICE_KEY_WORD : 0;
	LIST_EACH(variable, trigger->variables) {
		price += formula_price(&variable->formula);
		references += trigger_passes(trigger, variable);
	}
	LIST_EACH(action, trigger->actions)
		price += (*action)->handler == ON_MAX ? PRICE_MAXIMUM : 0;
	if (hist->consumed && !hist->inputs.count)
		references++;
	return price + references * (PRICE_REFERENCE + words * PRICE_REFERENCE_WORD);
}

static unsigned hists_price(const struct event_triggers *triggers)
{
	unsigned price = 0, dearest_part = 0;

	LIST_EACH(each, triggers->hists) {
		for (const struct hist_trigger *hist = *each; hist; hist = hist->helper) {
			const struct filter *filter = hist->trigger.filter;
			unsigned hit = hit_price(hist);

			if (filter)
				hit += (comparisons(filter) - 1) * PRICE_COMPARISON;
			price += filter ? PRICE_FILTER + PRICE_COMPARISON : 0;
			/* One that discards starts seldom finds any, and an audit counts rare
			 * events. */
			if (hist->table.drops_are_harmless)
				price += PRICE_REFERENCE;
			else if (!filter || hist->is_keyed)
				price += hit;
			else if (hist->table.partial && hit > dearest_part)
				dearest_part = hit;
		}
	}
	return price + dearest_part;
}

/* What it takes to fire a probe, over what it takes to record a trace event. */
static unsigned probe_price(const struct event *probe)
{
	unsigned price = PRICE_KPROBE;

	if (probe->class == EVENT_EPROBE)
		price = PRICE_NESTING;
	if (probe->class == EVENT_UPROBE || probe->class == EVENT_URETPROBE)
		price = PRICE_UPROBE;
	LIST_EACH(field, probe->fields)
		price += (*field)->layout == LAYOUT_INTEGER ? PRICE_FETCH : PRICE_TEXT_FETCH;
	return price;
}

static unsigned probe_price_by_name(const struct builder *builder, const char *name)
{
	LIST_EACH(probe, builder->probes)
		if (!strcmp((*probe)->event.name, name))
			return probe_price(&(*probe)->event);
	return 0;
}

static bool fire_alike(const struct event_triggers *a, const struct event_triggers *b)
{
	return a->instance_id == b->instance_id && !strcmp(a->name, b->name) &&
	       !strcmp(a->system, b->system);
}

/* Only the first of the triggers on one kernel event pay for its record. */
static unsigned record_price(const struct estimator *estimator,
			     const struct event_triggers *triggers)
{
	LIST_EACH(other, estimator->builder->events) {
		if (*other == triggers)
			break;
		if (fire_alike(*other, triggers))
			return 0;
	}
	return (estimator->builder->has_timed_triggers && triggers->instance_id == INSTANCE_MAIN
			? PRICE_RING_RECORD
			: PRICE_SCRATCH_RECORD) +
	       (triggers->from.producer ? PRICE_NESTING : 0) +
	       probe_price_by_name(estimator->builder, triggers->name);
}

static void add_triggers(const struct estimator *estimator, const struct event *event,
			 struct event_cost *cost)
{
	const struct builder *builder = estimator->builder;

	LIST_EACH(each, builder->events) {
		const struct event_triggers *triggers = *each;

		if (triggers->event != event)
			continue;
		/* A synthetic event with no trigger is there to be recorded. */
		if (triggers->from.producer && !triggers->hists.count)
			cost->in_ring += PRICE_NESTING + PRICE_RING_RECORD + PRICE_READ;
		else
			cost->in_triggers +=
				record_price(estimator, triggers) + hists_price(triggers);
		LIST_EACH(hist, triggers->hists)
			if (triggers->instance_id != INSTANCE_CAPTURE)
				LIST_PUSH(builder->arena, cost->tables, (*hist)->index);
	}
}

static unsigned ring_price(const struct builder *builder, const struct event *event)
{
	LIST_EACH(scan, builder->program.ring_scans) {
		unsigned price = PRICE_READ + probe_price_by_name(builder, scan->event);

		if (scan->scan->scan.event != event)
			continue;
		LIST_EACH(column, scan->scan->scan.columns)
			if (column->reading == READ_TASK || column->reading == READ_COMM)
				price += PRICE_TASK_COLUMN;
		if (scan->sampler) {
			const struct sampler *sampler =
				&builder->program.samplers.items[scan->sampler - 1];

			price += PRICE_SAMPLE + (sampler->wants_stack || sampler->wants_user_stack
							 ? PRICE_STACK
							 : 0);
		}
		if (scan->probe)
			price += PRICE_RING_RECORD + PRICE_READ +
				 probe_price_by_name(builder, scan->probe);
		if (!scan->reads_samples)
			price += PRICE_RING_RECORD + (scan->wants_stack ? PRICE_STACK : 0);
		return price;
	}
	return 0;
}

static struct event_cost *cost_of(struct estimator *estimator, const struct branch *branch,
				  const struct event *event)
{
	const struct compat_probes *compat = estimator->compiler->compat;
	struct arena *arena = estimator->builder->arena;
	struct event_cost cost = { .name = event->class == EVENT_MARKER ? "marker" : event->name };

	for (size_t i = 0; i < estimator->events.count; i++)
		if (estimator->events.items[i] == event)
			return &estimator->costs.events.items[i];
	add_triggers(estimator, event, &cost);
	/* The ring's filter rejects the tasks that triggers take. */
	if (branch->window.keys)
		cost.in_triggers += PRICE_FILTER + PRICE_COMPARISON;
	else
		cost.in_ring += ring_price(estimator->builder, event);
	if (compat && compat->see_all_calls && event->class == EVENT_SYSCALL)
		*(cost.in_triggers ? &cost.in_triggers : &cost.in_ring) += PRICE_COMPAT_PROBE;
	LIST_PUSH(arena, estimator->events, event);
	LIST_PUSH(arena, estimator->costs.events, cost);
	return &estimator->costs.events.items[estimator->costs.events.count - 1];
}

/* `above` is what the process does with each row of `node`. */
static void add_scans(struct estimator *estimator, const struct branch *branch,
		      const struct node *node, unsigned above)
{
	bool pairs = node->kind == NODE_PAIR && branch->strategy == STRATEGY_PROCESS;
	struct node *inputs[3];
	size_t count = node_inputs(node, inputs);

	/* The function and graph tracers have an estimate of their own; see calls.c. */
	if (node->kind == NODE_SCAN &&
	    !(node->scan.event->tracer && estimator->builder->program.traced_functions))
		cost_of(estimator, branch, node->scan.event)->in_ring += above;
	for (size_t i = 0; i < count; i++) {
		bool gives_rows = node->kind != NODE_PAIR || inputs[i] == node->pair.end.input;

		add_scans(estimator, branch, inputs[i],
			  (gives_rows ? above : 0) + (pairs ? PRICE_PAIR : 0));
	}
}

static unsigned row_price(const struct branch *branch)
{
	const struct node *aggregate = branch->cut.aggregate;

	if (strategy_counts(branch->strategy) || branch->strategy == STRATEGY_ROW_VIEW)
		return 0;
	return aggregate ? PRICE_AGGREGATE * aggregate->grouping.aggregates.count : PRICE_OUTPUT;
}

struct costs costs_estimate(const struct compiler *compiler, const struct branch *branches,
			    size_t count)
{
	struct estimator estimator = { .compiler = compiler, .builder = &compiler->builder };
	uint64_t in_rings = 0, recorded = 0;

	for (size_t i = 0; i < count; i++)
		add_scans(&estimator, &branches[i], *branches[i].cut.body, row_price(&branches[i]));
	LIST_EACH(cost, estimator.costs.events) {
		in_rings += cost->in_ring;
		recorded += cost->in_ring > 0;
	}
	estimator.costs.of_record = recorded ? in_rings / recorded : PRICE_RING_RECORD + PRICE_READ;
	return estimator.costs;
}

uint64_t costs_total(const struct costs *costs)
{
	uint64_t total = 0;

	LIST_EACH(cost, costs->events)
		total += cost->in_triggers + cost->in_ring;
	return total;
}
