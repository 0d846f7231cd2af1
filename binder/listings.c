/* binder/listings.c - the rows of SHOW and DESCRIBE. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "binder/binder.h"
#include "planner/scalar.h"

static void add_header(struct binder *b, struct listing *listing, const char *const *names,
		       size_t count)
{
	for (size_t i = 0; i < count; i++)
		LIST_PUSH(b->arena, listing->columns,
			  (struct result_column){
				  .name = names[i], .type = TYPE_TEXT, .kind = KIND_TEXT });
}

static void add_row(struct binder *b, struct listing *listing, const char *const *cells,
		    size_t count)
{
	struct value *row = NEW_ARRAY(b->arena, struct value, count);

	for (size_t i = 0; i < count; i++)
		row[i] = value_text(cells[i], strlen(cells[i]));
	LIST_PUSH(b->arena, listing->rows, row);
}

#define CELLS(...)                                                                                 \
	(const char *const[]){ __VA_ARGS__ }, ARRAY_SIZE(((const char *const[]){ __VA_ARGS__ }))

static const char *with_replaced(struct binder *b, const char *pattern, char from, char to)
{
	char *copy = arena_printf(b->arena, "%s", pattern);

	for (char *at = copy; (at = strchr(at, from));)
		*at = to;
	return copy;
}

/* No name holds a star, so in a listing it can stand for what it does in a glob. */
static const char *like_pattern(struct binder *b, const char *pattern)
{
	return pattern ? with_replaced(b, pattern, '*', '%') : NULL;
}

void list_tables(struct binder *b, const char *pattern, struct listing *listing)
{
	struct event_names events;

	if (!b->catalog->ops->list_events(b->catalog, &events, b->diag))
		bind_give_up(b, NO_SPAN);
	pattern = like_pattern(b, pattern);
	add_header(b, listing, CELLS("system", "name"));
	for (size_t i = 0; i < events.count; i++) {
		const struct event_name *event = &events.items[i];
		const char *spellings[] = {
			event->name,
			arena_printf(b->arena, "%s.%s", event->system, event->name),
			arena_printf(b->arena, "%s:%s", event->system, event->name),
		};
		bool listed = !pattern;

		for (size_t j = 0; !listed && j < ARRAY_SIZE(spellings); j++)
			listed = scalar_like(text_of(spellings[j]), text_of(pattern));
		if (listed)
			add_row(b, listing, CELLS(event->system, event->name));
	}
}

static void add_views(struct binder *b, struct listing *listing, struct views views,
		      const char *kind)
{
	for (size_t i = 0; i < views.count; i++)
		add_row(b, listing, CELLS(views.items[i].name, kind, views.items[i].sql));
}

void list_views(struct binder *b, struct listing *listing)
{
	add_header(b, listing, CELLS("name", "kind", "sql"));
	add_views(b, listing, builtin_views(), "built-in");
	add_views(b, listing, b->options->materialized, "materialized");
	add_views(b, listing, b->options->session, "session");
}

static const char *class_of(const struct function *function)
{
	if (function->binding == BIND_AGGREGATE)
		return "aggregate";
	return function->binding == BIND_WINDOW ? "window" : "scalar";
}

static int by_first_cell(const void *a, const void *b)
{
	return value_compare(*(const struct value *const *)a, *(const struct value *const *)b);
}

void list_functions(struct binder *b, const char *pattern, struct listing *listing)
{
	pattern = like_pattern(b, pattern);
	add_header(b, listing, CELLS("name", "kind", "usage", "description"));
	for (size_t i = 0; function_at(i); i++) {
		const struct function *function = function_at(i);

		if (!pattern || scalar_like(text_of(function->name), text_of(pattern)))
			add_row(b, listing,
				CELLS(function->name, class_of(function), function->usage,
				      function->help));
	}
	if (listing->rows.count)
		qsort(listing->rows.items, listing->rows.count, sizeof(const struct value *),
		      by_first_cell);
}

static const char *type_of(const struct table_column *column)
{
	static const char *const names[] = {
		[TYPE_NULL] = "null",		[TYPE_SIGNED] = "s64", [TYPE_UNSIGNED] = "u64",
		[TYPE_REAL] = "real",		[TYPE_TEXT] = "text",  [TYPE_STACK] = "stack",
		[TYPE_HISTOGRAM] = "histogram",
	};

	return column->declared ? column->declared : names[column->value->expr.type];
}

