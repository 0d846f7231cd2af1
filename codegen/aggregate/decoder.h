/* codegen/aggregate/decoder.h - values that the kernel only tells apart, and the process works out.
 */
#ifndef CODEGEN_AGGREGATE_DECODER_H
#define CODEGEN_AGGREGATE_DECODER_H

#include "codegen/builder.h"

/* For the rows that pass `when`, `value` has the value; its columns are indexes of atoms. */
struct decoder {
	const struct kpred *when;
	const struct expr *value;
};

struct decoders {
	struct decoder *items;
	size_t count, capacity;
};

struct encoder {
	struct builder *builder;
	struct kexprs stored_values; /* what a table may have as a key, or save */
};

/* The column that stands for `term`; an integer's is unsigned. */
const struct expr *encoder_store(struct encoder *encoder, const struct kexpr *kexpr);

/* Exactly one of the shapes applies to each row. */
struct decoders decoders_of(struct encoder *encoder, const struct expr *expr);

/* The same, where it is enough to get some value of the same bucket of `aggregate`. */
struct decoders decoders_of_buckets(struct encoder *encoder, const struct expr *argument,
				    const struct aggregate *aggregate);

/* Each way to pick one shape from each list. Its value is `like` with the picks as arguments. */
struct decoders decoders_product(struct encoder *encoder, const struct decoders *lists,
				 size_t count, const struct expr *like);

/* Whether all the atoms of `value`, other than those marked `except`, have few values. */
bool decoder_is_bounded(const struct encoder *encoder, const struct expr *value,
			const bool *except);

/* Small builders of what the process evaluates. All but the last are unsigned. */
const struct expr *decode_number(struct arena *arena, uint64_t bits);
const struct expr *decode_with(struct arena *arena, enum op op, const struct expr *a, uint64_t b);
const struct expr *decode_as(struct arena *arena, const struct expr *bits, enum type type);

#endif
