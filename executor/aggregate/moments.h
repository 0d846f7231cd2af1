/*
 * executor/aggregate/moments.h - the exact sums of integers and of their squares, for a variance.
 *
 * Doubles would lose the spread of times near 2^63, and give another result in another order.
 */
#ifndef EXECUTOR_AGGREGATE_MOMENTS_H
#define EXECUTOR_AGGREGATE_MOMENTS_H

#include "base/value.h"

/* One block of the heap; NULL holds nothing. */
struct moments;

/* All the values have one type. False if there is no memory. */
bool moments_add(struct moments **moments, const struct value *integer, uint64_t times);

/* The sum of the squares of the `count` values' distances from their mean. */
double moments_spread(const struct moments *moments, uint64_t count);

#endif
