/* sqlhist/compile.h - a sqlhist statement as one histogram, or as one synthetic event. */
#ifndef SQLHIST_COMPILE_H
#define SQLHIST_COMPILE_H

#include "codegen/program.h"
#include "sqlhist/bind.h"

/* Each text may be NULL. */
struct sqlhist_options {
	const char *name;     /* of the synthetic event */
	const char *tracked;  /* the column that must rise or change for the actions to run */
	const char *saved;    /* fields of the second event, between commas */
	const char *instance; /* for a histogram */
	bool on_change, snapshots, also_traces;
	bool makes_instance;
};

/* Fills the `install` steps. Needs an arena with `exhausted` set. */
bool sqlhist_compile(struct arena *arena, const struct sqlhist_query *query,
		     const struct sqlhist_options *options, struct program *program,
		     struct diag *diag);

#endif
