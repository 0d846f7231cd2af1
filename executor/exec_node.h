/* executor/exec_node.h - one running operator. It takes rows, and pushes rows to the next. */
#ifndef EXECUTOR_EXEC_NODE_H
#define EXECUTOR_EXEC_NODE_H

#include "executor/formula.h"

struct held_input;

/* The first member of each operator's own state. */
struct exec_node {
	void (*push)(struct exec_node *self, const struct value *row);
	/* Gives the rows that were held back for the end of an interval. May be NULL. */
	void (*flush)(struct exec_node *self, bool last);
	/* Forgets all rows, and frees their memory. May be NULL. */
	void (*clear)(struct exec_node *self);
	/* Of a span join: lets go of rows, as all events before `now` have come. */
	void (*sweep)(struct exec_node *self, uint64_t now, bool for_results);
	/* Of a join of streams: adds the rows that it holds of one input, and returns the work. */
	size_t (*list_held)(struct exec_node *self, size_t input, struct held_input *held);
	struct exec_node *next;
	struct context *context;
	const struct node *node;
	bool restarts; /* is cleared after each flush */
};

static inline void exec_node_yield(const struct exec_node *self, const struct value *row)
{
	self->next->push(self->next, row);
}

static inline void value_cut_text(struct value *value)
{
	if (value->type == TYPE_TEXT && value->text.length > TEXT_KEY_BYTES && !value->is_whole)
		value->text.length = TEXT_KEY_BYTES;
}

/* Below 0 if `a` comes first. */
static inline int sort_key_compare(const struct sort_key *key, const struct value *a,
				   const struct value *b)
{
	int order = value_compare(a, b);

	if (key->nulls_high && (a->type == TYPE_NULL || b->type == TYPE_NULL))
		order = -order;
	return key->descending ? -order : order;
}

/* The way into an operator for the rows of its `second`. */
struct second_input {
	struct exec_node base;
	struct exec_node *owner;
};

static inline struct exec_node *second_input_owner(struct exec_node *input)
{
	return ((struct second_input *)input)->owner;
}

/* Each fills in the three functions. The other members are set before the first row comes. */
struct exec_node *filter_new(struct context *context, const struct node *node);
struct exec_node *project_new(struct context *context, const struct node *node);
struct exec_node *lag_new(struct context *context, const struct node *node);
struct exec_node *distinct_new(struct context *context, const struct node *node);

/* Reaching the limit sets `is_reached`, and with `ends_run` it satisfies the executor. */
struct exec_node *limit_new(struct context *context, const struct node *node, bool ends_run,
			    bool *is_reached);

struct exec_node *values_new(struct context *context);

/* Holds rows back until its flush. */
struct exec_node *holder_new(struct context *context, size_t width);

/* Each sets `second`. A join gives no rows while `is_enough`, which may be NULL, is set. */
struct exec_node *join_new(struct context *context, const struct node *node, const bool *is_enough,
			   struct exec_node **second);
struct exec_node *subquery_join_new(struct context *context, const struct node *node,
				    struct exec_node **second);
struct exec_node *set_operation_new(struct context *context, const struct node *node,
				    struct exec_node **second);

/* With `in_order`, what lies above needs each row at the time of its last event. */
struct exec_node *span_join_new(struct context *context, const struct node *node, bool in_order,
				struct exec_node **second);

/* It takes the entries itself, and `second` the exits. */
struct exec_node *call_stacks_new(struct context *context, const struct node *node,
				  struct exec_node **second);

/* Only the first `wanted` rows are kept. */
struct exec_node *sort_new(struct context *context, const struct node *node, uint64_t wanted);

struct exec_node *window_new(struct context *context, const struct node *node);
struct exec_node *aggregation_new(struct context *context, const struct node *node);

/* Whether two aggregations of one node add up to what one would have made of all their rows. */
bool aggregation_can_absorb(const struct exec_node *self);
void aggregation_absorb(struct exec_node *self, const struct exec_node *other);
size_t aggregation_group_count(const struct exec_node *self);

/* A `struct partial`, prepared for an aggregation. */
struct merger;
struct merger *merger_new(struct exec_node *aggregation, const struct partial *partial);
void merger_add(struct merger *merger, const struct value *entry);

/* The pairing itself takes the starts; these take the rows of the other two sides. */
struct pairing_inputs {
	struct exec_node *ends, *unless;
};

struct exec_node *pairing_new(struct context *context, const struct node *node,
			      struct pairing_inputs *inputs);

#endif
