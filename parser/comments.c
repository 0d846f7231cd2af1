/* parser/comments.c - the comment that describes a statement. */
#include <ctype.h>
#include <string.h>

#include "parser/parser.h"

/* Adds the words up to `end` with one space between them. A line's `margin` is left out. */
static void add_words(struct buffer *out, const char *at, const char *end, char margin)
{
	bool apart = true, in_margin = true;

	for (; at < end; at++) {
		if (isspace((unsigned char)*at) || (in_margin && *at == margin)) {
			apart = true;
			in_margin |= *at == '\n';
			continue;
		}
		if (apart && out->length)
			buffer_putc(out, ' ');
		buffer_putc(out, *at);
		apart = in_margin = false;
	}
}

static const char *line_end(const char *at, const char *end)
{
	while (at < end && *at != '\n' && *at != '\r')
		at++;
	return at;
}

const char *leading_comment(struct arena *arena, struct text source, struct span gap)
{
	const char *at = source.bytes + gap.start, *end = source.bytes + gap.end;
	struct buffer out = { .arena = arena };
	bool trails = gap.start > 0 && memchr(at, '\n', gap.end - gap.start);
	size_t newlines = 0;

	if (!gap.start && gap.end && *at == '#')
		at = line_end(at, end);
	while (at + 1 < end) {
		bool is_line = !strncmp(at, "--", 2);
		const char *stop;

		if (!is_line && strncmp(at, "/*", 2) != 0) {
			newlines += *at++ == '\n';
			continue;
		}
		stop = is_line ? line_end(at, end)
			       : memmem(at + 2, (size_t)(end - at - 2), "*/", 2);
		if (newlines > 1)
			out = (struct buffer){ .arena = arena };
		/* One on the line where the statement before ends is about that one. */
		trails = trails && !newlines;
		if (!trails)
			add_words(&out, at + 2, stop, is_line ? '-' : '*');
		at = is_line ? stop : stop + 2;
		newlines = 0;
	}
	return out.length ? buffer_text(&out) : NULL;
}
