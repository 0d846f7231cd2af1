#include "planner/scalar.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	REAL_DIGITS = 40,      /* of a text that is cast; later ones cannot matter */
	EXPONENT_LIMIT = 99999 /* far beyond any double's */
};

static struct value truth(bool holds)
{
	return value_integer(TYPE_SIGNED, holds);
}

static struct value real(double number)
{
	return isnan(number) ? VALUE_NULL : (struct value){ .type = TYPE_REAL, .real = number };
}

/* Consumes one element of `pattern` at `*at`, and says whether it matches `byte`. */
typedef bool element_matcher(struct text pattern, size_t *at, unsigned char byte);

static bool like_element(struct text pattern, size_t *at, unsigned char byte)
{
	unsigned char wanted = (unsigned char)pattern.bytes[(*at)++];

	return wanted == '_' || wanted == byte;
}

static bool glob_element(struct text pattern, size_t *at, unsigned char byte)
{
	const unsigned char *bytes = (const unsigned char *)pattern.bytes;
	unsigned char wanted = bytes[(*at)++];
	bool negated, found = false;
	size_t i, first;

	if (wanted != '[')
		return wanted == '?' || wanted == byte;
	negated = *at < pattern.length && (bytes[*at] == '^' || bytes[*at] == '!');
	first = *at + negated;
	for (i = first; i < pattern.length && (i == first || bytes[i] != ']'); i++) {
		unsigned char low = bytes[i];

		if (i + 2 < pattern.length && bytes[i + 1] == '-' && bytes[i + 2] != ']')
			i += 2;
		found |= low <= byte && byte <= bytes[i];
	}
	*at = i + 1;
	return i < pattern.length && found != negated;
}

/* Only the last wildcard is ever tried again, so no pattern takes exponential time. */
static bool match(struct text text, struct text pattern, char wildcard, element_matcher *element)
{
	size_t in_text = 0, in_pattern = 0, retry_text = 0, retry_pattern = 0;

	while (in_text < text.length) {
		bool more = in_pattern < pattern.length;

		if (more && pattern.bytes[in_pattern] == wildcard) {
			retry_pattern = ++in_pattern;
			retry_text = in_text;
		} else if (more &&
			   element(pattern, &in_pattern, (unsigned char)text.bytes[in_text])) {
			in_text++;
		} else if (retry_pattern) {
			in_pattern = retry_pattern;
			in_text = ++retry_text;
		} else {
			return false;
		}
	}
	while (in_pattern < pattern.length && pattern.bytes[in_pattern] == wildcard)
		in_pattern++;
	return in_pattern == pattern.length;
}

bool scalar_like(struct text text, struct text pattern)
{
	return match(text, pattern, '%', like_element);
}

bool scalar_glob(struct text text, struct text pattern)
{
	return match(text, pattern, '*', glob_element);
}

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

/* Reals and texts stop at the ends of the range, as they do in SQLite. */
static struct value whole(const struct value *value, enum type type)
{
	uint64_t highest = type == TYPE_UNSIGNED ? UINT64_MAX : INT64_MAX;

	if (value->type == TYPE_REAL)
		return value_integer(type, real_to_bits(value->real, highest));
	return is_text(value) ? value_integer(type, text_to_bits(value->text, highest)) : *value;
}

static bool cast(const struct expr *expr, const struct value *value, struct value *result)
{
	if (expr->type == TYPE_TEXT) {
		if (is_text(value))
			*result = value_text(value->text.bytes, value->text.length);
		return is_text(value);
	}
	if (expr->type == TYPE_REAL) {
		*result = real(is_text(value) ? text_to_real(value->text) : value_as_real(value));
		return true;
	}
	*result = whole(value, expr->type);
	result->type = expr->type;
	if (expr->size)
		result->bits = bits_narrow(result->bits, expr->size, expr->type == TYPE_SIGNED);
	return true;
}

static uint64_t shift(const struct value *value, const struct value *count, bool left)
{
	uint64_t places = scalar_magnitude(count);
	uint64_t fill = value_is_negative(value) ? UINT64_MAX : 0;

	if (left != value_is_negative(count))
		return places < 64 ? value->bits << places : 0;
	return places < 64 ? ((value->bits ^ fill) >> places) ^ fill : fill;
}

static struct value divide(enum op op, const struct value *a, const struct value *b)
{
	bool negative = value_is_negative(a);
	uint64_t bits;

	if (!b->bits)
		return VALUE_NULL;
	if (op == OP_DIVIDE) {
		bits = scalar_magnitude(a) / scalar_magnitude(b);
		negative ^= value_is_negative(b);
	} else {
		bits = scalar_magnitude(a) % scalar_magnitude(b);
	}
	return negative ? value_integer(TYPE_SIGNED, -bits) : value_integer(TYPE_UNSIGNED, bits);
}

static struct value integer_binary(enum op op, struct value a, struct value b)
{
	switch (op) {
	case OP_ADD:
		return value_integer(TYPE_SIGNED, a.bits + b.bits);
	case OP_SUBTRACT:
		return value_integer(TYPE_SIGNED, a.bits - b.bits);
	case OP_MULTIPLY:
		return value_integer(TYPE_SIGNED, a.bits * b.bits);
	case OP_BIT_AND:
		return value_integer(TYPE_SIGNED, a.bits & b.bits);
	case OP_BIT_OR:
		return value_integer(TYPE_SIGNED, a.bits | b.bits);
	case OP_SHIFT_LEFT:
	case OP_SHIFT_RIGHT:
		return value_integer(a.type, shift(&a, &b, op == OP_SHIFT_LEFT));
	default:
		return divide(op, &a, &b);
	}
}

