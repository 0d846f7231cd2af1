/* binder/from/builtins.c - the built-in views, and their forms for sources that lack an event. */
#include <string.h>

#include "binder/binder.h"
#include "binder/from/profile.h"
#include "binder/from/realtime.h"
#include "binder/from/tasks.h"

#define WAKEUP_COLUMNS                                                                             \
	"SELECT w.ts, s.next_pid AS pid, s.next_comm AS comm, s.next_prio AS prio, s.cpu, "        \
	"s.ts - w.ts AS latency "

/*
 * A flush, or a command for the driver, is issued with no sectors at sector 0, and completes at
 * sector 2^64 - 1. This is the latter for those, in arithmetic that a trigger's key can hold.
 */
#define COMPLETING_SECTOR(table)                                                                   \
	"CAST(" table ".sector - (CAST(" table ".sector + " table                                  \
	".nr_sector - 1 AS u64) >> 63) AS u64)"

/* A write that waited for a flush completes once more, with no sectors and with no issue. */
#define BLOCK_PAIRS                                                                                \
	"SELECT i.ts, c.dev, i.sector, i.bytes, i.rwbs, i.comm, c.ts - i.ts AS latency "           \
	"FROM block.block_rq_issue i JOIN block.block_rq_complete c ON c.dev = i.dev "             \
	"AND c.sector = " COMPLETING_SECTOR("i") " AND (c.nr_sector > 0 OR c.rwbs NOT GLOB 'W*')"

/* A CPU goes idle with both switched off, and keeps nobody waiting then. */
#define SECTIONS(what)                                                                             \
	"SELECT d.ts, e.cpu, d.pid, d.comm, d.caller_offs AS caller, d.parent_offs AS parent, "    \
	"d.stack, e.ts - d.ts AS latency "                                                         \
	"FROM preemptirq." what "_disable d JOIN preemptirq." what "_enable e USING (cpu) "        \
	"UNLESS power.cpu_idle i ON i.cpu = d.cpu"

/* 255 is all the states but running. */
#define PREEMPTED "o.prev_state & 255 = 0"
#define QUEUED "iif(" PREEMPTED ", o.ts, w.began)"

/* Where both events have a value, it is read from the later one, which need not be stored. */
static const struct view builtins[] = {
	{ .name = "block_io",
	  .sql = BLOCK_PAIRS " UNLESS block.block_rq_requeue r ON r.dev = i.dev "
			     "AND " COMPLETING_SECTOR("r") " = " COMPLETING_SECTOR("i") },
	{ .name = "execs", .sql = "SELECT ts, pid, comm, filename FROM sched.sched_process_exec" },
	{ .name = "irqs",
	  .sql = "SELECT e.ts, x.cpu, x.irq, e.name, x.ts - e.ts AS latency "
		 "FROM irq.irq_handler_entry e JOIN irq.irq_handler_exit x USING (cpu, irq)" },
	{ .name = "irqs_off", .sql = SECTIONS("irq") },
	/* A task in state 16 or 32 is dead, and the next to have its pid is another. */
	{ .name = "off_cpu",
	  .sql = "SELECT o.ts, i.next_pid AS pid, i.next_comm AS comm, o.prev_state AS state, "
		 "o.stack, i.ts - o.ts AS latency "
		 "FROM sched.sched_switch o JOIN sched.sched_switch i ON o.prev_pid = i.next_pid "
		 "AND o.prev_pid != 0 AND i.next_pid != 0 AND NOT o.prev_state & 48" },
	{ .name = "preempt_off", .sql = SECTIONS("preempt") },
	/*
	 * How a task last left a CPU decides where its wait began: one that was preempted on its
	 * way to sleep may be woken too, and still waits only once. A wake-up counts if it was
	 * complete after the task left, which the run queue's lock puts in order.
	 */
	{ .name = "run_queue",
	  .sql = "SELECT " QUEUED " AS ts, s.next_pid AS pid, s.next_comm AS comm, "
		 "s.next_prio AS prio, s.cpu, s.ts - " QUEUED " AS latency, "
		 "coalesce(" PREEMPTED ", 0) AS preempted FROM sched.sched_switch s "
		 "ASOF LEFT JOIN sched.sched_switch o ON o.prev_pid = s.next_pid AND s.ts >= o.ts "
		 "ASOF LEFT JOIN (SELECT u.ts, u.pid, k.ts AS began FROM sched.sched_waking k "
		 "JOIN sched.sched_wakeup u ON k.pid = u.pid) w "
		 "ON w.pid = s.next_pid AND s.ts >= w.ts "
		 "WHERE s.next_pid != 0 AND (" PREEMPTED " OR w.ts >= coalesce(o.ts, 0))" },
	{ .name = "softirqs",
	  .sql = "SELECT e.ts, x.cpu, x.vec, symbolic(x.vec) AS name, x.ts - e.ts AS latency "
		 "FROM irq.softirq_entry e JOIN irq.softirq_exit x USING (cpu, vec)" },
	/* On the pid alone, exit() would pair with the return of a clone() that reuses the pid. */
	{ .name = "syscalls",
	  .sql = "SELECT e.ts, x.pid, e.comm, x.id, syscall_name(x.id) AS name, x.ret, "
		 "x.ts - e.ts AS latency "
		 "FROM raw_syscalls.sys_enter e JOIN raw_syscalls.sys_exit x USING (common_pid, "
		 "id)" },
	/*
	 * sched_waking can fire while its task is leaving another CPU. The sched_wakeup that
	 * follows it holds the run queue's lock, as a switch does. So if the task's next switch
	 * after that takes it off a CPU, it was still running, and waited for nothing.
	 */
	{ .name = "wakeups",
	  .sql = WAKEUP_COLUMNS
	  "FROM sched.sched_waking w JOIN sched.sched_wakeup u ON w.pid = u.pid "
	  "JOIN sched.sched_switch s ON u.pid = s.next_pid "
	  "UNLESS sched.sched_switch p ON p.prev_pid = u.pid" },
};

