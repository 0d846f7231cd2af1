#include "tests/sql/outcome.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/escape.h"
#include "planner/functions.h"
#include "source/machine/source.h"

struct printer {
	struct arena arena;
	struct buffer *out;
	LIST(struct view) views[2]; /* of the session, and materialized */
};

/* What to call each column of a row. */
struct labels {
	const char **items;
	size_t count, capacity;
};

static const char *const type_names[] = {
	"null", "s64", "u64", "real", "text", "stack", "histogram"
};

struct catalog *open_test_schema(void)
{
	const char *source = getenv("HISTQL_SOURCE");
	struct diag diag = { 0 };
	struct catalog *catalog;
	char path[4096];

	(void)snprintf(path, sizeof(path), "%s/tests/schema/6.12", source ? source : ".");
	catalog = source_open_schema(path, &diag);
	if (!catalog) {
		printf("Bail out! %s\n", diag.message);
		exit(1);
	}
	return catalog;
}

static const char *constant_text(struct arena *arena, const struct value *value)
{
	struct buffer text = { .arena = arena };

	if (value->type == TYPE_SIGNED)
		return arena_printf(arena, "%" PRId64, value->integer);
	if (value->type == TYPE_UNSIGNED)
		return arena_printf(arena, "%" PRIu64 "u", value->bits);
	if (value->type == TYPE_REAL)
		return arena_printf(arena, "%gr", value->real);
	if (value->type == TYPE_NULL)
		return "NULL";
	escape_terminal(&text, value->text);
	return arena_printf(arena, "'%s'", buffer_text(&text));
}

static const char *spelling_of(enum op op)
{
	const char *infix = op_function(op)->infix;

	if (op == OP_NEGATE)
		return "-";
	if (op == OP_NOT_EQUAL)
		return "!=";
	if (op == OP_IS_NULL)
		return "null?";
	return infix && ispunct((unsigned char)*infix) ? infix : op_name(op);
}

static void add_expr(struct buffer *out, const struct expr *expr, struct labels row)
{
	if (expr->op == OP_CONSTANT) {
		buffer_puts(out, constant_text(out->arena, &expr->constant));
	} else if (expr->op == OP_COLUMN) {
		if (expr->column >= row.count)
			abort();
		buffer_puts(out, row.items[expr->column]);
	} else {
		buffer_printf(out, "(%s", spelling_of(expr->op));
		if (expr->op == OP_CAST)
			buffer_printf(out, ":%s:%u", type_names[expr->type], expr->size);
		LIST_EACH(arg, expr->args) {
			buffer_putc(out, ' ');
			add_expr(out, *arg, row);
		}
		buffer_putc(out, ')');
	}
}

/* Nothing for NULL. */
static const char *clause(struct printer *p, const char *word, const struct expr *expr,
			  struct labels row)
{
	struct buffer text = { .arena = &p->arena };

	if (expr) {
		buffer_puts(&text, word);
		add_expr(&text, expr, row);
	}
	return buffer_text(&text);
}

static struct labels labels_of(struct printer *p, struct exprs exprs, struct labels row)
{
	struct labels labels = { 0 };

	LIST_EACH(expr, exprs)
		LIST_PUSH(&p->arena, labels, clause(p, "", *expr, row));
	return labels;
}

static const char *joined(struct printer *p, struct labels labels)
{
	struct buffer text = { .arena = &p->arena };

	LIST_EACH(label, labels)
		buffer_printf(&text, "%s%s", text.length ? ", " : "", *label);
	return buffer_text(&text);
}

static struct labels print_scan(struct printer *p, const struct scan *scan)
{
	static const char *const suffixes[] = {
		[READ_FIELD] = "",
		[READ_STORED] = ":stored",
		[READ_ELEMENT] = ":element",
		[READ_ARRAY] = ":array",
		[READ_KERNEL_TEXT] = ":str",
		[READ_USER_TEXT] = ":user_str",
		[READ_TIME] = "@ts",
		[READ_CPU] = "@cpu",
		[READ_COMM] = "@comm",
		[READ_STACK] = "@stack",
		[READ_USER_STACK] = "@ustack",
		[READ_USER_SYMBOL] = ":sym",
		[READ_TASK] = "@task",
	};
	const char *alias = scan->alias && strlen(scan->alias) < 4 ? scan->alias : "";
	struct labels row = { 0 };

