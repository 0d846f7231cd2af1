/* runtime/stacks.h - spells kernel stacks one way, from a table's text or from addresses. */
#ifndef RUNTIME_STACKS_H
#define RUNTIME_STACKS_H

#include "catalog/catalog.h"

/* A frame is NAME+0xOFFSET, or 0xADDRESS. Tracing's own frames are left out. */

/* Adds the stack that a hist file shows as `lines`; at most four bytes more than those. */
void stack_from_table(struct text lines, struct buffer *out);

/* Set `catalog`, and zero the rest. */
struct stack_cache {
	struct catalog *catalog;
	struct cached_stack *stacks;
	size_t bytes;
};

/* `addresses` are `width` bytes each. `stack` is valid until the next call. */
bool stack_from_addresses(struct stack_cache *cache, struct text addresses, unsigned width,
			  struct value *stack, struct diag *diag);
void stack_cache_clear(struct stack_cache *cache);

#endif
