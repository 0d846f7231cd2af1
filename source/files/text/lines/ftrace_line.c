/*
 * source/files/text/lines/ftrace_line.c - an event's line, from the kernel or trace-cmd:
 *
 *	[INSTANCE:] TASK-PID [(TGID)] [CPU] [FLAGS] SECONDS: NAME: MESSAGE
 *	TASK-PID CPUFLAGS MICROSECONDSus[MARK]: NAME: MESSAGE
 *	TASK PID CPU FLAGS COUNT INDEX [MICROSECONDS] SINCE (+UNTIL): NAME: MESSAGE
 */
#include <endian.h>
#include <string.h>

#include "source/files/text/pairs.h"

enum {
	TASK_WIDTH = 16,
	LATENCY_TASK_WIDTH = 8,
	LONGEST_TASK =
		256, /* Perfetto gives the names of processes, and trace-cmd those of files */
	LONGEST_FLAGS = 8,
	CPU_REACH = sizeof("-1234567 (1234567) "),
	SHORTEST_CONTEXT = sizeof("[0] 1.0:"),
	USUAL_CPU = TASK_WIDTH + sizeof("-1234567 [") - 1,
	USUAL_FLAGS = USUAL_CPU + sizeof("000] ") - 1,
	USUAL_REACH = USUAL_FLAGS + sizeof("d..2.       1234567.123456: "),
};

__attribute__((always_inline)) static inline bool add_fraction(struct text *rest, uint64_t unit,
							       uint64_t *number)
{
	uint64_t fraction, scale = 1;
	size_t digits;

	if (__builtin_mul_overflow(*number, unit, number))
		return false;
	if (!take_char(rest, '.'))
		return true;
	digits = take_digits(rest, &fraction);
	if (digits == 6 && unit == SECOND)
		return !__builtin_add_overflow(*number, fraction * 1000, number);
	if (!digits || digits > SAFE_DIGITS)
		return false;
	while (digits--)
		scale *= 10;
	fraction = scale > unit ? fraction / (scale / unit) : fraction * (unit / scale);
	return !__builtin_add_overflow(*number, fraction, number);
}

bool take_scaled(struct text *rest, uint64_t unit, uint64_t *number)
{
	skip_blanks(rest);
	return take_digits(rest, number) && add_fraction(rest, unit, number);
}

void line_name_task(struct text shown, struct text *comm)
{
	*comm = IS(shown, "<...>") ? (struct text){ 0 } : shown;
}

static bool is_flag(char c)
{
	return c == '.' || is_word(c);
}

static bool is_in_tgid(char c)
{
	return c == '-' || c == ' ';
}

__attribute__((always_inline)) static inline bool take_tgid(struct text *rest, struct line *line)
{
	uint64_t tgid;

	line->tgid = NO_TASK;
	if (!take_char(rest, '('))
		return true;
	(void)take_while(rest, is_in_tgid);
	if (take_below(rest, INT32_MAX, &tgid))
		line->tgid = (int32_t)tgid;
	return take_char(rest, ')');
}

__attribute__((always_inline)) static inline bool take_time(struct text *rest, struct line *line)
{
	if (!take_digits(rest, &line->time))
		return false;
	line->is_in_ticks = peek(*rest, 0) == ':';
	if (peek(*rest, 0) == '.')
		return add_fraction(rest, SECOND, &line->time) && take_char(rest, ':');
	if (!line->is_in_ticks && !add_fraction(rest, 1000, &line->time))
		return false;
	/* A mark tells how long it is until the next line. */
	if (TAKE(rest, "us") && rest->length && *rest->bytes != ':')
		(void)take(rest, 1);
	return take_char(rest, ':');
}

/* All from the pid to the colon after the time. */
__attribute__((always_inline)) static inline bool take_context(struct text *rest, struct line *line)
{
	uint64_t pid, cpu;
	bool has_brackets;

	if (!take_digits(rest, &pid) || pid >= INT32_MAX || !skip_blanks(rest) ||
	    !take_tgid(rest, line))
		return false;
	skip_blanks(rest);
	has_brackets = take_char(rest, '[');
	if (!take_below(rest, MOST_CPUS, &cpu) || (has_brackets && !take_char(rest, ']')))
		return false;
	if (has_brackets)
		skip_blanks(rest);
	line->flags = is_digit(peek(*rest, 0)) ? (struct text){ 0 } : take_while(rest, is_flag);
	if (line->flags.length > LONGEST_FLAGS || (!has_brackets && !line->flags.length))
		return false;
	skip_blanks(rest);
	line->pid = (int32_t)pid;
	line->cpu = (unsigned)cpu;
	line->has_short_comm = !has_brackets;
	return line->has_time = take_time(rest, line);
}

