/* codegen/aggregate/table.h - the hist triggers that keep partial aggregates. */
#ifndef CODEGEN_AGGREGATE_TABLE_H
#define CODEGEN_AGGREGATE_TABLE_H

#include "codegen/aggregate/partial.h"
#include "codegen/join/join.h"

/* One aggregate operator, `target`, while its tables are made. */
struct aggregation {
	struct raw_columns raw;
	struct join_builder *join;
	const struct node *target;
	bool at_join; /* the join's end does the aggregation, under the join's key and the groups'
		       */
};

/* What one trigger is to keep, for the rows that pass `when`. */
struct agg_table {
	const struct kpred *when;
	const struct expr *group; /* its arguments are the keys, and then conditions on them */
	const bool *keyed;	  /* for each raw column, whether it is a key */
	LIST(const struct partial_agg *) partial_aggs;
	struct kexprs sums, maxima;
	const struct partial_agg *arg_maximum;
	bool is_one_context; /* `when` lets only one CPU and interrupt level through */
};

/* Adds `partial_agg` to `agg_table` if one trigger has room for it. */
bool agg_table_add(struct aggregation *aggregation, struct agg_table *agg_table,
		   const struct partial_agg *partial_agg);

void agg_table_build(struct aggregation *aggregation, const struct agg_table *agg_table);

/* Makes all the tables of `target`: if `direct` on the last event, else on a synthetic one. */
void aggregate_rows(struct join_builder *join, const struct node *target, bool direct);

#endif
