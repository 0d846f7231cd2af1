/* codegen/emit/explain.c - a plan in words. */
#include <inttypes.h>
#include <string.h>

#include "base/escape.h"
#include "codegen/calls.h"
#include "codegen/compile.h"
#include "codegen/cost/cost.h"
#include "codegen/emit/script.h"
#include "planner/functions.h"
#include "planner/tree.h"

enum {
	LONGEST_TEXT = 200
};

struct explainer {
	struct arena *arena;
	const struct plan *plan;
	LIST(const char *) lines; /* of the operators */
};

static void write_constant(struct buffer *out, const struct value *value)
{
	if (value->type == TYPE_SIGNED) {
		buffer_printf(out, "%" PRId64, value->integer);
	} else if (value->type == TYPE_UNSIGNED) {
		buffer_printf(out, "%" PRIu64, value->bits);
	} else if (value->type == TYPE_REAL) {
		buffer_printf(out, "%g", value->real);
	} else if (value->type == TYPE_TEXT) {
		buffer_putc(out, '\'');
		escape_terminal(out, value->text);
		buffer_putc(out, '\'');
	} else {
		buffer_puts(out, "NULL");
	}
}

static void write_expr(struct buffer *out, const struct expr *expr, const char *const *names,
		       bool nested)
{
	const struct function *function = op_function(expr->op);
	const char *infix = function->infix;
	const char *prefix = function->prefix ? function->prefix : function->name;
	size_t count = expr->op == OP_PICK ? 1 : expr->args.count;

	if (expr->op == OP_CONSTANT) {
		write_constant(out, &expr->constant);
		return;
	}
	if (expr->op == OP_COLUMN) {
		buffer_puts(out, names[expr->column]);
		return;
	}
	buffer_printf(out, "%s%s", infix ? "" : prefix, !infix || nested ? "(" : "");
	for (size_t i = 0; i < count && out->length < LONGEST_TEXT; i++) {
		if (i)
			buffer_printf(out, infix ? " %s " : "%s ", infix ? infix : ",");
		write_expr(out, expr->args.items[i], names,
			   infix && (expr->op != OP_AND || expr->args.items[i]->op == OP_OR));
	}
	buffer_puts(out, !infix || nested ? ")" : "");
}

static const char *text_for(struct arena *arena, const struct expr *expr, const char *const *names,
			    bool nested)
{
	struct buffer text = { .arena = arena };

	write_expr(&text, expr, names, nested);
	if (text.length >= LONGEST_TEXT) {
		text.length = LONGEST_TEXT;
		buffer_puts(&text, "...");
	}
	return buffer_text(&text);
}

static void add_task_attribute(const struct scan *scan, const struct scan_column *column,
			       struct buffer *name)
{
	const struct scan_column *id = column->task && column->task->op == OP_COLUMN
					       ? &scan->columns.items[column->task->column]
					       : NULL;

	buffer_puts(name, task_attribute_name(column->index));
	if (!column->task)
		return;
	buffer_putc(name, '(');
	if (id && id->reading == READ_TASK)
		add_task_attribute(scan, id, name);
	else
		buffer_puts(name, id && id->field ? id->field->name : "...");
	buffer_putc(name, ')');
}

static const char *column_name(struct arena *arena, const struct scan *scan,
			       const struct scan_column *column)
{
	static const char *const commons[] = {
		[READ_TIME] = "ts",	[READ_CPU] = "cpu",	      [READ_COMM] = "comm",
		[READ_STACK] = "stack", [READ_USER_STACK] = "ustack",
	};
	struct buffer name = { .arena = arena };

	if (scan->alias && strcmp(scan->alias, scan->event->name) != 0) {
		escape_terminal(&name, text_of(scan->alias));
		buffer_putc(&name, '.');
	}
	if (column->reading == READ_TASK)
		add_task_attribute(scan, column, &name);
	else if (column->field &&
		 (column->reading == READ_USER_STACK || column->reading == READ_USER_SYMBOL))
		buffer_printf(&name, "%s(%s)", column->type == TYPE_STACK ? "ustack" : "sym",
			      column->field->name);
	else
		buffer_puts(&name, column->field ? column->field->name : commons[column->reading]);
	if (column->reading == READ_ELEMENT)
		buffer_printf(&name, "[%zu]", column->index);
	return buffer_text(&name);
}

