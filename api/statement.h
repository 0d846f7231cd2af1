/* api/statement.h - what stands behind `struct histql_statement`. */
#ifndef API_STATEMENT_H
#define API_STATEMENT_H

#include "api/guard.h"
#include "api/overhead.h"
#include "api/translate.h"
#include "runtime/driver.h"

enum phase {
	PHASE_PREPARED,
	PHASE_COLLECTING,
	PHASE_INTERVAL_ROWS, /* an interval's rows are waiting, and collecting goes on after them */
	PHASE_LAST_ROWS,
	PHASE_DONE,
	PHASE_FAILED,
};

struct histql_statement {
	struct histql *session;
	struct arena arena;
	enum phase phase;
	unsigned flags;

	const struct statement *syntax; /* NULL for a check */
	struct translator translator;
	struct bound_statement bound;
	const struct plan *plan;

	/* A SELECT has itself, or else the queries that run at once. Those have an `owner`. */
	LIST(struct histql_statement *) queries;
	const struct histql_statement *owner;
	struct histql_statement *giver; /* number `current`, whose rows come now; or NULL */
	size_t current;
	bool is_turn_over;

	const struct result_column *columns;
	size_t column_count;
	const struct value *row; /* the current one, or NULL */
	size_t next_listed;
	struct buffer value_name;
	bool owes_name_warning; /* when a system call's number is first given a name */

	struct executor *executor;	   /* NULL where the rows are those of `bound.listing` */
	const struct event_source *source; /* NULL if the query takes no events */
	struct run_options run_options;
	struct guard guard;
	struct driver driver;
	struct overhead_watch overhead;
	struct losses losses;
	bool owes_idle; /* HISTQL_IDLE comes between two batches */

	struct diag deferred_error; /* to give once all the rows are out */
};

/* Gives the session a statement that `prepare` fills in, under guard. */
enum histql_status statement_new(struct histql *session, bool (*prepare)(struct histql *),
				 struct histql_statement **statement);

/* Sets the columns of a listing, all of them text. */
void statement_list_columns(struct histql_statement *statement, const char *const *names,
			    size_t count);

/* api/outline.c: keeps what histql_outline() tells of the script's next statement. */
void outline_add(struct script *script, const struct statement *syntax,
		 const struct bound_statement *bound);

/* api/together.c */
bool together_check(struct histql *session); /* of a script that is being loaded */
bool together_defer(struct histql *session); /* passes the next queries, unless they are the last */
bool together_gather(struct histql_statement *statement); /* fills `queries`, and binds them */
struct plan *together_compile(struct histql_statement *statement, enum purpose purpose);
void together_turn_to(struct histql_statement *statement, size_t index);

/* api/collect.c: brings events to the executor, and moves `phase` on when rows are due. */
bool collect_start(struct histql_statement *statement);
bool collect_more(struct histql_statement *statement);

/* api/views/statements.c: these run under guard for the statement's arena. */
bool view_statement_create(struct histql *session);
bool view_statement_drop(struct histql *session);
bool view_prepare_aggregates(struct histql_statement *statement); /* may set its `source` */
bool view_push_stored_rows(struct histql *session);
bool view_find_row_views(struct histql *session); /* for `run_options` */

#endif
