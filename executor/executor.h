/* executor/executor.h - runs the operators that lie above the cut. Rows are pushed in. */
#ifndef EXECUTOR_EXECUTOR_H
#define EXECUTOR_EXECUTOR_H

#include "base/losses.h"
#include "catalog/catalog.h"
#include "planner/tree.h"

struct executor;

/* A leaf of the tree, ready to take rows: executor/inlet.h. */
struct inlet;

struct guard;
struct scope;

struct executor_options {
	struct catalog *catalog; /* for names */
	struct losses *losses;	 /* a pairing counts the nested calls that it cannot pair */
	bool running_totals; /* executor_flush() keeps the aggregates, and later rows add to them */
	/* Answers OP_IN_SCOPE. */
	bool (*in_scope)(const struct scope *scope, uint64_t pid);
	const struct scope *scope;
	/* A join can make any number of rows from a few, so it asks this often. May be NULL. */
	bool (*may_go_on)(const struct guard *guard, struct diag *diag);
	const struct guard *guard;
};

/* `root` and `diag` outlive it. Every call that returns false or NULL has filled `diag`. */
struct executor *executor_new(const struct node *root, const struct executor_options *options,
			      struct diag *diag);
void executor_free(struct executor *executor);

/* One more tree over the same events, before any row is pushed. Roots are numbered from 0. */
bool executor_add_root(struct executor *executor, const struct node *root);

/*
 * The scans and stored views, in the order in which one event must be pushed to those that read
 * it: that is what makes an end come before a start.
 */
size_t executor_inlet_count(const struct executor *executor);
struct inlet *executor_inlet(struct executor *executor, size_t index);
const struct node *inlet_node(const struct inlet *inlet);

/* Whether rows are held back until no event of their own time can come any more. */
bool executor_waits_for_time(const struct executor *executor);

/* Says that all events before `time` have been pushed. */
bool executor_reach(struct executor *executor, uint64_t time);

/* Adds one entry of a kernel table to its aggregate. */
bool executor_merge(struct executor *executor, const struct partial *partial,
		    const struct value *entry);

/* Whether all events go straight into aggregates that give the same result in any order. */
bool executor_takes_any_order(const struct executor *executor);

/* If so: just those aggregates, anew, for another thread. It is never flushed. `diag` is clear. */
struct executor *executor_twin(const struct executor *executor, struct diag *diag);
size_t executor_group_count(const struct executor *twin);

/* Moves the twin's groups into the executor's own. */
bool executor_absorb(struct executor *executor, struct executor *twin);

/*
 * Ends an interval: aggregates, sorts, DISTINCT and limits give their rows and start anew, while
 * waiting starts and lags stay. With `last`, a LEFT JOIN gives its waiting starts first.
 */
bool executor_flush(struct executor *executor, bool last);

/* That root gives no result, and so keeps no run going. */
void executor_set_aside(struct executor *executor, size_t root);

/* Each root has reached a streaming LIMIT, so no event can change the results. */
bool executor_is_satisfied(const struct executor *executor);

/*
 * The next finished row, or NULL if none is ready. It is valid until the next call of any
 * function here. Rows queue up until they are taken, so take them after each batch of pushes.
 */
const struct value *executor_next_row_of(struct executor *executor, size_t root);

static inline const struct value *executor_next_row(struct executor *executor)
{
	return executor_next_row_of(executor, 0);
}

#endif