static const char *aggregate_name(struct arena *arena, const struct aggregate *aggregate,
				  const char *const *names)
{
	bool distinct = aggregate->aggregator == AGG_COUNT_DISTINCT;
	struct buffer name = { .arena = arena };

	buffer_printf(&name, "%s(%s%s", distinct ? "count" : aggregator_name(aggregate->aggregator),
		      distinct || aggregate->distinct ? "DISTINCT " : "",
		      aggregate->argument ? text_for(arena, aggregate->argument, names, false)
					  : "*");
	if (aggregate->by)
		buffer_printf(&name, ", %s", text_for(arena, aggregate->by, names, false));
	if (aggregate->aggregator == AGG_PERCENTILE || aggregate->aggregator == AGG_PERCENTILE_CONT)
		buffer_printf(&name, ", %g", 100 * aggregate->fraction);
	buffer_putc(&name, ')');
	if (aggregate->filter)
		buffer_printf(&name, " FILTER (%s)",
			      text_for(arena, aggregate->filter, names, false));
	return buffer_text(&name);
}

/* One operator: its line, the lines below it, and what its inputs' and its own columns are called.
 */
struct described {
	struct arena *arena;
	struct buffer line;
	const char **inputs[3];
	const char **names;
};

static void list(struct described *described, const char *before, size_t first, size_t end)
{
	for (size_t i = first; i < end; i++)
		buffer_printf(&described->line, "%s%s", i == first ? before : ", ",
			      described->names[i]);
}

static const char *window_call_name(struct arena *arena, const struct window_call *call,
				    const char *const *names)
{
	static const char *const methods[] = {
		[WINDOW_ROW_NUMBER] = "row_number",
		[WINDOW_RANK] = "rank",
		[WINDOW_DENSE_RANK] = "dense_rank",
		[WINDOW_LAG] = "lag",
		[WINDOW_LEAD] = "lead",
	};
	const struct aggregate *parts = &call->aggregate;

	if (call->method == WINDOW_AGGREGATE)
		return aggregate_name(arena, parts, names);
	if (!parts->argument)
		return arena_printf(arena, "%s()", methods[call->method]);
	return arena_printf(arena, "%s(%s, %" PRIu64 "%s%s)", methods[call->method],
			    text_for(arena, parts->argument, names, false), call->offset,
			    parts->by ? ", " : "",
			    parts->by ? text_for(arena, parts->by, names, false) : "");
}

static void describe_window(struct described *described, const struct node *node)
{
	const struct window *window = &node->window;
	size_t first = node->width - window->calls.count;
	const char *const *input = described->inputs[0];
	struct arena *arena = described->arena;

	for (size_t i = 0; i < window->calls.count; i++)
		described->names[first + i] =
			window_call_name(arena, &window->calls.items[i], input);
	list(described, "window ", first, node->width);
	LIST_EACH(key, window->partition)
		buffer_printf(&described->line, "%s%s",
			      key == window->partition.items ? " by " : ", ",
			      text_for(arena, *key, input, false));
	LIST_EACH(key, window->order)
		buffer_printf(&described->line, "%s%s%s",
			      key == window->order.items ? " in order of " : ", ",
			      text_for(arena, key->expr, input, false),
			      key->descending ? " DESC" : "");
}

static void name_all(struct described *described, struct exprs exprs)
{
	for (size_t i = 0; i < exprs.count; i++)
		described->names[i] =
			text_for(described->arena, exprs.items[i], described->inputs[0], false);
}

static void describe_keys(struct described *described, const char *before, struct exprs starts,
			  const struct side *side, size_t input)
{
	for (size_t i = 0; i < starts.count; i++)
		buffer_printf(
			&described->line, "%s%s = %s", i ? " AND " : before,
			text_for(described->arena, starts.items[i], described->inputs[0], true),
			text_for(described->arena, side->keys.items[i], described->inputs[input],
				 true));
	if (side->condition)
		buffer_printf(&described->line, " AND %s",
			      text_for(described->arena, side->condition, described->inputs[input],
				       true));
}

