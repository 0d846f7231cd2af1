/* planner/pipeline.h - the operators that work on single events, flattened for the kernel. */
#ifndef PLANNER_PIPELINE_H
#define PLANNER_PIPELINE_H

#include "catalog/traits.h"
#include "planner/tree.h"

/* Something that one table's events hold. An integer is as it is stored. */
struct leaf {
	size_t table;
	const struct event *event;
	enum reading reading; /* never READ_STORED */
	const struct field *field;
	size_t index; /* of an element */
	enum type type;
	bool is_task, never_idle;
};

/* In all expressions here, a column is an index into the pipeline's leaves. */
struct pipeline_table {
	const struct event *event;
	const char *alias;
	struct exprs conditions; /* hide the events that fail them */
	struct exprs keys;
};

struct link {
	struct exprs start_keys; /* over the tables before `end` */
	const bool *key_is_task; /* for each */
	size_t end;
	size_t unless;	    /* 0 for none; its keys are in the order of `start_keys` */
	struct exprs where; /* keep or drop a pair once it is made */
	bool is_asof;	    /* an end leaves its start waiting */
	bool replacing_loses;
	enum loss_cause replaced_cause;
	struct span span;
};

struct pipeline {
	struct arena *arena;
	LIST(struct leaf *) leaves;
	LIST(struct pipeline_table) tables; /* in the order of time */
	LIST(struct link) links;
	const struct expr **row; /* what the flattened node yields */
	size_t width;
	size_t last;	      /* the table whose event completes a row */
	bool shares_columns;  /* a key of a start is read from the end that it equals */
	const char *obstacle; /* why the kernel cannot pair like this, or NULL */
	struct span obstacle_span;
};

/* `body` holds only scans, filters, projections and pairs, or else that is the obstacle. */
struct pipeline *pipeline_flatten(struct arena *arena, const struct node *body, bool share_columns);

/* Rewrites an expression over the flattened node's row, and folds its constants. */
const struct expr *pipeline_expr(const struct pipeline *pipeline, const struct expr *expr);

/* The conditions that whole rows must pass. */
struct exprs *pipeline_where(struct pipeline *pipeline);

/* `field` is NULL for the time, the CPU, the task's name and the stack. */
const struct expr *pipeline_column(struct pipeline *pipeline, size_t table, enum reading reading,
				   const struct field *field);

/* The leaf that `expr` is, or NULL. */
const struct leaf *pipeline_leaf(const struct pipeline *pipeline, const struct expr *expr);

/* Why only the process can read the scan, or NULL. */
const char *scan_needs_perf(const struct scan *scan);

bool leaf_is_common(const struct leaf *leaf, const char *name);

/* Whether `leaf`, which may be NULL, is a field with that trait. */
bool leaf_has_trait(const struct leaf *leaf, enum event_trait trait);

#endif