/* The name is padded to its width, which tells it from whatever a log or a mail puts before it. */
static void drop_prefix(struct text *task, size_t width)
{
	const char *name = task->bytes + task->length - width;
	bool is_padded = is_blank(name[0]) && (is_blank(name[1]) || !is_word(name[-1]));

	if (is_padded || (width == LATENCY_TASK_WIDTH && (is_blank(name[-1]) || name[-1] == ']')))
		(void)take(task, task->length - width);
}

/* A task's name can hold a colon too, but is not so long. */
__attribute__((always_inline)) static inline void name_task(struct text task, struct line *line)
{
	size_t width = line->has_short_comm ? LATENCY_TASK_WIDTH : TASK_WIDTH;

	if (task.length > width)
		drop_prefix(&task, width);
	skip_blanks(&task);
	while (task.length > width && text_skip_past(&task, ": "))
		skip_blanks(&task);
	line->has_short_comm &= task.length == LATENCY_TASK_WIDTH;
	line_name_task(task, &line->comm);
}

static bool is_in_symbol(char c)
{
	return is_word(c) || c == '.' || c == '+' || c == '/';
}

static bool set_event(struct line *line, struct text name, struct text message)
{
	line->kind = LINE_EVENT;
	line->name = name;
	line->message = message;
	return true;
}

static bool set_marker(struct line *line, struct text message)
{
	(void)take_char(&message, ' ');
	return set_event(line, LITERAL("print"), message);
}

bool ftrace_named_event(struct text text, struct line *line)
{
	struct text name = take_while(&text, is_word);

	if (!name.length || name.length > LONGEST_NAME || !take_char(&text, ':') ||
	    (text.length && !is_blank(*text.bytes)))
		return false;
	/* Old kernels have no address for a marker. */
	if (IS(name, "tracing_mark_write") || IS(name, "0"))
		return set_marker(line, text);
	if (IS(name, "print")) {
		struct text buf = text;

		skip_blanks(&buf);
		(void)text_skip_past(&buf, TAKE(&buf, "ip=") ? " buf=" : ": ");
		return set_event(line, name, buf);
	}
	if (IS(name, "funcgraph_entry") || IS(name, "funcgraph_exit")) {
		if (!graph_columns(text, line))
			line->kind = LINE_DAMAGED;
		return true;
	}
	set_event(line, name, trimmed(text));
	if (IS(name, "kernel_stack"))
		line->kind = LINE_STACK;
	else if (IS(name, "user_stack"))
		line->kind = LINE_USER_STACK;
	return true;
}

static bool set_syscall(struct line_reader *reader, struct line *line, struct text prefix,
			struct text call, struct text message)
{
	memcpy(reader->name, prefix.bytes, prefix.length);
	memcpy(reader->name + prefix.length, call.bytes, call.length);
	return set_event(line, (struct text){ reader->name, prefix.length + call.length }, message);
}

/* The kernel prints some records with no name of an event. */
static bool read_unnamed(struct line_reader *reader, struct text text, struct line *line)
{
	struct text rest = text, call = take_while(&rest, is_in_symbol);

	if (IS(text, "<stack trace>") || IS(text, "<user stack trace>")) {
		line->kind = text.bytes[1] == 's' ? LINE_STACK : LINE_USER_STACK;
		return true;
	}
	if (call.length && text_contains(rest, " <-") && peek(rest, 0) != ':' &&
	    !text_contains(rest, ": "))
		return set_event(line, LITERAL("function"), text);
	if (call.length <= LONGEST_NAME && TAKE(&call, "sys_")) {
		if (TAKE(&rest, " -> "))
			return set_syscall(reader, line, LITERAL("sys_exit_"), call, rest);
		if (take_char(&rest, '('))
			return drop_suffix(&rest, LITERAL(")")) &&
			       set_syscall(reader, line, LITERAL("sys_enter_"), call, rest);
	}
	if (TAKE(&rest, " [") && !text_skip_past(&rest, "]"))
		return false;
	if (call.length && TAKE(&rest, ": "))
		return TAKE(&call, "tracing_mark_write") ? set_event(line, LITERAL("print"), rest)
							 : set_event(line, LITERAL("bprint"), text);
	return reader->dialect.has_tracer && text.length &&
	       set_event(line,
			 call.length && !rest.length ? LITERAL("function") : LITERAL("tracer"),
			 text);
}

