/* api/collect.c - connects a query's executor to the session's event source. */
#include "api/statement.h"
#include "codegen/branch.h"
#include "runtime/clock.h"

static void set_run_options(struct histql_statement *statement)
{
	struct histql *session = statement->session;
	const struct settings *settings = &session->settings;

	statement->run_options = (struct run_options){
		.tracefs = session->tracefs,
		.catalog = session->catalog,
		.losses = &statement->losses,
		.duration = settings->duration,
		.interval = settings->interval,
		.scope_pid = settings->only_target ? statement->translator.target : 0,
		.scope_local_pid = settings->only_target ? settings->target : 0,
		.scope_cgroup = settings->cgroup,
		.capture_path = settings->capture ? settings->capture : "histql.trace",
		.target_pid = statement->translator.target,
		.record_path = settings->record,
		.unwinds_dwarf = settings->unwinds_dwarf,
		.wake_fd = session->wake_fd,
		.aggregate_views = statement->run_options.aggregate_views,
		.running_totals = settings->running_totals,
	};
}

static bool open_source(struct histql_statement *statement)
{
	struct histql *session = statement->session;

	statement->run_options.row_views = (struct programs){ 0 };
	return session_guard(session, &statement->arena, view_find_row_views) &&
	       driver_open(&statement->driver, statement->source, &statement->plan->program,
			   &statement->run_options, &session->diag);
}

static bool compile_for_process(struct histql *session)
{
	struct histql_statement *statement = session->statement;
	struct plan *plan = together_compile(statement, PURPOSE_RUN);

	if (plan)
		statement->plan = plan;
	return plan;
}

/* No fact foretold that the kernel would refuse a trigger, but the process needs none. */
static bool fall_back_to_process(struct histql_statement *statement)
{
	struct histql *session = statement->session;
	struct diag *diag = &session->diag, refusal = *diag;
	bool opened;

	if (!diag->refusal || !statement->plan->has_cut || session->settings.engine != ENGINE_AUTO)
		return false;
	diag_clear(diag);
	session->settings.engine = ENGINE_USER;
	opened = session_guard(session, &statement->arena, compile_for_process) &&
		 open_source(statement);
	session->settings.engine = ENGINE_AUTO;
	if (opened)
		diag_note(diag, "the query runs in the process, because %s", refusal.message);
	else
		*diag = refusal;
	return opened;
}

static bool add_other_roots(struct histql_statement *statement)
{
	for (size_t i = 1; i < statement->plan->roots.count; i++)
		if (!executor_add_root(statement->executor, statement->plan->roots.items[i]))
			return false;
	return true;
}

static bool has_join(const struct histql_statement *statement)
{
	LIST_EACH(query, statement->queries)
		if (count_nodes((*query)->bound.query->root, NODE_JOIN))
			return true;
	return false;
}

bool collect_start(struct histql_statement *statement)
{
	struct histql *session = statement->session;
	bool reads_events = statement->source;
	struct executor_options options = {
		.catalog = session->catalog,
		.losses = &statement->losses,
		.running_totals = session->settings.running_totals,
	};
	const struct driver_options schedule = {
		.memory = session->settings.memory,
		.is_stream = statement->flags & HISTQL_IS_STREAM,
		.stop_requested = &session->stop_requested,
	};

	set_run_options(statement);
	if (!options.catalog->is_recording &&
	    !trace_clock_wall_offset(&options.catalog->wall_clock_offset, &session->diag))
		return false;
	if (!overhead_watch_init(&statement->overhead, &session->diag))
		return false;
	if (reads_events) {
		if (!open_source(statement) && !fall_back_to_process(statement))
			return false;
		options.in_scope = statement->driver.cursor->in_scope;
		options.scope = statement->driver.cursor->scope;
	}
	if (has_join(statement) &&
	    !guard_open(&statement->guard, session, statement->flags & HISTQL_IS_LIVE, &options))
		return false;
	statement->executor = executor_new(statement->plan->root, &options, &session->diag);
	if (!statement->executor || !add_other_roots(statement) ||
	    (statement->source != &view_source &&
	     !session_guard(session, &statement->arena, view_push_stored_rows)))
		return false;
	if (!reads_events)
		return executor_flush(statement->executor, true);
	statement->phase = PHASE_COLLECTING;
	return driver_start(&statement->driver, statement->executor, &schedule);
}

/* The triggers go before the rows are given, since their reader may take any time. */
static void close_source(struct histql_statement *statement)
{
	struct diag *diag = &statement->session->diag;

	if (driver_close(&statement->driver))
		return;
	statement->deferred_error = *diag;
	diag_clear(diag);
}

bool collect_more(struct histql_statement *statement)
{
	enum driver_step step = driver_step(&statement->driver);

	if (step != DRIVER_FAILED)
		overhead_watch_look(statement);
	if (step == DRIVER_INTERVAL_END)
		statement->phase = PHASE_INTERVAL_ROWS;
	if (step == DRIVER_END) {
		statement->phase = PHASE_LAST_ROWS;
		close_source(statement);
	}
	return step != DRIVER_FAILED;
}
