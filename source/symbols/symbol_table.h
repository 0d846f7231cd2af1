/* source/symbols/symbol_table.h - the functions of a program, by address. */
#ifndef SOURCE_SYMBOLS_SYMBOL_TABLE_H
#define SOURCE_SYMBOLS_SYMBOL_TABLE_H

#include "base/buffer.h"

struct user_symbol {
	uint64_t address, size;
	uint32_t name;	   /* where it starts in `names` */
	uint32_t rank;	   /* of those that hold an address, the highest names it */
	const char *shown; /* demangled and escaped; NULL until it is first asked for */
};

/* A zeroed one is empty. */
struct symbol_table {
	struct user_symbol *items;
	size_t count, capacity;
	struct buffer names; /* with a NUL after each */
	struct arena shown;
};

/* False if memory runs out. Sort the table before the next search. */
bool symbol_table_add(struct symbol_table *table, struct user_symbol symbol);
void symbol_table_sort(struct symbol_table *table);
void symbol_table_free(struct symbol_table *table);

/* NULL for an address between functions. */
struct user_symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

/* One line, safe for a terminal. NULL if memory runs out. */
const char *symbol_table_name(struct symbol_table *table, struct user_symbol *symbol);

#endif
