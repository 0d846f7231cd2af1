/* binder/from/views.c - what the name of a table means: a WITH name, a view or an event. */
#include <string.h>
#include <strings.h>

#include "base/escape.h"
#include "base/nearest.h"
#include "binder/from/call_tables.h"

const struct view *view_named(struct views views, const char *name)
{
	const struct view *found = NULL;

	for (size_t i = 0; i < views.count; i++) {
		if (!strcmp(views.items[i].name, name))
			return &views.items[i];
		if (!found && !strcasecmp(views.items[i].name, name))
			found = &views.items[i];
	}
	return found;
}

static void rename_columns(struct binder *b, struct relation *table, struct syntaxes names)
{
	if (names.count && names.count != table->columns.count)
		bind_fail(b, names.items[0]->span, NULL, "there %s %zu name%s for %zu column%s",
			  names.count == 1 ? "is" : "are", names.count, names.count == 1 ? "" : "s",
			  table->columns.count, table->columns.count == 1 ? "" : "s");
	for (size_t i = 0; i < names.count; i++)
		table->columns.items[i].name = names.items[i]->name;
	if (names.count)
		number_repeated_names(b, &table->columns);
}

/* `names` are for the columns; there may be none. */
static struct relation *bind_among(struct binder *b, const struct syntax_select *select,
				   const struct surroundings *around, struct syntaxes names)
{
	const struct surroundings *before = b->around;
	struct relation *table;
	const struct table_column *time;

	b->around = around;
	table = bind_select(b, select, NULL);
	rename_columns(b, table, names);
	b->around = before;
	time = columns_find(b, &table->columns, "ts");
	if (time && time->value->expr.kind == KIND_TIME) {
		table->start = time->value;
		relation_add_times(b, table);
	}
	return table;
}

/* A WITH name sees the ones before it, and not itself. */
static struct relation *bind_with_name(struct binder *b, const char *name)
{
	for (const struct surroundings *around = b->around; around; around = around->outer) {
		size_t found = around->with_count;
		struct surroundings earlier = *around;

		for (size_t i = 0; i < around->with_count; i++)
			if (!strcmp(around->withs[i].name, name) ||
			    (found == around->with_count &&
			     !strcasecmp(around->withs[i].name, name)))
				found = i;
		if (found < around->with_count) {
			earlier.with_count = found;
			return bind_among(b, around->withs[found].select, &earlier,
					  around->withs[found].columns);
		}
	}
	return NULL;
}

static const struct statement *parse_view(struct binder *b, const char *sql)
{
	const struct statement *statement;

	LIST_EACH(parsed, b->parsed_views)
		if (parsed->sql == sql)
			return parsed->statement;
	b->view_bytes += strlen(sql);
	if (b->view_bytes > MOST_TEXT_BYTES)
		bind_fail(b, NO_SPAN, NULL,
			  "the views of this statement are longer than %d MiB in all",
			  MOST_TEXT_BYTES >> 20);
	statement = sql_parse_view(b->arena, text_of(sql), b->diag);
	if (!statement)
		bind_give_up(b, NO_SPAN);
	LIST_PUSH(b->arena, b->parsed_views, (struct parsed_view){ sql, statement });
	return statement;
}

struct relation *bind_view(struct binder *b, struct span span, const struct view *view)
{
	const struct surroundings *before = b->around;
	struct surroundings *inside = NEW(b->arena, struct surroundings);
	const struct statement *statement;

	*inside = (struct surroundings){
		.source = text_of(view->sql),
		.view = view->name,
		.use = bind_place(b, span),
	};
	b->around = inside;
	statement = parse_view(b, view->sql);
	inside->fixed = statement->fixed;
	b->around = before;
	return bind_among(b, statement->select, inside, (struct syntaxes){ 0 });
}

struct view_columns view_columns_of(struct binder *b, const struct relation *result)
{
	struct view_columns columns = { 0 };

	LIST_EACH(column, result->columns) {
		const struct bound_expr *x = column->value;

		if (column->in_star)
			LIST_PUSH(b->arena, columns,
				  (struct view_column){
					  .name = column->name,
					  .declared = column->declared,
					  .type = x->expr.type,
					  .kind = x->expr.kind,
					  .unit = x->unit,
					  .symbols = x->expr.symbols,
					  .is_task = x->expr.is_task,
					  .is_alias = column->is_alias,
					  .is_total = x->is_total,
					  .is_key = !(x->traits & TRAIT_NOT_KEY),
					  .only_grows = x->only_grows,
					  .log2_buckets = x->log2_buckets,
				  });
	}
	return columns;
}

