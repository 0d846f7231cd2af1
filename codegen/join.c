#include "codegen/join.h"

#include <string.h>

#include "codegen/join_key.h"

const struct test *not_ourselves(struct builder *builder, size_t table)
{
	struct lowering *lowering = &builder->lowering;
	struct arena *arena = builder->arena;
	const struct event *event = lowering->pipeline->tables.items[table].event;
	uint64_t own = builder->options->own_pid;
	const struct test *other;

	if (!own || (event->class != EVENT_SYSCALL && !event_is_probe(event)) ||
	    (builder->fixed_pid && builder->fixed_pid != own))
		return &test_true;
	other = test_not(
		arena, test_between(arena, lower_common(lowering, table, READ_FIELD, "common_pid"),
				    own, own));
	if (event_is_task_only(event))
		return other;
	return test_or(arena, other,
		       test_bits(arena, lower_common(lowering, table, READ_FIELD, "common_flags"),
				 INTERRUPT_FLAGS));
}

static struct chain *enlist(struct rows *rows, struct chain *chain)
{
	LIST_PUSH(rows->builder->arena, rows->chains, chain_add(chain));
	return chain;
}

void rows_relay(struct rows *rows, enum place place, const char *role)
{
	rows->chain = enlist(rows, chain_relay(rows->chain, place, role));
}

/*
 * plain-instance: one trigger with a timestamp makes every event of its instance dearer, and a
 * synthetic event shows in all instances. So its rows are taken in one of their own.
 */
enum place rows_sink_place(struct rows *rows)
{
	return rule_apply(&rows->builder->rules, RULE_PLAIN_INSTANCE) ? PLACE_ROWS : PLACE_MAIN;
}

static bool links_by_task(const struct pipeline *pipeline, const struct link *link)
{
	const struct pipeline_table *tables = pipeline->tables.items;

	for (size_t i = 0; i < link->start_keys.count; i++)
		if (leaf_is_common(pipeline_leaf(pipeline, link->start_keys.items[i]),
				   "common_pid") &&
		    leaf_is_common(pipeline_leaf(pipeline, tables[link->end].keys.items[i]),
				   "common_pid") &&
		    (!link->unless ||
		     leaf_is_common(pipeline_leaf(pipeline, tables[link->unless].keys.items[i]),
				    "common_pid")))
			return true;
	return false;
}

