/* api/statement.c - a statement's life: prepared, started, stepped and finalized. */
#include "api/statement.h"
#include "codegen/calls.h"
#include "codegen/join/compat_calls.h"

#include <stdlib.h>
#include <string.h>

enum histql_status statement_new(struct histql *session, bool (*prepare)(struct histql *),
				 struct histql_statement **statement)
{
	struct histql_statement *fresh = calloc(1, sizeof(*fresh));

	if (!fresh)
		return session_status(session, diag_no_memory(&session->diag));
	fresh->session = session;
	session->statement = fresh;
	fresh->losses.warnings = &session->notes;

	enum histql_status status =
		session_status(session, session_guard(session, &fresh->arena, prepare));

	if (status)
		histql_finalize(fresh);
	else
		*statement = fresh;
	return status;
}

void statement_list_columns(struct histql_statement *statement, const char *const *names,
			    size_t count)
{
	struct result_column *columns = NEW_ARRAY(&statement->arena, struct result_column, count);

	for (size_t i = 0; i < count; i++)
		columns[i] = (struct result_column){
			.name = names[i],
			.type = TYPE_TEXT,
			.kind = KIND_TEXT,
		};
	statement->columns = columns;
	statement->column_count = count;
}

static void list_explanation(struct histql_statement *statement)
{
	static const char *const column = "plan";
	struct arena *arena = &statement->arena;
	struct buffer lines = { .arena = arena };

	plan_explain(arena, statement->session->catalog, statement->plan, &lines);
	for (const char *line = buffer_text(&lines); *line;) {
		size_t length = strcspn(line, "\n");
		struct value *row = NEW(arena, struct value);

		*row = value_text(line, length);
		LIST_PUSH(arena, statement->bound.listing.rows, row);
		line += length + (line[length] == '\n');
	}
	statement_list_columns(statement, &column, 1);
	statement->flags = HISTQL_IS_EXPLAIN;
}

/* Events know a process by its id in the initial PID namespace. */
static bool learn_target(struct histql_statement *statement)
{
	struct histql *session = statement->session;
	struct translator *translator = &statement->translator;
	pid_t local = session->settings.target;

	if (!session->tracefs || !(statement->bound.uses_target || session->settings.only_target))
		return true;
	if (!run_tracer_pid(session->tracefs, local, &translator->target, &session->diag))
		return false;
	return translator->target == (uint64_t)local ||
	       translate_bind(translator, statement->syntax, &statement->bound);
}

/* Each has the flags of the whole run, which is a stream only if all are. */
static void describe_queries(struct histql_statement *statement)
{
	bool all_stream = true;

	LIST_EACH(each, statement->queries) {
		const struct query *query = (*each)->bound.query;
		bool is_stream = node_timing(query->root) == TIMING_STREAM;

		(*each)->columns = query->columns.items;
		(*each)->column_count = query->columns.count;
		(*each)->flags = statement->flags | (is_stream ? HISTQL_IS_STREAM : 0);
		(*each)->owes_name_warning = statement->owes_name_warning;
		all_stream &= is_stream;
	}
	statement->flags |= all_stream ? HISTQL_IS_STREAM : 0;
	if (statement->queries.count > 1)
		together_turn_to(statement, 0);
}

static bool refuse_swamping(const struct histql_statement *statement)
{
	struct diag *diag = &statement->session->diag;

	diag_query(diag, NO_SPAN,
		   "tracing %zu functions in all tasks slows a machine severely; more than %d need "
		   "an end or a scope",
		   statement->plan->program.traced_functions, MOST_UNBOUNDED_FUNCTIONS);
	return diag_hint(diag,
			 "Give -d, --only, -p, --cgroup or WHERE pid = N, or narrow the pattern.");
}