/* The inverse of view_columns_of(). */
static struct relation *stored_relation(struct binder *b, struct span span, const struct view *view,
					struct view_columns columns)
{
	struct relation *table = NEW(b->arena, struct relation);

	table->grouped = true;
	table->tree = bound_node_new(b, span, NODE_STORED, NULL);
	table->tree->node.view = view->name;
	LIST_EACH(column, columns) {
		struct bound_expr *result = bound_node_column(b, table->tree, column->type, NULL);

		result->expr.kind = column->kind;
		result->expr.symbols = column->symbols;
		result->expr.is_task = column->is_task;
		result->unit = column->unit;
		result->traits = column->is_key ? 0 : TRAIT_NOT_KEY;
		result->is_total = column->is_total;
		result->only_grows = column->only_grows;
		result->log2_buckets = column->log2_buckets;
		relation_add(b, table,
			     (struct table_column){ .name = column->name,
						    .value = result,
						    .declared = column->declared,
						    .in_star = true,
						    .is_alias = column->is_alias });
	}
	return table;
}

bool bind_is_event(struct binder *b, const char *name)
{
	if (b->catalog->ops->find_event(b->catalog, NULL, name, b->diag))
		return true;
	if (b->diag->failure != FAILURE_QUERY)
		bind_give_up(b, NO_SPAN);
	diag_clear(b->diag);
	return false;
}

const struct event *bind_find_event(struct binder *b, struct span span, const char *system,
				    const char *name)
{
	const struct event *event = b->catalog->ops->find_event(b->catalog, system, name, b->diag);

	if (!event)
		bind_give_up(b, span);
	return event;
}

/* The event's format does not say that a field is a duration, but the view's columns do. */
static struct relation *bind_row_event(struct binder *b, struct span span, const struct view *view,
				       const struct relation *definition)
{
	struct relation *table =
		bind_event(b, span, bind_find_event(b, span, "synthetic", view->name));

	LIST_EACH(column, table->columns) {
		const struct table_column *defined =
			columns_find(b, &definition->columns, column->name);
		struct bound_expr *result;

		if (!defined || !type_is_integer(column->value->expr.type) ||
		    !type_is_integer(defined->value->expr.type))
			continue;
		result = bound_copy(b, span, column->value);
		/* The synthetic event stores a latency as unsigned. */
		if (result->expr.type == TYPE_UNSIGNED &&
		    defined->value->expr.type == TYPE_SIGNED) {
			result = bound_new(b, span, OP_CAST, TYPE_SIGNED, column->value, NULL);
			result->expr.size = sizeof(int64_t);
			result->expr.is_task = column->value->expr.is_task;
			result->name = column->value->name;
			column->declared = "s64";
		}
		result->expr.kind = defined->value->expr.kind;
		result->expr.symbols = defined->value->expr.symbols;
		result->unit = defined->value->unit;
		column->value = result;
	}
	return table;
}

/* A view that an earlier statement of the script is yet to create has only its SQL. */
static const struct relation *bind_planned(struct binder *b, struct span span,
					   const struct view *view)
{
	bool scoping = b->scoping, optional = b->optional, columns_only = b->columns_only;
	const struct relation *definition;

	b->scoping = false;
	b->columns_only = true;
	definition = bind_view(b, span, view);
	b->scoping = scoping;
	b->optional = optional;
	b->columns_only = columns_only;
	return definition;
}

static struct relation *bind_materialized(struct binder *b, struct span span,
					  const struct view *view)
{
	const struct bind_options *options = b->options;
	bool yields_rows = view->yields_rows;
	struct view_columns columns;
	struct relation *table;

	if (!view->is_stored) {
		const struct relation *definition = bind_planned(b, span, view);

		columns = view_columns_of(b, definition);
		yields_rows = !definition->grouped;
	} else if (!options->stored_columns(options->translator, view->name, &columns, b->diag)) {
		bind_give_up(b, span);
	}
	table = stored_relation(b, span, view, columns);
	if (yields_rows)
		return bind_row_event(b, span, view, table);
	if (b->scoping)
		bind_fail(b, span, NULL, "%s cannot narrow what %s has already counted",
			  b->options->scoped ? "--only and -p" : "--cgroup",
			  bind_shown(b, view->name));
	b->reads_stored = true;
	return table;
}

static void offer_views(struct nearest *nearest, struct views views)
{
	for (size_t i = 0; i < views.count; i++)
		nearest_offer(nearest, views.items[i].name);
}

