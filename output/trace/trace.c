/* The Trace Event JSON that Perfetto opens: each row is a slice or an instant. */
#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "output/human/readable.h"
#include "output/machine/json.h"
#include "output/number.h"
#include "output/trace/timeline.h"

/* What the query's columns mean. Each but `time` may be NULL. */
struct trace {
	const struct column *time, *duration, *name;
	const struct column *task, *process, *comm, *cpu;
	struct text category, fixed_name; /* as JSON */
	size_t number;			  /* of the query in the file */
	uint64_t timeless;		  /* rows */
};

static const char *trace_objection(const struct histql_statement *statement)
{
	for (size_t i = 0; i < histql_column_count(statement); i++)
		if (histql_column_kind(statement, i) == HISTQL_KIND_TIME &&
		    is_number(histql_column_type(statement, i)))
			return NULL;
	return "the trace format needs a time in each row, as in SELECT ts, latency, pid, comm";
}

/* The column with the first of the names, which end with NULL, that any has. */
static const struct column *named(const struct output *output, const char *const *names)
{
	for (; *names; names++)
		LIST_EACH(column, output->columns)
			if (!strcasecmp(column->name, *names) && column->type != HISTQL_HISTOGRAM)
				return column;
	return NULL;
}

#define NAMED(output, ...) named(output, (const char *const[]){ __VA_ARGS__, NULL })

static const struct column *if_integer(const struct column *column)
{
	return column && column->is_plain_integer ? column : NULL;
}

static bool is_of_kind(const struct column *column, enum histql_kind kind)
{
	return column && column->kind == kind && is_number(column->type);
}

static const struct column *of_kind(const struct output *output, enum histql_kind kind,
				    const struct column *preferred)
{
	if (is_of_kind(preferred, kind))
		return preferred;
	LIST_EACH(column, output->columns)
		if (is_of_kind(column, kind))
			return column;
	return NULL;
}

static void find_meanings(const struct output *output, struct trace *trace)
{
	trace->time = of_kind(output, HISTQL_KIND_TIME, NAMED(output, "ts"));
	trace->duration =
		of_kind(output, HISTQL_KIND_DURATION, NAMED(output, "duration", "latency"));
	trace->task = if_integer(NAMED(output, "pid", "tid", "common_pid"));
	trace->process = if_integer(NAMED(output, "tgid"));
	trace->cpu = if_integer(NAMED(output, "cpu", "common_cpu"));
	trace->comm = NAMED(output, "comm");
	trace->name = NAMED(output, "name", "func", "event");
	LIST_EACH(column, output->columns)
		if (!trace->name && column->type == HISTQL_TEXT &&
		    (column != trace->comm || !trace->task))
			trace->name = column;
}

static void trace_begin(struct output *output)
{
	struct document *document = output->options.document;
	struct trace *trace = output_allocate(output, 1, sizeof(*trace));

	if (!trace)
		return;
	output->trace = trace;
	if (!document->timeline)
		document->timeline = timeline_open(&output->pending);
	output->pending.failed |= !document->timeline;
	document->results++;
	trace->number = output->options.query ? output->options.query : document->results;
	find_meanings(output, trace);
	buffer_printf(fresh_scratch(output), "\"query %zu\"", trace->number);
	trace->fixed_name = trace->category = output_keep_scratch(output);
	if (trace->duration) {
		escape_json(fresh_scratch(output), text_of(trace->duration->name));
		trace->fixed_name = output_keep_scratch(output);
	}
	LIST_EACH(column, output->columns) {
		buffer_puts(fresh_scratch(output), column->index ? "," : ",\"args\":{");
		escape_json(&output->scratch, text_of(column->name));
		put_byte(&output->scratch, ':');
		column->prefix = output_keep_scratch(output);
	}
}

static bool has_value(const struct output *output, const struct column *column)
{
	return column && !is_null(output, column);
}

static int64_t integer_in(const struct output *output, const struct column *column)
{
	return (int64_t)histql_value_unsigned(output->statement, column->index);
}

/* Perfetto's times are nanoseconds from 0 to INT64_MAX. Negative for any other value. */
static int64_t nanoseconds_in(const struct output *output, const struct column *column)
{
	double real;

	if (!has_value(output, column))
		return -1;
	if (column->type != HISTQL_REAL)
		return integer_in(output, column);
	real = histql_value_real(output->statement, column->index);
	return real >= 0 && real < 0x1p63 ? llround(real) : -1;
}

