/*
 * codegen/lower/kexpr.c - builds kernel expressions, and tracks the bounds of each.
 *
 * A trigger's arithmetic has no brackets, so sums are regrouped:
 *
 *     SELECT sum(bytes_alloc - (bytes_req + 8)) FROM kmalloc     value=bytes_alloc-bytes_req-8
 *
 * The kernel divides a small number by a small constant through a rounded inverse, which can be
 * wrong by one. The bounds tell which way around that is safe. A pid is small enough to be scaled
 * up by 2^20 with its divisor; a 64-bit field is first rounded down to a multiple of the divisor:
 *
 *     SELECT sum(common_pid / 10) FROM kmalloc     value=0+common_pid*1048576/10485760
 *     SELECT sum(bytes_req / 10) FROM kmalloc      value=bytes_req.buckets=10/10
 */
#include "codegen/lower/kexpr.h"

enum {
	/* Below 2^20 on both sides, the kernel divides by a constant through a rounded inverse. */
	INEXACT_BITS = 20,
};

static void set_bounds(struct kexpr *kexpr, int64_t low, int64_t high)
{
	kexpr->low = low;
	kexpr->high = high;
}

static struct kexpr *kexpr_new(struct arena *arena, enum kexpr_op op)
{
	struct kexpr *kexpr = NEW(arena, struct kexpr);

	*kexpr = (struct kexpr){ .op = op, .first_table = SIZE_MAX, .weight = 1 };
	set_bounds(kexpr, INT64_MIN, INT64_MAX);
	return kexpr;
}

const struct kexpr *kexpr_constant(struct arena *arena, uint64_t constant)
{
	struct kexpr *kexpr = kexpr_new(arena, KEXPR_CONSTANT);

	kexpr->constant = constant;
	set_bounds(kexpr, (int64_t)constant, (int64_t)constant);
	return kexpr;
}

/* The highest value of a probe's field that is a constant at every site; else -1. */
static int64_t highest_constant(const struct leaf *leaf)
{
	int64_t highest = -1;

	if (leaf->reading != READ_FIELD || !leaf->field->fetches)
		return -1;
	for (size_t site = 0; site < leaf->event->sites.count; site++) {
		const struct fetch *fetch = &leaf->field->fetches[site];

		if (fetch->origin != FETCH_CONSTANT || fetch->depth || fetch->operand > INT16_MAX)
			return -1;
		highest = (int64_t)fetch->operand > highest ? (int64_t)fetch->operand : highest;
	}
	return highest;
}

const struct kexpr *kexpr_leaf(struct arena *arena, const struct leaf *leaf, unsigned cpus)
{
	struct kexpr *kexpr = kexpr_new(arena, KEXPR_LEAF);

	kexpr->leaf = leaf;
	kexpr->first_table = kexpr->last_table = leaf->table;
	if (leaf->reading == READ_TIME) {
		/* From a millisecond after boot to 73 years. */
		set_bounds(kexpr, INT64_C(1) << INEXACT_BITS, INT64_C(1) << 61);
	} else if (leaf->reading == READ_CPU) {
		set_bounds(kexpr, 0, cpus ? cpus - 1 : UINT16_MAX);
	} else if (leaf_is_common(leaf, "common_pid")) {
		set_bounds(kexpr, leaf->never_idle, HIGHEST_PID);
	} else if (highest_constant(leaf) >= 0) {
		set_bounds(kexpr, 0, highest_constant(leaf));
	} else if (type_is_integer(leaf->type) && leaf->field->size < 8) {
		int64_t span = INT64_C(1) << 8 * leaf->field->size;
		int64_t low = leaf->field->stored_signed ? -span / 2 : 0;

		set_bounds(kexpr, low, low + span - 1);
	}
	return kexpr;
}

static void bound_product(struct kexpr *kexpr, const struct kexpr *a, const struct kexpr *b)
{
	int64_t low = INT64_MAX, high = INT64_MIN, corner;

	for (unsigned i = 0; i < 4; i++) {
		if (__builtin_mul_overflow(i & 1 ? a->low : a->high, i & 2 ? b->low : b->high,
					   &corner))
			return;
		low = corner < low ? corner : low;
		high = corner > high ? corner : high;
	}
	set_bounds(kexpr, low, high);
}

