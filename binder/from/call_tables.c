#include "binder/from/call_tables.h"

#include <string.h>

#include "binder/from/tasks.h"

static const struct call_kind {
	const char *name, *events[CALL_SIDES];
} kinds[] = {
	[ROWS_OF_ENTRIES] = { "functions", { "function" } },
	[ROWS_OF_CALLS] = { "calls", { "funcgraph_entry", "funcgraph_exit" } },
	[ROWS_OF_TREES] = { "graph", { "funcgraph_entry", "funcgraph_exit" } },
};

#define IN(rows) (1U << (rows))
#define IN_ALL (IN(ROWS_OF_ENTRIES) | IN(ROWS_OF_CALLS) | IN(ROWS_OF_TREES))

static const struct call_column_info {
	const char *declared;
	enum type type;
	enum kind kind;
	unsigned tables;
	bool in_star;
} columns[CALL_COLUMNS] = {
	[CALL_NUMBER] = { "s64", TYPE_SIGNED, KIND_NUMBER, IN(ROWS_OF_TREES), true },
	[CALL_DEPTH] = { "s64", TYPE_SIGNED, KIND_NUMBER, IN(ROWS_OF_TREES), true },
	[CALL_FUNCTION] = { "text", TYPE_TEXT, KIND_TEXT, IN_ALL, true },
	[CALL_CALLER] = { "unsigned long", TYPE_UNSIGNED, KIND_KERNEL_ADDRESS,
			  IN(ROWS_OF_ENTRIES) | IN(ROWS_OF_TREES), true },
	[CALL_DURATION] = { "s64", TYPE_SIGNED, KIND_DURATION,
			    IN(ROWS_OF_CALLS) | IN(ROWS_OF_TREES), true },
	[CALL_SELF] = { "s64", TYPE_SIGNED, KIND_DURATION, IN(ROWS_OF_TREES), true },
	[CALL_PATH] = { "stack", TYPE_STACK, KIND_STACK, IN(ROWS_OF_TREES), false },
	[CALL_ARGUMENTS] = { "text", TYPE_TEXT, KIND_TEXT, IN(ROWS_OF_TREES), true },
	[CALL_RESULT] = { "long", TYPE_SIGNED, KIND_NUMBER, IN(ROWS_OF_TREES), true },
	[CALL_ROOT_DURATION] = { "s64", TYPE_SIGNED, KIND_DURATION, IN(ROWS_OF_TREES), false },
	[CALL_ROOT_RESULT] = { "long", TYPE_SIGNED, KIND_NUMBER, IN(ROWS_OF_TREES), false },
};

static void add_patterns(struct binder *b, struct call_table *table, const char *list)
{
	if (!function_set_add(b->arena, &table->all, list, b->diag))
		bind_give_up(b, table->span);
}

static void find_functions(struct binder *b, struct call_table *table, const char *roots,
			   const char *members)
{
	struct call_spec *spec = &table->spec;

	add_patterns(b, table, roots);
	spec->roots.count = table->all.count;
	if (spec->rows == ROWS_OF_TREES)
		add_patterns(b, table, members ? members : "*");
	spec->roots.items = table->all.items;
	spec->members = (struct function_set){ .items = table->all.items + spec->roots.count,
					       .count = table->all.count - spec->roots.count };
	if (!catalog_has_only_events(b->catalog) &&
	    !b->catalog->traceable_ops->count(b->catalog, table->all, &table->traceable, b->diag))
		bind_give_up(b, table->span);
	spec->function_count = table->traceable.count;
}

static struct bound_node *side_scan(struct binder *b, struct call_table *table, size_t side)
{
	const struct call_kind *kind = &kinds[table->spec.rows];
	const char *name = kind->events[side];

	if (!catalog_has_only_events(b->catalog))
		return scan_new(b, table->span, call_event_new(b->arena, name));
	table->recorded[side] = b->catalog->ops->find_event(b->catalog, "ftrace", name, b->diag);
	if (!table->recorded[side] && b->diag->failure == FAILURE_QUERY) {
		diag_clear(b->diag);
		bind_fail(b, table->span, NULL,
			  "%s() reads the records of the %s tracer, and this file has none",
			  kind->name, kind->events[CALL_EXITS] ? "function_graph" : "function");
	}
	if (!table->recorded[side])
		bind_give_up(b, table->span);
	return scan_new(b, table->span, table->recorded[side]);
}

