#include "output/frames.h"

#include <ctype.h>
#include <string.h>

#include "base/escape.h"

struct text take_outermost(struct text *stack)
{
	const char *newline = memrchr(stack->bytes, '\n', stack->length);
	size_t before = newline ? (size_t)(newline - stack->bytes) + 1 : 0;
	struct text frame = { stack->bytes + before, stack->length - before };

	stack->length = before ? before - 1 : 0;
	return frame;
}

/* Where "+0x1f/0x80" starts in a frame, or NULL. */
static const char *find_offset(struct text frame)
{
	const char *end = frame.bytes + frame.length;

	for (const char *at = frame.bytes; (at = memmem(at, (size_t)(end - at), "+0x", 3)); at++) {
		const char *after = at + 3;

		while (after < end && isxdigit((unsigned char)*after))
			after++;
		if (end - after > 3 && !memcmp(after, "/0x", 3))
			return at;
	}
	return NULL;
}

void put_frame(struct buffer *out, struct text frame)
{
	const char *end = frame.bytes + frame.length, *offset = find_offset(frame);
	const char *module = offset ? memchr(offset, ' ', (size_t)(end - offset)) : NULL;

	escape_terminal(
		out, (struct text){ frame.bytes, (size_t)((offset ? offset : end) - frame.bytes) });
	if (module && module + 1 < end && module[1] == '[')
		escape_terminal(out, (struct text){ module, (size_t)(end - module) });
}
