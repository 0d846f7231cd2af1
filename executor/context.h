/* executor/context.h - what all the parts of one executor share. */
#ifndef EXECUTOR_CONTEXT_H
#define EXECUTOR_CONTEXT_H

#include "executor/executor.h"

struct formula;
struct exec_node;

struct context {
	struct executor_options options;
	struct diag *diag;
	/* Holds what is built once. It jumps when exhausted, so building checks no allocation. */
	struct arena arena;
	LIST(struct formula *) formulas;     /* those that own heap memory */
	LIST(struct exec_node *) exec_nodes; /* each before those that feed it */
	uint64_t time;			     /* of the event that is on its way */
	unsigned cpu;
	bool satisfied;
	/* Rows pass on with no status; the call that pushed them looks here afterwards. */
	bool failed;
};

static inline void context_no_memory(struct context *context)
{
	context->failed = true;
	diag_no_memory(context->diag);
}

#endif
