#include "output/output.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "output/plain.h"

enum {
	WRITE_BYTES = 32 * 1024
};

static const struct writer *const writers[] = {
	[OUTPUT_TABLE] = &table_writer,
	[OUTPUT_CSV] = &csv_writer,
	[OUTPUT_TSV] = &tsv_writer,
	[OUTPUT_JSON] = &json_writer,
	[OUTPUT_MARKDOWN] = &markdown_writer,
	[OUTPUT_FOLDED] = &folded_writer,
	[OUTPUT_PROMETHEUS] = &prometheus_writer,
	[OUTPUT_HEATMAP] = &heatmap_writer,
	[OUTPUT_HTML] = &html_writer,
	[OUTPUT_TRACE] = &trace_writer,
};

bool output_format_by_name(const char *name, enum output_format *format)
{
	for (size_t i = 0; i < ARRAY_SIZE(writers); i++) {
		if (strcasecmp(name, writers[i]->name) == 0) {
			*format = (enum output_format)i;
			return true;
		}
	}
	return false;
}

const char *output_objection(const struct histql_statement *statement, enum output_format format)
{
	if (!writers[format]->objection || !histql_column_count(statement) ||
	    histql_statement_flags(statement) & HISTQL_IS_EXPLAIN)
		return NULL;
	return writers[format]->objection(statement);
}

struct text take_line(struct text *rest)
{
	const char *newline = rest->length ? memchr(rest->bytes, '\n', rest->length) : NULL;
	struct text line = *rest;

	if (!newline) {
		rest->length = 0;
		return line;
	}
	line.length = (size_t)(newline - line.bytes);
	*rest = (struct text){ newline + 1, rest->length - line.length - 1 };
	return line;
}

void *output_allocate(struct output *output, size_t count, size_t size)
{
	void *memory = arena_array(&output->arena, count, size);

	output->pending.failed |= !memory;
	return memory;
}

struct text output_keep_scratch(struct output *output)
{
	struct text text = buffer_contents(&output->scratch);

	text.bytes = arena_text(&output->arena, text.bytes, text.length);
	output->pending.failed |= !text.bytes;
	fresh_scratch(output);
	return text.bytes ? text : text_of("");
}

static bool has_column(const struct output *output, const char *name)
{
	LIST_EACH(column, output->columns)
		if (strcmp(column->name, name) == 0)
			return true;
	return false;
}

static bool is_added(const struct output *output, const char *name)
{
	if (strcmp(name, QUERY_COLUMN) == 0)
		return output->options.query && output->writer == &json_writer;
	return strcmp(name, INTERVAL_COLUMN) == 0 && has_intervals(output) &&
	       output->writer != &table_writer && output->writer != &heatmap_writer;
}

/* A column that the format adds has first claim on its name. */
static void rename_column(struct output *output, struct column *column)
{
	unsigned repeat = 2;

	do
		buffer_printf(fresh_scratch(output), "%s_%u", column->name, repeat++);
	while (!output->scratch.failed && has_column(output, buffer_text(&output->scratch)));
	column->name = output_keep_scratch(output).bytes;
}

static void describe_columns(struct output *output)
{
	const struct histql_statement *statement = output->statement;
	size_t count = histql_column_count(statement);

	output->columns.items = output_allocate(output, count, sizeof(struct column));
	for (size_t i = 0; output->columns.items && i < count; i++) {
		struct column *column = &output->columns.items[output->columns.count++];

		*column = (struct column){ .index = i,
					   .name = histql_column_name(statement, i),
					   .type = histql_column_type(statement, i),
					   .kind = histql_column_kind(statement, i),
					   .flags = histql_column_flags(statement, i) };
		column->is_plain_integer =
			(column->type == HISTQL_SIGNED || column->type == HISTQL_UNSIGNED) &&
			!is_address(column->kind) && column->kind != HISTQL_KIND_IP_ADDRESS &&
			!shows_name(output, column);
	}
	LIST_EACH(column, output->columns)
		if (is_added(output, column->name))
			rename_column(output, column);
}

