/* binder/joins/times.h - terms of ON that compare the times of two sides' events. */
#ifndef BINDER_JOINS_TIMES_H
#define BINDER_JOINS_TIMES_H

#include "binder/binder.h"

/* earlier <= later + slack. Both are columns, and each is of another side. */
struct time_bound {
	const struct bound_expr *earlier, *later;
	int64_t slack;
	size_t side; /* of `earlier`: 0 for the tables before JOIN */
};

/* Sees through sums: r.ts + r.duration is the time of r's last event. `left` are side 0's scans. */
bool time_bound_of(struct binder *b, const struct bound_expr *term, uint64_t left,
		   struct time_bound *bound);

/* What column number `index` of a UNION ALL is in one of its two arms. */
const struct bound_expr *union_source(const struct node *both, size_t arm, size_t index);

/* Gives a UNION ALL another column, of the type and kind of the first of its two `sources`. */
const struct bound_expr *union_extend(struct binder *b, struct bound_node *both,
				      const struct bound_expr *const sources[2]);

/* Whether each row comes at the very `time` that it holds. */
bool comes_at(const struct binder *b, struct node *rows, const struct bound_expr *time);

/* Whether each row comes with its last event. */
bool comes_promptly(struct node *rows);

/* Whether, as each row of an ASOF JOIN comes, its state is the last one that came before. */
bool lookup_is_prompt(struct binder *b, const struct node *join);

#endif
