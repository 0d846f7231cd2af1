/* binder/forms/cast.c - the types that CAST and :: know. */
#include <strings.h>

#include "binder/forms/forms.h"
#include "binder/forms/pointers.h"

/* SQL's integers have 64 bits whatever their names, as in SQLite; `int` is C's. */
static const struct target {
	const char *name;
	enum type type; /* TYPE_NULL: a number stays as it is */
	unsigned size;
} targets[] = {
	{ "s8", TYPE_SIGNED, 1 },
	{ "s16", TYPE_SIGNED, 2 },
	{ "s32", TYPE_SIGNED, 4 },
	{ "s64", TYPE_SIGNED, 8 },
	{ "u8", TYPE_UNSIGNED, 1 },
	{ "u16", TYPE_UNSIGNED, 2 },
	{ "u32", TYPE_UNSIGNED, 4 },
	{ "u64", TYPE_UNSIGNED, 8 },
	{ "int", TYPE_SIGNED, 4 },
	{ "long", TYPE_SIGNED, 8 },
	{ "unsigned int", TYPE_UNSIGNED, 4 },
	{ "unsigned long", TYPE_UNSIGNED, 8 },
	{ "integer", TYPE_SIGNED, 8 },
	{ "bigint", TYPE_SIGNED, 8 },
	{ "mediumint", TYPE_SIGNED, 8 },
	{ "smallint", TYPE_SIGNED, 8 },
	{ "tinyint", TYPE_SIGNED, 8 },
	{ "int2", TYPE_SIGNED, 8 },
	{ "int4", TYPE_SIGNED, 8 },
	{ "int8", TYPE_SIGNED, 8 },
	{ "signed", TYPE_SIGNED, 8 },
	{ "signed integer", TYPE_SIGNED, 8 },
	{ "unsigned", TYPE_UNSIGNED, 8 },
	{ "unsigned integer", TYPE_UNSIGNED, 8 },
	{ "real", TYPE_REAL, 0 },
	{ "float", TYPE_REAL, 0 },
	{ "float4", TYPE_REAL, 0 },
	{ "float8", TYPE_REAL, 0 },
	{ "double", TYPE_REAL, 0 },
	{ "double precision", TYPE_REAL, 0 },
	{ "text", TYPE_TEXT, 0 },
	{ "char", TYPE_TEXT, 0 },
	{ "character", TYPE_TEXT, 0 },
	{ "character varying", TYPE_TEXT, 0 },
	{ "varchar", TYPE_TEXT, 0 },
	{ "nchar", TYPE_TEXT, 0 },
	{ "nvarchar", TYPE_TEXT, 0 },
	{ "clob", TYPE_TEXT, 0 },
	{ "string", TYPE_TEXT, 0 },
	{ "numeric", TYPE_NULL, 0 },
	{ "decimal", TYPE_NULL, 0 },
	{ "boolean", TYPE_NULL, 0 },
	{ "bool", TYPE_NULL, 0 },
};

static struct target target_of(struct binder *b, const struct syntax *node)
{
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		if (!strcasecmp(targets[i].name, node->name))
			return targets[i];
	bind_fail(b, node->span,
		  "The types are integer, real, text, s8 to s64, u8 to u64, int and long.",
		  "unknown type %s", bind_shown(b, node->name));
}

static const struct bound_expr *convert(struct binder *b, const struct bound_expr *operand,
					const struct syntax *node)
{
	enum type from = operand->expr.type;
	struct bound_expr *result;
	struct target target;

	bound_need_key(b, operand, "CAST");
	target = target_of(b, node);
	if (target.type == TYPE_NULL) {
		/* SQLite chooses for each row, and a column here has one type. */
		if (from == TYPE_TEXT || from == TYPE_STACK)
			bind_fail(b, node->span, "CAST it to integer or to real.",
				  "%s does not say what kind of number this text is",
				  bind_shown(b, node->name));
		return operand;
	}
	result = bound_new(b, node->span, OP_CAST, target.type, operand, NULL);
	result->expr.size = target.size;
	result->expr.is_task = operand->expr.is_task && target.size >= sizeof(int32_t);
	result->unit = target.type == TYPE_TEXT ? UNIT_UNKNOWN : operand->unit;
	return result;
}

const struct bound_expr *bind_cast(struct binder *b, struct selection *s, const struct syntax *node)
{
	const struct syntax *argument = node->args.items[0];
	struct type_name type = { node->name, node->stars };
	const struct bound_expr *operand = is_kernel_variable(argument)
						   ? bind_kernel_variable(b, s, argument, &type)
						   : bind_expr(b, s, argument);

	/* It was the variable's own type. */
	if (!type.base)
		return operand;
	if (type.stars)
		return bind_pointer_cast(b, node->span, operand, type);
	return convert(b, operand, node);
}
