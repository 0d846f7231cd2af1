/* binder/names.c - what a name in an expression refers to, and what a result is called. */
#include <string.h>
#include <strings.h>

#include "base/nearest.h"
#include "binder/finished/finished.h"
#include "binder/forms/pointers.h"
#include "binder/from/call_tables.h"

enum {
	COMPARISONS_PER_TERM = 64 /* of names: so many count as one expression against the limit */
};

static const struct table_column *find(struct binder *b, const struct table_columns *columns,
				       const char *name, bool aliases_only)
{
	const struct table_column *found = NULL;

	bind_spend(b, NO_SPAN, columns->count / COMPARISONS_PER_TERM);
	LIST_EACH(column, *columns) {
		if ((aliases_only && !column->is_alias) || strcasecmp(column->name, name) != 0)
			continue;
		if (!strcmp(column->name, name))
			return column;
		found = found ? found : column;
	}
	return found;
}

const struct table_column *columns_find(struct binder *b, const struct table_columns *columns,
					const char *name)
{
	return find(b, columns, name, false);
}

static bool is_readable(struct binder *b, const struct table_column *column)
{
	return !column->lacked &&
	       (!column->is_split || fact_holds(&b->catalog->facts, FACT_WIDE_REGISTERS));
}

/* `table` is NULL for a column that knows its table already. */
static const struct bound_expr *use(struct binder *b, struct span span,
				    const struct relation *table, const struct table_column *column)
{
	struct bound_expr *result = bound_copy(b, span, column->value);

	if (column->lacked)
		bind_fail(b, span, NULL, "%s cannot be read: %s", bind_shown(b, column->name),
			  column->lacked);
	if (!is_readable(b, column))
		bind_fail(b, span,
			  "A 64-bit value takes two of them, and moves the arguments after it.",
			  "%s cannot be read: this kernel lacks %s", bind_shown(b, column->name),
			  fact_info(FACT_WIDE_REGISTERS)->lacked);
	result->name = column->name;
	if (table) {
		/* Even a subquery's constant belongs to its table. */
		result->scans = table->tree->scans;
		result->neutral = false;
		if (!relation_is_events(table))
			result->traits |= TRAIT_FINISHED;
	}
	return result;
}

static const char *table_phrase(struct binder *b, const struct relation *table)
{
	if (table->event && !table->probe)
		return arena_printf(b->arena, "event %s", bind_shown(b, table->event->name));
	return table->alias ? bind_shown(b, table->alias) : "the subquery";
}

static void offer_columns(struct nearest *nearest, const struct table_columns *columns)
{
	LIST_EACH(column, *columns)
		nearest_offer(nearest, column->name);
}

static const char *suggestion(struct binder *b, const struct nearest *nearest,
			      const char *otherwise)
{
	if (!nearest->count)
		return otherwise;
	return arena_printf(b->arena, "Did you mean %s?", bind_shown(b, nearest->names[0]));
}

/* Views call the time that something took `latency`, and calls call it `duration`. */
static const char *hint_of_lack(struct binder *b, const struct relation *table, const char *name)
{
	if (!strcasecmp(name, "duration") && columns_find(b, &table->columns, "latency"))
		return "Did you mean \"latency\"?";
	if (!strcasecmp(name, "latency") && columns_find(b, &table->columns, "duration"))
		return "Did you mean \"duration\"?";
	return "DESCRIBE lists a table's columns.";
}

static noreturn void no_column(struct binder *b, const struct relation *table,
			       const struct syntax *node, struct nearest *nearest)
{
	if (table->calls)
		call_table_explain_lack(b, table->calls, node);
	offer_columns(nearest, &table->columns);
	bind_fail(b, node->span, suggestion(b, nearest, hint_of_lack(b, table, node->name)),
		  "%s has no %s %s", table_phrase(b, table), table->event ? "field" : "column",
		  bind_shown(b, node->name));
}