static void bound(struct kexpr *kexpr, const struct kexpr *a, const struct kexpr *b)
{
	int64_t low, high;

	switch (kexpr->op) {
	case KEXPR_ADD:
		if (!__builtin_add_overflow(a->low, b->low, &low) &&
		    !__builtin_add_overflow(a->high, b->high, &high))
			set_bounds(kexpr, low, high);
		break;
	case KEXPR_SUBTRACT:
		if (!__builtin_sub_overflow(a->low, b->high, &low) &&
		    !__builtin_sub_overflow(a->high, b->low, &high))
			set_bounds(kexpr, low, high);
		break;
	case KEXPR_MULTIPLY:
		bound_product(kexpr, a, b);
		break;
	case KEXPR_DIVIDE:
		if (a->low >= 0 && b->low > 0)
			set_bounds(kexpr, a->low / b->high, a->high / b->low);
		else if (b->op == KEXPR_CONSTANT && b->constant > 1)
			set_bounds(kexpr, 0, (int64_t)(UINT64_MAX / b->constant));
		break;
	case KEXPR_LOG2:
		set_bounds(kexpr, 0, 64);
		break;
	case KEXPR_BUCKET:
		if (a->low >= 0)
			set_bounds(kexpr,
				   (int64_t)((uint64_t)a->low / kexpr->constant * kexpr->constant),
				   a->high);
		break;
	case KEXPR_CONSTANT: /* these two have no operands, and come with their bounds */
	case KEXPR_LEAF:
		break;
	case KEXPR_FIELD:
		set_bounds(kexpr, a->low, a->high);
	}
}

static void inherit(struct kexpr *kexpr, const struct kexpr *part)
{
	if (part->first_table < kexpr->first_table)
		kexpr->first_table = part->first_table;
	if (part->last_table > kexpr->last_table)
		kexpr->last_table = part->last_table;
	kexpr->weight += part->weight;
	kexpr->holds_field |= part->holds_field;
}

struct kexpr *kexpr_node(struct arena *arena, enum kexpr_op op, const struct kexpr *left,
			 const struct kexpr *right, uint64_t constant)
{
	struct kexpr *kexpr = kexpr_new(arena, op);

	kexpr->left = left;
	kexpr->right = right;
	kexpr->constant = constant;
	kexpr->holds_field = op == KEXPR_FIELD;
	inherit(kexpr, left);
	inherit(kexpr, right ? right : kexpr_constant(arena, constant));
	bound(kexpr, left, right ? right : left);
	return kexpr;
}

struct kexpr *kexpr_within(struct arena *arena, const struct kexpr *kexpr, int64_t low,
			   int64_t high)
{
	struct kexpr *copy = arena_copy(arena, kexpr, sizeof(*copy));

	low = low > kexpr->low ? low : kexpr->low;
	high = high < kexpr->high ? high : kexpr->high;
	if (low <= high)
		set_bounds(copy, low, high);
	return copy;
}

static bool is_constant(const struct kexpr *kexpr)
{
	return kexpr->op == KEXPR_CONSTANT;
}

static bool is_sum(const struct kexpr *kexpr)
{
	return kexpr->op == KEXPR_ADD || kexpr->op == KEXPR_SUBTRACT;
}

static const struct kexpr *regroup_sum(struct arena *arena, enum kexpr_op op, const struct kexpr *a,
				       const struct kexpr *b)
{
	uint64_t offset = op == KEXPR_ADD ? b->constant : -b->constant;

	if (is_sum(b))
		return regroup_sum(arena, op == b->op ? KEXPR_ADD : KEXPR_SUBTRACT,
				   regroup_sum(arena, op, a, b->left), b->right);
	if (!is_constant(b))
		return kexpr_node(arena, op, a, b, 0);
	if (is_constant(a))
		return kexpr_constant(arena, a->constant + offset);
	if (is_sum(a) && is_constant(a->right)) {
		offset += a->op == KEXPR_ADD ? a->right->constant : -a->right->constant;
		a = a->left;
	}
	if (!offset)
		return a;
	if (offset > SIGN_BIT)
		return kexpr_node(arena, KEXPR_SUBTRACT, a, kexpr_constant(arena, -offset), 0);
	return kexpr_node(arena, KEXPR_ADD, a, kexpr_constant(arena, offset), 0);
}

