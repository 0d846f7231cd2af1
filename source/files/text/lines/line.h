/* source/files/text/lines/line.h - reads a text trace line by line, and tells what each line is. */
#ifndef SOURCE_FILES_TEXT_LINES_LINE_H
#define SOURCE_FILES_TEXT_LINES_LINE_H

#include <string.h>

#include "base/diag.h"
#include "base/scan.h"

enum {
	LONGEST_LINE = 30000, /* a record holds it twice, and its offsets have 16 bits */
	LONGEST_NAME = 128,
	MOST_CPUS = 16384,
	NO_TASK = -1,
	SECOND = 1000000000,
	SAFE_DIGITS = 19, /* so many always fit 64 bits */
};

enum line_kind {
	LINE_NOTHING, /* blank, a comment, markup, or a header that says nothing needed */
	LINE_TRACER,  /* the first line of a header */
	LINE_ENTRIES, /* of a header: the trace holds `count` events, of `cpu` CPUs, and `lost` more
		       */
	LINE_MARK,    /* of a capture, which keeps the header of a longer trace */
	LINE_EVENT,
	LINE_STACK, /* of the last event on its CPU; the frames follow */
	LINE_USER_STACK,
	LINE_FRAME,
	LINE_SWITCH, /* of the graph tracer: `pid` leaves the CPU to `next_pid` */
	LINE_INTERRUPT,
	LINE_INTERRUPT_END,
	LINE_LOST,    /* `lost` events, or 0 if it does not say; `cpu` is MOST_CPUS for any */
	LINE_CONSOLE, /* another message of the kernel */
	LINE_DAMAGED, /* it was an event once */
	LINE_UNKNOWN,
};

/* All texts are valid until the next line is read. */
struct line {
	enum line_kind kind;
	uint64_t offset;
	bool has_end; /* a newline */
	bool runs_on; /* the next one starts where `message` ends */

	uint64_t time, duration;
	bool has_time, has_duration, is_in_ticks, has_short_comm;
	bool is_of_graph, is_call; /* the graph tracer also prints other events */
	bool is_leaf;
	unsigned cpu;
	int32_t pid, tgid, next_pid;
	struct text comm, next_comm, flags, name, message; /* the first three may be NULL */
	uint64_t count, lost;
};

/* What earlier lines have said about how to read later ones. */
struct dialect {
	char newline;
	bool is_html, is_in_trace;
	bool has_entities; /* it is in a <pre>, and not in a script */
	bool has_tracer;
};

/* The lines from `offset` up to `end` are one event, whose text holds newlines. */
struct join {
	uint64_t offset, end;
};

struct line_reader {
	int fd;
	const char *path;
	struct dialect dialect;
	uint64_t start, end; /* the offsets of `bytes`, and of where to stop */
	uint64_t number;     /* of the last line, if it has read all from the first */
	size_t at, length;
	LIST(struct join) joins; /* by offset */
	size_t next_join;
	bool is_in_line;
	bool has_controls; /* `bytes` has a NUL or an ESC */
	struct line leaf;  /* if its `is_leaf` is set, its exit is the next line */
	char name[LONGEST_NAME + sizeof("sys_enter_")];
	char bytes[4 * LONGEST_LINE];
};

/* lines.c */
void lines_seek(struct line_reader *reader, uint64_t offset, uint64_t end, struct dialect dialect);
/* False at the end, and after a failure, which fills `diag`. */
bool lines_next(struct line_reader *reader, struct line *line, struct diag *diag);

/* Each fills in `line` if the text is of its form. */
bool ftrace_line(struct line_reader *reader, struct text text, struct line *line);
bool ftrace_usual_line(struct line_reader *reader, struct text text, struct line *line);
bool graph_line(struct text text, struct line *line);
bool s390dbf_line(struct text text, struct line *line);

/* ftrace_line.c: what follows the time, which the graph tracer prints as a comment. */
bool ftrace_named_event(struct text text, struct line *line);
/* graph_line.c: what follows the task, of which `trace-cmd report` prints only some. */
bool graph_columns(struct text text, struct line *line);

/* These run several times for each line, so they are not those of base/scan.h. */

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

