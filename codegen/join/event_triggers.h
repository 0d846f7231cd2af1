/* codegen/join/event_triggers.h - the triggers on one kernel event, and the fields they can read.
 */
#ifndef CODEGEN_JOIN_EVENT_TRIGGERS_H
#define CODEGEN_JOIN_EVENT_TRIGGERS_H

#include "catalog/traits.h"
#include "codegen/join/hist_trigger.h"
#include "codegen/probe.h"

enum {
	PACKED_LOW_BITS = 23 /* room for any task id */
};

/* Set where that event is a probe. */
struct probe_input {
	struct probe_use *use;
	/* An event probe's time is late, so triggers on the probed event store the true one. */
	struct event_triggers *clock;
};

/* Set where that event is a synthetic one. */
struct synthetic_input {
	struct event_triggers *producer; /* fires `synthetic` by `action` */
	struct synthetic *synthetic;
	struct action *action;
	LIST(struct typed_operand) fields; /* the value that each carries */
	const struct kexpr *trimmed;	   /* a char array to carry as a string of unknown length */
};

/* The part that these triggers play in a join. */
struct join_role {
	struct event_triggers *start; /* for an end: holds the earlier tables' values */
	struct kexprs keys;	      /* with no join, the context key or none */
	bool keys_are_private;	      /* no two CPUs use one entry at once */
	bool keys_are_packed;	      /* the two are one, with the first in its PACKED_LOW_BITS */
	bool looks_up;		      /* for an end: it must leave the start as it is */
	const struct kpred *keep;     /* an event that fails it still uses up or replaces a start */
};

/* The flags of `struct fallbacks` that triggers_retry() may set from here; each may be NULL. */
struct fallback_flags {
	bool *probe, *forward_before, *forward_after;
};

/*
 * The triggers that handle one table's rows on one kernel event. That is the table's own event, a
 * probe that stands in for it, or a synthetic event that other triggers fire.
 */
struct event_triggers {
	struct builder *builder;
	size_t table;		       /* the last whose event a row here has been through */
	const struct event *event;     /* that table's */
	const struct kpred *condition; /* hides the events that fail it */
	LIST(struct hist_trigger *) hists;
	struct hist_trigger *main; /* of those, the one that stores the start, fires or counts */
	bool keys_stack;

	enum instance_id instance_id;
	const char *system, *name; /* of the kernel event whose trigger file takes them */
	unsigned depth;		   /* how many synthetic events lie between it and a real one */

	struct probe_input probe;
	struct synthetic_input from;
	struct join_role join;
	struct fallback_flags fallback;
};

/* The types of a value that is computed or is a time, and of the stack. */
extern const struct field hist_u64_field, hist_stack_field;

/* On the table's own event, or with `probed`, on an event probe. Not yet part of the program. */
struct event_triggers *triggers_new(struct builder *builder, size_t table, bool probed);

/* Makes them part of the program, at `builder->insert_at`. */
struct event_triggers *triggers_add(struct event_triggers *triggers);

/* Makes `producer` fire a new synthetic event, and returns the triggers on that, not yet added. */
struct event_triggers *triggers_forward(struct event_triggers *producer,
					enum instance_id instance_id, const char *role);

/* Tells apart the CPUs, and the interrupt levels on each. `packable` keeps the number small. */
const struct kexpr *triggers_context_key(struct event_triggers *triggers, bool packable);

/* Takes that as the key, so that nothing else can be using the same entry. */
void triggers_key_by_context(struct event_triggers *triggers);

/* Whether `kexpr` is a field of the event, or can be made one. */
bool triggers_has_field(const struct event_triggers *triggers, const struct kexpr *kexpr);

/* Whether `kexpr` is of earlier tables alone, and so comes in a variable of the start. */
bool triggers_reads_start(const struct event_triggers *triggers, const struct kexpr *kexpr);

/* Whether it is either, and needs no arithmetic here. */
bool triggers_has_operand(const struct event_triggers *triggers, const struct kexpr *kexpr);

/* The field that holds `kexpr`, added to a probe or a synthetic event if need be; or NULL. */
const struct field *triggers_field(struct event_triggers *triggers, const struct kexpr *kexpr);

/* Adds a field to the synthetic event. With no `name`, it has that of its variable. */
const struct field *triggers_carry(struct event_triggers *triggers, const struct kexpr *kexpr,
				   const char *name);

void triggers_refuse(struct event_triggers *triggers, const char *why);

/* Refuses this attempt, and asks for another with `fallback` set, unless it is NULL or was set. */
void triggers_retry(struct event_triggers *triggers, bool *fallback, const char *otherwise);

/* A word for `kexpr`, to name a variable after. */
const char *kexpr_hint(const struct kexpr *kexpr);

#endif
