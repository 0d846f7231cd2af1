/* api/view.c - creates, drops and reads views. */
#include "api/statement.h"
#include "api/view_plan.h"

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

bool view_find_row_views(struct histql *session)
{
	struct histql_statement *statement = session->statement;

	return view_add_inputs(&statement->translator, statement->plan->query->root,
			       &statement->run_options.row_views);
}

static bool push_view(struct histql *session, struct inlet *inlet)
{
	struct stored_view *view = view_find_stored(session, inlet_node(inlet)->view);
	struct read_plan plan;
	struct losses *losses = &session->statement->losses;
	const struct executor_options options = { .catalog = session->catalog, .losses = losses };
	struct executor *executor =
		view && view_load_plan(&session->statement->translator, view, &plan)
			? executor_new(plan.root, &options, &session->diag)
			: NULL;

	if (!executor)
		return false;
	view_check_assumptions(session, view);

	bool succeeded =
		view_read(session->tracefs, view, &plan, executor, losses, &session->diag) &&
		executor_flush(executor, true);

	for (const struct value *row; succeeded && (row = executor_next_row(executor));)
		succeeded = inlet_push(inlet, 0, 0, row);
	executor_free(executor);
	return succeeded;
}

bool view_push_stored_rows(struct histql *session)
{
	struct executor *executor = session->statement->executor;

	for (size_t i = 0; i < executor_inlet_count(executor); i++) {
		struct inlet *inlet = executor_inlet(executor, i);

		if (inlet_node(inlet)->kind == NODE_STORED && !push_view(session, inlet))
			return false;
	}
	return true;
}
