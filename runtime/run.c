/*
 * runtime/run.c - the event source for the running kernel: one program's life, from installing it
 * to removing it. Its clock is the trace clock.
 */
#include "runtime/run.h"

#include <poll.h>
#include <stdlib.h>

#include "runtime/capture.h"
#include "runtime/clock.h"
#include "runtime/event_source.h"
#include "runtime/hist/tables.h"
#include "runtime/probes.h"
#include "runtime/ring/collector.h"
#include "runtime/save/headers.h"
#include "runtime/save/recorder.h"
#include "runtime/tasks/follower.h"
#include "runtime/tasks/pids.h"
#include "runtime/tracefs/gate.h"
#include "runtime/tracefs/osnoise.h"
#include "runtime/tracefs/tracer_settings.h"
#include "runtime/tracefs/watch.h"
#include "runtime/views/view_watch.h"
#include "source/machine/source.h"

#define WATCH_PERIOD SECOND

enum {
	LONGEST_WAIT_MS = 100
};

struct run {
	struct source_cursor cursor;
	const struct program *program;
	struct run_options options;
	struct diag *diag;
	struct trace_clock clock;
	struct control control;
	struct installation installation;

	struct follower follower;

	struct executor *executor;
	const char *ring_instances[RING_INSTANCES];
	struct dispatcher dispatcher;
	struct collector *collector; /* NULL without ring scans */
	struct perf_rings *perf;     /* NULL unless it takes samples or names user code */
	struct tables *tables;
	struct watch watch;
	struct probe_watch probes;
	struct view_watch row_views;
	struct capture_writer capture;
	struct recorder *recorder; /* or NULL */
	uint64_t next_watch;
	bool is_cut_off; /* events after `cursor.end` were recorded, and are left out */
};

static struct run *run_of(struct source_cursor *cursor)
{
	return (struct run *)cursor;
}

static bool is_stopped(const struct run *run)
{
	return run->cursor.end != NEVER;
}

bool run_can_follow_names(const char *tracefs)
{
	struct path path = path_of_event(NULL, "task/task_rename", "format");
	struct buffer format = { 0 };
	struct diag ignored = { 0 };
	struct control control;
	bool can;

	if (!pids_are_global() || !control_open(&control, tracefs, &ignored))
		return false;
	can = !control_read(&control, &path, &format) &&
	      text_contains(buffer_contents(&format), " pid;");
	buffer_free(&format);
	control_close(&control);
	return can;
}

static bool follow_tasks(struct run *run)
{
	bool ok = follower_open(&run->follower, &run->control, run->program, &run->options,
				run->diag);

	run->cursor.scope = run->follower.tasks;
	run->cursor.in_scope = run->follower.tasks ? tasks_in_scope : NULL;
	return ok;
}

static bool check_needs(struct run *run)
{
	const struct program *program = run->program;

	if (program->follows_names && !pids_are_global()) {
		diag_system(run->diag,
			    "cannot follow the names of tasks from inside a PID namespace");
		return diag_hint(run->diag, "Use --engine kernel, or leave comm out.");
	}
	LIST_EACH(view, run->options.row_views)
		if (!probes_check_switches(&run->control, *view, run->diag))
			return false;
	return probes_check_switches(&run->control, program, run->diag) &&
	       trace_clock_find(&run->clock, run->diag) &&
	       install_check_memory(program, run->diag) &&
	       (!run->capture.instance || capture_prepare(&run->capture, program, run->clock));
}

static bool is_read_by(const struct program *program)
{
	return program->install.count;
}

static void remove_dead_runs(const char *tracefs, struct diag *diag)
{
	unsigned removed = 0;

	/* What somebody else left is no reason to refuse this query. */
	if (!run_cleanup(tracefs, &removed, diag)) {
		diag_note(diag, "could not remove what a killed run left: %s", diag->message);
		diag_clear(diag);
	}
}

