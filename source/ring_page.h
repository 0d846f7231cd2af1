/*
 * source/ring_page.h - walks the records of one ring-buffer page. Inlined: it runs for each event.
 *
 * libtraceevent's kbuffer does the same, but too slowly for the loop that must keep up with the
 * kernel: ring_drain() takes 50 instructions a record with this, and 280 with kbuffer_next_event()
 * and kbuffer_event_size() in page_next(). (Callgrind; x86-64, gcc -O2, libtraceevent 1.7.1; 1,500
 * full pages of the 16-byte records of tests/runtime/rings.c.) Nor does kbuffer report a record
 * that runs past the end of its page.
 */
#ifndef SOURCE_RING_PAGE_H
#define SOURCE_RING_PAGE_H

#include <string.h>

#include "base/scan.h"

/* Every record starts with these. */
enum {
	RECORD_TYPE_AT = 0,
	RECORD_FLAGS_AT = 2,
	RECORD_PID_AT = 4,
	RECORD_HEAD_BYTES = 8,
};

/* The five low bits of an item's first word; smaller values are a length in words. */
enum {
	ITEM_LONG_RECORD = 0,
	ITEM_PADDING = 29,
	ITEM_TIME_EXTEND = 30,
	ITEM_TIME_STAMP = 31,
	ITEM_DELTA_BITS = 27,
	STAMP_BITS = 59,
};

#define PAGE_MISSED_EVENTS (UINT64_C(1) << 31)
#define PAGE_MISSED_COUNT (UINT64_C(1) << 30) /* a `long` after the items says how many */
#define PAGE_LENGTH_MASK ((UINT64_C(1) << 30) - 1)

struct page_cursor {
	const unsigned char *at, *end;
	uint64_t time; /* of the last record taken */
	bool follows_gap;
};

static inline uint32_t load_32(const unsigned char *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

static inline uint64_t load_64(const unsigned char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* These take `swapped` for a page whose byte order is not this machine's. */

static inline uint32_t page_load_32(const unsigned char *bytes, bool swapped)
{
	return swapped ? __builtin_bswap32(load_32(bytes)) : load_32(bytes);
}

/* Of 4 or 8 bytes. */
static inline uint64_t page_load(const unsigned char *bytes, unsigned size, bool swapped)
{
	if (size == 4)
		return page_load_32(bytes, swapped);
	return swapped ? __builtin_bswap64(load_64(bytes)) : load_64(bytes);
}

/* The size of the kernel's `long`, by the text of events/header_page; 0 if that makes no sense. */
static inline unsigned page_layout_long_size(struct text header_page)
{
	uint64_t size = 0;

	if (text_skip_past(&header_page, " commit;"))
		(void)text_number_after(header_page, "size:", &size);
	return size == 4 || size == 8 ? (unsigned)size : 0;
}

/* A page is a time, a length that is a kernel `long` of `long_size` bytes, and the items. */
static inline bool page_open_as(struct page_cursor *cursor, const unsigned char *page, size_t size,
				unsigned long_size, bool swapped)
{
	size_t head = sizeof(uint64_t) + long_size;
	uint64_t commit;

	if (size < head)
		return false;
	commit = page_load(page + 8, long_size, swapped);
	if ((commit & PAGE_LENGTH_MASK) > size - head)
		return false;
	*cursor = (struct page_cursor){ .at = page + head,
					.end = page + head + (commit & PAGE_LENGTH_MASK),
					.time = page_load(page, 8, swapped),
					.follows_gap = commit & PAGE_MISSED_EVENTS };
	return true;
}

/* An item's first word is two bit fields, whose order follows that of the bytes. */
static inline unsigned item_kind(uint32_t head, bool swapped)
{
	return (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) != swapped ? head & 31
								      : head >> ITEM_DELTA_BITS;
}

static inline uint32_t item_delta(uint32_t head, bool swapped)
{
	return (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__) != swapped
		       ? head >> 5
		       : head & ((1U << ITEM_DELTA_BITS) - 1);
}

/* Applies an item that is no record, and returns its length. `word` is its second. */
static inline size_t page_skip_item(struct page_cursor *cursor, unsigned kind, uint32_t delta,
				    uint32_t word)
{
	uint64_t wide = (uint64_t)word << ITEM_DELTA_BITS | delta;

	if (kind == ITEM_TIME_EXTEND) {
		cursor->time += wide;
	} else if (kind == ITEM_TIME_STAMP) {
		cursor->time = cursor->time >> STAMP_BITS << STAMP_BITS | wide;
	} else if (!delta) {
		return (size_t)(cursor->end - cursor->at);
	} else {
		/* A discarded record keeps its delta, but for 0, which the kernel makes 1. */
		cursor->time += delta == 1 ? 0 : delta;
		return 4 + (size_t)word;
	}
	return 8;
}

/* The next record, of at least RECORD_HEAD_BYTES, or NULL. `at` is then `end` if all was sound. */
static inline const unsigned char *page_next_as(struct page_cursor *cursor, size_t *size,
						bool swapped)
{
	while (cursor->end - cursor->at >= 8) {
		const unsigned char *item = cursor->at;
		uint32_t head = page_load_32(item, swapped), word;
		unsigned kind = item_kind(head, swapped);
		uint32_t delta = item_delta(head, swapped);
		size_t skip, length = 4 * (size_t)kind;

		/* Nearly all are short records. */
		if (__builtin_expect(kind >= RECORD_HEAD_BYTES / 4 && kind < ITEM_PADDING &&
					     length < (size_t)(cursor->end - item) - 3,
				     true)) {
			cursor->at = item + 4 + length;
			cursor->time += delta;
			*size = length;
			return item + 4;
		}
		word = page_load_32(item + 4, swapped);
		skip = kind == ITEM_LONG_RECORD ? 8 : 4;
		if (kind >= ITEM_PADDING)
			length = page_skip_item(cursor, kind, delta, word);
		else
			length = 4 + (kind == ITEM_LONG_RECORD ? word : 4 * (size_t)kind);
		if (length > (size_t)(cursor->end - item) || length < 4)
			return NULL;
		if (kind < ITEM_PADDING && length < skip + RECORD_HEAD_BYTES)
			return NULL;
		cursor->at += length;
		if (kind < ITEM_PADDING) {
			cursor->time += delta;
			*size = length - skip;
			return item + skip;
		}
	}
	/* Too little for a record: only padding. */
	cursor->at = cursor->end;
	return NULL;
}

#endif
