/* source/print_format.c - learns what a field stands for from the way its event prints it. */
#include <ctype.h>
#include <stdlib.h>

#include "source/file.h"
#include "source/format.h"

struct study {
	struct arena *arena;
	struct field *field;
	LIST(struct symbol) symbols;
	const char *separator;
	const char *zero_name; /* printed in place of the flags when none is set */
};

static bool is_operator(const struct tep_print_arg *arg, const char *spelling)
{
	return arg && arg->type == TEP_PRINT_OP && arg->op.op && !strcmp(arg->op.op, spelling);
}

static bool is_field(const struct tep_print_arg *arg, const struct field *field)
{
	while (arg && arg->type == TEP_PRINT_TYPE)
		arg = arg->typecast.item;
	if (arg && arg->type == TEP_PRINT_STRING)
		return arg->string.string && !strcmp(arg->string.string, field->name);
	if (arg && arg->type == TEP_PRINT_DYNAMIC_ARRAY)
		return arg->dynarray.field && !strcmp(arg->dynarray.field->name, field->name);
	return arg && arg->type == TEP_PRINT_FIELD && arg->field.name &&
	       !strcmp(arg->field.name, field->name);
}

static bool is_masked_field(const struct tep_print_arg *arg, const struct field *field)
{
	return is_operator(arg, "&") && is_field(arg->op.left, field);
}

static bool is_address_of_field(const struct tep_print_arg *arg, const struct field *field)
{
	return is_operator(arg, "&") && (!arg->op.left || arg->op.left->type == TEP_PRINT_NULL) &&
	       is_field(arg->op.right, field);
}

static const char *atom_of(const struct tep_print_arg *arg)
{
	return arg && arg->type == TEP_PRINT_ATOM ? arg->atom.atom : NULL;
}

/* False for the name of an enum that the kernel did not replace by its value. */
static bool parse_number(const char *text, uint64_t *value)
{
	if (!text || !isdigit((unsigned char)text[text[0] == '-']))
		return false;
	*value = strtoull(text, NULL, 0);
	return true;
}

/* Knows just the operators that masks are made with. */
static bool evaluate(const struct tep_print_arg *arg, uint64_t *value)
{
	uint64_t left, right;

	if (!arg || arg->type != TEP_PRINT_OP)
		return parse_number(atom_of(arg), value);
	if (!evaluate(arg->op.left, &left) || !evaluate(arg->op.right, &right))
		return false;
	if (is_operator(arg, "|"))
		*value = left | right;
	else if (is_operator(arg, "+"))
		*value = left + right;
	else if (is_operator(arg, "<<") && right < 64)
		*value = left << right;
	else
		return false;
	return true;
}

static void add_symbol(struct study *study, uint64_t value, const char *prefix, const char *name)
{
	LIST_PUSH(study->arena, study->symbols,
		  (struct symbol){
			  bits_narrow(value, study->field->value_size, study->field->is_signed),
			  arena_printf(study->arena, "%s%s", prefix, name) });
}

static void add_symbols(struct study *study, const struct tep_print_flag_sym *symbol)
{
	uint64_t value;

	for (; symbol; symbol = symbol->next)
		if (symbol->str && symbol->str[0] && parse_number(symbol->value, &value))
			add_symbol(study, value, "", symbol->str);
}

static void find_symbols(struct study *study, const struct tep_print_arg *arg);

/*
 * A task's state is printed as `state & MASK ? flags : "R"` and then `state & BIT ? "+" : ""`.
 * That names 0, and BIT alone.
 */
