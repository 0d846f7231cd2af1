/* planner/functions/text/parts.c - the functions that measure text, search it, or give a part. */
#include <string.h>

#include "planner/functions/text/text.h"

/* The place of `sought`, which is not empty, at or after `at`; or the end. */
static size_t find(struct text text, size_t at, struct text sought)
{
	const char *found = at < text.length ? memmem(text.bytes + at, text.length - at,
						      sought.bytes, sought.length)
					     : NULL;

	return found ? (size_t)(found - text.bytes) : text.length;
}

static struct value length(const struct call *call)
{
	return value_integer(TYPE_SIGNED, characters_count(call->args->text));
}

const struct function function_length = {
	.name = "length",
	.synonyms = { "char_length", "character_length", "len" },
	.usage = "length(text)",
	.help = "the number of characters",
	.least_args = 1,
	.most_args = 1,
	.takes = { TAKES_TEXT },
	.returns = RETURNS_SIGNED,
	.op = OP_LENGTH,
	.evaluate = length,
	.never_adds_null = true,
};

static bool continues(char byte)
{
	return ((unsigned char)byte & 0xc0) == 0x80;
}

/* As in SQLite, each byte but a continuation byte starts a character here. */
static struct value instr(const struct call *call)
{
	struct text text = call->args[0].text, sought = call->args[1].text;
	uint64_t position = 1;
	size_t at;

	if (!sought.length)
		return value_integer(TYPE_SIGNED, 1);
	at = find(text, 0, sought);
	if (at == text.length || (at && continues(sought.bytes[0])))
		return value_integer(TYPE_SIGNED, 0);
	for (size_t i = 1; i <= at; i++)
		position += !continues(text.bytes[i]);
	return value_integer(TYPE_SIGNED, position);
}

const struct function function_instr = {
	.name = "instr",
	.synonyms = { "strpos" },
	.usage = "instr(text, sought)",
	.help = "the position of the first sought, from 1; 0 if there is none",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_TEXT },
	.returns = RETURNS_SIGNED,
	.op = OP_INSTR,
	.evaluate = instr,
	.never_adds_null = true,
};

/* Position 0 is just before the text. A negative length reaches back from the start. */
static struct value substr(const struct call *call)
{
	struct text text = call->args[0].text;
	int64_t first = text_position(&call->args[1]), end = INT64_MAX;
	size_t start;

	first += first < 0 ? (int64_t)characters_count(text) : -1;
	if (call->expr->args.count > 2) {
		int64_t other = first + text_position(&call->args[2]);

		end = other > first ? other : first;
		first = other > first ? first : other;
	}
	first = first < 0 ? 0 : first;
	start = characters_skip(text, 0, (uint64_t)first);
	return text_part_value(
		text, start,
		characters_skip(text, start, end > first ? (uint64_t)(end - first) : 0));
}

const struct function function_substr = {
	.name = "substr",
	.synonyms = { "substring" },
	.usage = "substr(text, start [, length])",
	.help = "characters from start, which counts from 1, or from the end if it is negative",
	.least_args = 2,
	.most_args = 3,
	.takes = { TAKES_TEXT, TAKES_INTEGER },
	.returns = RETURNS_TEXT,
	.op = OP_SUBSTR,
	.evaluate = substr,
	.never_adds_null = true,
};

/* The length of the first character of `set` that `text` starts or ends with, or 0. */
static size_t trimmed_bytes(struct text text, struct text set, bool at_end)
{
	for (size_t at = 0, end; at < set.length; at = end) {
		size_t size;

		end = character_end(set, at);
		size = end - at;
		if (size <= text.length &&
		    !memcmp(text.bytes + (at_end ? text.length - size : 0), set.bytes + at, size))
			return size;
	}
	return 0;
}

static struct value trim(const struct call *call)
{
	struct text set = call->expr->args.count > 1 ? call->args[1].text : text_of(" ");
	struct text text = call->args[0].text;
	size_t size;

	while (call->expr->op != OP_RTRIM && (size = trimmed_bytes(text, set, false)))
		text = text_part(text, size, text.length);
	while (call->expr->op != OP_LTRIM && (size = trimmed_bytes(text, set, true)))
		text.length -= size;
	return text_part_value(text, 0, text.length);
}

const struct function function_trim = {
	.name = "trim",
	.synonyms = { "btrim" },
	.usage = "trim(text [, characters])",
	.help = "text without spaces, or those characters, at either end",
	.least_args = 1,
	.most_args = 2,
	.takes = { TAKES_TEXT },
	.returns = RETURNS_TEXT,
	.op = OP_TRIM,
	.evaluate = trim,
	.makes_text = true,
	.folds_text = true,
	.never_adds_null = true,
};

const struct function function_ltrim = {
	.name = "ltrim",
	.usage = "ltrim(text [, characters])",
	.help = "trim(), at the start only",
	.least_args = 1,
	.most_args = 2,
	.takes = { TAKES_TEXT },
	.returns = RETURNS_TEXT,
	.op = OP_LTRIM,
	.evaluate = trim,
	.makes_text = true,
	.folds_text = true,
	.never_adds_null = true,
};

const struct function function_rtrim = {
	.name = "rtrim",
	.usage = "rtrim(text [, characters])",
	.help = "trim(), at the end only",
	.least_args = 1,
	.most_args = 2,
	.takes = { TAKES_TEXT },
	.returns = RETURNS_TEXT,
	.op = OP_RTRIM,
	.evaluate = trim,
	.makes_text = true,
	.folds_text = true,
	.never_adds_null = true,
};

static struct value split_part(const struct call *call)
{
	struct text text = call->args[0].text, separator = call->args[1].text;
	int64_t number = text_position(&call->args[2]);
	size_t at = 0;

	if (!separator.length)
		return text_part_value(text, 0, number == 1 || number == -1 ? text.length : 0);
	if (number < 0) {
		for (; (at = find(text, at, separator)) < text.length; at += separator.length)
			number++;
		number += 2;
	}
	for (at = 0; number > 1 && at < text.length; number--)
		at = find(text, at, separator) + separator.length;
	return text_part_value(text, at, number == 1 ? find(text, at, separator) : 0);
}

const struct function function_split_part = {
	.name = "split_part",
	.usage = "split_part(text, separator, n)",
	.help = "part n, from 1, or from the end if n is negative; '' if there is none",
	.least_args = 3,
	.most_args = 3,
	.takes = { TAKES_TEXT, TAKES_TEXT, TAKES_INTEGER },
	.returns = RETURNS_TEXT,
	.op = OP_SPLIT_PART,
	.evaluate = split_part,
	.never_adds_null = true,
};

static struct value frame(const struct call *call)
{
	struct text stack = call->args[0].text, newline = text_of("\n"), cut = text_of("...");
	uint64_t depth = call->args[1].bits;

	for (size_t at = 0, end; at < stack.length; at = end + 1, depth--) {
		end = find(stack, at, newline);
		/* What lies past a cut is unknown, which is not the same as absent. */
		if (!depth ||
		    (end - at == cut.length && !memcmp(stack.bytes + at, cut.bytes, end - at)))
			return text_part_value(stack, at, end);
	}
	return VALUE_NULL;
}

/* stack[n], where 0 is the innermost. */
const struct function function_frame = {
	.name = "frame",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_TEXT, TAKES_INTEGER },
	.returns = RETURNS_TEXT,
	.op = OP_FRAME,
	.evaluate = frame,
	.refusal = "triggers cannot take a stack apart",
};
