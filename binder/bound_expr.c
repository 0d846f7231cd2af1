/* binder/bound_expr.c - makes expressions and nodes, and enforces a statement's limits. */
#include <stdarg.h>
#include <stdio.h>

#include "base/escape.h"
#include "binder/finished/finished.h"
#include "planner/scalar.h"

enum {
	/* Binding copies an expression a few times over. */
	MOST_WORK = 6 * MOST_TERMS,
	TEXT_BYTES_PER_TERM = 16,
	MATCH_STEPS_PER_TERM = 64,
};

struct span bind_place(const struct binder *b, struct span span)
{
	return b->around->view ? b->around->use : span;
}

void bind_give_up(struct binder *b, struct span span)
{
	const char *view = b->around->view;

	if (view && b->diag->failure == FAILURE_QUERY) {
		const char *message = arena_printf(b->arena, "%s", b->diag->message);
		const char *hint = arena_printf(b->arena, "%s", b->diag->hint);

		diag_clear(b->diag);
		diag_query(b->diag, NO_SPAN, "in view %s: %s", bind_shown(b, view), message);
		diag_hint(b->diag, "%s", hint);
	}
	diag_locate(b->diag, bind_place(b, span));
	longjmp(b->failed, 1);
}

void bind_fail(struct binder *b, struct span span, const char *hint, const char *format, ...)
{
	char message[sizeof(b->diag->message)];
	va_list arguments;

	va_start(arguments, format);
	(void)vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	diag_query(b->diag, NO_SPAN, "%s", message);
	if (hint)
		diag_hint(b->diag, "%s", hint);
	bind_give_up(b, span);
}

const char *bind_shown(struct binder *b, const char *name)
{
	struct buffer shown = { .arena = b->arena };

	buffer_putc(&shown, '"');
	escape_terminal(&shown, text_of(name));
	buffer_putc(&shown, '"');
	return buffer_text(&shown);
}

void bind_too_large(struct binder *b, struct span span)
{
	bind_fail(b, span, "Each use of an alias, a WITH name or a view counts in full.",
		  "this statement has more than %d terms", MOST_TERMS);
}

void bind_spend(struct binder *b, struct span span, size_t work)
{
	b->work += work;
	if (b->work > MOST_WORK)
		bind_too_large(b, span);
}

void bind_limit_count(struct binder *b, struct span span, size_t count, const char *what)
{
	if (count > MOST_COLUMNS)
		bind_fail(b, span, NULL, "a SELECT cannot have more than %d %s", MOST_COLUMNS,
			  what);
}

static uint64_t mix(uint64_t hash, uint64_t part)
{
	return (hash ^ (hash >> 29) ^ part) * 0x9e3779b97f4a7c15U;
}

static void weigh(struct binder *b, struct bound_expr *result, const struct bound_expr *part)
{
	result->size += part->size;
	if (result->depth <= part->depth)
		result->depth = part->depth + 1;
	if (result->size > MOST_TERMS)
		bind_too_large(b, result->expr.span);
	if (result->depth > MOST_EXPRESSION_DEPTH)
		bind_fail(b, result->expr.span, NULL, "this expression is more than %d levels deep",
			  MOST_EXPRESSION_DEPTH);
}

void bound_append(struct binder *b, struct bound_expr *result, const struct bound_expr *arg)
{
	LIST_PUSH(b->arena, result->expr.args, &arg->expr);
	result->traits |= arg->traits;
	result->scans |= arg->scans;
	result->hash = mix(result->hash, arg->hash);
	weigh(b, result, arg);
	refuse_mixed_argument(b, result);
}

/* The bytes of literal text that `x` can give. A column weighs as much as what it stands for. */
static uint64_t literal_bytes(struct binder *b, const struct bound_expr *x)
{
	uint64_t bytes = 0;

	if (x->expr.type != TYPE_TEXT)
		return 0;
	if (x->expr.op == OP_CONSTANT)
		return x->expr.constant.text.length;
	if (x->expr.op == OP_COLUMN)
		return (uint64_t)(x->size - 1) * TEXT_BYTES_PER_TERM;
	bind_spend(b, x->expr.span, x->expr.args.count);
	for (size_t i = 0; i < x->expr.args.count; i++)
		bytes += literal_bytes(b, bound_arg(x, i));
	return bytes;
}

/* Literals are matched while compiling, in as many steps as the product of their lengths. */
void bound_weigh_match(struct binder *b, struct bound_expr *match)
{
	uint64_t terms = literal_bytes(b, bound_arg(match, 0)) *
			 literal_bytes(b, bound_arg(match, 1)) / MATCH_STEPS_PER_TERM;

	if (terms > MOST_TERMS - match->size)
		bind_fail(b, match->expr.span, "Shorten the text or the pattern.",
			  "this text is too long to match against so long a pattern");
	match->size += (size_t)terms;
}

