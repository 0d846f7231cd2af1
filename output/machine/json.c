/* One JSON object on each line. */
#include "output/machine/json.h"

#include "output/plain.h"

static void json_begin(struct output *output)
{
	LIST_EACH(column, output->columns) {
		struct buffer *prefix = fresh_scratch(output);

		put_byte(prefix, column->index || has_intervals(output) || output->options.query
					 ? ','
					 : '{');
		escape_json(prefix, text_of(column->name));
		put_byte(prefix, ':');
		column->prefix = output_keep_scratch(output);
	}
}

static void put_string(struct buffer *out, struct text text)
{
	size_t start = out->length;

	put_byte(out, '"');
	if (put_tame_text(out, text)) {
		put_byte(out, '"');
		return;
	}
	out->length = start;
	escape_json(out, text);
}

static void put_frames(struct buffer *out, struct text stack)
{
	put_byte(out, '[');
	while (stack.length) {
		put_string(out, take_line(&stack));
		if (stack.length)
			put_byte(out, ',');
	}
	put_byte(out, ']');
}

void json_value(struct output *output, const struct column *column)
{
	struct buffer *out = &output->pending;

	if (column->is_plain_integer && plain_integer(output, column, out))
		return;
	if (is_null(output, column)) {
		buffer_puts(out, "null");
	} else if (column->type == HISTQL_TEXT) {
		put_string(out, text_in(output, column));
	} else if (column->type == HISTQL_STACK) {
		put_frames(out, text_in(output, column));
	} else if (column->type == HISTQL_REAL || column->type == HISTQL_HISTOGRAM) {
		plain_value(output, column, out);
	} else {
		plain_value(output, column, fresh_scratch(output));
		put_string(out, buffer_contents(&output->scratch));
	}
}

static void json_row(struct output *output)
{
	struct buffer *out = &output->pending;

	if (output->options.query) {
		buffer_puts(out, "{\"" QUERY_COLUMN "\":");
		put_unsigned(out, output->options.query);
	}
	if (has_intervals(output)) {
		put_byte(out, output->options.query ? ',' : '{');
		buffer_puts(out, "\"" INTERVAL_COLUMN "\":");
		put_unsigned(out, histql_measure(output->statement, HISTQL_INTERVAL_END));
	}
	LIST_EACH(column, output->columns) {
		buffer_add(out, column->prefix.bytes, column->prefix.length);
		json_value(output, column);
	}
	buffer_puts(out, "}\n");
}

const struct writer json_writer = { .name = "json", .begin = json_begin, .row = json_row };
