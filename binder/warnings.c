/* binder/warnings.c - comparisons that are valid, but cannot mean what their author wanted. */
#include <string.h>

#include "binder/binder.h"
#include "planner/scalar.h"

enum {
	LONGEST_TASK_NAME = TASK_NAME_BYTES - 1,
	/* No clock has been up for this many seconds, and no event is this few ns after boot. */
	MOST_SECONDS = 2000000000,
};

/* A statement may be bound more than once. */
static void warn(struct binder *b, bool *has_warned, const char *warning)
{
	notes_add_once(b->diag->notes, warning);
	*has_warned = true;
}

/* The column of a scan that `x` repeats, through subqueries, keys and lag(); or NULL. */
static const struct scan_column *origin_of(const struct binder *b, const struct bound_expr *x)
{
	while (x->expr.op == OP_COLUMN) {
		const struct slot *slot = &b->slots.items[x->expr.column];

		if (!slot->source || slot->value->traits & TRAIT_AGGREGATE)
			break;
		x = slot->source;
	}
	return bound_source(b, x);
}

/* Some kernels give a task's name a field of any length, and still cut it. */
static bool is_task_name(const struct scan_column *column)
{
	const struct field *field = column->field;
	size_t length = field ? strlen(field->name) : 0, suffix = strlen("comm");

	return column->reading == READ_COMM ||
	       (length >= suffix && !strcmp(field->name + length - suffix, "comm") &&
		(field->layout != LAYOUT_CHARS || field->size == LONGEST_TASK_NAME + 1));
}

/* `needed` is the length of the shortest text that would pass. */
static void check_length(struct binder *b, const struct bound_expr *subject, size_t needed)
{
	const struct scan_column *column = b->warned_of_length ? NULL : origin_of(b, subject);

	if (!column || column->type != TYPE_TEXT)
		return;
	if (is_task_name(column) && needed > LONGEST_TASK_NAME)
		warn(b, &b->warned_of_length,
		     arena_printf(b->arena,
				  "warning: the kernel cuts a task's name at %d bytes, so %s never "
				  "matches a text of %zu; use its first %d",
				  LONGEST_TASK_NAME, column->field ? column->field->name : "comm",
				  needed, LONGEST_TASK_NAME));
	else if (column->reading == READ_FIELD && column->field->layout == LAYOUT_CHARS &&
		 needed > column->field->size)
		warn(b, &b->warned_of_length,
		     arena_printf(
			     b->arena,
			     "warning: %s is a char[%u], so it never matches a text of %zu bytes",
			     column->field->name, column->field->size, needed));
}

static void check_seconds(struct binder *b, double number)
{
	if (!b->warned_of_seconds && number > 0 && number < MOST_SECONDS)
		warn(b, &b->warned_of_seconds,
		     arena_printf(
			     b->arena,
			     "warning: a time is shown in seconds and compared in nanoseconds; "
			     "for %.15g seconds, write %.15gs",
			     number, number));
}

static void check_constant(struct binder *b, enum op op, const struct bound_expr *subject,
			   const struct bound_expr *other)
{
	const struct value *constant = &other->expr.constant;

	if (other->expr.op != OP_CONSTANT)
		return;
	if (constant->type == TYPE_REAL && !other->unit && subject->expr.kind == KIND_TIME)
		check_seconds(b, constant->real);
	if (constant->type == TYPE_TEXT && (op == OP_EQUAL || op == OP_NOT_EQUAL))
		check_length(b, subject, constant->text.length);
}

void warn_of_comparison(struct binder *b, enum op op, const struct bound_expr *x,
			const struct bound_expr *y)
{
	check_constant(b, op, x, y);
	check_constant(b, op, y, x);
}

void warn_of_match(struct binder *b, enum op op, const struct bound_expr *text,
		   const struct bound_expr *pattern)
{
	const struct value *constant = &pattern->expr.constant;

	if (pattern->expr.op == OP_CONSTANT && constant->type == TYPE_TEXT)
		check_length(b, text, scalar_shortest_match(op, constant->text));
}