/* Needs no memory. */
static bool close_cursor(struct source_cursor *cursor)
{
	struct run *run = run_of(cursor);
	bool ok;

	/* An open file pins its instance. */
	collector_close(run->collector);
	perf_rings_close(run->perf);
	tables_close(run->tables);
	view_watch_close(&run->row_views);
	probe_watch_close(&run->probes);
	dispatcher_free(&run->dispatcher);
	watch_free(&run->watch);
	capture_free(&run->capture);
	recorder_close(run->recorder);
	/* If the tasks' instance will not go, the search by prefix tries again and says why. */
	run->installation.has_leftovers |= !follower_close(&run->follower);
	ok = install_remove(&run->installation, run->diag);
	control_close(&run->control);
	free(run);
	return ok;
}

static bool open_recorder(struct run *run)
{
	if (!run->options.record_path)
		return true;
	run->recorder = recorder_open(&run->control, &run->options, run->diag);
	return run->recorder && recorder_prepare(run->recorder, run->program) &&
	       (!run->program->follows_scope || recorder_watch_scope(run->recorder, &run->cursor));
}

static bool open_perf(struct run *run)
{
	if (!run->program->samplers.count && !run->program->names_user_code)
		return true;
	run->perf = perf_rings_open(run->program, &run->options, run->clock, run->diag);
	return run->perf;
}

/* Installs all of `program`, with its events hidden, or none of it. */
static struct source_cursor *open_cursor(const struct program *program,
					 const struct run_options *options, struct diag *diag)
{
	struct run *run = calloc(1, sizeof(*run));

	if (!run) {
		diag_no_memory(diag);
		return NULL;
	}
	remove_dead_runs(options->tracefs, diag);
	run->cursor.end = NEVER;
	LIST_EACH(table, program->tables)
		run->cursor.has_aggregates |= table->partial != NULL;
	run->program = program;
	run->options = *options;
	run->diag = diag;
	run->capture = (struct capture_writer){
		.control = &run->control,
		.instance = program->instances[INSTANCE_CAPTURE],
		.path = options->capture_path,
		.catalog = options->catalog,
		.diag = diag,
	};
	run->installation = (struct installation){ .control = &run->control, .program = program };
	if (control_open(&run->control, options->tracefs, diag) && check_needs(run) &&
	    open_perf(run) && install_claim(&run->installation, diag) &&
	    (!program->tracer.shared.count ||
	     osnoise_borrow(&run->installation, options->catalog->cpus, diag)) &&
	    install_apply(&run->installation, diag) &&
	    tracer_settings_check(&run->control, program, diag) && follow_tasks(run) &&
	    open_recorder(run))
		return &run->cursor;
	close_cursor(&run->cursor);
	return NULL;
}

/* Totals cannot be cut off at an earlier moment, so the events beside them must all be read. */
static uint64_t most_backlog(const struct run *run)
{
	return run->cursor.has_aggregates ? UINT64_MAX : memory_for_collecting(run->options.memory);
}

static bool open_collector(struct run *run)
{
	for (size_t i = 0; i < INSTANCES; i++)
		run->ring_instances[i] = run->program->instances[i];
	run->ring_instances[INSTANCE_TASKS] = run->follower.program.instances[INSTANCE_MAIN];
	run->dispatcher = (struct dispatcher){ .tasks = run->follower.tasks,
					       .changes = &run->follower.changes,
					       .perf = run->perf,
					       .recorder = run->recorder,
					       .stacks.catalog = run->options.catalog,
					       .losses = run->options.losses,
					       .diag = run->diag };
	run->dispatcher.long_size = kernel_long_size(&run->control, run->diag);
	if (!run->dispatcher.long_size ||
	    !dispatcher_build(&run->dispatcher, run->program, run->executor))
		return false;
	run->collector = collector_open(&run->control, run->ring_instances, run->program,
					&run->dispatcher, run->clock, most_backlog(run));
	return run->collector != NULL;
}

/*
 * No gate holds samples back. Where they are rows, they are taken for longer than the gate is open,
 * and the run is a span of time within that.
 */
static bool has_sampled_rows(const struct run *run)
{
	LIST_EACH(sampler, run->program->samplers)
		if (sampler->gives_rows)
			return true;
	return false;
}

