/* binder/types.c - which operands an operator takes, and the type and kind of its result. */
#include "binder/finished/finished.h"
#include "binder/forms/forms.h"

static bool is_number(const struct bound_expr *x)
{
	return type_is_integer(x->expr.type) || x->expr.type == TYPE_REAL;
}

static bool is_text(const struct bound_expr *x)
{
	return x->expr.type == TYPE_TEXT || x->expr.type == TYPE_STACK;
}

const char *type_phrase(enum type type)
{
	static const char *const phrases[] = {
		[TYPE_NULL] = "NULL",
		[TYPE_SIGNED] = "an integer",
		[TYPE_UNSIGNED] = "an integer",
		[TYPE_REAL] = "a real",
		[TYPE_TEXT] = "text",
		[TYPE_STACK] = "a stack",
		[TYPE_HISTOGRAM] = "a histogram",
	};

	return phrases[type];
}

static noreturn void wrong_type(struct binder *b, const struct bound_expr *x, const char *user,
				const char *wanted)
{
	const char *hint = NULL;

	if (x->expr.type == TYPE_TEXT && x->expr.op == OP_CONSTANT)
		hint = "Both ' and \" make a string; a name goes in `backticks`.";
	else if (x->expr.type == TYPE_TEXT || x->expr.type == TYPE_REAL)
		hint = "CAST(x AS long) makes an integer.";
	bind_fail(b, x->expr.span, hint, "%s needs %s, and this is %s", user, wanted,
		  type_phrase(x->expr.type));
}

void bound_need_number(struct binder *b, const struct bound_expr *x, const char *user)
{
	if (!is_number(x) && x->expr.type != TYPE_NULL)
		wrong_type(b, x, user, "a number");
}

void bound_need_integer(struct binder *b, const struct bound_expr *x, const char *user)
{
	if (!type_is_integer(x->expr.type) && x->expr.type != TYPE_NULL)
		wrong_type(b, x, user, "an integer");
}

void bound_need_text(struct binder *b, const struct bound_expr *x, const char *user)
{
	if (!is_text(x) && x->expr.type != TYPE_NULL)
		bind_fail(b, x->expr.span, "CAST(x AS text) makes text.",
			  "%s needs text, and this is %s", user, type_phrase(x->expr.type));
}

void bound_need_condition(struct binder *b, const struct bound_expr *x)
{
	if (!is_number(x) && x->expr.type != TYPE_NULL)
		bind_fail(b, x->expr.span, "Compare it with something.", "%s cannot be a condition",
			  type_phrase(x->expr.type));
}

void bound_need_key(struct binder *b, const struct bound_expr *x, const char *user)
{
	if (x->expr.type == TYPE_HISTOGRAM)
		bind_fail(b, x->expr.span, NULL, "%s cannot take a histogram", user);
}

static enum time_unit merge_units(struct binder *b, enum time_unit unit, const struct bound_expr *x)
{
	if (unit && x->unit && unit != x->unit)
		bind_fail(b, x->expr.span,
			  "A literal with a unit is in nanoseconds: use ts, or leave the unit out.",
			  "this mixes microseconds with a unit literal");
	return unit ? unit : x->unit;
}

enum time_unit common_unit(struct binder *b, const struct bound_expr *x, const struct bound_expr *y)
{
	return merge_units(b, x->unit, y);
}

static enum type common_number_type(const struct bound_expr *const *operands, size_t count)
{
	bool any_signed = false, any_unsigned = false;

	for (size_t i = 0; i < count; i++) {
		if (operands[i]->expr.type == TYPE_REAL)
			return TYPE_REAL;
		any_signed |= operands[i]->expr.type == TYPE_SIGNED && !operands[i]->neutral;
		any_unsigned |= operands[i]->expr.type == TYPE_UNSIGNED;
	}
	return any_unsigned && !any_signed ? TYPE_UNSIGNED : TYPE_SIGNED;
}

static enum kind sum_kind(enum op op, enum kind x, enum kind y)
{
	bool x_is_amount = x == KIND_DURATION || x == KIND_BYTES;
	bool x_is_place = x == KIND_TIME || x == KIND_POINTER || x == KIND_KERNEL_ADDRESS;

	if (x == KIND_TIME && y == KIND_TIME)
		return op == OP_SUBTRACT ? KIND_DURATION : KIND_NUMBER;
	if ((x_is_amount && x == y) || ((x_is_amount || x_is_place) && y == KIND_NUMBER))
		return x;
	if (x == KIND_NUMBER && (y == KIND_DURATION || y == KIND_BYTES))
		return y;
	if ((x == KIND_TIME && y == KIND_DURATION) ||
	    (op == OP_ADD && x == KIND_DURATION && y == KIND_TIME))
		return KIND_TIME;
	return KIND_NUMBER;
}

