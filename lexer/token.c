/* lexer/token.c - the values of names, strings and numbers, and what is wrong with the rest. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/escape.h"
#include "lexer/lexer.h"

enum {
	NAME_BYTES = 255
};

static struct text spelling(const struct lexer *lexer)
{
	struct span span = lexer->token.span;

	return (struct text){ lexer->text.bytes + span.start, span.end - span.start };
}

static enum token_kind refuse(struct lexer *lexer, const char *message, const char *hint)
{
	diag_query(lexer->diag, lexer->token.span, "%s", message);
	if (hint)
		diag_hint(lexer->diag, "%s", hint);
	return TOKEN_ERROR;
}

static enum token_kind checked_name(struct lexer *lexer, enum token_kind kind)
{
	if (!lexer->token.text[0])
		return refuse(lexer, "a name cannot be empty", NULL);
	if (strlen(lexer->token.text) > NAME_BYTES)
		return refuse(lexer, "a name cannot be longer than 255 bytes", NULL);
	return kind;
}

enum token_kind token_plain(struct lexer *lexer, enum token_kind kind, size_t skip)
{
	struct text text = spelling(lexer);

	lexer->token.text = arena_text(lexer->arena, text.bytes + skip, text.length - skip);
	return checked_name(lexer, kind);
}

enum token_kind token_quoted(struct lexer *lexer, enum token_kind kind)
{
	struct text text = spelling(lexer);
	char *unquoted = NEW_ARRAY(lexer->arena, char, text.length), *next = unquoted;

	for (size_t i = 1; i + 1 < text.length; i++) {
		*next++ = text.bytes[i];
		i += text.bytes[i] == text.bytes[0];
	}
	lexer->token.text = unquoted;
	return kind == TOKEN_STRING ? kind : checked_name(lexer, kind);
}

enum token_kind token_unfinished(struct lexer *lexer, size_t opening, const char *what)
{
	struct span span = lexer->token.span;
	const char *rest = lexer->text.bytes + span.start;
	size_t length = lexer->text.length - span.start;

	lexer->ended_early = true;
	span.end = span.start + (uint32_t)opening;
	diag_query(lexer->diag, span, "this %s has no end", what);
	if (opening == 1 && (memmem(rest, length, "’", 3) || memmem(rest, length, "”", 3)))
		diag_hint(lexer->diag, "A curly quote follows it. Type a straight one instead.");
	return TOKEN_ERROR;
}

/* What word processors and input methods put in place of ASCII. Lone bytes are Windows-1252. */
static const struct lookalike {
	uint32_t first, last;
	const char *name, *meant;
} lookalikes[] = {
	{ 0x2018, 0x201f, "a curly quote", "a straight quote, ' or \"," },
	{ 0x91, 0x94, "a curly quote", "a straight quote, ' or \"," },
	{ 0x2032, 0x2033, "a prime", "a straight quote, ' or \"," },
	{ 0xab, 0xab, "an angle quote", "a straight quote, ' or \"," },
	{ 0xbb, 0xbb, "an angle quote", "a straight quote, ' or \"," },
	{ 0xb4, 0xb4, "an accent", "a straight quote, ' or \"," },
	{ 0x2010, 0x2015, "a typographic dash", "- (or -- for a comment)" },
	{ 0x96, 0x97, "a typographic dash", "- (or -- for a comment)" },
	{ 0x2212, 0x2212, "a typographic minus", "-" },
	{ 0xd7, 0xd7, "a multiplication sign", "*" },
	{ 0x2217, 0x2217, "a typographic asterisk", "*" },
	{ 0x2192, 0x2192, "an arrow", "->" },
	{ 0x2260, 0x2260, "a not-equal sign", "!=" },
	{ 0x2264, 0x2265, "a mathematical comparison sign", "<= or >=" },
	{ 0xff01, 0xff5e, "a full-width character", "its ASCII form" },
};

enum token_kind token_stray(struct lexer *lexer)
{
	struct span *span = &lexer->token.span;
	struct text rest = { lexer->text.bytes + span->start, lexer->text.length - span->start };
	struct buffer shown = { .arena = lexer->arena };
	uint32_t character;

	rest.length = utf8_decode(rest, &character);
	if (!rest.length) {
		rest.length = 1;
		character = (unsigned char)rest.bytes[0];
	}
	span->end = span->start + (uint32_t)rest.length;
	escape_terminal(&shown, rest);
	for (size_t i = 0; i < ARRAY_SIZE(lookalikes); i++) {
		const struct lookalike *like = &lookalikes[i];

		if (character < like->first || character > like->last)
			continue;
		diag_query(lexer->diag, *span, "%s is %s", buffer_text(&shown), like->name);
		diag_hint(lexer->diag, "Type %s instead.", like->meant);
		return TOKEN_ERROR;
	}
	diag_query(lexer->diag, *span, "unexpected character \"%s\"", buffer_text(&shown));
	if (character == '#')
		diag_hint(lexer->diag, "A comment starts with --.");
	if (character == '\033')
		diag_hint(lexer->diag, "It starts a terminal's colour code. Copy the plain text.");
	return TOKEN_ERROR;
}