/* Regrouping keeps the bits, so it may keep the bounds of the plain form. */
static const struct kexpr *with_bounds_of(struct arena *arena, const struct kexpr *regrouped,
					  const struct kexpr *plain)
{
	return kexpr_within(arena, regrouped, plain->low, plain->high);
}

const struct kexpr *kexpr_add(struct arena *arena, const struct kexpr *a, const struct kexpr *b)
{
	if (is_constant(a) && !is_constant(b))
		return kexpr_add(arena, b, a);
	return with_bounds_of(arena, regroup_sum(arena, KEXPR_ADD, a, b),
			      kexpr_node(arena, KEXPR_ADD, a, b, 0));
}

const struct kexpr *kexpr_subtract(struct arena *arena, const struct kexpr *a,
				   const struct kexpr *b)
{
	if (kexpr_equal(a, b))
		return kexpr_constant(arena, 0);
	return with_bounds_of(arena, regroup_sum(arena, KEXPR_SUBTRACT, a, b),
			      kexpr_node(arena, KEXPR_SUBTRACT, a, b, 0));
}

const struct kexpr *kexpr_offset(struct arena *arena, const struct kexpr *kexpr, uint64_t offset)
{
	return kexpr_add(arena, kexpr, kexpr_constant(arena, offset));
}

const struct kexpr *kexpr_negate(struct arena *arena, const struct kexpr *kexpr)
{
	return kexpr_subtract(arena, kexpr_constant(arena, 0), kexpr);
}

const struct kexpr *kexpr_multiply(struct arena *arena, const struct kexpr *a,
				   const struct kexpr *b)
{
	if (is_constant(a) && is_constant(b))
		return kexpr_constant(arena, a->constant * b->constant);
	if (is_constant(a))
		return kexpr_multiply(arena, b, a);
	if (is_constant(b) && b->constant <= 1)
		return b->constant ? a : b;
	if (is_constant(b) && a->op == KEXPR_MULTIPLY && is_constant(a->right))
		return with_bounds_of(
			arena, kexpr_multiply(arena, a->left, kexpr_multiply(arena, a->right, b)),
			kexpr_node(arena, KEXPR_MULTIPLY, a, b, 0));
	return kexpr_node(arena, KEXPR_MULTIPLY, a, b, 0);
}

const struct kexpr *kexpr_shift_left(struct arena *arena, const struct kexpr *kexpr, unsigned bits)
{
	return kexpr_multiply(arena, kexpr,
			      kexpr_constant(arena, bits < 64 ? UINT64_C(1) << bits : 0));
}

const struct kexpr *kexpr_shift_right(struct arena *arena, const struct kexpr *kexpr, unsigned bits)
{
	if (bits >= 64)
		return kexpr_constant(arena, 0);
	return kexpr_divide(arena, kexpr, kexpr_constant(arena, UINT64_C(1) << bits));
}

static const struct kexpr *some_leaf(const struct kexpr *kexpr)
{
	const struct kexpr *found;

	if (kexpr->op == KEXPR_LEAF || kexpr->op == KEXPR_CONSTANT)
		return kexpr->op == KEXPR_LEAF ? kexpr : NULL;
	found = some_leaf(kexpr->left);
	return found || !kexpr->right ? found : some_leaf(kexpr->right);
}

