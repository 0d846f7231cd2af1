/*
 * binder/from/call_events.c - where a table of calls gets its entries and exits.
 *
 * A tracer starts on any number of functions at once, and costs less for each call. Probes are
 * taken where only they can give what is asked for, if there are few enough functions.
 */
#include <fnmatch.h>
#include <string.h>

#include "binder/from/call_tables.h"
#include "catalog/traits.h"

#define INTEGER(field_name, bytes, has_sign)                                                       \
	{                                                                                          \
		.name = (field_name), .declared = "", .size = (bytes), .value_size = (bytes),      \
		.is_signed = (has_sign), .stored_signed = (has_sign)                               \
	}

/* The runtime finds their places, and their true sizes, in the events' formats. */
static const struct field live_fields[] = {
	{ .name = "common_pid",
	  .declared = "int",
	  .size = 4,
	  .value_size = 4,
	  .is_signed = true,
	  .stored_signed = true,
	  .is_task = true },
	INTEGER("common_flags", 1, false),
	INTEGER("func", 8, false),
	INTEGER("ip", 8, false),
	INTEGER("parent_ip", 8, false),
	INTEGER("depth", 4, true),
	INTEGER("overrun", 4, false),
	INTEGER("retval", 8, false),
	{ .name = "args", .declared = "", .layout = LAYOUT_ARRAY },
};

static const struct field probed_functions[CALL_SIDES] = {
	INTEGER("__probe_ip", 8, false),
	INTEGER("__probe_func", 8, false),
};

struct chooser {
	struct binder *b;
	const struct call_table *table;
	struct call_spec *spec;
	struct node *scans[CALL_SIDES];
};

const struct event *call_event_new(struct arena *arena, const char *name)
{
	struct event *event = NEW(arena, struct event);

	*event = (struct event){ .system = "ftrace", .name = name, .class = EVENT_TRACER };
	for (size_t i = 0; i < ARRAY_SIZE(live_fields); i++)
		LIST_PUSH(arena, event->fields, &live_fields[i]);
	return event;
}

static void add_column(struct chooser *chooser, size_t side, size_t detail,
		       struct scan_column column)
{
	struct node *scan = chooser->scans[side];
	size_t *place = &chooser->spec->sides[side].places[detail];

	LIST_EACH(known, scan->scan.columns)
		if (known->reading == column.reading && known->field == column.field &&
		    known->index == column.index)
			*place = (size_t)(known - scan->scan.columns.items) + 1;
	if (*place)
		return;
	LIST_PUSH(chooser->b->arena, scan->scan.columns, column);
	*place = ++scan->width;
}

/* `field` may be NULL. */
static void add_field(struct chooser *chooser, size_t side, size_t detail,
		      const struct field *field)
{
	struct scan_column column = { .reading = READ_FIELD, .field = field, .type = TYPE_TEXT };

	if (!field || field_is_array(field))
		return;
	if (field->layout == LAYOUT_INTEGER)
		column.type = field->is_signed ? TYPE_SIGNED : TYPE_UNSIGNED;
	add_column(chooser, side, detail, column);
}

static void add_named(struct chooser *chooser, size_t side, size_t detail, const char *name)
{
	if (chooser->scans[side])
		add_field(chooser, side, detail,
			  event_field(chooser->scans[side]->scan.event, name));
}

static void add_common(struct chooser *chooser, size_t side)
{
	add_column(chooser, side, DETAIL_TIME,
		   (struct scan_column){ .reading = READ_TIME, .type = TYPE_UNSIGNED });
	add_named(chooser, side, DETAIL_TASK, "common_pid");
	if (chooser->spec->rows == ROWS_OF_TREES)
		add_named(chooser, side, DETAIL_FLAGS, "common_flags");
}

static bool wants_results(const struct call_spec *spec)
{
	return spec->wanted[CALL_RESULT] || spec->wanted[CALL_ROOT_RESULT];
}

static void add_recorded_arguments(struct chooser *chooser)
{
	const struct node *entries = chooser->scans[CALL_ENTRIES];
	const struct field *field = entries ? event_field(entries->scan.event, "args") : NULL;

	add_field(chooser, CALL_ENTRIES, DETAIL_ARGUMENTS, field);
	for (size_t i = 0; field && field_is_array(field) && i < PROBE_ARGUMENTS; i++)
		add_column(chooser, CALL_ENTRIES, DETAIL_WORD(i),
			   (struct scan_column){ .reading = READ_ELEMENT,
						 .field = field,
						 .index = i,
						 .type = TYPE_UNSIGNED });
}