/* Whether another event begins in it, as one does after a text that lacks its newline. */
static bool holds_event(struct text message)
{
	const char *end = message.bytes + message.length, *open = message.bytes;

	for (; (open = memchr(open, '[', (size_t)(end - open))); open++) {
		const char *dash =
			open - message.bytes > CPU_REACH ? open - CPU_REACH : message.bytes;

		if (end - open < SHORTEST_CONTEXT || !is_digit(open[1]))
			continue;
		for (; (dash = memchr(dash, '-', (size_t)(open - dash))); dash++) {
			struct text rest = { dash + 1, (size_t)(end - dash) - 1 };
			struct line other;

			/* A task's name is too short to pass for it. */
			if (take_context(&rest, &other) && rest.bytes - dash >= TASK_WIDTH &&
			    !other.is_in_ticks)
				return true;
		}
	}
	return false;
}

/* A marker and a system call always get their newline, and may quote anything. */
static bool may_quote_events(struct text name, struct text message)
{
	return IS(name, "print") || (TAKE(&name, "sys_enter_") && text_contains(message, " \""));
}

__attribute__((always_inline)) static inline void read_message(struct line_reader *reader,
							       struct text rest, struct line *line)
{
	if ((!ftrace_named_event(rest, line) && !read_unnamed(reader, trimmed(rest), line)) ||
	    (memchr(rest.bytes, '[', rest.length) && holds_event(rest) &&
	     !may_quote_events(line->name, rest)))
		line->kind = LINE_DAMAGED;
}

static bool take_hexadecimal(struct text *rest, uint64_t *number)
{
	struct pair pair;
	bool ok = value_take(NOTATION_HEX, rest, &pair);

	*number = pair.bits;
	return ok;
}

/* The latency format with the option `verbose`. Its time is the clock's own, in hexadecimal. */
static bool read_verbose(struct line_reader *reader, struct text rest, struct line *line)
{
	struct text task = take(&rest, TASK_WIDTH);
	uint64_t pid, cpu, unused;

	if (!take_char(&rest, ' ') || !take_below(&rest, INT32_MAX, &pid) ||
	    !take_below(&rest, MOST_CPUS, &cpu) || !take_below(&rest, UINT32_MAX, &unused) ||
	    !take_hexadecimal(&rest, &unused) || !take_hexadecimal(&rest, &unused) ||
	    !TAKE(&rest, " [") || !take_hexadecimal(&rest, &line->time) || !TAKE(&rest, "] ") ||
	    !take_scaled(&rest, 1000, &unused))
		return false;
	line->is_in_ticks = !TAKE(&rest, "ms");
	if (!TAKE(&rest, " (+") || !text_skip_past(&rest, "): ") ||
	    __builtin_mul_overflow(line->time, line->is_in_ticks ? 1 : 1000, &line->time))
		return false;
	line->has_time = true;
	line->has_short_comm = false;
	line->flags = (struct text){ 0 };
	line->pid = (int32_t)pid;
	line->cpu = (unsigned)cpu;
	name_task(task, line);
	read_message(reader, rest, line);
	return true;
}

/* Tries the byte at `dash` as the one before the pid. */
static bool read_from(struct line_reader *reader, struct text rest, size_t dash, struct line *line)
{
	struct text task = take(&rest, dash);

	if (!take_char(&rest, '-') || !take_context(&rest, line))
		return false;
	name_task(task, line);
	skip_blanks(&rest);
	/* trace-cmd report --ts-diff */
	if (TAKE(&rest, "(+")) {
		(void)take_while(&rest, is_digit);
		(void)take_char(&rest, ')');
		skip_blanks(&rest);
	}
	read_message(reader, rest, line);
	return true;
}

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Eight characters, of which the first is the lowest byte. */
static inline uint64_t word_at(const char *at)
{
	uint64_t word;

	memcpy(&word, at, sizeof(word));
	return le64toh(word);
}

