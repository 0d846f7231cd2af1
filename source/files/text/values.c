/* source/files/text/values.c - one value of a message: its shape, and its number if it has one. */
#include <string.h>

#include "source/files/text/pairs.h"

enum {
	MINOR_BITS = 20,
	LAST_ERROR = 4095,
	WORD_DIGITS = 8,
	LONG_DIGITS = 16,
	STATE_BLOCKED = 2,
	STATE_DEAD = 16,
	STATE_ZOMBIE = 32,
	STATE_PARKED = 64,
	STATE_IDLE = 128,
	STATE_PREEMPTED = 256,
};

/* The numbers of Linux 4.14 on. */
static const struct symbol states[] = {
	{ 1, "S" },
	{ STATE_BLOCKED, "D" },
	{ 4, "T" },
	{ 8, "t" },
	{ STATE_DEAD, "X" },
	{ STATE_ZOMBIE, "Z" },
	{ STATE_PARKED, "P" },
	{ STATE_IDLE, "I" },
	{ 0, "R" },
	{ STATE_PREEMPTED, "R+" },
};

const struct symbols task_states = { states, ARRAY_SIZE(states), "|" };

/* One more than each digit's value, and 0 for what is none. */
static const uint8_t digits[256] = {
	['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['A'] = 11,
	12,	   13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16,
};

static bool is_hex(char c)
{
	return digits[(unsigned char)c];
}

static inline bool take_in_base(struct text *rest, unsigned base, uint64_t *number)
{
	const char *at, *end = rest->bytes + rest->length;
	uint64_t value = 0;

	if (base == 16)
		(void)TAKE(rest, "0x");
	for (at = rest->bytes; at < end && digits[(unsigned char)*at] - 1U < base; at++)
		value = value * base + digits[(unsigned char)*at] - 1;
	*number = value;
	/* Any longer, and it may not fit. */
	return (size_t)(at - rest->bytes) <= (base == 16 ? LONG_DIGITS : SAFE_DIGITS) &&
	       take(rest, (size_t)(at - rest->bytes)).length;
}

static bool take_decimal(struct text *rest, struct pair *pair)
{
	bool is_negative = take_char(rest, '-');

	if (!take_digits(rest, &pair->bits))
		return false;
	if (!is_negative) {
		pair->shape |= pair->bits > INT64_MAX ? SHAPE_HUGE : 0;
		return true;
	}
	pair->shape |= SHAPE_NEGATIVE | SHAPE_NOT_HEX;
	pair->bits = -pair->bits;
	return (int64_t)pair->bits <= 0;
}

static bool take_hex(struct text *rest, struct pair *pair)
{
	if (!take_in_base(rest, 16, &pair->bits))
		return false;
	pair->shape |= SHAPE_UNSIGNED | (pair->bits > UINT32_MAX ? SHAPE_POINTER : 0);
	return true;
}

/* An error of a 32-bit kernel has only eight digits. */
static bool take_result(struct text *rest, struct pair *pair)
{
	if (!take_in_base(rest, 16, &pair->bits))
		return false;
	if (pair->bits <= UINT32_MAX && pair->bits > UINT32_MAX - LAST_ERROR)
		pair->bits = bits_narrow(pair->bits, sizeof(int32_t), true);
	return true;
}

static bool take_pointer(struct text *rest, struct pair *pair)
{
	pair->bits = 0;
	pair->shape |= SHAPE_UNSIGNED | SHAPE_POINTER;
	if (TAKE(rest, "(____ptrval____)") || TAKE(rest, "(ptrval)")) {
		pair->shape = SHAPE_NULL | SHAPE_NUMBER | SHAPE_UNSIGNED | SHAPE_POINTER;
		return true;
	}
	return TAKE(rest, "(null)") || TAKE(rest, "(nil)") || take_hex(rest, pair);
}

static bool take_list(struct text *rest, struct pair *pair)
{
	size_t count = 0;

	pair->shape = SHAPE_LIST;
	do {
		if (++count > LONGEST_LIST || !take_in_base(rest, 16, &pair->bits))
			return false;
	} while (TAKE(rest, ", "));
	return true;
}

static bool take_device(struct text *rest, struct pair *pair)
{
	uint64_t major, minor;

	if (!take_below(rest, 1 << 12, &major) || !(take_char(rest, ',') || take_char(rest, ':')) ||
	    !take_below(rest, 1 << MINOR_BITS, &minor))
		return false;
	pair->bits = major << MINOR_BITS | minor;
	pair->shape |= SHAPE_UNSIGNED | SHAPE_DEVICE;
	return true;
}

/*
 * Until lately trace-cmd printed the letters "SDTtZXxW" for the kernel's eight bits, so its x and W
 * are P and I. value_in_column() sees to X and Z.
 */
static bool add_state(char letter, bool is_short, struct pair *pair)
{
	if (is_short && (letter == 'P' || letter == 'I'))
		pair->shape |= SHAPE_NEW_STATE;
	if (letter == 'x')
		letter = is_short ? 'P' : 'X';
	else if (letter == 'W' && is_short)
		letter = 'I';
	/* Older kernels print bits that today's leave out, as in D|K. Their D|N is I. */
	if (letter == 'N')
		pair->bits = (pair->bits & ~(uint64_t)STATE_BLOCKED) | STATE_IDLE;
	if (letter == 'K' || letter == 'W' || letter == 'N' || letter == 'n')
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		if (states[i].name[0] == letter) {
			pair->bits |= states[i].value;
			return true;
		}
	}
	return false;
}

