/* codegen/assemble.c - lays what the builder gathered out as steps, in an order that works. */
#include <inttypes.h>
#include <string.h>

#include "codegen/builder.h"
#include "codegen/probe.h"
#include "codegen/rules/rules.h"
#include "codegen/tracer.h"

enum {
	NEW_INSTANCE_KIB = 1410,
	RINGS_KIB = 256 * 1024, /* for all CPUs together, within the two bounds below */
	RINGS_SHARE = 16,	/* or this part of the memory to spare, if that is more */
	SMALLEST_RING_KIB = 1024,
	LARGEST_RING_KIB = 8192,
	LONGEST_STRING_KIB = 4, /* that a probe fetches */
	BUSY_PAGE_KIB = 8,	/* larger ones cost more, as the last is read before it is full */
	LARGEST_PAGE_KIB = 512,
	ENTRY_BYTES = 128,
	VARIABLE_BYTES = 17,
};

static void add(struct builder *builder, struct step step)
{
	builder_step(builder, &builder->program.install, step);
}

static void add_all(struct builder *builder, struct steps steps)
{
	LIST_EACH(step, steps)
		add(builder, *step);
}

static void set(struct builder *builder, enum instance_id instance_id, const char *file,
		const char *value)
{
	add(builder, (struct step){ STEP_APPEND, instance_id, file, value, NULL });
}

static bool is_read(const struct builder *builder, enum instance_id instance_id)
{
	LIST_EACH(ring_scan, builder->program.ring_scans)
		if (ring_scan->instance_id == instance_id && !ring_scan->reads_samples)
			return true;
	return false;
}

static uint32_t ring_kib(const struct builder *builder, enum instance_id instance_id)
{
	uint64_t all = builder->options->spare_kib / RINGS_SHARE;
	uint64_t share = (all > RINGS_KIB ? all : RINGS_KIB) /
			 (builder->catalog->cpus ? builder->catalog->cpus : 1);

	if (builder->options->buffer_kib)
		return builder->options->buffer_kib;
	if (instance_id == INSTANCE_CAPTURE)
		return NEW_INSTANCE_KIB;
	share = share < LARGEST_RING_KIB ? share : LARGEST_RING_KIB;
	return share > SMALLEST_RING_KIB ? (uint32_t)share : SMALLEST_RING_KIB;
}

/*
 * The kernel drops a record that is larger than a page of its ring, does not count it, and runs no
 * trigger for it. Larger pages also take fewer calls to read.
 */
static void size_pages(struct builder *builder, uint32_t ring_kib)
{
	bool is_busy = builder->rules.used[RULE_UNFILTERED] && ring_kib >= SMALLEST_RING_KIB;
	const struct facts *facts = &builder->catalog->facts;
	uint32_t kib = BUSY_PAGE_KIB;
	bool may_drop = false;
	size_t strings = 0;

	LIST_EACH(probe, builder->probes) {
		size_t count = probe_long_strings(*probe);

		strings = count > strings ? count : strings;
		/* The process sees an event whose event probe has no record, and notes the NULL. */
		may_drop |=
			count && ((*probe)->event.class != EVENT_EPROBE || builder->events.count);
	}
	if (strings && fact_holds(facts, FACT_LONG_RECORDS)) {
		while (kib <= strings * LONGEST_STRING_KIB && kib < LARGEST_PAGE_KIB)
			kib *= 2;
	} else {
		builder->program.may_drop_long_records = may_drop;
		if (!is_busy || !fact_holds(facts, FACT_LARGE_PAGES))
			return;
	}
	set(builder, INSTANCE_MAIN, "buffer_subbuf_size_kb",
	    arena_printf(builder->arena, "%" PRIu32, kib));
}

/*
 * A pid filter that lists no real task hides all events, from triggers too. Where the kernel may
 * refuse the id that no task can have, the highest that one could have stands in.
 */
static const char *no_task(const struct builder *builder)
{
	return fact_holds(&builder->catalog->facts, FACT_IMPOSSIBLE_PID) ? IMPOSSIBLE_PID : NO_TASK;
}

/*
 * A kernel that refuses the one refuses all above pid_max, and a tracer heeds no filter of events.
 * Rings alone can be switched instead.
 */
static bool switches_ring(const struct builder *builder)
{
	return !builder->events.count &&
	       (builder->program.tracer.name ||
		fact_find(&builder->catalog->facts, FACT_IMPOSSIBLE_PID) == TRUTH_NO);
}

