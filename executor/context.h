/* executor/context.h - what all the parts of one executor share. */
#ifndef EXECUTOR_CONTEXT_H
#define EXECUTOR_CONTEXT_H

#include "executor/executor.h"

enum {
	BYTES_BETWEEN_CHECKS = 128 << 10
};

struct formula;
struct exec_node;

struct context {
	struct executor_options options;
	struct diag *diag;
	/* Holds what is built once. It jumps when exhausted, so building checks no allocation. */
	struct arena arena;
	LIST(struct formula *) formulas;     /* those that own heap memory */
	LIST(struct exec_node *) exec_nodes; /* each after those that feed it */
	LIST(struct exec_node *) joins;
	uint64_t time; /* of the event that is on its way */
	unsigned cpu;
	bool *satisfied;     /* of the root that is being built: no event can change its rows */
	bool wants_sweep;    /* a span join does, once time has moved on */
	bool holds_results;  /* one has rows of the result that wait for that */
	bool is_constant;    /* the operator that is being built takes nothing from events */
	size_t orders_above; /* how many of the operators above that one go by the order of rows */
	size_t spent;	     /* bytes of rows that joins have made since `may_go_on` was asked */
	/* Rows pass on with no status; the call that pushed them looks here afterwards. */
	bool failed;
};

const struct context *executor_context(const struct executor *executor);

static inline void context_no_memory(struct context *context)
{
	context->failed = true;
	diag_no_memory(context->diag);
}

/* Counts a row that a join makes. False once the executor has failed. */
static inline bool context_spend(struct context *context, size_t bytes)
{
	const struct executor_options *options = &context->options;

	context->spent += bytes;
	if (context->spent >= BYTES_BETWEEN_CHECKS && options->may_go_on && !context->failed) {
		context->spent = 0;
		context->failed = !options->may_go_on(options->guard, context->diag);
	}
	return !context->failed;
}

#endif
