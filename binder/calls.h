/* binder/calls.h - what the files that bind calls share. */
#ifndef BINDER_CALLS_H
#define BINDER_CALLS_H

#include "binder/binder.h"

/* functions.c: checks the arguments of a scalar, and types its result. */
const struct bound_expr *bind_function(struct binder *b, struct span span,
				       const struct function *function, struct bound_exprs args);

/* aggregates.c: what an aggregate and a window share. */
struct aggregate bind_aggregate_call(struct binder *b, struct selection *s,
				     const struct syntax *node, const struct function *function);
void bound_describe_aggregate(struct bound_expr *result, const struct aggregate *aggregate);
bool bound_same_aggregate(struct binder *b, const struct aggregate *x, const struct aggregate *y);

/* shorthands.c */
const struct bound_expr *bind_iif(struct binder *b, struct span span, struct bound_exprs args);
const struct bound_expr *bind_nullif(struct binder *b, struct span span, struct bound_exprs args);
const struct bound_expr *bind_time_bucket(struct binder *b, struct span span,
					  struct bound_exprs args);
const struct bound_expr *bind_network_order(struct binder *b, struct span span,
					    const struct function *function,
					    const struct bound_expr *x);
uint64_t bound_bucket_width(struct binder *b, const struct bound_expr *width,
			    const struct bound_expr *of);

#endif
