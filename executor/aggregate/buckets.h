/* executor/aggregate/buckets.h - counts values by bucket, for histograms and percentiles. */
#ifndef EXECUTOR_AGGREGATE_BUCKETS_H
#define EXECUTOR_AGGREGATE_BUCKETS_H

#include "planner/tree.h"

/* NULL is an empty one, and free() frees one. Its values are integers of one type. */
struct bucket_counts;

/* Counts an integer so many times, in the buckets of `aggregate`. False without memory. */
bool buckets_add(struct bucket_counts **counts, const struct aggregate *aggregate, enum type type,
		 uint64_t bits, uint64_t times);

/* Adds the counts of the same aggregate. False without memory. */
bool buckets_absorb(struct bucket_counts **counts, const struct bucket_counts *other);

/* The histogram or percentile of counts that are not empty. False if there is no memory. */
bool buckets_result(const struct bucket_counts *counts, const struct aggregate *aggregate,
		    struct buffer *scratch, struct value *result);

#endif