static struct track *find_track(struct output *output)
{
	struct timeline *timeline = output->options.document->timeline;
	const struct trace *trace = output->trace;
	bool has_cpu = has_value(output, trace->cpu);
	struct track *track;

	/* Each CPU has an idle task of its own, and all have the id 0. */
	if (!has_value(output, trace->task) || (has_cpu && !integer_in(output, trace->task)))
		return has_cpu ? timeline_track(timeline, TRACK_CPU, integer_in(output, trace->cpu))
			       : timeline_track(timeline, TRACK_QUERY, (int64_t)trace->number);
	track = timeline_track(timeline, TRACK_TASK, integer_in(output, trace->task));
	if (track && has_value(output, trace->comm))
		track_set_name(track, text_in(output, trace->comm));
	if (track && has_value(output, trace->process))
		track_set_process(track, integer_in(output, trace->process));
	return track;
}

static void put_members(struct output *output)
{
	const struct trace *trace = output->trace;
	struct buffer *out = &output->pending;

	buffer_puts(out, "\"cat\":");
	buffer_add(out, trace->category.bytes, trace->category.length);
	buffer_puts(out, ",\"name\":");
	if (has_value(output, trace->name)) {
		readable_value(output, trace->name, fresh_scratch(output));
		escape_json(out, buffer_contents(&output->scratch));
	} else {
		buffer_add(out, trace->fixed_name.bytes, trace->fixed_name.length);
	}
	LIST_EACH(column, output->columns) {
		/* Not every reader takes 9e999. */
		bool is_quoted = isinf(histql_value_real(output->statement, column->index));

		buffer_add(out, column->prefix.bytes, column->prefix.length);
		buffer_puts(out, is_quoted ? "\"" : "");
		json_value(output, column);
		buffer_puts(out, is_quoted ? "\"" : "");
	}
	put_byte(out, '}');
}

static void trace_row(struct output *output)
{
	struct buffer *out = &output->pending, *members;
	int64_t time = nanoseconds_in(output, output->trace->time);
	int64_t duration = nanoseconds_in(output, output->trace->duration);
	size_t start = out->length;
	struct track *track;

	if (time < 0) {
		output->trace->timeless++;
		return;
	}
	track = find_track(output);
	put_members(output);
	out->failed |= !track;
	if (!track || out->failed)
		return;
	members = fresh_scratch(output);
	buffer_add(members, out->bytes + start, out->length - start);
	out->length = start;
	if (duration < 0 || duration > INT64_MAX - time)
		timeline_add_instant(track, (uint64_t)time, buffer_contents(members), out);
	else
		timeline_add_slice(output->options.document->timeline, track, (uint64_t)time,
				   (uint64_t)duration, buffer_contents(members), out);
}

/* The file is often passed on without what was said beside it. */
static void trace_end_run(struct output *output)
{
	const struct histql_statement *statement = output->statement;
	uint64_t end =
		histql_measure(statement, HISTQL_START) + histql_measure(statement, HISTQL_ELAPSED);
	struct histql_loss loss;

	for (size_t i = 0; !output->earlier && histql_loss(statement, i, &loss); i++) {
		output_describe_loss(fresh_scratch(output), &loss);
		timeline_add_mark(end, buffer_contents(&output->scratch), &output->pending);
	}
	if (!output->earlier && output->has_failed)
		timeline_add_mark(end, text_of("the query failed"), &output->pending);
	if (output->trace->timeless)
		buffer_printf(output_omit(output),
			      "rows whose time is NULL or negative are not in the trace: %" PRIu64,
			      output->trace->timeless);
}

static void trace_end_document(struct document *document, const struct circumstances *run,
			       struct buffer *out)
{
	out->failed |= !document->timeline;
	if (!document->timeline)
		return;
	timeline_end(document->timeline, out);
	buffer_puts(out, ",\"otherData\":{\"command\":");
	escape_json(out, text_of(run->command ? run->command : ""));
	buffer_puts(out, ",\"messages\":");
	escape_json(out, text_of(run->messages ? run->messages : ""));
	buffer_puts(out, "}}\n");
}

static void trace_release_document(struct document *document)
{
	timeline_close(document->timeline);
}

const struct writer trace_writer = { .name = "trace",
				     .objection = trace_objection,
				     .begin = trace_begin,
				     .row = trace_row,
				     .end_run = trace_end_run,
				     .end_document = trace_end_document,
				     .release_document = trace_release_document };
