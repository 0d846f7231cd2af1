/*
 * codegen/rules/task_window.c - triggers pair the tasks that a table has room for, and the process
 * pairs the rest.
 *
 * A table never frees an entry, so tasks that come and go would fill it. The ids are therefore
 * parted before the run starts, and no waiting start ever has to change sides:
 *
 *     SELECT count(*) FROM sys_enter e JOIN sys_exit x USING (common_pid)
 *
 *     sys_enter  hist:keys=common_pid:pid_1=common_pid if common_pid < 2049
 *     sys_exit   hist:keys=common_pid:used_2=$pid_1+0
 *     sys_enter  filter: common_pid >= 2049
 *     sys_exit   filter: common_pid >= 2049
 *
 * The process adds its pairs to the same groups, or to the same stream. It applies if:
 *  (1) the engine is auto;
 *  (2) a join has a task id in its key, and no condition fixes that;
 *  (3) all the joins share that key, so that a row's events are all on one side. Otherwise the
 *      attempt is refused, and the process does the whole.
 */
#include "codegen/join/task_ranges.h"
#include "codegen/probe.h"
#include "codegen/rules/rules.h"
#include "planner/rules/match.h"

enum {
	STRAY_IDS = 64, /* values such as -1, which the lowest range lets in */
	MOST_RANGES = 16,
	MOST_PROBE_RANGES = 2, /* an event probe's definition has room for only a short filter */
	FEWEST_CALL_ENTRIES = 4096,
	FRAME_SHARE = 16, /* gives a task that exists its 64 places on the stack */
	FEWEST_FRAME_ENTRIES = 256,
	CALL_ENTRIES_PER_TASK = 16, /* four times what a task that exists is allowed */
};

static bool reads_task(const struct pipeline *pipeline, const struct expr *expr)
{
	const struct leaf *leaf = pipeline_leaf(pipeline, expr);

	LIST_EACH(arg, expr->args)
		if (reads_task(pipeline, *arg))
			return true;
	return leaf && leaf->is_task;
}

static const struct expr *first_task_key(const struct pipeline *pipeline)
{
	LIST_EACH(link, pipeline->links)
		LIST_EACH(key, link->start_keys)
			if (reads_task(pipeline, *key))
				return *key;
	return NULL;
}

static bool is_fixed(const struct pipeline *pipeline, const struct expr *key)
{
	const struct expr *other;

	LIST_EACH(term, pipeline->tables.items[0].conditions)
		if (match_equality(*term, &other) && expr_equal(other, key))
			return true;
	return false;
}

static size_t find_any(struct exprs keys, struct exprs wanted)
{
	for (size_t i = 0; i < keys.count; i++)
		LIST_EACH(each, wanted)
			if (expr_equal(keys.items[i], *each))
				return i;
	return keys.count;
}

/* Fills `keys` with the place of `key`, or of a key that equals it, in each link. */
static bool is_shared(const struct pipeline *pipeline, const struct expr *key, size_t *keys)
{
	struct exprs equals = { 0 };

	LIST_PUSH(pipeline->arena, equals, key);
	LIST_EACH(link, pipeline->links) {
		*keys = find_any(link->start_keys, equals);
		if (*keys == link->start_keys.count)
			return false;
		LIST_PUSH(pipeline->arena, equals,
			  pipeline->tables.items[link->end].keys.items[*keys++]);
	}
	return true;
}

static const struct expr *shared_task_key(const struct pipeline *pipeline, size_t *keys)
{
	LIST_EACH(key, pipeline->links.items[0].start_keys)
		if (type_is_integer((*key)->type) && reads_task(pipeline, *key) &&
		    is_shared(pipeline, *key, keys))
			return *key;
	return NULL;
}

static const struct expr *compared(struct arena *arena, const struct expr *key, enum op op,
				   uint32_t id)
{
	return expr_new(arena, op, TYPE_SIGNED, key,
			expr_constant(arena, value_integer(key->type, id)));
}

/* A binary search, as the kernel tests a filter from left to right and stops when it knows. */
static const struct expr *in_ranges(struct arena *arena, const struct expr *key,
				    const struct task_range *ranges, size_t count)
{
	size_t half = count / 2;
	const struct expr *lower;

	if (count == 1) {
		lower = compared(arena, key, OP_LESS_EQUAL, ranges->high);
		if (!ranges->low && key->op == OP_COLUMN)
			return lower;
		return expr_new(arena, OP_AND, TYPE_SIGNED, lower,
				compared(arena, key, OP_GREATER_EQUAL, ranges->low));
	}
	lower = in_ranges(arena, key, ranges, half);
	if (half > 1)
		lower = expr_new(arena, OP_AND, TYPE_SIGNED,
				 compared(arena, key, OP_LESS, ranges[half].low), lower);
	return expr_new(arena, OP_OR, TYPE_SIGNED, lower,
			in_ranges(arena, key, ranges + half, count - half));
}