static void read_tracer_records(struct chooser *chooser, bool with_arguments, bool with_results)
{
	struct call_spec *spec = chooser->spec;

	for (size_t side = 0; side < CALL_SIDES && chooser->scans[side]; side++) {
		const struct event *event = chooser->scans[side]->scan.event;

		add_common(chooser, side);
		add_named(chooser, side, DETAIL_FUNCTION,
			  chooser->scans[CALL_EXITS] ? "func" : "ip");
		if (!spec->sides[side].places[DETAIL_FUNCTION] ||
		    !spec->sides[side].places[DETAIL_TASK])
			bind_fail(chooser->b, chooser->table->span, NULL,
				  "the records of %s do not name their function and task",
				  event->name);
		if (chooser->scans[CALL_EXITS])
			add_named(chooser, side, DETAIL_DEPTH, "depth");
	}
	if (spec->rows == ROWS_OF_ENTRIES) {
		add_named(chooser, CALL_ENTRIES, DETAIL_CALLER, "parent_ip");
		return;
	}
	add_named(chooser, CALL_EXITS, DETAIL_OVERRUN, "overrun");
	add_named(chooser, CALL_EXITS, DETAIL_DURATION, "duration");
	add_named(chooser, CALL_EXITS, DETAIL_CALL_TIME, "calltime");
	add_named(chooser, CALL_EXITS, DETAIL_RETURN_TIME, "rettime");
	if (with_arguments)
		add_recorded_arguments(chooser);
	if (with_results)
		add_named(chooser, CALL_EXITS, DETAIL_RESULT, "retval");
}

/* The kernel reads a blank as the end of a pattern, and some other signs as commands. */
static const char *checked_glob(const struct chooser *chooser, const char *glob)
{
	static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				      "0123456789_.*?[]!-";

	if (glob[strspn(glob, allowed)])
		bind_fail(chooser->b, chooser->table->span, NULL,
			  "a tracer's pattern can hold only a name, *, ?, [a-z] and [!a-z]");
	return glob;
}

static void add_filter(struct chooser *chooser, struct tracer *tracer, const char *text)
{
	LIST_PUSH(chooser->b->arena, tracer->settings,
		  (struct tracer_setting){ "set_ftrace_filter", text });
}

/* How many of its functions the table needs besides its own. */
static size_t added_for(const struct call_table *table, enum landmark landmark)
{
	bool is_needed = table->spec.rows == ROWS_OF_TREES ||
			 (table->spec.rows == ROWS_OF_CALLS && landmark == LANDMARK_TASK_END);

	return is_needed ? table->traceable.landmarks[landmark] : 0;
}

static struct tracer *tracer_for(struct chooser *chooser)
{
	const struct call_table *table = chooser->table;
	struct arena *arena = chooser->b->arena;
	struct tracer *tracer = NEW(arena, struct tracer);
	bool has_exits = chooser->scans[CALL_EXITS];

	tracer->name = has_exits ? "function_graph" : "function";
	tracer->only_scope = table->is_scoped;
	LIST_EACH(pattern, table->all) {
		const char *glob = checked_glob(chooser, pattern->glob);

		/* No filter says "the kernel itself". The process tests each function again. */
		if (pattern->module && fnmatch(pattern->module, "vmlinux", 0))
			glob = arena_printf(arena, "%s:mod:%s", glob,
					    checked_glob(chooser, pattern->module));
		add_filter(chooser, tracer, glob);
	}
	for (enum landmark landmark = 0; landmark < LANDMARKS; landmark++)
		if (added_for(table, landmark))
			add_filter(chooser, tracer, landmark_glob(landmark));
	return tracer;
}

static void note_missing(struct chooser *chooser, const char *column, enum fact lacked)
{
	const struct call_spec *spec = chooser->spec;

	notes_add_once(chooser->b->diag->notes,
		       arena_printf(chooser->b->arena,
				    "%s is NULL: %s has %zu functions, probes take %d, and this "
				    "kernel lacks %s",
				    column, spec->shown, spec->function_count, PROBE_SITES,
				    fact_info(lacked)->lacked));
}

