/* executor/calls/callees.h - what is known of each function that a call operator has met. */
#ifndef EXECUTOR_CALLS_CALLEES_H
#define EXECUTOR_CALLS_CALLEES_H

#include "executor/formula.h"

struct callee {
	struct map_entry entry; /* by its address, or by its name */
	struct buffer name, module;
	bool is_root, is_member;
	bool serves_interrupt, ends_task;
	bool has_signature; /* it has been looked for */
	struct signature signature;
};

struct callees {
	const struct call_spec *spec;
	struct context *context;
	struct map known;
};

struct callees callees_new(struct context *context, const struct call_spec *spec);

/* NULL once the executor has failed. */
struct callee *callees_find(struct callees *callees, const struct value *function);

/* Adds `fd=3, count=777`. `words` are PROBE_ARGUMENTS integers. */
void callee_add_arguments(struct callees *callees, struct callee *callee, const uint64_t *words,
			  struct buffer *out);

/* The result that the function left in `word`; NULL if it has none. */
struct value callee_result(struct callees *callees, struct callee *callee, uint64_t word);

#endif
