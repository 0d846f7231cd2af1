/* codegen/join/filter.h - kernel predicates as filters on the fields of one event. */
#ifndef CODEGEN_JOIN_FILTER_H
#define CODEGEN_JOIN_FILTER_H

#include "codegen/join/event_triggers.h"

/* Whether a filter on the table's own event, or on its event probe, can test `kpred`. */
bool table_can_test(const struct kpred *kpred, size_t table);

/* The AND-terms that the table's own event can test. An event probe's filter takes no text. */
const struct kpred *kpred_relaxed(struct arena *arena, const struct kpred *kpred, size_t table,
				  bool for_probe);

/* NULL for a predicate that is always true. */
const struct filter *triggers_filter(struct event_triggers *triggers, const struct kpred *kpred);

/* Its AND-terms. */
struct kpreds kpred_conjuncts(struct arena *arena, const struct kpred *kpred);

#endif
