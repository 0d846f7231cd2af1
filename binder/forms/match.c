/* binder/forms/match.c - LIKE, ILIKE, GLOB and REGEXP. */
#include <string.h>

#include "binder/calls.h"
#include "binder/forms/forms.h"

enum {
	NO_ESCAPE = -1,
	CASE_BIT = 'a' - 'A',
};

static const struct bound_expr *matched_text(struct binder *b, const struct bound_expr *x)
{
	enum type type = x->expr.type;

	if (type != TYPE_TEXT && type != TYPE_STACK && type != TYPE_NULL)
		bind_fail(b, x->expr.span,
			  x->expr.kind == KIND_SYSCALL ? "syscall_name(x) gives the name."
						       : "CAST(x AS text) makes text.",
			  "matching a pattern needs text, and this is %s", type_phrase(type));
	return x;
}

/* A match takes the text's length times the pattern's. Only a literal can be long without bound. */
static void limit_pattern(struct binder *b, const struct bound_expr *pattern, struct span span)
{
	if (pattern->expr.type != TYPE_TEXT)
		return;
	bind_spend(b, span, 1);
	if (pattern->expr.op == OP_CONSTANT &&
	    pattern->expr.constant.text.length > MOST_PATTERN_BYTES)
		bind_fail(b, span, NULL, "a pattern cannot be longer than %d KiB",
			  MOST_PATTERN_BYTES >> 10);
	for (size_t i = 0; i < pattern->expr.args.count; i++)
		limit_pattern(b, bound_arg(pattern, i), span);
}

static bool is_string(const struct bound_expr *x)
{
	return x->expr.op == OP_CONSTANT && x->expr.constant.type == TYPE_TEXT;
}

static int escape_of(struct binder *b, struct selection *s, const struct syntax *node,
		     const struct bound_expr *pattern)
{
	const struct bound_expr *escape;

	if (node->args.count < 3)
		return NO_ESCAPE;
	escape = bind_expr(b, s, node->args.items[2]);
	if (!is_string(escape) || escape->expr.constant.text.length != 1)
		bind_fail(b, escape->expr.span, NULL, "ESCAPE takes a string of one byte");
	if (pattern->expr.op != OP_CONSTANT)
		bind_fail(b, pattern->expr.span, NULL, "with ESCAPE, the pattern must be a string");
	return (unsigned char)escape->expr.constant.text.bytes[0];
}

/* A glob can say both an escape and either case, and triggers can test it. */
static const struct bound_expr *as_glob(struct binder *b, const struct bound_expr *pattern,
					int escape, bool any_case)
{
	struct text like = pattern->expr.constant.text;
	struct buffer glob = { .arena = b->arena };

	for (size_t i = 0; i < like.length; i++) {
		bool is_escaped = (unsigned char)like.bytes[i] == escape;
		int byte, small;

		if (is_escaped && ++i == like.length)
			bind_fail(b, pattern->expr.span, NULL, "this pattern ends with its escape");
		byte = (unsigned char)like.bytes[i];
		small = byte | CASE_BIT;
		if (!is_escaped && (byte == '%' || byte == '_'))
			buffer_putc(&glob, byte == '%' ? '*' : '?');
		else if (any_case && small >= 'a' && small <= 'z')
			buffer_printf(&glob, "[%c%c]", small, small - CASE_BIT);
		else if (byte == '*' || byte == '?' || byte == '[')
			buffer_printf(&glob, "[%c]", byte);
		else
			buffer_putc(&glob, like.bytes[i]);
	}
	return bound_literal(b, pattern->expr.span, value_text(buffer_text(&glob), glob.length));
}

static const struct bound_expr *in_lower_case(struct binder *b, const struct bound_expr *x)
{
	return bind_function(b, x->expr.span, op_function(OP_LOWER),
			     (struct bound_exprs){ &x, 1, 1 });
}

const struct bound_expr *bind_match(struct binder *b, struct selection *s,
				    const struct syntax *node)
{
	const struct bound_expr *text = matched_text(b, bind_expr(b, s, node->args.items[0]));
	const struct bound_expr *pattern = matched_text(b, bind_expr(b, s, node->args.items[1]));
	const struct bound_expr *both[] = { text, pattern };
	enum op op = node->kind == SYNTAX_GLOB ? OP_GLOB : OP_LIKE;
	bool any_case = node->kind == SYNTAX_ILIKE;
	int escape = escape_of(b, s, node, pattern);
	struct bound_expr *result;

	limit_pattern(b, pattern, pattern->expr.span);
	if (node->kind == SYNTAX_REGEXP)
		return bind_function(b, node->span, op_function(OP_REGEXP),
				     (struct bound_exprs){ both, 2, 2 });
	if (is_string(pattern) && (any_case || escape != NO_ESCAPE)) {
		pattern = as_glob(b, pattern, escape, any_case);
		op = OP_GLOB;
	} else if (any_case) {
		text = in_lower_case(b, text);
		pattern = in_lower_case(b, pattern);
	}
	result = bound_new(b, node->span, op, TYPE_SIGNED, text, pattern);
	bound_weigh_match(b, result);
	warn_of_match(b, op, text, pattern);
	return result;
}
