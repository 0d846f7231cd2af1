/* base/quantity.h - reads the value of an option, such as 5s or 16M. */
#ifndef BASE_QUANTITY_H
#define BASE_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

struct unit;

struct quantity {
	const char *expected;
	const struct unit *units; /* the last has no suffix */
	bool has_fractions;
	uint64_t most;
};

extern const struct quantity quantity_time, quantity_bytes, quantity_entries, quantity_pid;

/* Returns 0 for whatever is not such a quantity. */
uint64_t quantity_read(const char *text, const struct quantity *quantity);

#endif
