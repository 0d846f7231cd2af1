/* binder/functions.c - checks a call against the table of functions, and types its result. */
#include <strings.h>

#include "base/nearest.h"
#include "binder/calls.h"
#include "binder/forms/pointers.h"
#include "binder/from/profile.h"
#include "binder/from/tasks.h"
#include "planner/functions/text/regex.h"
#include "planner/scalar.h"

/* What compiling a regular expression counts for among a statement's terms. */
enum {
	REGEX_WORK = 1000,
	REGEX_UNIT = 6, /* and more by the square of its size in these */
};

void call_need_args(struct binder *b, const struct syntax *node, const struct function *function)
{
	size_t least = function->least_args, most = function->most_args;
	size_t wanted = node->args.count < least ? least : most;
	const char *range = "";

	if (node->args.count >= least && node->args.count <= most)
		return;
	if (least < most)
		range = node->args.count < least ? "at least " : "at most ";
	bind_fail(b, node->span, NULL, "%s() takes %s%zu argument%s", node->name, range, wanted,
		  wanted == 1 ? "" : "s");
}

static enum parameter parameter_at(const struct function *function, size_t index)
{
	if (index >= ARRAY_SIZE(function->takes))
		index = ARRAY_SIZE(function->takes) - 1;
	while (index && function->takes[index] == TAKES_PREVIOUS)
		index--;
	return function->takes[index];
}

const struct bound_expr *call_argument(struct binder *b, const struct function *function,
				       size_t index, const struct bound_expr *arg)
{
	const char *user = arena_printf(b->arena, "%s()", function->name);
	const struct scan_column *source = bound_source(b, arg);

	switch (parameter_at(function, index)) {
	case TAKES_PREVIOUS:
	case TAKES_ANY:
		if (function->returns != RETURNS_COMMON)
			bound_need_key(b, arg, user);
		break;
	case TAKES_NUMBER:
		bound_need_number(b, arg, user);
		break;
	case TAKES_INTEGER:
		bound_need_integer(b, arg, user);
		break;
	case TAKES_TEXT:
	case TAKES_REGEX:
		bound_need_text(b, arg, user);
		break;
	case TAKES_BITS:
		if (is_pointed_text(source))
			return bound_reread(b, arg->expr.span, arg,
					    (struct scan_column){ .reading = READ_STORED,
								  .field = source->field,
								  .type = TYPE_UNSIGNED });
		bound_need_integer(b, arg, user);
		break;
	case TAKES_ENUM:
		if (!arg->expr.symbols)
			bind_fail(b, arg->expr.span,
				  "DESCRIBE shows the fields that have them as \"enum\".",
				  "%s needs a field whose values have names", user);
		bound_need_integer(b, arg, user);
		break;
	}
	return arg;
}

enum type call_result_type(const struct function *function, const struct bound_expr *first)
{
	enum type type = first ? first->expr.type : TYPE_NULL;

	switch (function->returns) {
	case RETURNS_SIGNED:
		return TYPE_SIGNED;
	case RETURNS_REAL:
		return TYPE_REAL;
	case RETURNS_TEXT:
		return TYPE_TEXT;
	case RETURNS_HISTOGRAM:
		return TYPE_HISTOGRAM;
	case RETURNS_FIRST:
		return type;
	case RETURNS_MAGNITUDE:
		return type == TYPE_REAL ? TYPE_REAL : TYPE_UNSIGNED;
	case RETURNS_COMMON: /* bound_take_type_of() sets it */
		break;
	}
	return TYPE_NULL;
}

static bool keeps_kind(const struct function *function, enum kind kind)
{
	bool is_amount = kind == KIND_DURATION || kind == KIND_BYTES;

	switch (function->keeps) {
	case KEEPS_NO_KIND:
		break;
	case KEEPS_AMOUNT:
	case KEEPS_DISTANCE:
		return is_amount;
	case KEEPS_AMOUNT_OR_TIME:
		return is_amount || kind == KIND_TIME;
	case KEEPS_ANY_KIND:
		return true;
	}
	return false;
}

void call_set_kind(const struct function *function, struct bound_expr *result,
		   const struct bound_expr *first)
{
	if (function->kind != KIND_NUMBER)
		result->expr.kind = function->kind;
	if (!first || function->keeps == KEEPS_NO_KIND)
		return;
	result->unit = first->unit;
	result->expr.kind =
		keeps_kind(function, first->expr.kind) ? first->expr.kind : function->kind;
	if (function->keeps == KEEPS_DISTANCE && first->expr.kind == KIND_TIME)
		result->expr.kind = KIND_DURATION;
	result->expr.symbols = function->keeps == KEEPS_ANY_KIND ? first->expr.symbols : NULL;
}

/* Text counts only as a literal: a function of constant text has become one already. */
static bool is_constant(struct binder *b, const struct bound_expr *x, struct value *value)
{
	return (x->expr.type != TYPE_TEXT || x->expr.op == OP_CONSTANT) &&
	       !(x->traits & (TRAIT_NOT_KEY | TRAIT_AGGREGATE)) && bound_evaluate(b, x, value);
}

