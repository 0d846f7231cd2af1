/* api/views/plan.h - makes and finds the read plans of materialized views. */
#ifndef API_VIEWS_PLAN_H
#define API_VIEWS_PLAN_H

#include "api/translate.h"

/* The plans live in the translator's arena. A call that fails has filled the session's `diag`. */

struct stored_view *view_find_stored(struct histql *session, const char *name);

/* The plan in a view's file, or the one that a file of format 1 stands for. */
bool view_load_plan(const struct translator *translator, struct stored_view *view,
		    struct read_plan *plan);

/* Adds each row view that `node` scans, and those that it is made from, once. */
bool view_add_inputs(const struct translator *translator, const struct node *node,
		     struct programs *inputs);

/* What a view's SQL is compiled with. A member that is zero stands for today's. */
struct view_profile {
	struct views builtins;
	const char *rules;
	bool is_release_0_1;
	bool *misreads_address; /* see `struct bind_options` */
};

/* Compiles a view's SQL. */
bool view_make_plan(const struct translator *translator, const struct view_definition *definition,
		    uint32_t table_size, const struct view_profile *profile,
		    struct read_plan *plan);

/* api/views/migration.c: works out the plan of a view of format 1, for view_file_plan(). */
bool view_migrate(const struct translator *translator, struct stored_view *view);

/* Reports a loss if a view of format 1, once loaded, took for granted what this kernel lacks. */
void view_check_assumptions(struct histql *session, const struct stored_view *view);

#endif