static enum token_kind too_large(struct lexer *lexer)
{
	return refuse(lexer, "this number does not fit 64 bits", NULL);
}

static enum token_kind malformed(struct lexer *lexer)
{
	return refuse(
		lexer, "malformed number",
		"Numbers look like 10, 0x1f, 1e6 or 1.5; the units are ns, us, ms, s, m and h.");
}

static enum token_kind integer(struct lexer *lexer, uint64_t bits)
{
	lexer->token.number = value_integer(bits > INT64_MAX ? TYPE_UNSIGNED : TYPE_SIGNED, bits);
	return TOKEN_NUMBER;
}

static bool push_digit(uint64_t *number, unsigned base, unsigned digit)
{
	return !__builtin_mul_overflow(*number, base, number) &&
	       !__builtin_add_overflow(*number, digit, number);
}

static enum token_kind in_base(struct lexer *lexer, const char *digits, unsigned base)
{
	static const char alphabet[] = "0123456789abcdef";
	uint64_t number = 0;

	if (!*digits)
		return malformed(lexer);
	for (; *digits; digits++) {
		const char *digit = memchr(alphabet, tolower((unsigned char)*digits), base);

		if (!digit)
			return malformed(lexer);
		if (!push_digit(&number, base, (unsigned)(digit - alphabet)))
			return too_large(lexer);
	}
	return integer(lexer, number);
}

/* The number is `digits` times ten to the `exponent`. */
struct decimal {
	char *digits;
	long exponent;
	bool has_point, has_negative_exponent; /* as written */
	const char *unit;
};

static struct decimal split_decimal(struct arena *arena, const char *text)
{
	struct decimal decimal = { .digits = NEW_ARRAY(arena, char, strlen(text) + 1) };
	const long far = 10000000; /* beyond what the digits of any statement can make up for */
	size_t count = 0;

	for (; isdigit((unsigned char)*text) || *text == '.'; text++) {
		if (*text == '.') {
			decimal.has_point = true;
			continue;
		}
		decimal.digits[count++] = *text;
		decimal.exponent -= decimal.has_point;
	}
	decimal.unit = text;
	if (*text == 'e' || *text == 'E') {
		char *end;
		long exponent = strtol(text + 1, &end, 10);

		if (end > text + 1) {
			decimal.unit = end;
			decimal.has_negative_exponent = exponent < 0;
			decimal.exponent += exponent > far    ? far
					    : exponent < -far ? -far
							      : exponent;
		}
	}
	for (; count && decimal.digits[count - 1] == '0'; decimal.exponent++)
		decimal.digits[--count] = '\0';
	if (!count)
		decimal.exponent = 0;
	return decimal;
}

static enum token_kind real(struct lexer *lexer, const struct decimal *decimal)
{
	/* Spelt with no point, which strtod() would take from the locale. */
	double number = strtod(
		arena_printf(lexer->arena, "0%se%ld", decimal->digits, decimal->exponent), NULL);

	if (isinf(number))
		return too_large(lexer);
	lexer->token.number = (struct value){ .type = TYPE_REAL, .real = number };
	return TOKEN_NUMBER;
}

static enum token_kind whole(struct lexer *lexer, const struct decimal *decimal, unsigned factor)
{
	uint64_t number = 0;

	if (decimal->exponent < 0)
		return refuse(lexer, "a duration is a whole number of nanoseconds", NULL);
	for (const char *digit = decimal->digits; *digit; digit++)
		if (!push_digit(&number, 10, (unsigned)(*digit - '0')))
			return too_large(lexer);
	for (long i = 0; number && i < decimal->exponent; i++)
		if (!push_digit(&number, 10, 0))
			return too_large(lexer);
	return push_digit(&number, factor, 0) ? integer(lexer, number) : too_large(lexer);
}

enum token_kind token_number(struct lexer *lexer)
{
	static const struct {
		const char *name;
		unsigned factor, exponent;
	} units[] = {
		{ "ns", 1, 0 }, { "us", 1, 3 }, { "\xc2\xb5s", 1, 3 }, { "\xce\xbcs", 1, 3 },
		{ "ms", 1, 6 }, { "s", 1, 9 },	{ "m", 6, 10 },	       { "h", 36, 11 },
	};
	struct text spelt = spelling(lexer);
	const char *text = arena_text(lexer->arena, spelt.bytes, spelt.length);
	struct decimal decimal;

	lexer->token.text = text;
	if (!strncasecmp(text, "0x", 2))
		return in_base(lexer, text + 2, 16);
	if (lexer->dialect == DIALECT_SQLHIST)
		return in_base(lexer, text, text[0] == '0' ? 8 : 10);
	decimal = split_decimal(lexer->arena, text);
	if (!*decimal.unit)
		return decimal.has_point || decimal.has_negative_exponent
			       ? real(lexer, &decimal)
			       : whole(lexer, &decimal, 1);
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		/* 1M is more likely meant as a million than as a minute. */
		if (strcasecmp(decimal.unit, units[i].name) != 0 || !strcmp(decimal.unit, "M"))
			continue;
		decimal.exponent += units[i].exponent;
		lexer->token.has_unit = true;
		return whole(lexer, &decimal, units[i].factor);
	}
	return malformed(lexer);
}
