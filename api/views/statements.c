/* api/views/statements.c - creates, drops and reads views. */
#include "api/statement.h"
#include "api/views/plan.h"
#include "runtime/views/reader.h"

static bool remember_view(struct histql *session)
{
	view_list_add(&session->view_arena, &session->views, &session->statement->bound.view);
	return true;
}

bool view_statement_create(struct histql *session)
{
	const struct histql_statement *statement = session->statement;
	const struct bound_statement *bound = &statement->bound;

	if (!statement->syntax->materialized)
		return session_guard(session, &session->view_arena, remember_view);

	char prefix[RUN_PREFIX_BYTES];
	const struct view_profile today = { 0 };
	const struct view_definition definition = {
		.name = bound->view.name,
		.sql = text_of(bound->view.sql),
		.prefix = prefix,
		.yields_rows = !bound->aggregates,
	};
	struct read_plan plan;

	/* The first compilation is of the user's own text, so its errors have their places. */
	return translate_compile(&statement->translator, statement->syntax, bound, PURPOSE_REVIEW,
				 0) &&
	       run_new_prefix(prefix, &session->diag) &&
	       view_make_plan(&statement->translator, &definition, session->settings.table_size,
			      &today, &plan) &&
	       view_create(session->tracefs, &definition, &plan, &session->diag);
}

bool view_statement_drop(struct histql *session)
{
	const char *name = session->statement->bound.view.name;

	if (!name || view_list_remove(&session->views, name))
		return true;

	struct stored_view *view = view_find_stored(session, name);

	return view && view_drop(session->tracefs, view, &session->diag);
}

/* Not while preparing: the notes of that are dropped if the script's check has given them. */
static void check_aggregate_views(struct histql *session)
{
	LIST_EACH(view, session->statement->run_options.aggregate_views)
		view_check_assumptions(session, view->stored);
}

bool view_find_row_views(struct histql *session)
{
	struct histql_statement *statement = session->statement;

	check_aggregate_views(session);
	LIST_EACH(query, statement->queries)
		if (!view_add_inputs(&statement->translator, (*query)->bound.query->root,
				     &statement->run_options.row_views))
			return false;
	return true;
}

static bool add_aggregate_views(struct histql_statement *statement, const struct node *node)
{
	struct node *inputs[3];
	struct stored_view *view;
	struct read_plan *plan;

	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		if (!add_aggregate_views(statement, inputs[i - 1]))
			return false;
	if (node->kind != NODE_STORED)
		return true;
	view = view_find_stored(statement->session, node->view);
	plan = NEW(&statement->arena, struct read_plan);
	if (!view || !view_load_plan(&statement->translator, view, plan))
		return false;
	LIST_PUSH(&statement->arena, statement->run_options.aggregate_views,
		  (struct scanned_view){ node->view, view, plan });
	return true;
}

bool view_prepare_aggregates(struct histql_statement *statement)
{
	struct histql *session = statement->session;

	LIST_EACH(root, statement->plan->roots)
		if (!add_aggregate_views(statement, *root))
			return false;
	if (!session->settings.interval || !statement->run_options.aggregate_views.count)
		return true;
	if (statement->source) {
		diag_query(&session->diag, statement->syntax->span,
			   "with intervals, view \"%s\" cannot be read beside events",
			   statement->run_options.aggregate_views.items->name);
		return diag_hint(&session->diag,
				 "Leave out -I, or put the view's query in its place.");
	}
	LIST_EACH(view, statement->run_options.aggregate_views) {
		if (session->settings.running_totals || view_has_intervals(view->plan))
			continue;
		diag_query(&session->diag, statement->syntax->span,
			   "view \"%s\" keeps a maximum or minimum since it was created, which "
			   "cannot be split into intervals",
			   view->name);
		return diag_hint(&session->diag, "Read it without -I, or run its query with -I.");
	}
	statement->source = &view_source;
	statement->flags |= HISTQL_IS_LIVE | HISTQL_HAS_INTERVALS;
	return true;
}

static bool push_view(struct histql *session, struct inlet *inlet)
{
	struct view_reader *reader =
		view_reader_open(&session->statement->run_options, inlet, &session->diag);
	bool succeeded = reader && view_reader_read(reader, true);

	view_reader_close(reader);
	return succeeded;
}

bool view_push_stored_rows(struct histql *session)
{
	struct executor *executor = session->statement->executor;

	check_aggregate_views(session);
	for (size_t i = 0; i < executor_inlet_count(executor); i++) {
		struct inlet *inlet = executor_inlet(executor, i);

		if (inlet_node(inlet)->kind == NODE_STORED && !push_view(session, inlet))
			return false;
	}
	return true;
}
