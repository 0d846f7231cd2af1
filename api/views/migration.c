/*
 * api/views/migration.c - gives a view of format 1 the read plan that its file lacks.
 *
 * The file has the SQL and the commands that release 0.1.0 made of it. So the SQL is compiled with
 * what that release knew, and the plan is trusted only if the same commands come out. No SQL or
 * rule here may change: a rule or built-in view that came later is off because it is not listed.
 */
#include <stdio.h>
#include <string.h>

#include "api/statement.h"
#include "api/views/plan.h"

#define OLD_VIEW(name, flaw)                                                                       \
	"warning: a materialized view of histql 0.1.0 uses that release's " name ", which " flaw   \
	"; drop the view and create it again"

static const struct view builtins[] = {
	{ .name = "block_io",
	  .sql = "SELECT i.ts, c.dev, c.sector, i.bytes, i.rwbs, i.comm, c.ts - i.ts AS latency "
		 "FROM block.block_rq_issue i JOIN block.block_rq_complete c USING (dev, sector)",
	  .note = OLD_VIEW("block_io", "misses and mispairs flushes") },
	{ .name = "irqs",
	  .sql = "SELECT e.ts, x.cpu, x.irq, e.name, x.ts - e.ts AS latency "
		 "FROM irq.irq_handler_entry e JOIN irq.irq_handler_exit x USING (cpu, irq)" },
	{ .name = "off_cpu",
	  .sql = "SELECT o.ts, i.next_pid AS pid, i.next_comm AS comm, o.prev_state AS state, "
		 "o.stack, i.ts - o.ts AS latency "
		 "FROM sched.sched_switch o JOIN sched.sched_switch i ON o.prev_pid = i.next_pid "
		 "AND o.prev_pid != 0 AND i.next_pid != 0 AND NOT o.prev_state & 48" },
	{ .name = "softirqs",
	  .sql = "SELECT e.ts, x.cpu, x.vec, symbolic(x.vec) AS name, x.ts - e.ts AS latency "
		 "FROM irq.softirq_entry e JOIN irq.softirq_exit x USING (cpu, vec)" },
	{ .name = "syscalls",
	  .sql = "SELECT e.ts, x.pid, e.comm, x.id, syscall_name(x.id) AS name, x.ret, "
		 "x.ts - e.ts AS latency "
		 "FROM raw_syscalls.sys_enter e JOIN raw_syscalls.sys_exit x USING (common_pid, "
		 "id)" },
	{ .name = "wakeups",
	  .sql = "SELECT w.ts, s.next_pid AS pid, s.next_comm AS comm, s.next_prio AS prio, s.cpu, "
		 "s.ts - w.ts AS latency "
		 "FROM sched.sched_waking w JOIN sched.sched_switch s ON w.pid = s.next_pid "
		 "UNLESS sched.sched_switch p ON p.prev_pid = w.pid",
	  .note = OLD_VIEW("wakeups", "misses a task that is woken as it leaves its CPU") },
};

static const struct view_profile release_0_1 = {
	.builtins = { builtins, ARRAY_SIZE(builtins) },
	.rules = "key-condition,own-syscall-event,pid-filter,early-filter,shared-key,no-idle,"
		 "count-at-end,two-sums,plain-instance,size-by-key",
	.is_release_0_1 = true,
};

static bool same_string(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

static bool same_steps(const struct steps *stored, const struct steps *compiled)
{
	bool is_same = stored->count == compiled->count;

	for (size_t i = 0; is_same && i < stored->count; i++) {
		const struct step *a = &stored->items[i], *b = &compiled->items[i];

		is_same = a->kind == b->kind && a->instance_id == b->instance_id &&
			  same_string(a->file, b->file) && same_string(a->text, b->text);
	}
	return is_same;
}

static bool migrate(const struct translator *translator, struct stored_view *view)
{
	const struct program *stored = &view->format_1->commands;
	struct diag *diag = &translator->session->diag;
	struct view_profile profile = release_0_1;
	struct read_plan plan;

	profile.misreads_address = &view->format_1->misreads_address;
	if (!view_make_plan(translator, &view->definition, view->format_1->table_size, &profile,
			    &plan))
		return false;
	if (same_steps(&stored->install, &plan.program.install) &&
	    same_steps(&stored->open, &plan.program.open))
		return view_file_upgrade(view, &plan, diag);
	diag_system(diag,
		    "view \"%s\" was compiled differently, by another version of histql or "
		    "against events that have changed",
		    view->definition.name);
	return diag_hint(diag, "Drop it and create it again.");
}

/* Returns, even if memory runs out, so that the caller can put back what it has changed. */
static bool migrate_in(struct translator *translator, struct stored_view *view, jmp_buf *exhausted)
{
	translator->arena->exhausted = exhausted;
	if (setjmp(*exhausted))
		return diag_no_memory(&translator->session->diag);
	return migrate(translator, view);
}

bool view_migrate(const struct translator *translator, struct stored_view *view)
{
	struct histql *session = translator->session;
	struct translator inner = *translator;
	const struct facts facts = session->catalog->facts;
	struct arena scratch = { 0 };
	jmp_buf exhausted;
	bool ok;

	if (view->format_1->is_being_migrated)
		return diag_system(&session->diag, "view \"%s\" is made from itself",
				   view->definition.name);
	inner.arena = &scratch;
	view->format_1->is_being_migrated = true;
	session->catalog->facts = facts_of_release_0_1();
	session->catalog->facts.asked = view->format_1->assumes;
	ok = migrate_in(&inner, view, &exhausted);
	session->catalog->facts = facts;
	view->format_1->is_being_migrated = false;
	arena_free(&scratch);
	return ok;
}

/* Asking also passes the assumptions on to a view that is being migrated, and is made from this. */
void view_check_assumptions(struct histql *session, const struct stored_view *view)
{
	if (view->format_1 && view->format_1->assumes[FACT_COMPAT_DISPATCHER])
		notes_add_once(session->diag.notes,
			       OLD_VIEW("syscalls", "gives a 32-bit program's calls wrong names"));
	if (view->format_1 && view->format_1->misreads_address)
		loss_suspect(&session->statement->losses, LOSS_OLD_VIEW,
			     "release 0.1.0 took a pointer for an IP address in view ",
			     view->definition.name);
	for (enum fact fact = 0; view->format_1 && fact < FACTS; fact++) {
		const struct fact_info *info = fact_info(fact);
		char warning[512];

		if (!view->format_1->assumes[fact] || !info->without ||
		    truth_of(fact_holds(&session->catalog->facts, fact)) == info->in_release_0_1)
			continue;
		(void)snprintf(warning, sizeof(warning),
			       "view \"%s\" was made by release 0.1.0, and on this kernel ",
			       view->definition.name);
		loss_suspect(&session->statement->losses, LOSS_OLD_VIEW, warning, info->without);
	}
}
