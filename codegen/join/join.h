/* codegen/join/join.h - a pipeline's scans, joins and conditions as chains of triggers. */
#ifndef CODEGEN_JOIN_JOIN_H
#define CODEGEN_JOIN_JOIN_H

#include "codegen/join/event_triggers.h"

/* For each table, the dearer ways that earlier attempts found it needs. */
struct detours {
	bool probed;	       /* an event probe stands in for its event */
	bool forwarded_before; /* its events pass through a synthetic event to be paired */
	bool forwarded_after;  /* the rows that it completes do so to become starts */
};

struct eraser {
	struct event_triggers *triggers,
		*reader; /* on `chain`, uses up the start that `reader` waits for */
	const struct kpred *when;
};

struct rows {
	struct event_triggers
		*triggers; /* where each row comes about. It has keys if there is a join */
	const struct kpred *pending; /* rows must still pass it, which takes a synthetic event */
	struct exprs left_over;	     /* conditions that the kernel cannot test at all */
	const char *why_left_over;
	struct span left_over_span;

	struct builder *builder;
	struct detours *detours;
	bool may_scope;
	LIST(struct event_triggers *) events; /* in the order that rows flow */
	LIST(struct eraser) erasers;
	LIST(struct event_triggers *) nestable; /* ends whose replaced starts are lost calls */
};

/* Set `builder`, `detours` and `may_scope` first, and zero the rest. */
void rows_build(struct rows *rows);

/* Sends the rows through a synthetic event. `chain` is then on it, and can test anything. */
void rows_forward(struct rows *rows, enum instance_id instance_id, const char *role);

/* Once all values have been asked for: adds what makes the pairing exact, and the audits. */
void rows_close(struct rows *rows);

/* Hides the system calls and probe hits of histql itself, but not interrupts that land on it. */
const struct kpred *not_ourselves(struct builder *builder, size_t table);

#endif
