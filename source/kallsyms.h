/* source/kallsyms.h - the kernel's symbols, in the form of /proc/kallsyms. */
#ifndef SOURCE_KALLSYMS_H
#define SOURCE_KALLSYMS_H

#include "base/buffer.h"

#include <stdint.h>

enum {
	/* Symbols have no size here. An address further than this from one is in a gap. */
	LARGEST_SYMBOL = 1 << 20
};

struct kernel_symbol {
	uint64_t address;
	const char *name;
	const char *module; /* "" for the kernel itself */
	bool is_code;
};

/* A zeroed one is empty. */
struct kallsyms {
	struct buffer text;	     /* the names point into it */
	struct kernel_symbol *items; /* by address; aliases stay in the file's order */
	size_t count;
	bool is_hidden; /* the kernel shows all addresses as 0 */
};

/* Parses `text`, which the caller has filled. False if memory runs out. */
bool kallsyms_parse(struct kallsyms *kallsyms);
void kallsyms_free(struct kallsyms *kallsyms);

/* The symbol that holds `address`, or NULL. */
const struct kernel_symbol *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address);

/* Of the first symbol of that name outside modules; or 0. */
uint64_t kallsyms_address(const struct kallsyms *kallsyms, const char *name);

/* The distance to the next symbol. */
uint64_t kallsyms_size(const struct kallsyms *kallsyms, const struct kernel_symbol *symbol);

/* As add_frame of a catalog. `symbol` may be NULL. */
void kallsyms_add_frame(const struct kernel_symbol *symbol, uint64_t size, uint64_t address,
			struct buffer *out);

#endif
