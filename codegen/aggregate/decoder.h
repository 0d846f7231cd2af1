/* codegen/aggregate/decoder.h - values that the process computes from what a table stores. */
#ifndef CODEGEN_AGGREGATE_DECODER_H
#define CODEGEN_AGGREGATE_DECODER_H

#include "codegen/builder.h"

/* How to compute a value for the rows that pass `when`. The columns of `value` are raw ones. */
struct decoder {
	const struct kpred *when;
	const struct expr *value;
};

struct decoders {
	struct decoder *items;
	size_t count, capacity;
};

/* The kernel expressions that the tables of one aggregation may have as keys, or save. */
struct raw_columns {
	struct builder *builder;
	struct kexprs kexprs;
};

/* The raw column for `kexpr`, added if it is new; an integer's is unsigned. */
const struct expr *raw_column(struct raw_columns *raw, const struct kexpr *kexpr);

/* Exactly one of the decoders applies to each row. */
struct decoders decoders_of(struct raw_columns *raw, const struct expr *expr);

/* The same, where it is enough to get some value of the same bucket of `aggregate`. */
struct decoders decoders_of_buckets(struct raw_columns *raw, const struct expr *argument,
				    const struct aggregate *aggregate);

/* Each way to pick one decoder from each list. Its value is `like` with the picks as arguments. */
struct decoders decoders_product(struct raw_columns *raw, const struct decoders *lists,
				 size_t count, const struct expr *like);

/* Whether all the raw columns of `value`, other than those marked `except`, have few values. */
bool decoder_is_bounded(const struct raw_columns *raw, const struct expr *value,
			const bool *except);

/* Small builders of what the process evaluates. All but the last are unsigned. */
const struct expr *decode_number(struct arena *arena, uint64_t bits);
const struct expr *decode_with(struct arena *arena, enum op op, const struct expr *a, uint64_t b);
const struct expr *decode_halves(struct arena *arena, const struct expr *low,
				 const struct expr *high);
const struct expr *decode_as(struct arena *arena, const struct expr *bits, enum type type);

#endif
