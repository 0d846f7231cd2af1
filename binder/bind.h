/* binder/bind.h - gives a statement its meaning: names resolved, types known, a tree built. */
#ifndef BINDER_BIND_H
#define BINDER_BIND_H

#include "catalog/catalog.h"
#include "parser/parameter.h"
#include "parser/parse.h"
#include "parser/syntax.h"
#include "planner/tree.h"
#include "planner/view_columns.h"

/* `sql` is a SELECT as `struct bound_statement` gave it, and needs no other view of the session. */
struct view {
	const char *name, *sql;
	const char *note; /* of a built-in one: what whoever uses it must know; or NULL */
	bool is_stored;	  /* materialized already, so its SQL is only for show */
	bool yields_rows; /* of such a one: it is an event, and no aggregate */
};

struct views {
	const struct view *items;
	size_t count;
};

struct translator;

struct bind_options {
	struct catalog *catalog;
	struct views session;	   /* made by CREATE VIEW */
	struct views materialized; /* all that exist */
	struct views builtins;	   /* none for today's */
	/* Gives the columns of a view that `is_stored`, in the binder's arena, or fills `diag`. */
	bool (*stored_columns)(const struct translator *translator, const char *name,
			       struct view_columns *columns, struct diag *diag);
	const struct translator *translator;
	/* With this, inet() takes any integer, as in release 0.1.0, and marks it for a pointer. */
	bool *misreads_address;
	bool sums_histograms;		   /* see `sum_at` of a result column */
	struct parameters defaults, given; /* by SET, and by the caller */
	bool is_rehearsal;		   /* only errors and columns are wanted */
	bool has_target;
	uint64_t target;
	bool scoped;	/* --only or -p */
	bool in_cgroup; /* --cgroup */
};

/* The answer to SHOW or DESCRIBE. */
struct listing {
	LIST(struct result_column) columns;
	LIST(const struct value *) rows; /* each has one value for each column */
};

/* What is set depends on the statement's kind. */
struct bound_statement {
	struct query *query;	     /* SELECT and CREATE VIEW */
	struct view_columns columns; /* SELECT: as a materialized view of it would have them */
	struct listing listing;	     /* SHOW and DESCRIBE */
	/* CREATE VIEW: the new one. DROP VIEW: the one of the options to drop, or no name. */
	struct view view;
	struct sql_parameter set; /* SET; the name of an option has no $ */
	const char *parameters;	  /* those that it uses, as SET statements */
	bool aggregates;  /* CREATE MATERIALIZED VIEW: it counts; else it becomes an event */
	bool uses_target; /* directly or through a view */
};

/*
 * Needs an arena with `exhausted` set. Changes nothing, so to learn whether a statement needs
 * $target, bind it with any target and read `uses_target`. Refuses to create a view whose name
 * is taken, and to drop one that is missing.
 */
bool bind_statement(struct arena *arena, const struct statement *statement,
		    const struct bind_options *options, struct bound_statement *bound,
		    struct diag *diag);

/* For a kind of syntax that is just one operator. */
enum op bind_operator(enum syntax_kind kind);

/* For completion: name number `index`, or NULL past the last. */
const char *bind_function_name(size_t index);
const char *bind_builtin_view_name(size_t index);

#endif
