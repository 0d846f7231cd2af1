/* output/machine/counter.h - a sum for each distinct text, in the order in which the texts first
 * came. */
#ifndef OUTPUT_MACHINE_COUNTER_H
#define OUTPUT_MACHINE_COUNTER_H

#include <uthash.h>

#include "base/value.h"

/* A NULL pointer to one is the empty set. */
struct counter {
	UT_hash_handle hh;
	uint64_t sum;
	char text[]; /* ends with a NUL */
};

/* Adds `amount` to the sum of `text`, and returns its counter; NULL if there is no memory. */
const struct counter *counters_add(struct counter **counters, struct text text, uint64_t amount);
void counters_free(struct counter **counters);

#endif