const struct bound_expr *bind_column_of(struct binder *b, const struct relation *table,
					const struct syntax *node)
{
	const struct table_column *column = columns_find(b, &table->columns, node->name);

	if (!column)
		no_column(b, table, node, &(struct nearest){ .wanted = node->name });
	return use(b, node->span, table, column);
}

enum likeness {
	UNLIKE,
	SAME_EVENT, /* the table has an alias, but this is its event */
	SAME_LETTERS,
	SAME_NAME,
};

static enum likeness likeness(const struct relation *table, const char *system, const char *name)
{
	const struct event *event = table->probe ? NULL : table->event;

	if (!system && table->alias && !strcasecmp(table->alias, name))
		return strcmp(table->alias, name) ? SAME_LETTERS : SAME_NAME;
	if (event && !strcasecmp(event->name, name) &&
	    (!system || !strcasecmp(event->system, system)))
		return SAME_EVENT;
	return UNLIKE;
}

struct relation *bind_qualifier(struct binder *b, struct selection *s, struct span span,
				const char *system, const char *name)
{
	struct buffer choices = { .arena = b->arena };
	struct relation *found = NULL;
	enum likeness best = UNLIKE;
	bool tied = false;

	bind_spend(b, span, s->tables.count / (MOST_TABLES + COMPARISONS_PER_TERM));
	LIST_EACH(table, s->tables) {
		enum likeness like = likeness(*table, system, name);

		tied |= like == best;
		if (like > best) {
			best = like;
			found = *table;
			tied = false;
		}
	}
	if (found && tied)
		bind_fail(b, span, "Give each an alias of its own.",
			  "more than one table is called %s", bind_shown(b, name));
	if (found)
		return found;
	refuse_correlated(b, span, name, NULL);
	LIST_EACH(table, s->tables) {
		if (!system && columns_find(b, &(*table)->columns, name))
			bind_fail(b, span, "-> follows a pointer.", "%s is a column, not a table",
				  bind_shown(b, name));
		if ((*table)->alias)
			buffer_printf(&choices, "%s%s", choices.length ? ", " : "There is only ",
				      bind_shown(b, (*table)->alias));
	}
	buffer_puts(&choices, choices.length ? "." : "Give the subquery an alias.");
	bind_fail(b, span, buffer_text(&choices), "no table here is called %s",
		  bind_shown(b, system ? arena_printf(b->arena, "%s.%s", system, name) : name));
}

static const struct bound_expr *time_delta(struct binder *b, struct selection *s,
					   const struct syntax *node, bool in_microseconds)
{
	const struct relation *first = s->tables.items[0],
			      *last = s->tables.items[s->tables.count - 1];
	struct bound_expr *delta;

	if (first == last || !first->start || !last->start)
		bind_fail(b, node->span, NULL, "%s needs a join of tables that have a ts",
			  node->name);
	delta = bound_arithmetic(b, node->span, OP_SUBTRACT, last->start, first->start);
	delta->name = "TIMESTAMP_DELTA";
	if (!in_microseconds)
		return delta;
	delta = bound_arithmetic(b, node->span, OP_DIVIDE, delta,
				 bound_integer(b, node->span, 1000));
	delta->name = "TIMESTAMP_DELTA_USECS";
	delta->unit = UNIT_MICROSECONDS;
	return delta;
}

static const struct bound_expr *target(struct binder *b, struct span span)
{
	struct bound_expr *result = bound_integer(b, span, b->options->target);

	if (!b->columns_only && !b->options->has_target)
		bind_fail(b, span, "Give a COMMAND after --, or -p PID.", "$target has no value");
	b->uses_target |= !b->columns_only;
	result->name = "$target";
	return result;
}

/* The names that belong to no table. */
static const struct bound_expr *special(struct binder *b, struct selection *s,
					const struct syntax *node)
{
	struct sql_parameter parameter;

	if (bind_parameter(b, node, &parameter))
		return bind_literal(b, node->span, parameter.value, parameter.has_unit);
	if (!strcasecmp(node->name, "$target"))
		return target(b, node->span);
	if (!strcasecmp(node->name, "TIMESTAMP_DELTA"))
		return time_delta(b, s, node, false);
	if (!strcasecmp(node->name, "TIMESTAMP_DELTA_USECS"))
		return time_delta(b, s, node, true);
	if (!strcasecmp(node->name, "TRUE") || !strcasecmp(node->name, "FALSE"))
		return bound_integer(b, node->span, !strcasecmp(node->name, "TRUE"));
	return NULL;
}