static struct value binary(const struct expr *expr, const struct value *a, const struct value *b)
{
	if (expr->type == TYPE_REAL) {
		double x = value_as_real(a), y = value_as_real(b);

		if (expr->op == OP_ADD)
			return real(x + y);
		if (expr->op == OP_SUBTRACT)
			return real(x - y);
		if (expr->op == OP_MULTIPLY)
			return real(x * y);
		if (expr->op == OP_DIVIDE)
			return y == 0 ? VALUE_NULL : real(x / y);
	}
	return integer_binary(expr->op, whole(a, TYPE_SIGNED), whole(b, TYPE_SIGNED));
}

static struct value unary(enum op op, const struct value *value)
{
	if (value->type == TYPE_REAL && op != OP_LOG2)
		return real(op == OP_ABS ? fabs(value->real) : -value->real);
	if (op == OP_NEGATE)
		return value_integer(TYPE_SIGNED, -value->bits);
	if (op == OP_ABS)
		return value_integer(TYPE_UNSIGNED, scalar_magnitude(value));
	if (value_as_real(value) < 1)
		return VALUE_NULL;
	return value_integer(TYPE_SIGNED, value->type == TYPE_REAL ? (unsigned)ilogb(value->real)
								   : scalar_log2(value->bits));
}

static bool order_satisfies(enum op op, int order)
{
	if (order < 0)
		return op == OP_NOT_EQUAL || op == OP_LESS || op == OP_LESS_EQUAL;
	if (order > 0)
		return op == OP_NOT_EQUAL || op == OP_GREATER || op == OP_GREATER_EQUAL;
	return op == OP_EQUAL || op == OP_LESS_EQUAL || op == OP_GREATER_EQUAL;
}

/* `decisive` is the truth that settles the whole: false for AND, true for OR. */
static struct value connect(const struct value *args, size_t count, bool decisive)
{
	struct value result = truth(!decisive);

	for (size_t i = 0; i < count; i++) {
		if (args[i].type == TYPE_NULL)
			result = VALUE_NULL;
		else if (scalar_is_true(&args[i]) == decisive)
			return truth(decisive);
	}
	return result;
}

static struct value among(const struct value *args, size_t count)
{
	struct value result = truth(false);

	for (size_t i = 1; i < count; i++) {
		if (args[0].type == TYPE_NULL || args[i].type == TYPE_NULL)
			result = VALUE_NULL;
		else if (value_compare(&args[0], &args[i]) == 0)
			return truth(true);
	}
	return result;
}

static struct value choose(enum op op, const struct value *args, size_t count)
{
	size_t i = 0;

	if (op == OP_PICK)
		return args[0].type != TYPE_NULL && args[0].bits < count - 1
			       ? args[args[0].bits + 1]
			       : VALUE_NULL;
	if (op == OP_COALESCE) {
		while (i + 1 < count && args[i].type == TYPE_NULL)
			i++;
		return args[i];
	}
	for (; i + 1 < count; i += 2)
		if (scalar_is_true(&args[i]))
			return args[i + 1];
	return args[i];
}

/* The operators whose result is NULL as soon as an argument is. */
static bool apply_strict(const struct expr *expr, const struct value *args, struct value *result)
{
	*result = VALUE_NULL;
	for (size_t i = 0; i < expr->args.count; i++)
		if (args[i].type == TYPE_NULL)
			return true;
	switch (expr->op) {
	case OP_ADD:
	case OP_SUBTRACT:
	case OP_MULTIPLY:
	case OP_DIVIDE:
	case OP_REMAINDER:
	case OP_BIT_AND:
	case OP_BIT_OR:
	case OP_SHIFT_LEFT:
	case OP_SHIFT_RIGHT:
		*result = binary(expr, &args[0], &args[1]);
		return true;
	case OP_NEGATE:
	case OP_ABS:
	case OP_LOG2:
		*result = unary(expr->op, args);
		return true;
	case OP_EQUAL:
	case OP_NOT_EQUAL:
	case OP_LESS:
	case OP_LESS_EQUAL:
	case OP_GREATER:
	case OP_GREATER_EQUAL:
		*result = truth(order_satisfies(expr->op, value_compare(&args[0], &args[1])));
		return true;
	case OP_NOT:
		*result = truth(!scalar_is_true(args));
		return true;
	case OP_LIKE:
		*result = truth(scalar_like(args[0].text, args[1].text));
		return true;
	case OP_GLOB:
		*result = truth(scalar_glob(args[0].text, args[1].text));
		return true;
	case OP_CAST:
		return cast(expr, args, result);
	default:
		return false;
	}
}

bool scalar_apply(const struct expr *expr, const struct value *args, struct value *result)
{
	switch (expr->op) {
	case OP_CONSTANT:
		*result = expr->constant;
		break;
	case OP_AND:
	case OP_OR:
		*result = connect(args, expr->args.count, expr->op == OP_OR);
		break;
	case OP_IS_NULL:
		*result = truth(args[0].type == TYPE_NULL);
		break;
	case OP_IN:
		*result = among(args, expr->args.count);
		break;
	case OP_CASE:
	case OP_COALESCE:
	case OP_PICK:
		*result = choose(expr->op, args, expr->args.count);
		break;
	default:
		if (!apply_strict(expr, args, result))
			return false;
	}
	scalar_convert(result, expr->type);
	return true;
}
