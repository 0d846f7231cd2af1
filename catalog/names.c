/* catalog/names.c - the names of error numbers, enums and flags. */
#include <inttypes.h>
#include <string.h>

#include "catalog/catalog.h"

enum {
	FIRST_KERNEL_ERROR = 512,
	LAST_ERROR = 4095
};

/* These never reach a program, so the C library does not know them; tracing sees them. */
static const char *const kernel_errors[] = {
	"ERESTARTSYS",
	"ERESTARTNOINTR",
	"ERESTARTNOHAND",
	"ENOIOCTLCMD",
	"ERESTART_RESTARTBLOCK",
	"EPROBE_DEFER",
	"EOPENSTALE",
	"ENOPARAM",
	NULL,
	"EBADHANDLE",
	"ENOTSYNC",
	"EBADCOOKIE",
	"ENOTSUPP",
	"ETOOSMALL",
	"ESERVERFAULT",
	"EBADTYPE",
	"EJUKEBOX",
	"EIOCBQUEUED",
	"ERECALLCONFLICT",
	"ENOGRACE",
};

const char *errno_name(int64_t number)
{
	if (!number || number < -LAST_ERROR || number > LAST_ERROR)
		return NULL;
	if (number < 0)
		number = -number;
	if (number >= FIRST_KERNEL_ERROR &&
	    (size_t)(number - FIRST_KERNEL_ERROR) < ARRAY_SIZE(kernel_errors))
		return kernel_errors[number - FIRST_KERNEL_ERROR];
	return strerrorname_np((int)number);
}

/* A name that stands for several bits comes before the names of those bits, and uses them up. */
static bool add_flags(const struct symbols *symbols, uint64_t bits, struct buffer *out)
{
	const char *separator = NULL;

	for (size_t i = 0; i < symbols->count; i++) {
		const struct symbol *flag = &symbols->items[i];

		if (!flag->value || (bits & flag->value) != flag->value)
			continue;
		buffer_printf(out, "%s%s", separator ? separator : "", flag->name);
		separator = symbols->separator;
		bits &= ~flag->value;
	}
	if (separator && bits)
		buffer_printf(out, "%s0x%" PRIx64, separator, bits);
	return separator;
}

void symbols_name(const struct symbols *symbols, const struct value *value, struct buffer *out)
{
	if (symbols && symbols->separator && value->bits) {
		if (add_flags(symbols, value->bits, out))
			return;
	} else if (symbols) {
		for (size_t i = 0; i < symbols->count; i++) {
			if (symbols->items[i].value == value->bits) {
				buffer_puts(out, symbols->items[i].name);
				return;
			}
		}
	}
	if (value_is_negative(value))
		buffer_printf(out, "%" PRId64, value->integer);
	else
		buffer_printf(out, "%" PRIu64, value->bits);
}