static bool take_state(struct text *rest, bool is_short, struct pair *pair)
{
	uint64_t others;

	if (is_digit(peek(*rest, 0)))
		return take_in_base(rest, peek(*rest, 1) == 'x' ? 16 : 10, &pair->bits);
	pair->shape |= is_short ? SHAPE_STATE | SHAPE_SHORT_STATE : SHAPE_STATE;
	pair->bits = 0;
	do {
		if (is_digit(peek(*rest, 0)) && take_in_base(rest, 16, &others))
			pair->bits |= others;
		else if (!rest->length || !add_state(*take(rest, 1).bytes, is_short, pair))
			return false;
	} while (take_char(rest, '|') || is_word(peek(*rest, 0)));
	if (take_char(rest, '+'))
		pair->bits |= STATE_PREEMPTED;
	return true;
}

static bool is_in_offset(char c)
{
	return is_word(c) || c == '+' || c == '/';
}

static bool take_function(struct text *rest, struct pair *pair)
{
	pair->shape = SHAPE_TEXT;
	pair->value = take_while(rest, is_in_function);
	(void)take_while(rest, is_in_offset);
	if (TAKE(rest, " [") && !text_skip_past(rest, "]"))
		return false;
	/* The option sym-addr. */
	if (peek(*rest, 1) == '<' && is_hex(peek(*rest, 2)) && !text_skip_past(rest, ">"))
		return false;
	return pair->value.length;
}

static bool take_by_notation(enum notation notation, struct text *rest, struct pair *pair)
{
	switch (notation) {
	case NOTATION_WORD:
		pair->shape = SHAPE_TEXT;
		return take_while(rest, is_not_blank).length;
	case NOTATION_UNSIGNED:
		pair->shape |= SHAPE_UNSIGNED;
		return peek(*rest, 0) != '-' && take_decimal(rest, pair);
	case NOTATION_SIGNED:
		return take_decimal(rest, pair);
	case NOTATION_OCTAL:
		pair->shape |= SHAPE_UNSIGNED;
		return take_in_base(rest, 8, &pair->bits);
	case NOTATION_HEX:
		return take_hex(rest, pair);
	case NOTATION_SIGNED_HEX:
		return take_result(rest, pair);
	case NOTATION_POINTER:
		return take_pointer(rest, pair);
	case NOTATION_LIST:
		return take_list(rest, pair);
	case NOTATION_DEVICE:
		return take_device(rest, pair);
	case NOTATION_STATE:
	case NOTATION_SHORT_STATE:
		return take_state(rest, notation == NOTATION_SHORT_STATE, pair);
	case NOTATION_END:
	case NOTATION_MORE:
	case NOTATION_TEXT:
	case NOTATION_NAMED:
	case NOTATION_FUNCTION:
		break;
	}
	return false;
}

