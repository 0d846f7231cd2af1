/*
 * codegen/lower/text.c - SQL's patterns in the kernel's glob language.
 *
 *     SELECT count(*) FROM sched_switch WHERE next_comm LIKE '%sh'
 *     sched_switch  hist:keys=common_cpu if next_comm ~ "*\sh"
 *
 * The backslash does not change what the pattern means. Without it the kernel would take a shortcut
 * that looks for "sh" at the end of the 16-byte array, and not at the end of the name.
 */
#include <ctype.h>
#include <string.h>

#include "codegen/emit/trigger.h"
#include "codegen/lower/lower.h"

struct pattern {
	struct buffer glob;
	size_t wildcards;
	bool escapes;
	bool has_any_byte, ends_in_star;
};

static void add_literal(struct pattern *pattern, char byte)
{
	/* At the start, `!` would negate the pattern and a digit would turn its wildcards off. */
	if (strchr("*?[\\", byte) ||
	    (!pattern->glob.length && (byte == '!' || isdigit((unsigned char)byte)))) {
		buffer_putc(&pattern->glob, '\\');
		pattern->escapes = true;
	}
	buffer_putc(&pattern->glob, byte);
}

/*
 * The length of the class at the start of `text`, or 0 unless it is plain letters, digits and
 * ranges of them. Some kernels let a negated class match the end of the text.
 */
static size_t plain_class(struct text text)
{
	for (size_t i = 1; i < text.length; i++) {
		const char *at = text.bytes + i;

		if (*at == ']')
			return i > 1 ? i + 1 : 0;
		if (!isalnum((unsigned char)*at) && !strchr("_./*?", *at))
			return 0;
		if (i + 2 < text.length && at[1] == '-') {
			if (!isalnum((unsigned char)at[2]) || at[2] < *at)
				return 0;
			i += 2;
		}
	}
	return 0;
}

static bool translate(struct pattern *pattern, enum op op, struct text text)
{
	const char *wildcards = op == OP_LIKE ? "%_" : "*?";

	for (size_t i = 0; i < text.length; i++) {
		char byte = text.bytes[i];

		pattern->ends_in_star = op != OP_EQUAL && byte == wildcards[0];
		if (op == OP_GLOB && byte == '[') {
			size_t length =
				plain_class((struct text){ text.bytes + i, text.length - i });

			if (!length)
				return false;
			buffer_add(&pattern->glob, text.bytes + i, length);
			pattern->wildcards++;
			pattern->escapes = true;
			i += length - 1;
		} else if (op != OP_EQUAL && strchr(wildcards, byte)) {
			buffer_putc(&pattern->glob, byte == wildcards[0] ? '*' : '?');
			pattern->wildcards++;
			pattern->escapes |= byte == wildcards[1];
			pattern->has_any_byte |= byte == wildcards[1];
		} else {
			add_literal(pattern, byte);
		}
	}
	return true;
}

/*
 * The kernel has shortcuts for patterns with nothing but stars, and the one for a suffix looks
 * at the end of a char array, not of its text. A backslash keeps it to the full matcher.
 */
static const char *without_shortcut(struct arena *arena, struct pattern *pattern)
{
	const char *glob = buffer_text(&pattern->glob);
	size_t stars = strspn(glob, "*");

	if (pattern->escapes || !stars)
		return glob;
	return arena_printf(arena, "*\\%s", glob + stars);
}

bool glob_is_plain(const char *glob)
{
	const char *text = glob + (*glob == '*');

	return !strcmp(text + strcspn(text, "*?[\\"), "*");
}

static const struct kpred *matches(struct lowering *lowering, const struct expr *where,
				   const struct kexpr *kexpr, const char *glob)
{
	if (strlen(glob) >= TEXT_KEY_BYTES)
		refuse(lowering, where->span, "the pattern is too long for a filter");
	return kpred_text(lowering->arena, KPRED_MATCHES, kexpr, glob);
}

/* A filter sees a marker as it was written, and the column is that without a final newline. */
static const struct kpred *marker_matches(struct lowering *lowering, const struct expr *where,
					  const struct kexpr *kexpr, struct pattern *pattern)
{
	struct arena *arena = lowering->arena;
	const char *glob = buffer_text(&pattern->glob);
	const struct kpred *bare;

	if (!glob_is_plain(glob))
		glob = without_shortcut(arena, pattern);
	bare = matches(lowering, where, kexpr, glob);
	if (pattern->has_any_byte)
		bare = kpred_and(arena, bare,
				 kpred_not(arena, matches(lowering, where, kexpr, "*\\\n")));
	else if (pattern->ends_in_star)
		return bare;
	return kpred_or(arena, bare,
			matches(lowering, where, kexpr, arena_printf(arena, "%s\n", glob)));
}

const struct kpred *lower_text_kpred(struct lowering *lowering, const struct expr *where,
				     enum op op, const struct kexpr *kexpr, struct text text)
{
	struct arena *arena = lowering->arena;
	struct pattern pattern = { .glob = { .arena = arena } };
	const struct field *field = kexpr->leaf->field;
	bool is_marker = field && field->layout == LAYOUT_TRAILING_TEXT;
	const struct kpred *same;

	if (!filter_can_quote(text) || !translate(&pattern, op, text)) {
		refuse(lowering, where->span,
		       "the kernel's filters cannot spell this text or pattern");
		return &kpred_false;
	}
	if (pattern.wildcards && strspn(buffer_text(&pattern.glob), "*") == pattern.glob.length)
		return &kpred_true;
	if (is_marker && lowering->trusts_newline) {
		buffer_putc(&pattern.glob, '?');
		return matches(lowering, where, kexpr, buffer_text(&pattern.glob));
	}
	if (pattern.wildcards)
		return is_marker
			       ? marker_matches(lowering, where, kexpr, &pattern)
			       : matches(lowering, where, kexpr, without_shortcut(arena, &pattern));
	same = kpred_text(arena, KPRED_EQUALS, kexpr, arena_text(arena, text.bytes, text.length));
	if (!is_marker)
		return same;
	return kpred_or(
		arena, same,
		kpred_text(arena, KPRED_EQUALS, kexpr, arena_printf(arena, "%s\n", same->text)));
}
