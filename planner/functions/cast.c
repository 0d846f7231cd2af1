/* planner/functions/cast.c - CAST, with SQLite's conversions between numbers and text. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "planner/scalar.h"

enum {
	REAL_DIGITS = 40,      /* of a text that is cast; later ones cannot matter */
	EXPONENT_LIMIT = 99999 /* far beyond any double's */
};

/* Reads the number at the start of a text. */
struct reader {
	struct text text;
	size_t at;
};

static bool take(struct reader *reader, char byte)
{
	if (reader->at == reader->text.length || reader->text.bytes[reader->at] != byte)
		return false;
	reader->at++;
	return true;
}

static bool take_digit(struct reader *reader, unsigned *digit)
{
	if (reader->at == reader->text.length)
		return false;
	*digit = (unsigned char)reader->text.bytes[reader->at] - (unsigned)'0';
	reader->at += *digit <= 9;
	return *digit <= 9;
}

static bool take_minus(struct reader *reader)
{
	return !take(reader, '+') && take(reader, '-');
}

static uint64_t take_digits(struct reader *reader, uint64_t limit)
{
	uint64_t number = 0;
	unsigned digit;

	while (take_digit(reader, &digit))
		number = number > (limit - digit) / 10 ? limit : number * 10 + digit;
	return number;
}

static struct reader after_blanks(struct text text)
{
	size_t at = 0;

	while (at < text.length &&
	       (text.bytes[at] == ' ' || (text.bytes[at] >= '\t' && text.bytes[at] <= '\r')))
		at++;
	return (struct reader){ text, at };
}

static uint64_t text_to_bits(struct text text, uint64_t highest)
{
	struct reader reader = after_blanks(text);

	if (take_minus(&reader))
		return -take_digits(&reader, (uint64_t)INT64_MAX + 1);
	return take_digits(&reader, highest);
}

/* strtod() gets digits and an exponent alone, as its decimal point depends on the locale. */
static double text_to_real(struct text text)
{
	struct reader reader = after_blanks(text);
	bool negative = take_minus(&reader), fraction = false;
	char plain[REAL_DIGITS + 32] = "0";
	long long exponent = 0;
	size_t length = 1;
	unsigned digit;

	do {
		while (take_digit(&reader, &digit)) {
			exponent -= fraction;
			if (length > REAL_DIGITS)
				exponent++;
			else if (digit || length > 1)
				plain[length++] = (char)('0' + digit);
		}
		fraction = !fraction;
	} while (fraction && take(&reader, '.'));
	if (take(&reader, 'e') || take(&reader, 'E')) {
		long long sign = take_minus(&reader) ? -1 : 1;

		exponent += sign * (long long)take_digits(&reader, EXPONENT_LIMIT);
	}
	(void)snprintf(plain + length, sizeof(plain) - length, "e%lld", exponent);
	return negative ? -strtod(plain, NULL) : strtod(plain, NULL);
}

static uint64_t real_to_bits(double number, uint64_t highest)
{
	if (number <= -0x1p63)
		return (uint64_t)INT64_MIN;
	if (number < 0)
		return (uint64_t)(int64_t)number;
	return number >= (double)highest ? highest : (uint64_t)number;
}

static bool is_text(const struct value *value)
{
	return value->type == TYPE_TEXT || value->type == TYPE_STACK;
}

struct value scalar_to_integer(const struct value *value, enum type type)
{
	uint64_t highest = type == TYPE_UNSIGNED ? UINT64_MAX : INT64_MAX;

	if (value->type == TYPE_REAL)
		return value_integer(type, real_to_bits(value->real, highest));
	return is_text(value) ? value_integer(type, text_to_bits(value->text, highest)) : *value;
}

double scalar_to_real(const struct value *value)
{
	return is_text(value) ? text_to_real(value->text) : value_as_real(value);
}

/* As SQLite spells it: 15 digits, and always a point, whatever the locale's is. */
static void add_real(struct buffer *out, double real)
{
	char text[48];
	size_t whole, point;

	if (isinf(real)) {
		buffer_puts(out, real < 0 ? "-Inf" : "Inf");
		return;
	}
	(void)snprintf(text, sizeof(text), "%.15g", real == 0 ? 0 : real);
	whole = strspn(text, "-0123456789");
	point = strcspn(text + whole, "e0123456789");
	buffer_add(out, text, whole);
	buffer_puts(out, point ? "." : ".0");
	buffer_puts(out, text + whole + point);
}

void scalar_add_text(struct buffer *out, const struct value *value)
{
	if (is_text(value))
		buffer_add(out, value->text.bytes, value->text.length);
	else if (value->type == TYPE_REAL)
		add_real(out, value->real);
	else if (value->type == TYPE_SIGNED)
		buffer_printf(out, "%" PRId64, value->integer);
	else if (value->type == TYPE_UNSIGNED)
		buffer_printf(out, "%" PRIu64, value->bits);
}

static struct value cast(const struct call *call)
{
	const struct expr *expr = call->expr;
	const struct value *value = call->args;
	struct value result;

	if (expr->type == TYPE_TEXT) {
		if (is_text(value))
			return value_text(value->text.bytes, value->text.length);
		if (value->type == TYPE_HISTOGRAM)
			return VALUE_NULL;
		scalar_add_text(call->text, value);
		return call_text(call);
	}
	if (expr->type == TYPE_REAL)
		return scalar_real(scalar_to_real(value));
	result = scalar_to_integer(value, expr->type);
	result.type = expr->type;
	if (expr->size)
		result.bits = bits_narrow(result.bits, expr->size, expr->type == TYPE_SIGNED);
	return result;
}

/* To the expression's type; for an integer, through `size` bytes. */
const struct function function_cast = {
	.name = "cast",
	.op = OP_CAST,
	.evaluate = cast,
	.never_adds_null = true,
	.lowering = LOWER_CAST,
};
