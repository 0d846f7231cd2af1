#include "source/files/tracing_data/text_table.h"

#include <stdlib.h>

#include "source/file.h"

/* PID NAME */
static bool parse_task(char *line, struct numbered_text *item)
{
	char *rest;

	item->number = strtoull(line, &rest, 10);
	item->text = rest + 1;
	return rest > line && *rest == ' ';
}

/* 0xADDRESS : "TEXT", in which the kernel escapes newlines, tabs and quotes, but no backslash. */
static bool parse_string(char *line, struct numbered_text *item)
{
	char *from, *to;

	item->number = strtoull(line, &from, 16);
	if (!starts_with(from, " : "))
		return false;
	from += strlen(" : ");
	if (from[0] == '"' && from[1] && ends_with(from, "\"")) {
		from[strlen(from) - 1] = '\0';
		from++;
	}
	for (item->text = to = from; *from; from++, to++) {
		bool is_escape = from[0] == '\\' && from[1] && strchr("nt\"", from[1]);

		from += is_escape;
		*to = !is_escape || *from == '"' ? *from : *from == 'n' ? '\n' : '\t';
	}
	*to = '\0';
	return true;
}

static int compare_items(const void *a, const void *b)
{
	const struct numbered_text *first = a, *second = b;

	if (first->number != second->number)
		return first->number < second->number ? -1 : 1;
	return (first->text > second->text) - (first->text < second->text);
}

static bool parse(struct text_table *table, bool (*parse_line)(char *, struct numbered_text *))
{
	char *rest = table->text.length ? table->text.bytes : NULL, *line;
	size_t lines = 1;

	for (const char *at = buffer_text(&table->text); (at = strchr(at, '\n')); at++)
		lines += at[1] != '\n';
	free(table->items);
	table->count = 0;
	table->items = calloc(lines, sizeof(*table->items));
	if (!table->items)
		return false;
	while ((line = next_line(&rest)))
		table->count += line[0] && parse_line(line, &table->items[table->count]);
	qsort(table->items, table->count, sizeof(*table->items), compare_items);
	return true;
}

bool text_table_parse_tasks(struct text_table *table)
{
	return parse(table, parse_task);
}

bool text_table_parse_strings(struct text_table *table)
{
	return parse(table, parse_string);
}

const char *text_table_find(const struct text_table *table, uint64_t number)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->items[middle].number <= number)
			low = middle + 1;
		else
			high = middle;
	}
	return low && table->items[low - 1].number == number ? table->items[low - 1].text : NULL;
}

void text_table_free(struct text_table *table)
{
	buffer_free(&table->text);
	free(table->items);
	*table = (struct text_table){ 0 };
}
