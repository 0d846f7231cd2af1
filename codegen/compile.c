/*
 * codegen/compile.c - finds the highest cut of each branch at which triggers are exact.
 *
 * A branch tries its strategies in order, each with a fresh builder. Then all the branches are
 * built together, each in the way that it has found.
 *
 * The examples in this folder are from EXPLAIN, with P for the run's prefix and no size or clock.
 */
#include "codegen/compile.h"

#include <string.h>

#include "codegen/branch.h"
#include "codegen/cost/cost.h"
#include "codegen/output_rows.h"
#include "codegen/rules/rules.h"
#include "codegen/syscall_probes.h"

enum {
	/* What trials allocate measures their work. Past this, no further branch has one. */
	MOST_TRIAL_BYTES = 24 << 20,
	/* The kernel may wait for a grace period as it removes each trigger. */
	MOST_UNION_TRIGGERS = 128,
	MOST_UNION_TABLE_BYTES = 64 << 20,
};

struct branches {
	struct branch *items;
	size_t count, capacity;
};

static bool attempt(struct compiler *compiler, struct branch *branch, enum strategy strategy)
{
	branch_set_strategy(compiler->arena, branch, strategy);
	return branches_build(compiler, branch, 1);
}

/* Stands for an attempt that was refused. */
static bool give_up(struct compiler *compiler, struct span span, const char *why)
{
	compiler->builder =
		(struct builder){ .lowering = { .refusal = why, .refusal_span = span } };
	return false;
}

static bool refused(const struct compiler *compiler, struct diag *diag)
{
	const struct lowering *lowering = &compiler->builder.lowering;

	if (compiler->builder.lacks_feature) {
		diag_system(diag, "%s", lowering->refusal);
		return diag_hint(
			diag, "histql --check says what this kernel has and how to get the rest.");
	}
	diag_query(diag, lowering->refusal_span, "%s%s",
		   compiler->engine == ENGINE_KERNEL ? "this cannot run in triggers: " : "",
		   lowering->refusal);
	if (compiler->engine == ENGINE_KERNEL && !mode_is_unattended(compiler->options->mode))
		diag_hint(diag, "Without --engine kernel, histql does that part in the process.");
	return false;
}

/* Keeps the last refusal as a reason to do less in the kernel. False if no less will do. */
static bool step_down(struct compiler *compiler, struct branch *branch)
{
	const char *why = compiler->builder.lowering.refusal;

	if (branch->reason && strcmp(branch->reason, why) != 0)
		why = arena_printf(compiler->arena, "%s; and %s", branch->reason, why);
	branch->reason = why;
	return compiler->engine != ENGINE_KERNEL;
}

static bool leave_to_process(struct compiler *compiler, struct branch *branch, const char *why)
{
	give_up(compiler, branch->cut.left_over_span, why);
	return step_down(compiler, branch) && attempt(compiler, branch, STRATEGY_PROCESS);
}

static bool attempt_counting(struct compiler *compiler, struct branch *branch)
{
	struct builder direct;

	if (attempt(compiler, branch, STRATEGY_COUNT_DIRECTLY))
		return true;
	direct = compiler->builder;
	if (attempt(compiler, branch, STRATEGY_COUNT_SYNTHETIC))
		return true;
	/* What this kernel lacks is the better reason. */
	if (direct.lacks_feature)
		compiler->builder = direct;
	return false;
}

/* Tries the strategies in order, and keeps the reasons why the better ones failed. */
static bool choose_highest(struct compiler *compiler, struct branch *branch)
{
	const struct cut *cut = &branch->cut;

	if (cut->aggregate && attempt_counting(compiler, branch))
		return true;
	if (cut->left_over)
		give_up(compiler, cut->left_over_span, cut->left_over);
	if ((cut->aggregate || cut->left_over) && !step_down(compiler, branch))
		return false;
	if (!count_nodes(*cut->body, NODE_PAIR) &&
	    attempt(compiler, branch, STRATEGY_FILTER_EXACTLY))
		/* The process has work anyway, and can tell comm without a probe. */
		return !branch->reason || attempt(compiler, branch, STRATEGY_PROCESS) ||
		       attempt(compiler, branch, STRATEGY_FILTER_EXACTLY);
	return attempt(compiler, branch, STRATEGY_STREAM) ||
	       (step_down(compiler, branch) && attempt(compiler, branch, STRATEGY_PROCESS));
}

static bool has_event_probe(const struct builder *builder)
{
	LIST_EACH(probe, builder->probes)
		if ((*probe)->event.class == EVENT_EPROBE)
			return true;
	return false;
}

