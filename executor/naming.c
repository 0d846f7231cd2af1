#include "executor/naming.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "executor/row.h"

/* The kernel's own dev_t, which is not that of stat(2). */
enum {
	MINOR_BITS = 20
};

bool naming_applies_to(const struct expr *expr)
{
	return (expr->op >= OP_HEX && expr->op <= OP_DEV_NAME) ||
	       (expr->op == OP_CAST && expr->type == TYPE_TEXT);
}

/* As SQLite spells it: 15 digits, and always a point, whatever the locale's is. */
static void add_real(struct buffer *out, double real)
{
	char text[48];
	size_t whole, point;

	if (isinf(real)) {
		buffer_puts(out, real < 0 ? "-Inf" : "Inf");
		return;
	}
	(void)snprintf(text, sizeof(text), "%.15g", real == 0 ? 0 : real);
	whole = strspn(text, "-0123456789");
	point = strcspn(text + whole, "e0123456789");
	buffer_add(out, text, whole);
	buffer_puts(out, point ? "." : ".0");
	buffer_puts(out, text + whole + point);
}

static void add_number(struct buffer *out, const struct value *number)
{
	if (number->type == TYPE_REAL)
		add_real(out, number->real);
	else if (number->type == TYPE_SIGNED)
		buffer_printf(out, "%" PRId64, number->integer);
	else
		buffer_printf(out, "%" PRIu64, number->bits);
}

static struct value name_or_null(const char *name)
{
	return name ? value_text(name, strlen(name)) : VALUE_NULL;
}

struct value naming_apply(const struct expr *expr, const struct value *value,
			  struct catalog *catalog, struct buffer *scratch, struct diag *diag)
{
	const struct symbols *symbols =
		expr->symbols ? expr->symbols : expr->args.items[0]->symbols;
	uint64_t bits = value->bits, offset;
	const char *name = NULL;

	if (value_has_body(value))
		return value->type == TYPE_HISTOGRAM
			       ? VALUE_NULL
			       : value_text(value->text.bytes, value->text.length);
	if (expr->op == OP_SYSCALL_NAME)
		return name_or_null(catalog_syscall_name(catalog, value->integer));
	if (expr->op == OP_ERRNO_NAME)
		return name_or_null(errno_name(value->integer));
	if (expr->op == OP_SYM)
		name = catalog->ops->find_symbol(catalog, bits, &offset, diag);
	if (name)
		buffer_puts(scratch, name);
	else if (expr->op == OP_SYM || expr->op == OP_HEX)
		buffer_printf(scratch, "0x%" PRIx64, bits);
	else if (expr->op == OP_SYMBOLIC && symbols)
		symbols_name(symbols, value, scratch);
	else if (expr->op == OP_INET)
		buffer_printf(scratch, "%u.%u.%u.%u", (uint8_t)bits, (uint8_t)(bits >> 8),
			      (uint8_t)(bits >> 16), (uint8_t)(bits >> 24));
	else if (expr->op == OP_DEV_NAME)
		buffer_printf(scratch, "%" PRIu64 ":%" PRIu64, bits >> MINOR_BITS,
			      bits & ((1U << MINOR_BITS) - 1));
	else
		add_number(scratch, value);
	return value_text(buffer_text(scratch), scratch->length);
}
