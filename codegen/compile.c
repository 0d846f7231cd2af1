/*
 * codegen/compile.c - finds the highest cut at which triggers are exact.
 *
 * Each strategy is attempted with a fresh builder. Any step may refuse; the first refusal is kept,
 * and the next strategy is tried. An attempt may also ask to be restarted with a fallback for one
 * table, such as an event probe where it turns out to need comm:
 *
 *     SELECT comm, count(*) FROM kmalloc GROUP BY 1
 *
 *     define    e:P/P_fetch1 kmem.kmalloc comm_1=$comm:string
 *     P_fetch1  hist:keys=comm_1
 *
 * The examples in this folder are from EXPLAIN, with P for the run's prefix and no size or clock.
 */
#include "codegen/compile.h"

#include <string.h>

#include "codegen/aggregate/table.h"
#include "codegen/join/compat_calls.h"
#include "codegen/modules.h"
#include "codegen/output_rows.h"
#include "codegen/rules/rules.h"
#include "planner/cut.h"

enum {
	SCRIPT_CPUS = 1024,
	/* Each table can restart an attempt, and what the builds allocate measures their work. */
	MOST_ATTEMPT_BYTES = 16 << 20
};

/* How much the kernel does, from most to least. */
enum strategy {
	STRATEGY_COUNT_DIRECTLY,  /* aggregates on the last table's own event */
	STRATEGY_COUNT_SYNTHETIC, /* aggregates on a synthetic event */
	STRATEGY_ROW_VIEW,	  /* fires each row as a materialized view's event */
	STRATEGY_FILTER_EXACTLY,  /* records the event itself, behind all of WHERE */
	STRATEGY_STREAM,	  /* records each row as a synthetic event */
	STRATEGY_PROCESS,	  /* records the events, for the process to do the rest */
};

static bool way_counts(enum strategy strategy)
{
	return strategy == STRATEGY_COUNT_DIRECTLY || strategy == STRATEGY_COUNT_SYNTHETIC;
}

struct compiler {
	struct arena *arena;
	struct catalog *catalog;
	const struct compile_options *options;
	const struct query *query;
	struct node *tree, *capture;	    /* with the rules applied; each attempt takes a copy */
	const struct compat_probes *compat; /* may be NULL */
	struct cut cut;
	struct rules rules;
	struct fallbacks *fallbacks, *capture_fallbacks;
	struct task_window window;
	enum engine engine; /* ENGINE_KERNEL too where no process could help */

	struct builder builder;
	struct node *root;
	const char *left_over;	     /* why some conditions are tested in the process */
	const char *left_to_entries; /* or on the entries of the tables */
};

static size_t count_nodes(const struct node *node, enum operator_kind kind)
{
	struct node *inputs[3];
	size_t count = node->kind == kind;

	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		count += count_nodes(inputs[i - 1], kind);
	return count;
}

/* `window` is NULL where the triggers must take all tasks. */
static bool build_join(struct join_builder *join, const struct node *body,
		       struct task_window *window)
{
	struct builder *builder = join->builder;
	struct pipeline *pipeline = rule_shared_key(builder, body);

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

/* Records the events of the rows of `body` that triggers leave out, and gives those. Or NULL. */
static struct node *share_of_process(struct compiler *compiler, const struct node *body)
{
	struct builder *builder = &compiler->builder;
	struct node *other_tasks, *rows;