/* A view that is a typing mistake away is a better guess than the catalog's. */
static void suggest_view(struct binder *b, const char *name)
{
	struct nearest nearest = { .wanted = name };

	offer_views(&nearest, b->options->session);
	offer_views(&nearest, b->options->materialized);
	offer_views(&nearest, builtin_views());
	for (const struct surroundings *around = b->around; around; around = around->outer)
		for (size_t i = 0; i < around->with_count; i++)
			nearest_offer(&nearest, around->withs[i].name);
	if (b->diag->failure != FAILURE_QUERY || !nearest.count ||
	    (b->diag->hint[0] && nearest.distances[0] > 2))
		return;
	b->diag->hint[0] = '\0';
	diag_hint(b->diag, "Did you mean %s?", bind_shown(b, nearest.names[0]));
}

static struct relation *bind_in_system(struct binder *b, struct span span, const char *system,
				       const char *name)
{
	if (name_is_pattern(system) || name_is_pattern(name))
		return bind_pattern(b, span, system, name);
	return bind_event(b, span, bind_find_event(b, span, system, name));
}

static void need_machine(struct binder *b, struct span span)
{
	if (!b->catalog->is_bare)
		return;
	b->catalog->is_found_lacking = true;
	bind_fail(b, span, NULL, "this table needs a kernel");
}

bool builtin_is_of_first_release(const char *name)
{
	static const struct view views[] = { { .name = "block_io" }, { .name = "irqs" },
					     { .name = "off_cpu" },  { .name = "softirqs" },
					     { .name = "syscalls" }, { .name = "wakeups" } };

	return view_named((struct views){ views, ARRAY_SIZE(views) }, name);
}

/* A view that was added later must not change what an older query reads. */
static bool builtin_is_hidden(struct binder *b, const char *name)
{
	return view_named(builtin_views(), name) && !builtin_is_of_first_release(name) &&
	       (view_named(b->options->materialized, name) || bind_is_event(b, name));
}

static struct relation *bind_bare_name(struct binder *b, struct span span, const char *name)
{
	const struct bind_options *options = b->options;
	struct relation *table = bind_with_name(b, name);
	const struct view *view = b->around->view ? NULL : view_named(options->session, name);
	const char *colon = strchr(name, ':');
	const struct event *event;

	if (table)
		return table;
	if (view) {
		b->session_views_used[view - options->session.items] = true;
		return bind_view(b, span, view);
	}
	need_machine(b, span);
	table = builtin_is_hidden(b, name) ? NULL : bind_builtin(b, span, name);
	if (table)
		return table;
	view = view_named(options->materialized, name);
	if (view)
		return bind_materialized(b, span, view);
	if (colon)
		return bind_in_system(b, span, arena_text(b->arena, name, (size_t)(colon - name)),
				      colon + 1);
	if (name_is_pattern(name))
		return bind_pattern(b, span, "*", name);
	event = b->catalog->ops->find_event(b->catalog, NULL, name, b->diag);
	if (event)
		return bind_event(b, span, event);
	if (b->catalog->is_recording && !strcasecmp(name, "graph")) {
		diag_clear(b->diag);
		return bind_call_table(b, span, ROWS_OF_TREES, "*", NULL);
	}
	if (!b->catalog->is_recording && b->diag->failure == FAILURE_QUERY &&
	    !strcasecmp(name, "profile")) {
		diag_clear(b->diag);
		bind_fail(b, span, "Write profile(99), for 99 samples a second.",
			  "only a recording has the table profile without brackets");
	}
	suggest_view(b, name);
	bind_give_up(b, span);
}

struct relation *bind_table(struct binder *b, const struct syntax_table *node)
{
	struct relation *table;

	if (node->columns.count && !node->select)
		bind_fail(b, node->columns.items[0]->span, "Rename them in a SELECT.",
			  "only a subquery's alias takes a list of columns");
	if (node->is_function || node->system)
		need_machine(b, node->span);
	if (node->first)
		table = bind_bracketed(b, node);
	else if (node->select)
		table = bind_among(b, node->select, b->around, node->columns);
	else if (node->is_function)
		table = bind_probe(b, node);
	else if (node->system)
		table = bind_in_system(b, node->span, node->system, node->name);
	else
		table = bind_bare_name(b, node->span, node->name);
	table->span = node->span;
	if (node->alias || !table->alias)
		table->alias = node->alias ? node->alias : node->name;
	if (table->event && node->alias)
		table->tree->node.scan.alias = node->alias;
	return table;
}