static bool open_gate(struct run *run)
{
	struct source_cursor *cursor = &run->cursor;

	if (run->perf && !perf_rings_start(run->perf))
		return false;
	cursor->started = trace_clock_now(run->clock);
	run->next_watch = cursor->started + WATCH_PERIOD;
	if (!gate_open(&run->installation, run->options.scope_local_pid, run->diag))
		return false;
	if (has_sampled_rows(run)) {
		cursor->started = trace_clock_now(run->clock);
		collector_begin(run->collector, cursor->started);
	}
	return true;
}

static bool start(struct source_cursor *cursor, struct executor *executor)
{
	struct run *run = run_of(cursor);
	const struct program *program = run->program;
	pid_t scope = run->options.scope_local_pid;
	struct scope *tasks = run->follower.tasks;
	struct diag *diag = run->diag;

	run->executor = executor;
	if (program->freezing_root)
		executor_set_aside(executor, program->freezing_root);
	run->tables = tables_open(&run->control, program, run->options.losses, diag);
	if (!run->tables ||
	    !probe_watch_open(&run->probes, &run->control, program, program, diag) ||
	    !view_watch_open(&run->row_views, &run->control, &run->options.row_views, program,
			     run->options.losses, diag) ||
	    !view_watch_start(&run->row_views) ||
	    (program->ring_scans.count && !open_collector(run)) ||
	    ((program->follows_names || program->task_attributes) &&
	     !tasks_seed(tasks, run->clock, diag)) ||
	    (program->follows_scope && !tasks_seed_scope(tasks, &run->control, scope, diag)))
		return false;
	return open_gate(run) && watch_cpus(&run->watch, &run->control, diag) &&
	       watch_program(&run->watch, &run->control, program, diag) &&
	       watch_program(&run->watch, &run->control, &run->follower.program, diag);
}

static bool look_for_changes(struct run *run)
{
	return watch_compare(&run->watch.files, &run->control, run->options.losses, run->diag) &&
	       tracer_settings_watch(&run->control, run->program, run->options.losses, run->diag) &&
	       watch_marker_forwards(&run->control, run->program, run->options.losses, run->diag);
}

static bool look_at_probes(struct run *run, bool is_last)
{
	struct losses *losses = run->options.losses;

	return probe_watch_look(&run->probes, is_last, losses, run->diag) &&
	       (!run->follower.program.kprobes.count ||
		probe_watch_look(&run->follower.probes, is_last, losses, run->diag));
}

static bool look_for_losses(struct run *run)
{
	run->next_watch = trace_clock_now(run->clock) + WATCH_PERIOD;
	return look_for_changes(run) && tables_watch(run->tables) &&
	       view_watch_look(&run->row_views, false) && look_at_probes(run, false) &&
	       (!run->collector || collector_watch(run->collector));
}

static void count_events(struct run *run)
{
	run->cursor.events = run->collector ? collector_event_count(run->collector) : 0;
	run->cursor.instructions = run->cursor.events * run->program->costs.of_record +
				   tables_instructions(run->tables);
	if (run->cursor.has_aggregates || !run->collector)
		run->cursor.events += tables_hits(run->tables);
}

static int wait_before(const struct run *run, uint64_t time)
{
	int wait = trace_clock_timeout(
		run->clock, time,
		run->capture.maximum_file.text[0] || run->program->freezing_root ? CAPTURE_WATCH_MS
										 : LONGEST_WAIT_MS);

	return wait ? wait : 1; /* for the events that are still on their way */
}

static bool freeze_capture(struct run *run)
{
	const struct program *program = run->program;
	const struct value *row;

	if (!program->freezing_root)
		return true;
	while ((row = executor_next_row_of(run->executor, program->freezing_root)))
		capture_offer(&run->capture, row, program->freezing_width);
	return capture_freeze(&run->capture);
}

