/* output/plain.h - values as the machine formats hold them, before any quoting. */
#ifndef OUTPUT_PLAIN_H
#define OUTPUT_PLAIN_H

#include "output/number.h"
#include "output/writer.h"

static inline bool is_address(enum histql_kind kind)
{
	return kind == HISTQL_KIND_POINTER || kind == HISTQL_KIND_KERNEL_ADDRESS;
}

/* For a column with `is_plain_integer`. Adds nothing for NULL, and then returns false. */
static inline bool plain_integer(const struct output *output, const struct column *column,
				 struct buffer *out)
{
	uint64_t bits = histql_value_unsigned(output->statement, column->index);

	if (!bits && is_null(output, column))
		return false;
	put_integer(out, bits, column->type == HISTQL_SIGNED);
	return true;
}

/* Any value but NULL. A stack has ';' between its frames, and a histogram is JSON. */
void plain_value(const struct output *output, const struct column *column, struct buffer *out);

/* The least number above the bucket, which may be 2^64. */
void plain_bucket_end(const struct histql_bucket *bucket, struct buffer *out);

/* Bytes that are not UTF-8 become \xNN, and each of `special` gets `escape` before it. */
void put_valid_text(struct buffer *out, struct text text, const char *special, char escape);

/*
 * Copies text that no format needs to quote or escape, which is nearly all. For other text, adds
 * nothing and returns false.
 */
static inline bool put_tame_text(struct buffer *out, struct text text)
{
	/* Printable ASCII, but for the quote, the comma and the backslash. */
	static const bool is_tame[256] = { [' ' ... '!'] = true,
					   ['#' ... '+'] = true,
					   ['-' ... '['] = true,
					   [']' ... '~'] = true };
	char *place;

	if (!has_room(out, text.length))
		return false;
	place = out->bytes + out->length;
	for (size_t i = 0; i < text.length; i++) {
		if (!is_tame[(unsigned char)text.bytes[i]])
			return false;
		place[i] = text.bytes[i];
	}
	out->length += text.length;
	return true;
}

#endif
