#include "readplan/check.h"

#include "planner/functions.h"

static bool is_number(enum type type)
{
	return type_is_integer(type) || type == TYPE_REAL;
}

static bool is_text(enum type type)
{
	return type == TYPE_TEXT || type == TYPE_STACK;
}

bool type_fits(enum type type, enum type wanted)
{
	return type == TYPE_NULL || type == wanted || (is_number(type) && is_number(wanted)) ||
	       (is_text(type) && is_text(wanted));
}

/* Of every `step`th argument from number `first` on. */
static bool args_fit(const struct expr *expr, size_t first, size_t step, enum type wanted)
{
	for (size_t i = first; i < expr->args.count; i += step)
		if (!type_fits(expr->args.items[i]->type, wanted))
			return false;
	return true;
}

static bool is_taken_as(enum parameter parameter, enum type type)
{
	switch (parameter) {
	case TAKES_NUMBER:
	case TAKES_INTEGER:
	case TAKES_BITS:
	case TAKES_ENUM:
		return type_fits(type, TYPE_SIGNED);
	case TAKES_TEXT:
	case TAKES_REGEX:
		return type_fits(type, TYPE_TEXT);
	case TAKES_PREVIOUS:
	case TAKES_ANY:
		break;
	}
	return true;
}

static bool takes_args(const struct function *function, struct exprs args)
{
	enum parameter parameter = TAKES_ANY;

	for (size_t i = 0; i < args.count; i++) {
		if (i < ARRAY_SIZE(function->takes) && function->takes[i] != TAKES_PREVIOUS)
			parameter = function->takes[i];
		if (!is_taken_as(parameter, args.items[i]->type))
			return false;
	}
	return true;
}

/* `first` is its first argument, or NULL. */
static bool can_return(const struct function *function, const struct expr *first, enum type type)
{
	switch (function->returns) {
	case RETURNS_SIGNED:
	case RETURNS_REAL:
	case RETURNS_MAGNITUDE:
		return type_fits(type, TYPE_SIGNED);
	case RETURNS_TEXT:
		return type_fits(type, TYPE_TEXT);
	case RETURNS_HISTOGRAM:
		return type == TYPE_HISTOGRAM;
	case RETURNS_FIRST:
	case RETURNS_COMMON:
		break;
	}
	return first && type_fits(first->type, type);
}

bool expr_is_sound(const struct expr *expr, const enum type *row, size_t width)
{
	const struct function *function = op_function(expr->op);
	size_t count = expr->args.count;
	enum type type = expr->type;

	/* First those whose types no signature can state. */
	if (expr->op == OP_CONSTANT)
		return !count && type_fits(expr->constant.type, type);
	if (expr->op == OP_COLUMN)
		return !count && expr->column < width && type_fits(row[expr->column], type);
	if (expr->op == OP_CASE)
		return count % 2 && args_fit(expr, 1, 2, type) &&
		       args_fit(expr, count - 1, 1, type);
	if (expr->op == OP_COALESCE) /* of one argument, it only carries a type or symbols */
		return count && args_fit(expr, 0, 1, type);
	if (expr->op == OP_PICK)
		return count && args_fit(expr, 1, 1, type);
	if (expr->op == OP_CAST)
		return count == 1 && (is_number(type) || type == TYPE_TEXT);
	if (function->returns == RETURNS_COMMON && !args_fit(expr, 0, 1, type))
		return false;
	return function->most_args && count >= function->least_args &&
	       count <= function->most_args && takes_args(function, expr->args) &&
	       can_return(function, count ? expr->args.items[0] : NULL, type);
}

bool aggregate_is_sound(const struct aggregate *aggregate)
{
	const struct function *function = aggregator_function(aggregate->aggregator);
	const struct expr *argument = aggregate->argument;

	return (argument ? is_taken_as(function->takes[0], argument->type)
			 : function->form == FORM_COUNT) &&
	       can_return(function, argument, aggregate->type) && aggregate->fraction >= 0 &&
	       aggregate->fraction <= 1;
}

/* Either may be NULL. */
static bool stands_for(const struct expr *expr, const struct expr *model)
{
	return !expr || !model || type_fits(expr->type, model->type);
}

bool partial_is_sound(const struct partial *partial)
{
	const struct grouping *grouping = &partial->target->grouping;

	if (partial->keys.count != grouping->keys.count)
		return false;
	for (size_t i = 0; i < partial->keys.count; i++)
		if (!stands_for(partial->keys.items[i], grouping->keys.items[i]))
			return false;
	LIST_EACH(part, partial->contributions) {
		const struct aggregate *aggregate;

		if (part->aggregate >= grouping->aggregates.count)
			return false;
		aggregate = &grouping->aggregates.items[part->aggregate];
		if ((!part->value && aggregate->aggregator != AGG_COUNT) ||
		    !stands_for(part->value, aggregate->argument) ||
		    !stands_for(part->by, aggregate->by))
			return false;
	}
	return true;
}

bool step_is_sound(const struct step *step, const struct program *program)
{
	return (step->kind == STEP_INSTANCE || (step->file && step->text)) &&
	       (step->instance_id == INSTANCE_TOP ? step->kind == STEP_APPEND
						  : program->instances[step->instance_id] != NULL);
}
