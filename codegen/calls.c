/*
 *     SELECT count(*) FROM functions('*') WHERE pid = 7
 *
 *     set_ftrace_pid  7
 *     current_tracer  function
 */
#include "codegen/calls.h"

#include <inttypes.h>
#include <string.h>

#include "codegen/rules/rules.h"
#include "codegen/tracer.h"
#include "planner/rules/match.h"

/* Instructions in the kernel and in histql together, as bench/graphs counts them on 6.12. */
enum {
	ENTRY_COST = 1000,
	CALL_COST = 3400,
};

/* The thread that a term of `filter` wants alone, or 0. */
static uint64_t fixed_pid(struct arena *arena, const struct node *filter)
{
	const struct call_side *entries = &filter->input->calls.spec->sides[CALL_ENTRIES];
	struct exprs terms = { 0 };

	expr_split(arena, filter->condition, &terms);
	LIST_EACH(term, terms) {
		const struct expr *column;
		const struct value *fixed = match_equality(*term, &column);

		if (fixed && type_is_integer(fixed->type) && fixed->bits < HIGHEST_PID &&
		    column->op == OP_COLUMN && column->column < entries->passed &&
		    column->column + 1 == entries->places[DETAIL_TASK])
			return fixed->bits;
	}
	return 0;
}

static void add_table(struct arena *arena, const struct node *node, uint64_t pid,
		      struct traced_calls *traced)
{
	const struct tracer *tracer = node->input->scan.event->tracer;

	if (!tracer)
		return;
	traced->tracer = tracer->name;
	if (traced->functions < node->calls.spec->function_count)
		traced->functions = node->calls.spec->function_count;
	if (pid)
		LIST_PUSH(arena, traced->pids, pid);
	traced->wants_any_pid |= !pid;
	traced->wants_any_scope |= !tracer->only_scope;
}

void calls_find(struct arena *arena, struct node *node, uint64_t own_pid,
		struct traced_calls *traced)
{
	struct node *inputs[3];
	uint64_t pid = 0;

	if (node->kind == NODE_FILTER && node->input->kind == NODE_CALLS) {
		pid = fixed_pid(arena, node);
		node = node->input;
	}
	if (node->kind == NODE_CALLS) {
		node->calls.own_pid = own_pid;
		add_table(arena, node, pid, traced);
		return;
	}
	for (size_t i = 0, count = node_inputs(node, inputs); i < count; i++)
		calls_find(arena, inputs[i], own_pid, traced);
}

static void set_pid(struct builder *builder, struct tracer *tracer, const char *file, uint64_t pid)
{
	LIST_PUSH(builder->arena, tracer->settings,
		  (struct tracer_setting){ file, arena_printf(builder->arena, "%" PRIu64, pid) });
}

/* An empty filter takes all functions, and spares the kernel a search for each pattern. */
static void drop_needless_filters(struct tracer *tracer)
{
	bool takes_all = false;
	size_t kept = 0;

	LIST_EACH(setting, tracer->settings)
		takes_all |=
			!strcmp(setting->file, "set_ftrace_filter") && !strcmp(setting->text, "*");
	LIST_EACH(setting, tracer->settings)
		if (!takes_all || strcmp(setting->file, "set_ftrace_filter") != 0)
			tracer->settings.items[kept++] = *setting;
	tracer->settings.count = kept;
}

void calls_narrow(struct builder *builder, const struct traced_calls *traced)
{
	struct tracer more = { .name = traced->tracer, .only_scope = true };
	struct program *program = &builder->program;

	if (!traced->tracer)
		return;
	program->traced_functions = traced->functions;
	program->traces_all_tasks = traced->wants_any_pid && traced->wants_any_scope;
	for (size_t i = 0;
	     traced->wants_any_scope && !traced->wants_any_pid && i < traced->pids.count; i++)
		set_pid(builder, &more, "set_ftrace_pid", traced->pids.items[i]);
	/* Reading the records would make more of them. A pid filter has its price, so few do
	 * without. */
	if (calls_can_swamp(program) && builder->options->own_pid)
		set_pid(builder, &more, "set_ftrace_notrace_pid", builder->options->own_pid);
	builder_tracer(builder, &more, NO_SPAN);
	drop_needless_filters(&program->tracer);
}

void calls_explain(const struct program *program, struct buffer *out)
{
	size_t count = program->traced_functions;

	if (!count)
		return;
	buffer_printf(out,
		      "tracer: %s on %zu function%s in %s; each call costs an estimated %d "
		      "instructions\n",
		      program->tracer.name, count, count == 1 ? "" : "s",
		      program->traces_all_tasks ? "all tasks" : "the chosen tasks",
		      strcmp(program->tracer.name, "function") ? CALL_COST : ENTRY_COST);
	if (calls_can_swamp(program))
		buffer_printf(out, "tracer: more than %d functions in all tasks need -d\n",
			      MOST_UNBOUNDED_FUNCTIONS);
}

bool calls_can_swamp(const struct program *program)
{
	return program->traces_all_tasks && program->traced_functions > MOST_UNBOUNDED_FUNCTIONS;
}
