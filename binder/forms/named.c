/* binder/forms/named.c - prev_state = 'D': a name becomes its number, which triggers can test. */
#include <signal.h>
#include <string.h>
#include <strings.h>

#include "base/nearest.h"
#include "binder/forms/forms.h"

enum {
	LAST_SIGNAL = 31,
	LAST_ERROR = 600, /* that has a name */
};

static bool is_called(const char *name, const char *const *choices)
{
	while (name && *choices && strcasecmp(*choices, name) != 0)
		choices++;
	return name && *choices;
}

/*
 * No format says that a number is a signal or an error, so the column's name must. Other columns
 * than these hold errors too, but with either sign.
 */
static struct symbols symbols_of(struct binder *b, const struct bound_expr *column)
{
	static const char *const signals[] = { "sig", "signal", "signo", "signr", "signum", NULL };
	static const char *const results[] = { "ret", "retval", NULL };
	const struct scan_column *source = bound_source(b, column);
	const char *field = source && source->field ? source->field->name : NULL;
	bool is_signal = is_called(column->name, signals) || is_called(field, signals);
	bool is_result = column->expr.type == TYPE_SIGNED &&
			 (is_called(column->name, results) || is_called(field, results));
	LIST(struct symbol) items = { 0 };

	if (column->expr.symbols)
		return *column->expr.symbols;
	for (int i = 1; is_signal && i <= LAST_SIGNAL; i++)
		if (sigabbrev_np(i))
			LIST_PUSH(b->arena, items,
				  (struct symbol){ (uint64_t)i, arena_printf(b->arena, "SIG%s",
									     sigabbrev_np(i)) });
	if (is_signal)
		LIST_PUSH(b->arena, items, (struct symbol){ SIGIO, "SIGIO" });
	for (int i = 1; is_result && i <= LAST_ERROR; i++)
		if (errno_name(i))
			LIST_PUSH(b->arena, items, (struct symbol){ -(uint64_t)i, errno_name(i) });
	return (struct symbols){ .items = items.items, .count = items.count };
}

static uint64_t value_named(struct binder *b, struct span span, const struct symbols *symbols,
			    const char *name)
{
	struct nearest nearest = { .wanted = name };
	const struct symbol *found = NULL;

	bind_spend(b, span, 1 + symbols->count / 16);
	for (size_t i = 0; i < symbols->count; i++) {
		const struct symbol *symbol = &symbols->items[i];

		if (strcmp(symbol->name, name) != 0)
			continue;
		if (found && found->value != symbol->value)
			bind_fail(b, span, "Compare symbolic(x) with it.",
				  "several values of this column are called %s",
				  bind_shown(b, name));
		found = symbol;
	}
	if (found)
		return found->value;
	for (size_t i = 0; i < symbols->count; i++)
		nearest_offer(&nearest, symbols->items[i].name);
	bind_fail(b, span,
		  arena_printf(
			  b->arena, nearest.count ? "Did you mean %s?" : "One is called %s.",
			  bind_shown(b, nearest.count ? nearest.names[0] : symbols->items[0].name)),
		  "no value of this column is called %s", bind_shown(b, name));
}

const struct bound_expr *bind_named_number(struct binder *b, const struct bound_expr *name,
					   const struct bound_expr *column)
{
	struct text text = name->expr.constant.text;
	char *rest = arena_printf(b->arena, "%.*s", (int)text.length, text.bytes);
	struct span span = name->expr.span;
	struct symbols symbols;
	uint64_t bits = 0;

	if (!type_is_integer(column->expr.type))
		return NULL;
	symbols = symbols_of(b, column);
	if (!symbols.count)
		return NULL;
	/* Flags are shown with their separator between them, and are read in the same way. */
	while (rest) {
		char *next = symbols.separator && *symbols.separator
				     ? strstr(rest, symbols.separator)
				     : NULL;

		if (next)
			*next = '\0';
		bits |= value_named(b, span, &symbols, rest);
		rest = next ? next + strlen(symbols.separator) : NULL;
	}
	return bound_literal(
		b, span, value_integer(bits > INT64_MAX ? column->expr.type : TYPE_SIGNED, bits));
}
