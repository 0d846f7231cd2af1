/*
 * source/files/text/lines/s390dbf.c - the views sprintf and hex_ascii of the s390 debug feature:
 *
 *	AREA SECONDS:MICROSECONDS LEVEL EXCEPTION CPU CALLER  TEXT
 *	AREA SECONDS:MICROSECONDS LEVEL EXCEPTION CPU CALLER  XX XX ... | TEXT
 */
#include <ctype.h>
#include <string.h>

#include "source/files/text/pairs.h"

enum {
	AREA_DIGITS = 2,
	SECONDS_DIGITS = 11,
	MICROSECONDS_DIGITS = 6,
};

struct header {
	uint64_t area, time, level, cpu;
	bool is_exception;
};

static bool take_header(struct text *rest, struct header *header)
{
	struct text digits = *rest;
	uint64_t microseconds;

	if (!take_while(&digits, is_digit).length || !take_char(&digits, ' ') ||
	    take_while(&digits, is_digit).length < SECONDS_DIGITS - 1 || !take_char(&digits, ':') ||
	    take_while(&digits, is_digit).length != MICROSECONDS_DIGITS)
		return false;
	if (!take_below(rest, INT32_MAX, &header->area) ||
	    !take_below(rest, UINT64_MAX / SECOND - 1, &header->time) || !take_char(rest, ':') ||
	    !text_take_number(rest, &microseconds) || !take_below(rest, INT32_MAX, &header->level))
		return false;
	header->time = header->time * SECOND + microseconds * 1000;
	header->is_exception = TAKE(rest, " *");
	return (header->is_exception || TAKE(rest, " -")) &&
	       take_below(rest, MOST_CPUS, &header->cpu) && skip_blanks(rest);
}

bool s390dbf_line(struct text text, struct line *line)
{
	const size_t before_colon = AREA_DIGITS + 1 + SECONDS_DIGITS;
	struct text rest = text;
	struct header header, next;

	if (!take_header(&rest, &header))
		return false;
	line->kind = LINE_EVENT;
	line->name = LITERAL("s390dbf");
	line->time = header.time;
	line->has_time = true;
	line->cpu = (unsigned)header.cpu;
	line->message = text;
	/* A driver's format need not end in a newline. */
	for (size_t at = before_colon; at < rest.length && !line->runs_on; at++) {
		struct text entry = rest;

		(void)take(&entry, at - before_colon);
		line->runs_on = rest.bytes[at] == ':' && take_header(&entry, &next);
		if (line->runs_on)
			line->message.length =
				(size_t)(rest.bytes - text.bytes) + at - before_colon;
	}
	return true;
}

/* The number of bytes, if they are followed by a bar. */
static size_t count_bytes(struct text text)
{
	size_t count = 0;

	while (isxdigit((unsigned char)peek(text, 3 * count)) &&
	       isxdigit((unsigned char)peek(text, 3 * count + 1)) &&
	       peek(text, 3 * count + 2) == ' ')
		count++;
	return peek(text, 3 * count) == '|' ? count : 0;
}

bool s390dbf_split(const struct line *line, struct pairs *pairs)
{
	struct text message = line->message, data = { 0 };
	struct header header;
	struct pair *caller;
	size_t count;

	if (!take_header(&message, &header))
		return false;
	pairs_add_number(pairs, LITERAL("area"), header.area, 0);
	pairs_add_number(pairs, LITERAL("level"), header.level, 0);
	pairs_add_number(pairs, LITERAL("exception"), header.is_exception, 0);
	caller = pairs_add_text(pairs, LITERAL("caller"), take_while(&message, is_not_blank));
	value_read_whole(NOTATION_POINTER, caller);
	for (int i = 0; i < 2; i++)
		(void)take_char(&message, ' ');
	count = count_bytes(message);
	if (count) {
		data = trimmed(take(&message, 3 * count));
		(void)take(&message, peek(message, 1) ? 2 : 1);
		/* The view shows the zeros that pad an entry as dots. */
		for (struct text left = data; drop_suffix(&left, LITERAL("00")); count--)
			(void)drop_suffix(&left, LITERAL(" "));
		if (count < message.length)
			message.length = count;
	}
	pairs_add_text(pairs, LITERAL("text"), message);
	pairs_add_text(pairs, LITERAL("data"), data);
	return true;
}
