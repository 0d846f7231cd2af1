/* codegen/measure.h - aggregates as the counts, sums and maxima that a kernel table can keep. */
#ifndef CODEGEN_MEASURE_H
#define CODEGEN_MEASURE_H

#include "codegen/shape.h"

enum measure_kind {
	MEASURE_COUNT, /* with the atoms of `value`, if there is one, as further keys */
	MEASURE_SUM,
	MEASURE_MAXIMUM,
	MEASURE_WITNESS, /* a maximum, with the atoms of `value` saved beside it */
};

/* What the rows that pass `when` give to one aggregate. */
struct measure {
	enum measure_kind kind;
	size_t aggregate;
	const struct test *when;
	const struct expr *value;
	bool multiplies; /* a count stands for a sum of `value` */
	bool is_whole;	 /* this aggregate's measures together take every row */
	const struct term *term;
	/* For a mean whose sum may wrap, the upper half of `term`: as a further key, or to be
	 * summed. */
	const struct expr *upper_key;
	const struct term *upper_sum;
	enum type type; /* of `term` */
	/* The kernel's maximum is unsigned: of `term` - `base`, or if reversed of `base` - `term`.
	 */
	uint64_t base;
	bool reversed;
};

struct measures {
	struct measure *items;
	size_t count, capacity;
};

struct measures measures_of(struct shaper *shaper, const struct grouping *grouping);

#endif
