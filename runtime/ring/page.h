/* runtime/ring/page.h - the pages of this machine's own rings. */
#ifndef RUNTIME_RING_PAGE_H
#define RUNTIME_RING_PAGE_H

#include "source/ring_page.h"

static inline uint16_t record_type(const unsigned char *record)
{
	uint16_t type;

	memcpy(&type, record + RECORD_TYPE_AT, sizeof(type));
	return type;
}

static inline bool page_open(struct page_cursor *cursor, const unsigned char *page, size_t size,
			     unsigned long_size)
{
	return page_open_as(cursor, page, size, long_size, false);
}

static inline const unsigned char *page_next(struct page_cursor *cursor, size_t *size)
{
	return page_next_as(cursor, size, false);
}

#endif