static noreturn void ambiguous(struct binder *b, struct selection *s, const struct syntax *node)
{
	struct buffer choices = { .arena = b->arena };

	LIST_EACH(table, s->tables) {
		const struct table_column *column = columns_find(b, &(*table)->columns, node->name);

		if (column)
			buffer_printf(&choices, "%s%s.%s", choices.length ? " or " : "Write ",
				      (*table)->alias ? (*table)->alias : "(an alias)",
				      column->name);
	}
	buffer_putc(&choices, '.');
	bind_fail(b, node->span, buffer_text(&choices), "more than one table has %s",
		  bind_shown(b, node->name));
}

static noreturn void unknown(struct binder *b, struct selection *s, const struct syntax *node)
{
	struct nearest nearest = { .wanted = node->name };

	refuse_correlated(b, node->span, NULL, node->name);
	if (find(b, &s->results, node->name, true))
		bind_fail(b, node->span, "Repeat its expression, or name it in a subquery.",
			  "the alias %s cannot be used here", bind_shown(b, node->name));
	LIST_EACH(result, s->results)
		if (result->is_alias)
			nearest_offer(&nearest, result->name);
	if (!s->tables.items[0]->columns.count)
		bind_fail(b, node->span, "A string goes in quotes.",
			  "there is no FROM, and so no column %s", bind_shown(b, node->name));
	if (s->tables.count == 1)
		no_column(b, s->tables.items[0], node, &nearest);
	LIST_EACH(table, s->tables)
		offer_columns(&nearest, &(*table)->columns);
	bind_fail(b, node->span, suggestion(b, &nearest, "DESCRIBE lists a table's columns."),
		  "no table here has a column %s", bind_shown(b, node->name));
}

/* Whether a.b or a.b.c ends in a member of a structure, as it does if no table is so called. */
static bool names_member(struct binder *b, const struct selection *s, const struct syntax *node)
{
	bool has_structure = false;

	LIST_EACH(table, s->tables) {
		const struct table_column *column =
			columns_find(b, &(*table)->columns, node->table);

		if (likeness(*table, node->system, node->table))
			return false;
		if (node->system && !likeness(*table, NULL, node->system))
			column = columns_find(b, &(*table)->columns, node->system);
		has_structure |= column && (column->value->probed ||
					    column->value->expr.kind == KIND_POINTER);
	}
	return has_structure;
}

const struct bound_expr *bind_name(struct binder *b, struct selection *s, const struct syntax *node)
{
	const struct table_column *alias = NULL, *shared;
	const struct relation *owner = NULL;
	const struct bound_expr *x;
	size_t owners = 0;
	bool is_weak = true; /* as all the owners' columns are */

	if (node->table && names_member(b, s, node)) {
		const struct syntax structure = { .kind = SYNTAX_NAME,
						  .span = node->span,
						  .table = node->system,
						  .name = node->table };

		return bind_member(b, node->span, bind_name(b, s, &structure), node->name);
	}
	if (node->table)
		return bind_column_of(
			b, bind_qualifier(b, s, node->span, node->system, node->table), node);
	if (s->aliases != ALIASES_HIDDEN)
		alias = find(b, &s->results, node->name, true);
	if (alias && s->aliases == ALIASES_BEFORE_FIELDS)
		return use(b, node->span, NULL, alias);
	shared = columns_find(b, &s->using, node->name);
	if (shared)
		return use(b, node->span, NULL, shared);
	/* find() lets narrow tables off, which is safe only while they are few. */
	if (s->tables.count > MOST_TABLES)
		bind_spend(b, node->span, s->tables.count - MOST_TABLES);
	LIST_EACH(table, s->tables) {
		const struct table_column *column = columns_find(b, &(*table)->columns, node->name);

		if (!column || (column->is_weak && !is_weak))
			continue;
		owners = column->is_weak == is_weak ? owners + 1 : 1;
		owner = *table;
		is_weak = column->is_weak;
	}
	if (owners == 1 && !(alias && is_weak))
		return bind_column_of(b, owner, node);
	if (alias)
		return use(b, node->span, NULL, alias);
	if (owners)
		ambiguous(b, s, node);
	x = special(b, s, node);
	if (!x)
		unknown(b, s, node);
	return x;
}