	LIST_EACH(column, scan->columns)
		LIST_PUSH(&p->arena, row,
			  arena_printf(&p->arena, "%s%s%s%s%.0zu", alias, *alias ? "." : "",
				       column->field ? column->field->name : "",
				       suffixes[column->reading], column->index));
	buffer_printf(p->out, "scan %s [%s]\n", scan->event->name, joined(p, row));
	return row;
}

static struct labels print_node(struct printer *p, const struct node *node);

static struct labels print_side(struct printer *p, const char *role, const struct side *side)
{
	struct labels row = print_node(p, side->input);

	buffer_printf(p->out, "%s by [%s]%s\n", role, joined(p, labels_of(p, side->keys, row)),
		      clause(p, " if ", side->condition, row));
	return row;
}

static struct labels print_pair(struct printer *p, const struct pair *pair)
{
	struct labels row = print_side(p, "start", &pair->start);
	struct labels end = print_side(p, "end", &pair->end);

	if (pair->unless.input)
		(void)print_side(p,
				 arena_printf(&p->arena, "discard [%s]",
					      joined(p, labels_of(p, pair->unless_keys, row))),
				 &pair->unless);
	buffer_printf(p->out, "%s%s%s\n", pair->is_asof ? "look up" : "pair",
		      pair->keeps_unpaired ? " left" : "", pair->replacing_loses ? " calls" : "");
	LIST_EACH(label, end)
		LIST_PUSH(&p->arena, row, *label);
	LIST_PUSH(&p->arena, row, "replaced");
	return row;
}

static struct labels print_span_join(struct printer *p, const struct node *node, struct labels row)
{
	const struct span_join *join = &node->span_join;
	struct labels rows[] = { row, print_node(p, node->second) };

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		buffer_printf(p->out, "side by [%s]%s%s slack %" PRId64 "%s\n",
			      joined(p, labels_of(p, join->keys[i], rows[i])),
			      clause(p, " from ", join->sides[i].from, rows[i]),
			      clause(p, " to ", join->sides[i].to, rows[i]), join->sides[i].slack,
			      join->sides[i].starts_earlier ? " watched" : "");
	LIST_EACH(label, rows[1])
		LIST_PUSH(&p->arena, row, *label);
	buffer_printf(p->out, "%s%s%s%s\n", join->is_asof ? "asof" : "span",
		      join->keeps_empty ? " left" : "", join->is_prompt ? " prompt" : "",
		      clause(p, " if ", join->condition, row));
	return row;
}

static const char *const set_operations[] = {
	[NODE_UNION] = "union all",
	[NODE_INTERSECT] = "intersect",
	[NODE_EXCEPT] = "except",
};

static struct labels print_join(struct printer *p, const struct node *node, struct labels row)
{
	static const char *const types[] = {
		[JOIN_INNER] = "inner",
		[JOIN_LEFT] = "left",
		[JOIN_FIRST] = "first",
		[JOIN_IN] = "in",
	};
	const struct join *join = &node->join;
	struct labels second = print_node(p, node->second);

	buffer_printf(p->out, "join %s [%s] to [%s]", types[join->type],
		      joined(p, labels_of(p, join->keys[0], row)),
		      joined(p, labels_of(p, join->keys[1], second)));
	if (join->type == JOIN_FIRST || join->type == JOIN_IN)
		LIST_PUSH(&p->arena, row, "answer");
	else
		LIST_EACH(label, second)
			LIST_PUSH(&p->arena, row, *label);
	buffer_printf(p->out, "%s\n", clause(p, " if ", join->condition, row));
	return row;
}

static struct labels print_grouping(struct printer *p, const struct grouping *grouping,
				    struct labels input)
{
	struct labels row = labels_of(p, grouping->keys, input);

