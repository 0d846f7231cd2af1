/* binder/functions.c - the functions of one row. */
#include <strings.h>

#include "base/nearest.h"
#include "binder/binder.h"

struct function;

typedef const struct bound_expr *function_binder(struct binder *b, const struct function *function,
						 struct span span, const struct bound_expr *arg);

struct function {
	const char *name;
	function_binder *bind; /* for a function of one value */
	enum op op;
	const struct bound_expr *(*bind_whole)(struct binder *b, struct selection *s,
					       const struct syntax *node);
};

static const char *called(struct binder *b, const char *name)
{
	return arena_printf(b->arena, "%s()", name);
}

void call_need_args(struct binder *b, const struct syntax *node, size_t least, size_t most)
{
	const char *range = "";

	if (node->args.count >= least && node->args.count <= most)
		return;
	if (least < most)
		range = node->args.count < least ? "at least " : "at most ";
	least = node->args.count < least ? least : most;
	bind_fail(b, node->span, NULL, "%s() takes %s%zu argument%s", node->name, range, least,
		  least == 1 ? "" : "s");
}

static const struct bound_expr *absolute(struct binder *b, const struct function *function,
					 struct span span, const struct bound_expr *arg)
{
	struct bound_expr *bound =
		bound_new(b, span, function->op,
			  arg->expr.type == TYPE_REAL ? TYPE_REAL : TYPE_UNSIGNED, arg, NULL);

	bound_need_number(b, arg, called(b, function->name));
	bound->unit = arg->unit;
	if (arg->expr.kind == KIND_DURATION || arg->expr.kind == KIND_BYTES)
		bound->expr.kind = arg->expr.kind;
	return bound;
}

static const struct bound_expr *logarithm(struct binder *b, const struct function *function,
					  struct span span, const struct bound_expr *arg)
{
	bound_need_number(b, arg, called(b, function->name));
	return bound_new(b, span, function->op, TYPE_SIGNED, arg, NULL);
}

static const struct bound_expr *naming(struct binder *b, const struct function *function,
				       struct span span, const struct bound_expr *arg)
{
	bound_need_integer(b, arg, called(b, function->name));
	return bound_new(b, span, function->op, TYPE_TEXT, arg, NULL);
}

/* Of a pointer that is shown as its text, hex() gives the pointer. */
static const struct bound_expr *hexadecimal(struct binder *b, const struct function *function,
					    struct span span, const struct bound_expr *arg)
{
	const struct scan_column *source = bound_source(b, arg);

	if (is_pointed_text(source))
		arg = bound_reread(b, arg->expr.span, arg,
				   (struct scan_column){ .reading = READ_STORED,
							 .field = source->field,
							 .type = TYPE_UNSIGNED });
	return naming(b, function, span, arg);
}

static const struct bound_expr *symbolic(struct binder *b, const struct function *function,
					 struct span span, const struct bound_expr *arg)
{
	if (!arg->expr.symbols)
		bind_fail(b, arg->expr.span,
			  "DESCRIBE shows the fields that have them as \"enum\".",
			  "symbolic() needs a field whose values have names");
	return naming(b, function, span, arg);
}

static const struct bound_expr *address(struct binder *b, const struct function *function,
					struct span span, const struct bound_expr *arg)
{
	const struct scan_column *source = bound_source(b, arg);
	struct bound_expr *text;

	if (arg->expr.type == TYPE_TEXT && arg->expr.kind == KIND_IP_ADDRESS)
		return arg;
	if (source && source->reading == READ_ARRAY)
		bind_fail(b, arg->expr.span, NULL, "%s is not known to hold an IP address",
			  bind_shown(b, source->field->name));
	text = bound_copy(b, span, naming(b, function, span, arg));
	text->expr.kind = KIND_IP_ADDRESS;
	return text;
}

static const struct bound_expr *pointed_text(struct binder *b, const struct function *function,
					     struct span span, const struct bound_expr *arg)
{
	const struct scan_column *source = bound_source(b, arg);
	bool from_user = !strcasecmp(function->name, "user_str");

	if (arg->probed)
		return bind_probed_text(b, span, arg, from_user);
	if (arg->expr.type == TYPE_TEXT && !is_pointed_text(source))
		return arg;
	if (!source || !source->field || source->field->layout != LAYOUT_INTEGER ||
	    source->field->size < sizeof(uint32_t))
		bind_fail(b, arg->expr.span, "The text is read when the event happens.",
			  "%s() needs a field that is a pointer", function->name);
	return bound_reread(b, span, arg,
			    (struct scan_column){
				    .reading = from_user ? READ_USER_TEXT : READ_KERNEL_TEXT,
				    .field = source->field,
				    .type = TYPE_TEXT,
			    });
}

