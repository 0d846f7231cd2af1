#include "executor/aggregate/buckets.h"

#include <stdlib.h>

#include "executor/map.h"
#include "planner/scalar.h"

#define SIGN_BIT ((uint64_t)1 << 63)

enum {
	FIRST_SLOT_BITS = 3,
	/* Fractions are in fixed point: as doubles, 0.07 * 100 would round up to rank 8. */
	FRACTION_PARTS = 1000000000,
};

struct slot {
	uint64_t bits;	/* of the value that stands for the bucket */
	uint64_t count; /* 0 if the slot is free */
};

struct bucket_counts {
	enum type type;
	unsigned slot_bits;
	size_t used;
	struct slot slots[];
};

static uint64_t percentile_bucket(const struct value *value)
{
	uint64_t magnitude = scalar_magnitude(value), half;

	if (magnitude >> (PERCENTILE_BITS + 1) == 0)
		return value->bits;
	half = (uint64_t)1 << (scalar_log2(magnitude) - PERCENTILE_BITS - 1);
	magnitude = (magnitude & -(2 * half)) | half;
	if (!value_is_negative(value))
		return magnitude;
	return magnitude > SIGN_BIT ? SIGN_BIT : -magnitude;
}

/* How far `value` lies above the multiple of `width` at or below it. */
static uint64_t floor_remainder(const struct value *value, uint64_t width)
{
	uint64_t rest = scalar_magnitude(value) % width;

	return rest && value_is_negative(value) ? width - rest : rest;
}

/* Integers in their order, as unsigned numbers; and back. */
static uint64_t ordinal(enum type type, uint64_t bits)
{
	return type == TYPE_SIGNED ? bits ^ SIGN_BIT : bits;
}

/* The low end of the value's bucket, but not below the least value of its type. */
static uint64_t histogram_low(const struct value *value, uint64_t width)
{
	uint64_t rest;

	if (!width) {
		if (value_is_negative(value))
			return SIGN_BIT;
		return value->bits ? (uint64_t)1 << scalar_log2(value->bits) : 0;
	}
	rest = floor_remainder(value, width);
	return rest > ordinal(value->type, value->bits) ? SIGN_BIT : value->bits - rest;
}

static uint64_t histogram_last(const struct value *low, uint64_t width)
{
	uint64_t last;

	if (!width) {
		if (value_is_negative(low))
			return UINT64_MAX;
		return low->bits ? 2 * low->bits - 1 : 0;
	}
	if (__builtin_add_overflow(ordinal(low->type, low->bits),
				   width - 1 - floor_remainder(low, width), &last))
		last = UINT64_MAX;
	return ordinal(low->type, last);
}

static size_t slot_count(const struct bucket_counts *counts)
{
	return counts ? (size_t)1 << counts->slot_bits : 0;
}

static inline struct slot *find_slot(struct bucket_counts *counts, uint64_t bits)
{
	size_t at = (size_t)(hash_mix(0, bits ^ bits >> 32) >> (64 - counts->slot_bits));

	while (counts->slots[at].bits != bits && counts->slots[at].count)
		at = (at + 1) & (slot_count(counts) - 1);
	return &counts->slots[at];
}

__attribute__((noinline)) static bool add_bucket(struct bucket_counts **counts, enum type type,
						 struct slot bucket)
{
	struct bucket_counts *old = *counts;

	if (!old || 2 * old->used >= slot_count(old)) {
		unsigned bits = old ? old->slot_bits + 1 : FIRST_SLOT_BITS;
		struct bucket_counts *grown =
			calloc(1, sizeof(*grown) + (sizeof(struct slot) << bits));

		if (!grown)
			return false;
		grown->type = type;
		grown->slot_bits = bits;
		grown->used = old ? old->used : 0;
		for (size_t i = 0; i < slot_count(old); i++)
			if (old->slots[i].count)
				*find_slot(grown, old->slots[i].bits) = old->slots[i];
		free(old);
		*counts = grown;
	}
	*find_slot(*counts, bucket.bits) = bucket;
	(*counts)->used++;
	return true;
}

