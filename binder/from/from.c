/* binder/from/from.c - FROM, table by table: which joins go by time, and which are ordinary. */
#include "binder/finished/finished.h"

void refuse_cross_join(struct binder *b, struct span span)
{
	bind_fail(b, span,
		  "Pair them with JOIN ... ON, or group one of them in a subquery and join that.",
		  "this would be a cross join of two event streams");
}

/* --only and -p narrow each branch, but must not hide the later events of a pair. */
static struct relation *next_table(struct binder *b, const struct selection *s,
				   const struct syntax_join *join, bool scoping)
{
	size_t scans = b->scan_count, joins = b->join_count;
	struct relation *table;

	b->scoping = scoping && !s->has_stream;
	b->optional = join->left && s->has_stream;
	table = bind_table(b, join->table);
	b->optional = false;
	if (!scoping || !s->has_stream || relation_is_events(table) || !table->tree->scans)
		return table;
	b->scan_count = scans;
	b->join_count = joins;
	b->scoping = true;
	return bind_table(b, join->table);
}

static struct bound_node *join_by_time(struct binder *b, struct selection *s,
				       const struct syntax_join *join, struct relation *table)
{
	struct relation *first = s->tables.items[0];

	if (!join->on && !join->using.count)
		refuse_cross_join(b, join->span);
	if (s->has_finished_join)
		bind_fail(b, join->span, "Join the event streams first, and finished tables after.",
			  "two event streams cannot be joined after a finished table");
	if (table->members)
		bind_fail(b, table->span, "Make it a subquery, with a SELECT.",
			  "an event stream cannot be joined to joins in brackets");
	if (!s->by_time) {
		relation_need_events(b, first);
		compute_before_join(b, first, false);
	}
	relation_need_events(b, table);
	s->by_time = bind_stream_join(b, s, join, s->by_time ? s->by_time : first->tree, table);
	s->tables_by_time = s->tables.count;
	s->end = table->end;
	return s->by_time;
}

static struct bound_node *bind_joins(struct binder *b, struct selection *s,
				     const struct syntax_table *from, struct syntax_joins joins)
{
	bool scoping = b->scoping;
	struct relation *first = from ? bind_table(b, from) : bind_no_table(b, NO_SPAN);
	struct bound_node *rows = first->tree;

	if (first->members)
		*s = *first->members;
	else
		selection_start(b, s, first);
	LIST_EACH(join, joins) {
		struct relation *table;

		if (join->right)
			bind_fail(b, join->span, "LEFT JOIN keeps the rows of the earlier table.",
				  "there is no RIGHT or FULL JOIN");
		if (join->natural)
			bind_fail(b, join->span, "Name the columns with USING.",
				  "there is no NATURAL JOIN");
		table = next_table(b, s, join, scoping);
		if (join->asof || (s->has_stream && relation_is_events(table)))
			rows = join_by_time(b, s, join, table);
		else
			rows = bind_finished_join(b, s, join, rows, table);
	}
	return rows;
}

void selection_start(struct binder *b, struct selection *s, struct relation *first)
{
	*s = (struct selection){ .grouping = bound_node_new(b, first->span, NODE_AGGREGATE, NULL),
				 .has_unpaired = first->has_unpaired,
				 .has_stream = relation_is_events(first),
				 .finished = !relation_is_events(first),
				 .end = first->end };
	LIST_PUSH(b->arena, s->tables, first);
}

struct bound_node *bind_from(struct binder *b, struct selection *s,
			     const struct syntax_select *select)
{
	struct bound_node *rows = bind_joins(b, s, select->from, select->joins);

	s->grouping->node.span = bind_place(b, select->span);
	return rows;
}

struct relation *bind_bracketed(struct binder *b, const struct syntax_table *node)
{
	struct relation *table = NEW(b->arena, struct relation);
	struct selection *members = NEW(b->arena, struct selection);

	if (node->alias)
		bind_fail(b, node->span, "Make it a subquery, with a SELECT.",
			  "joins in brackets cannot have an alias");
	if (++b->select_depth > MOST_SELECT_DEPTH)
		bind_fail(b, node->span, NULL, "joins and subqueries are nested more than %d deep",
			  MOST_SELECT_DEPTH);
	b->optional = false;
	table->tree = bind_joins(b, members, node->first, node->joins);
	b->select_depth--;
	table->members = members;
	table->finished = members->finished;
	table->has_unpaired = members->has_unpaired;
	table->end = members->end;
	table->task = members->tables.items[0]->task;
	return table;
}
