/* planner/functions/pattern.c - LIKE and GLOB. Neither has an escape. */
#include "planner/scalar.h"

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

size_t scalar_shortest_match(enum op op, struct text pattern)
{
	element_matcher *element = op == OP_LIKE ? like_element : glob_element;
	size_t elements = 0;

	for (size_t at = 0; at < pattern.length;) {
		elements += pattern.bytes[at] != (op == OP_LIKE ? '%' : '*');
		(void)element(pattern, &at, 0);
	}
	return elements;
}

static struct value like(const struct call *call)
{
	return scalar_truth(scalar_like(call->args[0].text, call->args[1].text));
}

/* % is any text, and _ one byte. */
const struct function function_like = {
	.name = "like",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_TEXT },
	.op = OP_LIKE,
	.infix = "LIKE",
	.evaluate = like,
	.never_adds_null = true,
	.lowering = LOWER_CONDITION,
};

static struct value glob(const struct call *call)
{
	return scalar_truth(scalar_glob(call->args[0].text, call->args[1].text));
}

/* * is any text, ? one byte, and [a-z], [^a] and [!a] are classes. */
const struct function function_glob = {
	.name = "glob",
	.least_args = 2,
	.most_args = 2,
	.takes = { TAKES_TEXT },
	.op = OP_GLOB,
	.infix = "GLOB",
	.evaluate = glob,
	.never_adds_null = true,
	.lowering = LOWER_CONDITION,
};