static bool suggests_switching(const char *name)
{
	static const char *const words[] = { "sched", "switch", "tlb",	 "fpu",	      "msr",
					     "nmi",   "xen",	"spin_", "preemptirq" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (strstr(name, words[i]))
			return true;
	return false;
}

/* Within a switch or a wake-up, the kernel's task filter goes by the other task as well. */
static bool may_fire_in_switch(const struct event *event)
{
	if (event->class == EVENT_KPROBE || event->class == EVENT_KRETPROBE)
		LIST_EACH(site, event->sites)
			if (suggests_switching(site->function))
				return true;
	return event->class == EVENT_SYNTHETIC ||
	       (event->system &&
		(suggests_switching(event->system) || !strcmp(event->system, "lock")));
}

/* The instance's task filter can stand for --only if all of a row's events happen in one task. */
static bool gate_can_scope(const struct rows *rows, const struct expr *condition)
{
	const struct pipeline *pipeline = rows->builder->lowering.pipeline;

	if (condition->op != OP_IN_SCOPE || !rows->may_scope ||
	    !leaf_is_common(pipeline_leaf(pipeline, condition->args.items[0]), "common_pid"))
		return false;
	LIST_EACH(table, pipeline->tables)
		if (may_fire_in_switch(table->event))
			return false;
	LIST_EACH(link, pipeline->links)
		if (!links_by_task(pipeline, link))
			return false;
	return true;
}

/* The last conditions of a pipeline may be left to the process; earlier ones decide who pairs. */
static const struct test *lower_conditions(struct rows *rows, const struct exprs *conditions)
{
	struct builder *builder = rows->builder;
	bool are_last = conditions == pipeline_where(builder->lowering.pipeline);
	struct tests tests = { 0 };

	if (conditions->count > MOST_COMPARISONS) {
		refuse(&builder->lowering, conditions->items[0]->span,
		       "the condition is too long for a filter");
		return &test_false;
	}
	LIST_EACH(condition, *conditions) {
		struct lowering trial = builder->lowering;
		const struct test *test;

		if (gate_can_scope(rows, *condition)) {
			builder->program.gate = GATE_SCOPE;
			continue;
		}
		test = lower_condition(&trial, *condition, true);
		builder->lowering.effort = trial.effort;
		if (!trial.refusal) {
			LIST_PUSH(builder->arena, tests, test);
		} else if (!are_last) {
			builder->lowering = trial;
		} else {
			LIST_PUSH(builder->arena, rows->left_over, *condition);
			rows->why_left_over = trial.refusal;
			rows->left_over_span = trial.refusal_span;
		}
	}
	return test_all(builder->arena, tests);
}

/* A chain on the table's own event, with the tests that it can make. Leaves the rest in `tests`. */
static struct chain *table_chain(struct rows *rows, size_t table, const struct test **tests)
{
	struct arena *arena = rows->builder->arena;
	struct detours *detours = &rows->detours[table];
	struct chain *chain = enlist(rows, chain_new(rows->builder, table, detours->probed));
	struct tests terms = test_terms(arena, *tests), here = { 0 }, later = { 0 };

	LIST_EACH(term, terms) {
		if (table_can_test(*term, table))
			LIST_PUSH(arena, here, *term);
		else
			LIST_PUSH(arena, later, *term);
	}
	chain->on = test_all(arena, here);
	*tests = test_all(arena, later);
	chain->needs_probe = &detours->probed;
	if (chain->clock)
		chain->probe->filter =
			chain_filter(chain->clock, test_relaxed(arena, chain->on, table, true));
	return chain;
}

static bool can_key(const struct chain *chain, struct terms keys)
{
	LIST_EACH(key, keys)
		if (!chain_can_key(chain, *key))
			return false;
	return true;
}

static bool has_keys(const struct chain *chain, struct terms keys)
{
	for (size_t i = 0; i < keys.count && chain->keys.count == keys.count; i++)
		if (!term_equal(chain->keys.items[i], keys.items[i]))
			return false;
	return chain->keys.count == keys.count;
}

/* An end, or an UNLESS: the chain that looks up the waiting start. */
static struct chain *reader_chain(struct rows *rows, size_t table, const struct test *tests,
				  struct terms keys, struct chain *start)
{
	struct chain *chain = table_chain(rows, table, &tests);

	if (tests->kind != TEST_TRUE || rows->detours[table].relayed_before ||
	    !can_key(chain, keys)) {
		chain = enlist(rows, chain_relay(chain, PLACE_MAIN, "end"));
		chain->on = tests;
	}
	chain->keys = keys;
	chain->start = start;
	chain->needs_relay_before = &rows->detours[table].relayed_before;
	return chain;
}

static bool is_switch_side(const struct pipeline *pipeline, const struct expr *key,
			   const char *name)
{
	const struct leaf *leaf = pipeline_leaf(pipeline, key);

	return leaf_is_common(leaf, name) && leaf->event->system &&
	       !strcmp(leaf->event->system, "sched") && !strcmp(leaf->event->name, "sched_switch");
}

/*
 * A reader can be added only after the trigger that it reads, and so runs after it. An event that
 * is both would pair with itself, unless its two keys are never equal.
 */
static bool meets_itself(const struct rows *rows, const struct link *link, size_t reader)
{
	const struct pipeline *pipeline = rows->builder->lowering.pipeline;
	const struct pipeline_table *table = &pipeline->tables.items[reader];

	if (table->event != rows->chain->event)
		return false;
	for (size_t i = 0; i < table->keys.count; i++) {
		const struct expr *start = link->start_keys.items[i], *end = table->keys.items[i];

		if (((is_switch_side(pipeline, start, "prev_pid") &&
		      is_switch_side(pipeline, end, "next_pid")) ||
		     (is_switch_side(pipeline, start, "next_pid") &&
		      is_switch_side(pipeline, end, "prev_pid"))) &&
		    pipeline_leaf(pipeline, start)->table == rows->chain->table)
			return false;
	}
	return true;
}

/* Makes the rows so far wait under the link's key. */
static struct chain *store_starts(struct rows *rows, const struct link *link, struct terms keys)
{
	struct chain *chain = rows->chain;
	bool *relayed = &rows->detours[chain->table].relayed_after;

	if (rows->pending->kind != TEST_TRUE || *relayed || meets_itself(rows, link, link->end) ||
	    (link->unless && meets_itself(rows, link, link->unless)) ||
	    !(chain->start ? has_keys(chain, keys) : can_key(chain, keys))) {
		/* Readers now come before the trigger that fires the start, so an event ends first.
		 */
		rows->builder->cursor = 0;
		rows_relay(rows, PLACE_MAIN, "start");
		rows->chain->on = rows->pending;
	}
	rows->chain->keys = keys;
	rows->chain->needs_relay_after = relayed;
	if (!rows->chain->start)
		rows->chain->needs_relay_before = relayed;
	return rows->chain;
}

/* Text is cut on its way through a join, so a pattern must see it afterwards. */
static bool matches_long_text(const struct test *test)
{
	LIST_EACH(part, test->parts)
		if (matches_long_text(*part))
			return true;
	return test->kind == TEST_MATCHES && term_longest_text(test->term) == TEXT_KEY_BYTES;
}

/*
 * early-filter: an AND-term of WHERE is tested on one side's event, and a second trigger lets the
 * events that fail it use up the waiting start, so the pairing stays the same. It applies if:
 *  (1) the term is about that event's fields alone;
 *  (2) that side is the join's end, or the start of the first join;
 *  (3) replaced starts are not being counted.
 */
static const struct test *filter_early(struct rows *rows, const struct link *link,
				       struct chain *side, struct chain *reader,
				       const struct test *where)
{
	struct builder *builder = rows->builder;
	struct tests terms = test_terms(builder->arena, where), early = { 0 }, late = { 0 };

	LIST_EACH(term, terms) {
		if (!link->replacing_loses && (*term)->weight &&
		    table_can_test(*term, side->table) && !matches_long_text(*term) &&
		    rule_apply(&builder->rules, RULE_EARLY_FILTER))
			LIST_PUSH(builder->arena, early, *term);
		else
			LIST_PUSH(builder->arena, late, *term);
	}
	side->keep = test_all(builder->arena, early);
	if (early.count) {
		struct eraser eraser = { side, reader,
					 test_and(builder->arena, side->on,
						  test_not(builder->arena, side->keep)) };

		LIST_PUSH(builder->arena, rows->erasers, eraser);
	}
	return test_all(builder->arena, late);
}

/* The conditions of a link's side, with what its keys ask. */
static const struct test *side_tests(struct rows *rows, const struct link *link, size_t table)
{
	struct builder *builder = rows->builder;
	const struct pipeline *pipeline = builder->lowering.pipeline;
	const struct test *tests =
		lower_conditions(rows, &pipeline->tables.items[table].conditions);
	const struct event *first = pipeline->tables.items[0].event;

	/* With no start of ours, an end of ours finds nothing. */
	if (link && link == pipeline->links.items && links_by_task(pipeline, link) &&
	    (first->class == EVENT_SYSCALL || link->replacing_loses))
		return tests;
	return test_and(builder->arena, tests, not_ourselves(builder, table));
}

static void add_link(struct rows *rows, const struct link *link, struct join_keys *keys)
{
	struct builder *builder = rows->builder;
	struct chain *start = store_starts(rows, link, keys->sides[SIDE_START].terms);
	struct chain *end = reader_chain(rows, link->end, keys->sides[SIDE_END].tests,
					 keys->sides[SIDE_END].terms, start);

	end->keys_are_private = keys->are_private;
	if (link->unless) {
		struct chain *unless =
			reader_chain(rows, link->unless, keys->sides[SIDE_UNLESS].tests,
				     keys->sides[SIDE_UNLESS].terms, NULL);

		LIST_PUSH(builder->arena, rows->erasers,
			  (struct eraser){ unless, end, unless->on });
	}
	if (link->replacing_loses)
		LIST_PUSH(builder->arena, rows->nestable, end);
	rows->pending = filter_early(rows, link, end, end, lower_conditions(rows, &link->where));
	if (link == builder->lowering.pipeline->links.items)
		rows->pending = filter_early(rows, link, start, end, rows->pending);
	rows->chain = end;
}

static struct join_keys keys_of(struct rows *rows, const struct link *link)
{
	struct join_keys keys = { .builder = rows->builder,
				  .detours = rows->detours,
				  .link = link };

	keys.start_table = rows->chain ? rows->chain->table : 0;
	keys.sides[SIDE_START].tests = rows->pending;
	keys.sides[SIDE_END].tests = side_tests(rows, link, link->end);
	keys.sides[SIDE_UNLESS].tests =
		link->unless ? side_tests(rows, link, link->unless) : &test_true;
	join_keys_lower(&keys);
	rows->pending = keys.sides[SIDE_START].tests;
	return keys;
}

void rows_build(struct rows *rows)
{
	const struct pipeline *pipeline = rows->builder->lowering.pipeline;

	rows->pending = side_tests(rows, NULL, 0);
	LIST_EACH(link, pipeline->links) {
		struct join_keys keys = keys_of(rows, link);

		if (!rows->chain)
			rows->chain = table_chain(rows, 0, &rows->pending);
		add_link(rows, link, &keys);
		if (rows->builder->lowering.refusal)
			return;
	}
	if (!rows->chain)
		rows->chain = table_chain(rows, 0, &rows->pending);
}

static void add_eraser(struct rows *rows, const struct eraser *eraser)
{
	struct stage *stage = chain_keyed_stage(eraser->chain, eraser->when, "discarded starts");

	/* It uses the start up before it looks for room in its own table. */
	stage->table.drops_are_harmless = true;
	stage_consume(rows->builder, stage, eraser->reader->last->token);
}

/* Every start but a key's first must follow a finished pair; one that does not replaced another. */
static void count_nested_calls(struct rows *rows, struct chain *end)
{
	struct builder *builder = rows->builder;
	struct chain *start = end->start,
		     *watcher = arena_copy(builder->arena, start, sizeof(*start));
	struct stage *closer = end->last, *follower;
	struct held closed;

	if (closer->trigger.keys.count != end->keys.count) {
		closer = chain_keyed_stage(end, end->on, closer->table.purpose);
		chain_close(end);
	}
	closed = stage_define(end, closer,
			      lower_common(&builder->lowering, end->table, READ_CPU, NULL),
			      "closed");
	watcher->stages.count = watcher->stages.capacity = 0;
	watcher->clock = NULL;
	builder->cursor = builder->chains.count;
	follower = chain_keyed_stage(chain_add(watcher), start->on, start->last->table.purpose);
	stage_consume(builder, follower, closed.operand.name);
	LIST_PUSH(builder->arena, builder->audits,
		  (struct planned_audit){ LOSS_NESTED_CALL,
					  { { start->last, false, 1 },
					    { start->last, true, -1 },
					    { follower, false, -1 } },
					  0 });
}

static struct stage *chain_counter(struct chain *chain, const struct test *when)
{
	struct stage *counter = chain_stage(chain, when, "CPUs");

	stage_add_key(chain, counter,
		      lower_common(&chain->builder->lowering, chain->table, READ_CPU, NULL));
	return counter;
}

/* Under an interrupt, a synthetic event's triggers may be skipped for being nested too deep. */
static void count_arrivals(struct rows *rows, struct chain *chain)
{
	struct builder *builder = rows->builder;
	struct planned_audit audit = { .cause = LOSS_NESTED_TRIGGERS };
	struct stage *counter = NULL;

	if (!chain->feeder || !chain->stages.count || event_is_task_only(chain->event) ||
	    chain->place == PLACE_CAPTURE)
		return;
	LIST_EACH(stage, chain->stages)
		if (!(*stage)->trigger.filter && !(*stage)->token)
			counter = *stage;
	if (!counter)
		counter = chain_counter(chain, &test_true);
	audit.counts[0] = (struct stage_count){ chain->feeder->last, false, 1 };
	audit.counts[1] = (struct stage_count){ counter, false, -1 };
	if (chain->place == PLACE_MAIN)
		audit.slack = UINT64_C(2) * builder->catalog->cpus;
	LIST_PUSH(builder->arena, builder->audits, audit);
}

static void count_unreadable(struct rows *rows, struct chain *chain)
{
	struct lowering *lowering = &rows->builder->lowering;
	struct arena *arena = lowering->arena;

	for (size_t i = 0; chain->probe && i < lowering->pipeline->leaves.count; i++) {
		const struct leaf *leaf = lowering->pipeline->leaves.items[i];
		const struct test *readable;
		struct stage *counter;

		if (leaf->table != chain->table || !leaf_is_fetched(leaf))
			continue;
		readable = test_text(arena, TEST_READABLE, term_leaf(arena, leaf, lowering->cpus),
				     NULL);
		counter = chain_counter(
			chain, test_and(arena, test_relaxed(arena, chain->on, chain->table, false),
					test_not(arena, readable)));
		counter->table.counts_unreadable = true;
	}
}

void rows_close(struct rows *rows)
{
	if (rows->builder->lowering.refusal)
		return;
	for (size_t i = rows->chains.count; i-- > 0;)
		chain_close(rows->chains.items[i]);
	if (rows->builder->lowering.refusal)
		return;
	LIST_EACH(end, rows->nestable)
		count_nested_calls(rows, *end);
	LIST_EACH(eraser, rows->erasers)
		add_eraser(rows, eraser);
	LIST_EACH(chain, rows->chains) {
		count_arrivals(rows, *chain);
		count_unreadable(rows, *chain);
	}
}
