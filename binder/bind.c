/* binder/bind.c - each kind of statement. */
#include <string.h>
#include <strings.h>

#include "base/escape.h"
#include "binder/binder.h"

enum {
	MATERIALIZED_NAME_BYTES = 63
};

static struct query *query_of(struct binder *b, const struct relation *result,
			      struct capture *capture)
{
	struct query *query = NEW(b->arena, struct query);
	struct bound_exprs outputs = { 0 };

	LIST_EACH(column, result->columns) {
		const struct bound_expr *x = column->value;

		LIST_PUSH(b->arena, outputs, x);
		LIST_PUSH(b->arena, query->columns,
			  (struct result_column){
				  .name = column->name,
				  .type = x->expr.type,
				  .kind = x->expr.kind,
				  .symbols = x->expr.symbols,
				  .is_key = result->grouped && !(x->traits & TRAIT_NOT_KEY),
				  .only_grows = x->only_grows,
				  .log2_buckets = x->log2_buckets,
			  });
	}
	for (size_t i = 0; i < result->columns.count; i++) {
		const struct bound_expr *x = result->columns.items[i].value;

		if (!x->sum)
			continue;
		query->columns.items[i].sum_at = outputs.count;
		LIST_PUSH(b->arena, outputs, x->sum);
		LIST_PUSH(b->arena, outputs, x->mean);
	}
	if (capture && (b->join_count || b->subqueries.count))
		refuse_capture(b, capture->span);
	query->root = lay_out(b, result->tree, outputs);
	query->capture = capture;
	return query;
}

/* The session's views that the SELECT uses become WITH names in front of it. */
static const char *standalone_sql(struct binder *b, const struct statement *statement)
{
	const struct views *session = &b->options->session;
	struct span span = statement->select->span, names = statement->column_names;
	struct buffer sql = { .arena = b->arena };
	const char *whole;
	bool wraps;

	for (size_t i = 0; i < session->count; i++) {
		if (!b->session_views_used[i])
			continue;
		buffer_puts(&sql, sql.length ? ", `" : "WITH `");
		for (const char *byte = session->items[i].name; *byte; byte++)
			buffer_printf(&sql, "%c%s", *byte, *byte == '`' ? "`" : "");
		buffer_printf(&sql, "` AS (%s) ", session->items[i].sql);
	}
	wraps = names.end || (sql.length && statement->select->with.count);
	buffer_printf(&sql, wraps ? "SELECT * FROM (%.*s)" : "%.*s", (int)(span.end - span.start),
		      statement->source.bytes + span.start);
	if (names.end)
		buffer_printf(&sql, " AS v%.*s", (int)(names.end - names.start),
			      statement->source.bytes + names.start);
	/* Other runs read a materialized view, and have other parameters. */
	whole = arena_printf(b->arena, "%s%s",
			     statement->materialized ? bind_used_parameters(b) : "",
			     buffer_text(&sql));
	if (strlen(whole) > MOST_TEXT_BYTES)
		bind_fail(b, statement->name_span, NULL,
			  "with the views that it uses, this one is longer than %d MiB",
			  MOST_TEXT_BYTES >> 20);
	return whole;
}

/* Every later run sees a materialized view, so it must not hide anything. */
static void check_materialized_name(struct binder *b, const char *name, struct span span)
{
	if (!is_identifier(name) || strlen(name) > MATERIALIZED_NAME_BYTES ||
	    !strncasecmp(name, "histql_", strlen("histql_")))
		bind_fail(b, span,
			  "Use up to 63 letters, digits and underscores, not starting with a digit "
			  "or "
			  "histql_.",
			  "%s cannot be the name of a materialized view", bind_shown(b, name));
	if (builtin_is_of_first_release(name))
		bind_fail(b, span, NULL, "%s is a built-in view", bind_shown(b, name));
	if (bind_is_event(b, name))
		bind_fail(b, span, NULL, "%s is an event", bind_shown(b, name));
}

/* What a stored view keeps of its query is a chain of the plainest operators. */
static void check_materialized_tree(struct binder *b, const struct node *node)
{
	const char *what = NULL;
	struct node *inputs[3];

	if (node->kind == NODE_VALUES)
		what = "a constant table";
	else if (node->kind == NODE_JOIN)
		what = "a subquery in an expression, or a join with a finished table";
	else if (node->second && node->kind != NODE_SPAN_JOIN)
		what = "a set operation";
	else if (node->kind == NODE_WINDOW)
		what = "a window";
	else if (node->kind == NODE_LIMIT && node->offset)
		what = "OFFSET";
	for (size_t i = 0; node->kind == NODE_SORT && i < node->order.count; i++)
		if (node->order.items[i].nulls_high)
			what = "NULLS FIRST or NULLS LAST";
	if (what)
		bind_fail(b, node->span, "Put that in the query that reads the view.",
			  "a materialized view cannot have %s", what);
	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		check_materialized_tree(b, inputs[i - 1]);
}

