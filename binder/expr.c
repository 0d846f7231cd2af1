/* binder/expr.c - binds each form of expression. */
#include <strings.h>

#include "binder/calls.h"
#include "binder/finished/finished.h"
#include "binder/forms/forms.h"
#include "binder/forms/pointers.h"

static const enum op operators[] = {
	[SYNTAX_OR] = OP_OR,
	[SYNTAX_AND] = OP_AND,
	[SYNTAX_NOT] = OP_NOT,
	[SYNTAX_LIKE] = OP_LIKE,
	[SYNTAX_GLOB] = OP_GLOB,
	[SYNTAX_EQUAL] = OP_EQUAL,
	[SYNTAX_NOT_EQUAL] = OP_NOT_EQUAL,
	[SYNTAX_LESS] = OP_LESS,
	[SYNTAX_LESS_EQUAL] = OP_LESS_EQUAL,
	[SYNTAX_GREATER] = OP_GREATER,
	[SYNTAX_GREATER_EQUAL] = OP_GREATER_EQUAL,
	[SYNTAX_BIT_AND] = OP_BIT_AND,
	[SYNTAX_BIT_OR] = OP_BIT_OR,
	[SYNTAX_SHIFT_LEFT] = OP_SHIFT_LEFT,
	[SYNTAX_SHIFT_RIGHT] = OP_SHIFT_RIGHT,
	[SYNTAX_ADD] = OP_ADD,
	[SYNTAX_SUBTRACT] = OP_SUBTRACT,
	[SYNTAX_MULTIPLY] = OP_MULTIPLY,
	[SYNTAX_DIVIDE] = OP_DIVIDE,
	[SYNTAX_REMAINDER] = OP_REMAINDER,
};

enum op bind_operator(enum syntax_kind kind)
{
	return operators[kind];
}

void bound_need_row(struct binder *b, const struct bound_expr *x, const char *place)
{
	bound_need_no_window(b, x, place);
	if (!x || !(x->traits & TRAIT_AGGREGATE))
		return;
	for (size_t i = 0; !x->name && i < x->expr.args.count; i++)
		bound_need_row(b, bound_arg(x, i), place);
	bind_fail(b, x->expr.span, strcasecmp(place, "WHERE") ? NULL : "HAVING tests aggregates.",
		  "an aggregate cannot be used in %s", place);
}

const struct bound_expr *bind_literal(struct binder *b, struct span span, struct value value,
				      bool has_unit)
{
	struct bound_expr *result = bound_literal(b, span, value);

	if (has_unit) {
		result->unit = UNIT_LITERAL;
		result->expr.kind = KIND_DURATION;
	}
	return result;
}

/* A constant that replaces `operand`, and is allowed only in the clauses where that would be. */
static struct bound_expr *constant_for(struct binder *b, struct span span,
				       const struct bound_expr *operand, struct value value)
{
	struct bound_expr *result = bound_literal(b, span, value);

	result->neutral = false;
	result->scans = operand->scans;
	result->traits = operand->traits & (TRAIT_AGGREGATE | TRAIT_WINDOW);
	return result;
}

static const struct bound_expr *negation(struct binder *b, struct span span,
					 const struct bound_expr *operand)
{
	struct bound_expr *result =
		bound_new(b, span, OP_NEGATE,
			  operand->expr.type == TYPE_REAL ? TYPE_REAL : TYPE_SIGNED, operand, NULL);
	struct value value;

	bound_need_number(b, operand, "arithmetic");
	if (operand->expr.op == OP_CONSTANT && bound_evaluate(b, result, &value))
		result = constant_for(b, span, operand, value);
	result->unit = operand->unit;
	if (operand->expr.kind == KIND_DURATION)
		result->expr.kind = KIND_DURATION;
	return result;
}

static const struct bound_expr *among(struct binder *b, struct selection *s,
				      const struct syntax *node)
{
	const struct bound_expr *subject = bind_expr(b, s, node->args.items[0]);
	struct bound_expr *result = bound_new(b, node->span, OP_IN, TYPE_SIGNED, subject, NULL);

	if (node->args.count == 1)
		return constant_for(b, node->span, subject, value_integer(TYPE_SIGNED, 0));
	for (size_t i = 1; i < node->args.count; i++) {
		const struct bound_expr *item = bind_expr(b, s, node->args.items[i]);

		warn_of_comparison(b, OP_EQUAL, subject, item);
		bound_append(b, result, bound_comparable(b, item, subject));
	}
	return result;
}

static const struct bound_expr *between(struct binder *b, struct selection *s,
					const struct syntax *node)
{
	const struct bound_expr *subject = bind_expr(b, s, node->args.items[0]);
	const struct bound_expr *above = bound_compare(b, node->span, OP_GREATER_EQUAL, subject,
						       bind_expr(b, s, node->args.items[1]));
	const struct bound_expr *below = bound_compare(b, node->span, OP_LESS_EQUAL, subject,
						       bind_expr(b, s, node->args.items[2]));

	return bound_new(b, node->span, OP_AND, TYPE_SIGNED, above, below);
}