bool value_take(enum notation notation, struct text *rest, struct pair *pair)
{
	bool ok;

	skip_blanks(rest);
	if (notation == NOTATION_FUNCTION)
		return take_function(rest, pair);
	pair->shape = SHAPE_NUMBER;
	pair->value.bytes = rest->bytes;
	ok = take_by_notation(notation, rest, pair);
	pair->value.length = (size_t)(rest->bytes - pair->value.bytes);
	return ok;
}

void value_read_whole(enum notation notation, struct pair *pair)
{
	struct text whole = pair->value, rest = whole;

	if (!value_take(notation, &rest, pair) || rest.length) {
		pair->value = whole;
		pair->shape = SHAPE_TEXT;
	}
}

static bool add_named(const struct symbols *symbols, struct text name, struct pair *pair)
{
	struct pair number = { .value = name };

	for (size_t i = 0; i < symbols->count; i++) {
		if (*symbols->items[i].name == peek(name, 0) &&
		    texts_equal(name, text_of(symbols->items[i].name))) {
			pair->bits |= symbols->items[i].value;
			return true;
		}
	}
	value_read_whole(peek(name, 1) == 'x' ? NOTATION_HEX : NOTATION_SIGNED, &number);
	pair->bits |= number.bits;
	return number.shape != SHAPE_TEXT;
}

void value_read_named(const struct symbols *symbols, struct pair *pair)
{
	const char *separator = symbols->separator ? symbols->separator : "";
	struct text rest = pair->value;

	pair->bits = 0;
	pair->shape = SHAPE_NUMBER;
	while (rest.length && pair->shape == SHAPE_NUMBER) {
		struct text name = rest;

		if (*separator && text_skip_past(&rest, separator))
			name.length -= rest.length + strlen(separator);
		else
			rest.length = 0;
		if (!add_named(symbols, name, pair))
			pair->shape = SHAPE_TEXT;
	}
}

static bool infer_real(struct text rest, struct pair *pair)
{
	double real = take_char(&rest, '-') ? -1 : 1, scale = 1;
	size_t count = 0;
	uint64_t all = 0;

	for (bool is_fraction = false; rest.length;) {
		char c = *take(&rest, 1).bytes;

		if (c == '.' && count && !is_fraction && rest.length) {
			is_fraction = true;
			continue;
		}
		if (!is_digit(c) || ++count > SAFE_DIGITS)
			return false;
		all = all * 10 + (uint64_t)(c - '0');
		scale *= is_fraction ? 10 : 1;
	}
	real *= (double)all / scale;
	memcpy(&pair->bits, &real, sizeof(real));
	pair->shape = SHAPE_REAL | SHAPE_NOT_HEX;
	return scale > 1;
}

/* What may follow a number: its unit in brackets. */
static bool is_unit(struct text rest)
{
	return !rest.length ||
	       (TAKE(&rest, " [") && take_while(&rest, is_word).length && IS(rest, "]"));
}

static bool infer_prefixed(struct text rest, struct pair *pair)
{
	pair->shape = SHAPE_NUMBER;
	if (!take_hex(&rest, pair))
		return false;
	/* The option `fields` adds the decimal number, with a sign even for a pointer. */
	if (!TAKE(&rest, " ("))
		return is_unit(rest);
	if (pair->shape & SHAPE_POINTER)
		return true;
	pair->shape = SHAPE_NUMBER;
	return take_decimal(&rest, pair) && IS(rest, ")");
}

