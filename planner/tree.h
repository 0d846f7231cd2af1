/* planner/tree.h - a query as a tree of operators, each of which yields rows of values. */
#ifndef PLANNER_TREE_H
#define PLANNER_TREE_H

#include "base/losses.h"
#include "planner/calls.h"
#include "planner/expr.h"

enum reading {
	READ_FIELD,	  /* an integer by its `value_size` and `is_signed`, or text */
	READ_STORED,	  /* an integer field's stored bits: a pointer to text, or a synthetic's */
	READ_ELEMENT,	  /* integer number `index` of an array; NULL past its end */
	READ_ARRAY,	  /* a whole array as text: an IP address by its kind, or else {1,2,3} */
	READ_KERNEL_TEXT, /* the string that an integer field points to; NULL if unreadable */
	READ_USER_TEXT,
	READ_TIME,
	READ_CPU,
	READ_COMM,
	READ_STACK,
	READ_USER_STACK,  /* with a field: that with which this task last left a CPU */
	READ_USER_SYMBOL, /* the function at a field's address; `index` is 1 for a return address */
	READ_TASK,	  /* attribute `index` of `task`, at the moment of the event */
};

enum {
	TEXT_OR_POINTER = 1 /* the `index` of pointed text that a recording may lack */
};

enum task_attribute {
	TASK_TGID,
	TASK_PPID,
	TASK_UID,
	TASK_PROCESS,
	TASK_CMDLINE,
	TASK_CGROUP,
	TASK_CONTAINER,
	TASK_IN_CGROUP, /* its id if it is within --cgroup; else NULL */
	TASK_ATTRIBUTES,
};

enum {
	TASK_ID_ARGUMENTS = 16 /* of any one operator in a column's `task` */
};

const char *task_attribute_name(enum task_attribute attribute);
enum type task_attribute_type(enum task_attribute attribute);

/* One column of a scan. common_pid is a READ_FIELD like any other. */
struct scan_column {
	enum reading reading;
	const struct field *field;
	size_t index;
	enum type type;
	struct span span;	 /* of its first use */
	const struct expr *task; /* an id, over the earlier columns; NULL for the running task */
};

struct scan {
	const struct event *event;
	const char *alias;
	LIST(struct scan_column) columns;
	const bool *may_miss; /* for each site of a probe, whether a miss is no loss; or NULL */
};

/* One side of a join: which of its rows take part, and under what key. */
struct side {
	struct node *input;
	const struct expr *condition; /* over the input's row; NULL for all */
	struct exprs keys;	      /* the same; a NULL value pairs with nothing */
	const struct expr
		*frame; /* of a call: its place on the stack, equal on both sides; or NULL */
};

/*
 * Pairs each end with the latest waiting start of its key. A row is the start's columns, the
 * end's columns, and whether the start was replaced (0 unless `keeps_unpaired`). Text is cut at
 * TEXT_KEY_BYTES on its way through. One event acts as an end first, then as `unless`, and then
 * as a start. Where either of two keys `is_task`, 0 pairs only rows that were completed on one CPU.
 */
struct pair {
	struct side start, end;
	/* Discards the starts whose `unless_keys` equal its own keys. `input` may be NULL. */
	struct side unless;
	struct exprs unless_keys; /* over the start's row */
	bool keeps_unpaired;	  /* LEFT JOIN */
	bool is_asof;		  /* ASOF JOIN: an end looks its start up, and leaves it waiting */
	bool replacing_loses;	  /* each start has an end of its own, so a replaced one is lost */
	enum loss_cause replaced_cause;
	bool nests; /* calls(): a start does not replace another, which waits beneath it */
	bool skips_deep_returns; /* a program's: an end may be missing, and only frames show it */
	bool names_calls;	 /* the view syscalls, whose number is read; see compat_calls.c */
	bool keys_hold_cpus;	 /* some keys are an idle task's CPU; see binder/from/idle.c */
};

/* Whether key number `index` of two sides that must be equal is a task id. */
static inline bool keys_are_tasks(struct exprs keys, struct exprs others, size_t index)
{
	return keys.items[index]->is_task || others.items[index]->is_task;
}

/* Whether UNLESS's key number `unless` finds the same starts as the join's key number `key`. */
bool unless_key_matches(const struct pair *pair, size_t unless, size_t key);
bool unless_shares_key(const struct pair *pair);

/* Of a pair that is specialised. */
enum {
	MOST_INTEGER_KEYS = 2
};