	LIST_EACH(each, grouping->aggregates)
		LIST_PUSH(&p->arena, row,
			  arena_printf(&p->arena, "%s%s%.0" PRIu64 "{%s%s%s%s}",
				       aggregator_name(each->aggregator),
				       each->fraction
					       ? arena_printf(&p->arena, "%g", each->fraction)
					       : "",
				       each->width, each->distinct ? "distinct " : "",
				       clause(p, "", each->argument, input),
				       clause(p, " by ", each->by, input),
				       clause(p, " if ", each->filter, input)));
	buffer_printf(p->out, "group %zu of [%s]\n", grouping->keys.count, joined(p, row));
	return row;
}

static struct labels print_calls(struct printer *p, const struct node *node, struct labels row)
{
	const struct call_spec *spec = node->calls.spec;
	struct labels exits = node->second ? print_node(p, node->second) : (struct labels){ 0 };

	row.count = spec->sides[CALL_ENTRIES].passed;
	for (size_t i = 0; i < exits.count && i < spec->sides[CALL_EXITS].passed; i++)
		LIST_PUSH(&p->arena, row, exits.items[i]);
	for (enum call_column column = 0; column < CALL_COLUMNS; column++)
		LIST_PUSH(&p->arena, row, call_column_name(column));
	buffer_printf(p->out, "%s\n", spec->shown);
	return row;
}

/* Inputs first, so that the lines are in the order in which rows flow. */
static struct labels print_node(struct printer *p, const struct node *node)
{
	struct labels row = node->input ? print_node(p, node->input) : (struct labels){ 0 };

	switch (node->kind) {
	case NODE_SCAN:
		row = print_scan(p, &node->scan);
		break;
	case NODE_STORED:
		while (row.count < node->width)
			LIST_PUSH(&p->arena, row, arena_printf(&p->arena, "#%zu", row.count));
		buffer_printf(p->out, "stored %s\n", node->view);
		break;
	case NODE_FILTER:
		buffer_printf(p->out, "%s\n", clause(p, "filter ", node->condition, row));
		break;
	case NODE_PROJECT:
		row = labels_of(p, node->projections, row);
		buffer_printf(p->out, "project [%s]\n", joined(p, row));
		break;
	case NODE_PAIR:
		row = print_pair(p, &node->pair);
		break;
	case NODE_SPAN_JOIN:
		row = print_span_join(p, node, row);
		break;
	case NODE_WINDOW:
		buffer_printf(p->out, "window of %zu over [%s]", node->window.calls.count,
			      joined(p, labels_of(p, node->window.partition, row)));
		LIST_EACH(key, node->window.order)
			buffer_printf(p->out, " %s%s", clause(p, "", key->expr, row),
				      key->descending ? " desc" : "");
		buffer_putc(p->out, '\n');
		for (size_t i = 0; i < node->window.calls.count; i++)
			LIST_PUSH(&p->arena, row, "window");
		break;
	case NODE_VALUES:
		while (row.count < node->width)
			LIST_PUSH(&p->arena, row, arena_printf(&p->arena, "v%zu", row.count));
		buffer_printf(p->out, "values %zu of [%s]\n", node->values.rows, joined(p, row));
		break;
	case NODE_JOIN:
		row = print_join(p, node, row);
		break;
	case NODE_UNION:
	case NODE_INTERSECT:
	case NODE_EXCEPT:
		if (print_node(p, node->second).count != row.count)
			abort();
		buffer_printf(p->out, "%s\n", set_operations[node->kind]);
		break;
	case NODE_CALLS:
		row = print_calls(p, node, row);
		break;
	case NODE_LAG:
		buffer_printf(p->out, "%s over [%s]\n", clause(p, "lag ", node->lag.value, row),
			      joined(p, labels_of(p, node->lag.partition, row)));
		LIST_PUSH(&p->arena, row, "lag");
		break;
	case NODE_AGGREGATE:
		row = print_grouping(p, &node->grouping, row);
		break;
	case NODE_DISTINCT:
		buffer_puts(p->out, "distinct\n");
		break;
	case NODE_SORT:
		LIST_EACH(key, node->order)
			buffer_printf(p->out, "sort %s%s%s\n", clause(p, "", key->expr, row),
				      key->descending ? " desc" : "",
				      key->nulls_high ? " nulls high" : "");
		break;
	case NODE_LIMIT:
		buffer_printf(p->out, "limit %" PRIu64 "%s%.0" PRIu64 "\n", node->limit,
			      node->offset ? " offset " : "", node->offset);
		break;
	}
	if (row.count != node->width)
		abort();
	return row;
}

