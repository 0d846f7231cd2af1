/* api/collect.c - decides when a query's intervals and its run end, live or on a recording. */
#include "api/statement.h"
#include "runtime/clock.h"
#include "runtime/replay.h"
#include "source/files/recording.h"

#define NEVER UINT64_MAX

enum {
	LONGEST_WAIT_MS = 100
};

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static uint64_t after(uint64_t time, uint64_t span)
{
	return span && time <= NEVER - span ? time + span : NEVER;
}

/*
 * The run stops a moment after its deadline. That sliver joins the last interval, except in a
 * stream, whose rows are labelled before anyone knows where the run will end.
 */
static void set_boundary(struct histql_statement *statement, uint64_t from)
{
	struct schedule *schedule = &statement->schedule;

	schedule->boundary = after(from, statement->session->settings.interval);
	if (schedule->boundary >= schedule->deadline && !(statement->flags & HISTQL_IS_STREAM))
		schedule->boundary = NEVER;
}

static void set_schedule(struct histql_statement *statement, uint64_t started)
{
	statement->schedule = (struct schedule){
		.started = started,
		.deadline = after(started, statement->session->settings.duration),
		.stopped = NEVER,
	};
	set_boundary(statement, started);
	statement->phase = PHASE_COLLECTING;
}

void collect_next_interval(struct histql_statement *statement)
{
	set_boundary(statement, statement->schedule.boundary);
	statement->phase = PHASE_COLLECTING;
}

static bool install(struct histql_statement *statement)
{
	struct histql *session = statement->session;
	const struct settings *settings = &session->settings;
	struct diag *diag = &session->diag;
	unsigned removed = 0;

	/* Somebody else's litter is no reason to refuse this query. */
	if (!run_cleanup(session->tracefs, &removed, diag)) {
		diag_note(diag, "could not remove what a killed run left: %s", diag->message);
		diag_clear(diag);
	}
	statement->run_options = (struct run_options){
		.tracefs = session->tracefs,
		.catalog = session->catalog,
		.losses = &statement->losses,
		.scope_pid = settings->only_target ? statement->translator.target : 0,
		.scope_local_pid = settings->only_target ? settings->target : 0,
		.capture_path = settings->capture ? settings->capture : "histql.trace",
	};
	if (!session_guard(session, &statement->arena, view_find_row_views))
		return false;
	statement->run = run_install(&statement->plan->program, &statement->run_options, diag);
	return statement->run;
}

bool collect_start(struct histql_statement *statement)
{
	struct histql *session = statement->session;
	struct executor_options options = {
		.catalog = session->catalog,
		.losses = &statement->losses,
		.running_totals = session->settings.running_totals,
	};
	uint64_t started;

	if (statement->flags & HISTQL_IS_LIVE) {
		if (!install(statement))
			return false;
		run_lend_scope(statement->run, &options);
	}
	statement->executor = executor_new(statement->plan->root, &options, &session->diag);
	if (!statement->executor ||
	    !session_guard(session, &statement->arena, view_push_stored_rows))
		return false;
	if (statement->run) {
		if (!run_start(statement->run, statement->executor, &started))
			return false;
	} else if (session->recording) {
		statement->replay = replay_new(session->recording, statement->executor,
					       &statement->losses, &session->diag);
		if (!statement->replay)
			return false;
		started = recording_first_time(session->recording);
	} else {
		return executor_flush(statement->executor, true);
	}
	set_schedule(statement, started);
	return true;
}

static bool end_interval(struct histql_statement *statement)
{
	statement->schedule.shown_end = statement->schedule.boundary;
	statement->phase = PHASE_INTERVAL_ROWS;
	return executor_flush(statement->executor, false);
}

static bool end_last_interval(struct histql_statement *statement)
{
	if (!(statement->flags & HISTQL_IS_STREAM))
		statement->schedule.shown_end = statement->schedule.stopped;
	statement->phase = PHASE_LAST_ROWS;
	return executor_flush(statement->executor, true);
}

static bool counts_in_kernel(const struct histql_statement *statement)
{
	LIST_EACH(table, statement->plan->program.tables)
		if (table->partial)
			return true;
	return false;
}