enum character_class {
	CLASS_WORD = 1,
	CLASS_BLANK = 2,
	CLASS_BEFORE_KEY = 4,
};

extern const uint8_t character_classes[256];

static inline bool is_word(char c)
{
	return character_classes[(unsigned char)c] & CLASS_WORD;
}

static inline bool is_in_function(char c)
{
	return is_word(c) || c == '.' || c == '$';
}

static inline bool is_blank(char c)
{
	return character_classes[(unsigned char)c] & CLASS_BLANK;
}

static inline char peek(struct text text, size_t at)
{
	return at < text.length ? text.bytes[at] : '\0';
}

static inline struct text take(struct text *rest, size_t length)
{
	struct text taken = { rest->bytes, length };

	*rest = (struct text){ rest->bytes + length, rest->length - length };
	return taken;
}

static inline struct text take_while(struct text *rest, bool (*belongs)(char))
{
	const char *at = rest->bytes, *end = at + rest->length;

	while (at < end && belongs(*at))
		at++;
	return take(rest, (size_t)(at - rest->bytes));
}

static inline bool take_char(struct text *rest, char c)
{
	if (!rest->length || *rest->bytes != c)
		return false;
	(void)take(rest, 1);
	return true;
}

/* Most keys and names are too short to be worth a call: two words cover them. */
static inline bool bytes_equal(const char *a, const char *b, size_t length)
{
	if (__builtin_constant_p(length) || length < 4 || length > 16)
		return !memcmp(a, b, length);
	if (length < 8)
		return !memcmp(a, b, 4) && !memcmp(a + length - 4, b + length - 4, 4);
	return !memcmp(a, b, 8) && !memcmp(a + length - 8, b + length - 8, 8);
}

__attribute__((always_inline)) static inline bool take_text(struct text *rest, struct text literal)
{
	if (rest->length < literal.length ||
	    !bytes_equal(rest->bytes, literal.bytes, literal.length))
		return false;
	(void)take(rest, literal.length);
	return true;
}

#define LITERAL(string) ((struct text){ string, sizeof(string) - 1 })
#define TAKE(rest, string) take_text(rest, LITERAL(string))

static inline bool texts_equal(struct text a, struct text b)
{
	return a.length == b.length && take_text(&a, b);
}

#define IS(text, string) texts_equal(text, LITERAL(string))

static inline bool drop_suffix(struct text *text, struct text suffix)
{
	if (text->length < suffix.length ||
	    !texts_equal((struct text){ text->bytes + text->length - suffix.length, suffix.length },
			 suffix))
		return false;
	text->length -= suffix.length;
	return true;
}

static inline size_t skip_blanks(struct text *rest)
{
	return take_while(rest, is_blank).length;
}

static inline struct text trimmed(struct text text)
{
	skip_blanks(&text);
	while (text.length && is_blank(text.bytes[text.length - 1]))
		text.length--;
	return text;
}

/* Returns how many digits it took: none if the number does not fit. */
__attribute__((always_inline)) static inline size_t take_digits(struct text *rest, uint64_t *number)
{
	const char *at = rest->bytes, *end = at + rest->length;
	uint64_t value = 0;
	size_t length;

	for (unsigned digit; at < end && (digit = (unsigned char)*at - (unsigned)'0') <= 9; at++)
		value = value * 10 + digit;
	length = (size_t)(at - rest->bytes);
	*number = value;
	if (length > SAFE_DIGITS &&
	    (length > SAFE_DIGITS + 1 || memcmp(rest->bytes, "18446744073709551615", length) > 0))
		return 0;
	return take(rest, length).length;
}

/* A number below `bound`, after any blanks. */
static inline bool take_below(struct text *rest, uint64_t bound, uint64_t *number)
{
	skip_blanks(rest);
	return take_digits(rest, number) && *number < bound;
}

/* A number of `unit`s, a power of ten, with any fraction. */
bool take_scaled(struct text *rest, uint64_t unit, uint64_t *number);

/* Sets the name as a trace.dat has it, from the way that text shows it. */
void line_name_task(struct text shown, struct text *comm);

#endif