static void add_instance(struct builder *builder, enum instance_id instance_id, const char *suffix)
{
	struct program *program = &builder->program;
	uint32_t kib = NEW_INSTANCE_KIB;

	program->instances[instance_id] =
		arena_printf(builder->arena, "%s%s", program->prefix, suffix);
	add(builder, (struct step){ .kind = STEP_INSTANCE, .instance_id = instance_id });
	if (instance_id == INSTANCE_MAIN && (switches_ring(builder) || program->tracer.name))
		set(builder, instance_id, "tracing_on", "0");
	if (instance_id == INSTANCE_MAIN && !switches_ring(builder))
		set(builder, instance_id, "set_event_pid", no_task(builder));
	if (is_read(builder, instance_id) || instance_id == INSTANCE_CAPTURE) {
		kib = ring_kib(builder, instance_id);
		if (instance_id != INSTANCE_MAIN)
			set(builder, instance_id, "trace_clock", "mono");
	}
	if (instance_id == INSTANCE_MAIN)
		size_pages(builder, kib);
	if (kib != NEW_INSTANCE_KIB)
		set(builder, instance_id, "buffer_size_kb",
		    arena_printf(builder->arena, "%" PRIu32, kib));
	/* A snapshot is a second ring. */
	program->ring_bytes += (uint64_t)kib * 1024 * builder->catalog->cpus *
			       (instance_id == INSTANCE_CAPTURE ? 2 : 1);
}

static void define(struct builder *builder, struct buffer *line, const char *undo)
{
	add(builder,
	    (struct step){ STEP_APPEND, INSTANCE_TOP, "dynamic_events", buffer_text(line), undo });
}

static void add_definitions(struct builder *builder)
{
	struct arena *arena = builder->arena;

	LIST_EACH(each, builder->synthetics) {
		struct buffer line = { .arena = arena };

		synthetic_write(*each, &line);
		define(builder, &line, arena_printf(arena, "-:synthetic/%s", (*each)->name));
	}
	LIST_EACH(each, builder->probes) {
		const struct event *event = &(*each)->event;

		for (size_t site = 0; site < event->sites.count; site++) {
			struct buffer line = { .arena = arena };

			probe_write(event, site, &line);
			if ((*each)->filter) {
				buffer_puts(&line, " if ");
				filter_write((*each)->filter, &line);
			}
			/* One line removes all the sites. */
			define(builder, &line,
			       site ? NULL
				    : arena_printf(arena, "-:%s/%s", event->system, event->name));
		}
	}
}

static uint32_t table_size(struct builder *builder, const struct hist_trigger *hist)
{
	uint32_t wanted =
		builder->options->table_size ? builder->options->table_size : DEFAULT_ENTRIES;
	uint32_t size = TRIGGER_SMALLEST;

	if (hist->table.drops_are_harmless)
		return size;
	wanted = rule_size_by_key(builder, hist, wanted);
	while (size < wanted && size < TRIGGER_LARGEST)
		size *= 2;
	return size;
}

static void check_limits(struct builder *builder, const struct hist_trigger *hist)
{
	size_t variables = hist->trigger.variables.count, references = hist->inputs.count;

	LIST_EACH(action, hist->trigger.actions) {
		variables += (*action)->handler == ON_MAX;
		if ((*action)->kind == ACTION_SAVE)
			variables += (*action)->parameters.count;
	}
	LIST_EACH(variable, hist->trigger.variables)
		references += trigger_passes(&hist->trigger, variable);
	if (variables > TRIGGER_VARIABLES || references > TRIGGER_VARIABLES)
		refuse(&builder->lowering, NO_SPAN, "a trigger can hold only %d values",
		       TRIGGER_VARIABLES);
}

static size_t hists_on_event(const struct builder *builder, const struct event_triggers *triggers)
{
	size_t count = 0;

	LIST_EACH(other, builder->events)
		if ((*other)->instance_id == triggers->instance_id &&
		    !strcmp((*other)->name, triggers->name) &&
		    !strcmp((*other)->system, triggers->system))
			count += (*other)->hists.count;
	return count;
}

static void add_table(struct builder *builder, const struct event_triggers *triggers,
		      struct hist_trigger *hist)
{
	struct program *program = &builder->program;
	struct table *table = &hist->table;
	const struct trigger *trigger = &hist->trigger;

	table->instance_id = triggers->instance_id;
	table->event = arena_printf(builder->arena, "%s/%s", triggers->system, triggers->name);
	table->tag = "hist:keys=";
	if (trigger->variables.count)
		table->tag = arena_printf(builder->arena, ":%s=", trigger->variables.items[0].name);
	LIST_EACH(other, program->tables)
		table->position += other->instance_id == table->instance_id &&
				   !strcmp(other->event, table->event);
	hist->index = program->tables.count;
	LIST_PUSH(builder->arena, program->tables, *table);
}

/* Returns whether that sets the instance's clock. */
static bool add_hist(struct builder *builder, const struct event_triggers *triggers,
		     struct hist_trigger *hist)
{
	struct trigger *trigger = &hist->trigger;
	struct buffer text = { .arena = builder->arena };
	bool sets_clock = hist->helper && add_hist(builder, triggers, hist->helper);