enum aggregator {
	AGGREGATE_FUNCTIONS(FUNCTION_ENUM_VALUE)
};

/*
 * Percentiles count magnitudes in buckets of 2^(n - PERCENTILE_BITS) for 2^n <= |x| < 2^(n + 1),
 * and take a bucket's low end plus half its width for all in it. Every engine does so, which
 * makes their results equal, and the error is at most 1/128.
 */
enum {
	PERCENTILE_BITS = 6
};

struct aggregate {
	enum aggregator aggregator;
	enum type type;				   /* of the result */
	const struct expr *argument, *by, *filter; /* over the input row; each may be NULL */
	double fraction;			   /* of a percentile, 0 to 1 */
	uint64_t width; /* of a histogram's buckets; 0 for powers of two */
	bool distinct;	/* each value counts once; a count is AGG_COUNT_DISTINCT instead */
	struct span span;
};

/* A row is the keys and then the aggregates. Rows come at the end, ascending by their keys. */
struct grouping {
	struct exprs keys;
	LIST(struct aggregate) aggregates;
	/* So many last keys are not in GROUP BY. It is an error if they split a group. */
	size_t implied_keys;
};

/*
 * What one entry of a kernel table adds to one aggregate, as expressions over the entry's row.
 * `count` is how many rows, all with a value that is not NULL, it stands for. `value` is their
 * sum for AGG_SUM and AGG_AVG, is absent for AGG_COUNT, and for the others is taken `count` times.
 */
struct contribution {
	size_t aggregate;
	const struct expr *count, *value;
	/* For AGG_AVG, if `value` may have wrapped: the signed sum of each value >> 32. */
	const struct expr *high;
	const struct expr *by, *time; /* AGG_ARG_MIN and AGG_ARG_MAX; `time` breaks ties */
};

/* How to merge the entries of one kernel table into a grouping. */
struct partial {
	const struct node *target;
	const struct expr *condition; /* drops entries; may be NULL */
	struct exprs keys;	      /* one for each key of the grouping */
	LIST(struct contribution) contributions;
};

/* A row is the input's columns and then `value` of the previous row of the same partition. */
struct lag {
	const struct expr *value;
	struct exprs partition;
};

struct sort_key {
	const struct expr *expr;
	bool descending;
	bool nulls_high; /* NULL counts as the greatest value, and not as the least */
};

struct sort_keys {
	struct sort_key *items;
	size_t count, capacity;
};

/* A constant table. Every use of it shares the cells. */
struct values {
	const struct value *cells; /* row after row */
	size_t rows;
};

enum join_type {
	JOIN_INNER,
	JOIN_LEFT,
	/* For a subquery: each row of `input`, with one more column. `second` has one key. */
	JOIN_FIRST, /* the key of its first row, or NULL */
	JOIN_IN,    /* whether the row's own key is among its keys; NULL if that is unknown */
};

/* An ordinary join. A row is the columns of `input`, and then those of `second`. */
struct join {
	enum join_type type;
	struct exprs keys[2];	      /* over each input's row; must be equal, and not NULL */
	const struct expr *condition; /* over both rows together; may be NULL */
};

/* Two columns of one input's row, each the time of one of its events. */
struct span_side {
	const struct expr *from, *to;
	int64_t slack;	     /* `from` may lie this far past the other side's `to` */
	bool starts_earlier; /* rows may come after their `from`, so the open ones must be seen */
};

/*
 * An ordinary join of two streams, in which each side's `from` is no later than the other's `to`.
 * With `is_asof` only `second` is so bounded, and a row of `input` takes just the latest that is.
 */
struct span_join {
	struct exprs keys[2]; /* as a join's */
	struct span_side sides[2];
	const struct expr *condition; /* as a join's */
	bool keeps_empty;	      /* LEFT JOIN */
	bool is_asof;		      /* cuts text as a pair does */
	bool is_prompt; /* ASOF: the latest has come before the row that wants it, but for ties */
};

enum windowing {
	WINDOW_AGGREGATE,
	WINDOW_ROW_NUMBER,
	WINDOW_RANK,
	WINDOW_DENSE_RANK,
	WINDOW_LAG,
	WINDOW_LEAD,
};

struct window_call {
	enum windowing method;
	/* The other methods use its `type`; lag and lead its `argument`, and `by` as the default.
	 */
	struct aggregate aggregate;
	uint64_t offset; /* of lag and lead */
};

