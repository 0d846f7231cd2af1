/*
 * source/files/text/lines/graph_line.c - the graph tracer's line. Most columns are optional:
 *
 *	[SECONDS |] [MICROSECONDS us |] CPU) [TASK-PID |] [FLAGS |] [[MARK] DURATION us |] CALL
 *	CPU) TASK-PID => TASK-PID
 */
#include <string.h>

#include "source/files/text/pairs.h"

enum {
	TASK_WIDTH = 7,
	MOST_COLUMNS_BEFORE_CALL = 3,
};

static bool read_task(struct text text, struct text *comm, int32_t *pid, struct line *line)
{
	const char *dash = memrchr(text.bytes, '-', text.length);
	struct text name;
	uint64_t number;

	if (!dash)
		return false;
	name = take(&text, (size_t)(dash - text.bytes));
	(void)take(&text, 1);
	if (!take_below(&text, INT32_MAX, &number) || text.length)
		return false;
	*pid = (int32_t)number;
	line->has_short_comm |= name.length == TASK_WIDTH;
	line_name_task(name, comm);
	return true;
}

static bool read_duration(struct text text, struct line *line)
{
	if (!is_digit(*text.bytes))
		(void)take(&text, 1);
	return line->has_duration = take_scaled(&text, 1000, &line->duration) && IS(text, " us");
}

static bool read_column(struct text text, struct line *line)
{
	if (IS(text, "==========>"))
		line->kind = LINE_INTERRUPT;
	else if (IS(text, "<=========="))
		line->kind = LINE_INTERRUPT_END;
	else if (text.length && !read_duration(text, line) &&
		 !read_task(text, &line->comm, &line->pid, line)) {
		if (text.length > 8 || memchr(text.bytes, ' ', text.length))
			return false;
		line->flags = text;
	}
	return true;
}

struct call {
	size_t depth;
	struct text func, args, remark; /* which follows an exit */
	bool is_entry, is_exit;
};

/* func(ARGS) { or func(ARGS); or }, and after any of them a remark. */
static bool read_call(struct text text, struct call *call)
{
	struct text rest;

	*call = (struct call){ .depth = skip_blanks(&text) / 2 };
	if (take_char(&text, '}')) {
		call->is_exit = true;
		call->remark = rest = text;
		call->func = TAKE(&rest, " /* ") ? take_while(&rest, is_in_function) : LITERAL("");
		if (peek(rest, 0) == '=')
			call->func.length = 0;
		return !text_contains(text, "/*") || text_contains(text, "*/");
	}
	call->is_entry = true;
	call->func = take_while(&text, is_in_function);
	if (!call->func.length || (TAKE(&text, " [") && !text_skip_past(&text, "]")) ||
	    !take_char(&text, '('))
		return false;
	call->args = call->remark = text;
	call->is_exit = text_skip_past(&call->remark, ");");
	if (!call->is_exit && !text_skip_past(&call->remark, ") {"))
		return false;
	call->args.length -= call->remark.length + strlen(call->is_exit ? ");" : ") {");
	return true;
}

bool graph_split(const struct line *line, struct pairs *pairs)
{
	struct pair result;
	struct call call;

	if (!read_call(line->message, &call))
		return false;
	pairs_add_text(pairs, LITERAL("func"), call.func);
	pairs_add_number(pairs, LITERAL("depth"), call.depth, 0);
	if (IS(line->name, "funcgraph_entry")) {
		if (call.args.length)
			pairs_add_text(pairs, LITERAL("args"), call.args);
		return true;
	}
	pairs_add_number(pairs, LITERAL("duration"), line->duration,
			 line->has_duration ? SHAPE_DURATION : SHAPE_DURATION | SHAPE_NULL);
	if (text_skip_past(&call.remark, "=") &&
	    value_take(text_contains(call.remark, "0x") ? NOTATION_SIGNED_HEX : NOTATION_SIGNED,
		       &call.remark, &result))
		pairs_add_number(pairs, LITERAL("retval"), result.bits, 0);
	return true;
}

/* The message keeps its indentation, which gives the depth. */
bool graph_columns(struct text text, struct line *line)
{
	struct text body;
	struct call call;

	line->kind = LINE_EVENT;
	line->is_of_graph = true;
	for (int i = 0; i < MOST_COLUMNS_BEFORE_CALL; i++) {
		const char *bar = memchr(text.bytes, '|', text.length);
		struct text rest = text;
		struct text column = trimmed(take(&rest, bar ? (size_t)(bar - text.bytes) : 0));

		if (!bar || TAKE(&column, "/*") || !read_column(column, line))
			break;
		(void)take(&rest, 1);
		if (!column.length || line->has_duration)
			(void)TAKE(&rest, "  ");
		text = rest;
	}
	body = trimmed(text);
	if (line->kind != LINE_EVENT)
		return true;
	if (TAKE(&body, "/* ")) {
		line->name = LITERAL("print");
		line->message = body;
		if (!drop_suffix(&line->message, LITERAL(" */")))
			return false;
		/* A marker has no name here. */
		if (!TAKE(&body, "funcgraph_"))
			(void)ftrace_named_event(line->message, line);
		return true;
	}
	if (!read_call(text, &call))
		return false;
	line->name = call.is_entry ? LITERAL("funcgraph_entry") : LITERAL("funcgraph_exit");
	line->message = text;
	line->is_call = true;
	line->is_leaf = call.is_entry && call.is_exit;
	return true;
}

static bool read_switch(struct text text, struct line *line)
{
	const char *arrow = memmem(text.bytes, text.length, " => ", strlen(" => "));

	line->kind = LINE_SWITCH;
	return arrow && !memchr(text.bytes, '|', text.length) &&
	       read_task(trimmed(take(&text, (size_t)(arrow - text.bytes))), &line->comm,
			 &line->pid, line) &&
	       TAKE(&text, " => ") &&
	       read_task(trimmed(text), &line->next_comm, &line->next_pid, line);
}

bool graph_line(struct text text, struct line *line)
{
	struct text rest = text;
	uint64_t number;

	if (take_scaled(&rest, SECOND, &number) && TAKE(&rest, " |")) {
		line->time = number;
		line->has_time = true;
		text = rest;
	}
	rest = text;
	if (take_scaled(&rest, 1000, &number) && TAKE(&rest, " us |")) {
		line->time = line->has_time ? line->time : number;
		line->has_time = true;
		text = rest;
	}
	if (!take_below(&text, MOST_CPUS, &number) || !TAKE(&text, ") "))
		return false;
	line->cpu = (unsigned)number;
	if (read_switch(text, line) || graph_columns(text, line))
		return true;
	line->kind = LINE_DAMAGED;
	return text_contains(text, "|");
}