	/* The kernel tells triggers apart by their shape and the names of their variables only. */
	if (!trigger->variables.count && hists_on_event(builder, triggers) > 1) {
		struct variable tag = { builder_name(builder, "table"),
					formula_of((struct operand){ .kind = OPERAND_CONSTANT }) };

		LIST_PUSH(builder->arena, trigger->variables, tag);
	}
	check_limits(builder, hist);
	trigger->size = table_size(builder, hist);
	trigger->clock = "mono";
	sets_clock |= trigger_write(trigger, &text);
	builder_trigger_step(builder, &builder->program.install, triggers->instance_id,
			     triggers->system, triggers->name, buffer_text(&text));
	builder->program.table_bytes += trigger->size * (ENTRY_BYTES + hist->entry_bytes +
							 VARIABLE_BYTES * trigger->variables.count);
	if (triggers->instance_id != INSTANCE_CAPTURE)
		add_table(builder, triggers, hist);
	return sets_clock;
}

static void add_hists(struct builder *builder)
{
	LIST_EACH(triggers, builder->events)
		LIST_EACH(hist, (*triggers)->hists)
			builder->has_timed_triggers |= add_hist(builder, *triggers, *hist) &&
						       (*triggers)->instance_id == INSTANCE_MAIN;
	/* Setting a clock waits for two grace periods, even if it is the same one. */
	if (!builder->has_timed_triggers && is_read(builder, INSTANCE_MAIN))
		set(builder, INSTANCE_MAIN, "trace_clock", "mono");
}

static void add_audits(struct builder *builder)
{
	LIST_EACH(planned, builder->audits) {
		struct audit audit = { .cause = planned->cause,
				       .slack = planned->slack,
				       .of_deep_tasks = planned->of_deep_tasks };

		for (size_t i = 0; i < ARRAY_SIZE(planned->counts) && planned->counts[i].hist;
		     i++) {
			const struct hist_count *count = &planned->counts[i];
			struct audit_term kexpr = { count->hist->index, count->entries,
						    count->sign };

			LIST_PUSH(builder->arena, audit.terms, kexpr);
		}
		LIST_PUSH(builder->arena, builder->program.audits, audit);
	}
}

static void close_ring(struct builder *builder)
{
	struct program *program = &builder->program;
	struct step off = { STEP_APPEND, INSTANCE_MAIN, "tracing_on", "0", NULL };
	struct step wait = { STEP_APPEND, INSTANCE_MAIN, "set_event_notrace_pid", "0", NULL };

	builder_step(builder, &program->close, off);
	/* Replacing a list waits until every event that is being written is in its ring. */
	builder_step(builder, &program->close, wait);
	builder_step(builder, &program->close, wait);
}

static void add_pid_gate(struct builder *builder)
{
	struct program *program = &builder->program;
	struct step open = { STEP_REPLACE, INSTANCE_MAIN, "set_event_pid", "", NULL };
	struct step close = { STEP_APPEND, INSTANCE_MAIN, "set_event_pid", no_task(builder), NULL };

	rule_pid_filter(builder, &open, &close);
	builder_step(builder, &program->open, open);
	builder_step(builder, &program->close, close);
	/* Replacing a list waits until every trigger that is running has finished. */
	builder_step(builder, &program->close, close);
}

/* Triggers take their times from another clock while the ring is off, so it is on for longer. */
static void add_gate(struct builder *builder)
{
	struct program *program = &builder->program;
	struct step on = { STEP_APPEND, INSTANCE_MAIN, "tracing_on", "1", NULL };
	bool has_switch = switches_ring(builder) || program->tracer.name;

	if (has_switch)
		builder_step(builder, &program->open, on);
	if (program->gate == GATE_SCOPE)
		set(builder, INSTANCE_MAIN, "options/event-fork", "1");
	else if (!switches_ring(builder))
		add_pid_gate(builder);
	if (has_switch)
		close_ring(builder);
}

static void size_sample_rings(struct builder *builder)
{
	struct program *program = &builder->program;

	if (!program->samplers.count)
		return;
	program->sample_ring_bytes = (uint64_t)ring_kib(builder, INSTANCE_MAIN) * 1024;
	program->ring_bytes += program->sample_ring_bytes * builder->catalog->cpus;
}

void builder_finish(struct builder *builder)
{
	builder->program.prefix = builder->options->prefix;
	LIST_EACH(triggers, builder->events) {
		builder->uses[(*triggers)->instance_id] |= (*triggers)->hists.count > 0;
		builder_require(builder, FACT_HIST_TRIGGERS);
		builder_require(builder, FACT_TRIGGER_ARITHMETIC);
	}
	/* The main instance is first and last, because it says who owns all the rest. */
	add_instance(builder, INSTANCE_MAIN, "");
	add_gate(builder);
	add_definitions(builder);
	if (builder->uses[INSTANCE_ROWS])
		add_instance(builder, INSTANCE_ROWS, "_rows");
	if (builder->uses[INSTANCE_CAPTURE])
		add_instance(builder, INSTANCE_CAPTURE, "_capture");
	add_all(builder, builder->before);
	add_hists(builder);
	add_all(builder, builder->after);
	if (builder->program.tracer.name)
		tracer_install(builder, no_task(builder));
	add_audits(builder);
	size_sample_rings(builder);
}
