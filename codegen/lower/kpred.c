/*
 * codegen/lower/kpred.c - builds kernel predicates, and simplifies them on the way.
 *
 *     SELECT count(*) FROM sched_switch WHERE next_prio + 20 > 120 AND common_pid >= 0
 *     sched_switch  hist:keys=common_cpu if next_prio > 100
 *
 * The constant moves from the expression to the range, which leaves a field that a filter can
 * test. The second comparison goes, as the bounds of a pid show that it always holds.
 */
#include "codegen/lower/kpred.h"

#include <string.h>

enum {
	/* Looking for repeats takes time by the square, and only short lists gain by it. */
	FEW_PARTS = 16
};

const struct kpred kpred_true = { .kind = KPRED_TRUE }, kpred_false = { .kind = KPRED_FALSE };

static struct kpred *kpred_new(struct arena *arena, enum kpred_kind kind, const struct kexpr *kexpr)
{
	struct kpred *kpred = NEW(arena, struct kpred);

	kpred->kind = kind;
	kpred->kexpr = kexpr;
	kpred->weight = kexpr != NULL;
	return kpred;
}

static bool opposed(const struct kpred *a, const struct kpred *b)
{
	return (a->kind == KPRED_NOT && kpred_equal(a->parts.items[0], b)) ||
	       (b->kind == KPRED_NOT && kpred_equal(a, b->parts.items[0]));
}

/* Returns false if `part` decides the whole. */
static bool add_part(struct arena *arena, struct kpred *whole, const struct kpred *part)
{
	if (part->kind == KPRED_TRUE || part->kind == KPRED_FALSE)
		return (part->kind == KPRED_TRUE) == (whole->kind == KPRED_ALL);
	if (part->kind == whole->kind) {
		LIST_EACH(inner, part->parts)
			if (!add_part(arena, whole, *inner))
				return false;
		return true;
	}
	for (size_t i = 0; i < whole->parts.count && i < FEW_PARTS; i++) {
		if (kpred_equal(whole->parts.items[i], part))
			return true;
		if (opposed(whole->parts.items[i], part))
			return false;
	}
	LIST_PUSH(arena, whole->parts, part);
	whole->weight += part->weight;
	return true;
}

static const struct kpred *combine(struct arena *arena, enum kpred_kind kind, struct kpreds parts)
{
	struct kpred *whole = kpred_new(arena, kind, NULL);

	LIST_EACH(part, parts)
		if (!add_part(arena, whole, *part))
			return kind == KPRED_ALL ? &kpred_false : &kpred_true;
	if (!whole->parts.count)
		return kind == KPRED_ALL ? &kpred_true : &kpred_false;
	return whole->parts.count == 1 ? whole->parts.items[0] : whole;
}

const struct kpred *kpred_all(struct arena *arena, struct kpreds parts)
{
	return combine(arena, KPRED_ALL, parts);
}

const struct kpred *kpred_any(struct arena *arena, struct kpreds parts)
{
	return combine(arena, KPRED_ANY, parts);
}

const struct kpred *kpred_and(struct arena *arena, const struct kpred *a, const struct kpred *b)
{
	const struct kpred *both[] = { a, b };

	return kpred_all(arena, (struct kpreds){ both, 2, 2 });
}

const struct kpred *kpred_or(struct arena *arena, const struct kpred *a, const struct kpred *b)
{
	const struct kpred *both[] = { a, b };

	return kpred_any(arena, (struct kpreds){ both, 2, 2 });
}

const struct kpred *kpred_not(struct arena *arena, const struct kpred *kpred)
{
	struct kpred *negation;

	if (kpred->kind == KPRED_TRUE || kpred->kind == KPRED_FALSE)
		return kpred->kind == KPRED_TRUE ? &kpred_false : &kpred_true;
	if (kpred->kind == KPRED_NOT)
		return kpred->parts.items[0];
	negation = kpred_new(arena, KPRED_NOT, NULL);
	LIST_PUSH(arena, negation->parts, kpred);
	negation->weight = kpred->weight;
	return negation;
}

const struct kpred *kpred_between(struct arena *arena, const struct kexpr *kexpr, uint64_t low,
				  uint64_t high)
{
	uint64_t width = high - low;
	uint64_t first = (uint64_t)kexpr->low - low, last = (uint64_t)kexpr->high - low;
	struct kpred *kpred;

	if (width == UINT64_MAX || (first <= last && last <= width))
		return &kpred_true;
	if (first <= last && first > width)
		return &kpred_false;
	/* Ranges wrap as sums do, so x + c is in [low, high] where x is in [low - c, high - c]. */
	if ((kexpr->op == KEXPR_ADD || kexpr->op == KEXPR_SUBTRACT) &&
	    kexpr->right->op == KEXPR_CONSTANT) {
		uint64_t shift =
			kexpr->op == KEXPR_ADD ? -kexpr->right->constant : kexpr->right->constant;

		return kpred_between(arena, kexpr->left, low + shift, high + shift);
	}
	kpred = kpred_new(arena, KPRED_BETWEEN, kexpr);
	kpred->low = low;
	kpred->high = high;
	return kpred;
}

const struct kpred *kpred_top_bit(struct arena *arena, const struct kexpr *kexpr)
{
	return kpred_between(arena, kexpr, SIGN_BIT, UINT64_MAX);
}

const struct kpred *kpred_bits(struct arena *arena, const struct kexpr *kexpr, uint64_t mask)
{
	struct kpred *kpred;

	if (kexpr->op == KEXPR_CONSTANT)
		return kexpr->constant & mask ? &kpred_true : &kpred_false;
	if (kexpr->low >= 0)
		mask &= kexpr->high ? UINT64_MAX >> __builtin_clzll((uint64_t)kexpr->high) : 0;
	if (!mask)
		return &kpred_false;
	kpred = kpred_new(arena, KPRED_BITS, kexpr);
	kpred->low = mask;
	return kpred;
}

const struct kpred *kpred_text(struct arena *arena, enum kpred_kind kind, const struct kexpr *kexpr,
			       const char *text)
{
	struct kpred *kpred = kpred_new(arena, kind, kexpr);

	kpred->text = text;
	return kpred;
}

bool kpred_equal(const struct kpred *a, const struct kpred *b)
{
	if (a == b)
		return true;
	if (a->kind != b->kind || a->weight != b->weight || a->parts.count != b->parts.count ||
	    a->low != b->low || a->high != b->high || !kexpr_equal(a->kexpr, b->kexpr) ||
	    (a->text && strcmp(a->text, b->text) != 0))
		return false;
	for (size_t i = 0; i < a->parts.count; i++)
		if (!kpred_equal(a->parts.items[i], b->parts.items[i]))
			return false;
	return true;
}
