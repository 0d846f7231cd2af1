#include "runtime/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/save/capture_marks.h"
#include "runtime/save/capture_records.h"

/* A trace in text, line by line. */
struct trace {
	FILE *file;
	char *bytes;
	size_t capacity;
	struct text line;
	uint64_t time; /* of the last line that had one */
	int error;
};

static bool cannot_write(const struct capture_writer *writer, int error)
{
	diag_system(writer->diag, "cannot write the capture to %s: %s", writer->path,
		    strerror(error));
	return diag_hint(writer->diag, "Name another file with --capture.");
}

bool capture_prepare(struct capture_writer *writer, const struct program *program,
		     struct trace_clock clock)
{
	const char *path = writer->path, *slash = strrchr(path, '/');
	char name[4096] = ".";

	if (slash)
		(void)snprintf(name, sizeof(name), "%.*s", (int)(slash - path + 1), path);
	if (access(path, W_OK) && (errno != ENOENT || access(name, W_OK)))
		return cannot_write(writer, errno);
	writer->program = program;
	writer->clock = clock;
	if (program->freezes_at_maximum)
		writer->maximum_file =
			path_of_event(writer->instance, program->freezing_event, "hist");
	return !ends_with(path, ".dat") || capture_records_open(writer);
}

/* A line that only continues another leaves `time`. */
static void read_time(struct text line, uint64_t *time)
{
	struct trace_line parsed;

	if (trace_line_parse(line, &parsed))
		*time = parsed.time;
}

static void trace_open(struct trace *trace, const struct control *control, const struct path *path)
{
	int fd = control_open_file(control, path, O_RDONLY);

	*trace = (struct trace){ .file = fd < 0 ? NULL : fdopen(fd, "r") };
	if (trace->file)
		return;
	trace->error = errno;
	file_close(&fd);
}

static bool trace_next(struct trace *trace)
{
	ssize_t length = trace->error ? -1 : getline(&trace->bytes, &trace->capacity, trace->file);

	if (length < 0) {
		if (!trace->error && !feof(trace->file))
			trace->error = errno;
		return false;
	}
	trace->line = (struct text){ trace->bytes, (size_t)length };
	read_time(trace->line, &trace->time);
	return true;
}

static bool trace_close(struct trace *trace, const struct capture_writer *writer,
			const struct path *path)
{
	if (trace->file)
		(void)fclose(trace->file);
	free(trace->bytes);
	return !trace->error ||
	       control_failed(writer->control, "read", path, trace->error, writer->diag);
}

/* The time before which some CPU's part of the live ring has been overwritten. */
static bool find_overwritten(struct capture_writer *writer)
{
	writer->earlier_from = 0;
	for (unsigned cpu = 0; cpu < writer->catalog->cpus; cpu++) {
		struct path path = path_of_cpu(writer->instance, cpu, "stats");
		int error = control_read(writer->control, &path, &writer->scratch);
		struct text stats = buffer_contents(&writer->scratch);
		uint64_t overruns, oldest;

		if (error && error != ENOENT)
			return control_failed(writer->control, "read", &path, error, writer->diag);
		if (text_number_after(stats, "\noverrun:", &overruns) && overruns &&
		    text_skip_past(&stats, "oldest event ts:") &&
		    trace_take_time(&stats, &oldest) && oldest > writer->earlier_from)
			writer->earlier_from = oldest;
	}
	return true;
}

static bool fetch_earlier(struct capture_writer *writer)
{
	struct path path = path_in(writer->instance, "trace");
	uint64_t now = trace_clock_now(writer->clock);
	struct trace live;

	if (writer->records)
		return capture_records_fetch(writer);
	if (!find_overwritten(writer))
		return false;
	writer->earlier.length = 0;
	trace_open(&live, writer->control, &path);
	while (trace_next(&live) && live.time < now)
		if (live.line.bytes[0] != '#')
			buffer_add(&writer->earlier, live.line.bytes, live.line.length);
	return trace_close(&live, writer, &path) &&
	       (!writer->earlier.failed || diag_no_memory(writer->diag));
}

bool capture_watch(struct capture_writer *writer)
{
	struct text table;
	uint64_t maximum;

	if (!writer->maximum_file.text[0] || clock_now() < writer->next_watch)
		return true;
	writer->next_watch = clock_now() + CAPTURE_WATCH_MS * MILLISECOND;
	if (!control_fetch(writer->control, &writer->maximum_file, &writer->scratch, writer->diag))
		return false;
	table = buffer_contents(&writer->scratch);
	if (!text_skip_past(&table, "\ttriggering value {") ||
	    !text_number_after(table, "}:", &maximum) || maximum == writer->maximum)
		return true;
	writer->maximum = maximum;
	return fetch_earlier(writer);
}

