/* base/buffer.h - bytes that grow at the end. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <stdbool.h>

#include "base/arena.h"
#include "base/value.h"

/*
 * A zeroed buffer is empty and lives on the heap; with `arena` set it lives there and needs no
 * freeing. When memory runs out, `failed` is set and later additions do nothing, so one check
 * at the end is enough.
 */
struct buffer {
	char *bytes;
	size_t length, capacity;
	struct arena *arena;
	bool failed;
};

/* Makes room for `extra` more bytes and a final NUL. */
bool buffer_reserve(struct buffer *buffer, size_t extra);
void buffer_add(struct buffer *buffer, const void *bytes, size_t length);
void buffer_puts(struct buffer *buffer, const char *text);
void buffer_putc(struct buffer *buffer, char byte);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* The contents with a NUL after them; never NULL. */
const char *buffer_text(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

static inline struct text buffer_contents(struct buffer *buffer)
{
	return (struct text){ buffer_text(buffer), buffer->length };
}

#endif