	if (builder->lowering.refusal)
		return NULL;
	other_tasks = task_window_overflow(builder, compiler->catalog, &compiler->window, body);
	if (other_tasks)
		compat_hide(compiler->arena, compiler->compat, other_tasks);
	rows = node_union(compiler->arena, other_tasks,
			  compat_rows(builder, compiler->compat, copy_behind_gate(builder, body)));
	if (rows && !builder->lowering.refusal)
		task_window_record(builder, &compiler->window, rows);
	return rows;
}

static void build_triggers(struct compiler *compiler, enum strategy strategy)
{
	struct builder *builder = &compiler->builder;
	struct cut cut = cut_find(compiler->arena, &compiler->root);
	struct join_builder join = { .builder = builder, .fallbacks = compiler->fallbacks };
	const struct node *body = tree_copy(compiler->arena, *cut.body);

	/* An emitted script has no process that could list the tasks. */
	join.may_scope = !mode_is_unattended(compiler->options->mode);
	compat_hide(compiler->arena, compiler->compat, *cut.body);
	if (!build_join(&join, *cut.body, &compiler->window))
		return;
	if (way_counts(strategy)) {
		if (compiler->options->mode == MODE_SCRIPT)
			refuse_left_over(&join);
		compiler->left_to_entries = join.why_left_over;
		aggregate_rows(&join, cut.aggregate, strategy == STRATEGY_COUNT_DIRECTLY);
		cut.aggregate->input = NULL;
	} else if (strategy == STRATEGY_ROW_VIEW) {
		refuse_left_over(&join);
		publish_rows(&join, compiler->query);
	} else {
		/* With no join, a synthetic event pays only if it does all the work. */
		if (compiler->engine == ENGINE_KERNEL || !builder->lowering.pipeline->links.count)
			refuse_left_over(&join);
		compiler->left_over = join.why_left_over;
		*cut.body = stream_rows(&join, cut.needed);
	}
	join_close(&join);
	compat_audit(&join, compiler->compat, body);
	*cut.body = node_union(compiler->arena, *cut.body, share_of_process(compiler, body));
}

/* The kernel must freeze the ring itself: by the time the process saw the row, it would be late. */
static void build_capture(struct compiler *compiler, struct node *body)
{
	struct builder *builder = &compiler->builder;
	struct join_builder join = { .builder = builder,
				     .fallbacks = compiler->capture_fallbacks,
				     .may_scope = builder->program.gate == GATE_SCOPE };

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

static void build(struct compiler *compiler, enum strategy strategy)
{
	struct arena *arena = compiler->arena;
	struct builder *builder = &compiler->builder;
	struct node *capture = tree_copy(arena, compiler->capture);

	*builder = (struct builder){
		.arena = arena,
		.options = compiler->options,
		.catalog = compiler->catalog,
		.lowering = { .arena = arena,
			      /* What stays installed must be right for a CPU that is added. */
			      .cpus = mode_is_unattended(compiler->options->mode)
					      ? 0
					      : compiler->catalog->cpus },
		.most_cpus = most_cpus(compiler),
		.rules = compiler->rules,
		.engine = compiler->engine,
	};
	compiler->left_over = compiler->left_to_entries = NULL;
	compiler->root = tree_copy(arena, compiler->tree);
	builder->fixed_pid = only_pid_of(arena, compiler->root, capture);
	pin_scans(builder, compiler->root);
	pin_scans(builder, capture);
	forward_markers(builder, compiler->root, capture);
	if (builder->lowering.refusal)
		return;
	/* An aggregate that ends soon would pay more for each event than it saves. */
	if (strategy == STRATEGY_PROCESS &&
	    (compiler->options->mode == MODE_INTERVALS || !compiler->cut.aggregate))
		rule_task_exit(builder, compiler->catalog, compiler->root);
	if (strategy == STRATEGY_PROCESS)
		compat_replace(arena, compiler->compat, compiler->root);
	if (strategy == STRATEGY_PROCESS)
		record_scans(builder, compiler->root, !compiler->options->can_follow_names);
	else if (strategy != STRATEGY_FILTER_EXACTLY)
		build_triggers(compiler, strategy);
	else if (!record_scans(builder, compiler->root, true))
		refuse(&builder->lowering, NO_SPAN,
		       "the event's own filter cannot test all of WHERE");
	if (capture && !builder->lowering.refusal)
		build_capture(compiler, capture);
	if (!builder->lowering.refusal)
		builder_finish(builder);
}

/* One for each table, and for the UNLESS that each join may yet get. */
static struct fallbacks *fallbacks_new(struct arena *arena, const struct node *tree)
{
	return NEW_ARRAY(arena, struct fallbacks,
			 tree ? count_nodes(tree, NODE_SCAN) + count_nodes(tree, NODE_PAIR) : 0);
}

static bool attempt(struct compiler *compiler, enum strategy strategy)
{
	size_t before = arena_bytes(compiler->arena);

	compiler->window = (struct task_window){ 0 };
	compiler->fallbacks = fallbacks_new(compiler->arena, compiler->tree);
	compiler->capture_fallbacks = fallbacks_new(compiler->arena, compiler->capture);
	do
		build(compiler, strategy);
	while (compiler->builder.restart &&
	       arena_bytes(compiler->arena) - before < MOST_ATTEMPT_BYTES);
	if (compiler->builder.restart) {
		compiler->builder.lowering.refusal = NULL;
		refuse(&compiler->builder.lowering, NO_SPAN,
		       "the query is too involved for triggers");
	}
	return !compiler->builder.lowering.refusal;
}

static struct plan *refused(const struct compiler *compiler, struct diag *diag, struct span span,
			    const char *why)
{
	const struct compile_options *options = compiler->options;

	if (compiler->builder.lacks_feature) {
		diag_system(diag, "%s", why);
		diag_hint(diag,
			  "histql --check says what this kernel has and how to get the rest.");
		return NULL;
	}
	diag_query(diag, span, "%s%s",
		   compiler->engine == ENGINE_KERNEL ? "this cannot run in triggers: " : "", why);
	if (compiler->engine == ENGINE_KERNEL && !mode_is_unattended(options->mode))
		diag_hint(diag, "Without --engine kernel, histql does that part in the process.");
	return NULL;
}

static struct plan *refused_by_builder(const struct compiler *compiler, struct diag *diag)
{
	const struct lowering *lowering = &compiler->builder.lowering;

	return refused(compiler, diag, lowering->refusal_span, lowering->refusal);
}

static void list_rules(struct arena *arena, const struct rules *rules, struct plan *plan)
{
	for (enum rule rule = 0; rule < RULES; rule++)
		if (rules->used[rule])
			LIST_PUSH(arena, plan->rules, rule_name(rule));
}

static struct plan *finished(struct compiler *compiler, struct plan *plan, enum strategy strategy)
{
	if (compiler->left_over && !plan->reason)
		plan->reason = compiler->left_over;
	plan->left_to_entries = compiler->left_to_entries;
	plan->shares_tasks = compiler->window.keys != NULL;
	plan->root = compiler->root;
	plan->program = compiler->builder.program;
	plan->cut = way_counts(strategy) ? compiler->cut.aggregate : *compiler->cut.body;
	plan->engine = plan->reason ? "kernel and user" : "kernel";
	if (strategy == STRATEGY_PROCESS || (strategy == STRATEGY_FILTER_EXACTLY && plan->reason)) {
		plan->cut = NULL;
		plan->engine = "user";
	}
	list_rules(compiler->arena, &compiler->builder.rules, plan);
	return plan;
}

static void add_reason(struct compiler *compiler, struct plan *plan)
{
	const char *why = compiler->builder.lowering.refusal;

	if (plan->reason && strcmp(plan->reason, why) != 0)
		why = arena_printf(compiler->arena, "%s; and %s", plan->reason, why);
	plan->reason = why;
}

/* Tries the strategies in order, and keeps the reasons why the better ones failed. */
static struct plan *choose_cut(struct compiler *compiler, struct plan *plan, struct diag *diag)
{
	const struct cut *cut = &compiler->cut;

	if (cut->aggregate) {
		struct builder direct;

		if (attempt(compiler, STRATEGY_COUNT_DIRECTLY))
			return finished(compiler, plan, STRATEGY_COUNT_DIRECTLY);
		direct = compiler->builder;
		if (attempt(compiler, STRATEGY_COUNT_SYNTHETIC))
			return finished(compiler, plan, STRATEGY_COUNT_SYNTHETIC);
		/* What this kernel lacks is the better reason. */
		if (direct.lacks_feature)
			compiler->builder = direct;
		if (compiler->engine == ENGINE_KERNEL)
			return refused_by_builder(compiler, diag);
		add_reason(compiler, plan);
	} else if (cut->left_over) {
		if (compiler->engine == ENGINE_KERNEL)
			return refused(compiler, diag, cut->left_over_span, cut->left_over);
		plan->reason = cut->left_over;
	}
	if (!count_nodes(*cut->body, NODE_PAIR) && attempt(compiler, STRATEGY_FILTER_EXACTLY)) {
		/* The process has work anyway, and can tell comm without a probe. */
		if (!plan->reason || !attempt(compiler, STRATEGY_PROCESS))
			attempt(compiler, STRATEGY_FILTER_EXACTLY);
		return finished(compiler, plan, STRATEGY_FILTER_EXACTLY);
	}
	if (attempt(compiler, STRATEGY_STREAM))
		return finished(compiler, plan, STRATEGY_STREAM);
	if (compiler->engine == ENGINE_KERNEL)
		return refused_by_builder(compiler, diag);
	add_reason(compiler, plan);
	return attempt(compiler, STRATEGY_PROCESS) ? finished(compiler, plan, STRATEGY_PROCESS)
						   : refused_by_builder(compiler, diag);
}

static struct plan *compile_live(struct compiler *compiler, struct plan *plan, struct diag *diag)
{
	const struct compile_options *options = compiler->options;
	enum strategy strategy = STRATEGY_PROCESS;

	compiler->engine = mode_is_unattended(options->mode) ? ENGINE_KERNEL : options->engine;
	compiler->cut = cut_find(compiler->arena, &compiler->tree);
	if (options->mode == MODE_ROW_VIEW && !compiler->cut.aggregate) {
		if (*compiler->cut.body != compiler->tree)
			return refused(compiler, diag, compiler->tree->span,
				       "an event has no ORDER BY, LIMIT, DISTINCT or lag");
		strategy = STRATEGY_ROW_VIEW;
	} else if (compiler->engine != ENGINE_USER) {
		return choose_cut(compiler, plan, diag);
	} else {
		plan->reason = "--engine user";
	}
	return attempt(compiler, strategy) ? finished(compiler, plan, strategy)
					   : refused_by_builder(compiler, diag);
}

/* A recording or a stored view needs no program. The tree rules still apply to a recording. */
static struct plan *compile_offline(struct compiler *compiler, struct plan *plan, struct diag *diag)
{
	const struct query *query = compiler->query;

	if (query->capture) {
		diag_query(diag, query->capture->span, "CAPTURE needs live events");
		return NULL;
	}
	if (!compiler->catalog->is_recording) {
		plan->engine = "stored";
		return plan;
	}
	plan->engine = "recording";
	plan->root = plan->whole =
		rules_rewrite(compiler->arena, compiler->catalog, &compiler->rules,
			      tree_copy(compiler->arena, query->root));
	list_rules(compiler->arena, &compiler->rules, plan);
	return plan;
}

struct plan *compile(struct arena *arena, struct catalog *catalog, const struct query *query,
		     const struct compile_options *options, struct diag *diag)
{
	struct compiler *compiler = NEW(arena, struct compiler);
	struct plan *plan = NEW(arena, struct plan);

	*compiler = (struct compiler){
		.arena = arena, .catalog = catalog, .options = options, .query = query
	};
	*plan = (struct plan){ .root = query->root, .whole = query->root, .query = query };
	if (!rules_init(&compiler->rules, options->only_rules, options->disabled_rules, diag))
		return NULL;
	if (catalog->is_recording || !count_nodes(query->root, NODE_SCAN))
		return compile_offline(compiler, plan, diag);
	compiler->tree =
		rules_rewrite(arena, catalog, &compiler->rules, tree_copy(arena, query->root));
	if (query->capture)
		compiler->capture = rules_rewrite(arena, catalog, &compiler->rules,
						  tree_copy(arena, query->capture->rows));
	compiler->compat = compat_probes_for(arena, catalog, compiler->tree, diag);
	if (!compiler->compat)
		compiler->compat = compat_probes_for(arena, catalog, compiler->capture, diag);
	plan->whole = compiler->tree;
	return compile_live(compiler, plan, diag);
}
