/*
 * planner/functions/ says what each operator means. Here are the shortcuts for the common cases,
 * and the operators that need not evaluate all of their arguments.
 */
#include "executor/formula.h"

#include "planner/functions/text/regex.h"

static const struct value null = { .type = TYPE_NULL };
static const struct value truths[] = { { .type = TYPE_SIGNED, .bits = 0 },
				       { .type = TYPE_SIGNED, .bits = 1 } };

static const struct value *argument(struct formula *formula, size_t index, const struct value *row)
{
	return formula_value(&formula->args.items[index], row);
}

static const struct value *converted(struct formula *formula, const struct value *value)
{
	formula->result = *value;
	scalar_convert(&formula->result, formula->type);
	return &formula->result;
}

static const struct value *run_constant(struct formula *formula, const struct value *row)
{
	(void)row;
	return &formula->result;
}

static const struct value *run_column(struct formula *formula, const struct value *row)
{
	return converted(formula, &row[formula->column]);
}

static const struct value *run_scalar(struct formula *formula, const struct value *row)
{
	for (size_t i = 0; i < formula->args.count; i++)
		formula->operands[i] = *argument(formula, i, row);
	formula->result = call_evaluate(&formula->call);
	return &formula->result;
}

/* Counters and times of events wrap, but a query of constants should not hide a wrong number. */
static const struct value *run_checked(struct formula *formula, const struct value *row)
{
	struct context *context = formula->context;

	run_scalar(formula, row);
	if (scalar_overflows(formula->expr, formula->operands)) {
		context->failed = true;
		diag_query(context->diag, formula->expr->span, "integer overflow");
		diag_hint(context->diag, "CAST an operand to REAL.");
	}
	return &formula->result;
}

static bool can_overflow(const struct expr *expr)
{
	return type_is_integer(expr->type) &&
	       (expr->op == OP_ADD || expr->op == OP_SUBTRACT || expr->op == OP_MULTIPLY ||
		expr->op == OP_DIVIDE || expr->op == OP_NEGATE);
}

static const struct value *run_integer_sum(struct formula *formula, const struct value *row)
{
	const struct value *a = argument(formula, 0, row), *b = argument(formula, 1, row);

	if (a->type == TYPE_NULL || b->type == TYPE_NULL)
		return &null;
	formula->result.type = formula->type;
	formula->result.bits = formula->expr->op == OP_ADD ? a->bits + b->bits : a->bits - b->bits;
	return &formula->result;
}

static const struct value *run_comparison(struct formula *formula, const struct value *row)
{
	const struct value *a = argument(formula, 0, row), *b = argument(formula, 1, row);
	int order;

	if (a->type == TYPE_NULL || b->type == TYPE_NULL)
		return &null;
	/* Below 2^63 the sign makes no difference. */
	if (type_is_integer(a->type) && type_is_integer(b->type) && (a->bits | b->bits) >> 63 == 0)
		order = (a->bits > b->bits) - (a->bits < b->bits);
	else
		order = value_compare(a, b);
	return &truths[formula->orders >> (order + 1) & 1];
}

static const struct value *run_connective(struct formula *formula, const struct value *row)
{
	bool decisive = formula->expr->op == OP_OR;
	const struct value *result = &truths[!decisive];

	for (size_t i = 0; i < formula->args.count; i++) {
		const struct value *operand = argument(formula, i, row);

		if (operand->type == TYPE_NULL)
			result = &null;
		else if (scalar_is_true(operand) == decisive)
			return &truths[decisive];
	}
	return result;
}

/* The arguments after the first are those that are not among `constants`. */
static const struct value *run_in(struct formula *formula, const struct value *row)
{
	const struct value *sought = argument(formula, 0, row), *result = &truths[false];

	if (sought->type == TYPE_NULL)
		return formula->expr->args.count > 1 ? &null : result;
	if (map_find(formula->constants, hash_add(0, sought), sought))
		return &truths[true];
	for (size_t i = 1; i < formula->args.count; i++) {
		const struct value *item = argument(formula, i, row);

		if (item->type == TYPE_NULL)
			result = &null;
		else if (values_are_same(sought, item))
			return &truths[true];
	}
	return result;
}

static const struct value *run_case(struct formula *formula, const struct value *row)
{
	size_t i = 0;

	for (; i + 1 < formula->args.count; i += 2)
		if (scalar_is_true(argument(formula, i, row)))
			return converted(formula, argument(formula, i + 1, row));
	return converted(formula, argument(formula, i, row));
}

static const struct value *run_pick(struct formula *formula, const struct value *row)
{
	const struct value *index = argument(formula, 0, row);

	if (index->type == TYPE_NULL || index->bits >= formula->args.count - 1)
		return &null;
	return converted(formula, argument(formula, (size_t)index->bits + 1, row));
}

