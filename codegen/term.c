#include "codegen/term.h"

enum {
	/* Below 2^20 on both sides, the kernel divides by a constant through a rounded inverse. */
	INEXACT_BITS = 20,
	TASK_NAME_BYTES = 16,
};

static void set_bounds(struct term *term, int64_t low, int64_t high)
{
	term->low = low;
	term->high = high;
}

static struct term *term_new(struct arena *arena, enum term_op op)
{
	struct term *term = NEW(arena, struct term);

	*term = (struct term){ .op = op, .first_table = SIZE_MAX, .weight = 1 };
	set_bounds(term, INT64_MIN, INT64_MAX);
	return term;
}

const struct term *term_constant(struct arena *arena, uint64_t constant)
{
	struct term *term = term_new(arena, TERM_CONSTANT);

	term->constant = constant;
	set_bounds(term, (int64_t)constant, (int64_t)constant);
	return term;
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

const struct term *term_leaf(struct arena *arena, const struct leaf *leaf, unsigned cpus)
{
	struct term *term = term_new(arena, TERM_LEAF);

	term->leaf = leaf;
	term->first_table = term->last_table = leaf->table;
	if (leaf->reading == READ_TIME) {
		/* From a millisecond after boot to 73 years. */
		set_bounds(term, INT64_C(1) << INEXACT_BITS, INT64_C(1) << 61);
	} else if (leaf->reading == READ_CPU) {
		set_bounds(term, 0, cpus ? cpus - 1 : UINT16_MAX);
	} else if (leaf_is_common(leaf, "common_pid")) {
		set_bounds(term, leaf->never_idle, HIGHEST_PID);
	} else if (highest_constant(leaf) >= 0) {
		set_bounds(term, 0, highest_constant(leaf));
	} else if (type_is_integer(leaf->type) && leaf->field->size < 8) {
		int64_t span = INT64_C(1) << 8 * leaf->field->size;
		int64_t low = leaf->field->stored_signed ? -span / 2 : 0;

		set_bounds(term, low, low + span - 1);
	}
	return term;
}

static void bound_product(struct term *term, const struct term *a, const struct term *b)
{
	int64_t low = INT64_MAX, high = INT64_MIN, corner;

	for (unsigned i = 0; i < 4; i++) {
		if (__builtin_mul_overflow(i & 1 ? a->low : a->high, i & 2 ? b->low : b->high,
					   &corner))
			return;
		low = corner < low ? corner : low;
		high = corner > high ? corner : high;
	}
	set_bounds(term, low, high);
}

static void bound(struct term *term, const struct term *a, const struct term *b)
{
	int64_t low, high;

	switch (term->op) {
	case TERM_ADD:
		if (!__builtin_add_overflow(a->low, b->low, &low) &&
		    !__builtin_add_overflow(a->high, b->high, &high))
			set_bounds(term, low, high);
		break;
	case TERM_SUBTRACT:
		if (!__builtin_sub_overflow(a->low, b->high, &low) &&
		    !__builtin_sub_overflow(a->high, b->low, &high))
			set_bounds(term, low, high);
		break;
	case TERM_MULTIPLY:
		bound_product(term, a, b);
		break;
	case TERM_DIVIDE:
		if (a->low >= 0 && b->low > 0)
			set_bounds(term, a->low / b->high, a->high / b->low);
		else if (b->op == TERM_CONSTANT && b->constant > 1)
			set_bounds(term, 0, (int64_t)(UINT64_MAX / b->constant));
		break;
	case TERM_LOG2:
		set_bounds(term, 0, 64);
		break;
	case TERM_BUCKET:
		if (a->low >= 0)
			set_bounds(term,
				   (int64_t)((uint64_t)a->low / term->constant * term->constant),
				   a->high);
		break;
	default:
		set_bounds(term, a->low, a->high);
	}
}

static void inherit(struct term *term, const struct term *part)
{
	if (part->first_table < term->first_table)
		term->first_table = part->first_table;
	if (part->last_table > term->last_table)
		term->last_table = part->last_table;
	term->weight += part->weight;
	term->holds_field |= part->holds_field;
}

struct term *term_node(struct arena *arena, enum term_op op, const struct term *left,
		       const struct term *right, uint64_t constant)
{
	struct term *term = term_new(arena, op);

	term->left = left;
	term->right = right;
	term->constant = constant;
	term->holds_field = op == TERM_FIELD;
	inherit(term, left);
	inherit(term, right ? right : term_constant(arena, constant));
	bound(term, left, right ? right : left);
	return term;
}

struct term *term_within(struct arena *arena, const struct term *term, int64_t low, int64_t high)
{
	struct term *copy = arena_copy(arena, term, sizeof(*copy));

	low = low > term->low ? low : term->low;
	high = high < term->high ? high : term->high;
	if (low <= high)
		set_bounds(copy, low, high);
	return copy;
}

static bool is_constant(const struct term *term)
{
	return term->op == TERM_CONSTANT;
}

static bool is_sum(const struct term *term)
{
	return term->op == TERM_ADD || term->op == TERM_SUBTRACT;
}

static const struct term *regroup_sum(struct arena *arena, enum term_op op, const struct term *a,
				      const struct term *b)
{
	uint64_t offset = op == TERM_ADD ? b->constant : -b->constant;

	if (is_sum(b))
		return regroup_sum(arena, op == b->op ? TERM_ADD : TERM_SUBTRACT,
				   regroup_sum(arena, op, a, b->left), b->right);
	if (!is_constant(b))
		return term_node(arena, op, a, b, 0);
	if (is_constant(a))
		return term_constant(arena, a->constant + offset);
	if (is_sum(a) && is_constant(a->right)) {
		offset += a->op == TERM_ADD ? a->right->constant : -a->right->constant;
		a = a->left;
	}
	if (!offset)
		return a;
	if (offset > SIGN_BIT)
		return term_node(arena, TERM_SUBTRACT, a, term_constant(arena, -offset), 0);
	return term_node(arena, TERM_ADD, a, term_constant(arena, offset), 0);
}

/* Regrouping keeps the bits, so it may keep the bounds of the plain form. */
static const struct term *like(struct arena *arena, const struct term *regrouped,
			       const struct term *plain)
{
	return term_within(arena, regrouped, plain->low, plain->high);
}

const struct term *term_add(struct arena *arena, const struct term *a, const struct term *b)
{
	if (is_constant(a) && !is_constant(b))
		return term_add(arena, b, a);
	return like(arena, regroup_sum(arena, TERM_ADD, a, b), term_node(arena, TERM_ADD, a, b, 0));
}

const struct term *term_subtract(struct arena *arena, const struct term *a, const struct term *b)
{
	if (term_equal(a, b))
		return term_constant(arena, 0);
	return like(arena, regroup_sum(arena, TERM_SUBTRACT, a, b),
		    term_node(arena, TERM_SUBTRACT, a, b, 0));
}

const struct term *term_offset(struct arena *arena, const struct term *term, uint64_t offset)
{
	return term_add(arena, term, term_constant(arena, offset));
}

const struct term *term_negate(struct arena *arena, const struct term *term)
{
	return term_subtract(arena, term_constant(arena, 0), term);
}

const struct term *term_multiply(struct arena *arena, const struct term *a, const struct term *b)
{
	if (is_constant(a) && is_constant(b))
		return term_constant(arena, a->constant * b->constant);
	if (is_constant(a))
		return term_multiply(arena, b, a);
	if (is_constant(b) && b->constant <= 1)
		return b->constant ? a : b;
	if (is_constant(b) && a->op == TERM_MULTIPLY && is_constant(a->right))
		return like(arena, term_multiply(arena, a->left, term_multiply(arena, a->right, b)),
			    term_node(arena, TERM_MULTIPLY, a, b, 0));
	return term_node(arena, TERM_MULTIPLY, a, b, 0);
}

const struct term *term_shift_left(struct arena *arena, const struct term *term, unsigned bits)
{
	return term_multiply(arena, term,
			     term_constant(arena, bits < 64 ? UINT64_C(1) << bits : 0));
}

const struct term *term_shift_right(struct arena *arena, const struct term *term, unsigned bits)
{
	if (bits >= 64)
		return term_constant(arena, 0);
	return term_divide(arena, term, term_constant(arena, UINT64_C(1) << bits));
}

static const struct term *some_leaf(const struct term *term)
{
	const struct term *found;

	if (term->op == TERM_LEAF || term->op == TERM_CONSTANT)
		return term->op == TERM_LEAF ? term : NULL;
	found = some_leaf(term->left);
	return found || !term->right ? found : some_leaf(term->right);
}

/* Each form keeps the kernel off its inexact path; the cheapest that `a` allows comes first. */
static const struct term *divide_by_small(struct arena *arena, const struct term *a,
					  const struct term *divisor)
{
	uint64_t scaled = divisor->constant << INEXACT_BITS;

	if (a->low >= 0 && a->high < INT64_C(1) << (63 - INEXACT_BITS) && !is_sum(a))
		return term_node(arena, TERM_DIVIDE, term_shift_left(arena, a, INEXACT_BITS),
				 term_constant(arena, scaled), 0);
	/* The rounded inverse is exact for multiples of the divisor. */
	if (a->op == TERM_LEAF)
		return term_node(arena, TERM_DIVIDE,
				 term_node(arena, TERM_BUCKET, a, NULL, divisor->constant), divisor,
				 0);
	if (a->low >= 0)
		return term_offset(
			arena,
			term_node(arena, TERM_DIVIDE, term_offset(arena, a, scaled), divisor, 0),
			-(UINT64_C(1) << INEXACT_BITS));
	/* The kernel does not see that this divisor is constant. */
	return term_node(
		arena, TERM_DIVIDE, a,
		term_node(arena, TERM_ADD,
			  term_node(arena, TERM_MULTIPLY, some_leaf(a), term_constant(arena, 0), 0),
			  divisor, 0),
		0);
}

const struct term *term_divide(struct arena *arena, const struct term *a, const struct term *b)
{
	const struct term *plain = term_node(arena, TERM_DIVIDE, a, b, 0);
	const int64_t limit = INT64_C(1) << INEXACT_BITS;

	if (!is_constant(b))
		return plain;
	if (b->constant == 1)
		return a;
	if (is_constant(a))
		return term_constant(arena, a->constant / b->constant);
	if (!(b->constant & (b->constant - 1)) || b->constant >= (uint64_t)limit || a->low >= limit)
		return plain;
	return like(arena, divide_by_small(arena, a, b), plain);
}

const struct term *term_narrow(struct arena *arena, const struct term *term, unsigned size,
			       bool is_signed)
{
	unsigned spare = 64 - 8 * size;
	int64_t span, low;

	if (!spare)
		return term;
	span = INT64_C(1) << 8 * size;
	low = is_signed ? -span / 2 : 0;
	if (term->low >= low && term->high < low + span)
		return term;
	term = term_offset(arena, term_shift_left(arena, term, spare), is_signed ? SIGN_BIT : 0);
	return term_offset(arena, term_shift_right(arena, term, spare), (uint64_t)low);
}

const struct term *term_unsigned(struct arena *arena, const struct term *term)
{
	if (is_constant(term))
		return term;
	if (is_sum(term))
		return term_node(arena, term->op, term_unsigned(arena, term->left), term->right, 0);
	return term_node(arena, TERM_ADD, term_constant(arena, 0), term, 0);
}

bool term_equal(const struct term *a, const struct term *b)
{
	if (a == b || !a || !b)
		return a == b;
	return a->op == b->op && a->constant == b->constant && a->leaf == b->leaf &&
	       term_equal(a->left, b->left) && term_equal(a->right, b->right);
}

uint64_t term_span(const struct term *term)
{
	uint64_t width = (uint64_t)term->high - (uint64_t)term->low;

	return width == UINT64_MAX ? width : width + 1;
}

size_t term_longest_text(const struct term *term)
{
	const struct leaf *leaf = term->leaf;

	if (leaf->reading == READ_COMM)
		return TASK_NAME_BYTES;
	if (leaf->reading == READ_FIELD && leaf->field->layout == LAYOUT_CHARS &&
	    leaf->field->size < TEXT_KEY_BYTES)
		return leaf->field->size;
	return TEXT_KEY_BYTES;
}