static const char *other_names(struct binder *b, const struct relation *table, const char *name)
{
	struct buffer names = { .arena = b->arena };

	LIST_EACH(column, table->columns)
		if (column->stands_for && !strcmp(column->stands_for, name))
			buffer_printf(&names, "%s%s", names.length ? ", " : "also ", column->name);
	return buffer_text(&names);
}

void list_columns(struct binder *b, const struct relation *table, struct listing *listing)
{
	const struct probe *probe = table->probe;

	add_header(b, listing, CELLS("column", "type", "kind", "note"));
	LIST_EACH(column, table->columns) {
		const char *kind = kind_name(column->value->expr.kind);

		if (column->stands_for)
			continue;
		if (!probe || strcmp(column->name, "func") != 0) {
			const char *note = other_names(b, table, column->name);

			add_row(b, listing, CELLS(column->name, type_of(column), kind, note));
			continue;
		}
		for (size_t i = 0; i < probe->event->sites.count; i++) {
			const char *signature = probe->signatures ? probe->signatures[i] : NULL;

			add_row(b, listing,
				CELLS(column->name, type_of(column), kind,
				      signature ? signature
						: probe->event->sites.items[i].function));
		}
	}
}

static struct value copied_text(struct binder *b, const char *text)
{
	return text ? value_text(arena_printf(b->arena, "%s", text), strlen(text))
		    : (struct value){ 0 };
}

/* A pattern with % is LIKE's. Any other is a glob, and lists what it would probe. */
void list_probes(struct binder *b, const char *pattern, struct listing *listing)
{
	struct probe_request request = { .functions = pattern ? pattern : "*" };
	struct probe_functions functions;

	/* No pattern is an error, and this one finds nothing to sort and describe. */
	if (b->options->is_rehearsal)
		request.functions = "";
	if (strchr(request.functions, '%'))
		request.functions =
			with_replaced(b, with_replaced(b, request.functions, '%', '*'), '_', '?');
	if (!catalog_list_functions(b->catalog, &request, true, &functions, b->diag))
		bind_give_up(b, NO_SPAN);
	add_header(b, listing, CELLS("name", "module", "signature"));
	LIST_EACH(function, functions) {
		const struct value row[] = {
			copied_text(b, function->name),
			copied_text(b, function->module[0] ? function->module : "vmlinux"),
			copied_text(b, function->signature),
		};

		LIST_PUSH(b->arena, listing->rows, arena_copy(b->arena, row, sizeof(row)));
	}
}

static void add_number_column(struct binder *b, struct listing *listing, const char *name,
			      enum type type)
{
	LIST_PUSH(b->arena, listing->columns,
		  (struct result_column){ .name = name, .type = type, .kind = KIND_NUMBER });
}

static void list_enumerators(struct binder *b, struct type_members members, struct listing *listing)
{
	add_header(b, listing, CELLS("member"));
	add_number_column(b, listing, "value",
			  members.count ? members.items->value.type : TYPE_SIGNED);
	LIST_EACH(member, members) {
		const struct value row[] = { copied_text(b, member->name), member->value };

		LIST_PUSH(b->arena, listing->rows, arena_copy(b->arena, row, sizeof(row)));
	}
}

void list_members(struct binder *b, const char *type, struct listing *listing)
{
	struct type_members members;

	if (!catalog_describe_type(b->catalog, type, &members, b->diag))
		bind_give_up(b, NO_SPAN);
	if (!strncmp(type, "enum ", strlen("enum "))) {
		list_enumerators(b, members, listing);
		return;
	}
	add_header(b, listing, CELLS("member", "type"));
	add_number_column(b, listing, "offset", TYPE_UNSIGNED);
	add_number_column(b, listing, "size", TYPE_UNSIGNED);
	add_header(b, listing, CELLS("note"));
	LIST_EACH(member, members) {
		const char *note =
			!member->bit_width
				? ""
				: arena_printf(b->arena, "%u bit%s from bit %u", member->bit_width,
					       member->bit_width == 1 ? "" : "s",
					       (unsigned)(member->bit_offset % CHAR_BIT));
		const struct value row[] = {
			copied_text(b, member->name),
			copied_text(b, member->declared),
			value_integer(TYPE_UNSIGNED, member->bit_offset / CHAR_BIT),
			value_integer(TYPE_UNSIGNED, member->size),
			value_text(note, strlen(note)),
		};

		LIST_PUSH(b->arena, listing->rows, arena_copy(b->arena, row, sizeof(row)));
	}
}