static const struct value *run_making_text(struct formula *formula, const struct value *row)
{
	struct context *context = formula->context;

	formula->call.text->length = 0;
	run_scalar(formula, row);
	if (formula->call.text->failed)
		context_no_memory(context);
	context->failed |= context->diag->failure != FAILURE_NONE;
	return &formula->result;
}

static const struct value *run_in_scope(struct formula *formula, const struct value *row)
{
	const struct executor_options *options = &formula->context->options;
	const struct value *pid = argument(formula, 0, row);

	if (pid->type == TYPE_NULL)
		return &null;
	return &truths[options->in_scope && options->in_scope(options->scope, pid->bits)];
}

static void prepare(struct context *context, struct formula *formula, const struct expr *expr);

struct formulas formulas_new(struct context *context, struct exprs exprs)
{
	struct formula *items = NEW_ARRAY(&context->arena, struct formula, exprs.count);

	for (size_t i = 0; i < exprs.count; i++)
		prepare(context, &items[i], exprs.items[i]);
	return (struct formulas){ items, exprs.count };
}

static void prepare_in(struct context *context, struct formula *formula)
{
	struct map *constants = NEW(&context->arena, struct map);
	struct exprs rest = { 0 };

	*constants = (struct map){ .key_width = 1, .entry_size = sizeof(struct map_entry) };
	formula->constants = constants;
	LIST_PUSH(&context->arena, context->formulas, formula);
	LIST_EACH(arg, formula->expr->args) {
		const struct value *item = &(*arg)->constant;

		if (!rest.count || (*arg)->op != OP_CONSTANT || item->type == TYPE_NULL)
			LIST_PUSH(&context->arena, rest, *arg);
		else if (!map_find(constants, hash_add(0, item), item) &&
			 !map_add(constants, hash_add(0, item), item))
			context_no_memory(context);
	}
	formula->args = formulas_new(context, rest);
	formula->run = run_in;
}

static void prepare_call(struct context *context, struct formula *formula)
{
	const struct expr *expr = formula->expr;
	struct call *call = &formula->call;

	formula->operands = NEW_ARRAY(&context->arena, struct value, expr->args.count);
	*call = (struct call){ .function = op_function(expr->op),
			       .expr = expr,
			       .args = formula->operands };
	formula->run = run_scalar;
	if (call->function->makes_text || (expr->op == OP_CAST && expr->type == TYPE_TEXT)) {
		call->text = NEW(&context->arena, struct buffer);
		call->most_bytes = MOST_MADE_BYTES;
		call->regex = NEW(&context->arena, struct regex *);
		call->catalog = context->options.catalog;
		call->diag = context->diag;
		LIST_PUSH(&context->arena, context->formulas, formula);
		formula->run = run_making_text;
	}
}

static void prepare(struct context *context, struct formula *formula, const struct expr *expr)
{
	enum op op = expr->op;

	*formula = (struct formula){ .is_column = op == OP_COLUMN,
				     .type = expr->type,
				     .column = expr->column,
				     .expr = expr,
				     .context = context,
				     .orders = op_function(op)->orders };
	if (op == OP_IN) {
		prepare_in(context, formula);
		return;
	}
	formula->args = formulas_new(context, expr->args);
	if (op == OP_CONSTANT) {
		converted(formula, &expr->constant);
		formula->run = run_constant;
	} else if (op == OP_COLUMN) {
		formula->run = run_column;
	} else if (context->is_constant && can_overflow(expr)) {
		prepare_call(context, formula);
		formula->run = run_checked;
	} else if ((op == OP_ADD || op == OP_SUBTRACT) && type_is_integer(expr->type)) {
		formula->run = run_integer_sum;
	} else if (formula->orders) {
		formula->run = run_comparison;
	} else if (op == OP_AND || op == OP_OR) {
		formula->run = run_connective;
	} else if (op == OP_CASE) {
		formula->run = run_case;
	} else if (op == OP_PICK) {
		formula->run = run_pick;
	} else if (op == OP_IN_SCOPE) {
		formula->run = run_in_scope;
	} else {
		prepare_call(context, formula);
	}
}

struct formula *formula_new(struct context *context, const struct expr *expr)
{
	return expr ? formulas_new(context, (struct exprs){ &expr, 1, 1 }).items : NULL;
}

void formulas_release(struct context *context)
{
	LIST_EACH(formula, context->formulas) {
		if ((*formula)->call.text) {
			buffer_free((*formula)->call.text);
			regex_free(*(*formula)->call.regex);
		}
		if ((*formula)->constants)
			map_clear((*formula)->constants);
	}
}
