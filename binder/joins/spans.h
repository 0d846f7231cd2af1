/* binder/joins/spans.h - joins by time: inside a span, and ASOF. */
#ifndef BINDER_JOINS_SPANS_H
#define BINDER_JOINS_SPANS_H

#include "binder/binder.h"

/* A join of the streams `left` and `table`, which is the last of the selection's. */
struct stream_join {
	const struct syntax_join *syntax;
	struct bound_node *left;
	struct relation *table;
	struct bound_exprs terms; /* of ON */
};

/* NULL, with nothing changed, unless the terms bound each side's time by the other's. */
struct bound_node *bind_span_join(struct binder *b, struct selection *s,
				  const struct stream_join *join);

struct bound_node *bind_asof_join(struct binder *b, struct selection *s,
				  const struct stream_join *join);

/* idle.c. Adds the CPU of each task that may be idle to an ASOF JOIN's keys. */
void separate_idle_lookups(struct binder *b, struct node *join);

#endif
