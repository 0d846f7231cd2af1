/*
 * codegen/branch.c - builds the branches of some trees, each in its own way, as one program.
 *
 * Each branch has triggers, variables and synthetic events of its own. They share the gate, the
 * probes and the rings, where an event is recorded once for all that read it.
 *
 * Any step may refuse, and the first refusal is kept. A build may also ask to be restarted with a
 * fallback for one table, such as an event probe where it turns out to need comm:
 *
 *     SELECT comm, count(*) FROM kmalloc GROUP BY 1
 *
 *     define    e:P/P_fetch1 kmem.kmalloc comm_1=$comm:string
 *     P_fetch1  hist:keys=comm_1
 */
#include "codegen/branch.h"

#include "codegen/aggregate/table.h"
#include "codegen/modules.h"
#include "codegen/output_rows.h"

enum {
	SCRIPT_CPUS = 1024,
	/* Each table can restart a build, and what the builds allocate measures their work. */
	MOST_ATTEMPT_BYTES = 16 << 20
};

size_t count_nodes(const struct node *node, enum operator_kind kind)
{
	struct node *inputs[3];
	size_t count = node->kind == kind;

	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		count += count_nodes(inputs[i - 1], kind);
	return count;
}

/* `window` is NULL where the triggers must take all tasks. */
static bool build_join(struct join_builder *join, struct node *body, struct task_window *window)
{
	struct builder *builder = join->builder;
	struct pipeline *pipeline;

	rule_stack_key(builder, body);
	pipeline = rule_shared_key(builder, body);
	builder->lowering.pipeline = pipeline;
	builder->insert_at = builder->events.count;
	if (pipeline->obstacle)
		refuse(&builder->lowering, pipeline->obstacle_span, "%s", pipeline->obstacle);
	if (!builder->lowering.refusal && window)
		rule_task_window(join, window);
	if (!builder->lowering.refusal)
		join_build(join);
	return !builder->lowering.refusal;
}

static void refuse_left_over(struct join_builder *join)
{
	if (join->left_over.count)
		refuse(&join->builder->lowering, join->left_over_span, "%s", join->why_left_over);
}

/* The rows of `body` that triggers leave out, or NULL. */
static struct node *share_of_process(struct compiler *compiler, struct task_window *window,
				     const struct node *body)
{
	struct builder *builder = &compiler->builder;
	struct node *other_tasks;

	if (builder->lowering.refusal)
		return NULL;
	other_tasks = task_window_overflow(builder, compiler->catalog, window, body);
	if (other_tasks)
		compat_hide(compiler->arena, compiler->compat, other_tasks);
	return node_union(compiler->arena, other_tasks,
			  compat_rows(builder, compiler->compat, copy_behind_gate(builder, body)));
}

static struct recorded_rows build_triggers(struct compiler *compiler, struct branch *branch)
{
	struct builder *builder = &compiler->builder;
	struct join_builder join = { .builder = builder,
				     .fallbacks = branch->fallbacks,
				     .may_scope = compiler->may_scope };
	const struct node *body = *branch->cut.body;
	struct node *hidden = tree_copy(compiler->arena, body), *share;

	compat_hide(compiler->arena, compiler->compat, hidden);
	if (!build_join(&join, hidden, &branch->window))
		return (struct recorded_rows){ 0 };
	if (strategy_counts(branch->strategy)) {
		if (compiler->options->mode == MODE_SCRIPT)
			refuse_left_over(&join);
		branch->left_to_entries = join.why_left_over;
		aggregate_rows(&join, branch->cut.aggregate,
			       branch->strategy == STRATEGY_COUNT_DIRECTLY);
	} else if (branch->strategy == STRATEGY_ROW_VIEW) {
		refuse_left_over(&join);
		publish_rows(&join, compiler->query);
		branch->rows = hidden;
	} else {
		/* With no join, a synthetic event pays only if it does all the work. */
		if (compiler->engine == ENGINE_KERNEL || !builder->lowering.pipeline->links.count)
			refuse_left_over(&join);
		branch->left_over = join.why_left_over;
		branch->rows = stream_rows(&join, branch->cut.needed);
	}
	join_close(&join);
	compat_audit(&join, compiler->compat, body);
	share = share_of_process(compiler, &branch->window, body);
	branch->rows = node_union(compiler->arena, branch->rows, share);
	return (struct recorded_rows){ share, branch->window.names == NAMES_BY_PROBE
						      ? COMM_BY_PROBE
						      : COMM_FOLLOWED };
}