static bool next_batch(struct source_cursor *cursor, uint64_t until, uint64_t deadline,
		       bool *reached)
{
	struct run *run = run_of(cursor);
	struct pollfd wake = { .fd = is_stopped(run) ? -1 : run->options.wake_fd,
			       .events = POLLIN };
	int wait_ms = wait_before(run, time_earlier(until, deadline));

	if (!is_stopped(run) && trace_clock_now(run->clock) >= run->next_watch &&
	    !look_for_losses(run))
		return false;
	if (!capture_watch(&run->capture))
		return false;
	/* An event that had passed the gate as it closed may bear a later time. */
	if (until >= cursor->end && !run->is_cut_off)
		until = NEVER;
	/* A file ends exactly at -d, so a run that makes one must too. */
	if (run->recorder && until > deadline) {
		until = deadline;
		if (is_stopped(run))
			cursor->end = time_earlier(cursor->end, deadline);
	}
	if (!run->collector) {
		if (!is_stopped(run))
			(void)poll(&wake, 1,
				   trace_clock_timeout(run->clock,
						       time_earlier(until, run->next_watch),
						       wait_ms));
		*reached = is_stopped(run) || trace_clock_now(run->clock) >= until;
	} else if (!collector_collect(run->collector, until, wait_ms, wake.fd, reached)) {
		return false;
	}
	if (run->recorder && until == deadline)
		*reached &= is_stopped(run);
	cursor->is_out_of_memory = run->collector && collector_is_full(run->collector);
	count_events(run);
	return freeze_capture(run);
}

static bool read_aggregates(struct source_cursor *cursor)
{
	struct run *run = run_of(cursor);

	return tables_read(run->tables, run->executor,
			   is_stopped(run) ? READING_LAST : READING_INTERVAL);
}

static uint64_t present(const struct source_cursor *cursor)
{
	return trace_clock_now(((const struct run *)cursor)->clock);
}

/* All events stop together, so the result is whole up to that moment, whatever the reason. */
static bool close_gate(struct run *run)
{
	uint64_t last_open = trace_clock_now(run->clock);

	if (!look_for_changes(run) || !gate_close(&run->installation, run->diag) ||
	    (run->perf && !perf_rings_stop(run->perf)))
		return false;
	run->is_cut_off = has_sampled_rows(run);
	run->cursor.end = run->is_cut_off ? last_open : trace_clock_now(run->clock);
	if (run->collector)
		collector_end(run->collector);
	return true;
}

static bool stop(struct source_cursor *cursor, enum stop_cause cause)
{
	struct run *run = run_of(cursor);

	if (!is_stopped(run) && !close_gate(run))
		return false;
	if (cause == STOP_OUT_OF_MEMORY && run->collector && !cursor->has_aggregates) {
		uint64_t end = cursor->started;

		run->is_cut_off = true;
		if (!collector_cut_off(run->collector, &end))
			return false;
		cursor->end = time_earlier(cursor->end, end);
	}
	return true;
}

static bool finish(struct source_cursor *cursor)
{
	struct run *run = run_of(cursor);

	if (!tables_audit(run->tables) || !view_watch_look(&run->row_views, true))
		return false;
	if (run->perf)
		perf_rings_audit(run->perf);
	count_events(run);
	if (run->follower.tasks)
		tasks_note_unknown(run->follower.tasks, run->diag);
	rows_note_unreadable((run->collector ? collector_unreadable(run->collector) : 0) +
				     tables_unreadable(run->tables),
			     run->diag);
	return (!run->collector || collector_watch(run->collector)) && look_at_probes(run, true) &&
	       (!run->recorder || recorder_finish(run->recorder, cursor)) && freeze_capture(run) &&
	       (!run->capture.instance || capture_save(&run->capture));
}

const struct event_source kernel_source = {
	.open = source_open_live,
	.close = source_close,
	.is_read_by = is_read_by,
	.open_cursor = open_cursor,
	.start = start,
	.next_batch = next_batch,
	.read_aggregates = read_aggregates,
	.time = present,
	.stop = stop,
	.finish = finish,
	.close_cursor = close_cursor,
};

const struct event_source schema_source = { .open = source_open_schema, .close = source_close };