static const char too_many_triggers[] =
	"triggers on so many events would take long to add and remove";

/* Why what was just built is too much for each of so many arms of a union. Or NULL. */
static const char *excess_for(size_t arms, const struct builder *builder)
{
	if (has_event_probe(builder))
		return "event probes on so many events would take long to add and remove";
	if (arms * builder->program.table_bytes > MOST_UNION_TABLE_BYTES)
		return "tables for so many events would take much kernel memory";
	return arms * builder->program.tables.count > MOST_UNION_TRIGGERS ? too_many_triggers
									  : NULL;
}

static bool choose(struct compiler *compiler, struct branch *branch, size_t bytes_at_start)
{
	size_t arms = compiler->engine == ENGINE_AUTO ? branch->cut.arms : 1;
	const char *excess = NULL;

	branch->reason = NULL;
	if (compiler->engine == ENGINE_USER)
		return leave_to_process(compiler, branch, "--engine user");
	if (branch->cut.in_process)
		return leave_to_process(compiler, branch, branch->cut.in_process);
	if (arena_bytes(compiler->arena) - bytes_at_start > MOST_TRIAL_BYTES)
		return leave_to_process(compiler, branch, TOO_INVOLVED);
	if (arms > MOST_UNION_TRIGGERS && branch->cut.aggregate)
		return leave_to_process(compiler, branch, too_many_triggers);
	if (!choose_highest(compiler, branch))
		return false;
	if (arms > FEW_ARMS && branch->strategy != STRATEGY_PROCESS)
		excess = excess_for(arms, &compiler->builder);
	return !excess || leave_to_process(compiler, branch, excess);
}

static bool choose_each(struct compiler *compiler, struct branches branches)
{
	size_t bytes = arena_bytes(compiler->arena), fitting = 0;

	LIST_EACH(branch, branches) {
		if (!choose(compiler, branch, bytes))
			return false;
		fitting += branch->fits_scope;
	}
	if (!fitting || fitting == branches.count)
		return true;
	/* The gate is one for all, and would hide events from the other branches. */
	compiler->may_scope = false;
	LIST_EACH(branch, branches)
		if (branch->fits_scope && !choose(compiler, branch, bytes))
			return false;
	return true;
}

/* What each branch could do alone may be too much for a probe that they share. */
static bool build_together(struct compiler *compiler, struct branches branches)
{
	compiler->is_trial = false;
	if (branches_build(compiler, branches.items, branches.count))
		return true;
	LIST_EACH(branch, branches) {
		if (!step_down(compiler, branch))
			return false;
		branch_set_strategy(compiler->arena, branch, STRATEGY_PROCESS);
	}
	return branches_build(compiler, branches.items, branches.count);
}

static bool build_row_view(struct compiler *compiler, struct branches branches,
			   const struct node *root)
{
	if (branches.count != 1)
		return give_up(compiler, root->span,
			       "a view of rows is one event, which one table or one join fires");
	if (*branches.items->cut.body != root)
		return give_up(compiler, root->span,
			       "an event has no ORDER BY, LIMIT, DISTINCT or lag");
	return attempt(compiler, branches.items, STRATEGY_ROW_VIEW);
}

static bool shares_records(const struct program *program)
{
	LIST_EACH(scan, program->ring_scans)
		for (const struct ring_scan *other = program->ring_scans.items; other < scan;
		     other++)
			if (!strcmp(other->system, scan->system) &&
			    !strcmp(other->event, scan->event))
				return true;
	return false;
}

static bool build_program(struct compiler *compiler, struct branches branches,
			  const struct node *root)
{
	enum run_mode mode = compiler->options->mode;
	const struct node *aggregate = branches.count ? branches.items->cut.aggregate : NULL;

	if (mode == MODE_ROW_VIEW && (!aggregate || branches.count > 1))
		return build_row_view(compiler, branches, root);
	LIST_EACH(branch, branches)
		if (mode == MODE_AGGREGATE_VIEW && branch->cut.aggregate != aggregate)
			return give_up(
				compiler, root->span,
				"a materialized view keeps one aggregate; make a view of each, "
				"and query them together");
	compiler->is_trial = branches.count > 1;
	if (!choose_each(compiler, branches) ||
	    (branches.count > 1 && !build_together(compiler, branches)))
		return false;
	return mode != MODE_SCRIPT || !shares_records(&compiler->builder.program) ||
	       give_up(compiler, root->span,
		       "an event is recorded once, and only a process can give it to two branches");
}