/* Returns what is still to be recorded for the process. */
static struct recorded_rows build_branch(struct compiler *compiler, struct branch *branch)
{
	struct builder *builder = &compiler->builder;
	struct event_triggers_list others = builder->events;
	struct recorded_rows share;

	branch->rows = NULL;
	branch->left_over = branch->left_to_entries = NULL;
	if (branch->strategy == STRATEGY_FILTER_EXACTLY || branch->strategy == STRATEGY_PROCESS)
		branch->rows = tree_copy(compiler->arena, *branch->cut.body);
	if (branch->strategy == STRATEGY_FILTER_EXACTLY)
		return (struct recorded_rows){ branch->rows, COMM_BY_PROBE };
	if (branch->strategy == STRATEGY_PROCESS) {
		/* An aggregate that ends soon would pay more for each event than it saves. */
		if (compiler->options->mode == MODE_INTERVALS || !branch->cut.aggregate)
			rule_task_exit(builder, compiler->catalog, branch->rows);
		rule_no_frames(builder, branch->rows);
		compat_replace(compiler->arena, compiler->compat, branch->rows);
		return (struct recorded_rows){ branch->rows, compiler->options->can_follow_names
								     ? COMM_FOLLOWED
								     : COMM_BY_PROBE_OR_FOLLOWED };
	}
	/* The rules that order and size triggers must see this branch's alone. */
	builder->events = (struct event_triggers_list){ 0 };
	share = build_triggers(compiler, branch);
	branch->fits_scope |= builder->program.gate == GATE_SCOPE;
	LIST_EACH(triggers, builder->events)
		LIST_PUSH(compiler->arena, others, *triggers);
	builder->events = others;
	return share;
}

static void build_branches(struct compiler *compiler, struct branch *branches, size_t count)
{
	struct builder *builder = &compiler->builder;
	struct recorded_rows *recorded = NEW_ARRAY(compiler->arena, struct recorded_rows, count);
	bool is_exact;

	for (size_t i = 0; i < count; i++) {
		recorded[i] = build_branch(compiler, &branches[i]);
		if (builder->lowering.refusal)
			return;
	}
	is_exact = record_scans(builder, recorded, count);
	for (size_t i = 0; i < count && builder->lowering.refusal; i++)
		task_window_retry(builder, &branches[i].window);
	if (!is_exact && count == 1 && branches->strategy == STRATEGY_FILTER_EXACTLY)
		refuse(&builder->lowering, NO_SPAN,
		       "the event's own filter cannot test all of WHERE");
}

/* The kernel must freeze the ring itself: by the time the process saw the row, it would be late. */
static void build_capture(struct compiler *compiler, struct fallbacks *fallbacks)
{
	struct builder *builder = &compiler->builder;
	struct join_builder join = { .builder = builder,
				     .fallbacks = fallbacks,
				     .may_scope = builder->program.gate == GATE_SCOPE };
	struct node *body = tree_copy(compiler->arena, compiler->capture);

	builder->engine = ENGINE_KERNEL;
	compat_hide(compiler->arena, compiler->compat, body);
	if (build_join(&join, body, NULL)) {
		refuse_left_over(&join);
		capture_rows(&join, compiler->query->capture);
		join_close(&join);
		compat_audit(&join, compiler->compat, body);
	}
	if (builder->lowering.refusal)
		builder->lowering.refusal = arena_printf(
			compiler->arena, "CAPTURE needs its rows in the kernel, but %s",
			builder->lowering.refusal);
}

