/* binder/from/probes.c - functions as tables. */
#include <string.h>
#include <strings.h>

#include "binder/forms/pointers.h"
#include "binder/from/call_tables.h"
#include "binder/from/profile.h"
#include "binder/from/realtime.h"

static const struct probe_table {
	const char *name;
	enum event_class class;
	size_t least_args, most_args;
	const char *usage;
} probe_tables[] = {
	{ "calls", EVENT_KPROBE, 1, 2, "calls('function') or calls('file', 'function')" },
	{ "functions", EVENT_TRACER, 1, 1, "functions('glob')" },
	{ "graph", EVENT_TRACER, 1, 2, "graph('root') or graph('root', 'glob')" },
	{ "kprobe", EVENT_KPROBE, 1, 1, "kprobe('function')" },
	{ "kretprobe", EVENT_KRETPROBE, 1, 1, "kretprobe('function')" },
	{ "uprobe", EVENT_UPROBE, 2, 2, "uprobe('file', 'function')" },
	{ "uretprobe", EVENT_URETPROBE, 2, 2, "uretprobe('file', 'function')" },
	{ "usdt", EVENT_UPROBE, 2, 2, "usdt('file', 'provider:name')" },
};

const char *probe_table_name(size_t index)
{
	if (index == ARRAY_SIZE(probe_tables))
		return "profile";
	if (index == ARRAY_SIZE(probe_tables) + 1)
		return "timerlat";
	return index < ARRAY_SIZE(probe_tables) ? probe_tables[index].name : NULL;
}

static const struct bound_expr *task_of(struct binder *b, struct bound_node *scan)
{
	return scan_field(b, scan, event_field(scan->node.scan.event, "common_pid"));
}

static void add_function(struct binder *b, struct relation *table, struct bound_node *scan)
{
	const struct probe *probe = table->probe;
	struct bound_expr *name = NULL;

	if (probe->site)
		name = bound_new(b, table->span, OP_PICK, TYPE_TEXT,
				 scan_field(b, scan, probe->site), NULL);
	LIST_EACH(site, probe->event->sites) {
		struct bound_expr *function = bound_literal(
			b, table->span,
			(struct value){ .type = TYPE_TEXT, .text = text_of(site->function) });

		if (probe->site)
			bound_append(b, name, function);
		else
			name = function;
	}
	/* In a LEFT JOIN's unpaired rows, even a constant is NULL. */
	if (name && !probe->site && b->optional)
		name = bound_only_if(b, table->span,
				     bound_new(b, table->span, OP_NOT, TYPE_SIGNED,
					       bound_new(b, table->span, OP_IS_NULL, TYPE_SIGNED,
							 task_of(b, scan), NULL),
					       NULL),
				     name);
	relation_add(b, table,
		     (struct table_column){
			     .name = "func", .value = name, .declared = "text", .in_star = true });
}

static void add_columns(struct binder *b, struct relation *table, const struct probe *probe,
			struct bound_node *scan, bool pairs)
{
	LIST_EACH(each, probe->columns) {
		const struct probe_column *column = *each;

		/* An argument that has the name of one of our columns is still argN. */
		if (column->is_weak || columns_find(b, &table->columns, column->name) ||
		    (pairs && (!strcasecmp(column->name, "duration") ||
			       !strcasecmp(column->name, "retval"))))
			continue;
		relation_add(
			b, table,
			(struct table_column){ .name = column->name,
					       .value = bound_probed(b, table->span, scan, column),
					       .declared = column->declared,
					       .in_star = column->in_star,
					       .is_split = column->is_split });
	}
}

/* After all the others, which win. */
static void add_weak_columns(struct binder *b, struct relation *table, const struct probe *probe,
			     struct bound_node *scan)
{
	LIST_EACH(each, probe->columns) {
		const struct probe_column *column = *each;

		if (column->is_weak && !columns_find(b, &table->columns, column->name))
			relation_add(b, table,
				     (struct table_column){
					     .name = column->name,
					     .value = bound_probed(b, table->span, scan, column),
					     .declared = column->declared,
					     .is_weak = true });
	}
}

static const struct probe *find(struct binder *b, struct span span,
				const struct probe_request *request)
{
	const struct probe *probe = catalog_find_probe(b->catalog, request, b->diag);

	if (!probe)
		bind_give_up(b, span);
	return probe;
}

static struct side call_side(struct binder *b, const struct probe *probe, struct bound_node *scan)
{
	struct side side = { .input = &scan->node };

	LIST_PUSH(b->arena, side.keys, &task_of(b, scan)->expr);
	if (probe->site)
		LIST_PUSH(b->arena, side.keys, &scan_field(b, scan, probe->site)->expr);
	return side;
}

