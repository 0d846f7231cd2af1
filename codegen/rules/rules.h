/*
 * codegen/rules/rules.h - the TRIGGER_RULEs of planner/rules/table.h, one file each.
 *
 * Each checks its preconditions and asks rule_apply(). Where it does not apply, it gives the plain
 * choice, which is always right.
 */
#ifndef CODEGEN_RULES_RULES_H
#define CODEGEN_RULES_RULES_H

#include "codegen/join/key.h"

/* The one thread that all scans of both trees want, or 0. `capture` may be NULL. */
uint64_t only_pid_of(struct arena *arena, const struct node *root, const struct node *capture);

/* Changes the steps that start and stop the main instance, so that only that thread passes. */
void rule_pid_filter(struct builder *builder, struct step *open, struct step *close);

/* Moves terms of `where` to `side`, whose pairs `end` makes. Returns the other terms. */
const struct kpred *rule_early_filter(struct join_builder *join, const struct link *link,
				      struct event_triggers *side, struct event_triggers *end,
				      const struct kpred *where);

/* Flattens `body`. */
struct pipeline *rule_shared_key(struct builder *builder, const struct node *body);

/* Whether the join's key can do without the CPU that tells idle tasks apart. */
bool rule_no_idle(const struct join_keys *keys, const struct join_key *key, bool has_cpu);

/* Whether the join's end may count. The caller must still fit all into that one trigger. */
bool rule_count_at_end(const struct join_builder *join);

/* Whether to sum the two operands of `kexpr` in place of it. */
bool rule_two_sums(const struct event_triggers *triggers, const struct kexpr *kexpr);

/* The instance that takes the rows of the last synthetic event. */
enum instance_id rule_plain_instance(struct builder *builder);

/* The entries to ask for, where `wanted` is the default or --size. */
uint32_t rule_size_by_key(struct builder *builder, const struct hist_trigger *hist,
			  uint32_t wanted);

#endif