/* The highest range is most often that of the new tasks, COMMAND among them, so it comes first. */
static const struct expr *in_window(struct arena *arena, const struct task_window *window,
				    const struct expr *key)
{
	const struct task_range *ranges = window->ranges.items;
	size_t others = window->ranges.count - 1;
	const struct expr *highest = in_ranges(arena, key, ranges + others, 1);

	return others ? expr_new(arena, OP_OR, TYPE_SIGNED, highest,
				 in_ranges(arena, key, ranges, others))
		      : highest;
}

static bool pairs_by_call(const struct pipeline *pipeline)
{
	const struct exprs *keys = &pipeline->links.items[0].start_keys;

	for (size_t i = 0; pipeline->links.count == 1 && keys->count == 2 && i < keys->count; i++) {
		const struct leaf *leaf = pipeline_leaf(pipeline, keys->items[i]);

		if (leaf && leaf->field && leaf->field->kind == KIND_SYSCALL)
			return true;
	}
	return false;
}

/* A task makes only so many kinds of call, so few tasks need no large table for those. */
static uint32_t entries_for(const struct builder *builder)
{
	const struct compile_options *options = builder->options;
	uint32_t entries = FEWEST_CALL_ENTRIES;

	if (options->table_size)
		return options->table_size;
	if (!options->census || !pairs_by_call(builder->lowering.pipeline))
		return DEFAULT_ENTRIES;
	while (entries < DEFAULT_ENTRIES &&
	       entries < (options->census->count + builder->most_cpus) * CALL_ENTRIES_PER_TASK)
		entries *= 2;
	return entries;
}

static struct task_room room_for(const struct builder *builder, const struct task_window *window)
{
	struct task_room room = { entries_for(builder), window->has_groups, MOST_RANGES };

	LIST_EACH(link, builder->lowering.pipeline->links)
		if (link_has_frame_key(builder->lowering.pipeline, link) &&
		    room.entries / FRAME_SHARE >= FEWEST_FRAME_ENTRIES)
			room.entries /= FRAME_SHARE;
	/* Each CPU's idle task has an entry. */
	room.entries -=
		builder->most_cpus < room.entries / 2 ? builder->most_cpus : room.entries / 2;
	LIST_EACH(leaf, builder->lowering.pipeline->leaves)
		if (leaf_needs_probe(*leaf) && !event_is_probe((*leaf)->event))
			room.most_ranges = MOST_PROBE_RANGES;
	return room;
}

static void narrow_table(struct pipeline *pipeline, const struct task_window *window, size_t table,
			 const struct expr *key)
{
	LIST_PUSH(pipeline->arena, pipeline->tables.items[table].conditions,
		  in_window(pipeline->arena, window, key));
}

/* An end with no start takes no entry, unless an event probe has its time kept for it. */
static void narrow_reader(const struct join_builder *join, const struct task_window *window,
			  size_t table, size_t key)
{
	struct pipeline *pipeline = join->builder->lowering.pipeline;

	if (table && join->fallbacks[table].probed)
		narrow_table(pipeline, window, table,
			     pipeline->tables.items[table].keys.items[key]);
}

void rule_task_window(const struct join_builder *join, struct task_window *window)
{
	struct builder *builder = join->builder;
	struct pipeline *pipeline = builder->lowering.pipeline;
	const struct expr *any_key = first_task_key(pipeline), *key;
	size_t *keys = NEW_ARRAY(builder->arena, size_t, pipeline->links.count + 1);

	window->keys = NULL;
	if (builder->engine != ENGINE_AUTO || window->names == NAMES_UNKNOWN || !any_key ||
	    builder->fixed_pid)
		return;
	key = shared_task_key(pipeline, keys);
	if ((key && is_fixed(pipeline, key)) || !rule_apply(&builder->rules, RULE_TASK_WINDOW))
		return;
	if (!key) {
		refuse(&builder->lowering, any_key->span,
		       "the joins share no task id, and tasks could fill a kernel table");
		return;
	}
	window->keys = keys;
	window->ranges = task_ranges_choose(builder->arena, builder->options->census,
					    room_for(builder, window));
	narrow_table(pipeline, window, 0, key);
	LIST_EACH(link, pipeline->links) {
		narrow_reader(join, window, link->end, *keys);
		narrow_reader(join, window, link->unless, *keys++);
	}
}