static bool prepare_select(struct histql_statement *statement)
{
	const struct histql *session = statement->session;
	bool is_constant = true;

	if (!together_gather(statement))
		return false;
	LIST_EACH(query, statement->queries)
		is_constant &= node_timing((*query)->bound.query->root) == TIMING_CONSTANT;
	if (session->settings.schema && !session->settings.recording && !is_constant) {
		diag_query(&statement->session->diag, NO_SPAN,
			   "a query cannot run on a copy of a machine's event formats");
		return diag_hint(&statement->session->diag,
				 "Use --emit or EXPLAIN, or leave out --tracefs.");
	}
	LIST_EACH(query, statement->queries) {
		if (!learn_target(*query))
			return false;
		if ((*query)->translator.target != (uint64_t)session->settings.target)
			statement->translator.target = (*query)->translator.target;
	}
	statement->plan = together_compile(statement, PURPOSE_RUN);
	if (!statement->plan)
		return false;
	if (calls_can_swamp(&statement->plan->program) && !session->settings.duration &&
	    !session->settings.cgroup)
		return refuse_swamping(statement);
	statement->owes_name_warning = compat_misnaming(&statement->arena, session->catalog,
							statement->plan) == MISNAMES_IF_SHOWN;
	if (session->settings.at_once)
		statement->flags |= HISTQL_IS_AT_ONCE;
	if (statement->plan->program.install.count)
		statement->flags |= HISTQL_IS_LIVE;
	if (!is_constant && session->source->is_read_by(&statement->plan->program))
		statement->source = session->source;
	if (session->settings.interval && statement->source)
		statement->flags |= HISTQL_HAS_INTERVALS;
	if (!view_prepare_aggregates(statement))
		return false;
	describe_queries(statement);
	return true;
}

static bool prepare_bound(struct histql_statement *statement)
{
	const struct statement *syntax = statement->syntax;
	struct bound_statement *bound = &statement->bound;

	if (syntax->explain && !bound->query)
		return diag_query(&statement->session->diag, syntax->span,
				  "only a query can be explained");
	if (syntax->explain) {
		if (together_gather(statement))
			statement->plan = together_compile(statement, PURPOSE_REVIEW);
		if (statement->plan)
			list_explanation(statement);
		return statement->plan;
	}
	if (syntax->kind == STATEMENT_SELECT)
		return prepare_select(statement);
	statement->columns = bound->listing.columns.items;
	statement->column_count = bound->listing.columns.count;
	return true;
}

static bool prepare_next(struct histql *session)
{
	struct histql_statement *statement = session->statement;
	struct script *script = &session->script;
	bool was_checked = script->next < script->checked;
	size_t notes = session->notes.text.length;

	statement->syntax = &script->statements.items[script->next++];
	if (!session_open_catalog(session) ||
	    !translator_init(&statement->translator, session, &statement->arena) ||
	    !translate_bind(&statement->translator, statement->syntax, &statement->bound) ||
	    !prepare_bound(statement))
		return false;
	if (was_checked)
		session->notes.text.length = notes;
	return true;
}

enum histql_status histql_prepare(struct histql *session, struct histql_statement **statement)
{
	*statement = NULL;
	session_begin(session);
	if (!session_is_free(session) ||
	    !session_guard(session, &session->script.arena, together_defer))
		return session_status(session, false);
	if (session->script.next == session->script.statements.count)
		return HISTQL_OK;
	return statement_new(session, prepare_next, statement);
}

unsigned histql_statement_flags(const struct histql_statement *statement)
{
	return statement->flags;
}

/* Takes all out of the kernel now, in case the caller is slow to finalize. */
static enum histql_status fail(struct histql_statement *statement)
{
	statement->phase = PHASE_FAILED;
	statement->row = NULL;
	if (statement->giver)
		statement->giver->row = NULL;
	driver_close(&statement->driver);
	return session_status(statement->session, false);
}

static bool start(struct histql_statement *statement)
{
	const struct statement *syntax = statement->syntax;
	struct histql *session = statement->session;

	statement->phase = statement->column_count ? PHASE_LAST_ROWS : PHASE_DONE;
	if (!syntax || syntax->explain)
		return true;
	if (syntax->kind == STATEMENT_CREATE_VIEW)
		return session_guard(session, &statement->arena, view_statement_create);
	if (syntax->kind == STATEMENT_DROP_VIEW)
		return view_statement_drop(session);
	if (syntax->kind == STATEMENT_SET)
		return set_statement_start(session);
	return syntax->kind != STATEMENT_SELECT || collect_start(statement);
}

