/* codegen/calls.h - narrows the function and graph tracers to the tasks that a query wants. */
#ifndef CODEGEN_CALLS_H
#define CODEGEN_CALLS_H

#include "codegen/builder.h"

/* Tracing more slows a machine severely. */
enum {
	MOST_UNBOUNDED_FUNCTIONS = 5000
};

/* What the tables of calls in some trees ask of their tracer. */
struct traced_calls {
	const char *tracer; /* NULL if they need none */
	size_t functions;   /* of the largest table */
	LIST(uint64_t) pids;
	bool wants_any_pid, wants_any_scope; /* a table has no fixed pid; and no scope */
};

/* Adds those of `node`, and has them leave out the calls of `own_pid`. */
void calls_find(struct arena *arena, struct node *node, uint64_t own_pid,
		struct traced_calls *traced);

/* After the scans have been recorded. */
void calls_narrow(struct builder *builder, const struct traced_calls *traced);

/* The line of EXPLAIN on the number of functions and their cost, if there is a tracer. */
void calls_explain(const struct program *program, struct buffer *out);

/* Whether it traces so many functions, in all tasks, that it must not run without an end. */
bool calls_can_swamp(const struct program *program);

#endif
