/* output/human/screen.h - lines on a terminal: how wide they are, their colour, and how many fit.
 */
#ifndef OUTPUT_HUMAN_SCREEN_H
#define OUTPUT_HUMAN_SCREEN_H

#include <locale.h>

#include "output/writer.h"

enum style {
	STYLE_NONE,
	STYLE_HEADING,
	STYLE_FAINT,
	STYLE_BAR,
};

enum {
	SCREEN_SHADES = 8
};

struct screen {
	struct buffer *out;
	struct output_options options;
	locale_t unicode; /* for the widths of characters, whatever the user's locale is */
	bool draws_lines; /* the terminal takes UTF-8 */
	size_t blanks;	  /* owed before the next text; a line never ends with any */
	size_t lines;	  /* of the current page */
	bool is_page;
};

void screen_open(struct screen *screen, struct buffer *out, const struct output_options *options);
void screen_close(struct screen *screen);

/* `text` is safe for a terminal, and has no line break. */
size_t screen_width(struct screen *screen, struct text text);

/* Takes off the front of `rest` the next line of at most `*width` cells, and sets that. */
struct text screen_wrap(struct screen *screen, struct text *rest, size_t *width);

void screen_put(struct screen *screen, struct text text, enum style style);

/* `ascii` stands in where the terminal is not known to take UTF-8. */
void screen_repeat(struct screen *screen, const char *unicode, const char *ascii, size_t times,
		   enum style style);

/* Cells of a heat map: `shade` is 0 for none, and at most SCREEN_SHADES. */
void screen_shade(struct screen *screen, unsigned shade, size_t times);
void screen_end_line(struct screen *screen);

/* A page is drawn over the one before it, and loses the lines that do not fit. */
void screen_begin_page(struct screen *screen, bool is_first);
void screen_end_page(struct screen *screen);

#endif