static bool keeps_groups(const struct builder *builder)
{
	LIST_EACH(triggers, builder->events)
		LIST_EACH(hist, (*triggers)->hists)
			if (hist_key_count(*hist) > 1 && (*hist)->entries >= HIGHEST_PID)
				return true;
	return false;
}

/* A smaller table is quicker to install, which pays for the ring. */
static void shrink_tables(struct builder *builder, const struct task_window *window)
{
	uint64_t entries = builder->most_cpus + STRAY_IDS;

	LIST_EACH(range, window->ranges)
		entries += range->high - range->low + 1;
	LIST_EACH(triggers, builder->events)
		LIST_EACH(each, (*triggers)->hists)
			for (struct hist_trigger *hist = *each; hist; hist = hist->helper) {
				uint64_t most =
					hist_key_count(hist) == 1 ? entries : entries_for(builder);

				/* A further key may have any number of values. */
				if (hist->is_keyed &&
				    hist_key_count(hist) == (*triggers)->join.keys.count &&
				    hist->entries > most)
					hist->entries = most;
			}
}

static void keep_outside(struct arena *arena, const struct task_window *window, struct side *side,
			 size_t key)
{
	struct exprs terms = { 0 };

	expr_split(arena, side->condition, &terms);
	LIST_PUSH(arena, terms,
		  expr_new(arena, OP_NOT, TYPE_SIGNED,
			   in_window(arena, window, side->keys.items[key]), NULL));
	side->condition = expr_all(arena, terms);
}

/* `links` is the number of pairs from `node` down. */
static void take_other_tasks(struct arena *arena, const struct task_window *window,
			     struct node *node, size_t links)
{
	size_t key = window->keys[links - 1];
	struct pair *pair;

	while (node->kind != NODE_PAIR)
		node = node->input;
	pair = &node->pair;
	keep_outside(arena, window, &pair->end, key);
	for (size_t i = 0; i < pair->unless_keys.count; i++)
		if (unless_key_matches(pair, i, key))
			keep_outside(arena, window, &pair->unless, i);
	if (links > 1)
		take_other_tasks(arena, window, pair->start.input, links - 1);
	else
		keep_outside(arena, window, &pair->start, key);
}

static void drop_scope_terms(struct arena *arena, struct node *node)
{
	struct exprs terms = { 0 }, kept = { 0 };
	struct node *inputs[3];

	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		drop_scope_terms(arena, inputs[i - 1]);
	if (node->kind != NODE_FILTER)
		return;
	expr_split(arena, node->condition, &terms);
	LIST_EACH(term, terms)
		if ((*term)->op != OP_IN_SCOPE)
			LIST_PUSH(arena, kept, *term);
	node->condition = expr_all(arena, kept);
}

struct node *copy_behind_gate(const struct builder *builder, const struct node *body)
{
	struct node *tree = tree_copy(builder->arena, body);

	/* The instance's task filter is in front of its ring too. */
	if (builder->program.gate == GATE_SCOPE && !builder->program.follows_scope)
		drop_scope_terms(builder->arena, tree);
	return tree;
}

struct node *task_window_overflow(struct builder *builder, struct catalog *catalog,
				  struct task_window *window, const struct node *body)
{
	struct arena *arena = builder->arena;
	struct node *tree;

	if (!window->keys || builder->lowering.refusal)
		return NULL;
	if (!window->has_groups && keeps_groups(builder)) {
		window->has_groups = builder->restart = true;
		refuse(&builder->lowering, NO_SPAN, "the tables have room for fewer tasks");
		return NULL;
	}
	shrink_tables(builder, window);
	tree = copy_behind_gate(builder, body);
	rule_task_exit(builder, catalog, tree);
	take_other_tasks(arena, window, tree, builder->lowering.pipeline->links.count);
	return filters_push_down(arena, tree);
}

void task_window_retry(struct builder *builder, struct task_window *window)
{
	if (window->keys) {
		window->names =
			window->names == NAMES_BY_PROBE && builder->options->can_follow_names
				? NAMES_FOLLOWED
				: NAMES_UNKNOWN;
		builder->restart = true;
	}
}
