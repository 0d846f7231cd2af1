/* binder/forms/logic.c - AND, OR, NOT and IS; and ||, which is OR unless it has text to join. */
#include <strings.h>

#include "binder/calls.h"
#include "binder/forms/forms.h"

static bool is_bare_condition(const struct syntax *node)
{
	static const enum syntax_kind conditions[] = {
		SYNTAX_OR,	   SYNTAX_AND,	     SYNTAX_NOT,
		SYNTAX_IS_NULL,	   SYNTAX_IS,	     SYNTAX_IN,
		SYNTAX_IN_SELECT,  SYNTAX_BETWEEN,   SYNTAX_LIKE,
		SYNTAX_ILIKE,	   SYNTAX_GLOB,	     SYNTAX_REGEXP,
		SYNTAX_EQUAL,	   SYNTAX_NOT_EQUAL, SYNTAX_LESS,
		SYNTAX_LESS_EQUAL, SYNTAX_GREATER,   SYNTAX_GREATER_EQUAL,
	};

	for (size_t i = 0; !node->bracketed && i < ARRAY_SIZE(conditions); i++)
		if (node->kind == conditions[i])
			return true;
	return false;
}

/* Whoever writes `a || b = c` thinks of a || that binds tightly, and would get another answer. */
static const struct bound_expr *concatenation(struct binder *b, const struct syntax *node,
					      struct bound_exprs parts)
{
	bool mixes = node->has_or;

	LIST_EACH(arg, node->args)
		mixes |= is_bare_condition(*arg);
	if (mixes)
		bind_fail(b, node->span,
			  "|| binds as loosely as OR. Put brackets around the texts that it joins, "
			  "or use "
			  "concat().",
			  "this mixes || between texts with a condition");
	return bind_function(b, node->span, op_function(OP_CONCATENATE), parts);
}

const struct bound_expr *bind_logic(struct binder *b, struct selection *s,
				    const struct syntax *node)
{
	struct bound_exprs operands = { 0 };
	struct bound_expr *result;
	bool has_text = false;

	LIST_EACH(arg, node->args) {
		const struct bound_expr *x = bind_expr(b, s, *arg);

		has_text |= x->expr.type == TYPE_TEXT || x->expr.type == TYPE_STACK;
		LIST_PUSH(b->arena, operands, x);
	}
	if (node->has_pipes && has_text)
		return concatenation(b, node, operands);
	result = bound_new(b, node->span, bind_operator(node->kind), TYPE_SIGNED, NULL, NULL);
	LIST_EACH(condition, operands) {
		bound_need_condition(b, *condition);
		bound_append(b, result, *condition);
	}
	return result;
}

static struct bound_expr *condition(struct binder *b, const struct syntax *node, enum op op,
				    const struct bound_expr *x, const struct bound_expr *y)
{
	return bound_new(b, node->span, op, TYPE_SIGNED, x, y);
}

static bool is_truth_value(const struct syntax *node, const struct bound_expr *bound)
{
	return node->kind == SYNTAX_NAME && bound->expr.op == OP_CONSTANT && !bound->name &&
	       (!strcasecmp(node->name, "TRUE") || !strcasecmp(node->name, "FALSE"));
}

/* In operators that triggers have. None of these forms is ever NULL. */
const struct bound_expr *bind_is(struct binder *b, struct selection *s, const struct syntax *node)
{
	const struct bound_expr *x = bind_expr(b, s, node->args.items[0]);
	const struct bound_expr *y = bind_expr(b, s, node->args.items[1]);
	const struct bound_expr *no_x = condition(b, node, OP_IS_NULL, x, NULL);
	const struct bound_expr *no_y = condition(b, node, OP_IS_NULL, y, NULL);
	struct bound_expr *same =
		condition(b, node, OP_AND, condition(b, node, OP_NOT, no_x, NULL), NULL);

	if (is_truth_value(node->args.items[1], y)) {
		bound_need_condition(b, x);
		bound_append(b, same,
			     y->expr.constant.bits ? x : condition(b, node, OP_NOT, x, NULL));
		return same;
	}
	bound_append(b, same, bound_compare(b, node->span, OP_EQUAL, x, y));
	if (y->expr.op == OP_CONSTANT && y->expr.constant.type != TYPE_NULL)
		return same;
	bound_append(b, same, condition(b, node, OP_NOT, no_y, NULL));
	return condition(b, node, OP_OR, same, condition(b, node, OP_AND, no_x, no_y));
}
