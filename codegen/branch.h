/* codegen/branch.h - builds the branches of some trees, each in its own way, as one program. */
#ifndef CODEGEN_BRANCH_H
#define CODEGEN_BRANCH_H

#include "codegen/calls.h"
#include "codegen/join/compat_calls.h"
#include "codegen/rules/rules.h"
#include "planner/cut.h"

/* How much the kernel does, from most to least. */
enum strategy {
	STRATEGY_COUNT_DIRECTLY,  /* aggregates on the last table's own event */
	STRATEGY_COUNT_SYNTHETIC, /* aggregates on a synthetic event */
	STRATEGY_ROW_VIEW,	  /* fires each row as a materialized view's event */
	STRATEGY_FILTER_EXACTLY,  /* records the event itself, behind all of WHERE */
	STRATEGY_STREAM,	  /* records each row as a synthetic event */
	STRATEGY_PROCESS,	  /* records the events, for the process to do the rest */
};

static inline bool strategy_counts(enum strategy strategy)
{
	return strategy == STRATEGY_COUNT_DIRECTLY || strategy == STRATEGY_COUNT_SYNTHETIC;
}

#define TOO_INVOLVED "the query is too involved for triggers"

struct branch {
	struct cut cut;
	enum strategy strategy;
	const char *reason; /* why the strategies before it will not do */
	/* What restarts have learnt, for this strategy. */
	struct fallbacks *fallbacks;
	struct task_window window;

	/* Each build sets these. */
	struct node *rows;	     /* what the process runs in place of the body; may be NULL */
	const char *left_over;	     /* why some conditions are tested in the process */
	const char *left_to_entries; /* or on the entries of the tables */
	bool fits_scope; /* the instance's task filter for --only hides none of its rows' events */
};

/* What all the branches of a program share. Building changes no tree. */
struct compiler {
	struct arena *arena;
	struct catalog *catalog;
	const struct compile_options *options;
	enum engine engine; /* ENGINE_KERNEL too where no process could help */
	struct rules rules;
	const struct query *query;	    /* a row view's, or the one that has a CAPTURE */
	struct node *capture;		    /* its rows; or NULL */
	const struct compat_probes *compat; /* may be NULL */
	struct marker *marker;
	struct traced_calls traced;
	uint64_t fixed_pid;
	bool may_scope; /* the instance's task filter may stand for --only or -p */
	bool is_trial;	/* one branch of several is tried, with none of the rest of the program */

	struct builder builder; /* of the last build */
};

size_t count_nodes(const struct node *node, enum operator_kind kind);

/* Forgets what was learnt for the strategy before. */
void branch_set_strategy(struct arena *arena, struct branch *branch, enum strategy strategy);

/* Fills the compiler's builder anew. False if it refused. */
bool branches_build(struct compiler *compiler, struct branch *branches, size_t count);

#endif