/* A trace in text has names where the kernel has addresses. */
static bool has_named_callers(const struct call_table *table)
{
	const struct event *entries = table->recorded[CALL_ENTRIES];
	const char *name = table->spec.rows == ROWS_OF_ENTRIES ? "parent_ip" : "func";
	const struct field *field = entries ? event_field(entries, name) : NULL;

	return field && field->layout != LAYOUT_INTEGER;
}

/* Every call column has a slot, so that a slot's number is the column's. */
static void add_columns(struct binder *b, const struct call_table *table, struct relation *result,
			const struct bound_expr *duration)
{
	for (enum call_column i = 0; i < CALL_COLUMNS; i++) {
		const struct call_column_info *info =
			&columns[i == CALL_CALLER && has_named_callers(table) ? CALL_FUNCTION : i];
		struct bound_expr *value = bound_node_column(b, result->tree, info->type, NULL);

		value->expr.kind = info->kind;
		if (columns[i].tables & IN(table->spec.rows))
			relation_add(b, result,
				     (struct table_column){ .name = call_column_name(i),
							    .value = i == CALL_DURATION && duration
									     ? duration
									     : value,
							    .declared = info->declared,
							    .in_star = info->in_star });
	}
}

struct relation *bind_call_table(struct binder *b, struct span span, enum call_rows rows,
				 const char *roots, const char *members)
{
	const struct scan_column time = { .reading = READ_TIME, .type = TYPE_UNSIGNED };
	struct call_table *table = NEW(b->arena, struct call_table);
	struct relation *result = NEW(b->arena, struct relation);
	const struct bound_expr *end = NULL, *duration = NULL;
	struct bound_node *entries, *exits;

	table->span = span;
	table->spec.rows = rows;
	table->spec.shown = arena_printf(b->arena, "%s('%s%s%s')", kinds[rows].name, roots,
					 members ? "', '" : "", members ? members : "");
	find_functions(b, table, roots, members);
	entries = side_scan(b, table, CALL_ENTRIES);
	*result = (struct relation){ .alias = kinds[rows].name,
				     .span = span,
				     .tree = bound_node_new(b, span, NODE_CALLS, entries),
				     .calls = table };
	result->tree->calls = table;
	if (rows != ROWS_OF_ENTRIES) {
		exits = side_scan(b, table, CALL_EXITS);
		result->tree->node.second = &exits->node;
		result->tree->scans |= exits->scans;
		end = scan_read(b, exits, time);
	}
	/* As the difference of two times, it can bound a span. */
	if (rows == ROWS_OF_CALLS && !catalog_has_only_events(b->catalog))
		duration = bound_arithmetic(b, span, OP_SUBTRACT, end, scan_read(b, entries, time));
	add_columns(b, table, result, duration);
	relation_add_common(b, result, entries);
	result->end = end ? end : result->end;
	table->is_scoped = result->task && b->options->scoped;
	if (result->task)
		result->tree->node.calls.condition = &bound_in_scope(b, span, result->task)->expr;
	result->task = NULL;
	/* A tree's rows are not in the order of their times, so they join as a table's do. */
	result->finished = rows == ROWS_OF_TREES;
	return result;
}

bool calls_need_tracer(struct binder *b, const char *functions)
{
	struct catalog *catalog = b->catalog;
	struct function_set set = { 0 };
	struct traceable traceable;
	struct diag ignored = { 0 }; /* the probe says what is wrong */

	if (catalog_has_only_events(catalog))
		return catalog->ops->find_event(catalog, "ftrace", "funcgraph_entry", &ignored);
	return strpbrk(functions, "*?[") && function_set_add(b->arena, &set, functions, &ignored) &&
	       catalog->traceable_ops->count(catalog, set, &traceable, &ignored) &&
	       traceable.count > PROBE_SITES;
}

void call_table_explain_lack(struct binder *b, const struct call_table *table,
			     const struct syntax *name)
{
	if (table->spec.rows == ROWS_OF_CALLS && !catalog_has_only_events(b->catalog))
		bind_fail(
			b, name->span,
			"Narrow the pattern to read arguments or results, or use graph().",
			"%s matches %zu functions, and a probe takes at most %d; the graph tracer "
			"gives no column %s",
			table->spec.shown, table->spec.function_count, PROBE_SITES,
			bind_shown(b, name->name));
}
