/* binder/shorthands.c - the functions that stand for operators, and so run wherever those do. */
#include "binder/calls.h"

/* CASE WHEN `condition` THEN `chosen` ELSE `other` END */
static struct bound_expr *choice(struct binder *b, struct span span,
				 const struct bound_expr *condition,
				 const struct bound_expr *chosen, const struct bound_expr *other)
{
	struct bound_expr *result = bound_new(b, span, OP_CASE, TYPE_NULL, condition, chosen);
	const struct bound_expr *choices[] = { chosen, other };

	bound_append(b, result, other);
	bound_take_type_of(b, result, (struct bound_exprs){ choices, 2, 2 });
	return result;
}

const struct bound_expr *bind_iif(struct binder *b, struct span span, struct bound_exprs args)
{
	bound_need_condition(b, args.items[0]);
	return choice(b, span, args.items[0], args.items[1],
		      args.count > 2 ? args.items[2] : bound_literal(b, span, VALUE_NULL));
}

const struct bound_expr *bind_nullif(struct binder *b, struct span span, struct bound_exprs args)
{
	return choice(b, span, bound_compare(b, span, OP_EQUAL, args.items[0], args.items[1]),
		      bound_literal(b, span, VALUE_NULL), args.items[0]);
}

/* `a` `op` `number`, in the type of `a`. */
static struct bound_expr *step(struct binder *b, struct span span, const struct bound_expr *a,
			       enum op op, uint64_t number)
{
	return bound_new(b, span, op, a->expr.type, a, bound_integer(b, span, number));
}

const struct bound_expr *bind_time_bucket(struct binder *b, struct span span,
					  struct bound_exprs args)
{
	const struct bound_expr *x = args.items[1];
	uint64_t width = bound_bucket_width(b, args.items[0], x);
	struct bound_expr *result;

	bound_need_integer(b, x, "time_bucket()");
	result = step(b, span, step(b, span, x, OP_DIVIDE, width), OP_MULTIPLY, width);
	/* Division goes toward 0, which for a negative number is up. */
	if (x->expr.type == TYPE_SIGNED) {
		const struct bound_expr *above =
			step(b, span, step(b, span, x, OP_ADD, 1), OP_DIVIDE, width);
		const struct bound_expr *below =
			step(b, span, step(b, span, above, OP_MULTIPLY, width), OP_SUBTRACT, width);

		result = choice(b, span, step(b, span, x, OP_LESS, 0), below, result);
	}
	call_set_kind(&function_time_bucket, result, x);
	return result;
}

const struct bound_expr *bind_network_order(struct binder *b, struct span span,
					    const struct function *function,
					    const struct bound_expr *x)
{
	unsigned size = function == &function_ntohs ? sizeof(uint16_t) : sizeof(uint32_t);
	struct bound_expr *bits =
		bound_new(b, span, OP_CAST, TYPE_UNSIGNED, call_argument(b, function, 0, x), NULL);
	const struct bound_expr *result = NULL;

	bits->expr.size = size;
	if (b->catalog->is_swapped != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__))
		return bits;
	for (uint64_t i = 0; i < size; i++) {
		const struct bound_expr *byte = step(
			b, span, step(b, span, bits, OP_SHIFT_RIGHT, 8 * i), OP_BIT_AND, UINT8_MAX);

		byte = step(b, span, byte, OP_SHIFT_LEFT, 8 * (size - 1 - i));
		result = result ? bound_new(b, span, OP_ADD, TYPE_UNSIGNED, result, byte) : byte;
	}
	return result;
}

uint64_t bound_bucket_width(struct binder *b, const struct bound_expr *width,
			    const struct bound_expr *of)
{
	struct value value;

	(void)common_unit(b, of, width);
	if (!bound_evaluate(b, width, &value) || !type_is_integer(value.type) || value.integer <= 0)
		bind_fail(b, width->expr.span, NULL,
			  "a bucket's width must be a positive whole constant");
	return value.bits;
}
