/* api/script.c - takes in a whole script: checks it before any of it runs, or emits it. */
#include <string.h>

#include "api/statement.h"

static bool check_view_has_kernel(struct histql *session, const struct statement *statement)
{
	if (session->tracefs || (statement->explain && !session->catalog->is_recording))
		return true;
	return diag_query(&session->diag, statement->name_span,
			  "a materialized view needs the running kernel, and not a %s",
			  session->catalog->is_recording ? "recording" : "copy of its formats");
}

/* The lists of `translator` live in the script's arena, and follow CREATE, DROP and SET. */
static bool follow(struct translator *translator, const struct statement *statement,
		   const struct bound_statement *bound)
{
	struct arena *arena = &translator->session->script.arena;

	if (statement->explain)
		return true;
	if (statement->kind == STATEMENT_SET)
		return set_apply(translator->session, statement, &bound->set, arena,
				 &translator->defaults);
	if (statement->kind == STATEMENT_CREATE_VIEW)
		view_list_add(arena,
			      statement->materialized ? &translator->materialized
						      : &translator->views,
			      &bound->view);
	if (statement->kind == STATEMENT_DROP_VIEW && bound->view.name &&
	    !view_list_remove(&translator->views, bound->view.name))
		view_list_remove(&translator->materialized, bound->view.name);
	return true;
}

static bool check_statements(struct histql *session)
{
	struct script *script = &session->script;
	struct translator translator;

	if (!translator_init(&translator, session, &script->arena))
		return false;
	translator.arena = &script->scratch;
	translator.is_rehearsal = true;
	LIST_EACH(statement, script->statements) {
		bool is_view = statement->kind == STATEMENT_CREATE_VIEW && statement->materialized;
		struct bound_statement bound;

		if ((is_view && !check_view_has_kernel(session, statement)) ||
		    !translate_bind(&translator, statement, &bound))
			return false;
		if ((is_view || statement->kind == STATEMENT_SELECT) &&
		    !translate_compile(&translator, statement, &bound, PURPOSE_REVIEW, 0))
			return false;
		/* What follows may read an event that does not exist yet. */
		if (is_view && !bound.aggregates && !statement->explain)
			break;
		if (!follow(&translator, statement, &bound))
			return false;
		outline_add(script, statement, &bound);
		script->checked++;
		arena_free(&script->scratch);
	}
	return true;
}

/* Going through the script ahead of time must not leave the options as its SETs make them. */
static bool rehearse(struct histql *session, bool (*work)(struct histql *))
{
	struct settings before = session->settings;
	bool succeeded = session_guard(session, &session->script.scratch, work);

	session->settings = before;
	return succeeded;
}

/* Whether the script may turn out to need no tracefs. */
static bool may_be_bare(const struct histql *session)
{
	if (session->catalog || session->settings.recording || session->settings.schema)
		return false;
	LIST_EACH(statement, session->script.statements) {
		enum statement_kind kind = statement->kind;

		if (statement->materialized ||
		    (kind != STATEMENT_SELECT && kind != STATEMENT_CREATE_VIEW &&
		     kind != STATEMENT_DROP_VIEW && kind != STATEMENT_SET))
			return false;
	}
	return true;
}

/* Only a script that names a table of the kernel looks for tracefs. */
static bool check_script(struct histql *session)
{
	struct script *script = &session->script;
	size_t notes = session->notes.text.length;

	if (may_be_bare(session)) {
		if (!session_open_bare_catalog(session))
			return false;
		if (rehearse(session, check_statements))
			return true;
		if (!session->catalog->is_found_lacking)
			return false;
		diag_clear(&session->diag);
		session->notes.text.length = notes;
		script->checked = script->outlines.count = 0;
	}
	return session_open_catalog(session) && rehearse(session, check_statements);
}