/* Of a view's forms, the first whose events the source has is taken. */
static const struct form {
	struct view view; /* with no SQL for the one above */
	struct event_name needs[2];
} forms[] = {
	{ { .name = "block_io" }, { { "block", "block_rq_requeue" } } },
	{ .view = { .name = "block_io", .sql = BLOCK_PAIRS } },

	{ { .name = "wakeups" }, { { "sched", "sched_waking" }, { "sched", "sched_wakeup" } } },
	/* 207 is all the states of sleep. A task that leaves in one has its wake-up yet to come. */
	{ { .name = "wakeups",
	    .sql = WAKEUP_COLUMNS
	    "FROM sched.sched_waking w JOIN sched.sched_switch s ON w.pid = s.next_pid "
	    "UNLESS sched.sched_switch p ON p.prev_pid = w.pid AND NOT p.prev_state & 207" },
	  { { "sched", "sched_waking" } } },
	{ { .name = "wakeups",
	    .sql = WAKEUP_COLUMNS
	    "FROM sched.sched_wakeup w JOIN sched.sched_switch s ON w.pid = s.next_pid "
	    "UNLESS sched.sched_switch p ON p.prev_pid = w.pid",
	    .note = "there is no sched_waking, so wakeups starts at sched_wakeup, and its latency "
		    "lacks the time to reach a run queue" },
	  { { "sched", "sched_wakeup" } } },
};

/* Few kernels have the events of these. */
static const struct section_view {
	const char *name, *event, *option;
} section_views[] = {
	{ "irqs_off", "irq_disable", "CONFIG_IRQSOFF_TRACER" },
	{ "preempt_off", "preempt_disable", "CONFIG_PREEMPT_TRACER" },
};

struct views builtin_views(void)
{
	return (struct views){ builtins, ARRAY_SIZE(builtins) };
}

const char *bind_builtin_view_name(size_t index)
{
	return index < ARRAY_SIZE(builtins) ? builtins[index].name : NULL;
}

/* A file may describe events of which it holds no record. With `recorded`, those do not count. */
static bool has_event(struct binder *b, struct span span, struct event_name name, bool recorded)
{
	const struct catalog_ops *ops = b->catalog->ops;
	const struct event *event = ops->find_event(b->catalog, name.system, name.name, b->diag);
	enum truth found = truth_of(event);

	if (!event && b->diag->failure == FAILURE_QUERY)
		diag_clear(b->diag);
	else if (!event)
		found = TRUTH_UNKNOWN;
	else if (recorded && ops->is_recorded)
		found = ops->is_recorded(b->catalog, event, b->diag);
	if (found == TRUTH_UNKNOWN)
		bind_give_up(b, span);
	return found == TRUTH_YES;
}

static const struct view *first_form(struct binder *b, struct span span, const struct view *view,
				     bool recorded)
{
	for (const struct form *form = forms; form < forms + ARRAY_SIZE(forms); form++) {
		bool fits = !strcmp(form->view.name, view->name);

		for (size_t i = 0; fits && i < ARRAY_SIZE(form->needs) && form->needs[i].name; i++)
			fits = has_event(b, span, form->needs[i], recorded);
		if (fits)
			return form->view.sql ? &form->view : view;
	}
	return NULL;
}

static const struct view *form_of(struct binder *b, struct span span, const struct view *view)
{
	const struct view *form = b->columns_only ? NULL : first_form(b, span, view, true);

	if (!form)
		form = first_form(b, span, view, false);
	return form ? form : view;
}

