/*
 * planner/functions/text/printf.c - SQLite's printf(). The format is the user's, so the C library
 * never sees it. An argument that is missing or NULL is 0 or '', and any other is cast to suit.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "planner/functions/decimal.h"
#include "planner/functions/text/text.h"

enum {
	USUAL_PRECISION = 6,
	MOST_COUNT = 1 << 30, /* of a width or a precision; past any text's limit */
};

struct printing {
	const struct call *call;
	struct buffer *out;
	struct text format;
	size_t at, next_arg;
};

/* One % and what follows it. */
struct conversion {
	bool left, zeros, alternate, thousands, in_characters;
	char sign;	      /* before a number that is not negative, or NUL */
	int width, precision; /* -1 for no precision */
	char letter;
	size_t start; /* of its output */
};

static char peek(const struct printing *p)
{
	if (p->at == p->format.length)
		return '\0';
	return p->format.bytes[p->at];
}

static bool take(struct printing *p, char byte)
{
	bool found = peek(p) == byte;

	p->at += found;
	return found;
}

static struct value next_value(struct printing *p)
{
	return p->next_arg < p->call->expr->args.count ? p->call->args[p->next_arg++] : VALUE_NULL;
}

static struct value next_integer(struct printing *p)
{
	struct value value = next_value(p);

	return value.type == TYPE_NULL ? value_integer(TYPE_SIGNED, 0)
				       : scalar_to_integer(&value, TYPE_SIGNED);
}

static int take_count(struct printing *p, bool *negative)
{
	uint64_t count = 0;

	if (take(p, '*')) {
		struct value given = next_integer(p);

		*negative |= value_is_negative(&given);
		count = scalar_magnitude(&given);
	} else {
		for (; peek(p) >= '0' && peek(p) <= '9'; p->at++)
			count = count > MOST_COUNT ? count : 10 * count + (uint64_t)(peek(p) - '0');
	}
	return count < MOST_COUNT ? (int)count : MOST_COUNT;
}

static struct conversion take_conversion(struct printing *p)
{
	struct conversion c = { .precision = -1, .start = p->out->length };
	bool ignored = false;

	for (char flag; (flag = peek(p)) && strchr("-0#,!+ ", flag); p->at++) {
		c.left |= flag == '-';
		c.zeros |= flag == '0';
		c.alternate |= flag == '#';
		c.thousands |= flag == ',';
		c.in_characters |= flag == '!';
		if (flag == '+' || flag == ' ')
			c.sign = flag;
	}
	c.width = take_count(p, &c.left);
	if (take(p, '.'))
		c.precision = take_count(p, &ignored);
	if (take(p, 'l'))
		(void)take(p, 'l');
	c.letter = peek(p);
	p->at += c.letter != '\0';
	return c;
}

/* Puts `count` of `byte` at the place `at` of the output. */
static void insert(struct printing *p, size_t at, char byte, int64_t count)
{
	struct buffer *out = p->out;

	if (count <= 0 || !call_has_room(p->call, (uint64_t)count) ||
	    !buffer_reserve(out, (size_t)count))
		return;
	memmove(out->bytes + at + count, out->bytes + at, out->length - at);
	memset(out->bytes + at, byte, (size_t)count);
	out->length += (size_t)count;
}

static struct text written(const struct printing *p, size_t start)
{
	return text_part(buffer_contents(p->out), start, p->out->length);
}

static void add_sign(struct printing *p, const struct conversion *c, bool negative)
{
	if (negative)
		buffer_putc(p->out, '-');
	else if (c->sign)
		buffer_putc(p->out, c->sign);
}

static void add_integer(struct printing *p, const struct conversion *c)
{
	struct value value = next_integer(p);
	bool is_signed = c->letter == 'd' || c->letter == 'i';
	uint64_t bits = is_signed ? scalar_magnitude(&value) : value.bits;
	bool is_hex = c->letter == 'x' || c->letter == 'X', is_octal = c->letter == 'o';
	int64_t count = c->precision, length;
	char digits[24];

	if (is_signed)
		add_sign(p, c, value_is_negative(&value));
	if (c->zeros && count < c->width - (int64_t)written(p, c->start).length)
		count = c->width - (int64_t)written(p, c->start).length;
	if (c->alternate && bits && (is_hex || is_octal))
		buffer_printf(p->out, "0%.*s", is_hex, &c->letter);
	if (is_hex)
		length = snprintf(digits, sizeof(digits),
				  c->letter == 'x' ? "%" PRIx64 : "%" PRIX64, bits);
	else
		length = snprintf(digits, sizeof(digits), is_octal ? "%" PRIo64 : "%" PRIu64, bits);
	count = count > length ? count : length;
	if (!call_has_room(p->call, (uint64_t)count))
		return;
	for (; count; count--) {
		buffer_add(p->out, count > length ? "0" : &digits[length - count], 1);
		if (c->thousands && !is_hex && !is_octal && count > 1 && count % 3 == 1)
			buffer_putc(p->out, ',');
	}
}

/* With `places` digits after the point, which stands after the one worth 10^`point`. */
static void add_digits(struct printing *p, const struct conversion *c,
		       const struct decimal *decimal, int point, int places)
{
	bool is_general = c->letter == 'g' || c->letter == 'G';

	if (is_general ? !c->alternate : c->in_characters) {
		while (places && decimal_digit(decimal, point - places) == '0')
			places--;
		places += !places && c->in_characters;
	}
	for (int power = decimal->exponent > point ? decimal->exponent : point; power >= point;
	     power--)
		buffer_putc(p->out, decimal_digit(decimal, power));
	if (places || c->alternate)
		buffer_putc(p->out, '.');
	for (int place = 1; place <= places; place++)
		buffer_putc(p->out, decimal_digit(decimal, point - place));
}

