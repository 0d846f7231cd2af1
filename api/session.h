/* api/session.h - what stands behind `struct histql`. */
#ifndef API_SESSION_H
#define API_SESSION_H

#include <stdatomic.h>
#include <sys/types.h>

#include "api/histql.h"
#include "binder/bind.h"
#include "codegen/compile.h"
#include "runtime/facts/finder.h"

struct settings {
	enum engine engine;
	uint64_t duration, interval, memory;
	bool running_totals, histogram_sums, explain, at_once;
	uint32_t table_size, buffer_kib;
	pid_t target;
	bool only_target;
	bool unwinds_dwarf;
	char *recording, *schema, *capture, *cgroup, *record;
};

/* The views that a statement can see. */
struct view_list {
	struct view *items;
	size_t count, capacity;
};

/* What checking a statement has shown of its result. */
struct outline {
	const struct result_column *columns;
	size_t column_count;
	unsigned flags;
};

/* A query that waits for the last one, and what it could see in its own place. */
struct deferred_query {
	const struct statement *syntax;
	const struct translator *translator;
};

struct script {
	struct arena arena;
	const char *name;
	struct text text;
	struct statements statements;
	struct parameters parameters; /* the names that it uses */
	size_t next;
	size_t last_query; /* of those that run at once; or 0 */
	LIST(struct deferred_query) deferred;
	size_t checked;			   /* so many statements have given their notes */
	LIST(struct outline) outlines;	   /* of those */
	struct histql_statement *outlined; /* what histql_outline() hands out */
	struct arena scratch;		   /* for checking one statement, or emitting all */
	enum histql_emit_form form;
	const char *emitted;
};

struct suggestions {
	struct arena arena;
	struct text sql;
	size_t start, cursor;
	LIST(const char *) words;
};

/* The arguments of histql_set_parameter(). */
struct giving {
	const char *name, *value;
	bool is_text;
};

struct histql {
	struct diag diag;
	struct notes notes;
	struct settings settings;

	const char *tracefs; /* NULL unless the catalog is this machine's */
	const struct event_source *source;
	struct catalog *catalog;   /* the source's; NULL until it is opened */
	struct live_finder finder; /* of this machine's catalog */

	struct arena view_arena;	   /* of the parameters too */
	struct parameters defaults, given; /* by SET, and by the caller */
	const struct giving *giving;	   /* during that call */
	struct view_list views;
	struct stored_view *stored_views; /* as last read */

	struct script script;
	const struct histql_sqlhist *sqlhist; /* during that call */
	struct histql_statement *statement;
	struct suggestions suggestions;

	atomic_bool stop_requested, cancel_requested;
	int wake_fd;

	struct buffer error, note;
	size_t notes_read; /* bytes */
};

/* Each call of the interface that can fail begins with the first, and returns the second. */
void session_begin(struct histql *session);
enum histql_status session_status(struct histql *session, bool succeeded);

/* Runs `work` with `arena` set to jump out of it when memory runs out. */
bool session_guard(struct histql *session, struct arena *arena, bool (*work)(struct histql *));

/* Refuses a call that needs the last statement to be finalized. */
bool session_is_free(struct histql *session);

bool session_set_number(struct histql *session, enum histql_number_option option, uint64_t value);
bool session_check_interval(struct histql *session);

/* set.c: what a SET statement does, to `defaults` in `arena` or to the session's settings. */
bool set_apply(struct histql *session, const struct statement *statement,
	       const struct sql_parameter *value, struct arena *arena, struct parameters *defaults);
bool set_statement_start(struct histql *session);

/* Makes `sql` the script, in place of the last, and runs `work` on it under guard. */
enum histql_status session_load(struct histql *session, const char *sql, size_t length,
				const char *name, bool (*work)(struct histql *));

/* Applies HISTQL_FACTS. */
bool session_force_facts(struct histql *session, struct facts *facts);

/* A bare catalog stays only while a statement needs it. */
bool session_open_catalog(struct histql *session);

/* One with no events, which needs no tracefs. The session has none open. */
bool session_open_bare_catalog(struct histql *session);

/* Reads `stored_views` anew. Only this machine's catalog has any. */
bool session_read_stored_views(struct histql *session);

/* This machine's events may have changed, so read them anew. */
void session_forget_events(struct histql *session);

void session_forget_stop(struct histql *session);

#endif