enum histql_status histql_start(struct histql_statement *statement)
{
	session_begin(statement->session);
	if (statement->phase == PHASE_FAILED)
		diag_query(&statement->session->diag, NO_SPAN, "the statement has already failed");
	else if (statement->phase != PHASE_PREPARED || start(statement))
		return HISTQL_OK;
	return fail(statement);
}

static const struct value *next_row(struct histql_statement *statement)
{
	const struct listing *listing = &statement->bound.listing;

	if (statement->executor)
		return executor_next_row_of(statement->executor, statement->current);
	if (statement->next_listed < listing->rows.count)
		return listing->rows.items[statement->next_listed++];
	return NULL;
}

static enum histql_status give_deferred_error(struct histql_statement *statement)
{
	struct diag *diag = &statement->session->diag;

	if (!statement->deferred_error.failure)
		return HISTQL_DONE;
	diag_system(diag, "%s", statement->deferred_error.message);
	diag_hint(diag, "%s", statement->deferred_error.hint);
	return fail(statement);
}

/* The current query has given all its rows. The next step turns to the one after it. */
static bool ends_last_turn(struct histql_statement *statement)
{
	statement->is_turn_over = statement->giver != NULL;
	return statement->current + 1 == histql_query_count(statement);
}

/* Does whatever is due when no row is waiting. HISTQL_OK means that rows may have come. */
static enum histql_status advance(struct histql_statement *statement)
{
	if (statement->phase == PHASE_PREPARED || statement->phase == PHASE_FAILED)
		return histql_start(statement);
	session_begin(statement->session);
	switch (statement->phase) {
	case PHASE_COLLECTING:
		if (statement->owes_idle) {
			statement->owes_idle = false;
			return HISTQL_IDLE;
		}
		statement->owes_idle = true;
		return collect_more(statement) ? HISTQL_OK : fail(statement);
	case PHASE_INTERVAL_ROWS:
		if (!ends_last_turn(statement))
			return HISTQL_RESULT_END;
		driver_next_interval(&statement->driver);
		statement->phase = PHASE_COLLECTING;
		return HISTQL_RESULT_END;
	case PHASE_LAST_ROWS:
		if (ends_last_turn(statement))
			statement->phase = PHASE_DONE;
		return HISTQL_RESULT_END;
	case PHASE_PREPARED:
	case PHASE_DONE:
	case PHASE_FAILED:
		break;
	}
	return give_deferred_error(statement);
}

static bool has_rows(const struct histql_statement *statement)
{
	/* Only where all are streams is an interval's end known before it comes. */
	if (statement->phase == PHASE_COLLECTING)
		return (statement->flags & (HISTQL_HAS_INTERVALS | HISTQL_IS_STREAM)) !=
		       HISTQL_HAS_INTERVALS;
	return statement->phase == PHASE_INTERVAL_ROWS || statement->phase == PHASE_LAST_ROWS;
}

enum histql_status histql_step(struct histql_statement *statement)
{
	enum histql_status status = HISTQL_OK;

	if (statement->is_turn_over)
		together_turn_to(statement, (statement->current + 1) % statement->queries.count);
	while (status == HISTQL_OK) {
		statement->row = has_rows(statement) ? next_row(statement) : NULL;
		if (statement->giver)
			statement->giver->row = statement->row;
		status = statement->row ? HISTQL_ROW : advance(statement);
	}
	return status;
}

enum histql_status histql_finalize(struct histql_statement *statement)
{
	if (!statement)
		return HISTQL_OK;

	struct histql *session = statement->session;
	const struct statement *syntax = statement->syntax;

	session_begin(session);

	bool removed = driver_close(&statement->driver);

	if (statement->executor) {
		executor_free(statement->executor);
		session_forget_stop(session);
	}
	if (syntax && !syntax->explain &&
	    (syntax->materialized || syntax->kind == STATEMENT_DROP_VIEW))
		session_forget_events(session);
	LIST_EACH(query, statement->queries)
		if (*query != statement)
			buffer_free(&(*query)->value_name);
	guard_close(&statement->guard);
	buffer_free(&statement->value_name);
	arena_free(&statement->arena);
	free(statement);
	session->statement = NULL;
	return session_status(session, removed);
}
