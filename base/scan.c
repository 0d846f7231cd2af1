#include "base/scan.h"

#include <string.h>

static void advance(struct text *rest, size_t length)
{
	rest->bytes += length;
	rest->length -= length;
}

bool text_next_line(struct text *rest, struct text *line)
{
	const char *end;

	if (!rest->length)
		return false;
	end = memchr(rest->bytes, '\n', rest->length);
	*line = (struct text){ rest->bytes, end ? (size_t)(end - rest->bytes) : rest->length };
	advance(rest, line->length + (end != NULL));
	return true;
}

bool text_skip(struct text *rest, const char *literal)
{
	size_t length = strlen(literal);

	if (rest->length < length || memcmp(rest->bytes, literal, length) != 0)
		return false;
	advance(rest, length);
	return true;
}

bool text_take_number(struct text *rest, uint64_t *number)
{
	size_t start = 0, end;

	while (start < rest->length && rest->bytes[start] == ' ')
		start++;
	*number = 0;
	for (end = start; end < rest->length; end++) {
		unsigned digit = (unsigned char)rest->bytes[end] - (unsigned)'0';

		if (digit > 9)
			break;
		if (__builtin_mul_overflow(*number, 10, number) ||
		    __builtin_add_overflow(*number, digit, number))
			return false;
	}
	advance(rest, end);
	return end > start;
}

bool text_skip_past(struct text *rest, const char *literal)
{
	size_t length = strlen(literal);
	const char *found = memmem(rest->bytes, rest->length, literal, length);

	if (found)
		advance(rest, (size_t)(found - rest->bytes) + length);
	return found != NULL;
}

bool text_contains(struct text text, const char *literal)
{
	return text_skip_past(&text, literal);
}

bool text_number_after(struct text text, const char *label, uint64_t *number)
{
	return text_skip_past(&text, label) && text_take_number(&text, number);
}