/* Each form keeps the kernel off its inexact path; the cheapest that `a` allows comes first. */
static const struct kexpr *divide_by_small(struct arena *arena, const struct kexpr *a,
					   const struct kexpr *divisor)
{
	uint64_t scaled = divisor->constant << INEXACT_BITS;

	if (a->low >= 0 && a->high < INT64_C(1) << (63 - INEXACT_BITS) && !is_sum(a))
		return kexpr_node(arena, KEXPR_DIVIDE, kexpr_shift_left(arena, a, INEXACT_BITS),
				  kexpr_constant(arena, scaled), 0);
	/* The rounded inverse is exact for multiples of the divisor. */
	if (a->op == KEXPR_LEAF)
		return kexpr_node(arena, KEXPR_DIVIDE,
				  kexpr_node(arena, KEXPR_BUCKET, a, NULL, divisor->constant),
				  divisor, 0);
	if (a->low >= 0)
		return kexpr_offset(
			arena,
			kexpr_node(arena, KEXPR_DIVIDE, kexpr_offset(arena, a, scaled), divisor, 0),
			-(UINT64_C(1) << INEXACT_BITS));
	/* The kernel does not see that this divisor is constant. */
	return kexpr_node(arena, KEXPR_DIVIDE, a,
			  kexpr_node(arena, KEXPR_ADD,
				     kexpr_node(arena, KEXPR_MULTIPLY, some_leaf(a),
						kexpr_constant(arena, 0), 0),
				     divisor, 0),
			  0);
}

const struct kexpr *kexpr_divide(struct arena *arena, const struct kexpr *a, const struct kexpr *b)
{
	const struct kexpr *plain = kexpr_node(arena, KEXPR_DIVIDE, a, b, 0);
	const int64_t limit = INT64_C(1) << INEXACT_BITS;

	if (!is_constant(b))
		return plain;
	if (b->constant == 1)
		return a;
	if (is_constant(a))
		return kexpr_constant(arena, a->constant / b->constant);
	if (!(b->constant & (b->constant - 1)) || b->constant >= (uint64_t)limit || a->low >= limit)
		return plain;
	return with_bounds_of(arena, divide_by_small(arena, a, b), plain);
}

const struct kexpr *kexpr_narrow(struct arena *arena, const struct kexpr *kexpr, unsigned size,
				 bool is_signed)
{
	unsigned spare = 64 - 8 * size;
	int64_t span, low;

	if (!spare)
		return kexpr;
	span = INT64_C(1) << 8 * size;
	low = is_signed ? -span / 2 : 0;
	if (kexpr->low >= low && kexpr->high < low + span)
		return kexpr;
	kexpr = kexpr_offset(arena, kexpr_shift_left(arena, kexpr, spare),
			     is_signed ? SIGN_BIT : 0);
	return kexpr_offset(arena, kexpr_shift_right(arena, kexpr, spare), (uint64_t)low);
}

const struct kexpr *kexpr_unsigned(struct arena *arena, const struct kexpr *kexpr)
{
	if (is_constant(kexpr))
		return kexpr;
	if (is_sum(kexpr))
		return kexpr_node(arena, kexpr->op, kexpr_unsigned(arena, kexpr->left),
				  kexpr->right, 0);
	return kexpr_node(arena, KEXPR_ADD, kexpr_constant(arena, 0), kexpr, 0);
}

bool kexpr_equal(const struct kexpr *a, const struct kexpr *b)
{
	if (a == b || !a || !b)
		return a == b;
	return a->op == b->op && a->constant == b->constant && a->leaf == b->leaf &&
	       kexpr_equal(a->left, b->left) && kexpr_equal(a->right, b->right);
}

uint64_t kexpr_span(const struct kexpr *kexpr)
{
	uint64_t width = (uint64_t)kexpr->high - (uint64_t)kexpr->low;

	return width == UINT64_MAX ? width : width + 1;
}

size_t kexpr_longest_text(const struct kexpr *kexpr)
{
	const struct leaf *leaf = kexpr->leaf;

	if (leaf->reading == READ_COMM)
		return TASK_NAME_BYTES;
	if (leaf->reading == READ_FIELD && leaf->field->layout == LAYOUT_CHARS &&
	    leaf->field->size < TEXT_KEY_BYTES)
		return leaf->field->size;
	return TEXT_KEY_BYTES;
}