struct output *output_open(struct histql_statement *statement, FILE *stream,
			   const struct output_options *options)
{
	struct output *output = calloc(1, sizeof(*output));

	if (!output)
		return NULL;
	output->statement = statement;
	output->stream = stream;
	output->options = *options;
	output->flags = histql_statement_flags(statement);
	output->writer = writers[options->format];
	/* A plan has no form in a format that has its demands on columns. */
	if (output->flags & HISTQL_IS_EXPLAIN && output->writer->objection)
		output->writer = &table_writer;
	describe_columns(output);
	if (!output->pending.failed)
		return output;
	output_close(output);
	errno = ENOMEM;
	return NULL;
}

void output_follow(struct output *output, struct output *earlier)
{
	output->earlier = earlier;
	earlier->is_followed = true;
}

static bool write_pending(struct output *output)
{
	size_t length = output->pending.length;

	if (output->pending.failed || output->scratch.failed || output->omission.failed) {
		errno = ENOMEM;
		return false;
	}
	output->pending.length = 0;
	return !length || fwrite(output->pending.bytes, 1, length, output->stream) == length;
}

static void call(struct output *output, void (*step)(struct output *output))
{
	if (step && !output->pending.failed)
		step(output);
}

static void begin(struct output *output)
{
	if (!output->begun)
		call(output, output->writer->begin);
	output->begun = true;
}

bool output_row(struct output *output)
{
	begin(output);
	call(output, output->writer->row);
	return (output->pending.length < WRITE_BYTES && !output->pending.failed) ||
	       write_pending(output);
}

bool output_flush(struct output *output)
{
	if (output->begun)
		call(output, output->writer->idle);
	return write_pending(output) && fflush(output->stream) == 0;
}

bool output_end_result(struct output *output)
{
	begin(output);
	call(output, output->writer->end);
	return write_pending(output) && fflush(output->stream) == 0;
}

bool output_spans_intervals(enum output_format format)
{
	return writers[format]->end_run;
}

bool output_end_run(struct output *output, bool has_failed)
{
	if (!output->writer->end_run)
		return true;
	output->has_failed = has_failed;
	begin(output);
	call(output, output->writer->end_run);
	return write_pending(output) && fflush(output->stream) == 0;
}

struct buffer *output_omit(struct output *output)
{
	if (output->omission.length)
		buffer_puts(&output->omission, "; ");
	return &output->omission;
}

const char *output_omission(struct output *output)
{
	return output->omission.length ? buffer_text(&output->omission) : NULL;
}

void output_close(struct output *output)
{
	if (!output)
		return;
	if (output->writer->release)
		output->writer->release(output);
	buffer_free(&output->pending);
	buffer_free(&output->scratch);
	buffer_free(&output->omission);
	arena_free(&output->arena);
	free(output);
}

bool output_has_document(enum output_format format)
{
	return writers[format]->end_document;
}

struct document *output_document_open(enum output_format format)
{
	struct document *document = calloc(1, sizeof(*document));

	if (document)
		document->writer = writers[format];
	return document;
}

void output_document_add_statement(struct document *document,
				   const struct histql_statement *statement)
{
	const char *comment = histql_statement_comment(statement);
	struct text text;

	text.bytes = histql_statement_text(statement, &text.length);
	if (comment && !document->statements.length)
		buffer_puts(&document->comment, comment);
	buffer_add(&document->statements, text.bytes, text.length);
	buffer_puts(&document->statements, ";\n");
}

bool output_document_end(struct document *document, FILE *stream, const struct circumstances *run)
{
	struct output rest = { .stream = stream };
	bool is_written;

	if (document->results)
		document->writer->end_document(document, run, &rest.pending);
	is_written = write_pending(&rest) && fflush(stream) == 0;
	buffer_free(&rest.pending);
	return is_written;
}

void output_document_close(struct document *document)
{
	if (!document)
		return;
	document->writer->release_document(document);
	buffer_free(&document->statements);
	buffer_free(&document->comment);
	free(document);
}

void output_describe_loss(struct buffer *out, const struct histql_loss *loss)
{
	/* Nobody knows how many events would have followed. */
	if (strcmp(loss->cause, "memory_bound") != 0)
		buffer_printf(out, "%" PRIu64 " event%s lost: ", loss->events,
			      loss->events == 1 ? "" : "s");
	buffer_puts(out, loss->description);
}
