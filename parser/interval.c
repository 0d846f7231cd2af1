/* parser/interval.c - INTERVAL '1 min 30 s', which is another way to write a duration. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "parser/parser.h"

static const struct unit {
	const char *name, *suffix; /* the suffix is that of a literal such as 10ms */
	unsigned factor;
} units[] = {
	{ "ns", "ns", 1 }, { "nanosecond", "ns", 1 },  { "nsec", "ns", 1 },
	{ "us", "us", 1 }, { "microsecond", "us", 1 }, { "usec", "us", 1 },
	{ "ms", "ms", 1 }, { "millisecond", "ms", 1 }, { "msec", "ms", 1 },
	{ "s", "s", 1 },   { "second", "s", 1 },       { "sec", "s", 1 },
	{ "m", "m", 1 },   { "minute", "m", 1 },       { "min", "m", 1 },
	{ "h", "h", 1 },   { "hour", "h", 1 },	       { "hr", "h", 1 },
	{ "d", "h", 24 },  { "day", "h", 24 },
};

static const struct unit *unit_named(const char *word, size_t length)
{
	bool is_plural = length > 3 && tolower((unsigned char)word[length - 1]) == 's';

	length -= is_plural;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		if (strlen(units[i].name) == length && !strncasecmp(units[i].name, word, length))
			return &units[i];
	return NULL;
}

bool is_interval_unit(const char *word)
{
	return unit_named(word, strlen(word)) != NULL;
}

/* Adds the number and the unit at `*text` to `total`, and moves past them. */
static bool add_part(struct arena *arena, const char **text, uint64_t *total)
{
	const char *number = *text;
	size_t digits = strspn(number, "0123456789.");
	const char *word = number + digits + strspn(number + digits, " ");
	size_t letters = strcspn(word, "0123456789. ");
	const struct unit *unit = unit_named(word, letters);
	struct diag diag = { 0 };
	struct lexer lexer = { .arena = arena, .diag = &diag };
	struct token token;
	uint64_t part;

	if (!digits || !unit)
		return false;
	*text = word + letters + strspn(word + letters, " ");
	lexer.text = text_of(arena_printf(arena, "%.*s%s", (int)digits, number, unit->suffix));
	lexer_start(&lexer);
	token = lexer_next(&lexer);
	return token.has_unit && token.kind == TOKEN_NUMBER &&
	       !__builtin_mul_overflow(token.number.bits, unit->factor, &part) &&
	       !__builtin_add_overflow(*total, part, total) && *total <= INT64_MAX;
}

struct syntax *syntax_interval(struct parser *parser, struct span span, const char *text)
{
	size_t parts = 0;
	uint64_t total = 0;
	struct syntax *node;

	text += strspn(text, " ");
	do {
		if (++parts > ARRAY_SIZE(units) || !add_part(parser->arena, &text, &total)) {
			diag_query(parser->diag, span, "malformed interval");
			diag_hint(parser->diag, "Write INTERVAL '10 ms' or INTERVAL '1 minute 30 "
						"seconds'. The units go "
						"from nanoseconds to days.");
			break;
		}
	} while (*text);
	node = syntax_literal(parser, span, value_integer(TYPE_SIGNED, total));
	node->name = arena_printf(parser->arena, "%" PRIu64 "ns", total);
	node->has_unit = true;
	return node;
}
