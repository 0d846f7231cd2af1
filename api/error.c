#include "api/error.h"

#include <wchar.h>

#include "base/escape.h"

/* In bytes. A longer line is clipped around the start of the error. */
enum {
	LONGEST_LINE = 150,
	CLIPPED_LEAD = 50,
	CLIPPED_LINE = 110,
};

static const char indent[] = "  ";
static const char ellipsis[] = "...";

struct place_in_text {
	size_t line, column; /* from 1; the column counts characters */
	size_t line_start, line_end;
};

static bool continues_character(char byte)
{
	return ((unsigned char)byte & 0xc0) == 0x80;
}

static struct place_in_text locate(struct text sql, size_t offset)
{
	struct place_in_text place = { .line = 1, .column = 1, .line_end = offset };

	for (size_t i = 0; i < offset; i++) {
		if (sql.bytes[i] == '\n') {
			place.line++;
			place.column = 1;
			place.line_start = i + 1;
		} else if (!continues_character(sql.bytes[i])) {
			place.column++;
		}
	}
	while (place.line_end < sql.length && sql.bytes[place.line_end] != '\n')
		place.line_end++;
	if (place.line_end > offset && sql.bytes[place.line_end - 1] == '\r')
		place.line_end--;
	return place;
}

/* Adds the first character of `text` safely, and gives its width. Returns the bytes it took. */
static size_t add_character(struct buffer *out, struct text text, size_t *width)
{
	uint32_t character = 0;
	size_t length = utf8_decode(text, &character);
	size_t before = out->length;

	if (text.bytes[0] == '\t') {
		buffer_putc(out, ' ');
		*width = 1;
		return 1;
	}
	escape_terminal(out, (struct text){ text.bytes, length ? length : 1 });
	if (!length || character_is_control(character)) {
		*width = out->length - before;
	} else {
		int cells = wcwidth((wchar_t)character);

		*width = cells < 0 ? 1 : (size_t)cells;
	}
	return length ? length : 1;
}

static void repeat(struct buffer *out, char byte, size_t count)
{
	while (count--)
		buffer_putc(out, byte);
}

static void add_excerpt(struct buffer *out, struct text sql, const struct place_in_text *place,
			size_t start, size_t end)
{
	size_t from = place->line_start, to = place->line_end;
	size_t lead = 0, marked = 0;

	if (to - from > LONGEST_LINE) {
		if (start - from > CLIPPED_LEAD)
			from = start - CLIPPED_LEAD;
		while (from < start && continues_character(sql.bytes[from]))
			from++;
		if (to - from > CLIPPED_LINE)
			to = from + CLIPPED_LINE;
	}
	buffer_printf(out, "\n%s", indent);
	if (from > place->line_start) {
		buffer_puts(out, ellipsis);
		lead = sizeof(ellipsis) - 1;
	}
	while (from < to) {
		struct text rest = { sql.bytes + from, place->line_end - from };
		size_t width, length = add_character(out, rest, &width);

		if (from < start)
			lead += width;
		else if (from < end)
			marked += width;
		from += length;
	}
	if (from < place->line_end)
		buffer_puts(out, ellipsis);
	buffer_printf(out, "\n%s", indent);
	repeat(out, ' ', lead);
	buffer_putc(out, '^');
	repeat(out, '~', marked ? marked - 1 : 0);
}

void error_render(const struct diag *diag, const char *name, struct text sql, struct buffer *out)
{
	bool has_place = diag->span.end && sql.bytes && diag->span.start <= sql.length;
	struct place_in_text place = { 0 };

	if (has_place) {
		place = locate(sql, diag->span.start);
		if (name) {
			escape_terminal(out, text_of(name));
			buffer_putc(out, ':');
		}
		buffer_printf(out, "%zu:%zu: ", place.line, place.column);
	}
	buffer_puts(out, "error: ");
	escape_terminal(out, text_of(diag->message));
	if (has_place)
		add_excerpt(out, sql, &place, diag->span.start, diag->span.end);
	if (diag->hint[0]) {
		buffer_puts(out, "\nhint: ");
		escape_terminal(out, text_of(diag->hint));
	}
}
