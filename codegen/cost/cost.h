/* codegen/cost/cost.h - estimates the instructions that a program adds to each event. */
#ifndef CODEGEN_COST_COST_H
#define CODEGEN_COST_COST_H

#include "codegen/branch.h"

/* Of what the compiler has just built. The branches' bodies must still be in their trees. */
struct costs costs_estimate(const struct compiler *compiler, const struct branch *branches,
			    size_t count);

/* For one of each event. */
uint64_t costs_total(const struct costs *costs);

/* The process, for a plan with any work in the kernel; else triggers. */
struct other_engine {
	const char *name;   /* as --engine takes it; NULL where there is no choice */
	struct costs costs; /* with no events if it refuses the query */
};

/* Compiles the plan's queries again. */
struct other_engine costs_of_other_engine(struct arena *arena, struct catalog *catalog,
					  const struct plan *plan);

/* Adds the lines of EXPLAIN, if the plan has any events. */
void costs_explain(struct arena *arena, struct catalog *catalog, const struct plan *plan,
		   struct buffer *out);

#endif