/* A kernel table tells only what it holds now, so the intervals that were missed become one. */
static bool end_live_interval(struct histql_statement *statement)
{
	struct schedule *schedule = &statement->schedule;
	uint64_t interval = statement->session->settings.interval;
	uint64_t time = clock_now();

	if (counts_in_kernel(statement) && time > schedule->boundary)
		schedule->boundary += (time - schedule->boundary) / interval * interval;
	return run_read_tables(statement->run) && end_interval(statement);
}

/* The triggers go before the rows are given, since their reader may take any time. */
static bool end_live_run(struct histql_statement *statement)
{
	struct diag *diag = &statement->session->diag;
	struct run *run = statement->run;

	if (!run_read_tables(run) || !end_last_interval(statement) || !run_finish(run))
		return false;
	statement->events = run_event_count(run);
	statement->run = NULL;
	if (!run_remove(run)) {
		diag_system(&statement->epilogue, "%s", diag->message);
		diag_hint(&statement->epilogue, "%s", diag->hint);
		diag_clear(diag);
	}
	return true;
}

static bool stop_if_due(struct histql_statement *statement)
{
	struct schedule *schedule = &statement->schedule;

	if (schedule->stopped != NEVER ||
	    !(statement->session->stop_requested || clock_now() >= schedule->deadline ||
	      executor_is_satisfied(statement->executor)))
		return true;
	if (counts_in_kernel(statement))
		schedule->boundary = NEVER;
	return run_stop(statement->run, &schedule->stopped);
}

static int wait_before(uint64_t time)
{
	int wait = clock_timeout(time, LONGEST_WAIT_MS);

	return wait ? wait : 1; /* for the events that are still on their way */
}

static bool collect_live(struct histql_statement *statement)
{
	const struct schedule *schedule = &statement->schedule;
	bool reached = false;

	if (!stop_if_due(statement))
		return false;

	bool is_running = schedule->stopped == NEVER;
	uint64_t until = earlier(schedule->boundary, schedule->stopped);

	if (!is_running && executor_is_satisfied(statement->executor))
		return end_live_run(statement);
	if (!run_collect(statement->run, until, wait_before(earlier(until, schedule->deadline)),
			 is_running ? statement->session->wake_fd : -1, &reached))
		return false;
	statement->events = run_event_count(statement->run);
	if (!reached)
		return true;
	return until == schedule->stopped ? end_live_run(statement) : end_live_interval(statement);
}

static bool collect_recorded(struct histql_statement *statement)
{
	struct histql *session = statement->session;
	struct schedule *schedule = &statement->schedule;
	bool reached = false;

	if (session->stop_requested)
		return diag_system(&session->diag, "stopped before the end of the recording");
	if (!replay_collect(statement->replay, earlier(schedule->boundary, schedule->deadline),
			    &reached))
		return false;
	statement->events = replay_event_count(statement->replay);

	bool is_done = replay_is_done(statement->replay);
	bool is_satisfied = executor_is_satisfied(statement->executor);
	uint64_t end = schedule->deadline;

	if (is_done || is_satisfied)
		end = earlier(end, after(recording_time(session->recording), 1));
	else if (!reached)
		return true;
	if (schedule->boundary < end && !is_satisfied)
		return end_interval(statement);
	schedule->stopped = end;
	replay_finish(statement->replay);
	return end_last_interval(statement);
}

bool collect_more(struct histql_statement *statement)
{
	struct schedule *schedule = &statement->schedule;

	schedule->shown_end = earlier(schedule->boundary, schedule->deadline);
	return statement->replay ? collect_recorded(statement) : collect_live(statement);
}

uint64_t collect_elapsed(const struct histql_statement *statement)
{
	const struct schedule *schedule = &statement->schedule;

	if (!schedule->stopped)
		return 0;

	uint64_t time =
		statement->replay ? recording_time(statement->session->recording) : clock_now();

	time = earlier(time, schedule->stopped);
	return time > schedule->started ? time - schedule->started : 0;
}
