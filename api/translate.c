#include "api/translate.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/escape.h"

#define FNV_BASIS UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

void view_list_add(struct arena *arena, struct view_list *list, const struct view *view)
{
	LIST_PUSH(arena, *list,
		  (struct view){ arena_text(arena, view->name, strlen(view->name)),
				 arena_text(arena, view->sql, strlen(view->sql)) });
}

bool view_list_remove(struct view_list *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++) {
		if (strcmp(list->items[i].name, name) == 0) {
			list->count--;
			memmove(&list->items[i], &list->items[i + 1],
				(list->count - i) * sizeof(*list->items));
			return true;
		}
	}
	return false;
}

struct text statement_text(const struct statement *statement)
{
	return (struct text){ statement->source.bytes + statement->span.start,
			      statement->span.end - statement->span.start };
}

bool translator_init(struct translator *translator, struct histql *session, struct arena *arena)
{
	*translator = (struct translator){
		.session = session,
		.arena = arena,
		.target = (uint64_t)session->settings.target,
	};
	LIST_EACH(view, session->views)
		LIST_PUSH(arena, translator->views, *view);
	if (!session_read_stored_views(session))
		return false;
	for (const struct stored_view *view = session->stored_views; view; view = view->next) {
		const struct view_definition *definition = &view->definition;

		LIST_PUSH(arena, translator->materialized,
			  (struct view){
				  arena_text(arena, definition->name, strlen(definition->name)),
				  arena_text(arena, definition->sql.bytes, definition->sql.length),
			  });
	}
	return true;
}

static bool is_materializing(const struct statement *statement)
{
	return statement->kind == STATEMENT_CREATE_VIEW && statement->materialized;
}

bool translate_bind(const struct translator *translator, const struct statement *statement,
		    struct bound *bound)
{
	struct histql *session = translator->session;
	const struct bind_options options = {
		.catalog = session->catalog,
		.session = { translator->views.items, translator->views.count },
		.materialized = { translator->materialized.items, translator->materialized.count },
		.has_target = session->settings.target,
		.target = translator->target,
		.scoped = session->settings.only_target,
	};

	*bound = (struct bound){ 0 };
	if (options.scoped && !options.has_target)
		return diag_query(&session->diag, NO_SPAN, "there is no target process to keep to");
	if (!bind_statement(translator->arena, statement, &options, bound, &session->diag))
		return false;
	if (is_materializing(statement) && (bound->uses_target || options.scoped))
		return diag_query(&session->diag, statement->name_span,
				  "a materialized view outlives the run, so it cannot use $target, "
				  "--only or --pid");
	return true;
}

static uint64_t mix(uint64_t hash, struct text text)
{
	for (size_t i = 0; i < text.length; i++)
		hash = (hash ^ (unsigned char)text.bytes[i]) * FNV_PRIME;
	return hash;
}

static struct text without_explain(const struct statement *statement)
{
	struct text text = statement_text(statement);
	size_t skipped = statement->explain ? strlen("EXPLAIN") : 0;

	while (skipped < text.length && isspace((unsigned char)text.bytes[skipped]))
		skipped++;
	return skipped < text.length ? (struct text){ text.bytes + skipped, text.length - skipped }
				     : text;
}

/* The "s" keeps it from the form that cleaning up looks for. */
static const char *derived_prefix(const struct translator *translator,
				  const struct statement *statement, const struct bound *bound,
				  size_t ordinal)
{
	const char *variant = arena_printf(translator->arena, "%zu %" PRIu32 " %" PRIu64, ordinal,
					   translator->session->settings.table_size,
					   bound->uses_target ? translator->target : 0);
	uint64_t hash = mix(mix(FNV_BASIS, without_explain(statement)), text_of(variant));

	LIST_EACH(view, translator->views)
		hash = mix(hash, text_of(view->sql));
	return arena_printf(translator->arena, "histql_s%08" PRIx32, (uint32_t)(hash ^ hash >> 32));
}

/* `row_view` is the name of a view that yields rows, or NULL for one that aggregates. */
static struct compile_options stored_options(const char *prefix, uint32_t table_size,
					     const char *row_view)
{
	return (struct compile_options){
		.mode = row_view ? MODE_ROW_VIEW : MODE_AGGREGATE_VIEW,
		.prefix = prefix,
		.table_size = table_size,
		.view_name = row_view,
	};
}

static struct compile_options query_options(const struct settings *settings, const char *prefix)
{
	return (struct compile_options){
		.engine = settings->engine,
		.prefix = prefix,
		.table_size = settings->table_size,
		.buffer_kib = settings->buffer_kib,
		.mode = settings->interval ? MODE_INTERVALS : MODE_ONCE,
		.disabled_rules = getenv("HISTQL_DISABLE_RULES"),
	};
}

struct plan *translate_compile(const struct translator *translator,
			       const struct statement *statement, const struct bound *bound,
			       enum purpose purpose, size_t ordinal)
{
	struct histql *session = translator->session;
	bool is_live = purpose == PURPOSE_RUN && session->tracefs;
	const char *prefix = derived_prefix(translator, statement, bound, ordinal);
	struct compile_options options;

	if (is_live) {
		char *fresh = NEW_ARRAY(translator->arena, char, RUN_PREFIX_BYTES);

		if (!run_new_prefix(fresh, &session->diag))
			return NULL;
		prefix = fresh;
	}
	if (is_materializing(statement)) {
		options = stored_options(prefix, session->settings.table_size,
					 bound->aggregates ? NULL : bound->view.name);
	} else {
		options = query_options(&session->settings, prefix);
		if (purpose == PURPOSE_EMIT)
			options.mode = MODE_SCRIPT;
		options.can_follow_names =
			!session->tracefs || run_can_follow_names(session->tracefs);
		if (is_live &&
		    !run_tracer_pid(session->tracefs, gettid(), &options.own_pid, &session->diag))
			return NULL;
	}

	struct plan *plan = compile(translator->arena, session->catalog, bound->query, &options,
				    &session->diag);

	if (!plan)
		diag_locate(&session->diag, statement->span);
	return plan;
}

struct plan *translate_stored(const struct translator *translator,
			      const struct view_definition *definition)
{
	struct histql *session = translator->session;
	struct arena *arena = translator->arena;
	const struct bind_options binding = { .catalog = session->catalog };
	struct compile_options options =
		stored_options(arena_text(arena, definition->prefix, strlen(definition->prefix)),
			       definition->table_size,
			       definition->yields_rows ? arena_text(arena, definition->name,
								    strlen(definition->name))
						       : NULL);
	struct text sql = { arena_text(arena, definition->sql.bytes, definition->sql.length),
			    definition->sql.length };
	struct statements statements = { 0 };
	struct bound bound = { 0 };
	struct plan *plan = NULL;
	/* Its spans and notes are of another text than the user's. */
	struct diag *diag = NEW(arena, struct diag);

	if (sql_parse(arena, sql, &statements, diag) && statements.count == 1 &&
	    bind_statement(arena, statements.items, &binding, &bound, diag) && bound.query)
		plan = compile(arena, session->catalog, bound.query, &options, diag);
	if (!plan)
		diag_system(&session->diag, "cannot compile the materialized view \"%s\": %s",
			    definition->name, diag->failure ? diag->message : "it is no query");
	return plan;
}