/* A script may be carried to a larger machine. */
static unsigned most_cpus(const struct compiler *compiler)
{
	unsigned cpus = compiler->catalog->cpus;

	return compiler->options->mode == MODE_SCRIPT && cpus < SCRIPT_CPUS ? SCRIPT_CPUS : cpus;
}

static void start_builder(struct compiler *compiler)
{
	compiler->builder = (struct builder){
		.arena = compiler->arena,
		.options = compiler->options,
		.catalog = compiler->catalog,
		.lowering = { .arena = compiler->arena,
			      /* What stays installed must be right for a CPU that is added. */
			      .cpus = mode_is_unattended(compiler->options->mode)
					      ? 0
					      : compiler->catalog->cpus },
		.most_cpus = most_cpus(compiler),
		.rules = compiler->rules,
		.engine = compiler->engine,
		.fixed_pid = compiler->fixed_pid,
	};
}

static void pin_branches(struct builder *builder, const struct branch *branches, size_t count)
{
	struct scans many = { 0 };

	for (size_t i = 0; i < count; i++) {
		const struct node *bottom = *branches[i].cut.body;

		while (bottom->input)
			bottom = bottom->input;
		if (branches[i].cut.arms > FEW_ARMS && bottom->kind == NODE_SCAN)
			LIST_PUSH(builder->arena, many, bottom);
		else
			pin_scans(builder, bottom);
	}
	pin_systems(builder, many);
}

static void build(struct compiler *compiler, struct branch *branches, size_t count,
		  struct fallbacks *capture_fallbacks)
{
	struct builder *builder = &compiler->builder;

	start_builder(compiler);
	/* There is nothing to fall back to, and so nothing to learn. */
	if (compiler->is_trial && branches->strategy == STRATEGY_PROCESS)
		return;
	pin_branches(builder, branches, count);
	pin_scans(builder, compiler->capture);
	markers_forward(builder, compiler->marker);
	if (!builder->lowering.refusal)
		build_branches(compiler, branches, count);
	if (compiler->capture && !compiler->is_trial && !builder->lowering.refusal)
		build_capture(compiler, capture_fallbacks);
	else if (compiler->query->capture && !compiler->capture)
		capture_start_recording(builder, compiler->query->capture);
	if (!builder->lowering.refusal && !compiler->is_trial)
		calls_narrow(builder, &compiler->traced);
	if (!builder->lowering.refusal)
		builder_finish(builder);
}

/* One for each table, and for the UNLESS that each join may yet get. */
static struct fallbacks *fallbacks_new(struct arena *arena, const struct node *tree)
{
	return NEW_ARRAY(arena, struct fallbacks,
			 tree ? count_nodes(tree, NODE_SCAN) + count_nodes(tree, NODE_PAIR) : 0);
}

void branch_set_strategy(struct arena *arena, struct branch *branch, enum strategy strategy)
{
	branch->strategy = strategy;
	branch->window = (struct task_window){ 0 };
	branch->fallbacks = fallbacks_new(arena, *branch->cut.body);
}

bool branches_build(struct compiler *compiler, struct branch *branches, size_t count)
{
	struct fallbacks *capture_fallbacks = fallbacks_new(compiler->arena, compiler->capture);
	size_t before = arena_bytes(compiler->arena);

	do
		build(compiler, branches, count, capture_fallbacks);
	while (compiler->builder.restart &&
	       arena_bytes(compiler->arena) - before < MOST_ATTEMPT_BYTES);
	if (compiler->builder.restart) {
		compiler->builder.lowering.refusal = NULL;
		refuse(&compiler->builder.lowering, NO_SPAN, TOO_INVOLVED);
	}
	return !compiler->builder.lowering.refusal;
}