static void describe_pair(struct described *described, const struct pair *pair)
{
	size_t starts = pair->start.input->width, ends = pair->end.input->width;
	const char *how = pair->keeps_unpaired ? "pair, or keep unpaired, on " : "pair on ";

	describe_keys(described, pair->is_asof ? "look up the latest on " : how, pair->start.keys,
		      &pair->end, 1);
	if (pair->start.condition)
		buffer_printf(&described->line, " AND %s",
			      text_for(described->arena, pair->start.condition,
				       described->inputs[0], true));
	if (pair->unless.input)
		describe_keys(described, " unless ", pair->unless_keys, &pair->unless, 2);
	for (size_t i = 0; i < ends; i++)
		described->names[starts + i] = described->inputs[1][i];
	described->names[starts + ends] = "replaced";
}

static void describe_span_join(struct described *described, const struct node *node)
{
	const struct span_join *join = &node->span_join;
	const struct side second = { .keys = join->keys[1] };
	struct arena *arena = described->arena;
	struct buffer *line = &described->line;

	for (size_t i = 0; i < node->second->width; i++)
		described->names[node->input->width + i] = described->inputs[1][i];
	buffer_printf(line, "%s%s join", join->keeps_empty ? "left " : "",
		      join->is_asof ? "asof" : "span");
	describe_keys(described, " on ", join->keys[0], &second, 1);
	if (join->is_asof)
		buffer_printf(line, " at %s, by %s",
			      text_for(arena, join->sides[0].to, described->inputs[0], true),
			      text_for(arena, join->sides[1].from, described->inputs[1], true));
	if (join->condition)
		buffer_printf(line, " where %s",
			      text_for(arena, join->condition, described->names, false));
}

static void describe_join(struct described *described, const struct node *node)
{
	const struct join *join = &node->join;
	const struct side second = { .keys = join->keys[1] };
	struct arena *arena = described->arena;
	const char **added = &described->names[node->input->width];

	if (join->type == JOIN_FIRST || join->type == JOIN_IN) {
		*added = arena_printf(
			arena, "(SELECT %s)",
			text_for(arena, join->keys[1].items[0], described->inputs[1], false));
		if (join->type == JOIN_IN)
			*added = arena_printf(
				arena, "(%s IN %s)",
				text_for(arena, join->keys[0].items[0], described->inputs[0], true),
				*added);
		buffer_printf(&described->line, "subquery %s", *added);
		return;
	}
	for (size_t i = 0; i < node->second->width; i++)
		added[i] = described->inputs[1][i];
	buffer_puts(&described->line, join->type == JOIN_LEFT ? "left join" : "join");
	describe_keys(described, " on ", join->keys[0], &second, 1);
	if (join->condition)
		buffer_printf(&described->line, " where %s",
			      text_for(arena, join->condition, described->names, false));
}

static const char *nulls_phrase(const struct sort_key *key)
{
	if (!key->nulls_high)
		return "";
	return key->descending ? " NULLS FIRST" : " NULLS LAST";
}

static void describe_grouping(struct described *described, const struct node *node)
{
	size_t keys = node->grouping.keys.count;

	name_all(described, node->grouping.keys);
	for (size_t i = keys; i < node->width; i++)
		described->names[i] =
			aggregate_name(described->arena, &node->grouping.aggregates.items[i - keys],
				       described->inputs[0]);
	buffer_puts(&described->line, "aggregate");
	list(described, " ", keys, node->width);
	list(described, " by ", 0, keys);
}

static void describe_calls(struct described *described, const struct calls *calls)
{
	const char **name = described->names;

	for (size_t side = 0; side < CALL_SIDES; side++)
		for (size_t i = 0; i < calls->spec->sides[side].passed; i++)
			*name++ = described->inputs[side][i];
	for (enum call_column column = 0; column < CALL_COLUMNS; column++)
		*name++ = call_column_name(column);
	escape_terminal(&described->line, text_of(calls->spec->shown));
	if (calls->condition)
		buffer_printf(
			&described->line, " where %s",
			text_for(described->arena, calls->condition, described->inputs[0], false));
}

static void describe_scan(struct described *described, const struct scan *scan)
{
	buffer_puts(&described->line, "scan ");
	if (scan->event->system)
		buffer_printf(&described->line, "%s.", scan->event->system);
	escape_terminal(&described->line, text_of(scan->event->name));
	for (size_t i = 0; i < scan->columns.count; i++)
		described->names[i] = column_name(described->arena, scan, &scan->columns.items[i]);
	list(described, ": ", 0, scan->columns.count);
}