static void add_result(struct binder *b, struct selection *s, struct span span,
		       struct table_column result)
{
	bind_limit_count(b, span, s->results.count + 1, "columns");
	LIST_PUSH(b->arena, s->results, result);
}

/* Where a recording lacks the text that a pointer leads to, `*` shows the pointer. */
static const struct bound_expr *recorded(struct binder *b, const struct bound_expr *x)
{
	const struct scan_column *source = bound_source(b, x);

	if (!b->catalog->is_recording || !is_pointed_text(source))
		return x;
	if (!lacks_pointed_text(b, source))
		return bound_reread(b, x->expr.span, x,
				    (struct scan_column){ .reading = source->reading,
							  .field = source->field,
							  .index = TEXT_OR_POINTER,
							  .type = TYPE_TEXT });
	return bound_reread(b, x->expr.span, x,
			    (struct scan_column){ .reading = READ_STORED,
						  .field = source->field,
						  .type = TYPE_UNSIGNED });
}

static void add_star(struct binder *b, struct selection *s, const struct syntax *node)
{
	const struct relation *only =
		node->table ? bind_qualifier(b, s, node->span, NULL, node->table) : NULL;

	if (!s->tables.items[0]->columns.count)
		bind_fail(b, node->span, NULL, "* needs FROM");
	LIST_EACH(table, s->tables) {
		if (only && only != *table)
			continue;
		LIST_EACH(column, (*table)->columns) {
			if (!column->in_star || (!only && column->repeats_using) ||
			    !is_readable(b, column))
				continue;
			add_result(b, s, node->span,
				   (struct table_column){
					   .name = column->name,
					   .value = recorded(b, use(b, node->span, *table, column)),
					   .declared = column->declared,
				   });
		}
	}
}

void bind_result(struct binder *b, struct selection *s, const struct syntax_item *item)
{
	struct table_column result = { .name = item->alias, .is_alias = item->alias != NULL };

	if (item->value->kind == SYNTAX_STAR) {
		add_star(b, s, item->value);
		return;
	}
	result.value = bind_expr(b, s, item->value);
	if (!result.name && item->value->kind == SYNTAX_NAME)
		result.name = result.value->name;
	if (!result.name) {
		bind_spend(b, item->span, (item->span.end - item->span.start) / 16);
		result.name = syntax_spelling(b->arena, b->around->source, item->span);
	}
	add_result(b, s, item->span, result);
}

static bool is_taken(struct binder *b, const struct table_columns *columns, const char *name)
{
	const struct table_column *column = columns_find(b, columns, name);

	bind_spend(b, NO_SPAN, 1);
	return column && !strcmp(column->name, name);
}

/* From the last to the first, so that the earlier ones still have the names that they asked for. */
void number_repeated_names(struct binder *b, struct table_columns *columns)
{
	for (size_t i = columns->count; i-- > 1;) {
		const char *wanted = columns->items[i].name, *name = wanted;
		size_t repeat = 1;

		for (size_t j = 0; j < i; j++)
			repeat += !strcmp(columns->items[j].name, wanted);
		bind_spend(b, NO_SPAN, i / COMPARISONS_PER_TERM);
		for (; repeat > 1 && is_taken(b, columns, name); repeat++)
			name = arena_printf(b->arena, "%s_%zu", wanted, repeat);
		columns->items[i].name = name;
	}
}
