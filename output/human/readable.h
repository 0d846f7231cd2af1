/* output/human/readable.h - values for people: units, names, and nothing that a terminal acts on.
 */
#ifndef OUTPUT_HUMAN_READABLE_H
#define OUTPUT_HUMAN_READABLE_H

#include "output/writer.h"

/* Whether the column's values are amounts, which line up on the right. */
bool readable_is_amount(const struct column *column);

/* Any value but a histogram. A stack has a line for each frame. */
void readable_value(const struct output *output, const struct column *column, struct buffer *out);

/* Seconds on the clock of `ts`, to the microsecond. */
void readable_time(struct buffer *out, uint64_t nanoseconds);

/* Three digits, in the largest unit that leaves a whole part. */
void readable_duration(struct buffer *out, double amount);

/* The two ends of "[low, high)", each without its bracket. */
void readable_bucket_low(const struct column *column, const struct histql_bucket *bucket,
			 struct buffer *out);
void readable_bucket_high(const struct column *column, const struct histql_bucket *bucket,
			  struct buffer *out);

#endif
