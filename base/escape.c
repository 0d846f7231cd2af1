#include "base/escape.h"

#include <string.h>

size_t utf8_decode(struct text text, uint32_t *character)
{
	static const uint32_t lowest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text.bytes;
	size_t length;

	if (!text.length)
		return 0;
	*character = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
		return 0;
	length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
	if (length > text.length)
		return 0;
	*character &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*character = *character << 6 | (bytes[i] & 0x3f);
	}
	if (*character < lowest[length] || *character > 0x10ffff || *character >> 11 == 0x1b)
		return 0;
	return length;
}

bool character_is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
	       (character >= 0x2028 && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

static char escape_letter(uint32_t character)
{
	switch (character) {
	case '\n':
		return 'n';
	case '\t':
		return 't';
	case '\r':
		return 'r';
	default:
		return 0;
	}
}

static void skip(struct text *text, size_t length)
{
	length = length ? length : 1;
	text->bytes += length;
	text->length -= length;
}

void escape_terminal(struct buffer *out, struct text text)
{
	while (text.length) {
		uint32_t character;
		size_t length = utf8_decode(text, &character);

		if (length && !character_is_control(character)) {
			buffer_add(out, text.bytes, length);
			skip(&text, length);
			continue;
		}
		if (length && escape_letter(character))
			buffer_printf(out, "\\%c", escape_letter(character));
		else
			buffer_printf(out, "\\x%02x", (unsigned char)text.bytes[0]);
		skip(&text, 1);
	}
}

void escape_json(struct buffer *out, struct text text)
{
	buffer_putc(out, '"');
	while (text.length) {
		uint32_t character;
		size_t length = utf8_decode(text, &character);

		if (!length)
			buffer_printf(out, "\\\\x%02x", (unsigned char)text.bytes[0]);
		else if (character == '"' || character == '\\')
			buffer_printf(out, "\\%c", (char)character);
		else if (escape_letter(character))
			buffer_printf(out, "\\%c", escape_letter(character));
		else if (character_is_control(character))
			buffer_printf(out, "\\u%04x", character);
		else
			buffer_add(out, text.bytes, length);
		skip(&text, length);
	}
	buffer_putc(out, '"');
}

void escape_shell(struct buffer *out, const char *text)
{
	buffer_putc(out, '\'');
	for (; *text; text++) {
		if (*text == '\'')
			buffer_puts(out, "'\\''");
		else
			buffer_putc(out, *text);
	}
	buffer_putc(out, '\'');
}

bool is_identifier(const char *name)
{
	static const char word_bytes[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
					 "0123456789";

	return !name[strspn(name, word_bytes)] && !strchr("0123456789", name[0]);
}
