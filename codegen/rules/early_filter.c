/*
 * codegen/rules/early_filter.c - tests an AND-term of WHERE on one side's event.
 *
 * That spares a synthetic event. A second trigger lets the events that fail the term use up the
 * waiting start, so the pairing stays the same. It applies if:
 *  (1) the term is about that event's fields alone;
 *  (2) that side is the join's end, or the start of the first join if that is no ASOF JOIN, whose
 *      ends use nothing up and so need no second trigger;
 *  (3) replaced starts are not being counted.
 */
#include "codegen/rules/rules.h"

/* Text is cut on its way through a join, so a pattern must see it afterwards. */
static bool matches_long_text(const struct kpred *kpred)
{
	LIST_EACH(part, kpred->parts)
		if (matches_long_text(*part))
			return true;
	return kpred->kind == KPRED_MATCHES && kexpr_longest_text(kpred->kexpr) == TEXT_KEY_BYTES;
}

const struct kpred *rule_early_filter(struct join_builder *join, const struct link *link,
				      struct event_triggers *side, struct event_triggers *end,
				      const struct kpred *where)
{
	struct builder *builder = join->builder;
	struct kpreds terms = kpred_conjuncts(builder->arena, where), early = { 0 }, late = { 0 };

	LIST_EACH(term, terms) {
		if (!link->replacing_loses && (*term)->weight &&
		    table_can_test(*term, side->table) && !matches_long_text(*term) &&
		    rule_apply(&builder->rules, RULE_EARLY_FILTER))
			LIST_PUSH(builder->arena, early, *term);
		else
			LIST_PUSH(builder->arena, late, *term);
	}
	side->join.keep = kpred_all(builder->arena, early);
	if (early.count && !link->is_asof) {
		struct discard discard = { side, end,
					   kpred_and(builder->arena, side->condition,
						     kpred_not(builder->arena, side->join.keep)) };

		LIST_PUSH(builder->arena, join->discards, discard);
	}
	return kpred_all(builder->arena, late);
}
