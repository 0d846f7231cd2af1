#include "base/quantity.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

#define SECOND UINT64_C(1000000000)

struct unit {
	const char *suffix;
	uint64_t factor;
};

static const struct unit time_units[] = {
	{ "", SECOND },		 { "ns", 1 },
	{ "us", 1000 },		 { "ms", 1000000 },
	{ "s", SECOND },	 { "m", 60 * SECOND },
	{ "min", 60 * SECOND },	 { "h", 3600 * SECOND },
	{ "d", 86400 * SECOND }, { NULL, 0 },
};
static const struct unit byte_units[] = {
	{ "", 1 },	   { "K", 1 << 10 },   { "KB", 1 << 10 },  { "KiB", 1 << 10 },
	{ "M", 1 << 20 },  { "MB", 1 << 20 },  { "MiB", 1 << 20 }, { "G", 1 << 30 },
	{ "GB", 1 << 30 }, { "GiB", 1 << 30 }, { NULL, 0 },
};
static const struct unit no_units[] = { { "", 1 }, { NULL, 0 } };

const struct quantity quantity_time = { "a time above 0, such as 5s, 200ms or 10m", time_units,
					true, INT64_MAX };
const struct quantity quantity_bytes = { "a size above 0, such as 512K or 16M", byte_units, true,
					 INT64_MAX };
const struct quantity quantity_entries = { "a number of entries above 0", no_units, false,
					   INT64_MAX };
const struct quantity quantity_pid = { "a process id", no_units, false, INT_MAX };

/* Integers only, so that 0.1s is exact. */
uint64_t quantity_read(const char *text, const struct quantity *quantity)
{
	static const char digits[] = "0123456789";
	size_t whole_digits = strspn(text, digits);
	bool has_point = quantity->has_fractions && text[whole_digits] == '.';
	const char *fraction = text + whole_digits + has_point;
	size_t fraction_digits = strspn(fraction, digits);
	const struct unit *unit = quantity->units;
	uint64_t value = 0, part = 0;

	while (unit->suffix && strcasecmp(unit->suffix, fraction + fraction_digits) != 0)
		unit++;
	for (size_t i = 0; i < whole_digits; i++)
		if (__builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, text[i] - '0', &value))
			return 0;
	for (size_t i = fraction_digits; i-- > 0;)
		part = (part + (uint64_t)(fraction[i] - '0') * unit->factor) / 10;
	if (__builtin_mul_overflow(value, unit->factor, &value) ||
	    __builtin_add_overflow(value, part, &value) || value > quantity->most)
		return 0;
	return value;
}
