/* runtime/stacks.h - spells kernel stacks one way, from a table's text or from addresses. */
#ifndef RUNTIME_STACKS_H
#define RUNTIME_STACKS_H

#include "catalog/catalog.h"

/* A frame is NAME+0xOFFSET/0xSIZE [MODULE], or 0xADDRESS. Tracing's own frames are left out. */

/* Adds the stack whose frames `lines` has as the kernel prints them. Gives their number. */
size_t stack_from_lines(struct text lines, struct buffer *out);

/*
 * The same for a table's stack, which ends in ... if it may be cut short; at most four bytes more
 * than `lines`. `room` is the frames that the table holds, or 0 if that is not known.
 */
void stack_from_table(struct text lines, size_t room, struct buffer *out);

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
