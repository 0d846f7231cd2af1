#include "runtime/save/capture_marks.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/escape.h"

enum {
	TASK_COLUMN = 16, /* a line starts with the task's name, which may hold anything */
	ROUNDING = 500,	  /* of a line's time, to microseconds */
	LONGEST_LABEL = 256,
};

bool trace_take_time(struct text *rest, uint64_t *time)
{
	uint64_t seconds, microseconds;

	if (!text_take_number(rest, &seconds) || !text_skip(rest, ".") ||
	    !text_take_number(rest, &microseconds))
		return false;
	*time = seconds * SECOND + microseconds * 1000;
	return true;
}

bool trace_line_parse(struct text line, struct trace_line *parsed)
{
	uint64_t cpu, time;

	if (line.length <= TASK_COLUMN || line.bytes[TASK_COLUMN] != '-')
		return false;
	line = (struct text){ line.bytes + TASK_COLUMN, line.length - TASK_COLUMN };
	if (!text_skip_past(&line, "[") || !text_take_number(&line, &cpu) ||
	    !text_skip(&line, "] ") || !text_skip_past(&line, " ") ||
	    !trace_take_time(&line, &time) || !text_skip(&line, ": "))
		return false;
	*parsed = (struct trace_line){ cpu, time, line };
	return true;
}

static uint64_t saved_number(struct text entry, const char *field)
{
	char label[LONGEST_LABEL];
	uint64_t number = 0;

	if (!field)
		return 0;
	(void)snprintf(label, sizeof(label), " %s:", field);
	(void)text_number_after(entry, label, &number);
	return number;
}

static struct capture_mark saved_mark(struct text entry, const struct saved_event *saved)
{
	uint64_t time = saved_number(entry, saved->time);

	if (saved->time_high)
		time = saved_number(entry, saved->time_high) << 32 | (uint32_t)time;
	return (struct capture_mark){ saved->event, time,
				      (unsigned)saved_number(entry, saved->cpu) };
}

/* Each CPU has its own maximum. Of equal ones, only the first froze the ring. */
bool capture_marks_read(struct capture_writer *writer)
{
	const struct saved_event *pair = writer->program->frozen_pair;
	uint64_t highest = 0, maximum;
	struct text table, line;
	struct path path;

	if (!pair[0].event)
		return true;
	path = path_of_event(writer->instance, writer->program->freezing_event, "hist");
	if (!control_fetch(writer->control, &path, &writer->scratch, writer->diag))
		return false;
	for (table = buffer_contents(&writer->scratch); text_next_line(&table, &line);) {
		struct capture_mark end = saved_mark(line, &pair[1]);

		if (!text_skip(&line, "\tmax:") || !text_take_number(&line, &maximum) ||
		    !end.time || maximum < highest ||
		    (maximum == highest && end.time > writer->marks[1].time))
			continue;
		highest = maximum;
		writer->marks[0] = saved_mark(line, &pair[0]);
		writer->marks[1] = end;
	}
	return true;
}

/* A system call's events print as `sys_read(fd: 3` and `sys_read -> 0x1`. */
static bool shows(struct text shown, const struct event *event)
{
	struct text name = text_of(event->name);
	bool is_entry = text_skip(&name, "sys_enter_");

	if (is_entry || text_skip(&name, "sys_exit_"))
		return text_skip(&shown, "sys_") && text_skip(&shown, name.bytes) &&
		       text_skip(&shown, is_entry ? "(" : " ->");
	return text_skip(&shown, event->name) && text_skip(&shown, ":");
}

/*
 * The capture's copy of an event is made just before the triggers see it. One that was not captured
 * is placed by its time.
 */
static const char *find_line(struct capture_mark *mark, struct text lines, bool *is_captured)
{
	const char *later = lines.bytes + lines.length, *found = NULL;
	uint64_t time = mark->time;
	struct trace_line parsed;
	struct text line;

	while (text_next_line(&lines, &line)) {
		if (!trace_line_parse(line, &parsed))
			continue;
		if (parsed.time > time + ROUNDING) {
			later = line.bytes;
			break;
		}
		if (mark->event && parsed.cpu == mark->cpu && parsed.time + MARK_REACH > time &&
		    shows(parsed.event, mark->event)) {
			found = line.bytes;
			mark->time = parsed.time;
		}
	}
	*is_captured = found;
	return found ? found : later;
}

void capture_marks_insert(struct capture_mark marks[2], struct text lines, struct buffer *out)
{
	const char *end = lines.bytes + lines.length;

	for (size_t i = 0; marks[0].time && i < 2; i++) {
		bool is_captured;
		const char *line = find_line(&marks[i], lines, &is_captured);

		buffer_add(out, lines.bytes, (size_t)(line - lines.bytes));
		buffer_printf(out, "# histql: the pair %s %s\n", i ? "ends" : "starts",
			      is_captured ? "with the next line"
					  : "here, with an event that was not captured");
		lines = (struct text){ line, (size_t)(end - line) };
	}
	buffer_add(out, lines.bytes, lines.length);
}

void capture_marks_note_query(const struct capture_writer *writer)
{
	struct buffer path = { 0 };

	if (!writer->marks[0].time)
		return;
	escape_shell(&path, writer->path);
	diag_note(writer->diag,
		  "from the pair's start to its end: histql -i %s \"SELECT ts, cpu, comm, event%s "
		  "FROM '*' WHERE ts BETWEEN %" PRIu64 " AND %" PRIu64 "\"",
		  buffer_text(&path), writer->records ? "" : ", text", writer->marks[0].time,
		  writer->marks[1].time);
	buffer_free(&path);
}
