/* source/files/text/lines/lines.c - cuts a file into lines, and unwraps them. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "source/files/text/lines/line.h"

enum {
	LONGEST_PREFIX = 80,
	ESCAPE = 0x1b,
};

const uint8_t character_classes[256] = {
	['0' ... '9'] = CLASS_WORD,
	['A' ... 'Z'] = CLASS_WORD,
	['a' ... 'z'] = CLASS_WORD,
	['_'] = CLASS_WORD,
	[' '] = CLASS_BLANK | CLASS_BEFORE_KEY,
	['\t'] = CLASS_BLANK | CLASS_BEFORE_KEY,
	[','] = CLASS_BEFORE_KEY,
	['('] = CLASS_BEFORE_KEY,
	['['] = CLASS_BEFORE_KEY,
	['{'] = CLASS_BEFORE_KEY,
};

void lines_seek(struct line_reader *reader, uint64_t offset, uint64_t end, struct dialect dialect)
{
	reader->dialect = dialect;
	reader->start = offset;
	reader->end = end;
	reader->number = reader->at = reader->length = 0;
	reader->is_in_line = reader->leaf.is_leaf = false;
	reader->next_join = 0;
	for (size_t high = reader->joins.count; reader->next_join < high;) {
		size_t middle = reader->next_join + (high - reader->next_join) / 2;

		if (reader->joins.items[middle].offset < offset)
			reader->next_join = middle + 1;
		else
			high = middle;
	}
}

/* Keeps what has not been used. False if nothing more comes. */
static bool refill(struct line_reader *reader, struct diag *diag)
{
	size_t kept = reader->length - reader->at, room = sizeof(reader->bytes) - kept;
	uint64_t offset = reader->start + reader->length;
	ssize_t got;

	if (offset >= reader->end)
		return false;
	memmove(reader->bytes, reader->bytes + reader->at, kept);
	reader->start += reader->at;
	reader->at = 0;
	reader->length = kept;
	got = pread(reader->fd, reader->bytes + kept,
		    reader->end - offset < room ? (size_t)(reader->end - offset) : room,
		    (off_t)offset);
	if (got <= 0)
		return diag_system(diag, "cannot read %s: %s", reader->path,
				   got ? strerror(errno) : "it has become shorter");
	reader->length += (size_t)got;
	reader->has_controls = memchr(reader->bytes, '\0', reader->length) ||
			       memchr(reader->bytes, ESCAPE, reader->length);
	return true;
}

/* Of a line that is too long, `text` is the end. */
static bool next_text(struct line_reader *reader, struct line *line, struct text *text,
		      struct diag *diag)
{
	const char *end;

	while (!(end = memchr(reader->bytes + reader->at, reader->dialect.newline,
			      reader->length - reader->at))) {
		if (reader->length - reader->at > LONGEST_LINE + 1)
			reader->at = reader->length - LONGEST_LINE - 1;
		if (!refill(reader, diag))
			break;
	}
	text->bytes = reader->bytes + reader->at;
	text->length = end ? (size_t)(end - text->bytes) : reader->length - reader->at;
	reader->at += text->length + (end != NULL);
	line->has_end = end;
	return (end || text->length) && !diag->failure;
}

/* Takes the lines of the next join as one, and leaves out the CR of each CRLF. */
static bool next_joined(struct line_reader *reader, struct line *line, struct text *text,
			struct diag *diag)
{
	const struct join *join = &reader->joins.items[reader->next_join++];
	size_t size = (size_t)(join->end - join->offset), length = 0;
	char *bytes;

	while (reader->length - reader->at < size)
		if (!refill(reader, diag))
			return false;
	bytes = reader->bytes + reader->at;
	for (size_t i = 0; i + 1 < size; i++) {
		reader->number += bytes[i] == '\n';
		if (bytes[i] != '\r' || bytes[i + 1] != '\n')
			bytes[length++] = bytes[i];
	}
	*text = (struct text){ bytes, length };
	reader->at += size;
	return line->has_end = true;
}

static bool is_in_sequence(char c)
{
	return c >= ' ' && c <= '?';
}

/* The colours and modes of a terminal, as its log and `dmesg --color` have them. */
static bool take_sequence(struct text *rest)
{
	struct text after = *rest;

	if (!take_char(&after, ESCAPE) || !take_char(&after, '['))
		return false;
	(void)take_while(&after, is_in_sequence);
	if (peek(after, 0) < '@' || peek(after, 0) > '~')
		return false;
	(void)take(rest, rest->length - after.length + 1);
	return true;
}

static char take_entity(struct text *rest)
{
	static const struct {
		const char *name;
		char character;
	} entities[] = { { "&lt;", '<' },   { "&gt;", '>' },   { "&amp;", '&' },
			 { "&quot;", '"' }, { "&#39;", '\'' }, { "&#x27;", '\'' } };

	for (size_t i = 0; *rest->bytes == '&' && i < ARRAY_SIZE(entities); i++)
		if (text_skip(rest, entities[i].name))
			return entities[i].character;
	return *take(rest, 1).bytes;
}

