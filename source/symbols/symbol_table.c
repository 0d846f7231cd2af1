#include "source/symbols/symbol_table.h"

#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "source/symbols/demangle.h"

enum {
	MOST_OVERLAPS = 32 /* symbols that are tried before an address */
};

bool symbol_table_add(struct symbol_table *table, struct user_symbol symbol)
{
	if (table->count == table->capacity) {
		size_t capacity = 2 * table->capacity + 64;
		struct user_symbol *items = reallocarray(table->items, capacity, sizeof(*items));

		if (!items)
			return false;
		table->items = items;
		table->capacity = capacity;
	}
	table->items[table->count++] = symbol;
	return true;
}

static int compare_symbols(const void *a, const void *b)
{
	const struct user_symbol *first = a, *second = b;

	if (first->address != second->address)
		return first->address < second->address ? -1 : 1;
	if (first->rank != second->rank)
		return first->rank < second->rank ? -1 : 1;
	return (first->name < second->name) - (first->name > second->name);
}

void symbol_table_sort(struct symbol_table *table)
{
	if (table->count)
		qsort(table->items, table->count, sizeof(*table->items), compare_symbols);
}

void symbol_table_free(struct symbol_table *table)
{
	free(table->items);
	buffer_free(&table->names);
	arena_free(&table->shown);
	*table = (struct symbol_table){ 0 };
}

struct user_symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
	size_t low = 0, high = table->count;
	struct user_symbol *best = NULL;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (table->items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t tried = 0; low && tried < MOST_OVERLAPS; tried++) {
		struct user_symbol *symbol = &table->items[--low];

		if (address - symbol->address < symbol->size &&
		    (!best || symbol->rank > best->rank))
			best = symbol;
	}
	return best;
}

const char *symbol_table_name(struct symbol_table *table, struct user_symbol *symbol)
{
	struct buffer raw = { 0 }, plain = { 0 }, escaped = { 0 };
	const char *name = table->names.bytes + symbol->name;

	if (symbol->shown)
		return symbol->shown;
	buffer_add(&raw, name, strnlen(name, LONGEST_SYMBOL_NAME));
#ifdef HAVE_ELF
	demangle(buffer_text(&raw), &plain);
#else
	buffer_puts(&plain, buffer_text(&raw));
#endif
	escape_terminal(&escaped, buffer_contents(&plain));
	if (!raw.failed && !plain.failed && !escaped.failed)
		symbol->shown = arena_text(&table->shown, buffer_text(&escaped), escaped.length);
	buffer_free(&raw);
	buffer_free(&plain);
	buffer_free(&escaped);
	return symbol->shown;
}