/* A row is the input's columns and then one for each call. Rows keep their order. */
struct window {
	struct exprs partition;
	struct sort_keys order;
	LIST(struct window_call) calls;
};

enum operator_kind {
	NODE_SCAN,
	NODE_STORED, /* the rows of the materialized aggregate `view`, all of its columns */
	NODE_VALUES,
	NODE_FILTER,
	NODE_PROJECT,
	NODE_PAIR,
	NODE_JOIN,
	NODE_SPAN_JOIN,
	NODE_CALLS,
	NODE_UNION,	/* the rows of `input` and of `second`, as they come */
	NODE_INTERSECT, /* the distinct rows of `input` that `second` has */
	NODE_EXCEPT,	/* and those that it has not */
	NODE_LAG,
	NODE_WINDOW,
	NODE_AGGREGATE, /* has no `input` where the kernel does the counting */
	NODE_DISTINCT,	/* lets the first of equal rows through at once */
	NODE_SORT,	/* stable */
	NODE_LIMIT,
};

/* Each node has one parent: a WITH name or view that is used twice is built twice. */
struct node {
	enum operator_kind kind;
	struct node *input;  /* NULL for a scan, a stored view, values and a pair */
	struct node *second; /* of a join or a set operation; else NULL */
	size_t width;	     /* columns in a row */
	struct span span;
	bool is_specialised; /* of a pair or an aggregate; see codegen/rules/specialise.c */
	union {
		struct scan scan;
		const char *view;
		struct values values;
		const struct expr *condition;
		struct exprs projections;
		struct pair pair;
		struct join join;
		struct span_join span_join;
		struct calls calls;
		struct lag lag;
		struct window window;
		struct grouping grouping;
		struct sort_keys order;
		struct {
			uint64_t limit, offset; /* ALL_ROWS for no limit */
		};
	};
};

#define ALL_ROWS UINT64_MAX

/* When a node's rows are known. A node is never earlier than its inputs. */
enum timing {
	TIMING_CONSTANT, /* before any event */
	TIMING_STREAM,	 /* one by one, as events come */
	TIMING_FINISHED, /* when the run or an interval ends */
};

enum timing node_timing(const struct node *node);

/* Whether a grouping or a DISTINCT takes events, and so cuts text as a kernel table does. */
bool node_cuts_text(const struct node *node);

struct result_column {
	const char *name;
	enum type type;
	enum kind kind; /* for a histogram, that of its bounds */
	const struct symbols *symbols;
	bool is_key;	   /* depends on GROUP BY keys alone */
	bool only_grows;   /* a count or histogram of events, or a sum of amounts */
	bool log2_buckets; /* a histogram in powers of two */
	/* Where a row has that histogram's sum and then its mean, past all the columns; or 0. */
	size_t sum_at;
};

/* A flight recorder: what it keeps, and the rows that freeze it. */
struct capture {
	LIST(const struct event *) events;
	LIST(const char *) functions; /* globs for the function tracer */
	/* A tree of its own, for FROM and WHERE: no column for ON FIRST, or the one of ON MAX. */
	struct node *rows;
	/* No trigger sees a tracer's rows. Then the times of their start and end come first. */
	bool is_frozen_by_process;
	struct span span;
};

/* Every column of every scan is used by something above it. */
struct query {
	struct node *root;
	LIST(struct result_column) columns;
	struct capture *capture; /* or NULL */
};

/* Copies the nodes and their lists, so that they can be changed. Expressions are shared. */
struct node *tree_copy(struct arena *arena, const struct node *node);

/* The rows of both. Either may be NULL. */
struct node *node_union(struct arena *arena, struct node *first, struct node *second);

/* Fills `inputs` in the order of their columns, and returns how many there are. */
size_t node_inputs(const struct node *node, struct node *inputs[3]);

struct expr_slots {
	const struct expr ***items;
	size_t count, capacity;
};

/* The places of all the expressions that `node` has over the row of its input number `input`. */
struct expr_slots node_exprs(struct arena *arena, struct node *node, size_t input);

/* The one that node_exprs() leaves out: a join's condition, over both rows. May be NULL. */
const struct expr *node_joint_condition(const struct node *node);

/* The columns of input number `input` that `node` needs to give its `wanted` ones (NULL: all). */
bool *node_needs(struct arena *arena, struct node *node, size_t input, const bool *wanted);

#endif