static inline bool count_in(struct bucket_counts **counts, enum type type, struct slot bucket)
{
	struct slot *slot = *counts ? find_slot(*counts, bucket.bits) : NULL;

	if (!slot || !slot->count)
		return add_bucket(counts, type, bucket);
	slot->count += bucket.count;
	return true;
}

bool buckets_add(struct bucket_counts **counts, const struct aggregate *aggregate, enum type type,
		 uint64_t bits, uint64_t times)
{
	const struct value value = value_integer(type, bits);
	uint64_t bucket = aggregate->aggregator == AGG_HISTOGRAM
				  ? histogram_low(&value, aggregate->width)
				  : percentile_bucket(&value);

	return count_in(counts, type, (struct slot){ bucket, times });
}

bool buckets_absorb(struct bucket_counts **counts, const struct bucket_counts *other)
{
	for (size_t i = 0; i < slot_count(other); i++)
		if (other->slots[i].count && !count_in(counts, other->type, other->slots[i]))
			return false;
	return true;
}

static int compare_buckets(const void *a, const void *b, void *type)
{
	struct value x = { .type = *(enum type *)type, .bits = ((const struct bucket *)a)->low };
	struct value y = { .type = *(enum type *)type, .bits = ((const struct bucket *)b)->low };

	return value_compare(&x, &y);
}

/* `rank` counts from 1. */
static struct value at_rank(const struct bucket *bucket, enum type type, uint64_t rank)
{
	for (; rank > bucket->count; bucket++)
		rank -= bucket->count;
	return (struct value){ .type = type, .bits = bucket->low };
}

/* The whole part of `fraction` times `count`; the rest goes to `parts`. */
static uint64_t share(uint64_t count, double fraction, uint64_t *parts)
{
	uint64_t taken = (uint64_t)(fraction * FRACTION_PARTS + 0.5);
	uint64_t small = count % FRACTION_PARTS * taken;

	*parts = small % FRACTION_PARTS;
	return count / FRACTION_PARTS * taken + small / FRACTION_PARTS;
}

static struct value percentile(const struct histogram *sorted, enum type type,
			       const struct aggregate *aggregate)
{
	uint64_t total = 0, rank, parts;
	struct value below, above;
	double step;

	for (size_t i = 0; i < sorted->count; i++)
		total += sorted->buckets[i].count;
	if (aggregate->aggregator == AGG_PERCENTILE) {
		rank = share(total, aggregate->fraction, &parts);
		return at_rank(sorted->buckets, type, rank + (parts || !rank));
	}
	rank = share(total - 1, aggregate->fraction, &parts) + 1;
	below = at_rank(sorted->buckets, type, rank);
	above = at_rank(sorted->buckets, type, rank + (parts != 0));
	step = (value_as_real(&above) - value_as_real(&below)) * ((double)parts / FRACTION_PARTS);
	return (struct value){ .type = TYPE_REAL, .real = value_as_real(&below) + step };
}

struct listing {
	struct histogram histogram;
	struct bucket buckets[];
};

bool buckets_result(const struct bucket_counts *counts, const struct aggregate *aggregate,
		    struct buffer *scratch, struct value *result)
{
	enum type type = counts->type;
	struct listing *listing;
	size_t count = 0;

	if (!buffer_reserve(scratch, sizeof(*listing) + counts->used * sizeof(struct bucket)))
		return false;
	listing = (void *)scratch->bytes;
	for (size_t i = 0; i < slot_count(counts); i++) {
		struct value low = value_integer(type, counts->slots[i].bits);

		if (counts->slots[i].count)
			listing->buckets[count++] =
				(struct bucket){ low.bits, histogram_last(&low, aggregate->width),
						 counts->slots[i].count };
	}
	qsort_r(listing->buckets, count, sizeof(struct bucket), compare_buckets, &type);
	listing->histogram = (struct histogram){ listing->buckets, count, type == TYPE_SIGNED };
	if (aggregate->aggregator == AGG_HISTOGRAM)
		*result =
			(struct value){ .type = TYPE_HISTOGRAM, .histogram = &listing->histogram };
	else
		*result = percentile(&listing->histogram, type, aggregate);
	return true;
}
