/* runtime/save/capture_marks.h - the two events of the pair that froze a capture. */
#ifndef RUNTIME_SAVE_CAPTURE_MARKS_H
#define RUNTIME_SAVE_CAPTURE_MARKS_H

#include "runtime/capture.h"

/* Sets the writer's marks from the kernel's table, if a pair has frozen the capture. */
bool capture_marks_read(struct capture_writer *writer);

/* Adds `lines` to `out`, with a comment before each mark's line, and gives the mark that time. */
void capture_marks_insert(struct capture_mark marks[2], struct text lines, struct buffer *out);

/* Notes the command that shows all from the one to the other. */
void capture_marks_note_query(const struct capture_writer *writer);

/* A line of a trace in text, which is "TASK-PID [CPU] FLAGS TIME: EVENT". */
struct trace_line {
	uint64_t cpu, time;
	struct text event;
};

/* Leaves `parsed` alone for a comment, and for a line that only continues another. */
bool trace_line_parse(struct text line, struct trace_line *parsed);

/* SECONDS.MICROSECONDS, in nanoseconds. */
bool trace_take_time(struct text *rest, uint64_t *time);

#endif