static bool is_count(const struct bound_expr *x)
{
	return x->is_total && x->expr.kind == KIND_NUMBER;
}

/* As in 100us / 2. */
static bool scales_unit_literal(struct binder *b, enum op op, const struct bound_expr *x,
				const struct bound_expr *y)
{
	struct value value;

	return (op == OP_DIVIDE || op == OP_REMAINDER || op == OP_SHIFT_LEFT ||
		op == OP_SHIFT_RIGHT) &&
	       x->unit == UNIT_LITERAL && !y->unit && y->expr.kind != KIND_DURATION &&
	       bound_evaluate(b, x, &value);
}

/* Scaling by a plain number is how people change a unit, so it makes a plain number. */
static void take_meaning(struct binder *b, struct bound_expr *result, const struct bound_expr *x,
			 const struct bound_expr *y)
{
	enum op op = result->expr.op;
	enum time_unit unit = common_unit(b, x, y);
	enum kind kind = x->expr.kind;

	if (op == OP_ADD || op == OP_SUBTRACT) {
		result->expr.kind = sum_kind(op, kind, y->expr.kind);
		result->unit = unit;
	} else if (op == OP_DIVIDE && is_count(y)) {
		result->expr.kind =
			kind == KIND_DURATION || kind == KIND_BYTES ? kind : KIND_NUMBER;
		result->unit = unit;
	} else if ((op == OP_MULTIPLY && unit == UNIT_LITERAL && x->unit != y->unit) ||
		   scales_unit_literal(b, op, x, y)) {
		result->expr.kind = KIND_DURATION;
		result->unit = unit;
	}
}

struct bound_expr *bound_arithmetic(struct binder *b, struct span span, enum op op,
				    const struct bound_expr *x, const struct bound_expr *y)
{
	const struct bound_expr *operands[] = { x, y };
	enum type type = common_number_type(operands, ARRAY_SIZE(operands));
	struct bound_expr *result;

	bound_need_number(b, x, "arithmetic");
	bound_need_number(b, y, "arithmetic");
	if (type != TYPE_REAL && op == OP_SUBTRACT)
		type = TYPE_SIGNED;
	if (type != TYPE_REAL && (op == OP_SHIFT_LEFT || op == OP_SHIFT_RIGHT))
		type = x->expr.type == TYPE_UNSIGNED ? TYPE_UNSIGNED : TYPE_SIGNED;
	result = type == TYPE_REAL && op == OP_DIVIDE ? bound_mixed_quotient(b, span, x, y) : NULL;
	if (!result)
		result = bound_new(b, span, op, type, x, y);
	take_meaning(b, result, x, y);
	return result;
}

static const struct bound_expr *syscall_number(struct binder *b, const struct bound_expr *name)
{
	int64_t id = catalog_syscall_id(b->catalog, name->expr.constant.text);
	struct bound_expr *number;

	if (id < 0)
		return NULL;
	number = arena_copy(b->arena, bound_integer(b, name->expr.span, (uint64_t)id),
			    sizeof(*number));
	number->expr.kind = KIND_SYSCALL;
	return number;
}

static bool is_string(const struct bound_expr *x)
{
	return x->expr.op == OP_CONSTANT && x->expr.type == TYPE_TEXT;
}

/* Checks that `x` can be compared with `with`. The name of a number becomes that number. */
const struct bound_expr *bound_comparable(struct binder *b, const struct bound_expr *x,
					  const struct bound_expr *with)
{
	const struct bound_expr *number = is_number(x) ? x : with, *named;
	const char *hint = "CAST converts one to the other.";

	bound_need_key(b, x, "a comparison");
	bound_need_key(b, with, "a comparison");
	(void)common_unit(b, with, x);
	if (!(is_text(x) && is_number(with)) && !(is_number(x) && is_text(with)))
		return x;
	if (with->expr.kind == KIND_SYSCALL && is_string(x)) {
		number = syscall_number(b, x);
		if (!number)
			bind_fail(b, x->expr.span, NULL, "no system call is called %s",
				  bind_shown(b, arena_text(b->arena, x->expr.constant.text.bytes,
							   x->expr.constant.text.length)));
		return number;
	}
	named = is_string(x) ? bind_named_number(b, x, with) : NULL;
	if (named)
		return named;
	if (number->expr.symbols)
		hint = "symbolic(x) gives the name of the number.";
	else if (number->expr.kind == KIND_IP_ADDRESS)
		hint = "inet(x) gives the address as text.";
	else if (number->expr.kind == KIND_KERNEL_ADDRESS)
		hint = "sym(x) gives the name of the function.";
	else if (number->expr.kind == KIND_DEVICE)
		hint = "dev_name(x) gives the device as text.";
	else if (number->expr.kind == KIND_POINTER)
		hint = "str(x) and user_str(x) give the text that a pointer leads to.";
	bind_fail(b, x->expr.span, hint, "cannot compare %s with %s", type_phrase(with->expr.type),
		  type_phrase(x->expr.type));
}

