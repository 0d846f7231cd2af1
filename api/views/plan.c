#include "api/views/plan.h"

#include <string.h>
#include <strings.h>

struct stored_view *view_find_stored(struct histql *session, const char *name)
{
	for (struct stored_view *view = session->stored_views; view; view = view->next)
		if (strcasecmp(view->definition.name, name) == 0)
			return view;
	diag_system(&session->diag, "the materialized view \"%s\" is gone", name);
	return NULL;
}

bool view_load_plan(const struct translator *translator, struct stored_view *view,
		    struct read_plan *plan)
{
	if (view->format_1 && !view->plan.json.length && !view_migrate(translator, view))
		return false;
	return view_file_plan(view, translator->arena, plan, &translator->session->diag);
}

static struct stored_view *row_view_of(const struct histql *session, const struct event *event)
{
	for (struct stored_view *view = session->stored_views; view; view = view->next)
		if (event->class == EVENT_SYNTHETIC && view->definition.yields_rows &&
		    strcmp(view->definition.name, event->name) == 0)
			return view;
	return NULL;
}

static void add_once(struct arena *arena, struct programs *programs, const struct program *program)
{
	LIST_EACH(known, *programs)
		if (strcmp((*known)->prefix, program->prefix) == 0)
			return;
	LIST_PUSH(arena, *programs, program);
}

bool view_add_inputs(const struct translator *translator, const struct node *node,
		     struct programs *inputs)
{
	struct stored_view *view =
		node->kind == NODE_SCAN ? row_view_of(translator->session, node->scan.event) : NULL;
	struct read_plan *plan;
	struct node *children[3];

	for (size_t i = node_inputs(node, children); i > 0; i--)
		if (!view_add_inputs(translator, children[i - 1], inputs))
			return false;
	if (!view)
		return true;
	plan = NEW(translator->arena, struct read_plan);
	if (!view_load_plan(translator, view, plan))
		return false;
	view_check_assumptions(translator->session, view);
	add_once(translator->arena, inputs, &plan->program);
	LIST_EACH(input, plan->inputs)
		add_once(translator->arena, inputs, *input);
	return true;
}

static const struct plan *compile_sql(const struct translator *translator, struct text sql,
				      struct bind_options *binding,
				      const struct compile_options *options,
				      struct view_columns *columns, struct diag *diag)
{
	struct arena *arena = translator->arena;
	const struct statement *statement = sql_parse_view(arena, sql, diag);
	struct bound_statement bound;

	if (!statement || !bind_statement(arena, statement, binding, &bound, diag))
		return NULL;
	*columns = bound.columns;
	/* That release's triggers saw row views as plain events, whose latencies are unsigned. */
	if (options->is_release_0_1) {
		binding->materialized = (struct views){ 0 };
		if (!bind_statement(arena, statement, binding, &bound, diag))
			return NULL;
	}
	return compile(arena, binding->catalog, bound.query, options, diag);
}

bool view_make_plan(const struct translator *translator, const struct view_definition *definition,
		    uint32_t table_size, const struct view_profile *profile, struct read_plan *plan)
{
	struct histql *session = translator->session;
	struct bind_options binding = translate_stored_binding(translator);
	struct compile_options options = translate_view_options(
		definition->prefix, table_size, definition->yields_rows ? definition->name : NULL);
	/* Its spans and notes are of another text than the user's. */
	struct diag *diag = NEW(translator->arena, struct diag);
	const struct plan *compiled;

	/* But the built-in views of an earlier release note their flaws. */
	if (profile->builtins.count)
		diag->notes = session->diag.notes;
	binding.builtins = profile->builtins;
	binding.misreads_address = profile->misreads_address;
	options.only_rules = profile->rules;
	options.is_release_0_1 = profile->is_release_0_1;
	*plan = (struct read_plan){ 0 };
	compiled =
		compile_sql(translator, definition->sql, &binding, &options, &plan->columns, diag);
	if (!compiled)
		return diag_system(&session->diag,
				   "cannot compile the materialized view \"%s\": %s",
				   definition->name, diag->message);
	plan->root = definition->yields_rows ? NULL : compiled->root;
	plan->program = compiled->program;
	return view_add_inputs(translator, compiled->query->root, &plan->inputs);
}
