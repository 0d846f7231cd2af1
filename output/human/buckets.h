/* output/human/buckets.h - a histogram's buckets as a chart has them, with the empty ones. */
#ifndef OUTPUT_HUMAN_BUCKETS_H
#define OUTPUT_HUMAN_BUCKETS_H

#include "output/writer.h"

/* Set the first two members and zero the rest. */
struct bucket_walk {
	const struct output *output;
	const struct column *column;
	struct histql_bucket bucket;
	bool is_gap; /* a long run of empty buckets comes here, and `bucket` is nothing */
	size_t next; /* of those that are not empty */
};

/* False past the last. */
bool bucket_next(struct bucket_walk *walk);

#endif
