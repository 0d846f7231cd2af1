/* source/files/text/table.c - the events that a text has, and how the lines of each are split. */
#include <fcntl.h>

#include "source/file.h"
#include "source/files/text/text.h"

struct table *table_find(const struct text_trace *file, struct text name)
{
	struct table *table;

	HASH_FIND(hh, file->tables, name.bytes, name.length, table);
	return table;
}

static bool add_print_format(struct text_trace *file, struct table *table, struct diag *diag)
{
	const char *path = arena_printf(&file->arena, "%s/events/%s/%s/format", file->schema_path,
					table->system, table->name);
	int error = file_read(AT_FDCWD, path, &file->scratch);
	const struct piece *template;

	if (error)
		return diag_system(diag, "cannot read %s: %s", path, strerror(error));
	template =
		template_of_format(&file->arena, table->described, buffer_contents(&file->scratch));
	if (template)
		LIST_PUSH(&file->arena, table->templates, template);
	return true;
}

/* A line does not say which system it is of, so a name that two of them have is not described. */
static bool describe(struct text_trace *file, struct table *table, struct diag *diag)
{
	table->described = file->schema->ops->find_event(file->schema, NULL, table->name, diag);
	if (!table->described && diag->failure != FAILURE_QUERY)
		return false;
	diag_clear(diag);
	if (table->described && strcmp(table->described->name, table->name) != 0)
		table->described = NULL;
	if (!table->described)
		return true;
	table->system = table->described->system;
	/* The kernel prints the calls' own events by code, and not by their formats. */
	return !strcmp(table->system, "syscalls") || add_print_format(file, table, diag);
}

struct table *table_add(struct text_trace *file, struct text name, struct diag *diag)
{
	struct table *table = NEW(&file->arena, struct table);

	table->name = arena_text(&file->arena, name.bytes, name.length);
	table->known = known_event(table->name);
	table->system = table->known->system;
	table->event.id = (int)HASH_COUNT(file->tables);
	for (const char *const *text = table->known->templates; text && *text; text++)
		LIST_PUSH(&file->arena, table->templates, template_compile(&file->arena, *text));
	if (file->schema && strcmp(table->system, "ftrace") != 0 && !describe(file, table, diag))
		return NULL;
	HASH_ADD_KEYPTR(hh, file->tables, table->name, name.length, table);
	if (!table->hh.tbl)
		longjmp(file->exhausted, 1);
	return table;
}

/* As pairs_split() would, if each = has the key of the next column right before it. */
static bool split_as_before(const struct columns *columns, struct text message, struct pairs *pairs)
{
	const char *from = message.bytes, *end = from + message.length;
	struct pair *pair = pairs->items;

	LIST_EACH(column, columns->list) {
		const char *sign = memchr(from, '=', (size_t)(end - from)), *key;

		if (!sign || (size_t)(sign - from) < column->key.length)
			return false;
		key = sign - column->key.length;
		if (!bytes_equal(key, column->key.bytes, column->key.length) ||
		    (key != message.bytes && !is_before_key(key[-1])) ||
		    (sign + 1 < end && sign[1] == '"'))
			return false;
		if (pair > pairs->items)
			pair[-1].value = pairs_value_before(from, key);
		from = sign + 1;
		*pair++ = (struct pair){
			column->key, { from, (size_t)(end - from) }, SHAPE_UNREAD, 0
		};
	}
	pairs->count = columns->list.count;
	return pairs->is_plain = !memchr(from, '=', (size_t)(end - from));
}

struct columns *table_split(struct table *table, const struct line *line, struct pairs *pairs)
{
	pairs->count = 0;
	pairs->is_plain = false;
	if (table->known->split && table->known->split(line, pairs))
		return &table->fitting;
	LIST_EACH(template, table->templates)
		if (pairs_match(*template, line->message, pairs))
			return &table->fitting;
	if (!table->loose.is_irregular && split_as_before(&table->loose, line->message, pairs))
		return &table->loose;
	pairs->count = 0;
	pairs_split(line->message, pairs);
	return &table->loose;
}

/* The survey has seen which key stands before each =, so they need not be looked for. */
static bool split_regular(const struct columns *columns, struct text rest, uint64_t unread_fields,
			  struct pairs *pairs)
{
	const struct column *column = columns->list.items;
	const char *end = rest.bytes + rest.length, *sign = memchr(rest.bytes, '=', rest.length);
	uint64_t wanted = ~(unread_fields >> COMMON_FIELDS);

	pairs->count = 0;
	if (columns->list.count < MOST_COLUMNS)
		wanted &= (UINT64_C(1) << columns->list.count) - 1;
	for (; wanted && sign; wanted >>= 1, column++) {
		struct text value = { sign + 1, (size_t)(end - sign) - 1 };

		sign = memchr(value.bytes, '=', value.length);
		if (!(wanted & 1))
			continue;
		if (column + 1 < columns->list.items + columns->list.count) {
			if (!sign || (size_t)(sign - value.bytes) < column[1].key.length)
				return false;
			value = pairs_value_before(value.bytes, sign - column[1].key.length);
		}
		pairs->items[pairs->count++] = (struct pair){ column->key, value, SHAPE_UNREAD, 0 };
	}
	return !wanted;
}

bool table_split_again(struct table *table, const struct line *line, uint64_t unread_fields,
		       struct pairs *pairs)
{
	return (!table->fitting.lines && !table->loose.is_irregular &&
		split_regular(&table->loose, line->message, unread_fields, pairs)) ||
	       table_split(table, line, pairs) == table_columns(table);
}

struct columns *table_columns(struct table *table)
{
	return table->fitting.lines ? &table->fitting : &table->loose;
}
