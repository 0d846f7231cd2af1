#include "source/kallsyms.h"

#include <inttypes.h>
#include <stdlib.h>

#include "source/file.h"

enum {
	SMALLEST_PAGE_BYTES = 4096
};

static int compare_symbols(const void *a, const void *b)
{
	const struct kernel_symbol *first = a, *second = b;

	if (first->address != second->address)
		return first->address < second->address ? -1 : 1;
	return (first->name > second->name) - (first->name < second->name);
}

/* ADDRESS TYPE NAME, and for a module a tab and [MODULE]. */
static bool parse_line(char *line, struct kernel_symbol *symbol)
{
	char *rest, *tab;

	symbol->address = strtoull(line, &rest, 16);
	/* Absolute symbols are offsets into each CPU's data, and no addresses. */
	if (rest[0] != ' ' || !rest[1] || rest[2] != ' ' || rest[1] == 'A' || rest[1] == 'a')
		return false;
	symbol->is_code = strchr("tTwW", rest[1]);
	symbol->name = rest + 3;
	symbol->module = "";
	tab = strchr(rest + 3, '\t');
	if (tab && tab[1] == '[') {
		*tab = '\0';
		*strchrnul(tab + 2, ']') = '\0';
		symbol->module = tab + 2;
	}
	/* Arm marks its stretches of code and data with $x and $d. */
	return symbol->name[0] != '$';
}

bool kallsyms_parse(struct kallsyms *kallsyms)
{
	char *rest = kallsyms->text.length ? kallsyms->text.bytes : NULL, *line;
	size_t lines = 1, sorted = 0;

	for (const char *at = buffer_text(&kallsyms->text); (at = strchr(at, '\n')); at++)
		lines++;
	free(kallsyms->items);
	kallsyms->count = 0;
	kallsyms->items = calloc(lines, sizeof(*kallsyms->items));
	if (!kallsyms->items)
		return false;
	while ((line = next_line(&rest)))
		kallsyms->count += parse_line(line, &kallsyms->items[kallsyms->count]);
	if (!kallsyms->count)
		return true;

	/* The kernel's own come sorted, and the few of modules mostly lie above them. */
	while (sorted + 1 < kallsyms->count && !kallsyms->items[sorted + 1].module[0] &&
	       kallsyms->items[sorted].address <= kallsyms->items[sorted + 1].address)
		sorted++;
	for (size_t i = sorted; i < kallsyms->count; i++)
		if (kallsyms->items[i].address < kallsyms->items[sorted].address)
			sorted = 0;
	qsort(kallsyms->items + sorted, kallsyms->count - sorted, sizeof(*kallsyms->items),
	      compare_symbols);
	kallsyms->is_hidden = !kallsyms->items[kallsyms->count - 1].address;
	return true;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	buffer_free(&kallsyms->text);
	free(kallsyms->items);
	*kallsyms = (struct kallsyms){ 0 };
}

static bool share_page(uint64_t first, uint64_t second)
{
	return first / SMALLEST_PAGE_BYTES == second / SMALLEST_PAGE_BYTES;
}

/*
 * A module's code is in one piece, but the rest of it is not. The pages between the pieces may hold
 * what the list does not have yet, such as a new probe's trampoline.
 */
static bool is_in_gap(const struct kallsyms *kallsyms, const struct kernel_symbol *symbol,
		      uint64_t address)
{
	const struct kernel_symbol *next = symbol + 1;

	if (!symbol->module[0] || share_page(address, symbol->address))
		return false;
	/* The kernel's single pages of trampolines are listed as if they were a module. */
	if (next == kallsyms->items + kallsyms->count ||
	    strcmp(next->module, symbol->module) != 0 || starts_with(symbol->module, "__builtin__"))
		return true;
	return !(symbol->is_code && next->is_code) && !share_page(address, next->address);
}

const struct kernel_symbol *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address)
{
	size_t low = 0, high = kallsyms->count;
	const struct kernel_symbol *found;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (kallsyms->items[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || kallsyms->is_hidden)
		return NULL;
	found = &kallsyms->items[low - 1];
	if (is_in_gap(kallsyms, found, address))
		return NULL;
	while (found > kallsyms->items && found[-1].address == found->address)
		found--;
	return address - found->address < LARGEST_SYMBOL ? found : NULL;
}

uint64_t kallsyms_address(const struct kallsyms *kallsyms, const char *name)
{
	LIST_EACH(symbol, *kallsyms)
		if (!symbol->module[0] && !strcmp(symbol->name, name))
			return symbol->address;
	return 0;
}

uint64_t kallsyms_size(const struct kallsyms *kallsyms, const struct kernel_symbol *symbol)
{
	for (const struct kernel_symbol *next = symbol; next < kallsyms->items + kallsyms->count;
	     next++)
		if (next->address > symbol->address)
			return next->address - symbol->address;
	return 0;
}

void kallsyms_add_frame(const struct kernel_symbol *symbol, uint64_t size, uint64_t address,
			struct buffer *out)
{
	if (!symbol) {
		buffer_printf(out, "0x%" PRIx64, address);
		return;
	}
	buffer_printf(out, "%s+0x%" PRIx64 "/0x%" PRIx64, symbol->name, address - symbol->address,
		      size);
	if (symbol->module[0])
		buffer_printf(out, " [%s]", symbol->module);
}