static struct pair *pair_of(const struct relation *table)
{
	struct node *node = &table->tree->node;

	while (node->kind != NODE_PAIR)
		node = node->input;
	return &node->pair;
}

static struct node *first_scan(struct node *node)
{
	while (node->kind != NODE_SCAN)
		node = node->kind == NODE_PAIR ? node->pair.start.input : node->input;
	return node;
}

static bool is_named(const struct view *view, const char *name)
{
	return !strcmp(view->name, name);
}

/* A view is about the task that runs in its first event, unless that task waits for a CPU. */
static void add_task(struct binder *b, struct relation *table, const struct view *view)
{
	bool is_queued = is_named(view, "wakeups") || is_named(view, "run_queue");
	struct node *first = first_scan(&table->tree->node);
	const struct bound_expr *id =
		is_queued || is_named(view, "off_cpu")
			? columns_find(b, &table->columns, "pid")->value
			: scan_field(b, bound_node_of(first),
				     event_field(first->scan.event, "common_pid"));

	if (table->task)
		table->task = bound_scoped_task(b, id);
	if (is_queued)
		relation_add_user_stack(b, table, b->slots.items[id->expr.column].maker,
					bound_source(b, id)->field);
	else
		relation_add_user_stack(b, table, bound_node_of(first), NULL);
	relation_add_task(b, table, id);
	LIST_EACH(column, table->columns)
		column->in_star |= is_named(view, "execs") &&
				   (!strcmp(column->name, "ppid") || !strcmp(column->name, "uid") ||
				    !strcmp(column->name, "cmdline"));
}

/* Without either, run_queue would have only the waits after a preemption. */
static void need_wakeups(struct binder *b, struct span span)
{
	static const struct event_name needs[] = { { "sched", "sched_waking" },
						   { "sched", "sched_wakeup" } };

	for (size_t i = 0; i < ARRAY_SIZE(needs); i++)
		if (!has_event(b, span, needs[i], !b->columns_only))
			bind_fail(b, span, "Record sched_switch, sched_waking and sched_wakeup.",
				  "run_queue needs %s, and there is none", needs[i].name);
}

static const struct section_view *section_view_of(const struct view *view)
{
	for (size_t i = 0; i < ARRAY_SIZE(section_views); i++)
		if (!strcmp(section_views[i].name, view->name))
			return &section_views[i];
	return NULL;
}

static struct relation *bind_sections(struct binder *b, struct span span, const struct view *view)
{
	const struct section_view *needs = section_view_of(view);
	struct relation *table;

	if (!has_event(b, span, (struct event_name){ "preemptirq", needs->event }, false)) {
		diag_system(b->diag, "%s needs the event preemptirq.%s, of a kernel built with %s",
			    view->name, needs->event, needs->option);
		bind_give_up(b, span);
	}
	table = bind_view(b, span, view);
	relation_place_callers(b, table);
	add_task(b, table, view);
	return table;
}

static void add_call_arguments(struct binder *b, struct relation *table)
{
	struct node *entry = first_scan(&table->tree->node);
	struct scan_column column = { .reading = READ_ELEMENT,
				      .field = event_field(entry->scan.event, "args"),
				      .type = TYPE_UNSIGNED };

	for (; column.field && field_is_array(column.field) && column.index < PROBE_ARGUMENTS;
	     column.index++)
		relation_add(b, table,
			     (struct table_column){
				     .name = arena_printf(b->arena, "arg%zu", column.index + 1),
				     .value = scan_read(b, bound_node_of(entry), column),
				     .declared = "unsigned long",
				     .is_weak = true });
}

struct relation *bind_builtin(struct binder *b, struct span span, const char *name)
{
	struct views of_release = b->options->builtins;
	const struct view *view = view_named(of_release.count ? of_release : builtin_views(), name);
	struct relation *table;

	if (!view)
		return NULL;
	if (section_view_of(view))
		return bind_sections(b, span, view);
	if (is_named(view, "run_queue"))
		need_wakeups(b, span);
	if (!of_release.count)
		view = form_of(b, span, view);
	table = bind_view(b, span, view);
	if (view->note && !b->columns_only)
		notes_add_once(b->diag->notes, view->note);
	add_task(b, table, view);
	if (is_named(view, "syscalls")) {
		pair_of(table)->names_calls = true;
		add_call_arguments(b, table);
	}
	/* No event names a request, so two for one sector cannot be told apart. */
	if (!of_release.count && is_named(view, "block_io")) {
		pair_of(table)->replacing_loses = true;
		pair_of(table)->replaced_cause = LOSS_SAME_SECTOR;
	}
	return table;
}