static void describe(struct described *described, const struct node *node)
{
	struct arena *arena = described->arena;
	struct buffer *line = &described->line;
	const char *const *input = described->inputs[0];

	switch (node->kind) {
	case NODE_SCAN:
		describe_scan(described, &node->scan);
		break;
	case NODE_STORED:
		buffer_printf(line, "read the view %s", node->view);
		break;
	case NODE_FILTER:
		buffer_printf(line, "filter %s", text_for(arena, node->condition, input, false));
		break;
	case NODE_PROJECT:
		name_all(described, node->projections);
		buffer_puts(line, "project");
		list(described, " ", 0, node->width);
		break;
	case NODE_PAIR:
		describe_pair(described, &node->pair);
		break;
	case NODE_UNION:
		buffer_puts(line, "union all");
		for (size_t i = 0; i < node->width; i++)
			if (strcmp(input[i], described->inputs[1][i]) != 0)
				described->names[i] = arena_printf(arena, "#%zu", i + 1);
		break;
	case NODE_VALUES:
		buffer_printf(line, "values: %zu row%s", node->values.rows,
			      node->values.rows == 1 ? "" : "s");
		break;
	case NODE_JOIN:
		describe_join(described, node);
		break;
	case NODE_SPAN_JOIN:
		describe_span_join(described, node);
		break;
	case NODE_CALLS:
		describe_calls(described, &node->calls);
		break;
	case NODE_INTERSECT:
		buffer_puts(line, "intersect");
		break;
	case NODE_EXCEPT:
		buffer_puts(line, "except");
		break;
	case NODE_WINDOW:
		describe_window(described, node);
		break;
	case NODE_LAG:
		described->names[node->width - 1] = arena_printf(
			arena, "lag(%s)", text_for(arena, node->lag.value, input, false));
		list(described, "", node->width - 1, node->width);
		break;
	case NODE_AGGREGATE:
		describe_grouping(described, node);
		break;
	case NODE_DISTINCT:
		buffer_puts(line, "distinct");
		break;
	case NODE_SORT:
		LIST_EACH(key, node->order)
			buffer_printf(line, "%s%s%s%s", line->length ? ", " : "sort by ",
				      text_for(arena, key->expr, input, false),
				      key->descending ? " DESC" : "", nulls_phrase(key));
		break;
	case NODE_LIMIT:
		buffer_puts(line, "limit");
		if (node->limit != ALL_ROWS)
			buffer_printf(line, " %" PRIu64, node->limit);
		if (node->offset)
			buffer_printf(line, " offset %" PRIu64, node->offset);
		break;
	}
}

/* The aggregate, if triggers count all the branches below it; or else the body. */
static const struct node *top_of(const struct plan *plan, const struct plan_branch *branch)
{
	if (branch->counted && branch->counts_all_arms)
		return branch->counted;
	return plan->branches.count > 1 || branch->is_in_kernel ? branch->body : NULL;
}

static const struct plan_branch *branch_at(const struct plan *plan, const struct node *node)
{
	LIST_EACH(branch, plan->branches)
		if (top_of(plan, branch) == node)
			return branch;
	return NULL;
}

/* The line above a branch. Of several, each has its own reason. */
static const char *cut_line(const struct explainer *explainer, const struct plan_branch *branch)
{
	const char *reason = explainer->plan->branches.count > 1 ? branch->reason : NULL;

	if (branch->counted && !branch->counts_all_arms)
		reason = "triggers count these rows for the aggregate";
	return arena_printf(explainer->arena, "  ------- %s%s%s\n",
			    branch->is_in_kernel ? "the cut" : "no cut", reason ? ": " : "",
			    reason ? reason : "");
}