static void list_rules(struct arena *arena, const struct rules *rules, struct plan *plan)
{
	for (enum rule rule = 0; rule < RULES; rule++)
		if (rules->used[rule])
			LIST_PUSH(arena, plan->rules, rule_name(rule));
}

/* `shown` is the same cut in the tree that EXPLAIN shows. */
static struct plan_branch describe(const struct branch *branch, const struct cut *shown)
{
	struct plan_branch result = { .body = *shown->body,
				      .reason = branch->reason ? branch->reason : branch->left_over,
				      .left_to_entries = branch->left_to_entries,
				      .shares_tasks = branch->window.keys != NULL };

	if (strategy_counts(branch->strategy))
		result.counted = shown->aggregate;
	result.is_in_kernel = branch->strategy != STRATEGY_PROCESS &&
			      (branch->strategy != STRATEGY_FILTER_EXACTLY || !result.reason);
	return result;
}

static void mark_whole_aggregates(struct plan *plan, struct cuts shown)
{
	for (size_t i = 0; i < plan->branches.count && i < shown.count; i++) {
		struct plan_branch *branch = &plan->branches.items[i];
		size_t counting = 0;

		LIST_EACH(other, plan->branches)
			counting += other->counted == branch->counted;
		branch->counts_all_arms = counting == shown.items[i].arms;
	}
}

static void finish(struct compiler *compiler, struct branches branches, struct node **roots,
		   struct plan *plan)
{
	struct cuts shown = { 0 };
	bool has_reason = false;

	LIST_EACH(whole, plan->wholes)
		cuts_find(compiler->arena, whole, &shown);
	for (size_t i = 0; i < branches.count && i < shown.count; i++) {
		struct plan_branch branch = describe(&branches.items[i], &shown.items[i]);

		LIST_PUSH(compiler->arena, plan->branches, branch);
		plan->has_cut |= branch.is_in_kernel;
		has_reason |= branch.reason != NULL;
		*branches.items[i].cut.body = branches.items[i].rows;
	}
	mark_whole_aggregates(plan, shown);
	for (size_t i = 0; i < plan->roots.count; i++)
		plan->roots.items[i] = unions_prune(roots[i]);
	plan->program = compiler->builder.program;
	if (compiler->query->capture && !compiler->capture) {
		plan->program.freezing_root = plan->roots.count - 1;
		plan->program.freezing_width = compiler->query->capture->rows->width;
	}
	LIST_EACH(root, plan->roots)
		plan->program.follows_scope |= tree_asks_scope(compiler->arena, *root);
	for (size_t i = 0; !mode_is_unattended(compiler->options->mode) && i < plan->roots.count;
	     i++)
		rules_specialise(&compiler->builder.rules, plan->roots.items[i]);
	plan->engine = has_reason ? "kernel and user" : "kernel";
	if (!plan->has_cut)
		plan->engine = "user";
	list_rules(compiler->arena, &compiler->builder.rules, plan);
}

/* The one thread whose events all the branches and the capture want, or 0. */
static uint64_t only_pid(const struct compiler *compiler, struct cuts cuts)
{
	uint64_t pid = 0;

	LIST_EACH(cut, cuts)
		if (!tree_fixes_pid(compiler->arena, *cut->body, &pid))
			return 0;
	return !compiler->capture || tree_fixes_pid(compiler->arena, compiler->capture, &pid) ? pid
											      : 0;
}

static struct node *rewritten(struct compiler *compiler, const struct node *tree)
{
	struct node *copy = rules_rewrite(compiler->arena, compiler->catalog, &compiler->rules,
					  tree_copy(compiler->arena, tree));

	if (!compiler->catalog->is_recording)
		syscall_probes_substitute(compiler->arena, compiler->catalog, copy);
	return copy;
}