/* A mistake, such as a bad pattern, is an error now. Any other failure is left to the run. */
static bool try_call(struct binder *b, const struct bound_expr *call, const struct value *args,
		     struct value *result)
{
	struct diag diag = { 0 };

	if (!op_function(call->expr.op)->makes_text)
		return scalar_apply(&call->expr, args, result);
	if (scalar_fold(b->arena, &call->expr, args, result, &diag))
		return true;
	if (diag.failure == FAILURE_QUERY)
		bind_fail(b, diag.span, NULL, "%s", diag.message);
	return false;
}

/* A function of constant text becomes its result, which filters can then test. */
static const struct bound_expr *fold(struct binder *b, const struct function *function,
				     const struct bound_expr *call)
{
	struct value *args = NEW_ARRAY(b->arena, struct value, call->expr.args.count), value;
	bool has_regex = parameter_at(function, 1) == TAKES_REGEX, all_constant = true;
	struct bound_expr *result;
	size_t bytes = 0;

	for (size_t i = 0; i < call->expr.args.count; i++) {
		if (is_constant(b, bound_arg(call, i), &args[i])) {
			bytes += args[i].type == TYPE_TEXT ? args[i].text.length : 0;
			continue;
		}
		if (!has_regex || i == 1)
			return call;
		/* Anything will do to try a constant pattern on. */
		args[i] = i ? value_integer(TYPE_SIGNED, 0) : value_text("", 0);
		all_constant = false;
	}
	if (bytes > MOST_FOLDED_BYTES)
		return call;
	bind_spend(b, call->expr.span, bytes * bytes / MOST_FOLDED_BYTES);
	if (has_regex && args[1].type == TYPE_TEXT) {
		size_t size = regex_size(args[1].text) / REGEX_UNIT;

		bind_spend(b, call->expr.span, REGEX_WORK + size * size);
	}
	if (!try_call(b, call, args, &value) || !all_constant || value.type == TYPE_NULL)
		return call;
	result = bound_literal(b, call->expr.span, value);
	result->neutral = false;
	result->scans = call->scans;
	result->traits = call->traits;
	return result;
}

const struct bound_expr *bind_function(struct binder *b, struct span span,
				       const struct function *function, struct bound_exprs args)
{
	const struct bound_expr *first;
	struct bound_expr *result;

	for (size_t i = 0; i < args.count; i++)
		args.items[i] = call_argument(b, function, i, args.items[i]);
	first = args.count ? args.items[0] : NULL;
	result = bound_new(b, span, function->op, call_result_type(function, first), NULL, NULL);
	LIST_EACH(arg, args)
		bound_append(b, result, *arg);
	if (function->returns == RETURNS_COMMON)
		bound_take_type_of(b, result, args);
	call_set_kind(function, result, first);
	if (function->folds_text || (function->takes[0] == TAKES_TEXT && !function->makes_text))
		return fold(b, function, result);
	return result;
}

static struct bound_exprs arguments(struct binder *b, struct selection *s,
				    const struct syntax *node)
{
	struct bound_exprs args = { 0 };

	LIST_EACH(arg, node->args)
		LIST_PUSH(b->arena, args, bind_expr(b, s, *arg));
	return args;
}

static const struct bound_expr *datetime(struct binder *b, struct span span,
					 const struct bound_expr *time)
{
	if (b->catalog->is_recording && !b->catalog->has_wall_clock)
		bind_fail(b, span, "trace-cmd record --date saves that.",
			  "this recording does not say how its clock relates to the wall clock");
	if (time->unit == UNIT_MICROSECONDS)
		bind_fail(b, time->expr.span, "Use ts.", "datetime() takes nanoseconds");
	return bind_function(b, span, op_function(OP_DATETIME),
			     (struct bound_exprs){ &time, 1, 1 });
}

static const struct bound_expr *address(struct binder *b, const struct function *function,
					struct span span, const struct bound_expr *arg)
{
	const struct scan_column *source = bound_source(b, arg);
	bool is_pointer = arg->expr.kind == KIND_POINTER || arg->expr.kind == KIND_KERNEL_ADDRESS;
	struct bound_exprs words = { &arg, 1, 1 };

	if (arg->expr.type == TYPE_TEXT && arg->expr.kind == KIND_IP_ADDRESS)
		return arg;
	if (source && source->reading == READ_ARRAY)
		bind_fail(b, arg->expr.span, NULL, "%s is not known to hold an IP address",
			  bind_shown(b, source->field->name));
	if (b->options->misreads_address) {
		*b->options->misreads_address |= is_pointer;
	} else if (arg->probed && arg->probed->path && type_is_integer(arg->expr.type)) {
		words = bind_probed_address(b, arg);
	} else if (is_pointer) {
		bind_fail(b, arg->expr.span, "Apply inet() to a probe's column itself.",
			  "inet() needs an IP address, and this is a pointer");
	}
	return bind_function(b, span, words.count > 1 ? op_function(OP_INET6) : function, words);
}

