#include "base/buffer.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool buffer_reserve(struct buffer *buffer, size_t extra)
{
	size_t capacity;
	char *bytes;

	if (extra > SIZE_MAX / 4 - buffer->length)
		buffer->failed = true;
	if (buffer->failed)
		return false;
	if (buffer->length + extra < buffer->capacity)
		return true;
	capacity = 2 * (buffer->length + extra) + 64;
	bytes = buffer->arena ? arena_array(buffer->arena, 1, capacity)
			      : realloc(buffer->bytes, capacity);
	if (!bytes) {
		buffer->failed = true;
		return false;
	}
	if (buffer->arena && buffer->length)
		memcpy(bytes, buffer->bytes, buffer->length);
	buffer->bytes = bytes;
	buffer->capacity = capacity;
	return true;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t length)
{
	if (!length || !buffer_reserve(buffer, length))
		return;
	memcpy(buffer->bytes + buffer->length, bytes, length);
	buffer->length += length;
}

void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

void buffer_putc(struct buffer *buffer, char byte)
{
	buffer_add(buffer, &byte, 1);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;
	int length;

	va_start(arguments, format);
	length = vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);
	if (length < 0)
		buffer->failed = true;
	if (!buffer_reserve(buffer, (size_t)length))
		return;
	va_start(arguments, format);
	(void)vsnprintf(buffer->bytes + buffer->length, (size_t)length + 1, format, arguments);
	va_end(arguments);
	buffer->length += (size_t)length;
}

const char *buffer_text(struct buffer *buffer)
{
	if (!buffer->bytes)
		return "";
	buffer->bytes[buffer->length] = '\0';
	return buffer->bytes;
}

void buffer_free(struct buffer *buffer)
{
	if (!buffer->arena)
		free(buffer->bytes);
	*buffer = (struct buffer){ .arena = buffer->arena };
}
