/* codegen/shape.h - values that the kernel only tells apart, and the process works out. */
#ifndef CODEGEN_SHAPE_H
#define CODEGEN_SHAPE_H

#include "codegen/builder.h"

/* For the rows that pass `when`, `value` has the value; its columns are indexes of atoms. */
struct shape {
	const struct test *when;
	const struct expr *value;
};

struct shapes {
	struct shape *items;
	size_t count, capacity;
};

struct shaper {
	struct builder *builder;
	struct terms atoms; /* what a table may have as a key, or save */
};

/* The column that stands for `term`; an integer's is unsigned. */
const struct expr *shaper_atom(struct shaper *shaper, const struct term *term);

/* Exactly one of the shapes applies to each row. */
struct shapes shapes_of(struct shaper *shaper, const struct expr *expr);

/* The same, where it is enough to get some value of the same bucket of `aggregate`. */
struct shapes shapes_of_buckets(struct shaper *shaper, const struct expr *argument,
				const struct aggregate *aggregate);

/* Each way to pick one shape from each list. Its value is `like` with the picks as arguments. */
struct shapes shapes_product(struct shaper *shaper, const struct shapes *lists, size_t count,
			     const struct expr *like);

/* Whether all the atoms of `value`, other than those marked `except`, have few values. */
bool shape_is_bounded(const struct shaper *shaper, const struct expr *value, const bool *except);

/* Small builders of what the process evaluates. All but the last are unsigned. */
const struct expr *decode_number(struct arena *arena, uint64_t bits);
const struct expr *decode_with(struct arena *arena, enum op op, const struct expr *a, uint64_t b);
const struct expr *decode_as(struct arena *arena, const struct expr *bits, enum type type);

#endif
