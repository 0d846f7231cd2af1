/* binder/finished/join.c - a join with a finished table on either side: an ordinary one. */
#include "binder/finished/finished.h"
#include "binder/from/tasks.h"

struct bound_node *bound_node_binary(struct binder *b, struct span span, enum operator_kind kind,
				     struct bound_node *first, struct bound_node *second)
{
	struct bound_node *tree = bound_node_new(b, span, kind, first);

	if (++b->join_count > MOST_JOINS)
		bind_fail(b, span, "Each use of a WITH name or a view counts in full.",
			  "this statement has more than %d joins, subqueries and set operations",
			  MOST_JOINS);
	tree->node.second = &second->node;
	tree->scans |= second->scans;
	return tree;
}

static struct bound_node *in_scope(struct binder *b, struct bound_node *rows,
				   struct relation *table)
{
	const struct bound_expr *test;

	if (!table->task)
		return rows;
	test = bound_in_scope(b, table->span, table->task);
	table->task = NULL;
	return bound_node_filter(b, rows, (struct bound_exprs){ &test, 1, 1 });
}

void relation_keep_to_scope(struct binder *b, struct relation *table)
{
	table->tree = in_scope(b, table->tree, table);
}

/* A column that is worked out after a LEFT JOIN might not be NULL in a row with no match. */
static void compute_first(struct binder *b, struct bound_node *project,
			  struct table_columns *columns)
{
	LIST_EACH(column, *columns) {
		const struct bound_expr *source = column->value;

		if (source->expr.op == OP_COLUMN)
			continue;
		LIST_PUSH(b->arena, project->node.projections, &source->expr);
		column->value = bound_node_column(b, project, source->expr.type, source);
	}
}

static void make_optional(struct binder *b, struct relation *table)
{
	struct bound_node *project = bound_node_new(b, table->span, NODE_PROJECT, table->tree);

	project->keeps_input = true;
	compute_first(b, project, &table->columns);
	if (table->members) {
		LIST_EACH(member, table->members->tables)
			compute_first(b, project, &(*member)->columns);
		compute_first(b, project, &table->members->using);
	}
	table->tree = project;
}

/* `table` is not yet among those of `s`. */
static struct bound_exprs bind_using(struct binder *b, struct selection *s, struct syntaxes names,
				     struct relation *table)
{
	struct bound_exprs terms = { 0 };

	LIST_EACH(each, names) {
		const struct syntax *name = *each;
		const struct bound_expr *earlier = bind_name(b, s, name);

		if (table->members)
			bind_fail(b, name->span, "Use ON.",
				  "USING cannot follow joins in brackets");
		LIST_PUSH(b->arena, terms,
			  bound_compare(b, name->span, OP_EQUAL, earlier,
					bind_column_of(b, table, name)));
		share_using_column(b, s, table, name->name, earlier);
	}
	return terms;
}

static void add_tables(struct binder *b, struct selection *s, struct relation *table)
{
	if (!table->members) {
		LIST_PUSH(b->arena, s->tables, table);
		return;
	}
	LIST_EACH(member, table->members->tables)
		LIST_PUSH(b->arena, s->tables, *member);
	LIST_EACH(column, table->members->using)
		LIST_PUSH(b->arena, s->using, *column);
}

/* A stream that is joined to a constant table stays one. */
static void follow_timing(struct selection *s, const struct syntax_join *join,
			  const struct bound_node *rows, const struct relation *table)
{
	bool is_events = relation_is_events(table);

	if (is_events && !rows->scans && !join->left) {
		s->finished = false;
		s->end = table->end;
	} else if (table->tree->scans) {
		s->finished = true;
		s->end = NULL;
	}
	s->has_stream |= is_events || (table->members && table->members->has_stream);
	s->has_unpaired |= table->has_unpaired;
	s->has_finished_join = true;
}

struct bound_node *bind_finished_join(struct binder *b, struct selection *s,
				      const struct syntax_join *join, struct bound_node *rows,
				      struct relation *table)
{
	struct bound_exprs terms;
	struct bound_node *tree;

	if (join->unless)
		bind_fail(b, join->unless->span, NULL,
			  "UNLESS goes with a join of two event streams, and here a table is "
			  "finished");
	rows = in_scope(b, rows, s->tables.items[0]);
	relation_keep_to_scope(b, table);
	if (join->left)
		make_optional(b, table);
	terms = bind_using(b, s, join->using, table);
	add_tables(b, s, table);
	if (join->on) {
		const struct bound_expr *on = bind_expr(b, s, join->on);

		bound_need_condition(b, on);
		bound_need_row(b, on, "ON");
		bound_split(b, on, &terms);
	}
	follow_timing(s, join, rows, table);
	/* A stream is always the first input. */
	tree = relation_is_events(table) && !join->left
		       ? bound_node_binary(b, join->span, NODE_JOIN, table->tree, rows)
		       : bound_node_binary(b, join->span, NODE_JOIN, rows, table->tree);
	tree->node.join.type = join->left ? JOIN_LEFT : JOIN_INNER;
	tree->node.join.condition = bound_expr(bound_all(b, terms));
	return tree;
}
