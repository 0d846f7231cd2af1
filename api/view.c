/* api/view.c - creates, drops and reads views. */
#include <string.h>
#include <strings.h>

#include "api/statement.h"
#include "base/escape.h"
#include "planner/tree.h"

static bool remember_view(struct histql *session)
{
	view_list_add(&session->view_arena, &session->views, &session->statement->bound.view);
	return true;
}

bool view_statement_create(struct histql *session)
{
	const struct histql_statement *statement = session->statement;
	const struct bound *bound = &statement->bound;

	if (!statement->syntax->materialized)
		return session_guard(session, &session->view_arena, remember_view);

	const struct plan *plan =
		translate_compile(&statement->translator, statement->syntax, bound, PURPOSE_RUN, 0);

	if (!plan)
		return false;

	const struct view_definition definition = {
		.name = bound->view.name,
		.sql = text_of(bound->view.sql),
		.prefix = plan->program.prefix,
		.table_size = session->settings.table_size,
		.yields_rows = !bound->aggregates,
	};

	/* Install the very plan that readers will make of the stored text. */
	plan = translate_stored(&statement->translator, &definition);
	return plan && view_create(session->tracefs, &definition, &plan->program, &session->diag);
}

static const struct stored_view *find_stored(struct histql *session, const char *name)
{
	for (const struct stored_view *view = session->stored_views; view; view = view->next)
		if (strcasecmp(view->definition.name, name) == 0)
			return view;
	diag_system(&session->diag, "the materialized view \"%s\" is gone", name);
	return NULL;
}

bool view_statement_drop(struct histql *session)
{
	const char *name = session->statement->bound.view.name;

	if (!name || view_list_remove(&session->views, name))
		return true;

	const struct stored_view *view = find_stored(session, name);

	return view && view_drop(session->tracefs, view, &session->diag);
}

static const struct stored_view *row_view_of(const struct histql *session,
					     const struct event *event)
{
	for (const struct stored_view *view = session->stored_views; view; view = view->next)
		if (event->class == EVENT_SYNTHETIC && view->definition.yields_rows &&
		    strcmp(view->definition.name, event->name) == 0)
			return view;
	return NULL;
}

/* Adds each row view that `node` scans once, and those that they are made from. */
static bool add_row_views(struct histql *session, const struct node *node, struct programs *views)
{
	struct histql_statement *statement = session->statement;
	const struct stored_view *view =
		node->kind == NODE_SCAN ? row_view_of(session, node->scan.event) : NULL;
	const struct plan *plan;
	struct node *inputs[3];

	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		if (!add_row_views(session, inputs[i - 1], views))
			return false;
	if (!view)
		return true;
	LIST_EACH(known, *views)
		if (strcmp((*known)->prefix, view->definition.prefix) == 0)
			return true;
	plan = translate_stored(&statement->translator, &view->definition);
	if (!plan)
		return false;
	LIST_PUSH(&statement->arena, *views, &plan->program);
	return add_row_views(session, plan->query->root, views);
}

bool view_find_row_views(struct histql *session)
{
	struct histql_statement *statement = session->statement;

	return add_row_views(session, statement->plan->query->root,
			     &statement->run_options.row_views);
}

static bool count_input_view_losses(struct histql *session, const struct plan *plan)
{
	struct programs views = { 0 };

	if (!add_row_views(session, plan->query->root, &views))
		return false;
	LIST_EACH(program, views)
		if (!view_count_losses(session->tracefs, *program, &session->statement->losses,
				       &session->diag))
			return false;
	return true;
}

static bool push_view(struct histql *session, struct inlet *inlet)
{
	const struct stored_view *view = find_stored(session, inlet_node(inlet)->view);
	const struct plan *plan =
		view ? translate_stored(&session->statement->translator, &view->definition) : NULL;
	struct losses *losses = &session->statement->losses;
	const struct executor_options options = { .catalog = session->catalog, .losses = losses };
	struct executor *executor = plan && count_input_view_losses(session, plan)
					    ? executor_new(plan->root, &options, &session->diag)
					    : NULL;

	if (!executor)
		return false;

	bool succeeded = view_read(session->tracefs, view, &plan->program, executor, losses,
				   &session->diag) &&
			 executor_flush(executor, true);

	for (const struct value *row; succeeded && (row = executor_next_row(executor));)
		succeeded = inlet_push(inlet, 0, row);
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
