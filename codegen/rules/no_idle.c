/*
 * codegen/rules/no_idle.c - leaves the CPU out of a key that is a task id.
 *
 * All idle tasks have pid 0, so such a key normally holds the CPU too. This applies if:
 *  (1) pid 0 cannot be the start's key, or cannot be the end's; or
 *  (2) the CPU is a key already, or the place on the stack, which no two idle tasks share.
 */
#include "codegen/rules/rules.h"

static bool hides_zero(const struct kpred *kpred, const struct kexpr *kexpr)
{
	bool inside = kpred->kind != KPRED_NOT;

	if (kpred->kind == KPRED_ALL) {
		LIST_EACH(part, kpred->parts)
			if (hides_zero(*part, kexpr))
				return true;
		return false;
	}
	kpred = inside ? kpred : kpred->parts.items[0];
	return kpred->kind == KPRED_BETWEEN && kexpr_equal(kpred->kexpr, kexpr) &&
	       (-kpred->low <= kpred->high - kpred->low) != inside;
}

static bool may_be_idle(const struct join_keys *keys, const struct join_key *key, size_t side)
{
	const struct kexpr *kexpr = key->kexprs[side];

	return kexpr->low <= 0 && kexpr->high >= 0 &&
	       !(kexpr_is_task(kexpr) && kexpr->leaf->never_idle) &&
	       !hides_zero(keys->sides[side].condition, kexpr);
}

bool rule_no_idle(const struct join_keys *keys, const struct join_key *key, bool has_cpu)
{
	if (!has_cpu && !link_has_frame_key(keys->builder->lowering.pipeline, keys->link) &&
	    may_be_idle(keys, key, SIDE_START) && may_be_idle(keys, key, SIDE_END))
		return false;
	/* Here the CPU would take a key of its own, which may not fit, so it is never added in
	 * vain. */
	for (size_t side = 0; side < key->sides; side++)
		if (!kexpr_is_task(key->kexprs[side]))
			return true;
	return rule_apply(&keys->builder->rules, RULE_NO_IDLE);
}