static const struct bound_expr *coalesce(struct binder *b, struct selection *s,
					 const struct syntax *node)
{
	struct bound_expr *bound = bound_new(b, node->span, OP_COALESCE, TYPE_NULL, NULL, NULL);
	struct bound_exprs choices = { 0 };

	call_need_args(b, node, 2, SIZE_MAX);
	LIST_EACH(arg, node->args) {
		LIST_PUSH(b->arena, choices, bind_expr(b, s, *arg));
		bound_append(b, bound, choices.items[choices.count - 1]);
	}
	bound_take_type_of(b, bound, choices);
	return bound;
}

static const struct bound_expr *replaced(struct binder *b, struct selection *s,
					 const struct syntax *node)
{
	const struct syntax *name;
	const struct relation *table;

	call_need_args(b, node, 1, 1);
	name = node->args.items[0];
	if (name->kind != SYNTAX_NAME || name->system)
		bind_fail(b, name->span, NULL, "replaced() takes the name of a table");
	table = bind_qualifier(b, s, name->span, name->table, name->name);
	if (!table->replaced)
		bind_fail(b, name->span, NULL, "replaced() needs a table that a LEFT JOIN follows");
	return bound_copy(b, node->span, table->replaced);
}

static const struct function functions[] = {
	{ "abs", absolute, OP_ABS, NULL },
	{ "coalesce", .bind_whole = coalesce },
	{ "dev_name", naming, OP_DEV_NAME, NULL },
	{ "errno_name", naming, OP_ERRNO_NAME, NULL },
	{ "hex", hexadecimal, OP_HEX, NULL },
	{ "inet", address, OP_INET, NULL },
	{ "lag", .bind_whole = bind_lag },
	{ "log2", logarithm, OP_LOG2, NULL },
	{ "replaced", .bind_whole = replaced },
	{ "str", .bind = pointed_text },
	{ "sym", naming, OP_SYM, NULL },
	{ "symbolic", symbolic, OP_SYMBOLIC, NULL },
	{ "syscall_name", naming, OP_SYSCALL_NAME, NULL },
	{ "user_str", .bind = pointed_text },
};

const char *bind_function_name(size_t index)
{
	size_t aggregates = 0;

	if (index < ARRAY_SIZE(functions))
		return functions[index].name;
	index -= ARRAY_SIZE(functions);
	while (aggregate_name(aggregates))
		aggregates++;
	return index < aggregates ? aggregate_name(index) : probe_table_name(index - aggregates);
}

static const struct bound_expr *apply(struct binder *b, struct selection *s,
				      const struct syntax *node, const struct function *function)
{
	const struct syntax_call *call = node->call;

	if (call->distinct || call->filter || call->within)
		bind_fail(
			b, node->span, NULL,
			"%s() is not an aggregate, so it takes no DISTINCT, FILTER or WITHIN GROUP",
			function->name);
	if (function->bind_whole)
		return function->bind_whole(b, s, node);
	call_need_args(b, node, 1, 1);
	return function->bind(b, function, node->span, bind_expr(b, s, node->args.items[0]));
}

const struct bound_expr *bind_call(struct binder *b, struct selection *s, const struct syntax *node)
{
	struct nearest nearest = { .wanted = node->name };

	if (node->call->has_window && strcasecmp(node->name, "lag") != 0)
		bind_fail(b, node->span, NULL, "only lag() takes OVER");
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		if (!strcasecmp(functions[i].name, node->name))
			return apply(b, s, node, &functions[i]);
	for (size_t i = 0; aggregate_name(i); i++)
		if (!strcasecmp(aggregate_name(i), node->name))
			return bind_aggregate(b, s, node, i);
	for (size_t i = 0; probe_table_name(i); i++)
		if (!strcasecmp(probe_table_name(i), node->name))
			bind_fail(b, node->span, "It goes after FROM or JOIN.", "%s() is a table",
				  probe_table_name(i));
	for (size_t i = 0; bind_function_name(i); i++)
		nearest_offer(&nearest, bind_function_name(i));
	bind_fail(b, node->span,
		  nearest.count ? arena_printf(b->arena, "Did you mean %s()?", nearest.names[0])
				: NULL,
		  "unknown function %s", bind_shown(b, node->name));
}