static bool infer_number(struct pair *pair)
{
	struct text whole = pair->value, rest = whole, hex = whole, key = pair->key;
	bool is_padded = *whole.bytes == '0' && whole.length > 1;

	if (is_padded && whole.bytes[1] == 'x')
		return infer_prefixed(whole, pair);
	pair->shape = SHAPE_NUMBER;
	if (*whole.bytes == '(')
		return take_pointer(&rest, pair) && !rest.length;
	if (is_padded && drop_suffix(&key, LITERAL("mode")))
		return take_in_base(&rest, 8, &pair->bits) && !rest.length;
	pair->shape = whole.length > LONG_DIGITS ? SHAPE_DIGITS | SHAPE_NOT_HEX : SHAPE_DIGITS;
	pair->shape |= is_padded ? SHAPE_PADDED : 0;
	/* Pointers and masks are padded to a word. */
	if (!(is_padded && (whole.length == WORD_DIGITS || whole.length == LONG_DIGITS)) &&
	    take_decimal(&rest, pair) && is_unit(rest))
		return true;
	pair->shape = whole.length < WORD_DIGITS ? SHAPE_SHORT_HEX : SHAPE_LONG_HEX;
	return (take_hex(&hex, pair) && !hex.length) || infer_real(whole, pair);
}

/* Takes off an arrow, and a bracket that was opened before the key. */
static struct text bare(struct text value)
{
	char last;

	value = trimmed(value);
	last = peek(value, value.length - 1);
	if ((last == ']' || last == ')') &&
	    !memchr(value.bytes, last == ']' ? '[' : '(', value.length))
		value.length--;
	else if (last != '>' || !drop_suffix(&value, LITERAL(" ==>")))
		return value;
	return trimmed(value);
}

static inline bool names_task_or_file(struct text key)
{
	return drop_suffix(&key, LITERAL("comm")) || drop_suffix(&key, LITERAL("name"));
}

__attribute__((noinline)) static void infer_any(struct pair *pair)
{
	struct text *value = &pair->value;
	char first = peek(*value = bare(*value), 0);

	if (first == '"' && value->length > 1 && drop_suffix(value, LITERAL("\""))) {
		(void)take(value, 1);
		pair->shape = SHAPE_TEXT;
	} else if (first == '(' && IS(*value, "(fault)")) {
		pair->shape = SHAPE_NULL;
	} else if ((value->length && !is_hex(first) && first != '-' && first != '(') ||
		   names_task_or_file(pair->key)) {
		pair->shape = SHAPE_TEXT;
	} else if (!value->length) {
		pair->shape = SHAPE_EMPTY;
	} else if (!infer_number(pair)) {
		pair->shape = SHAPE_TEXT;
	}
}

void value_infer(struct pair *pair)
{
	struct text rest = pair->value;
	char first = peek(rest, 0);

	/* Most values are a word or a plain number. */
	if (first > '0' && first <= '9' && rest.length <= LONG_DIGITS &&
	    take_digits(&rest, &pair->bits) && !rest.length && !names_task_or_file(pair->key))
		pair->shape = SHAPE_DIGITS;
	else if (is_word(first) && !is_hex(first) && is_word(rest.bytes[rest.length - 1]))
		pair->shape = SHAPE_TEXT;
	else
		infer_any(pair);
}

uint64_t value_in_column(const struct pair *pair, unsigned shapes)
{
	const uint64_t dead = STATE_DEAD | STATE_ZOMBIE;
	struct text rest = pair->value;
	uint64_t bits = pair->bits;
	double real;

	if ((shapes & SHAPE_LONG_HEX) && (pair->shape & SHAPE_DIGITS))
		(void)take_in_base(&rest, 16, &bits);
	if ((shapes & SHAPE_REAL) && !(pair->shape & SHAPE_REAL)) {
		real = pair->shape & SHAPE_NEGATIVE ? (double)(int64_t)bits : (double)bits;
		memcpy(&bits, &real, sizeof(bits));
	}
	if ((pair->shape & SHAPE_SHORT_STATE) && !(shapes & SHAPE_NEW_STATE) && (bits & dead) &&
	    (bits & dead) != dead)
		bits ^= dead;
	return bits;
}
