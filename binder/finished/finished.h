/* binder/finished/finished.h - finished tables, their joins, and subqueries in expressions. */
#ifndef BINDER_FINISHED_FINISHED_H
#define BINDER_FINISHED_FINISHED_H

#include "binder/binder.h"

/* values.c */
struct relation *bind_values(struct binder *b, const struct syntax_select *select);
struct relation *bind_no_table(struct binder *b, struct span span); /* one row, and no column */
/* An expression that can name no column, such as an argument of a table. */
const struct bound_expr *bind_alone(struct binder *b, const struct syntax *node);

/* sets.c */
struct relation *bind_compound(struct binder *b, const struct syntax_select *select);
struct relation *bind_union_all(struct binder *b, struct span span, struct relation *first,
				struct relation *second);
void relation_group_all(struct binder *b, struct relation *table); /* drops repeated rows */

/* join.c. bind_finished_join() joins `table` to `rows`, which are those of the tables of `s`. */
struct bound_node *bound_node_binary(struct binder *b, struct span span, enum operator_kind kind,
				     struct bound_node *first, struct bound_node *second);
void relation_keep_to_scope(struct binder *b, struct relation *table);
struct bound_node *bind_finished_join(struct binder *b, struct selection *s,
				      const struct syntax_join *join, struct bound_node *rows,
				      struct relation *table);

/* subquery.c */
const struct bound_expr *bind_subquery(struct binder *b, struct selection *s,
				       const struct syntax *node);
/* Whether it has a subquery that reads events. NULL has none. */
bool expr_waits(const struct binder *b, const struct expr *expr);
/* Fails if a SELECT around this subquery has the column, or with no `column`, the table. */
void refuse_correlated(struct binder *b, struct span span, const char *table, const char *column);

/* join_plan.c: orders the joins, gives them keys, and turns subqueries into joins. In place. */
struct bound_node *plan_joins(struct binder *b, struct bound_node *tree,
			      struct bound_exprs *outputs);

/* mixed.c */
bool bound_may_be_integer(struct binder *b, const struct bound_expr *x);
/* x / y, where one is a real. NULL unless both may be integers, and it can be told when they are.
 */
struct bound_expr *bound_mixed_quotient(struct binder *b, struct span span,
					const struct bound_expr *x, const struct bound_expr *y);
void refuse_mixed_argument(struct binder *b, const struct bound_expr *call);

#endif
