#include "runtime/stacks.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "base/escape.h"
#include "base/scan.h"
#include "catalog/traits.h"

enum {
	CACHE_BYTES = 8 << 20,
};

struct cached_stack {
	UT_hash_handle hh;
	size_t length;
	char bytes[]; /* the addresses, which are the key, and then `length` bytes of text */
};

/* The stack began at `start` of `out`. */
static void add_frame(struct buffer *out, size_t start, struct text frame)
{
	if (out->length > start)
		buffer_putc(out, '\n');
	else if (frame_is_tracing(frame))
		return;
	buffer_add(out, frame.bytes, frame.length);
}

size_t stack_from_lines(struct text lines, struct buffer *out)
{
	size_t start = out->length, frames = 0;
	struct text frame;

	for (; text_next_line(&lines, &frame); frames++) {
		while (text_skip(&frame, " "))
			;
		add_frame(out, start, frame);
	}
	return frames;
}

void stack_from_table(struct text lines, size_t room, struct buffer *out)
{
	size_t start = out->length, frames = stack_from_lines(lines, out);
	struct text last = { "", 0 }, frame;

	if (frames != (room ? room : STACK_FRAMES) && frames < DEEP_STACK_FRAMES)
		return;
	while (text_next_line(&lines, &frame))
		last = frame;
	while (text_skip(&last, " "))
		;
	if (!frame_is_outermost(last))
		add_frame(out, start, text_of("..."));
}

static bool spell(struct catalog *catalog, struct text addresses, unsigned width,
		  struct buffer *out, struct diag *diag)
{
	struct buffer frame = { 0 };
	bool ok = true;

	for (size_t at = 0; ok && at + width <= addresses.length; at += width) {
		uint64_t address;
		uint32_t narrow;

		if (width == sizeof(narrow)) {
			memcpy(&narrow, addresses.bytes + at, sizeof(narrow));
			address = narrow;
		} else {
			memcpy(&address, addresses.bytes + at, sizeof(address));
		}
		if (!address || address == (width == sizeof(narrow) ? UINT32_MAX : UINT64_MAX))
			break;
		frame.length = 0;
		catalog->ops->add_frame(catalog, address, &frame, diag);
		ok = !diag->failure && !frame.failed;
		add_frame(out, 0, buffer_contents(&frame));
	}
	buffer_free(&frame);
	return ok && !out->failed;
}

static struct cached_stack *remember(struct stack_cache *cache, struct text addresses,
				     struct text spelled)
{
	size_t size = sizeof(struct cached_stack) + addresses.length + spelled.length;
	struct cached_stack *cached = malloc(size);

	if (!cached)
		return NULL;
	if (cache->bytes > CACHE_BYTES)
		stack_cache_clear(cache);
	cached->length = spelled.length;
	memcpy(cached->bytes, addresses.bytes, addresses.length);
	memcpy(cached->bytes + addresses.length, spelled.bytes, spelled.length);
	HASH_ADD_KEYPTR(hh, cache->stacks, cached->bytes, addresses.length, cached);
	if (!cached->hh.tbl) {
		free(cached);
		return NULL;
	}
	cache->bytes += size;
	return cached;
}

bool stack_from_addresses(struct stack_cache *cache, struct text addresses, unsigned width,
			  struct value *stack, struct diag *diag)
{
	struct cached_stack *cached;

	HASH_FIND(hh, cache->stacks, addresses.bytes, addresses.length, cached);
	if (!cached) {
		struct buffer spelled = { 0 };

		if (spell(cache->catalog, addresses, width, &spelled, diag))
			cached = remember(cache, addresses, buffer_contents(&spelled));
		buffer_free(&spelled);
		if (!cached)
			return diag_no_memory(diag);
	}
	*stack = (struct value){ .type = TYPE_STACK,
				 .text = { cached->bytes + addresses.length, cached->length } };
	return true;
}

void stack_cache_clear(struct stack_cache *cache)
{
	struct cached_stack *cached = cache->stacks, *next;

	HASH_CLEAR(hh, cache->stacks);
	for (; cached; cached = next) {
		next = cached->hh.next;
		free(cached);
	}
	cache->bytes = 0;
}