static void print_query(struct printer *p, const struct query *query)
{
	(void)print_node(p, query->root);
	buffer_puts(p->out, "as");
	LIST_EACH(column, query->columns) {
		bool plain = column->kind == KIND_NUMBER || column->kind == KIND_TEXT ||
			     column->kind == KIND_STACK;

		buffer_printf(p->out, " `%s`:%s%s%s%s", column->name, type_names[column->type],
			      plain ? "" : ":", plain ? "" : kind_name(column->kind),
			      column->is_key	   ? ":key"
			      : column->only_grows ? ":grows"
						   : "");
	}
	buffer_putc(p->out, '\n');
	if (!query->capture)
		return;
	buffer_puts(p->out, "capture");
	LIST_EACH(event, query->capture->events)
		buffer_printf(p->out, " %s", (*event)->name);
	LIST_EACH(functions, query->capture->functions)
		buffer_printf(p->out, " function:%s", *functions);
	buffer_putc(p->out, '\n');
	(void)print_node(p, query->capture->rows);
}

static void print_listing(struct printer *p, const struct listing *listing)
{
	LIST_EACH(row, listing->rows) {
		for (size_t i = 0; i < listing->columns.count; i++)
			buffer_printf(p->out, "%s%s", i ? " " : "",
				      constant_text(&p->arena, &(*row)[i]));
		buffer_putc(p->out, '\n');
	}
}

static void change_views(struct printer *p, const struct statement *statement, struct view view)
{
	__typeof__(p->views[0]) *views = &p->views[statement->materialized];
	size_t kept = 0;

	if (statement->kind == STATEMENT_CREATE_VIEW) {
		buffer_printf(p->out, "view %s: %s\n", view.name, view.sql);
		LIST_PUSH(&p->arena, *views, view);
		return;
	}
	LIST_EACH(each, *views)
		if (each->name != view.name)
			views->items[kept++] = *each;
	views->count = kept;
}

static bool print_script(struct printer *p, struct text text, struct bind_options options,
			 struct diag *diag)
{
	struct statements statements = { 0 };

	if (!sql_parse(&p->arena, text, &statements, diag))
		return false;
	LIST_EACH(statement, statements) {
		struct bound_statement bound;

		options.session = (struct views){ p->views[0].items, p->views[0].count };
		options.materialized = (struct views){ p->views[1].items, p->views[1].count };
		if (!bind_statement(&p->arena, statement, &options, &bound, diag))
			return false;
		if (statement->kind == STATEMENT_SELECT)
			print_query(p, bound.query);
		else if (statement->kind == STATEMENT_SET)
			parameters_set(&p->arena, &options.defaults, bound.set);
		else if (bound.view.name)
			change_views(p, statement, bound.view);
		print_listing(p, &bound.listing);
	}
	return true;
}

static void print_error(struct printer *p, struct text text, const struct diag *diag)
{
	size_t length = diag->span.end - diag->span.start;

	if (!diag->failure || diag->span.start > diag->span.end || diag->span.end > text.length)
		abort();
	buffer_printf(p->out, "error %d at [", diag->failure);
	escape_terminal(p->out,
			(struct text){ text.bytes + diag->span.start, length < 60 ? length : 60 });
	buffer_printf(p->out, "]: %s\n", diag->message);
	if (diag->hint[0])
		buffer_printf(p->out, "hint: %s\n", diag->hint);
}

/* The arena has nowhere to jump to, so running out of memory crashes the test. */
bool describe_script(struct text raw, struct bind_options options, struct buffer *out)
{
	struct printer printer = { .out = out };
	struct diag diag = { 0 };
	struct text text = { "", 0 };
	bool bound = sql_normalise(&printer.arena, raw, &text, &diag) &&
		     print_script(&printer, text, options, &diag);

	if (!bound)
		print_error(&printer, text, &diag);
	arena_free(&printer.arena);
	return bound;
}
