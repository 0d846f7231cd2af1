/* codegen/join/event_triggers.h - gets each value to the trigger that needs it, as a field or in
 * variables. */
#ifndef CODEGEN_JOIN_EVENT_TRIGGERS_H
#define CODEGEN_JOIN_EVENT_TRIGGERS_H

#include "codegen/builder.h"

/* The bits of common_flags that say "in an interrupt": hard, soft, or not maskable. */
enum {
	INTERRUPT_FLAGS = 0x58,
	HARD_INTERRUPT_FLAGS = 0x48,
};

/* On the table's own event, or with `probed`, on an event probe. Not yet part of the program. */
struct event_triggers *triggers_new(struct builder *builder, size_t table, bool probed);

/* Makes it part of the program, after the chain that was added last. */
struct event_triggers *triggers_add(struct event_triggers *triggers);

/* Makes `feeder` fire a new synthetic event, and returns a chain on it, not yet added. */
struct event_triggers *triggers_forward(struct event_triggers *producer,
					enum instance_id instance_id, const char *role);

/* Tells apart the CPUs, and with `nests` the interrupts on one. `packable` keeps it small. */
const struct kexpr *triggers_context_key(struct event_triggers *triggers, bool packable);

/* Keys the chain so that nothing else can be using the same entry. */
void triggers_key_privately(struct event_triggers *triggers);

/* A new trigger that runs for the events that pass `when`. It has no key yet. */
struct hist_trigger *triggers_add_hist(struct event_triggers *triggers, const struct kpred *when,
				       const char *purpose);

/* The same with the chain's key. */
struct hist_trigger *triggers_add_keyed_hist(struct event_triggers *triggers,
					     const struct kpred *when, const char *purpose);
struct hist_trigger *triggers_last(struct event_triggers *triggers);

/* The field that holds `term` on the chain's event, made if it can be; or NULL. */
const struct field *triggers_field(struct event_triggers *triggers, const struct kexpr *kexpr);

/* Whether `term` can be a key with no help from variables. */
bool triggers_can_key(const struct event_triggers *triggers, const struct kexpr *kexpr);

/* Whether `term` is a field or a start's variable, and needs no arithmetic here. */
bool triggers_has_operand(const struct event_triggers *triggers, const struct kexpr *kexpr);

/* Whether only a probe has `leaf`. */
bool leaf_needs_probe(const struct leaf *leaf);

void hist_add_key(struct event_triggers *triggers, struct hist_trigger *hist,
		  const struct kexpr *kexpr);
struct held hist_operand(struct event_triggers *triggers, struct hist_trigger *hist,
			 const struct kexpr *kexpr);

/* A variable of `stage` itself. Its type is wide enough for the value. */
struct held hist_define(struct event_triggers *triggers, struct hist_trigger *hist,
			const struct kexpr *kexpr, const char *hint);

/* Adds a field called `name` to the chain's synthetic event. */
const struct field *triggers_carry(struct event_triggers *triggers, const struct kexpr *kexpr,
				   const char *name);

/* Makes `stage` use up the variable `name`, and run only if that was set. */
void hist_consume(struct builder *builder, struct hist_trigger *hist, const char *name);

/* Makes every keyed stage depend on the start. Nothing may be asked of the chain afterwards. */
void triggers_close(struct event_triggers *triggers);

const char *kexpr_hint(const struct kexpr *kexpr);

/* codegen/join/filter.c */

/* Whether a filter on the table's own event, or its event probe, can make this test. */
bool table_can_test(const struct kpred *kpred, size_t table);

/* Those AND-terms of `test` that the table's own event can make. An event probe's take no text. */
const struct kpred *kpred_relaxed(struct arena *arena, const struct kpred *kpred, size_t table,
				  bool for_probe);

/* NULL for a test that is always true. */
const struct filter *triggers_filter(struct event_triggers *triggers, const struct kpred *kpred);

/* The test's AND-terms. */
struct kpreds kpred_conjuncts(struct arena *arena, const struct kpred *kpred);

#endif