static const struct bound_expr *pointed_text(struct binder *b, const struct function *function,
					     struct span span, const struct bound_expr *arg)
{
	const struct scan_column *source = bound_source(b, arg);
	bool from_user = function->binding == BIND_USER_TEXT;

	if (arg->probed || (!source && is_followable(b, arg)))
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

static const struct bound_expr *replaced(struct binder *b, struct selection *s,
					 const struct syntax *node)
{
	const struct syntax *name = node->args.items[0];
	const struct relation *table;

	if (name->kind != SYNTAX_NAME || name->system)
		bind_fail(b, name->span, NULL, "replaced() takes the name of a table");
	table = bind_qualifier(b, s, name->span, name->table, name->name);
	if (!table->replaced)
		bind_fail(b, name->span, NULL, "replaced() needs a table that a LEFT JOIN follows");
	return bound_copy(b, node->span, table->replaced);
}

const char *bind_function_name(size_t index)
{
	size_t count = 0;

	if (function_at(index))
		return function_at(index)->name;
	while (function_at(count))
		count++;
	return probe_table_name(index - count);
}

static noreturn void unknown_function(struct binder *b, const struct syntax *node)
{
	struct nearest nearest = { .wanted = node->name };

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

static const struct bound_expr *before(struct binder *b, struct span span,
				       const struct bound_expr *text, const char *mark)
{
	const struct bound_expr *args[] = { text, bound_literal(b, span, value_text(mark, 1)),
					    bound_integer(b, span, 1) };

	return bind_function(b, span, op_function(OP_SPLIT_PART),
			     (struct bound_exprs){ args, 3, 3 });
}

static const struct bound_expr *symbol(struct binder *b, struct span span,
				       const struct bound_expr *address)
{
	const struct bound_expr *name = bind_user_symbol(b, span, address);

	/* A trace in text has an address as the kernel printed it: name+0x5d/0xd0 [module]. */
	if (b->catalog->is_recording && address->expr.type == TYPE_TEXT)
		return before(b, span, before(b, span, address, "+"), " ");
	return name ? name
		    : bind_function(b, span, op_function(OP_SYM),
				    (struct bound_exprs){ &address, 1, 1 });
}

const struct bound_expr *bind_call(struct binder *b, struct selection *s, const struct syntax *node)
{
	const struct function *function = function_named(node->name, node->args.count);
	const struct syntax_call *call = node->call;

	if (!function)
		unknown_function(b, node);
	if (call->has_window && function->binding != BIND_WINDOW &&
	    function->binding != BIND_AGGREGATE)
		bind_fail(b, node->span, NULL, "%s() takes no OVER", function->name);
	if (function->binding != BIND_AGGREGATE) {
		if (call->distinct || call->filter || call->within)
			bind_fail(b, node->span, NULL,
				  "%s() is not an aggregate, so it takes no DISTINCT, FILTER or "
				  "WITHIN GROUP",
				  function->name);
		call_need_args(b, node, function);
	}
	switch (function->binding) {
	case BIND_SCALAR:
		break;
	case BIND_AGGREGATE:
		return call->has_window ? bind_window(b, s, node, function)
					: bind_aggregate(b, s, node, function);
	case BIND_INET:
		return address(b, function, node->span, bind_expr(b, s, node->args.items[0]));
	case BIND_KERNEL_TEXT:
	case BIND_USER_TEXT:
		return pointed_text(b, function, node->span, bind_expr(b, s, node->args.items[0]));
	case BIND_REPLACED:
		return replaced(b, s, node);
	case BIND_WINDOW:
		return bind_window(b, s, node, function);
	case BIND_DATETIME:
		return datetime(b, node->span, bind_expr(b, s, node->args.items[0]));
	case BIND_IIF:
		return bind_iif(b, node->span, arguments(b, s, node));
	case BIND_NULLIF:
		return bind_nullif(b, node->span, arguments(b, s, node));
	case BIND_TASK:
		return bind_task_call(b, s, node->span, function,
				      bind_expr(b, s, node->args.items[0]));
	case BIND_TIME_BUCKET:
		return bind_time_bucket(b, node->span, arguments(b, s, node));
	case BIND_BYTES:
		return bind_bytes(b, node->span, arguments(b, s, node));
	case BIND_KERNEL_VARIABLE:
		return bind_kernel_variable(b, s, node, &(struct type_name){ 0 });
	case BIND_NETWORK_ORDER:
		return bind_network_order(b, node->span, function,
					  bind_expr(b, s, node->args.items[0]));
	}
	if (function->op == OP_SYM)
		return symbol(b, node->span, bind_expr(b, s, node->args.items[0]));
	return bind_function(b, node->span, function, arguments(b, s, node));
}
