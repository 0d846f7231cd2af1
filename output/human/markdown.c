/* A table in GitHub's Markdown, to paste into a report. */
#include <ctype.h>
#include <string.h>

#include "output/human/readable.h"
#include "output/plain.h"

/* `text` is safe for a terminal already. An underscore inside a word marks nothing up. */
static void put_cell(struct buffer *out, struct text text)
{
	put_byte(out, ' ');
	for (size_t i = 0; i < text.length; i++) {
		char byte = text.bytes[i];
		bool in_word = i && isalnum((unsigned char)text.bytes[i - 1]);

		if (byte == '\n') {
			buffer_puts(out, "<br>");
			continue;
		}
		if (strchr("\\|`*[]<>&~$", byte) || (byte == '_' && !in_word))
			put_byte(out, '\\');
		put_byte(out, byte);
	}
	buffer_puts(out, " |");
}

static void markdown_begin(struct output *output)
{
	struct buffer *out = &output->pending;

	buffer_puts(out, has_intervals(output) ? "| " INTERVAL_COLUMN " |" : "|");
	LIST_EACH(column, output->columns) {
		escape_terminal(fresh_scratch(output), text_of(column->name));
		put_cell(out, buffer_contents(&output->scratch));
	}
	buffer_puts(out, has_intervals(output) ? "\n| ---: |" : "\n|");
	LIST_EACH(column, output->columns)
		buffer_puts(out, readable_is_amount(column) ? " ---: |" : " --- |");
	put_byte(out, '\n');
}

static void list_buckets(const struct output *output, const struct column *column,
			 struct buffer *out)
{
	struct histql_bucket bucket;

	for (size_t i = 0; histql_value_bucket(output->statement, column->index, i, &bucket); i++) {
		buffer_puts(out, i ? "\n" : "");
		readable_bucket_low(column, &bucket, out);
		buffer_puts(out, " to ");
		readable_bucket_high(column, &bucket, out);
		buffer_puts(out, ": ");
		put_unsigned(out, bucket.count);
	}
}

static void markdown_row(struct output *output)
{
	struct buffer *out = &output->pending;

	put_byte(out, '|');
	if (has_intervals(output)) {
		readable_time(fresh_scratch(output),
			      histql_measure(output->statement, HISTQL_INTERVAL_END));
		put_cell(out, buffer_contents(&output->scratch));
	}
	LIST_EACH(column, output->columns) {
		struct buffer *cell = fresh_scratch(output);

		if (column->type == HISTQL_HISTOGRAM && !is_null(output, column))
			list_buckets(output, column, cell);
		else
			readable_value(output, column, cell);
		put_cell(out, buffer_contents(cell));
	}
	put_byte(out, '\n');
}

const struct writer markdown_writer = { .name = "markdown",
					.begin = markdown_begin,
					.row = markdown_row };
