#include "output/plain.h"

#include <string.h>

void plain_bucket_end(const struct histql_bucket *bucket, struct buffer *out)
{
	if (bucket->last == UINT64_MAX && !bucket->is_signed)
		buffer_puts(out, "18446744073709551616");
	else
		put_integer(out, bucket->last + 1, bucket->is_signed && bucket->last != INT64_MAX);
}

static void plain_histogram(const struct output *output, size_t column, struct buffer *out)
{
	struct histql_bucket bucket;

	put_byte(out, '[');
	for (size_t i = 0; histql_value_bucket(output->statement, column, i, &bucket); i++) {
		buffer_puts(out, i ? ",{\"low\":" : "{\"low\":");
		put_integer(out, bucket.low, bucket.is_signed);
		buffer_puts(out, ",\"high\":");
		plain_bucket_end(&bucket, out);
		buffer_puts(out, ",\"count\":");
		put_unsigned(out, bucket.count);
		put_byte(out, '}');
	}
	put_byte(out, ']');
}

void plain_value(const struct output *output, const struct column *column, struct buffer *out)
{
	struct text text = text_in(output, column);
	const char *name;

	if (column->type == HISTQL_TEXT) {
		buffer_add(out, text.bytes, text.length);
	} else if (column->type == HISTQL_STACK) {
		while (text.length) {
			struct text frame = take_line(&text);

			buffer_add(out, frame.bytes, frame.length);
			buffer_puts(out, text.length ? ";" : "");
		}
	} else if (column->type == HISTQL_HISTOGRAM) {
		plain_histogram(output, column->index, out);
	} else if (column->type == HISTQL_REAL) {
		put_real(out, histql_value_real(output->statement, column->index));
	} else {
		bool is_named =
			column->kind == HISTQL_KIND_IP_ADDRESS || shows_name(output, column);

		name = is_named ? histql_value_name(output->statement, column->index) : NULL;
		if (name)
			buffer_puts(out, name);
		else if (is_address(column->kind))
			put_hex(out, histql_value_unsigned(output->statement, column->index));
		else
			plain_integer(output, column, out);
	}
}

void put_valid_text(struct buffer *out, struct text text, const char *special, char escape)
{
	while (text.length) {
		uint32_t character;
		size_t length = utf8_decode(text, &character);

		if (length == 1 && character && strchr(special, (int)character))
			put_byte(out, escape);
		if (length)
			buffer_add(out, text.bytes, length);
		else
			buffer_printf(out, "\\x%02x", (unsigned char)text.bytes[0]);
		length += !length;
		text.bytes += length;
		text.length -= length;
	}
}
