/* api/translate.h - binds and compiles statements as the session's settings say. */
#ifndef API_TRANSLATE_H
#define API_TRANSLATE_H

#include "api/session.h"
#include "runtime/views/views.h"

/* All of this runs under session_guard() for `arena`, and with the catalog open. */
struct translator {
	struct histql *session;
	struct arena *arena;
	struct view_list views, materialized;
	struct parameters defaults;
	uint64_t target; /* the value of $target */
	bool is_rehearsal;
};

/* Sees the session's views and the machine's, in lists of its own. */
bool translator_init(struct translator *translator, struct histql *session, struct arena *arena);

/* The last step of that: lists `session->stored_views`. */
void translator_see_stored_views(struct translator *translator);

bool translate_bind(const struct translator *translator, const struct statement *statement,
		    struct bound_statement *bound);

enum purpose {
	PURPOSE_REVIEW, /* to check or explain: the same bytes every time, and nothing is touched */
	PURPOSE_EMIT,
	PURPOSE_RUN,
};

/* For SELECT and CREATE MATERIALIZED VIEW. `ordinal` tells equal queries of one script apart. */
struct plan *translate_compile(const struct translator *translator,
			       const struct statement *statement,
			       const struct bound_statement *bound, enum purpose purpose,
			       size_t ordinal);

/* The same for `queries` as one program. `statement` is the last of them. */
struct plan *translate_compile_together(const struct translator *translator,
					const struct statement *statement,
					const struct bound_statement *bound, struct queries queries,
					enum purpose purpose, size_t ordinal);

/* For a materialized view's SQL, which sees no session view, target or scope. */
struct bind_options translate_stored_binding(const struct translator *translator);

/* `row_view` is the name of a view that yields rows, or NULL for one that aggregates. */
struct compile_options translate_view_options(const char *prefix, uint32_t table_size,
					      const char *row_view);

/* Makes later statements see what a CREATE or DROP does. `view` is copied into `arena`. */
void view_list_add(struct arena *arena, struct view_list *list, const struct view *view);
bool view_list_remove(struct view_list *list, const char *name);

struct text statement_text(const struct statement *statement);

#endif
