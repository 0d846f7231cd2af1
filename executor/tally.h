/* executor/tally.h - counts values by bucket, for histograms and percentiles. */
#ifndef EXECUTOR_TALLY_H
#define EXECUTOR_TALLY_H

#include "planner/tree.h"

/* NULL is an empty one, and free() frees one. Its values are integers of one type. */
struct tally;

/* Counts `value` so many times, in the buckets that `aggregate` asks for. False without memory. */
bool tally_add(struct tally **tally, const struct aggregate *aggregate, const struct value *value,
	       uint64_t times);

/* The histogram or percentile of a tally that is not empty. False if there is no memory. */
bool tally_result(const struct tally *tally, const struct aggregate *aggregate,
		  struct buffer *scratch, struct value *result);

#endif
