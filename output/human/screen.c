#include "output/human/screen.h"

#include <langinfo.h>
#include <string.h>
#include <wchar.h>

#include "output/number.h"

#define HOME "\033[H"
#define ERASE_SCREEN "\033[2J"
#define ERASE_REST_OF_LINE "\033[K"
#define ERASE_REST_OF_SCREEN "\033[J"

enum {
	RESERVED_LINES = 2 /* for saying that a page is cut, and for the cursor */
};

void screen_open(struct screen *screen, struct buffer *out, const struct output_options *options)
{
	locale_t users = options->width ? newlocale(LC_CTYPE_MASK, "", NULL) : NULL;

	*screen = (struct screen){ .out = out, .options = *options };
	screen->draws_lines = users && strcmp(nl_langinfo_l(CODESET, users), "UTF-8") == 0;
	if (users)
		freelocale(users);
}

void screen_close(struct screen *screen)
{
	if (screen->unicode)
		freelocale(screen->unicode);
}

static size_t character_width(struct screen *screen, uint32_t character)
{
	locale_t before;
	int width;

	if (character < 0x80)
		return 1;
	if (!screen->unicode)
		screen->unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	if (!screen->unicode)
		return 1;
	before = uselocale(screen->unicode);
	width = wcwidth((wchar_t)character);
	uselocale(before);
	return width < 0 ? 1 : (size_t)width;
}

/* The bytes at the start of `text` that fill at most `*width` cells; one character at least. */
static size_t fitting(struct screen *screen, struct text text, size_t *width)
{
	size_t at = 0, used = 0;

	while (at < text.length) {
		uint32_t character;
		size_t length =
			utf8_decode((struct text){ text.bytes + at, text.length - at }, &character);
		size_t cells = length ? character_width(screen, character) : 1;

		if (at && used + cells > *width)
			break;
		used += cells;
		at += length ? length : 1;
	}
	*width = used;
	return at;
}

size_t screen_width(struct screen *screen, struct text text)
{
	size_t width = SIZE_MAX;

	fitting(screen, text, &width);
	return width;
}

struct text screen_wrap(struct screen *screen, struct text *rest, size_t *width)
{
	struct text whole = *rest, line = take_line(rest);
	size_t length = fitting(screen, line, width), skipped = 0;
	const char *blank;

	if (length == line.length)
		return line;
	blank = memrchr(line.bytes, ' ', length + 1);
	if (blank && blank > line.bytes) {
		length = (size_t)(blank - line.bytes);
		skipped = 1;
	}
	line.length = length;
	*width = screen_width(screen, line);
	*rest = (struct text){ whole.bytes + length + skipped, whole.length - length - skipped };
	return line;
}

static void begin_style(struct screen *screen, enum style style)
{
	static const char *const codes[] = {
		[STYLE_HEADING] = "\033[1m",
		[STYLE_FAINT] = "\033[2m",
		[STYLE_BAR] = "\033[36m",
	};

	for (; screen->blanks; screen->blanks--)
		put_byte(screen->out, ' ');
	if (screen->options.colour && style != STYLE_NONE)
		buffer_puts(screen->out, codes[style]);
}

static void end_style(struct screen *screen, enum style style)
{
	if (screen->options.colour && style != STYLE_NONE)
		buffer_puts(screen->out, "\033[0m");
}

static bool is_off_page(const struct screen *screen)
{
	return screen->is_page && screen->options.height > RESERVED_LINES &&
	       screen->lines + RESERVED_LINES >= screen->options.height;
}

void screen_put(struct screen *screen, struct text text, enum style style)
{
	if (!text.length || is_off_page(screen))
		return;
	begin_style(screen, style);
	buffer_add(screen->out, text.bytes, text.length);
	end_style(screen, style);
}

void screen_repeat(struct screen *screen, const char *unicode, const char *ascii, size_t times,
		   enum style style)
{
	if (!times || is_off_page(screen))
		return;
	begin_style(screen, style);
	while (times--)
		buffer_puts(screen->out, screen->draws_lines ? unicode : ascii);
	end_style(screen, style);
}

void screen_shade(struct screen *screen, unsigned shade, size_t times)
{
	/* From indigo to yellow, of the 256 colours. */
	static const unsigned char colours[SCREEN_SHADES] = { 18, 55, 91, 126, 161, 202, 214, 220 };
	static const char *const marks[SCREEN_SHADES] = { ".", ":", "-", "=", "+", "*", "#", "@" };
	bool has_colour = screen->options.colour;

	if (!shade) {
		screen->blanks += times;
	} else if (!is_off_page(screen)) {
		begin_style(screen, STYLE_NONE);
		if (has_colour)
			buffer_printf(screen->out, "\033[38;5;%um", colours[shade - 1]);
		screen_repeat(screen, has_colour ? "\u2588" : marks[shade - 1], marks[shade - 1],
			      times, STYLE_NONE);
		end_style(screen, STYLE_BAR);
	}
}

/* A line is erased before it is drawn: afterwards, that would take the last cell of a full one. */
void screen_end_line(struct screen *screen)
{
	if (!is_off_page(screen))
		buffer_puts(screen->out, screen->is_page ? "\n" ERASE_REST_OF_LINE : "\n");
	screen->blanks = 0;
	screen->lines++;
}

void screen_begin_page(struct screen *screen, bool is_first)
{
	buffer_puts(screen->out, is_first ? HOME ERASE_SCREEN : HOME ERASE_REST_OF_LINE);
	screen->is_page = true;
	screen->lines = 0;
}

void screen_end_page(struct screen *screen)
{
	size_t room = screen->options.height - RESERVED_LINES;

	if (is_off_page(screen) && screen->lines > room)
		buffer_printf(screen->out, "... and %zu more lines\n", screen->lines - room);
	buffer_puts(screen->out, ERASE_REST_OF_SCREEN);
	screen->is_page = false;
}