static const struct bound_expr *choice(struct binder *b, struct selection *s,
				       const struct syntax *node)
{
	const struct bound_expr *subject = node->subject ? bind_expr(b, s, node->subject) : NULL;
	struct bound_expr *result = bound_new(b, node->span, OP_CASE, TYPE_NULL, NULL, NULL);
	struct bound_exprs results = { 0 };

	for (size_t i = 0; i < node->args.count; i++) {
		const struct bound_expr *part = bind_expr(b, s, node->args.items[i]);

		if (i % 2 || i + 1 == node->args.count)
			LIST_PUSH(b->arena, results, part);
		else if (subject)
			part = bound_compare(b, part->expr.span, OP_EQUAL, subject, part);
		else
			bound_need_condition(b, part);
		bound_append(b, result, part);
	}
	if (node->args.count % 2 == 0)
		bound_append(b, result, bound_literal(b, node->span, VALUE_NULL));
	bound_take_type_of(b, result, results);
	return result;
}

static const struct bound_expr *element(struct binder *b, struct span span,
					const struct bound_expr *array,
					const struct bound_expr *index)
{
	const struct scan_column *source = bound_source(b, array);
	const struct field *field;
	struct value place;

	if (array->expr.type == TYPE_STACK) {
		const struct bound_expr *args[] = { array, index };

		bound_need_integer(b, index, "a frame's number");
		return bind_function(b, span, op_function(OP_FRAME),
				     (struct bound_exprs){ args, 2, 2 });
	}
	if (!source || source->reading != READ_ARRAY)
		return bind_pointed_element(b, span, array, index);
	field = source->field;
	if (!bound_evaluate(b, index, &place) || !type_is_integer(place.type) ||
	    place.bits > UINT16_MAX)
		bind_fail(b, index->expr.span, NULL, "an index must be a constant from 0 to %d",
			  UINT16_MAX);
	if (field->layout == LAYOUT_ARRAY && field->size &&
	    (place.bits + 1) * field->element_size > field->size)
		bind_fail(b, index->expr.span, "They count from 0.", "%s has only %u elements",
			  bind_shown(b, field->name), field->size / field->element_size);
	return bound_reread(b, span, array,
			    (struct scan_column){
				    .reading = READ_ELEMENT,
				    .field = field,
				    .index = place.bits,
				    .type = field->is_signed ? TYPE_SIGNED : TYPE_UNSIGNED,
			    });
}

/* The forms that have one operand or two, and bind each in the ordinary way. */
static const struct bound_expr *operation(struct binder *b, struct selection *s,
					  const struct syntax *node)
{
	const struct bound_expr *x = bind_expr(b, s, node->args.items[0]), *y;

	if (node->kind == SYNTAX_MEMBER || node->kind == SYNTAX_FIELD)
		return bind_member(b, node->span, x, node->name);
	if (node->kind == SYNTAX_NEGATE)
		return negation(b, node->span, x);
	if (node->kind == SYNTAX_IS_NULL)
		return bound_new(b, node->span, OP_IS_NULL, TYPE_SIGNED, x, NULL);
	y = bind_expr(b, s, node->args.items[1]);
	if (node->kind == SYNTAX_ELEMENT)
		return element(b, node->span, x, y);
	if (op_function(operators[node->kind])->orders)
		return bound_compare(b, node->span, operators[node->kind], x, y);
	if (node->kind == SYNTAX_ADD || node->kind == SYNTAX_SUBTRACT)
		return bind_sum(b, node->span, operators[node->kind], x, y);
	return bound_arithmetic(b, node->span, operators[node->kind], x, y);
}

const struct bound_expr *bind_expr(struct binder *b, struct selection *s, const struct syntax *node)
{
	switch (node->kind) {
	case SYNTAX_LITERAL:
		return bind_literal(b, node->span, node->literal, node->has_unit);
	case SYNTAX_NAME:
		return bind_name(b, s, node);
	case SYNTAX_STAR:
		bind_fail(b, node->span, NULL, "only count takes *");
	case SYNTAX_SUBQUERY:
	case SYNTAX_EXISTS:
	case SYNTAX_IN_SELECT:
		return bind_subquery(b, s, node);
	case SYNTAX_CAST:
		return bind_cast(b, s, node);
	case SYNTAX_IS:
		return bind_is(b, s, node);
	case SYNTAX_LIKE:
	case SYNTAX_ILIKE:
	case SYNTAX_GLOB:
	case SYNTAX_REGEXP:
		return bind_match(b, s, node);
	case SYNTAX_CALL:
		return bind_call(b, s, call_as_meant(b, s, node));
	case SYNTAX_CASE:
		return choice(b, s, node);
	case SYNTAX_OR:
	case SYNTAX_AND:
	case SYNTAX_NOT:
		return bind_logic(b, s, node);
	case SYNTAX_IN:
		return among(b, s, node);
	case SYNTAX_BETWEEN:
		return between(b, s, node);
	case SYNTAX_MEMBER:
	case SYNTAX_FIELD:
	case SYNTAX_ELEMENT:
	case SYNTAX_IS_NULL:
	case SYNTAX_EQUAL:
	case SYNTAX_NOT_EQUAL:
	case SYNTAX_LESS:
	case SYNTAX_LESS_EQUAL:
	case SYNTAX_GREATER:
	case SYNTAX_GREATER_EQUAL:
	case SYNTAX_BIT_AND:
	case SYNTAX_BIT_OR:
	case SYNTAX_SHIFT_LEFT:
	case SYNTAX_SHIFT_RIGHT:
	case SYNTAX_ADD:
	case SYNTAX_SUBTRACT:
	case SYNTAX_MULTIPLY:
	case SYNTAX_DIVIDE:
	case SYNTAX_REMAINDER:
	case SYNTAX_NEGATE:
		break;
	}
	return operation(b, s, node);
}
