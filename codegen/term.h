/* codegen/term.h - values in the kernel's own arithmetic: 64 unsigned bits that wrap. */
#ifndef CODEGEN_TERM_H
#define CODEGEN_TERM_H

#include "planner/pipeline.h"

#define SIGN_BIT (UINT64_C(1) << 63)

enum {
	HIGHEST_PID = 4194304
};

enum term_op {
	TERM_CONSTANT,
	TERM_LEAF, /* the only one that can be text or a stack */
	TERM_ADD,
	TERM_SUBTRACT,
	TERM_MULTIPLY,
	TERM_DIVIDE,
	TERM_FIELD,  /* `left`, which must be a field of the event where this term is worked out */
	TERM_LOG2,   /* of a field, rounded up */
	TERM_BUCKET, /* a field, rounded down to a multiple of `constant` */
};

struct term {
	enum term_op op;
	const struct term *left, *right;
	uint64_t constant;
	const struct leaf *leaf;
	int64_t low, high;		/* bounds of the bits, read as signed */
	size_t first_table, last_table; /* of its leaves; first > last for none */
	size_t weight;			/* nodes */
	bool holds_field;		/* there is a TERM_FIELD in it */
	/* Time from a start to its end: negative only if two CPUs ran them at the same moment. */
	bool is_latency;
	bool keeps_type; /* it is meant to have the type of its first operand, however narrow */
};

struct terms {
	const struct term **items;
	size_t count, capacity;
};

const struct term *term_constant(struct arena *arena, uint64_t constant);
const struct term *term_leaf(struct arena *arena, const struct leaf *leaf, unsigned cpus);

/* These fold constants and regroup, since the kernel has no brackets. */
const struct term *term_add(struct arena *arena, const struct term *a, const struct term *b);
const struct term *term_subtract(struct arena *arena, const struct term *a, const struct term *b);
const struct term *term_multiply(struct arena *arena, const struct term *a, const struct term *b);
const struct term *term_offset(struct arena *arena, const struct term *term, uint64_t offset);
const struct term *term_negate(struct arena *arena, const struct term *term);
const struct term *term_shift_left(struct arena *arena, const struct term *term, unsigned bits);
const struct term *term_shift_right(struct arena *arena, const struct term *term, unsigned bits);

/* Unsigned and exact. `b` is not the constant 0; a `b` that turns out 0 gives all ones. */
const struct term *term_divide(struct arena *arena, const struct term *a, const struct term *b);

/* The low `size` bytes, widened again. */
const struct term *term_narrow(struct arena *arena, const struct term *term, unsigned size,
			       bool is_signed);

/* The same value with a constant in front, which makes the kernel take it for a u64. */
const struct term *term_unsigned(struct arena *arena, const struct term *term);

/* One node, exactly as given. `right` is NULL, and `constant` used, where `op` says so. */
struct term *term_node(struct arena *arena, enum term_op op, const struct term *left,
		       const struct term *right, uint64_t constant);

/* The same bits, for use where they are known to lie within these bounds too. */
struct term *term_within(struct arena *arena, const struct term *term, int64_t low, int64_t high);

bool term_equal(const struct term *a, const struct term *b);

/* How many values it can take, or UINT64_MAX if there are more. */
uint64_t term_span(const struct term *term);

/* The most bytes that a text can have. */
size_t term_longest_text(const struct term *term);

static inline bool term_is_number(const struct term *term)
{
	return !term->leaf || type_is_integer(term->leaf->type);
}

static inline const struct leaf *term_as_leaf(const struct term *term)
{
	return term->op == TERM_FIELD ? term->left->leaf : term->leaf;
}

#endif