struct bound_expr *bound_new(struct binder *b, struct span span, enum op op, enum type type,
			     const struct bound_expr *first, const struct bound_expr *second)
{
	struct bound_expr *result = NEW(b->arena, struct bound_expr);

	bind_spend(b, span, 1);
	result->expr = (struct expr){ .op = op, .type = type, .span = bind_place(b, span) };
	if (type == TYPE_TEXT || type == TYPE_STACK)
		result->expr.kind = type == TYPE_TEXT ? KIND_TEXT : KIND_STACK;
	result->size = 1;
	result->hash = mix(1, op);
	if (first)
		bound_append(b, result, first);
	if (second)
		bound_append(b, result, second);
	return result;
}

struct bound_expr *bound_copy(struct binder *b, struct span span, const struct bound_expr *x)
{
	struct bound_expr *copy = arena_copy(b->arena, x, sizeof(*x));

	bind_spend(b, span, 1);
	copy->expr.span = bind_place(b, span);
	copy->expr.args.capacity = 0; /* they are shared */
	return copy;
}

struct bound_expr *bound_literal(struct binder *b, struct span span, struct value value)
{
	struct bound_expr *result = bound_new(b, span, OP_CONSTANT, value.type, NULL, NULL);

	result->expr.constant = value;
	if (value.type == TYPE_TEXT) {
		result->size += value.text.length / TEXT_BYTES_PER_TERM;
		bind_spend(b, span, result->size);
		for (size_t i = 0; i < value.text.length; i++)
			result->hash = mix(result->hash, (unsigned char)value.text.bytes[i]);
	} else if (value.type != TYPE_NULL) {
		result->hash = mix(result->hash, value.bits);
	}
	result->neutral = value.type == TYPE_SIGNED && value.integer >= 0;
	return result;
}

struct bound_expr *bound_integer(struct binder *b, struct span span, uint64_t bits)
{
	return bound_literal(b, span,
			     value_integer(bits > INT64_MAX ? TYPE_UNSIGNED : TYPE_SIGNED, bits));
}

bool bound_same(struct binder *b, const struct bound_expr *x, const struct bound_expr *y)
{
	if (!x || !y || x->hash != y->hash)
		return x == y;
	bind_spend(b, x->expr.span, x->size);
	return expr_equal(&x->expr, &y->expr);
}

bool bound_evaluate(struct binder *b, const struct bound_expr *x, struct value *value)
{
	struct value *args = NEW_ARRAY(b->arena, struct value, x->expr.args.count);

	bind_spend(b, x->expr.span, 1);
	for (size_t i = 0; i < x->expr.args.count; i++)
		if (!bound_evaluate(b, bound_arg(x, i), &args[i]))
			return false;
	return x->expr.op != OP_COLUMN && scalar_apply(&x->expr, args, value);
}

struct bound_node *bound_node_new(struct binder *b, struct span span, enum operator_kind kind,
				  struct bound_node *input)
{
	struct bound_node *tree = NEW(b->arena, struct bound_node);

	tree->node.kind = kind;
	tree->node.span = bind_place(b, span);
	if (input) {
		tree->node.input = &input->node;
		tree->scans = input->scans;
	}
	if (kind != NODE_SCAN && kind != NODE_STORED)
		return tree;
	if (b->scan_count == MOST_TABLES)
		bind_fail(b, span, "Each use of a WITH name or a view counts in full.",
			  "this statement reads more than %d tables", MOST_TABLES);
	tree->scans = (uint64_t)1 << b->scan_count++;
	return tree;
}

struct bound_node *bound_node_filter(struct binder *b, struct bound_node *input,
				     struct bound_exprs conditions)
{
	const struct bound_expr *condition = bound_all(b, conditions);
	struct bound_node *filter;

	if (!condition)
		return input;
	filter = bound_node_new(b, condition->expr.span, NODE_FILTER, input);
	filter->node.condition = &condition->expr;
	return filter;
}

struct bound_expr *bound_node_column(struct binder *b, struct bound_node *tree, enum type type,
				     const struct bound_expr *source)
{
	struct bound_expr *result = bound_new(b, source ? source->expr.span : tree->node.span,
					      OP_COLUMN, type, NULL, NULL);

	result->expr.column = b->slots.count;
	result->hash = mix(result->hash, result->expr.column);
	result->scans = tree->scans;
	result->traits = TRAIT_NOT_KEY;
	LIST_PUSH(b->arena, b->slots, (struct slot){ tree, tree->slots.count, result, source });
	LIST_PUSH(b->arena, tree->slots, result->expr.column);
	if (source) {
		/* The planner may put the source in the column's place, so it counts in full. */
		weigh(b, result, source);
		result->expr.kind = source->expr.kind;
		result->expr.symbols = source->expr.symbols;
		result->expr.is_task = source->expr.is_task;
		result->unit = source->unit;
		result->is_mixed =
			source->expr.type == TYPE_REAL && bound_may_be_integer(b, source);
	}
	return result;
}
