/* codegen/join/join.h - a pipeline's scans, joins and conditions as triggers. */
#ifndef CODEGEN_JOIN_JOIN_H
#define CODEGEN_JOIN_JOIN_H

#include "codegen/join/filter.h"

/* For each table, the costlier forms that earlier attempts found it needs. */
struct fallbacks {
	bool probed;	       /* an event probe stands in for its event */
	bool forwarded_before; /* its events pass through a synthetic event to be paired */
	bool forwarded_after;  /* the rows that it completes do so to become starts */
};

/* A trigger among `triggers` that uses up the start which `reader` waits for, and makes no row. */
struct discard {
	struct event_triggers *triggers, *reader;
	const struct kpred *when;
};

/* A join whose replaced starts are lost. */
struct losing_link {
	struct event_triggers *end, *unless; /* the second may be NULL */
	enum loss_cause cause;
	bool skips_deep_returns;
};

/* Builds the triggers of one pipeline. A single scan counts as a join of one table. */
struct join_builder {
	struct event_triggers *triggers; /* where a row is complete */
	const struct kpred *pending; /* rows must still pass it, which takes a synthetic event */
	struct exprs left_over;	     /* conditions that the kernel cannot test at all */
	const char *why_left_over;
	struct span left_over_span;

	struct builder *builder;
	struct fallbacks *fallbacks;
	bool may_scope; /* the instance's task filter may stand for --only or -p */
	LIST(struct event_triggers *) flow_order; /* in the order that rows flow */
	LIST(struct discard) discards;
	LIST(struct losing_link) losing_links;
};

/* Set `builder`, `fallbacks` and `may_scope` first, and zero the rest. */
void join_build(struct join_builder *join);

/* Sends the rows through a synthetic event. `triggers` is then on it, and can test anything. */
void join_forward(struct join_builder *join, enum instance_id instance_id, const char *role);

/* Once all values have been asked for: adds what makes the pairing exact, and the audits. */
void join_close(struct join_builder *join);

/* Hides the system calls and probe hits of histql itself, but not interrupts that land on it. */
const struct kpred *not_ourselves(struct builder *builder, size_t table);

#endif
