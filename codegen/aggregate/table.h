/* codegen/aggregate/table.h - one trigger that counts, and how its entries become parts of groups.
 */
#ifndef CODEGEN_AGGREGATE_TABLE_H
#define CODEGEN_AGGREGATE_TABLE_H

#include "codegen/aggregate/partial.h"
#include "codegen/join/join.h"

struct counting {
	struct encoder encoder;
	struct rows *rows;
	const struct node *target;
	bool at_join; /* the join's end does the counting, under the join's key and the groups' */
	struct synthetic *nothing; /* for a maximum that has nothing to save */
};

struct agg_table {
	const struct kpred *when;
	const struct expr *group; /* its arguments are the keys, and then conditions on them */
	const bool *keyed;	  /* by atom */
	LIST(const struct partial_agg *) partial_aggs;
	struct kexprs sums, maxima;
	const struct partial_agg *arg_maximum;
	bool is_one_context; /* `when` lets only one CPU and interrupt level through */
};

/* Adds `measure` to `sheet` if one trigger has room for it. */
bool agg_table_take(struct counting *counting, struct agg_table *agg_table,
		    const struct partial_agg *partial_agg);

void agg_table_build(struct counting *counting, const struct agg_table *agg_table);

/* Counts the rows for the aggregate `target`; `direct`ly, or on a synthetic event. */
void count_rows(struct rows *rows, const struct node *target, bool direct);

#endif