struct bound_expr *bound_compare(struct binder *b, struct span span, enum op op,
				 const struct bound_expr *x, const struct bound_expr *y)
{
	warn_of_comparison(b, op, x, y);
	if (is_string(x))
		x = bound_comparable(b, x, y);
	return bound_new(b, span, op, TYPE_SIGNED, x, bound_comparable(b, y, x));
}

/* For CASE and coalesce. Constants have no say in the kind, unless there is nothing else. */
void bound_take_type_of(struct binder *b, struct bound_expr *result, struct bound_exprs choices)
{
	const struct bound_expr *first = NULL, *shown = NULL;
	bool alike = true, all_stacks = true;

	LIST_EACH(each, choices) {
		const struct bound_expr *choice = *each;

		if (choice->expr.type == TYPE_NULL)
			continue;
		bound_need_key(b, choice, "a choice between values");
		first = first ? first : choice;
		if (is_text(choice) != is_text(first))
			bind_fail(b, choice->expr.span, "CAST converts one to the other.",
				  "this is %s, and an earlier choice is %s",
				  type_phrase(choice->expr.type), type_phrase(first->expr.type));
		result->unit = merge_units(b, result->unit, choice);
		all_stacks &= choice->expr.type == TYPE_STACK;
		if (choice->expr.op == OP_CONSTANT && !choice->unit)
			continue;
		shown = shown ? shown : choice;
		alike &= choice->expr.kind == shown->expr.kind &&
			 choice->expr.symbols == shown->expr.symbols;
	}
	if (!first)
		return;
	if (is_text(first)) {
		result->expr.type = all_stacks ? TYPE_STACK : TYPE_TEXT;
		result->expr.kind = all_stacks ? KIND_STACK : KIND_TEXT;
		return;
	}
	result->expr.type = common_number_type(choices.items, choices.count);
	if (shown && alike &&
	    (result->expr.type != TYPE_REAL || shown->expr.kind == KIND_DURATION)) {
		result->expr.kind = shown->expr.kind;
		result->expr.symbols = shown->expr.symbols;
	}
}

const struct bound_expr *bound_all(struct binder *b, struct bound_exprs conditions)
{
	struct bound_expr *all;

	if (conditions.count < 2)
		return conditions.count ? conditions.items[0] : NULL;
	all = bound_new(b, conditions.items[0]->expr.span, OP_AND, TYPE_SIGNED, NULL, NULL);
	LIST_EACH(condition, conditions)
		bound_append(b, all, *condition);
	return all;
}

/*
 * syscall_name(id) = 'lseek' keeps the same rows as id = 8, which the kernel can test. The two
 * differ as values, for an id with no name, so this is only for a whole condition.
 */
static const struct bound_expr *by_syscall_number(struct binder *b,
						  const struct bound_expr *condition)
{
	enum op op = condition->expr.op;
	size_t subject;
	struct bound_expr *test;

	if (op != OP_EQUAL && op != OP_IN)
		return condition;
	subject = op == OP_EQUAL && is_string(bound_arg(condition, 0));
	if (bound_arg(condition, subject)->expr.op != OP_SYSCALL_NAME)
		return condition;
	test = bound_new(b, condition->expr.span, op, TYPE_SIGNED,
			 bound_arg(bound_arg(condition, subject), 0), NULL);
	test->scans = condition->scans;
	for (size_t i = 0; i < condition->expr.args.count; i++) {
		const struct bound_expr *name = bound_arg(condition, i);
		const struct bound_expr *number = is_string(name) ? syscall_number(b, name) : NULL;

		if (number)
			bound_append(b, test, number);
		else if (i != subject)
			return condition;
	}
	return test;
}

static bool always_holds(struct binder *b, const struct bound_expr *x)
{
	struct value value;

	for (size_t i = 0; x->expr.op == OP_OR && i < x->expr.args.count; i++)
		if (always_holds(b, bound_arg(x, i)))
			return true;
	return x->expr.op != OP_OR && bound_evaluate(b, x, &value) && type_is_integer(value.type) &&
	       value.bits;
}

void bound_split(struct binder *b, const struct bound_expr *condition,
		 struct bound_exprs *conditions)
{
	if (!condition)
		return;
	bind_spend(b, condition->expr.span, 1);
	/* While it is turned off, ($comm = '*' OR comm GLOB $comm) must not even read `comm`. */
	if (b->used_parameters.count && condition->expr.op == OP_OR && always_holds(b, condition))
		return;
	if (condition->expr.op != OP_AND) {
		LIST_PUSH(b->arena, *conditions, by_syscall_number(b, condition));
		return;
	}
	for (size_t i = 0; i < condition->expr.args.count; i++)
		bound_split(b, bound_arg(condition, i), conditions);
}
