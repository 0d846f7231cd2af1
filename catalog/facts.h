/* catalog/facts.h - what differs between kernels. Rules and lowerings ask, and never guess. */
#ifndef CATALOG_FACTS_H
#define CATALOG_FACTS_H

#include "base/diag.h"
#include "base/value.h"

/* In the order of --check. Files store the names, so the numbers are free to change. */
enum fact {
	FACT_MONOTONIC_CLOCK,
	FACT_PID_FILTERS,
	FACT_HIST_TRIGGERS,
	FACT_TRIGGER_ARITHMETIC,
	FACT_SYNTHETIC_EVENTS,
	FACT_EVENT_PROBES,
	FACT_EVENT_PROBE_POINTERS,
	FACT_WIDE_FIELDS,
	FACT_WIDE_BUCKETS,
	FACT_WIDE_EVENT_PROBES,
	FACT_SYSCALL_EVENTS,
	FACT_WIDE_REGISTERS,
	FACT_KPROBES,
	FACT_KPROBE_ARGUMENTS,
	FACT_UPROBES,
	FACT_STACK_TRACES,
	FACT_SNAPSHOTS,
	FACT_LARGE_PAGES,
	FACT_LONG_RECORDS,
	FACT_FUNCTION_TRACER,
	FACT_GRAPH_TRACER,
	FACT_GRAPH_ARGUMENTS,
	FACT_GRAPH_RESULTS,
	FACT_IMPOSSIBLE_PID,
	FACT_TEXT_KEYS_END,
	FACT_STRING_SENTINELS,
	FACT_UNREADABLE_FAILS_FILTERS,
	FACT_MARKER_GLOBS,
	FACT_DEEP_STACK_KEYS,
	FACT_WHOLE_STACK_RECORDS,
	FACT_COMMON_COMM,
	FACT_COMM_MEANS_TASK,
	FACT_MARKERS_END_IN_NEWLINE,
	FACT_WHOLE_STACK_KEYS,
	FACT_COMPAT_DISPATCHER,
	FACT_SYSCALL_TRACE_HOOKS,
	FACT_SYSCALL_WORK_HOOKS,
	FACTS,
};

enum truth {
	TRUTH_UNKNOWN,
	TRUTH_NO,
	TRUTH_YES,
};

/* How a query finds a fact out. --check tries every one. */
enum fact_method {
	FOUND_BY_EXPERIMENT, /* once for each boot, so it must not change while the kernel runs */
	FOUND_IN_README,
	FOUND_BY_USE,  /* no query asks: one that needs it fails with the kernel's own error */
	HOLDS_NOWHERE, /* but release 0.1.0 took it for granted, and its views remain */
};

/* No task ever has this id. FACT_IMPOSSIBLE_PID says whether a pid filter takes it. */
#define IMPOSSIBLE_PID "4194304"

/* The frames that a trigger's key holds, without FACT_DEEP_STACK_KEYS and with it. */
enum {
	STACK_FRAMES = 16,
	DEEP_STACK_FRAMES = 31,
};

struct fact_info {
	const char *name; /* in files and in HISTQL_FACTS */
	enum fact_method method;
	const char *readme; /* tracefs's README has this text if the fact holds; may be NULL */
	/* Taken while it is unknown. If that is wrong, a query is slower or fails, but never lies.
	 */
	bool safe_value;
	enum truth
		in_release_0_1; /* what that release took for granted; unknown for `safe_value` */
	bool holds_on_64_bits;	/* so a query tries it only on other kernels */
	bool is_alternative;	/* to the fact before it, whose line of --check it shares */
	bool is_essential;	/* no live query runs without it */
	const char *lacked;	/* follows "this kernel lacks" */
	const char
		*without; /* what goes wrong in a stored view that took it for granted; or NULL */
	const char *title, *purpose, *remedy; /* its line of --check */
};

/* Asks the running kernel. It remembers its answers. */
struct fact_finder {
	enum truth (*find)(struct fact_finder *finder, enum fact fact);
	bool only_recalls; /* it runs no experiment while this is set */
};

/* The first of these that knows a fact decides it. Zeroed, all facts have their safe values. */
struct facts {
	enum truth forced[FACTS];
	bool is_64_bit;
	struct fact_finder *finder;  /* may be NULL */
	enum truth described[FACTS]; /* by the README or a saved schema */
	bool *asked;		     /* if set, marks each fact that is asked for */
};

const struct fact_info *fact_info(enum fact fact);

/* FACTS if there is none. */
enum fact fact_named(struct text name);

static inline enum truth truth_of(bool holds)
{
	return holds ? TRUTH_YES : TRUTH_NO;
}

/* Both may run an experiment, so ask only when the answer matters. */
enum truth fact_find(const struct facts *facts, enum fact fact);
bool fact_holds(const struct facts *facts, enum fact fact);

/* Adds the line `has NAME` or `lacks NAME`, or none if it is unknown. */
void fact_write(enum fact fact, enum truth truth, struct buffer *out);

void facts_read_readme(struct facts *facts, const char *readme);

/* `settings` is NULL, or NAME=yes and NAME=no between commas. */
bool facts_force(struct facts *facts, const char *settings, struct diag *diag);

/* What to put in a catalog, to compile a query as release 0.1.0 did on any kernel. */
struct facts facts_of_release_0_1(void);

#endif
