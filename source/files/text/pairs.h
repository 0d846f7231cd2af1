/* source/files/text/pairs.h - takes an event's message apart, into names and values. */
#ifndef SOURCE_FILES_TEXT_PAIRS_H
#define SOURCE_FILES_TEXT_PAIRS_H

#include "catalog/event.h"
#include "source/files/text/lines/line.h"

enum {
	MOST_COLUMNS = 64,
	LONGEST_LIST = 8,
};

/* What a value looks like. A column's type follows from the shapes of all its values. */
enum shape {
	SHAPE_UNREAD = 0, /* it waits for value_infer(), as a query may not need it */
	SHAPE_TEXT = 1 << 0,
	SHAPE_EMPTY = 1 << 1,
	SHAPE_NULL = 1 << 2,
	SHAPE_NUMBER = 1 << 3,	  /* in a base that is known */
	SHAPE_DIGITS = 1 << 4,	  /* decimal, unless others of its column are hexadecimal */
	SHAPE_SHORT_HEX = 1 << 5, /* which may as well be a word */
	SHAPE_LONG_HEX = 1 << 6,
	SHAPE_REAL = 1 << 7,
	SHAPE_LIST = 1 << 8, /* of hexadecimal numbers */

	/* These add to the above. */
	SHAPE_PADDED = 1 << 9, /* with zeros */
	SHAPE_NOT_HEX = 1 << 10,
	SHAPE_NEGATIVE = 1 << 11,
	SHAPE_UNSIGNED = 1 << 12,
	SHAPE_HUGE = 1 << 13, /* it needs all 64 bits */
	SHAPE_POINTER = 1 << 14,
	SHAPE_DEVICE = 1 << 15,
	SHAPE_DURATION = 1 << 16,
	SHAPE_STATE = 1 << 17,	     /* a task's, in letters */
	SHAPE_SHORT_STATE = 1 << 18, /* in trace-cmd's letters */
	SHAPE_NEW_STATE = 1 << 19,   /* in one that only its newer releases have */
};

/* How a value is printed. Each is the letter that a template has for it. */
enum notation {
	NOTATION_END = '\0',
	NOTATION_MORE = '*', /* any further pairs of the form key=value */
	/* These two end where the template's next literal begins. */
	NOTATION_TEXT = 's',
	NOTATION_NAMED = 'n', /* by the piece's symbols */

	NOTATION_WORD = 'w',
	NOTATION_FUNCTION = 'f', /* its offset and module are left out */
	NOTATION_SIGNED = 'd',
	NOTATION_UNSIGNED = 'u',
	NOTATION_OCTAL = 'o',
	NOTATION_HEX = 'x',
	NOTATION_SIGNED_HEX = 'X',
	NOTATION_POINTER = 'p',
	NOTATION_LIST = 'l',
	NOTATION_DEVICE = 'D',
	NOTATION_STATE = 'S',
	NOTATION_SHORT_STATE = 'T',
};

struct pair {
	struct text key, value;
	unsigned shape;
	uint64_t bits; /* of a number, which may be a double */
};

/* Past MOST_COLUMNS, each pair takes the place of the one before. */
struct pairs {
	struct pair items[MOST_COLUMNS + 1];
	size_t count;
	bool is_plain; /* after pairs_split(): each = is right between a key and its value */
};

/* A template is an array of these, up to NOTATION_END or NOTATION_MORE. */
struct piece {
	struct text literal; /* what comes before the value */
	enum notation notation;
	struct text key; /* empty if the value is left out */
	const struct symbols *symbols;
	bool is_padded;
};

static inline bool is_not_blank(char c)
{
	return !is_blank(c);
}

static inline bool is_before_key(char c)
{
	return character_classes[(unsigned char)c] & CLASS_BEFORE_KEY;
}

/* The value from `start` up to the next key. */
static inline struct text pairs_value_before(const char *start, const char *key)
{
	while (key > start && is_before_key(key[-1]))
		key--;
	return (struct text){ start, (size_t)(key - start) };
}

/* values.c */
extern const struct symbols task_states;
bool value_take(enum notation notation, struct text *rest, struct pair *pair);
/* These three read the pair's `value`. What does not fit is text. */
void value_read_whole(enum notation notation, struct pair *pair);
void value_read_named(const struct symbols *symbols, struct pair *pair);
void value_infer(struct pair *pair);
/* The number, now that `shapes` are known to be those of its whole column. */
uint64_t value_in_column(const struct pair *pair, unsigned shapes);

/* pairs.c. A NULL `value` is NULL. */
struct pair *pairs_add_text(struct pairs *pairs, struct text key, struct text value);
void pairs_add_number(struct pairs *pairs, struct text key, uint64_t bits, unsigned shape);
void pairs_split(struct text rest, struct pairs *pairs);
bool pairs_match(const struct piece *template, struct text message, struct pairs *pairs);
/* From text such as "irq={irq:d} name={name}", which outlives it. */
const struct piece *template_compile(struct arena *arena, const char *text);

/* print_template.c: from the text of a format file. NULL if it has no use. */
const struct piece *template_of_format(struct arena *arena, const struct event *event,
				       struct text text);

/* known.c: how the events are printed that the built-in views and most queries read. */
struct known_event {
	const char *names; /* a glob */
	const char *system;
	bool (*split)(const struct line *line, struct pairs *pairs);
	const char *const *templates; /* up to NULL */
};
const struct known_event *known_event(const char *name);
/* Whether the kernel prints the key's value in hexadecimal with no 0x. */
bool known_as_hexadecimal(const char *event, const char *key);
const struct symbols *known_symbols(const char *event, const char *field);

bool graph_split(const struct line *line, struct pairs *pairs);
bool s390dbf_split(const struct line *line, struct pairs *pairs);

#endif