static bool compile_live(struct compiler *compiler, struct plan *plan, struct diag *diag)
{
	struct arena *arena = compiler->arena;
	struct node **roots = NEW_ARRAY(arena, struct node *, plan->roots.count), *all = NULL;
	struct branches branches = { 0 };
	struct cuts cuts = { 0 };

	compiler->marker = markers_new(arena, compiler->options->prefix);
	for (size_t i = 0; i < plan->roots.count; i++) {
		struct node *lifted = tree_copy(arena, plan->roots.items[i]);

		if (compiler->engine != ENGINE_KERNEL)
			markers_read_text(arena, compiler->catalog, lifted);
		lifted = unions_lift(arena, lifted);
		plan->wholes.items[i] = unions_drop_empty(arena, rewritten(compiler, lifted));
		roots[i] = tree_copy(arena, plan->wholes.items[i]);
		markers_rewrite(compiler->marker, roots[i]);
		calls_find(arena, roots[i], compiler->options->own_pid, &compiler->traced);
		cuts_find(arena, &roots[i], &cuts);
		all = node_union(arena, all, roots[i]);
	}
	if (compiler->query->capture && !compiler->query->capture->is_frozen_by_process) {
		compiler->capture = rewritten(compiler, compiler->query->capture->rows);
		markers_rewrite(compiler->marker, compiler->capture);
	}
	if (!compiler->options->is_recorded)
		compiler->compat = compat_probes_for(
			arena, compiler->catalog, node_union(arena, all, compiler->capture), diag);
	compiler->fixed_pid = only_pid(compiler, cuts);
	LIST_EACH(cut, cuts)
		LIST_PUSH(arena, branches, (struct branch){ .cut = *cut });
	if (!build_program(compiler, branches, roots[0]))
		return refused(compiler, diag);
	compiler->builder.program.costs = costs_estimate(compiler, branches.items, branches.count);
	finish(compiler, branches, roots, plan);
	return true;
}

/* A recording or a stored view needs no program. The tree rules still apply to a recording. */
static bool compile_offline(struct compiler *compiler, struct plan *plan, struct diag *diag)
{
	if (compiler->query->capture)
		return diag_query(diag, compiler->query->capture->span,
				  "CAPTURE needs live events");
	plan->engine = compiler->catalog->is_recording ? "recording" : "stored";
	for (size_t i = 0; compiler->catalog->is_recording && i < plan->roots.count; i++) {
		plan->roots.items[i] = plan->wholes.items[i] =
			rewritten(compiler, plan->roots.items[i]);
		rules_specialise(&compiler->rules, plan->roots.items[i]);
	}
	list_rules(compiler->arena, &compiler->rules, plan);
	return true;
}

static void add_freezing_root(struct compiler *compiler, struct plan *plan)
{
	const struct capture *capture = compiler->query->capture;

	if (!capture || !capture->is_frozen_by_process)
		return;
	LIST_PUSH(compiler->arena, plan->roots, capture->rows);
	LIST_PUSH(compiler->arena, plan->wholes, capture->rows);
}

struct plan *compile_together(struct arena *arena, struct catalog *catalog, struct queries queries,
			      const struct compile_options *options, struct diag *diag)
{
	struct compiler *compiler = NEW(arena, struct compiler);
	struct plan *plan = NEW(arena, struct plan);
	bool is_unattended = mode_is_unattended(options->mode), reads_events = false;

	*compiler = (struct compiler){
		.arena = arena,
		.catalog = catalog,
		.options = options,
		.engine = is_unattended ? ENGINE_KERNEL : options->engine,
		.query = queries.items[0],
		/* An emitted script has no process that could list the tasks. */
		.may_scope = !is_unattended,
	};
	for (size_t i = 0; i < queries.count; i++) {
		const struct query *query = queries.items[i];

		if (i && query->capture && compiler->query->capture) {
			diag_query(diag, query->capture->span,
				   "queries that run at once can have one CAPTURE");
			return NULL;
		}
		if (query->capture)
			compiler->query = query;
		LIST_PUSH(arena, plan->roots, query->root);
		LIST_PUSH(arena, plan->wholes, query->root);
		reads_events |= count_nodes(query->root, NODE_SCAN) > 0;
	}
	add_freezing_root(compiler, plan);
	if (!rules_init(&compiler->rules, options->only_rules, options->disabled_rules, diag))
		return NULL;
	compiler->rules.allowed[RULE_OWN_SYSCALL_EVENT] &= !options->is_recorded;
	if (!(catalog->is_recording || !reads_events ? compile_offline(compiler, plan, diag)
						     : compile_live(compiler, plan, diag)))
		return NULL;
	for (size_t i = 0; i < queries.count; i++)
		LIST_PUSH(arena, plan->queries, queries.items[i]);
	plan->options = *options;
	plan->query = queries.items[0];
	plan->root = plan->roots.items[0];
	return plan;
}

struct plan *compile(struct arena *arena, struct catalog *catalog, const struct query *query,
		     const struct compile_options *options, struct diag *diag)
{
	return compile_together(arena, catalog, (struct queries){ &query, 1, 1 }, options, diag);
}
