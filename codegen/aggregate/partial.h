/* codegen/aggregate/partial.h - aggregates as the counts, sums and maxima of kernel tables. */
#ifndef CODEGEN_AGGREGATE_PARTIAL_H
#define CODEGEN_AGGREGATE_PARTIAL_H

#include "codegen/aggregate/decoder.h"

enum partial_agg_kind {
	PARTIAL_COUNT, /* with the raw columns of `value`, if there is one, as further keys */
	PARTIAL_SUM,
	PARTIAL_MAXIMUM,
	PARTIAL_ARG_MAXIMUM, /* a maximum, with the raw columns of `value` saved beside it */
};

/* What the rows that pass `when` give to one aggregate. */
struct partial_agg {
	enum partial_agg_kind kind;
	size_t aggregate;
	const struct kpred *when;
	const struct expr *value;
	bool multiplies;      /* a count stands for a sum of `value` */
	bool covers_all_rows; /* this aggregate's parts together take every row */
	const struct kexpr *kexpr;
	/* For a mean whose sum may wrap: the upper half of `kexpr`, as a key or as a sum. */
	const struct expr *upper_key;
	const struct kexpr *upper_sum;
	bool sums_halves; /* the table sums only the low half, beside that upper one */
	enum type type;	  /* of `kexpr` */
	/* The kernel keeps the maximum of `kexpr` - `base`, or if reversed of `base` - `kexpr`. */
	uint64_t base;
	bool reversed;
};

struct partial_aggs {
	struct partial_agg *items;
	size_t count, capacity;
};

struct partial_aggs partial_aggs_of(struct raw_columns *raw, const struct grouping *grouping);

/* The upper half of `kexpr`, with 2^31 added if that can be negative. */
const struct kexpr *partial_agg_upper_half(struct arena *arena,
					   const struct partial_agg *partial_agg);

static inline bool partial_agg_is_maximum(const struct partial_agg *partial_agg)
{
	return partial_agg->kind == PARTIAL_MAXIMUM || partial_agg->kind == PARTIAL_ARG_MAXIMUM;
}

#endif
