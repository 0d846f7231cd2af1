/* api/together.c - the queries of a script as one statement, for HISTQL_AT_ONCE. */
#include "api/statement.h"

enum {
	MOST_QUERIES_AT_ONCE = 100
};

static bool runs_with_others(const struct histql *session, const struct statement *syntax)
{
	return session->settings.at_once && syntax->kind == STATEMENT_SELECT &&
	       syntax->explain == session->settings.explain;
}

bool together_check(struct histql *session)
{
	struct script *script = &session->script;
	size_t count = 0;

	LIST_EACH(syntax, script->statements) {
		if (session->settings.record && !session->settings.at_once &&
		    syntax->kind == STATEMENT_SELECT && !syntax->explain && ++count > 1)
			return diag_query(&session->diag, syntax->span,
					  "--record saves one run: give one query, or --at-once");
		if (!runs_with_others(session, syntax))
			continue;
		if (++count > MOST_QUERIES_AT_ONCE)
			return diag_query(&session->diag, syntax->span,
					  "at most %d queries can run at once",
					  MOST_QUERIES_AT_ONCE);
		script->last_query = (size_t)(syntax - script->statements.items);
	}
	return true;
}

bool together_defer(struct histql *session)
{
	struct script *script = &session->script;

	for (; script->next < script->last_query; script->next++) {
		const struct statement *syntax = &script->statements.items[script->next];
		struct translator *translator;

		if (!runs_with_others(session, syntax))
			break;
		translator = NEW(&script->arena, struct translator);
		if (!(session->catalog || session_open_catalog(session)) ||
		    !translator_init(translator, session, &script->arena))
			return false;
		LIST_PUSH(&script->arena, script->deferred,
			  (struct deferred_query){ syntax, translator });
	}
	return true;
}

static struct histql_statement *add_query(struct histql_statement *statement,
					  const struct statement *syntax,
					  const struct translator *translator)
{
	struct histql_statement *query = NEW(&statement->arena, struct histql_statement);

	*query = (struct histql_statement){ .session = statement->session,
					    .owner = statement,
					    .phase = PHASE_FAILED,
					    .syntax = syntax,
					    .translator = *translator };
	query->translator.arena = &statement->arena;
	query->translator.target = statement->translator.target;
	LIST_PUSH(&statement->arena, statement->queries, query);
	return query;
}

bool together_gather(struct histql_statement *statement)
{
	struct script *script = &statement->session->script;
	size_t count = script->deferred.count;

	if (!count || statement->syntax != &script->statements.items[script->last_query]) {
		LIST_PUSH(&statement->arena, statement->queries, statement);
		return true;
	}
	script->deferred.count = 0;
	for (size_t i = 0; i < count; i++) {
		const struct deferred_query *deferred = &script->deferred.items[i];
		struct histql_statement *query =
			add_query(statement, deferred->syntax, deferred->translator);

		if (!translate_bind(&query->translator, query->syntax, &query->bound))
			return false;
	}
	add_query(statement, statement->syntax, &statement->translator)->bound = statement->bound;
	return true;
}

struct plan *together_compile(struct histql_statement *statement, enum purpose purpose)
{
	struct queries queries = { 0 };

	LIST_EACH(query, statement->queries)
		LIST_PUSH(&statement->arena, queries, (*query)->bound.query);
	return translate_compile_together(&statement->translator, statement->syntax,
					  &statement->bound, queries, purpose, 0);
}

void together_turn_to(struct histql_statement *statement, size_t index)
{
	statement->is_turn_over = false;
	statement->current = index;
	statement->giver = statement->queries.items[index];
	statement->columns = statement->giver->columns;
	statement->column_count = statement->giver->column_count;
}

/* An explanation has one result, whatever it explains. */
size_t histql_query_count(const struct histql_statement *statement)
{
	return statement->giver ? statement->queries.count : 1;
}

struct histql_statement *histql_query(struct histql_statement *statement, size_t index)
{
	if (index >= histql_query_count(statement))
		return NULL;
	return statement->giver ? statement->queries.items[index] : statement;
}

size_t histql_current_query(const struct histql_statement *statement)
{
	return statement->current;
}
