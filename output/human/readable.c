#include "output/human/readable.h"

#include <inttypes.h>
#include <math.h>

#include "output/plain.h"

static const char *const time_units[] = { "ns", "us", "ms", "s" };

bool readable_is_amount(const struct column *column)
{
	return is_number(column->type) &&
	       (column->kind == HISTQL_KIND_NUMBER || column->kind == HISTQL_KIND_TIME ||
		column->kind == HISTQL_KIND_DURATION || column->kind == HISTQL_KIND_POINTER ||
		column->kind == HISTQL_KIND_BYTES);
}

void readable_time(struct buffer *out, uint64_t nanoseconds)
{
	buffer_printf(out, "%" PRIu64 ".%06" PRIu64, nanoseconds / 1000000000,
		      nanoseconds / 1000 % 1000000);
}

void readable_duration(struct buffer *out, double amount)
{
	size_t unit = 0;
	int places = 0;

	for (; fabs(amount) >= 999.5 && unit + 1 < ARRAY_SIZE(time_units); unit++)
		amount /= 1000;
	if (unit || amount != floor(amount))
		places = (fabs(amount) < 99.95) + (fabs(amount) < 9.995);
	buffer_printf(out, "%.*f %s", places, amount, time_units[unit]);
}

static void put_exact_duration(struct buffer *out, uint64_t magnitude)
{
	unsigned unit = 0;

	for (uint64_t rest = magnitude; rest >= 1000 && unit + 1 < ARRAY_SIZE(time_units); unit++)
		rest /= 1000;
	put_scaled(out, magnitude, 3 * unit);
	buffer_printf(out, " %s", time_units[unit]);
}

static void put_rounded(struct buffer *out, double real)
{
	if (real == 0 || (fabs(real) >= 1 && fabs(real) < 1e18))
		buffer_printf(out, "%.2f", real == 0 ? 0 : real);
	else
		buffer_printf(out, "%.3g", real);
}

static void readable_number(const struct output *output, const struct column *column,
			    struct buffer *out)
{
	double real = histql_value_real(output->statement, column->index);
	uint64_t bits = histql_value_unsigned(output->statement, column->index);
	const char *name;

	if (column->kind == HISTQL_KIND_DURATION) {
		readable_duration(out, real);
	} else if (column->type == HISTQL_REAL) {
		if (column->kind == HISTQL_KIND_TIME)
			buffer_printf(out, "%.6f", real / 1e9);
		else
			put_rounded(out, real);
	} else if (column->kind == HISTQL_KIND_TIME) {
		readable_time(out, put_sign(out, bits, column->type == HISTQL_SIGNED));
	} else {
		name = readable_is_amount(column)
			       ? NULL
			       : histql_value_name(output->statement, column->index);
		if (name)
			escape_terminal(out, text_of(name));
		else
			plain_value(output, column, out);
	}
}

void readable_value(const struct output *output, const struct column *column, struct buffer *out)
{
	struct text text = text_in(output, column);

	if (is_null(output, column)) {
		buffer_puts(out, "NULL");
	} else if (is_number(column->type)) {
		readable_number(output, column, out);
	} else if (column->type == HISTQL_TEXT) {
		escape_terminal(out, text);
	} else {
		while (text.length) {
			escape_terminal(out, take_line(&text));
			buffer_puts(out, text.length ? "\n" : "");
		}
	}
}

/* Rounding could make the ends of an even bucket look alike, so those are exact. */
static void put_bound(const struct column *column, uint64_t bits, bool is_signed,
		      struct buffer *out)
{
	uint64_t magnitude = put_sign(out, bits, is_signed);

	if (column->kind == HISTQL_KIND_DURATION && column->flags & HISTQL_HAS_LOG2_BUCKETS)
		readable_duration(out, (double)magnitude);
	else if (column->kind == HISTQL_KIND_DURATION)
		put_exact_duration(out, magnitude);
	else if (column->kind == HISTQL_KIND_TIME)
		put_scaled(out, magnitude, SECOND_DIGITS);
	else if (is_address(column->kind))
		put_hex(out, magnitude);
	else
		put_unsigned(out, magnitude);
}

void readable_bucket_low(const struct column *column, const struct histql_bucket *bucket,
			 struct buffer *out)
{
	if (bucket->is_signed && bucket->low == (uint64_t)INT64_MIN)
		buffer_puts(out, "...");
	else
		put_bound(column, bucket->low, bucket->is_signed, out);
}

void readable_bucket_high(const struct column *column, const struct histql_bucket *bucket,
			  struct buffer *out)
{
	if (bucket->last == (bucket->is_signed ? INT64_MAX : UINT64_MAX))
		buffer_puts(out, "...");
	else
		put_bound(column, bucket->last + 1, bucket->is_signed, out);
}