static void add_real(struct printing *p, const struct conversion *c)
{
	struct value value = next_value(p);
	double number = value.type == TYPE_NULL ? 0 : scalar_to_real(&value);
	int places = c->precision < 0 ? USUAL_PRECISION : c->precision;
	bool is_general = c->letter == 'g' || c->letter == 'G';
	struct decimal decimal;
	size_t digits;

	add_sign(p, c, number < 0);
	digits = p->out->length;
	if (isinf(number)) {
		buffer_puts(p->out, "Inf");
		return;
	}
	if (!call_has_room(p->call, (uint64_t)places))
		return;
	places -= is_general && places;
	decimal = c->letter == 'f' ? decimal_with_places(number, places)
				   : decimal_with_digits(number, places + 1);
	if (c->letter == 'f') {
		add_digits(p, c, &decimal, 0, places);
	} else if (is_general && decimal.exponent >= -4 && decimal.exponent <= places) {
		add_digits(p, c, &decimal, 0, places - decimal.exponent);
	} else {
		add_digits(p, c, &decimal, decimal.exponent, places);
		buffer_printf(p->out, "%c%+03d", c->letter >= 'a' ? 'e' : 'E', decimal.exponent);
	}
	if (c->zeros && !c->left)
		insert(p, digits, '0', c->width - (int64_t)written(p, c->start).length);
}

/* Doubles each `quote` of the output from `start` on. */
static void double_quotes(struct printing *p, size_t start, char quote)
{
	size_t end = p->out->length, quotes = 0;

	for (size_t i = start; i < end; i++)
		quotes += p->out->bytes[i] == quote;
	insert(p, end, quote, (int64_t)quotes);
	for (size_t to = p->out->length; to > end;) {
		p->out->bytes[--to] = p->out->bytes[--end];
		if (p->out->bytes[end] == quote)
			p->out->bytes[--to] = quote;
	}
}

static void add_text(struct printing *p, const struct conversion *c)
{
	struct value value = next_value(p);
	bool escapes = c->letter != 's' && c->letter != 'z';
	bool encloses = c->letter == 'Q' && value.type != TYPE_NULL;
	struct text text;

	if (escapes && value.type == TYPE_NULL)
		buffer_puts(p->out, c->letter == 'Q' ? "NULL" : "(NULL)");
	scalar_add_text(p->out, &value);
	text = written(p, c->start);
	if (c->precision >= 0 && (size_t)c->precision < text.length)
		p->out->length =
			c->start + (c->in_characters
					    ? characters_skip(text, 0, (uint64_t)c->precision)
					    : (size_t)c->precision);
	if (escapes)
		double_quotes(p, c->start, c->letter == 'w' ? '"' : '\'');
	insert(p, c->start, '\'', encloses);
	insert(p, p->out->length, '\'', encloses);
}

/* The first character of the argument as text, as many times as the precision says. */
static void add_character(struct printing *p, struct conversion *c)
{
	struct value value = next_value(p);
	uint64_t more = c->precision > 1 ? (uint64_t)c->precision - 1 : 0;
	size_t size;

	scalar_add_text(p->out, &value);
	size = characters_skip(written(p, c->start), 0, 1);
	p->out->length = c->start + size;
	c->in_characters = true;
	/* With the room reserved, the buffer can add to itself. */
	if (size && call_has_room(p->call, more * size) && buffer_reserve(p->out, more * size))
		for (; more; more--)
			buffer_add(p->out, p->out->bytes + c->start, size);
}

static bool add_conversion(struct printing *p)
{
	struct conversion c = take_conversion(p);
	struct text text;

	if (!c.letter || c.letter == '%')
		buffer_putc(p->out, '%');
	else if (strchr("diuxXo", c.letter))
		add_integer(p, &c);
	else if (strchr("feEgG", c.letter))
		add_real(p, &c);
	else if (strchr("szqQw", c.letter))
		add_text(p, &c);
	else if (c.letter == 'c')
		add_character(p, &c);
	else
		return diag_query(
			p->call->diag, p->call->expr->args.items[0]->span,
			"in a format, %% must lead to one of d i u x X o f e E g G s c q Q "
			"w %%");
	text = written(p, c.start);
	insert(p, c.left ? p->out->length : c.start, ' ',
	       c.width - (int64_t)(c.in_characters ? characters_count(text) : text.length));
	return true;
}

static struct value print(const struct call *call)
{
	struct printing p = {
		.call = call, .out = call->text, .format = call->args->text, .next_arg = 1
	};

	if (call->args->type == TYPE_NULL)
		return VALUE_NULL;
	while (call_has_room(call, 0) && p.at < p.format.length) {
		if (!take(&p, '%'))
			buffer_putc(p.out, p.format.bytes[p.at++]);
		else if (!add_conversion(&p))
			return VALUE_NULL;
	}
	return call_text(call);
}

const struct function function_printf = {
	.name = "printf",
	.synonyms = { "format" },
	.usage = "printf(format, x, ...)",
	.help = "the arguments as text, by a format such as '%-16s %8.2f'",
	.least_args = 1,
	.most_args = SIZE_MAX,
	.takes = { TAKES_TEXT, TAKES_ANY },
	.returns = RETURNS_TEXT,
	.op = OP_PRINTF,
	.evaluate = print,
	.sees_null = true,
	.never_adds_null = true,
	.makes_text = true,
	.folds_text = true,
};