static bool parse_and_check(struct histql *session)
{
	struct script *script = &session->script;

	if (script->name)
		script->name = arena_text(&script->arena, script->name, strlen(script->name));
	if (!sql_normalise(&script->arena, script->text, &script->text, &session->diag))
		return false;
	if (!sql_parse(&script->arena, script->text, &script->statements, &session->diag))
		return false;
	parameters_find(&script->arena, script->text, &script->parameters);
	LIST_EACH(statement, script->statements)
		statement->explain |=
			session->settings.explain &&
			(statement->kind == STATEMENT_SELECT || statement->materialized);
	return !script->statements.count ||
	       (together_check(session) && session_check_interval(session) &&
		check_script(session));
}

static void forget_script(struct script *script)
{
	arena_free(&script->arena);
	arena_free(&script->scratch);
	*script = (struct script){ 0 };
}

enum histql_status session_load(struct histql *session, const char *sql, size_t length,
				const char *name, bool (*work)(struct histql *))
{
	struct script *script = &session->script;

	session_begin(session);
	if (!session_is_free(session))
		return session_status(session, false);
	session_forget_stop(session);
	session_forget_events(session);
	forget_script(script);
	script->name = name;
	script->text = (struct text){ sql ? sql : "", sql ? length : 0 };

	enum histql_status status =
		session_status(session, session_guard(session, &script->arena, work));

	if (status)
		forget_script(script);
	return status;
}

enum histql_status histql_load(struct histql *session, const char *sql, size_t length,
			       const char *name)
{
	return session_load(session, sql, length, name, parse_and_check);
}

static bool can_be_emitted(const struct statement *statement)
{
	bool is_view =
		statement->kind == STATEMENT_CREATE_VIEW || statement->kind == STATEMENT_DROP_VIEW;

	return !statement->explain && !statement->materialized &&
	       (statement->kind == STATEMENT_SELECT || statement->kind == STATEMENT_SET || is_view);
}

static bool emit_statements(struct histql *session)
{
	struct script *script = &session->script;
	struct arena *arena = &script->scratch;
	struct buffer out = { .arena = arena };
	LIST(struct emitted) queries = { 0 };
	struct translator translator;

	if (!translator_init(&translator, session, arena))
		return false;
	LIST_EACH(statement, script->statements) {
		struct bound_statement bound;

		if (!can_be_emitted(statement))
			return diag_query(
				&session->diag, statement->span,
				"only SELECT, with any CREATE VIEW or SET that it needs, can be "
				"emitted");
		if (!translate_bind(&translator, statement, &bound))
			return false;
		if (!follow(&translator, statement, &bound))
			return false;
		if (statement->kind != STATEMENT_SELECT)
			continue;

		const struct plan *plan = translate_compile(&translator, statement, &bound,
							    PURPOSE_EMIT, queries.count);

		if (!plan)
			return false;
		if (!plan->program.install.count)
			return diag_query(&session->diag, statement->span,
					  "this query installs nothing, so it cannot be emitted");
		LIST_PUSH(arena, queries,
			  (struct emitted){ statement_text(statement), &plan->program });
	}
	if (!queries.count)
		return diag_query(&session->diag, NO_SPAN, "there is no query to emit");
	if (script->form == HISTQL_EMIT_JSON)
		emit_json(arena, queries.items, queries.count, &out);
	else
		emit_script(arena, queries.items, queries.count, &out);
	script->emitted = buffer_text(&out);
	return true;
}

static bool emit_under_guard(struct histql *session)
{
	return rehearse(session, emit_statements);
}

enum histql_status histql_emit(struct histql *session, enum histql_emit_form form,
			       const char **text)
{
	struct script *script = &session->script;
	size_t notes = session->notes.text.length;

	session_begin(session);
	script->form = form;
	script->emitted = NULL;
	if (form != HISTQL_EMIT_SCRIPT && form != HISTQL_EMIT_JSON)
		diag_query(&session->diag, NO_SPAN, "there is no form %d to emit", (int)form);
	else if (session_is_free(session) &&
		 (!script->statements.count || session->catalog || session_open_catalog(session)))
		session_guard(session, &script->arena, emit_under_guard);
	session->notes.text.length = notes; /* loading gave them already */
	*text = script->emitted;
	return session_status(session, script->emitted);
}