void capture_offer(struct capture_writer *writer, const struct value *row, size_t width)
{
	const struct value *value = width > 2 ? &row[2] : NULL;

	if (row[1].type == TYPE_NULL || (value && value->type == TYPE_NULL) ||
	    (writer->row.end && (!value || value_compare(value, &writer->row.value) <= 0)))
		return;
	writer->row.start = row[0].bits;
	writer->row.end = row[1].bits;
	if (value)
		writer->row.value = *value;
}

bool capture_freeze(struct capture_writer *writer)
{
	struct path path = path_in(writer->instance, "snapshot");
	int error;

	if (writer->row.end <= writer->frozen_at)
		return true;
	if (!find_overwritten(writer))
		return false;
	writer->was_late = writer->earlier_from > writer->row.start;
	writer->frozen_at = trace_clock_now(writer->clock);
	error = control_append(writer->control, &path, "1");
	return error ? control_failed(writer->control, "write to", &path, error, writer->diag)
		     : fetch_earlier(writer);
}

/* Moves the lines of `earlier` from before `limit` to `out`. */
static void add_earlier(struct text *earlier, uint64_t limit, struct buffer *out)
{
	struct text rest = *earlier, line;
	uint64_t time = 0;

	for (; text_next_line(&rest, &line); *earlier = rest) {
		read_time(line, &time);
		if (time >= limit)
			return;
		buffer_add(out, line.bytes, line.length);
		buffer_putc(out, '\n');
	}
}

/* Returns 0 or an errno. `*fd` stays -1 if the snapshot has no event. */
static int copy_merged(struct capture_writer *writer, struct trace *frozen, int *fd)
{
	struct text earlier = buffer_contents(&writer->earlier);
	struct buffer *out = &writer->scratch;
	/* The text rounds times to microseconds. */
	uint64_t limit = writer->row.end ? writer->row.end + 501 : UINT64_MAX;
	/* The lines that may get a mark are held back. */
	uint64_t marked_from = writer->marks[0].time ? writer->marks[0].time : UINT64_MAX;
	struct buffer marked = { 0 };
	int error = 0;

	out->length = 0;
	while (!error && frozen->time < limit && trace_next(frozen)) {
		/* With no mark, a reader would hold the header's count against the file. */
		if (*fd < 0 && frozen->line.bytes[0] != '#' && !writer->marks[0].time)
			buffer_puts(out, "# histql: a capture, which ends at its row\n");
		add_earlier(&earlier, frozen->time < limit ? frozen->time : limit, out);
		if (frozen->time < limit)
			buffer_add(out, frozen->line.bytes, frozen->line.length);
		/* It holds kernel addresses, and other users' doings. */
		if (*fd < 0 && frozen->line.bytes[0] != '#') {
			*fd = open(writer->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
			error = *fd < 0 ? errno : 0;
		}
		if (*fd >= 0 && out->length >= BUFSIZ && frozen->time + MARK_REACH < marked_from) {
			error = file_write_all(*fd, out->bytes, out->length);
			out->length = 0;
		}
	}
	if (error || *fd < 0)
		return error;
	capture_marks_insert(writer->marks, buffer_contents(out), &marked);
	error = out->failed || marked.failed ? ENOMEM
					     : file_write_all(*fd, marked.bytes, marked.length);
	buffer_free(&marked);
	return error;
}

static bool save_text(struct capture_writer *writer, struct saved_capture *saved)
{
	struct path path = path_in(writer->instance, "snapshot");
	struct trace frozen;
	int fd = -1, error;

	trace_open(&frozen, writer->control, &path);
	error = copy_merged(writer, &frozen, &fd);
	if (fd >= 0 && close(fd) && !error)
		error = errno;
	if (!trace_close(&frozen, writer, &path))
		return false;
	*saved = (struct saved_capture){ fd >= 0, writer->earlier_from > frozen.time };
	return !error || cannot_write(writer, error);
}

bool capture_save(struct capture_writer *writer)
{
	struct saved_capture saved = { 0 };

	if (writer->row.start < writer->row.end) {
		writer->marks[0].time = writer->row.start;
		writer->marks[1].time = writer->row.end;
	}
	writer->next_watch = 0;
	if (!capture_watch(writer) || !capture_marks_read(writer) ||
	    !(writer->records ? capture_records_save(writer, &saved) : save_text(writer, &saved)))
		return false;
	if (!saved.is_written)
		diag_note(writer->diag, "nothing froze the capture, so %s was not written",
			  writer->path);
	else if (writer->was_late)
		diag_note(writer->diag,
			  "the captured trace is in %s, but lacks events that were overwritten "
			  "before histql could freeze it; raise --buffer",
			  writer->path);
	else if (saved.may_lack_events)
		diag_note(
			writer->diag,
			"the captured trace is in %s, but may lack events from before the previous "
			"maximum; raise --buffer",
			writer->path);
	else
		diag_note(writer->diag, "the captured trace is in %s", writer->path);
	if (saved.is_written)
		capture_marks_note_query(writer);
	return true;
}

void capture_free(struct capture_writer *writer)
{
	capture_records_free(writer->records);
	buffer_free(&writer->earlier);
	buffer_free(&writer->scratch);
}