/* Of the zero bytes at its start; 7 at most. */
static inline unsigned count_zeros(uint64_t word)
{
	return (unsigned)__builtin_ctzll(word | UINT64_C(1) << 63) / 8;
}

/* Returns how many digits the word starts with; 7 at most. */
__attribute__((always_inline)) static inline unsigned word_digits(uint64_t word, uint64_t *number)
{
	uint64_t values = word ^ EACH_BYTE('0');
	unsigned count = count_zeros((values | (values + EACH_BYTE(6))) & EACH_BYTE(0xf0));

	values = values << 8 << (56 - 8 * count);
	values = (values * 10 + (values >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
	values = (values * 100 + (values >> 16)) & UINT64_C(0x0000ffff0000ffff);
	*number = (uint32_t)(values * 10000 + (values >> 32));
	return count;
}

/*
 * The kernel's default form, whose columns are fixed, a word at a time. ftrace_line() gives the
 *same:
 *
 *	            bash-1977    [000] d..2. 17284.993652: sched_switch: ...
 */
bool ftrace_usual_line(struct line_reader *reader, struct text text, struct line *line)
{
	const char *at = text.bytes;
	uint64_t pid, cpu, seconds, microseconds;
	unsigned blanks, digits, flags = 4;
	struct text task;

	if (text.length < USUAL_REACH || *at != ' ' || at[TASK_WIDTH] != '-' ||
	    at[USUAL_CPU - 1] != '[' || memcmp(at + USUAL_FLAGS - 2, "] ", 2) != 0)
		return false;
	digits = word_digits(word_at(at + TASK_WIDTH + 1), &pid);
	if (!digits || (word_at(at + TASK_WIDTH + 1) ^ EACH_BYTE(' ')) >> 8 * digits ||
	    word_digits(word_at(at + USUAL_CPU), &cpu) != 3)
		return false;
	at += USUAL_FLAGS;
	if (is_digit(at[0]) || !is_flag(at[0]) || !is_flag(at[1]) || !is_flag(at[2]) ||
	    !is_flag(at[3]) || at[flags += is_flag(at[4])] != ' ')
		return false;
	at += flags;
	at += count_zeros(word_at(at) ^ EACH_BYTE(' '));
	digits = word_digits(word_at(at), &seconds);
	at += digits;
	if (!digits || *at != '.' || word_digits(word_at(at + 1), &microseconds) != 6 ||
	    memcmp(at + 7, ": ", 2) != 0 || !is_word(at[9]))
		return false;
	blanks = count_zeros(word_at(text.bytes) ^ EACH_BYTE(' '));
	blanks += count_zeros(word_at(text.bytes + blanks) ^ EACH_BYTE(' '));
	task = (struct text){ text.bytes + blanks, TASK_WIDTH - blanks };
	skip_blanks(&task);
	line_name_task(task, &line->comm);
	line->flags = (struct text){ text.bytes + USUAL_FLAGS, flags };
	line->pid = (int32_t)pid;
	line->cpu = (unsigned)cpu;
	line->time = seconds * SECOND + microseconds * 1000;
	line->has_time = true;
	(void)take(&text, (size_t)(at + 9 - text.bytes));
	read_message(reader, text, line);
	return true;
}

bool ftrace_line(struct line_reader *reader, struct text text, struct line *line)
{
	size_t most = text.length < LONGEST_TASK ? text.length : LONGEST_TASK;
	bool is_found = false;

	/* Where the kernel puts the dash, no name of a task can be taken for more than it is. */
	if (text.length > TASK_WIDTH &&
	    (read_from(reader, text, TASK_WIDTH, line) || read_verbose(reader, text, line)))
		return true;
	for (size_t at = 0; at < most; at++) {
		if (text.bytes[at] != '-' || !read_from(reader, text, at, line))
			continue;
		if (line->kind != LINE_DAMAGED)
			return true;
		/* That may have been the start of a task's name. */
		if (!is_found && at + TASK_WIDTH < most)
			most = at + TASK_WIDTH;
		is_found = true;
	}
	return is_found;
}