static void use_tracer(struct chooser *chooser)
{
	const struct facts *facts = &chooser->b->catalog->facts;
	struct tracer *tracer = tracer_for(chooser);
	struct call_spec *spec = chooser->spec;
	bool with_arguments =
		spec->wanted[CALL_ARGUMENTS] && fact_holds(facts, FACT_GRAPH_ARGUMENTS);
	bool with_results = wants_results(spec) && fact_holds(facts, FACT_GRAPH_RESULTS);

	if (with_arguments)
		LIST_PUSH(chooser->b->arena, tracer->settings,
			  (struct tracer_setting){ "options/funcgraph-args", "1" });
	for (size_t side = 0; side < CALL_SIDES && chooser->scans[side]; side++) {
		const struct event **event = &chooser->scans[side]->scan.event;
		struct event *own = arena_copy(chooser->b->arena, *event, sizeof(*own));

		own->tracer = tracer;
		*event = own;
	}
	read_tracer_records(chooser, with_arguments, with_results);
	if (spec->wanted[CALL_ARGUMENTS] && !with_arguments)
		note_missing(chooser, "args", FACT_GRAPH_ARGUMENTS);
	if (wants_results(spec) && !with_results)
		note_missing(chooser, "retval", FACT_GRAPH_RESULTS);
}

/* A function that has no such value, as a void one has no result, gives a constant. */
static struct fetch whole_register(const struct probe_column *column, size_t site)
{
	for (size_t i = 0; i < column->part_count; i++) {
		const struct fetch *part = &column->parts[i]->fetches[site];

		if (part->origin != FETCH_CONSTANT)
			return (struct fetch){ .origin = part->origin,
					       .operand = part->operand,
					       .name = part->name };
	}
	return (struct fetch){ .origin = FETCH_CONSTANT };
}

/* A column with no type, as each function reads it by one of its own. NULL if there is none. */
static const struct field *probed_word(struct arena *arena, const struct probe *probe,
				       const char *name)
{
	struct fetch *fetches = NEW_ARRAY(arena, struct fetch, probe->event->sites.count);
	struct field *field = NEW(arena, struct field);

	LIST_EACH(column, probe->columns) {
		if (strcmp((*column)->name, name) != 0)
			continue;
		for (size_t site = 0; site < probe->event->sites.count; site++)
			fetches[site] = whole_register(*column, site);
		*field = (struct field)INTEGER(name, sizeof(uint64_t), false);
		field->fetches = fetches;
		return field;
	}
	return NULL;
}

static const char *probed_list(const struct chooser *chooser)
{
	const struct call_table *table = chooser->table;
	struct buffer list = { .arena = chooser->b->arena };

	LIST_EACH(pattern, table->all)
		buffer_printf(&list, "%s%s", list.length ? "," : "", pattern->written);
	for (enum landmark landmark = 0; landmark < LANDMARKS; landmark++)
		if (added_for(table, landmark))
			buffer_printf(&list, ",%s", landmark_glob(landmark));
	return buffer_text(&list);
}

/* The catalog's own note would list what no tracer sees either. */
static const struct probe *find_probe(const struct chooser *chooser, enum event_class class)
{
	const struct probe_request request = { .class = class, .functions = probed_list(chooser) };
	const struct call_table *table = chooser->table;
	size_t wanted = table->traceable.count;
	struct binder *b = chooser->b;
	struct notes *notes = b->diag->notes;
	const struct probe *probe;

	b->diag->notes = NULL;
	probe = catalog_find_probe(b->catalog, &request, b->diag);
	b->diag->notes = notes;
	if (!probe)
		bind_give_up(b, table->span);
	for (enum landmark landmark = 0; landmark < LANDMARKS; landmark++)
		wanted += added_for(table, landmark);
	if (probe->event->sites.count < wanted)
		notes_add_once(notes,
			       arena_printf(b->arena,
					    "%s leaves out %zu functions that cannot be probed; "
					    "SHOW PROBES lists those that can",
					    table->spec.shown, wanted - probe->event->sites.count));
	return probe;
}

/*
 * The kernel misses the end of an interrupt that lands in another probe's handler. It then misses
 * all the calls inside as well, so none of them can pass for a child.
 */
