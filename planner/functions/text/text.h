/* planner/functions/text/text.h - what the functions of text share. */
#ifndef PLANNER_FUNCTIONS_TEXT_TEXT_H
#define PLANNER_FUNCTIONS_TEXT_TEXT_H

#include "planner/scalar.h"

/*
 * Where the character that starts at `at` ends. As in SQLite, a byte from 0xc0 up takes all the
 * continuation bytes after it, and any other byte stands alone; so no text is invalid.
 */
static inline size_t character_end(struct text text, size_t at)
{
	if ((unsigned char)text.bytes[at++] >= 0xc0)
		while (at < text.length && ((unsigned char)text.bytes[at] & 0xc0) == 0x80)
			at++;
	return at;
}

/* The place `count` characters after `at`, or the end. */
static inline size_t characters_skip(struct text text, size_t at, uint64_t count)
{
	for (; count && at < text.length; count--)
		at = character_end(text, at);
	return at;
}

static inline size_t characters_count(struct text text)
{
	size_t count = 0;

	for (size_t at = 0; at < text.length; at = character_end(text, at))
		count++;
	return count;
}

static inline struct text text_part(struct text text, size_t start, size_t end)
{
	return (struct text){ start < end ? text.bytes + start : "",
			      start < end ? end - start : 0 };
}

static inline struct value text_part_value(struct text text, size_t start, size_t end)
{
	return (struct value){ .type = TYPE_TEXT, .text = text_part(text, start, end) };
}

/* An integer argument as a position or a length, which can be added to another with no overflow. */
static inline int64_t text_position(const struct value *integer)
{
	uint64_t magnitude = scalar_magnitude(integer);
	int64_t bounded = magnitude > INT64_MAX / 4 ? INT64_MAX / 4 : (int64_t)magnitude;

	return value_is_negative(integer) ? -bounded : bounded;
}

/* Whether `call->text` may grow by so much. If not, the call has failed. */
bool call_has_room(const struct call *call, uint64_t bytes);
void call_add(const struct call *call, struct text text);

#endif