static void create_view(struct binder *b, const struct statement *statement,
			struct bound_statement *bound)
{
	const char *name = statement->name;
	bool in_session = view_named(b->options->session, name) != NULL;
	const struct relation *result;

	if (in_session || view_named(b->options->materialized, name))
		bind_fail(b, statement->name_span,
			  in_session ? "DROP VIEW removes it."
				     : "DROP MATERIALIZED VIEW removes it.",
			  "view %s exists already", bind_shown(b, name));
	if (!statement->materialized && b->options->session.count >= MOST_SESSION_VIEWS)
		bind_fail(b, statement->name_span, "DROP VIEW removes one.",
			  "a session cannot have more than %d views", MOST_SESSION_VIEWS);
	if (statement->materialized)
		check_materialized_name(b, name, statement->name_span);
	if (statement->materialized && b->scoping)
		bind_fail(b, statement->name_span, NULL,
			  "a materialized view outlives the run, so %s cannot apply to it",
			  b->options->scoped ? "--only and -p" : "--cgroup");
	b->scoping = false;
	result = bind_select(b, statement->select, NULL);
	if (statement->materialized && b->reads_stored)
		bind_fail(b, statement->name_span, "A plain CREATE VIEW can.",
			  "a materialized view cannot be made from a materialized aggregate");
	bound->query = query_of(b, result, NULL);
	if (statement->materialized)
		check_materialized_tree(b, bound->query->root);
	bound->aggregates = result->grouped;
	bound->view = (struct view){ .name = name, .sql = standalone_sql(b, statement) };
}

static void drop_view(struct binder *b, const struct statement *statement,
		      struct bound_statement *bound)
{
	const struct bind_options *options = b->options;
	bool materialized = statement->materialized;
	const char *name = statement->name, *shown = bind_shown(b, name);
	const struct view *view =
		view_named(materialized ? options->materialized : options->session, name);

	if (view)
		bound->view = *view;
	else if (view_named(materialized ? options->session : options->materialized, name))
		bind_fail(b, statement->name_span,
			  materialized ? "DROP VIEW removes it."
				       : "DROP MATERIALIZED VIEW removes it.",
			  "view %s is %smaterialized", shown, materialized ? "not " : "");
	else if (statement->if_exists)
		return;
	else if (view_named(builtin_views(), name))
		bind_fail(b, statement->name_span, NULL, "%s is a built-in view", shown);
	else
		bind_fail(b, statement->name_span, "SHOW VIEWS lists them.", "there is no view %s",
			  shown);
}

static void bind_by_kind(struct binder *b, const struct statement *statement,
			 struct bound_statement *bound)
{
	struct capture *capture = NULL;
	const struct relation *result;

	switch (statement->kind) {
	case STATEMENT_SELECT:
		result = bind_select(b, statement->select, &capture);
		bound->query = query_of(b, result, capture);
		bound->columns = view_columns_of(b, result);
		break;
	case STATEMENT_SHOW_TABLES:
		list_tables(b, statement->name, &bound->listing);
		break;
	case STATEMENT_SHOW_VIEWS:
		list_views(b, &bound->listing);
		break;
	case STATEMENT_SHOW_FUNCTIONS:
		list_functions(b, statement->name, &bound->listing);
		break;
	case STATEMENT_SHOW_PROBES:
		list_probes(b, statement->name, &bound->listing);
		break;
	case STATEMENT_DESCRIBE_TYPE:
		list_members(b, statement->name, &bound->listing);
		break;
	case STATEMENT_DESCRIBE:
		b->scoping = false;
		b->columns_only = true;
		list_columns(b, bind_table(b, statement->table), &bound->listing);
		break;
	case STATEMENT_CREATE_VIEW:
		create_view(b, statement, bound);
		break;
	case STATEMENT_DROP_VIEW:
		drop_view(b, statement, bound);
		break;
	case STATEMENT_SET:
		bound->set = bind_set(b, statement);
		break;
	}
	bound->uses_target = b->uses_target;
	bound->parameters = bind_used_parameters(b);
}

bool bind_statement(struct arena *arena, const struct statement *statement,
		    const struct bind_options *options, struct bound_statement *bound,
		    struct diag *diag)
{
	struct binder *b = NEW(arena, struct binder);
	struct surroundings *around = NEW(arena, struct surroundings);

	around->source = statement->source;
	around->fixed = statement->fixed;
	b->arena = arena;
	b->diag = diag;
	b->options = options;
	b->catalog = options->catalog;
	b->around = around;
	b->scoping = options->scoped || options->in_cgroup;
	b->session_views_used = NEW_ARRAY(arena, bool, options->session.count);
	*bound = (struct bound_statement){ 0 };
	if (setjmp(b->failed)) {
		diag_locate(diag, statement->span);
		return false;
	}
	bind_by_kind(b, statement, bound);
	return true;
}
