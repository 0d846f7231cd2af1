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

static bool is_before_key(char c)
{
	return is_blank(c) || c == ',' || c == '[' || c == '(' || c == '{';
}

/* The next key at or after `from`, and where its value starts. f2fs puts spaces around the sign. */
static bool find_key(struct text message, size_t from, struct text *key, size_t *value_at)
{
	for (const char *sign; from < message.length &&
			       (sign = memchr(message.bytes + from, '=', message.length - from));
	     from = *value_at) {
		size_t end = (size_t)(sign - message.bytes), start;
		bool is_spaced = end && sign[-1] == ' ' && peek(message, end + 1) == ' ';

		*value_at = end + 1 + is_spaced;
		for (start = end -= is_spaced; start > from && is_word(message.bytes[start - 1]);)
			start--;
		*key = (struct text){ message.bytes + start, end - start };
		if (key->length && key->length <= LONGEST_NAME && !is_digit(*key->bytes) &&
		    (!start || is_before_key(key->bytes[-1])) && peek(message, *value_at) != '=')
			return true;
	}
	return false;
}

/* Takes off what parts it from the next key, and a bracket that was opened before its own. */
static struct text bare_value(struct text value, bool is_last)
{
	while (value.length && (is_last ? is_blank(value.bytes[value.length - 1])
					: is_before_key(value.bytes[value.length - 1])))
		value.length--;
	(void)drop_suffix(&value, LITERAL(" ==>"));
	if (!(peek(value, value.length - 1) == ']' && !memchr(value.bytes, '[', value.length)) &&
	    !(peek(value, value.length - 1) == ')' && !memchr(value.bytes, '(', value.length)))
		return trimmed(value);
	value.length--;
	return trimmed(value);
}

/* No key is inside a quoted string. */
static size_t past_quotes(struct text message, size_t at)
{
	const char *end;

	if (peek(message, at) != '"')
		return at;
	end = memchr(message.bytes + at + 1, '"', message.length - at - 1);
	return end ? (size_t)(end - message.bytes) : at;
}

void pairs_split(struct text message, struct pairs *pairs)
{
	struct text key, next = { 0 };
	size_t at, next_at = 0;

	for (bool more = find_key(message, 0, &key, &at); more; key = next, at = next_at) {
		const char *start = message.bytes + at;
		size_t length = message.length - at;

		more = find_key(message, past_quotes(message, at), &next, &next_at);
		if (more)
			length = (size_t)(next.bytes - start);
		value_infer(pairs_add_text(pairs, key,
					   bare_value((struct text){ start, length }, !more)));
	}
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

		if (!found || !matching->tries)
			return false;
		matching->tries--;
		(void)take(&rest, (size_t)(found - rest.bytes));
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
	if (piece->notation == NOTATION_ANY)
		value_infer(pair);
	else if (piece->notation == NOTATION_NAMED)
		value_read_named(piece->symbols, pair);
	return true;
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
	for (; take_text(&rest, piece->literal); piece++) {
		struct pair *pair = &matching->pairs->items[count];

		if (piece->notation == NOTATION_END || piece->notation == NOTATION_MORE) {
			matching->pairs->count = count;
			return match_end(piece, rest, matching->pairs);
		}
		if (piece->notation == NOTATION_TEXT || piece->notation == NOTATION_ANY ||
		    piece->notation == NOTATION_NAMED)
			return match_text(matching, piece, rest, count);
		if (!value_take(piece->notation, &rest, pair))
			return false;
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
