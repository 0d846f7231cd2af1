/* planner/bind_term.c - makes terms and drafts within the limits, and fails past them. */
#include <stdarg.h>
#include <stdio.h>

#include "base/escape.h"
#include "planner/binder.h"
#include "planner/scalar.h"

enum {
	/* Binding copies a term a few times over. */
	MOST_WORK = 6 * MOST_TERMS,
	TEXT_BYTES_PER_TERM = 16,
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

static void weigh(struct binder *b, struct term *term, const struct term *part)
{
	term->size += part->size;
	if (term->depth <= part->depth)
		term->depth = part->depth + 1;
	if (term->size > MOST_TERMS)
		bind_too_large(b, term->expr.span);
	if (term->depth > MOST_EXPRESSION_DEPTH)
		bind_fail(b, term->expr.span, NULL, "this expression is more than %d levels deep",
			  MOST_EXPRESSION_DEPTH);
}

void term_append(struct binder *b, struct term *term, const struct term *arg)
{
	LIST_PUSH(b->arena, term->expr.args, &arg->expr);
	term->traits |= arg->traits;
	term->scans |= arg->scans;
	term->hash = mix(term->hash, arg->hash);
	weigh(b, term, arg);
}

struct term *term_new(struct binder *b, struct span span, enum op op, enum type type,
		      const struct term *first, const struct term *second)
{
	struct term *term = NEW(b->arena, struct term);

	bind_spend(b, span, 1);
	term->expr = (struct expr){ .op = op, .type = type, .span = bind_place(b, span) };
	if (type == TYPE_TEXT || type == TYPE_STACK)
		term->expr.kind = type == TYPE_TEXT ? KIND_TEXT : KIND_STACK;
	term->size = 1;
	term->hash = mix(1, op);
	if (first)
		term_append(b, term, first);
	if (second)
		term_append(b, term, second);
	return term;
}

struct term *term_copy(struct binder *b, struct span span, const struct term *term)
{
	struct term *copy = arena_copy(b->arena, term, sizeof(*term));

	bind_spend(b, span, 1);
	copy->expr.span = bind_place(b, span);
	copy->expr.args.capacity = 0; /* they are shared */
	return copy;
}

struct term *term_literal(struct binder *b, struct span span, struct value value)
{
	struct term *term = term_new(b, span, OP_CONSTANT, value.type, NULL, NULL);

	term->expr.constant = value;
	if (value.type == TYPE_TEXT) {
		term->size += value.text.length / TEXT_BYTES_PER_TERM;
		bind_spend(b, span, term->size);
		for (size_t i = 0; i < value.text.length; i++)
			term->hash = mix(term->hash, (unsigned char)value.text.bytes[i]);
	} else if (value.type != TYPE_NULL) {
		term->hash = mix(term->hash, value.bits);
	}
	term->neutral = value.type == TYPE_SIGNED && value.integer >= 0;
	return term;
}

struct term *term_integer(struct binder *b, struct span span, uint64_t bits)
{
	return term_literal(b, span,
			    value_integer(bits > INT64_MAX ? TYPE_UNSIGNED : TYPE_SIGNED, bits));
}

bool term_same(struct binder *b, const struct term *x, const struct term *y)
{
	if (!x || !y || x->hash != y->hash)
		return x == y;
	bind_spend(b, x->expr.span, x->size);
	return expr_equal(&x->expr, &y->expr);
}

bool term_evaluate(struct binder *b, const struct term *term, struct value *value)
{
	struct value *args = NEW_ARRAY(b->arena, struct value, term->expr.args.count);

	bind_spend(b, term->expr.span, 1);
	for (size_t i = 0; i < term->expr.args.count; i++)
		if (!term_evaluate(b, term_arg(term, i), &args[i]))
			return false;
	return term->expr.op != OP_COLUMN && scalar_apply(&term->expr, args, value);
}

struct draft *draft_new(struct binder *b, struct span span, enum operator_kind kind,
			struct draft *input)
{
	struct draft *draft = NEW(b->arena, struct draft);

	draft->node.kind = kind;
	draft->node.span = bind_place(b, span);
	if (input) {
		draft->node.input = &input->node;
		draft->scans = input->scans;
	}
	if (kind != NODE_SCAN && kind != NODE_STORED)
		return draft;
	if (b->scan_count == MOST_TABLES)
		bind_fail(b, span, "Each use of a WITH name or a view counts in full.",
			  "this statement reads more than %d tables", MOST_TABLES);
	draft->scans = (uint64_t)1 << b->scan_count++;
	return draft;
}

struct draft *draft_filter(struct binder *b, struct draft *input, struct terms conditions)
{
	const struct term *condition = term_all(b, conditions);
	struct draft *filter;

	if (!condition)
		return input;
	filter = draft_new(b, condition->expr.span, NODE_FILTER, input);
	filter->node.condition = &condition->expr;
	return filter;
}

struct term *draft_column(struct binder *b, struct draft *draft, enum type type,
			  const struct term *source)
{
	struct term *term = term_new(b, source ? source->expr.span : draft->node.span, OP_COLUMN,
				     type, NULL, NULL);

	term->expr.column = b->slots.count;
	term->hash = mix(term->hash, term->expr.column);
	term->scans = draft->scans;
	term->traits = TRAIT_MEASURED;
	LIST_PUSH(b->arena, b->slots, (struct slot){ draft, draft->slots.count, term });
	LIST_PUSH(b->arena, draft->slots, term->expr.column);
	if (source) {
		/* Later stages may write the source out again in the column's place. */
		weigh(b, term, source);
		term->expr.kind = source->expr.kind;
		term->expr.symbols = source->expr.symbols;
		term->expr.is_task = source->expr.is_task;
		term->unit = source->unit;
	}
	return term;
}
