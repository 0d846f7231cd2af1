/* planner/functions/text/making.c - the functions that make new text from old. */
#include <string.h>

#include "planner/functions/text/text.h"

bool call_has_room(const struct call *call, uint64_t bytes)
{
	if (call->text->length <= call->most_bytes &&
	    bytes <= call->most_bytes - call->text->length)
		return true;
	return diag_system(call->diag, "%s would make a text of more than %zu MiB",
			   call->function->infix ? call->function->infix : call->function->usage,
			   call->most_bytes >> 20);
}

void call_add(const struct call *call, struct text text)
{
	if (call_has_room(call, text.length))
		buffer_add(call->text, text.bytes, text.length);
}

/* Of ASCII alone, as in SQLite, so that the locale has no say. */
static struct value change_case(const struct call *call)
{
	char first = call->expr->op == OP_LOWER ? 'A' : 'a';
	struct buffer *out = call->text;

	call_add(call, call->args->text);
	for (size_t i = 0; i < out->length; i++)
		if (out->bytes[i] >= first && out->bytes[i] <= first + ('z' - 'a'))
			out->bytes[i] ^= 'a' ^ 'A';
	return call_text(call);
}

const struct function function_lower = {
	.name = "lower",
	.synonyms = { "lcase" },
	.usage = "lower(text)",
	.help = "text with its ASCII letters in lower case",
	.least_args = 1,
	.most_args = 1,
	.takes = { TAKES_TEXT },
	.returns = RETURNS_TEXT,
	.op = OP_LOWER,
	.evaluate = change_case,
	.never_adds_null = true,
	.makes_text = true,
	.folds_text = true,
};

const struct function function_upper = {
	.name = "upper",
	.synonyms = { "ucase" },
	.usage = "upper(text)",
	.help = "text with its ASCII letters in upper case",
	.least_args = 1,
	.most_args = 1,
	.takes = { TAKES_TEXT },
	.returns = RETURNS_TEXT,
	.op = OP_UPPER,
	.evaluate = change_case,
	.never_adds_null = true,
	.makes_text = true,
	.folds_text = true,
};

static struct value replace(const struct call *call)
{
	struct text rest = call->args[0].text, old = call->args[1].text;
	const char *found;

	if (call->args[0].type == TYPE_NULL || call->args[1].type == TYPE_NULL)
		return VALUE_NULL;
	/* SQLite does not look at the third argument here, even if it is NULL. */
	if (!old.length)
		return text_part_value(rest, 0, rest.length);
	if (call->args[2].type == TYPE_NULL)
		return VALUE_NULL;
	while (rest.length && (found = memmem(rest.bytes, rest.length, old.bytes, old.length))) {
		size_t at = (size_t)(found - rest.bytes);

		call_add(call, text_part(rest, 0, at));
		call_add(call, call->args[2].text);
		rest = text_part(rest, at + old.length, rest.length);
	}
	call_add(call, rest);
	return call_text(call);
}

const struct function function_replace = {
	.name = "replace",
	.usage = "replace(text, old, new)",
	.help = "text with new in the place of each old",
	.least_args = 3,
	.most_args = 3,
	.takes = { TAKES_TEXT },
	.returns = RETURNS_TEXT,
	.op = OP_REPLACE,
	.evaluate = replace,
	.sees_null = true,
	.never_adds_null = true,
	.makes_text = true,
	.folds_text = true,
};

static struct value concat(const struct call *call)
{
	for (size_t i = 0; i < call->expr->args.count && call_has_room(call, 0); i++)
		scalar_add_text(call->text, &call->args[i]);
	return call_has_room(call, 0) ? call_text(call) : VALUE_NULL;
}

const struct function function_concat = {
	.name = "concat",
	.usage = "concat(x, ...)",
	.help = "the arguments that are not NULL, as one text",
	.least_args = 1,
	.most_args = SIZE_MAX,
	.takes = { TAKES_ANY },
	.returns = RETURNS_TEXT,
	.op = OP_CONCAT,
	.evaluate = concat,
	.sees_null = true,
	.never_adds_null = true,
	.makes_text = true,
	.folds_text = true,
};

/* Unlike concat(), it is NULL if an operand is. */
const struct function function_concatenate = {
	.name = "concatenate",
	.least_args = 2,
	.most_args = SIZE_MAX,
	.takes = { TAKES_ANY },
	.returns = RETURNS_TEXT,
	.op = OP_CONCATENATE,
	.infix = "||",
	.evaluate = concat,
	.never_adds_null = true,
	.makes_text = true,
	.folds_text = true,
	.refusal = "triggers cannot put texts together",
};