/* Rewrites the line where it is. */
static struct text decoded(struct line_reader *reader, struct text rest, bool has_entities)
{
	char *bytes = reader->bytes + (rest.bytes - reader->bytes);
	size_t length = 0;

	while (rest.length)
		if (!take_sequence(&rest))
			bytes[length++] = has_entities ? take_entity(&rest) : *take(&rest, 1).bytes;
	return (struct text){ bytes, length };
}

/* Systrace puts the trace in a script; its older releases, in a string. */
static void strip_markup(struct dialect *dialect, struct text *text)
{
	struct text rest = trimmed(*text);
	bool is_pre =
		!dialect->is_in_trace && peek(rest, 0) == '<' && text_skip_past(&rest, "<pre");
	const char *end;

	if (TAKE(&rest, "<script") || is_pre) {
		dialect->has_entities = is_pre;
		if (text_skip_past(&rest, ">"))
			*text = rest;
	}
	end = memmem(text->bytes, text->length, "</script>", strlen("</script>"));
	if (!end)
		end = memmem(text->bytes, text->length, "</pre>", strlen("</pre>"));
	if (end)
		text->length = (size_t)(end - text->bytes);
	dialect->is_in_trace = !end && !drop_suffix(text, LITERAL("\\n\";"));
	(void)drop_suffix(text, LITERAL("\\n\\"));
}

static bool is_in_stamp(char c)
{
	return is_word(c) || c == ' ' || c == '.' || c == ':' || c == '+' || c == '-';
}

/* The kernel's log level, time and caller, as the console and dmesg show them. */
static bool strip_console_prefix(struct text *text)
{
	size_t whole = text->length;
	struct text rest = *text;

	if (take_char(&rest, '<') && take_while(&rest, is_digit).length && take_char(&rest, '>'))
		*text = rest;
	for (rest = *text; take_char(&rest, '[') && take_while(&rest, is_in_stamp).length > 4 &&
			   take_char(&rest, ']');)
		*text = rest;
	if (text->length == whole)
		return false;
	(void)take_char(text, ' ');
	return true;
}

/* That of syslog and the journal, and of /dev/kmsg. */
static bool strip_log_prefix(struct text *text)
{
	struct text rest = { text->bytes,
			     text->length < LONGEST_PREFIX ? text->length : LONGEST_PREFIX };
	struct text numbers = rest;

	if (take_while(&numbers, is_digit).length && take_char(&numbers, ',')
		    ? !text_skip_past(&rest, ";")
		    : !text_skip_past(&rest, " kernel: "))
		return false;
	(void)take(text, (size_t)(rest.bytes - text->bytes));
	return true;
}

static enum line_kind read_comment(struct dialect *dialect, struct text text, struct line *line)
{
	uint64_t written, cpus;

	if (TAKE(&text, "# tracer: ")) {
		dialect->has_tracer = !IS(text, "nop");
		return LINE_TRACER;
	}
	if ((TAKE(&text, "# entries-in-buffer/entries-written:") ||
	     (TAKE(&text, "# latency: ") && text_skip_past(&text, "#"))) &&
	    text_take_number(&text, &line->count) && take_char(&text, '/') &&
	    text_take_number(&text, &written)) {
		line->lost = written > line->count ? written - line->count : 0;
		if (text_skip_past(&text, "#P:") && take_below(&text, MOST_CPUS, &cpus))
			line->cpu = (unsigned)cpus;
		/* Perfetto's converter prints this header for every trace. */
		if (line->count == 30624 && !line->lost && line->cpu == 4)
			line->count = 0;
		return LINE_ENTRIES;
	}
	if (TAKE(&text, "# histql: "))
		return LINE_MARK;
	/* It marks the first event of a CPU whose older ones were overwritten. */
	if (TAKE(&text, "##### CPU ") && text_contains(text, "buffer started")) {
		line->cpu = MOST_CPUS;
		return LINE_LOST;
	}
	line->message = text;
	return LINE_NOTHING;
}

static bool read_loss(struct text text, struct line *line)
{
	uint64_t cpu = MOST_CPUS;
	struct text rest = text;

	if (TAKE(&rest, "** ") && text_take_number(&rest, &line->lost)) {
		if (!TAKE(&rest, " printk messages dropped"))
			return false;
	} else if (text_skip_past(&text, "CPU:") && take_below(&text, MOST_CPUS, &cpu) &&
		   TAKE(&text, " [")) {
		(void)TAKE(&text, "LOST");
		(void)text_take_number(&text, &line->lost);
		skip_blanks(&text);
		if (!TAKE(&text, "EVENTS"))
			return false;
	} else {
		return false;
	}
	line->cpu = (unsigned)cpu;
	return true;
}

static bool is_dash(char c)
{
	return c == '-';
}