/* Adds the node's line and those below it, and returns the names of its columns. */
static const char **explain_node(struct explainer *explainer, const struct node *node, int depth,
				 bool in_kernel)
{
	struct arena *arena = explainer->arena;
	const char **names = NEW_ARRAY(arena, const char *, node->width + 1);
	struct described described = { arena, { .arena = arena }, { names, names, names }, names };
	struct node *inputs[3];
	size_t count = node_inputs(node, inputs), own_line = explainer->lines.count;
	const struct plan_branch *branch = branch_at(explainer->plan, node);

	LIST_PUSH(arena, explainer->lines, NULL);
	in_kernel |= branch && branch->is_in_kernel;
	for (size_t i = 0; i < count; i++) {
		/* All the arms of a union stand under one line. */
		bool is_inner = node->kind == NODE_UNION && inputs[i]->kind == NODE_UNION;
		size_t line = explainer->lines.count;

		described.inputs[i] =
			explain_node(explainer, inputs[i], depth + !is_inner, in_kernel);
		if (is_inner)
			explainer->lines.items[line] = "";
	}
	for (size_t i = 0; i < node->width; i++)
		described.names[i] = count && i < inputs[0]->width
					     ? described.inputs[0][i]
					     : arena_printf(arena, "#%zu", i + 1);
	describe(&described, node);
	explainer->lines.items[own_line] = arena_printf(
		arena, "%s  %-7s %*s%s\n", branch ? cut_line(explainer, branch) : "",
		in_kernel ? "kernel" : "process", 2 * depth, "", buffer_text(&described.line));
	return described.names;
}

/* Branches that have the same to say share a line. */
static void put_once(struct buffer *out, const char *line)
{
	if (!strstr(buffer_text(out), line))
		buffer_puts(out, line);
}

static void explain_branch(struct arena *arena, const struct plan_branch *branch,
			   struct buffer *out)
{
	if (branch->reason)
		put_once(out, arena_printf(arena, "reason: %s\n", branch->reason));
	if (branch->left_to_entries)
		put_once(out,
			 arena_printf(
				 arena,
				 "reader: it tests a part of WHERE on the tables' entries, as %s\n",
				 branch->left_to_entries));
	if (branch->shares_tasks)
		put_once(out, "tasks: triggers take those that exist and the next ids, as found "
			      "when the run starts; the process takes the rest\n");
}

static void explain_samplers(const struct program *program, struct buffer *out)
{
	LIST_EACH(sampler, program->samplers) {
		if (sampler->hz)
			buffer_printf(out, "perf: cpu-clock at %u Hz", sampler->hz);
		else
			buffer_printf(out, "perf: %s:%s", sampler->system, sampler->event);
		if (sampler->filter) {
			buffer_puts(out, " if ");
			escape_terminal(out, text_of(sampler->filter));
		}
		buffer_putc(out, '\n');
	}
	buffer_puts(out, program->names_user_code ? "perf: forks, execs and mappings\n" : "");
}

void plan_explain(struct arena *arena, struct catalog *catalog, const struct plan *plan,
		  struct buffer *out)
{
	struct explainer explainer = { .arena = arena, .plan = plan };
	const struct program *program = &plan->program;
	struct commands commands = { 0 };

	buffer_printf(out, "engine: %s\n", plan->engine);
	LIST_EACH(branch, plan->branches)
		explain_branch(arena, branch, out);
	buffer_puts(out, "operators:\n");
	LIST_EACH(whole, plan->wholes)
		explain_node(&explainer, *whole, 0, false);
	LIST_EACH(line, explainer.lines)
		buffer_puts(out, *line);
	LIST_EACH(rule, plan->rules)
		buffer_printf(out, "%s%s", rule == plan->rules.items ? "rules: " : ", ", *rule);
	buffer_puts(out, plan->rules.count ? "\n" : "");
	explain_samplers(program, out);
	LIST_EACH(setting, program->tracer.shared)
		buffer_printf(out, "for the whole machine, until the end: " OSNOISE "%s is %llu\n",
			      setting->name, (unsigned long long)setting->value);
	calls_explain(program, out);
	costs_explain(arena, catalog, plan, out);
	if (!program->install.count)
		return;
	script_install(arena, program, "", &commands);
	buffer_puts(out, "commands, in tracefs:\n");
	LIST_EACH(command, commands)
		buffer_printf(out, "  %s\n", *command);
	buffer_printf(out,
		      "kernel memory: about %.1f MiB in %zu table%s and %.1f MiB in ring buffers\n",
		      (double)program->table_bytes / 0x1p20, program->tables.count,
		      program->tables.count == 1 ? "" : "s", (double)program->ring_bytes / 0x1p20);
}
