/* executor/stage.h - one running operator. It takes rows, and pushes rows to the next. */
#ifndef EXECUTOR_STAGE_H
#define EXECUTOR_STAGE_H

#include "executor/formula.h"

/* The first member of each operator's own state. */
struct stage {
	void (*push)(struct stage *stage, const struct value *row);
	/* Gives the rows that were held back for the end of an interval. May be NULL. */
	void (*flush)(struct stage *stage, bool last);
	/* Forgets all rows, and frees their memory. May be NULL. */
	void (*clear)(struct stage *stage);
	struct stage *next;
	struct context *context;
	const struct node *node;
	bool restarts; /* is cleared after each flush */
};

static inline void stage_yield(const struct stage *stage, const struct value *row)
{
	stage->next->push(stage->next, row);
}

/* Each fills in the three functions. The other members are set before the first row comes. */
struct stage *filter_new(struct context *context, const struct node *node);
struct stage *project_new(struct context *context, const struct node *node);
struct stage *lag_new(struct context *context, const struct node *node);
struct stage *distinct_new(struct context *context, const struct node *node);

/* With `ends_run`, reaching the limit satisfies the executor. */
struct stage *limit_new(struct context *context, const struct node *node, bool ends_run);

/* Only the first `wanted` rows are kept. */
struct stage *sort_new(struct context *context, const struct node *node, uint64_t wanted);

struct stage *aggregation_new(struct context *context, const struct node *node);

/* A `struct partial`, prepared for an aggregation. */
struct merger;
struct merger *merger_new(struct stage *aggregation, const struct partial *partial);
void merger_add(struct merger *merger, const struct value *entry);

/* The stage itself takes the starts; these take the rows of the other two sides. */
struct pairing_inputs {
	struct stage *ends, *unless;
};

struct stage *pairing_new(struct context *context, const struct node *node,
			  struct pairing_inputs *inputs);

#endif