/* What trace-cmd, atrace and the kernel print before and after a trace. */
static bool is_framing(struct text text)
{
	struct text rest = text;

	if (take_while(&rest, is_dash).length > 8)
		return !rest.length;
	return TAKE(&text, "cpus=") || TAKE(&text, "version = ") ||
	       (TAKE(&text, "CPU ") && drop_suffix(&text, LITERAL(" is empty"))) ||
	       IS(text, "(Overruns: 0)") || IS(text, "TRACE:") ||
	       TAKE(&text, "capturing trace...") || IS(text, "done") ||
	       IS(text, "Dumping ftrace buffer:") || IS(text, "(ftrace buffer empty)");
}

/* Seconds with six or nine decimals, or microseconds, and then a colon. */
static bool has_timestamp(struct text text)
{
	while (text.length) {
		char before = *take(&text, 1).bytes;
		size_t digits = take_while(&text, is_digit).length;

		if ((before == '.' && (digits == 6 || digits == 9) && peek(text, 0) == ':') ||
		    (digits && TAKE(&text, "us") && peek(text, 1) == ':'))
			return true;
	}
	return false;
}

/* What a form that did not fit has filled in. */
static void forget(struct line *line)
{
	*line = (struct line){
		.offset = line->offset, .has_end = line->has_end, .pid = NO_TASK, .tgid = NO_TASK
	};
}

static enum line_kind classify(struct line_reader *reader, struct text text, struct line *line)
{
	bool is_console = strip_console_prefix(&text);
	struct text bare = trimmed(text);

	if (!bare.length)
		return LINE_NOTHING;
	if (*text.bytes == '#' && is_blank(peek(text, 1)))
		return read_comment(&reader->dialect, bare, line);
	if (TAKE(&bare, "=> ")) {
		line->message = trimmed(bare);
		return LINE_FRAME;
	}
	/* A message can hold anything, so the forms that start at the line's start come first. */
	if (is_digit(*bare.bytes) && (s390dbf_line(bare, line) || graph_line(bare, line)))
		return line->kind;
	if (is_digit(*bare.bytes))
		forget(line);
	if (!is_blank(*text.bytes) && !is_console && strip_log_prefix(&text)) {
		enum line_kind kind = classify(reader, text, line);

		return kind == LINE_UNKNOWN ? LINE_CONSOLE : kind;
	}
	if (ftrace_line(reader, text, line))
		return line->kind;
	forget(line);
	/* Only now, as the name of a task can begin so too. */
	if (*bare.bytes == '#')
		return read_comment(&reader->dialect, bare, line);
	if (read_loss(bare, line))
		return LINE_LOST;
	if (is_framing(bare))
		return LINE_NOTHING;
	if (has_timestamp(bare))
		return LINE_DAMAGED;
	line->message = bare;
	return is_console ? LINE_CONSOLE : LINE_UNKNOWN;
}

bool lines_next(struct line_reader *reader, struct line *line, struct diag *diag)
{
	struct dialect *dialect = &reader->dialect;
	bool was_in_trace = dialect->is_in_trace, is_coloured;
	struct text text;

	if (reader->leaf.is_leaf) {
		reader->leaf.is_leaf = false;
		*line = reader->leaf;
		line->name = LITERAL("funcgraph_exit");
		return true;
	}
	*line = (struct line){ .offset = reader->start + reader->at,
			       .pid = NO_TASK,
			       .tgid = NO_TASK };
	if (reader->next_join < reader->joins.count &&
			    reader->joins.items[reader->next_join].offset == line->offset
		    ? !next_joined(reader, line, &text, diag)
		    : !next_text(reader, line, &text, diag))
		return false;
	reader->number += !reader->is_in_line;
	reader->is_in_line = false;
	if (text.length > LONGEST_LINE ||
	    (reader->has_controls && memchr(text.bytes, '\0', text.length))) {
		line->kind = dialect->is_html && !was_in_trace ? LINE_NOTHING : LINE_UNKNOWN;
		line->message = text;
		return true;
	}
	is_coloured = reader->has_controls && memchr(text.bytes, ESCAPE, text.length);
	if (is_coloured)
		text = decoded(reader, text, false);
	while (drop_suffix(&text, LITERAL("\r")))
		;
	while (TAKE(&text, "\xef\xbb\xbf") || take_char(&text, '\r'))
		;
	if (dialect->is_html) {
		strip_markup(dialect, &text);
		if (dialect->has_entities)
			text = decoded(reader, text, true);
		line->has_end |= !dialect->is_in_trace;
	}
	if (!ftrace_usual_line(reader, text, line))
		line->kind = classify(reader, text, line);
	if (dialect->is_html && !was_in_trace && line->kind != LINE_TRACER &&
	    (line->kind != LINE_EVENT || line->is_of_graph)) {
		dialect->is_in_trace = false;
		line->kind = LINE_NOTHING;
		return true;
	}
	/* A line that was rewritten no longer tells where in the file its parts are. */
	if (line->runs_on && (is_coloured || dialect->has_entities)) {
		line->runs_on = false;
		line->kind = LINE_DAMAGED;
	}
	if (line->is_leaf)
		reader->leaf = *line;
	reader->is_in_line = line->runs_on;
	if (line->runs_on) {
		reader->at = (size_t)(line->message.bytes + line->message.length - reader->bytes);
		line->has_end = true;
	}
	return true;
}
