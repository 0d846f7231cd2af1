/* codegen/lower/kexpr.h - kernel expressions: what a hist trigger can calculate. */
#ifndef CODEGEN_LOWER_KEXPR_H
#define CODEGEN_LOWER_KEXPR_H

#include "planner/pipeline.h"

#define SIGN_BIT (UINT64_C(1) << 63)

enum {
	HIGHEST_PID = 4194304
};

enum kexpr_op {
	KEXPR_CONSTANT,
	KEXPR_LEAF, /* the only one that can be text or a stack */
	KEXPR_ADD,
	KEXPR_SUBTRACT,
	KEXPR_MULTIPLY,
	KEXPR_DIVIDE,
	KEXPR_FIELD,  /* `left`, which must be a field of the event that works this out */
	KEXPR_LOG2,   /* of a field, rounded up */
	KEXPR_BUCKET, /* a field, rounded down to a multiple of `constant` */
};

struct kexpr {
	enum kexpr_op op;
	const struct kexpr *left, *right;
	uint64_t constant;
	const struct leaf *leaf;
	int64_t low, high;		/* bounds of the bits, read as signed */
	size_t first_table, last_table; /* of its leaves; first > last for none */
	size_t weight;			/* nodes */
	bool holds_field;		/* there is a KEXPR_FIELD in it */
	/* Time from a start to its end: negative only if two CPUs ran them at the same moment. */
	bool is_latency;
	bool keeps_type; /* the kernel gives it its first operand's type, and that is wanted */
};

struct kexprs {
	const struct kexpr **items;
	size_t count, capacity;
};

const struct kexpr *kexpr_constant(struct arena *arena, uint64_t constant);
const struct kexpr *kexpr_leaf(struct arena *arena, const struct leaf *leaf, unsigned cpus);

/* These fold constants and regroup, since the kernel has no brackets. */
const struct kexpr *kexpr_add(struct arena *arena, const struct kexpr *a, const struct kexpr *b);
const struct kexpr *kexpr_subtract(struct arena *arena, const struct kexpr *a,
				   const struct kexpr *b);
const struct kexpr *kexpr_multiply(struct arena *arena, const struct kexpr *a,
				   const struct kexpr *b);
const struct kexpr *kexpr_offset(struct arena *arena, const struct kexpr *kexpr, uint64_t offset);
const struct kexpr *kexpr_negate(struct arena *arena, const struct kexpr *kexpr);
const struct kexpr *kexpr_shift_left(struct arena *arena, const struct kexpr *kexpr, unsigned bits);
const struct kexpr *kexpr_shift_right(struct arena *arena, const struct kexpr *kexpr,
				      unsigned bits);

/* Unsigned and exact. `b` is not the constant 0; a `b` that turns out 0 gives all ones. */
const struct kexpr *kexpr_divide(struct arena *arena, const struct kexpr *a, const struct kexpr *b);

/* The low `size` bytes, widened again. */
const struct kexpr *kexpr_narrow(struct arena *arena, const struct kexpr *kexpr, unsigned size,
				 bool is_signed);

/* The same value with a constant in front, which makes the kernel take it for a u64. */
const struct kexpr *kexpr_unsigned(struct arena *arena, const struct kexpr *kexpr);

/* One node, exactly as given. `right` is NULL, and `constant` used, where `op` says so. */
struct kexpr *kexpr_node(struct arena *arena, enum kexpr_op op, const struct kexpr *left,
			 const struct kexpr *right, uint64_t constant);

/* The same bits, for use where they are known to lie within these bounds too. */
struct kexpr *kexpr_within(struct arena *arena, const struct kexpr *kexpr, int64_t low,
			   int64_t high);

bool kexpr_equal(const struct kexpr *a, const struct kexpr *b);

/* How many values it can take, or UINT64_MAX if there are more. */
uint64_t kexpr_span(const struct kexpr *kexpr);

/* The most bytes that a text can have. */
size_t kexpr_longest_text(const struct kexpr *kexpr);

static inline bool kexpr_fits(const struct kexpr *kexpr, int64_t low, int64_t high)
{
	return kexpr->low >= low && kexpr->high <= high;
}

static inline bool kexpr_is_number(const struct kexpr *kexpr)
{
	return !kexpr->leaf || type_is_integer(kexpr->leaf->type);
}

static inline const struct leaf *kexpr_as_leaf(const struct kexpr *kexpr)
{
	return kexpr->op == KEXPR_FIELD ? kexpr->left->leaf : kexpr->leaf;
}

#endif
