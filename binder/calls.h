/* binder/calls.h - calls of functions whose arguments are bound already. */
#ifndef BINDER_CALLS_H
#define BINDER_CALLS_H

#include "binder/binder.h"

/* functions.c: checks the arguments of a scalar, and types its result. */
const struct bound_expr *bind_function(struct binder *b, struct span span,
				       const struct function *function, struct bound_exprs args);

/* shorthands.c */
const struct bound_expr *bind_iif(struct binder *b, struct span span, struct bound_exprs args);
const struct bound_expr *bind_nullif(struct binder *b, struct span span, struct bound_exprs args);
const struct bound_expr *bind_time_bucket(struct binder *b, struct span span,
					  struct bound_exprs args);
uint64_t bound_bucket_width(struct binder *b, const struct bound_expr *width,
			    const struct bound_expr *of);

#endif
