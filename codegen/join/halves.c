/*
 * codegen/join/halves.c - puts values together again where triggers read 32 bits of each field.
 *
 * Without the fact wide_fields, a field comes as an unsigned number of 32 bits: -9 as 4294967287.
 * Filters, variables, timestamps and arithmetic still have all 64. So a small signed field gets its
 * sign back by shifts, and a synthetic event carries any other value as two halves:
 *
 *     SELECT name, max(latency) FROM irqs GROUP BY 1
 *
 *     irq_handler_exit  ...:low=$latency*4294967296/4294967296,high=$latency/4294967296:...
 *     P_row_1           hist:keys=CONTEXT,name:most=low+high*4294967296:...
 *
 * Nothing reaches the upper half of an event's own 64-bit field, so that is refused. Each form is
 * also right on a kernel that reads fields whole.
 */
#include "codegen/join/halves.h"

#include "codegen/join/event_triggers.h"

static const struct kexpr *bare(const struct kexpr *kexpr)
{
	return kexpr->op == KEXPR_FIELD ? kexpr->left : kexpr;
}

/* It does not fold, so that what comes out is never a constant. */
static const struct kexpr *with_constant(struct arena *arena, enum kexpr_op op,
					 const struct kexpr *kexpr, uint64_t constant)
{
	return kexpr_node(arena, op, kexpr, kexpr_constant(arena, constant), 0);
}

const struct kexpr *kexpr_as_read(struct arena *arena, const struct kexpr *kexpr)
{
	/* The constant tells it from the whole field. */
	struct kexpr *read = kexpr_node(arena, KEXPR_FIELD, bare(kexpr), NULL, HALF_BITS);

	read->low = 0;
	read->high = UINT32_MAX;
	return read;
}

const struct kexpr *kexpr_low_half(struct arena *arena, const struct kexpr *kexpr)
{
	return kexpr_high_half(
		arena, with_constant(arena, KEXPR_MULTIPLY, bare(kexpr), UINT64_C(1) << HALF_BITS));
}

const struct kexpr *kexpr_high_half(struct arena *arena, const struct kexpr *kexpr)
{
	return kexpr_shift_right(arena, bare(kexpr), HALF_BITS);
}

/* Bounds that hold behind one filter do not count here: a variable may serve others too. */
static const struct kexpr *with_stored_bounds(const struct event_triggers *triggers,
					      const struct kexpr *kexpr)
{
	if (triggers->from.producer || kexpr->op != KEXPR_LEAF)
		return kexpr;
	return kexpr_leaf(triggers->builder->arena, kexpr->leaf, 0);
}

bool triggers_cut_field(const struct event_triggers *triggers, const struct kexpr *kexpr)
{
	const struct leaf *leaf = kexpr_as_leaf(kexpr);

	if (!triggers_has_field(triggers, kexpr) || !kexpr_is_number(bare(kexpr)))
		return false;
	/* No task has a negative id, and an event's own time is no field. */
	if (leaf && (leaf->is_task || (leaf->reading == READ_TIME && !triggers->from.producer)))
		return false;
	return !kexpr_fits(with_stored_bounds(triggers, kexpr), 0, UINT32_MAX) &&
	       !fact_holds(&triggers->builder->catalog->facts, FACT_WIDE_FIELDS);
}

static const struct kexpr *whole_field(const struct event_triggers *triggers,
				       const struct kexpr *kexpr)
{
	struct arena *arena = triggers->builder->arena;
	const struct kexpr *low, *high;

	if (!triggers->from.producer) {
		if (!kexpr_fits(with_stored_bounds(triggers, kexpr), INT32_MIN, INT32_MAX))
			builder_require(triggers->builder, FACT_WIDE_FIELDS);
		return kexpr_narrow(arena, kexpr_as_read(arena, kexpr), sizeof(int32_t), true);
	}
	low = kexpr_node(arena, KEXPR_FIELD, kexpr_low_half(arena, kexpr), NULL, 0);
	high = kexpr_node(arena, KEXPR_FIELD, kexpr_high_half(arena, kexpr), NULL, 0);
	return kexpr_add(arena, low, kexpr_shift_left(arena, high, HALF_BITS));
}

/* Zero, with the type of `field`. The kernel does not see that it is constant. */
static const struct kexpr *zero_like(struct arena *arena, const struct kexpr *field)
{
	return with_constant(arena, KEXPR_MULTIPLY, kexpr_as_read(arena, field), 0);
}

/* .buckets takes only a field, and a division is exact if its divisor is no constant. */
static const struct kexpr *whole_bucket(const struct event_triggers *triggers,
					const struct kexpr *bucket)
{
	struct arena *arena = triggers->builder->arena;
	const struct kexpr *width =
		with_constant(arena, KEXPR_ADD, zero_like(arena, bucket->left), bucket->constant);

	return with_constant(arena, KEXPR_MULTIPLY,
			     kexpr_divide(arena, whole_field(triggers, bucket->left), width),
			     bucket->constant);
}

static bool drops_high_half(const struct kexpr *kexpr)
{
	return kexpr->op == KEXPR_MULTIPLY && kexpr->right->op == KEXPR_CONSTANT &&
	       !(uint32_t)kexpr->right->constant && kexpr->left->op == KEXPR_LEAF;
}

const struct kexpr *triggers_uncut(const struct event_triggers *triggers, const struct kexpr *kexpr)
{
	struct arena *arena = triggers->builder->arena;
	const struct kexpr *left, *right;
	struct kexpr *rebuilt;

	if (triggers_has_operand(triggers, kexpr))
		return triggers_cut_field(triggers, kexpr) ? whole_field(triggers, kexpr) : kexpr;
	/* A decoder's modifier is on a KEXPR_FIELD, behind a filter under which that is small. */
	if (kexpr->op == KEXPR_BUCKET && kexpr->left->op == KEXPR_LEAF &&
	    triggers_cut_field(triggers, kexpr->left))
		return whole_bucket(triggers, kexpr);
	if (!kexpr->right)
		return kexpr;
	if (drops_high_half(kexpr) && triggers_has_field(triggers, kexpr->left))
		return kexpr;
	left = triggers_uncut(triggers, kexpr->left);
	right = triggers_uncut(triggers, kexpr->right);
	if (left == kexpr->left && right == kexpr->right)
		return kexpr;
	rebuilt = kexpr_node(arena, kexpr->op, left, right, 0);
	rebuilt->keeps_type = kexpr->keeps_type;
	return rebuilt;
}

const struct kexpr *triggers_uncut_typed(const struct event_triggers *triggers,
					 const struct kexpr *kexpr)
{
	struct arena *arena = triggers->builder->arena;
	bool is_signed = kexpr->keeps_type || (kexpr->leaf && kexpr->leaf->type == TYPE_SIGNED);

	if (!is_signed || !triggers_cut_field(triggers, kexpr))
		return triggers_uncut(triggers, kexpr);
	return kexpr_node(arena, KEXPR_ADD, zero_like(arena, kexpr), whole_field(triggers, kexpr),
			  0);
}