/* Pairs the entries that `table` is with their returns. Returns the time of the return. */
static const struct bound_expr *add_returns(struct binder *b, struct relation *table,
					    struct probe_request request)
{
	const struct scan_column time = { .reading = READ_TIME, .type = TYPE_UNSIGNED };
	struct bound_node *entries = table->tree, *returns;
	const struct probe *probe;
	const struct bound_expr *end;

	request.class = request.file ? EVENT_URETPROBE : EVENT_KRETPROBE;
	probe = find(b, table->span, &request);
	returns = scan_new(b, table->span, probe->event);
	table->event = NULL;
	table->tree = bound_node_new(b, table->span, NODE_PAIR, NULL);
	table->tree->scans = entries->scans | returns->scans;
	table->tree->node.pair = (struct pair){
		.start = call_side(b, table->probe, entries),
		.end = call_side(b, probe, returns),
		.replacing_loses = true,
		.replaced_cause = LOSS_NESTED_CALL,
	};
	let_calls_nest(b, &table->tree->node.pair, table->probe);
	(void)bound_node_column(b, table->tree, TYPE_SIGNED, NULL);
	add_columns(b, table, probe, returns, false);
	end = scan_read(b, returns, time);
	relation_add(b, table,
		     (struct table_column){
			     .name = "duration",
			     .value = bound_arithmetic(b, table->span, OP_SUBTRACT, end,
						       scan_read(b, entries, time)),
			     .declared = "s64",
			     .in_star = true,
		     });
	/* At the entry, the return probe may have put itself in the caller's place. */
	add_weak_columns(b, table, probe, returns);
	return end;
}

static struct probe_request request_of(struct binder *b, const struct syntax_table *node,
				       const struct probe_table *kind)
{
	struct probe_request request = { .class = kind->class,
					 .is_static = !strcmp(kind->name, "usdt") };
	const char *hint = arena_printf(b->arena, "Write %s.", kind->usage);

	if (node->args.count < kind->least_args || node->args.count > kind->most_args)
		bind_fail(b, node->span, hint, "wrong number of arguments for %s()", kind->name);
	LIST_EACH(arg, node->args) {
		struct sql_parameter given = { .value = (*arg)->literal };

		if (((*arg)->kind != SYNTAX_LITERAL && !bind_parameter(b, *arg, &given)) ||
		    given.value.type != TYPE_TEXT)
			bind_fail(b, (*arg)->span, hint, "%s() takes names in quotes", kind->name);
		request.file = request.functions;
		request.functions = given.value.text.bytes;
	}
	if (request.file && request.class == EVENT_KPROBE)
		request.class = EVENT_UPROBE;
	return request;
}

struct relation *bind_probe(struct binder *b, const struct syntax_table *node)
{
	struct relation *table = NEW(b->arena, struct relation);
	const struct probe_table *kind = probe_tables;
	const struct bound_expr *end = NULL;
	struct probe_request request;
	struct bound_node *scan;
	bool pairs;

	if (!strcasecmp(node->name, "profile"))
		return bind_profile(b, node);
	if (!strcasecmp(node->name, "timerlat"))
		return bind_timerlat(b, node);
	while (strcasecmp(kind->name, node->name) != 0)
		if (++kind == probe_tables + ARRAY_SIZE(probe_tables))
			bind_fail(b, node->span,
				  "There are calls, functions, graph, kprobe, kretprobe, profile, "
				  "timerlat, uprobe, uretprobe and usdt.",
				  "unknown table function %s", bind_shown(b, node->name));
	pairs = kind->least_args < kind->most_args;
	request = request_of(b, node, kind);
	if (kind->class == EVENT_TRACER)
		return bind_call_table(b, node->span, pairs ? ROWS_OF_TREES : ROWS_OF_ENTRIES,
				       request.file ? request.file : request.functions,
				       request.file ? request.functions : NULL);
	if (pairs && !request.file && calls_need_tracer(b, request.functions))
		return bind_call_table(b, node->span, ROWS_OF_CALLS, request.functions, NULL);
	table->alias = kind->name;
	table->span = node->span;
	table->probe = find(b, node->span, &request);
	table->event = table->probe->event;
	table->tree = scan = scan_new(b, node->span, table->event);
	add_function(b, table, scan);
	add_columns(b, table, table->probe, scan, pairs);
	if (pairs)
		end = add_returns(b, table, request);
	relation_add_common(b, table, scan);
	add_weak_columns(b, table, table->probe, scan);
	if (!request.file)
		relation_add_stack_used(b, table, scan);
	table->end = end ? end : table->end;
	return table;
}