static const bool *excused_sites(const struct chooser *chooser, const struct event *event)
{
	bool *excused = NEW_ARRAY(chooser->b->arena, bool, event->sites.count);

	for (size_t i = 0; i < event->sites.count; i++) {
		const char *function = event->sites.items[i].function;

		excused[i] = landmark_of(function) == LANDMARK_INTERRUPT_END &&
			     !function_set_find(chooser->spec->roots, function, "");
	}
	return excused;
}

static void use_probes(struct chooser *chooser)
{
	const struct probe *probes[CALL_SIDES];
	struct binder *b = chooser->b;

	for (size_t side = 0; side < CALL_SIDES; side++) {
		struct scan *scan = &chooser->scans[side]->scan;

		probes[side] =
			find_probe(chooser, side == CALL_ENTRIES ? EVENT_KPROBE : EVENT_KRETPROBE);
		scan->event = probes[side]->event;
		scan->may_miss = excused_sites(chooser, scan->event);
		scan->alias = side == CALL_ENTRIES ? "entry" : "return";
		LIST_EACH(column, scan->columns)
			if (column->field)
				column->field = event_field(scan->event, column->field->name);
		add_common(chooser, side);
		add_field(chooser, side, DETAIL_FUNCTION, &probed_functions[side]);
	}
	for (size_t i = 0; chooser->spec->wanted[CALL_ARGUMENTS] && i < PROBE_ARGUMENTS; i++)
		add_field(chooser, CALL_ENTRIES, DETAIL_WORD(i),
			  probed_word(b->arena, probes[CALL_ENTRIES],
				      arena_printf(b->arena, "arg%zu", i + 1)));
	if (wants_results(chooser->spec))
		add_field(chooser, CALL_EXITS, DETAIL_RESULT,
			  probed_word(b->arena, probes[CALL_EXITS], "retval"));
}

static const struct scan_column *first_stack(const struct scan *scan)
{
	LIST_EACH(column, scan->columns)
		if (column->type == TYPE_STACK)
			return column;
	return NULL;
}

static bool prefers_probes(const struct chooser *chooser)
{
	const struct facts *facts = &chooser->b->catalog->facts;
	const struct call_spec *spec = chooser->spec;

	return spec->rows == ROWS_OF_TREES && spec->function_count <= PROBE_SITES &&
	       fact_holds(facts, FACT_KPROBES) &&
	       (spec->wanted[CALL_ARGUMENTS] || wants_results(spec) ||
		first_stack(&chooser->scans[CALL_ENTRIES]->scan) ||
		!fact_holds(facts, FACT_GRAPH_TRACER));
}

static void need_tracer(const struct chooser *chooser)
{
	const struct scan_column *stack = first_stack(&chooser->scans[CALL_ENTRIES]->scan);
	enum fact fact = chooser->scans[CALL_EXITS] ? FACT_GRAPH_TRACER : FACT_FUNCTION_TRACER;
	const struct call_spec *spec = chooser->spec;
	struct binder *b = chooser->b;

	if (stack)
		bind_fail(b, stack->span, "Use caller, graph()'s path, or the stack of a kprobe().",
			  "%s runs on a tracer, which records no stack", spec->shown);
	if (fact_holds(&b->catalog->facts, fact))
		return;
	if (fact == FACT_FUNCTION_TRACER)
		diag_system(b->diag, "this kernel lacks %s", fact_info(fact)->lacked);
	else
		diag_system(b->diag,
			    "%s matches %zu functions, a probe takes at most %d, and this kernel "
			    "lacks %s",
			    spec->shown, spec->function_count, PROBE_SITES,
			    fact_info(fact)->lacked);
	diag_hint(b->diag, "%s",
		  fact == FACT_FUNCTION_TRACER
			  ? "Use kprobe()."
			  : "Narrow the pattern, as in graph('ksys_read', 'vfs_*'), or count "
			    "entries with functions().");
	bind_give_up(b, chooser->table->span);
}

void call_table_choose_events(struct binder *b, const struct call_table *table,
			      struct call_spec *spec, struct node *node)
{
	struct chooser chooser = { b, table, spec, { node->input, node->second } };

	if (catalog_has_only_events(b->catalog)) {
		read_tracer_records(&chooser, spec->wanted[CALL_ARGUMENTS], wants_results(spec));
	} else if (prefers_probes(&chooser)) {
		use_probes(&chooser);
	} else {
		need_tracer(&chooser);
		use_tracer(&chooser);
	}
}
