/* binder/from/call_tables.h - functions(), graph(), and calls() of more than probes can take. */
#ifndef BINDER_FROM_CALL_TABLES_H
#define BINDER_FROM_CALL_TABLES_H

#include "binder/binder.h"

/* A bound NODE_CALLS. Which events it reads is open until it is known which columns are used. */
struct call_table {
	struct call_spec spec;
	struct span span;
	struct function_set all; /* the roots, and then the members */
	struct traceable traceable;
	bool is_scoped;
	const struct event *recorded[CALL_SIDES]; /* in a recording; else NULL */
};

/* `members` may be NULL. */
struct relation *bind_call_table(struct binder *b, struct span span, enum call_rows rows,
				 const char *roots, const char *members);

/* Whether calls() of these kernel functions is beyond probes. */
bool calls_need_tracer(struct binder *b, const char *functions);

/* Fails if the column that `name` asks for is one that only probes have. */
void call_table_explain_lack(struct binder *b, const struct call_table *table,
			     const struct syntax *name);

/* call_frames.c: `pair` has the entries of `probe` and their returns. */
void let_calls_nest(struct binder *b, struct pair *pair, const struct probe *probe);

/* call_events.c: gives a laid-out node's scans their events, and the columns that it needs. */
void call_table_choose_events(struct binder *b, const struct call_table *table,
			      struct call_spec *spec, struct node *node);

/* What stands in for a live event until then. */
const struct event *call_event_new(struct arena *arena, const char *name);

#endif