static void find_symbols_in_choice(struct study *study, const struct tep_print_arg *condition,
				   const struct tep_print_arg *yes, const struct tep_print_arg *no)
{
	bool had_none = !study->symbols.count;
	uint64_t bit;

	find_symbols(study, yes);
	find_symbols(study, no);
	if (!study->separator || !atom_of(no) ||
	    !(is_field(condition, study->field) || is_masked_field(condition, study->field)))
		return;
	if (had_none && atom_of(no)[0]) {
		study->zero_name = atom_of(no);
		add_symbol(study, 0, "", study->zero_name);
	} else if (study->zero_name && atom_of(yes) && is_operator(condition, "&") &&
		   evaluate(condition->op.right, &bit)) {
		add_symbol(study, bit, study->zero_name, atom_of(yes));
	}
}

static void find_symbols(struct study *study, const struct tep_print_arg *arg)
{
	const struct field *field = study->field;

	if (is_operator(arg, "?") && is_operator(arg->op.right, ":")) {
		find_symbols_in_choice(study, arg->op.left, arg->op.right->op.left,
				       arg->op.right->op.right);
	} else if (!arg || study->symbols.count) {
		return;
	} else if (arg->type == TEP_PRINT_SYMBOL && is_field(arg->symbol.field, field)) {
		add_symbols(study, arg->symbol.symbols);
	} else if (arg->type == TEP_PRINT_FLAGS && arg->flags.delim &&
		   (is_field(arg->flags.field, field) ||
		    is_masked_field(arg->flags.field, field))) {
		add_symbols(study, arg->flags.flags);
		if (study->symbols.count)
			study->separator = arena_printf(study->arena, "%s", arg->flags.delim);
	}
}

/* `conversion` points at its letter, as at the p of %pS. */
static void apply_conversion(struct field *field, const char *conversion,
			     const struct tep_print_arg *arg)
{
	bool is_integer = field->layout == LAYOUT_INTEGER;

	if (starts_with(conversion, "pI") || starts_with(conversion, "pi")) {
		if (is_integer ? field->size == sizeof(uint32_t) && is_address_of_field(arg, field)
			       : field->kind != KIND_TEXT && is_field(arg, field))
			field->kind = KIND_IP_ADDRESS;
	} else if (!is_field(arg, field)) {
		return;
	} else if (conversion[0] == 'p' && is_integer) {
		if (conversion[1] && strchr("SsFfB", conversion[1]))
			field->kind = KIND_KERNEL_ADDRESS;
		else if (field->kind == KIND_NUMBER)
			field->kind = KIND_POINTER;
	} else if (conversion[0] == 's' && strstr(field->declared, "char")) {
		if (field->layout == LAYOUT_DYNAMIC_ARRAY)
			field->layout = LAYOUT_DYNAMIC_TEXT;
		else if (field->layout == LAYOUT_ARRAY && field->size)
			field->layout = LAYOUT_CHARS;
		else if (field->kind == KIND_POINTER)
			field->pointee = POINTEE_KERNEL_TEXT;
		else
			return;
		field->kind = KIND_TEXT;
	}
}

static void apply_conversions(const struct tep_print_fmt *print, struct field *field)
{
	const struct tep_print_arg *arg = print->args;

	for (const char *at = print->format; at && arg && (at = strchr(at, '%')); at++) {
		for (at++; *at && strchr("-+ #.*0123456789hlLzZtj", *at); at++)
			if (*at == '*' && arg)
				arg = arg->next;
		if (!*at || !arg)
			return;
		if (*at != '%') {
			apply_conversion(field, at, arg);
			arg = arg->next;
		}
	}
}

void print_format_apply(struct arena *arena, const struct tep_event *format, struct field *field)
{
	struct study study = { .arena = arena, .field = field };
	struct symbols *symbols;

	apply_conversions(&format->print_fmt, field);
	if (field->layout != LAYOUT_INTEGER)
		return;
	for (const struct tep_print_arg *arg = format->print_fmt.args; arg; arg = arg->next)
		find_symbols(&study, arg);
	if (!study.symbols.count)
		return;
	symbols = NEW(arena, struct symbols);
	*symbols = (struct symbols){ study.symbols.items, study.symbols.count, study.separator };
	field->symbols = symbols;
	field->kind = KIND_ENUM;
}
