/* codegen/join/audit.h - triggers that count what the kernel loses with no word. */
#ifndef CODEGEN_JOIN_AUDIT_H
#define CODEGEN_JOIN_AUDIT_H

#include "codegen/join/join.h"

/*
 * Counts the starts that were replaced: each but a key's first must follow a pair or an UNLESS.
 * It also makes the trigger of that UNLESS.
 */
void audit_replaced_starts(struct builder *builder, const struct losing_link *link);

/* Counts each of their events as a lost one. */
void audit_all_as_lost(struct event_triggers *triggers, enum loss_cause cause);

/* Under an interrupt, a synthetic event's triggers may be skipped for being nested too deep. */
void audit_skipped_triggers(struct builder *builder, struct event_triggers *triggers);

/* Counts the strings that a probe could not read. */
void audit_unreadable_text(struct builder *builder, struct event_triggers *triggers);

#endif
