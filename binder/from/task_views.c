/* binder/from/task_views.c - the built-in views execs and run_queue, which are no pairings. */
#include <string.h>

#include "binder/from/profile.h"
#include "binder/from/tasks.h"

/*
 * How a task last left a CPU decides where its wait began; 255 is all the states but running. One
 * that was preempted on its way to sleep may be woken too, and still waits only once. A wake-up
 * counts if it was complete after the task left, which the run queue's lock puts in order.
 */
#define PREEMPTED "o.prev_state & 255 = 0"
#define BEGAN "iif(" PREEMPTED ", o.ts, w.began)"

enum {
	EXECS,
	RUN_QUEUE
};

static const struct view views[] = {
	[EXECS] = { .name = "execs",
		    .sql = "SELECT ts, pid, comm, filename FROM sched.sched_process_exec" },
	[RUN_QUEUE] = { .name = "run_queue",
			.sql = "SELECT " BEGAN " AS ts, s.next_pid AS pid, s.next_comm AS comm, "
			       "s.next_prio AS prio, s.cpu, s.ts - " BEGAN " AS latency, "
			       "coalesce(" PREEMPTED ", 0) AS preempted FROM sched.sched_switch s "
			       "ASOF LEFT JOIN sched.sched_switch o ON o.prev_pid = s.next_pid "
			       "AND s.ts >= o.ts "
			       "ASOF LEFT JOIN (SELECT u.ts, u.pid, k.ts AS began FROM "
			       "sched.sched_waking k "
			       "JOIN sched.sched_wakeup u ON k.pid = u.pid) w ON w.pid = "
			       "s.next_pid "
			       "AND s.ts >= w.ts "
			       "WHERE s.next_pid != 0 AND (" PREEMPTED
			       " OR w.ts >= coalesce(o.ts, 0))" },
};

struct views task_views(void)
{
	return (struct views){ views, ARRAY_SIZE(views) };
}

/* A file may describe an event of which it holds no record, and the wake-ups would be missed. */
static void need_recorded(struct binder *b, struct span span, const char *name)
{
	const struct event *event = bind_find_event(b, span, "sched", name);
	enum truth is_there = TRUTH_YES;

	if (b->catalog->ops->is_recorded && !b->columns_only)
		is_there = b->catalog->ops->is_recorded(b->catalog, event, b->diag);
	if (is_there == TRUTH_UNKNOWN)
		bind_give_up(b, span);
	if (is_there == TRUTH_NO)
		bind_fail(b, span, "Record sched_switch, sched_waking and sched_wakeup.",
			  "run_queue needs %s, and the recording has none", name);
}

struct relation *bind_task_view(struct binder *b, struct span span, const struct view *view)
{
	bool is_queue = view == &views[RUN_QUEUE];
	const struct bound_expr *pid;
	struct relation *table;

	if (is_queue) {
		need_recorded(b, span, "sched_waking");
		need_recorded(b, span, "sched_wakeup");
	}
	table = bind_view(b, span, view);
	pid = columns_find(b, &table->columns, "pid")->value;
	relation_add_user_stack(b, table, b->slots.items[pid->expr.column].maker,
				is_queue ? bound_source(b, pid)->field : NULL);
	view_add_task(b, table, view->name);
	LIST_EACH(column, table->columns)
		column->in_star |= !is_queue &&
				   (!strcmp(column->name, "ppid") || !strcmp(column->name, "uid") ||
				    !strcmp(column->name, "cmdline"));
	return table;
}
