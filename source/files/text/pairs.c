/* source/files/text/pairs.c - splits a message by a template, or else wherever it has key=value. */
#include "source/files/text/pairs.h"

#include <string.h>

struct matching {
	struct pairs *pairs;
	size_t tries; /* that are left: a text can hold the literal that follows it, many times */
};

struct pair *pairs_add_text(struct pairs *pairs, struct text key, struct text value)
{
	struct pair *pair;

	pairs->count += pairs->count < ARRAY_SIZE(pairs->items);
	pair = &pairs->items[pairs->count - 1];
	*pair = (struct pair){ key, value, value.bytes ? SHAPE_TEXT : SHAPE_TEXT | SHAPE_NULL, 0 };
	return pair;
}

void pairs_add_number(struct pairs *pairs, struct text key, uint64_t bits, unsigned shape)
{
	struct pair *pair = pairs_add_text(pairs, key, LITERAL(""));

	pair->shape = SHAPE_NUMBER | shape;
	pair->bits = bits;
}

/* The next key in `rest`, which then starts at its value. f2fs puts spaces around the sign. */
static inline bool take_key(const char *first, struct text *rest, struct text *key, bool *is_plain)
{
	for (const char *sign; (sign = memchr(rest->bytes, '=', rest->length));) {
		const char *from = rest->bytes, *start, *end = sign;

		(void)take(rest, (size_t)(sign - from) + 1);
		if (sign > from && sign[-1] == ' ' && take_char(rest, ' ')) {
			end--;
			*is_plain = false;
		}
		for (start = end; start > from && is_word(start[-1]);)
			start--;
		*key = (struct text){ start, (size_t)(end - start) };
		if (key->length - 1 < LONGEST_NAME && !is_digit(*start) &&
		    (start == first || is_before_key(start[-1])) && peek(*rest, 0) != '=')
			return true;
		*is_plain = false;
	}
	return false;
}

/* No key is inside a quoted string. */
static inline void skip_quoted(struct text *rest, bool *is_plain)
{
	const char *end = take_char(rest, '"') ? memchr(rest->bytes, '"', rest->length) : NULL;

	if (end) {
		(void)take(rest, (size_t)(end - rest->bytes));
		*is_plain = false;
	}
}

void pairs_split(struct text rest, struct pairs *pairs)
{
	const char *first = rest.bytes;
	struct text key, next = { 0 };
	bool is_plain = true;

	for (bool more = take_key(first, &rest, &key, &is_plain); more; key = next) {
		struct text value = rest;

		skip_quoted(&rest, &is_plain);
		more = take_key(first, &rest, &next, &is_plain);
		if (more)
			value = pairs_value_before(value.bytes, next.bytes);
		pairs_add_text(pairs, key, value)->shape = SHAPE_UNREAD;
	}
	pairs->is_plain = is_plain;
}

static bool match_from(struct matching *matching, const struct piece *piece, struct text rest,
		       size_t count);

static bool match_text(struct matching *matching, const struct piece *piece, struct text rest,
		       size_t count)
{
	struct pair *pair = &matching->pairs->items[count];
	struct text literal = piece[1].literal, value = { rest.bytes, 0 };

	if (!literal.length)
		(void)take(&rest, rest.length);
	for (;; (void)take(&rest, 1)) {
		const char *found = literal.length ? memchr(rest.bytes, *literal.bytes, rest.length)
						   : rest.bytes;

		if (!matching->tries)
			return false;
		matching->tries--;
		(void)take(&rest, found ? (size_t)(found - rest.bytes) : rest.length);
		if (match_from(matching, piece + 1, rest, count + (piece->key.length > 0)))
			break;
		if (!rest.length)
			return false;
	}
	if (!piece->key.length)
		return true;
	value.length = (size_t)(rest.bytes - value.bytes);
	*pair = (struct pair){ piece->key, piece->is_padded ? trimmed(value) : value, SHAPE_TEXT,
			       0 };
	if (piece->notation == NOTATION_NAMED)
		value_read_named(piece->symbols, pair);
	return true;
}

/* A message has lost the blanks at its end, which come before a last value that is empty. */
static inline bool take_last(struct text *rest, struct text literal)
{
	return take_text(&literal, *rest) && !trimmed(literal).length && take_text(rest, *rest);
}

static bool match_end(const struct piece *piece, struct text rest, struct pairs *pairs)
{
	struct text key = rest;

	if (!trimmed(rest).length)
		return true;
	if (piece->notation != NOTATION_MORE || !skip_blanks(&key) ||
	    !take_while(&key, is_word).length || !take_char(&key, '='))
		return false;
	pairs_split(rest, pairs);
	return true;
}

static bool match_from(struct matching *matching, const struct piece *piece, struct text rest,
		       size_t count)
{
	for (; take_text(&rest, piece->literal) || take_last(&rest, piece->literal); piece++) {
		struct pair *pair = &matching->pairs->items[count];
		struct text after = rest;
		size_t digits;

		if (piece->notation == NOTATION_END || piece->notation == NOTATION_MORE) {
			matching->pairs->count = count;
			return match_end(piece, rest, matching->pairs);
		}
		if (piece->notation == NOTATION_TEXT || piece->notation == NOTATION_NAMED)
			return match_text(matching, piece, rest, count);
		/* Most values are these, and `rest` can stay in registers for them. */
		digits = piece->notation == NOTATION_SIGNED ? take_digits(&after, &pair->bits) : 0;
		if (digits && digits < SAFE_DIGITS) {
			pair->value = take(&rest, digits);
			pair->shape = SHAPE_NUMBER;
		} else {
			struct text other = rest;

			if (!value_take(piece->notation, &other, pair))
				return false;
			rest = other;
		}
		while (piece->is_padded && peek(rest, 0) == ' ' &&
		       (peek(rest, 1) == ' ' || peek(piece[1].literal, 0) != ' '))
			(void)take(&rest, 1);
		pair->key = piece->key;
		count += piece->key.length > 0;
	}
	return false;
}

bool pairs_match(const struct piece *template, struct text message, struct pairs *pairs)
{
	struct matching matching = { pairs, 64 + message.length };

	return match_from(&matching, template, message, 0);
}

const struct piece *template_compile(struct arena *arena, const char *text)
{
	LIST(struct piece) pieces = { 0 };
	struct text rest = text_of(text);
	struct piece piece;

	do {
		piece = (struct piece){ .literal = take(&rest, strcspn(rest.bytes, "{")) };
		if (take_char(&rest, '{')) {
			piece.key = take_while(&rest, is_word);
			piece.notation = take_char(&rest, ':')
						 ? (enum notation)take(&rest, 1).bytes[0]
						 : NOTATION_TEXT;
			(void)take(&rest, 1);
		}
		LIST_PUSH(arena, pieces, piece);
	} while (piece.notation != NOTATION_END && piece.notation != NOTATION_MORE);
	return pieces.items;
}
