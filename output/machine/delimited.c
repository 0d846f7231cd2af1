/* CSV and TSV. */
#include <string.h>

#include "output/plain.h"

static inline bool looks_like_formula(struct text text)
{
	size_t at = 0;
	char first;

	while (at + 1 < text.length && text.bytes[at] == ' ')
		at++;
	first = text.length ? text.bytes[at] : 'a';
	return first <= '@' && (first == '=' || first == '+' || first == '-' || first == '@' ||
				first == '\t' || first == '\r');
}

/* Escapes as for a terminal, and puts `escape` before each `special` of the text's own. */
static void put_escaped(struct buffer *out, struct text text, char special, char escape)
{
	const char *found;

	while (text.length && (found = memchr(text.bytes, special, text.length))) {
		size_t before = (size_t)(found - text.bytes);

		escape_terminal(out, (struct text){ text.bytes, before });
		put_byte(out, escape);
		put_byte(out, special);
		text = (struct text){ found + 1, text.length - before - 1 };
	}
	escape_terminal(out, text);
}

static void put_awkward_text(struct output *output, struct text text)
{
	struct buffer *out = &output->pending;
	bool is_csv = output->writer == &csv_writer;

	if (is_csv)
		put_byte(out, '"');
	if (looks_like_formula(text))
		put_byte(out, '\'');
	/* Spreadsheets take a leading quote to open a field that may span rows. */
	if (!is_csv && text.length && text.bytes[0] == '"') {
		buffer_puts(out, "\\x22");
		text = (struct text){ text.bytes + 1, text.length - 1 };
	}
	if (!is_csv)
		put_escaped(out, text, '\\', '\\');
	else if (output->options.width)
		put_escaped(out, text, '"', '"');
	else
		put_valid_text(out, text, "\"", '"');
	if (is_csv)
		put_byte(out, '"');
}

static inline void put_text(struct output *output, struct text text)
{
	size_t start = output->pending.length;

	if (looks_like_formula(text))
		put_byte(&output->pending, '\'');
	if (text.length && put_tame_text(&output->pending, text))
		return;
	output->pending.length = start;
	put_awkward_text(output, text);
}

static char separator_of(const struct output *output)
{
	return output->writer == &csv_writer ? ',' : '\t';
}

static void delimited_begin(struct output *output)
{
	if (has_intervals(output))
		buffer_printf(&output->pending, INTERVAL_COLUMN "%c", separator_of(output));
	LIST_EACH(column, output->columns) {
		if (column->index)
			put_byte(&output->pending, separator_of(output));
		put_text(output, text_of(column->name));
	}
	put_byte(&output->pending, '\n');
}

/* Out of line, to leave the loop over integers its registers. */
__attribute__((noinline)) static void put_other(struct output *output, const struct column *column)
{
	struct text text = text_in(output, column);

	if (column->type == HISTQL_TEXT && text.length) {
		put_text(output, text);
	} else if (is_null(output, column)) {
		return;
	} else if (is_number(column->type)) {
		plain_value(output, column, &output->pending);
	} else {
		plain_value(output, column, fresh_scratch(output));
		put_text(output, buffer_contents(&output->scratch));
	}
}

static void delimited_row(struct output *output)
{
	const struct column *column = output->columns.items, *end = column + output->columns.count;
	struct buffer *out = &output->pending;
	char separator = separator_of(output), *place;

	if (has_intervals(output)) {
		put_unsigned(out, histql_measure(output->statement, HISTQL_INTERVAL_END));
		put_byte(out, separator);
	}
	for (; column < end; column++) {
		uint64_t bits = 0;

		if (column->is_plain_integer)
			bits = histql_value_unsigned(output->statement, column->index);
		if (!bits && (!column->is_plain_integer || is_null(output, column))) {
			put_other(output, column);
			put_byte(out, separator);
		} else if (has_room(out, NUMBER_BYTES)) {
			place = out->bytes + out->length;
			if ((int64_t)bits < 0 && column->type == HISTQL_SIGNED) {
				*place++ = '-';
				bits = -bits;
			}
			place = write_unsigned(place, bits);
			out->length = (size_t)(place - out->bytes) + 1;
			*place = separator;
		}
	}
	if (out->length)
		out->bytes[out->length - 1] = '\n';
}

const struct writer csv_writer = { .name = "csv", .begin = delimited_begin, .row = delimited_row };
const struct writer tsv_writer = { .name = "tsv", .begin = delimited_begin, .row = delimited_row };
