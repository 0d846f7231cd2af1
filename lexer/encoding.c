/* lexer/encoding.c - text as editors save it, to plain UTF-8. */
#include <string.h>

#include "lexer/lexer.h"

struct encoding {
	size_t unit; /* bytes */
	bool big_endian;
};

/* SQL starts with ASCII, so the zero bytes give a wide encoding away even with no mark. */
static struct encoding guess_encoding(struct text raw)
{
	const unsigned char *bytes = (const unsigned char *)raw.bytes;

	if (raw.length < 2 || raw.length % 2)
		return (struct encoding){ 1, false };
	if (raw.length % 4 == 0 && bytes[0] && !bytes[2] && !bytes[3])
		return (struct encoding){ 4, false };
	if (raw.length % 4 == 0 && !bytes[0] && !bytes[1] && bytes[3])
		return (struct encoding){ 4, true };
	if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]))
		return (struct encoding){ 2, false };
	if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]))
		return (struct encoding){ 2, true };
	return (struct encoding){ 1, false };
}

static uint32_t unit_at(struct text raw, size_t offset, struct encoding encoding)
{
	uint32_t unit = 0;

	if (offset >= raw.length)
		return 0;
	for (size_t i = 0; i < encoding.unit; i++) {
		size_t place = encoding.big_endian ? i : encoding.unit - 1 - i;

		unit = unit << 8 | (unsigned char)raw.bytes[offset + place];
	}
	return unit;
}

static void add_utf8(struct buffer *out, uint32_t character)
{
	unsigned tail;

	if (character > 0x10ffff || (character >= 0xd800 && character < 0xe000))
		character = 0xfffd;
	tail = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
	buffer_putc(out, (char)((tail ? 0xff80U >> tail : 0) | character >> 6 * tail));
	while (tail--)
		buffer_putc(out, (char)(0x80 | (character >> 6 * tail & 0x3f)));
}

struct text text_normalise(struct arena *arena, struct text raw)
{
	struct encoding encoding = guess_encoding(raw);
	struct buffer out = { .arena = arena };
	const char *bytes;

	for (size_t i = 0; i < raw.length; i += encoding.unit) {
		uint32_t unit = unit_at(raw, i, encoding);
		uint32_t next = unit_at(raw, i + encoding.unit, encoding);

		if (unit == '\r' && next == '\n')
			continue;
		if (encoding.unit == 1) {
			buffer_putc(&out, (char)unit);
		} else if (unit >> 10 == 0xd800 >> 10 && next >> 10 == 0xdc00 >> 10) {
			add_utf8(&out, 0x10000 + ((unit & 0x3ff) << 10 | (next & 0x3ff)));
			i += encoding.unit;
		} else {
			add_utf8(&out, unit);
		}
	}
	bytes = buffer_text(&out);
	if (!strncmp(bytes, "\xef\xbb\xbf", 3))
		return (struct text){ bytes + 3, out.length - 3 };
	return (struct text){ bytes, out.length };
}
