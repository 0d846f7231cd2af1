#include "output/human/buckets.h"

enum {
	MOST_EMPTY_BUCKETS = 8 /* that are drawn one by one */
};

/* The empty bucket that follows `bucket`; `next` is the following one that is not empty. */
static struct histql_bucket after(const struct column *column, struct histql_bucket bucket,
				  const struct histql_bucket *next)
{
	uint64_t width = bucket.last - bucket.low;

	/* A bucket at either end of the type's range may be cut short. */
	if (next->last - next->low > width)
		width = next->last - next->low;
	bucket.count = 0;
	bucket.low = bucket.last + 1;
	if (column->flags & HISTQL_HAS_LOG2_BUCKETS)
		width = bucket.low ? bucket.low - 1 : 0;
	bucket.last = bucket.low + width;
	return bucket;
}

static bool is_far(const struct column *column, struct histql_bucket from,
		   const struct histql_bucket *to)
{
	for (size_t empty = 0; from.last + 1 != to->low; empty++) {
		if (empty == MOST_EMPTY_BUCKETS)
			return true;
		from = after(column, from, to);
	}
	return false;
}

bool bucket_next(struct bucket_walk *walk)
{
	struct histql_bucket next;

	if (!histql_value_bucket(walk->output->statement, walk->column->index, walk->next, &next))
		return false;
	if (!walk->next || walk->is_gap || walk->bucket.last + 1 == next.low) {
		walk->bucket = next;
		walk->is_gap = false;
		walk->next++;
	} else if (is_far(walk->column, walk->bucket, &next)) {
		walk->is_gap = true;
	} else {
		walk->bucket = after(walk->column, walk->bucket, &next);
	}
	return true;
}
