#include "runtime/run.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "runtime/capture.h"
#include "runtime/clock.h"
#include "runtime/hist/tables.h"
#include "runtime/ring/collector.h"
#include "runtime/tasks/pids.h"
#include "runtime/tasks/tasks.h"
#include "runtime/tracefs/gate.h"
#include "runtime/tracefs/watch.h"
#include "runtime/views/input_views.h"

#define WATCH_PERIOD SECOND

/* Every birth and renaming of a task, which must not wait behind the main instance's gate. */
static const struct step task_steps[] = {
	{ STEP_INSTANCE, INSTANCE_MAIN, NULL, NULL, NULL },
	{ STEP_APPEND, INSTANCE_MAIN, "trace_clock", "mono", NULL },
	{ STEP_APPEND, INSTANCE_MAIN, "events/task/task_newtask/enable", "1", NULL },
	{ STEP_APPEND, INSTANCE_MAIN, "events/task/task_rename/enable", "1", NULL },
	{ STEP_APPEND, INSTANCE_MAIN, "events/sched/sched_process_free/enable", "1", NULL },
};

struct run {
	const struct program *program;
	struct run_options options;
	struct diag *diag;
	struct control control;
	struct installation installation;

	struct scope *tasks; /* NULL unless they are followed */
	char task_instance[RUN_PREFIX_BYTES + sizeof("_tasks")];
	struct step task_steps[ARRAY_SIZE(task_steps)];
	struct program task_program;
	struct installation task_installation;

	struct executor *executor;
	const char *ring_instances[RING_INSTANCES];
	struct dispatcher dispatcher;
	struct collector *collector; /* NULL without feeds */
	struct tables *tables;
	struct watch watch;
	struct input_views input_views;
	struct capture_keeper capture;
	uint64_t next_watch, counted_misses;
	uint64_t stopped; /* 0 until then */
};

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
	(void)snprintf(run->task_instance, sizeof(run->task_instance), "%s_tasks",
		       run->program->prefix);
	for (size_t i = 0; i < ARRAY_SIZE(task_steps); i++)
		run->task_steps[i] = task_steps[i];
	run->task_program = (struct program){
		.instances[INSTANCE_MAIN] = run->task_instance,
		.install = { .items = run->task_steps, .count = ARRAY_SIZE(task_steps) },
	};
	run->tasks = tasks_new();
	return (run->tasks || diag_no_memory(run->diag)) &&
	       install_apply(&run->task_installation, run->diag);
}

static bool check_needs(struct run *run)
{
	const struct program *program = run->program;

	if (program->follows_names && !run_can_follow_names(run->options.tracefs)) {
		diag_system(run->diag, "cannot follow the names of tasks %s",
			    pids_are_global() ? "on this kernel" : "from inside a PID namespace");
		return diag_hint(run->diag, "Use --engine kernel, or leave comm out.");
	}
	return install_check_memory(program, run->diag) &&
	       (!run->capture.instance || capture_prepare(&run->capture, program));
}

struct run *run_install(const struct program *program, const struct run_options *options,
			struct diag *diag)
{
	struct run *run = calloc(1, sizeof(*run));

	if (!run) {
		diag_no_memory(diag);
		return NULL;
	}
	run->program = program;
	run->options = *options;
	run->diag = diag;
	run->capture = (struct capture_keeper){
		.control = &run->control,
		.instance = program->instances[INSTANCE_CAPTURE],
		.path = options->capture_path,
		.cpus = options->catalog->cpus,
		.diag = diag,
	};
	run->installation = (struct installation){ .control = &run->control, .program = program };
	run->task_installation =
		(struct installation){ .control = &run->control, .program = &run->task_program };
	if (control_open(&run->control, options->tracefs, diag) && check_needs(run) &&
	    install_claim(&run->installation, diag) && install_apply(&run->installation, diag) &&
	    (!(program->follows_names || program->follows_scope) || follow_tasks(run)))
		return run;
	run_remove(run);
	return NULL;
}

void run_lend_scope(struct run *run, struct executor_options *options)
{
	options->in_scope = run->tasks ? tasks_in_scope : NULL;
	options->scope = run->tasks;
}

static bool read_long_size(struct run *run)
{
	struct path path = path_in(NULL, "events/header_page");
	struct buffer header = { 0 };
	bool ok = control_fetch(&run->control, &path, &header, run->diag);
	struct text rest = buffer_contents(&header);
	uint64_t size = 0;

	if (text_skip_past(&rest, " commit;"))
		(void)text_number_after(rest, "size:", &size);
	buffer_free(&header);
	run->dispatcher.long_size = (unsigned)size;
	return ok && (size == 4 || size == 8 ||
		      diag_system(run->diag, "the kernel's ring buffer has an unknown layout"));
}

static bool open_collector(struct run *run)
{
	for (size_t i = 0; i < INSTANCES; i++)
		run->ring_instances[i] = run->program->instances[i];
	run->ring_instances[INSTANCE_TASKS] = run->task_instance;
	run->dispatcher = (struct dispatcher){ .tasks = run->tasks,
					       .stacks.catalog = run->options.catalog,
					       .losses = run->options.losses,
					       .diag = run->diag };
	if (!read_long_size(run) ||
	    !dispatcher_build(&run->dispatcher, run->program, run->executor))
		return false;
	run->collector = collector_open(&run->control, run->ring_instances, &run->dispatcher);
	return run->collector != NULL;
}

bool run_start(struct run *run, struct executor *executor, uint64_t *started)
{
	const struct program *program = run->program;
	pid_t scope = run->options.scope_local_pid;
	struct diag *diag = run->diag;

	run->executor = executor;
	run->tables = tables_open(&run->control, program, run->options.losses, diag);
	if (!run->tables ||
	    !input_views_open(&run->input_views, &run->control, &run->options.row_views,
			      run->options.losses, diag) ||
	    (program->ring_scans.count && !open_collector(run)) ||
	    (program->follows_names && !tasks_seed_names(run->tasks, diag)) ||
	    (program->follows_scope && !tasks_seed_scope(run->tasks, &run->control, scope, diag)))
		return false;
	*started = clock_now();
	run->next_watch = *started + WATCH_PERIOD;
	return gate_open(&run->installation, scope, diag) &&
	       watch_program(&run->watch, &run->control, program, diag) &&
	       watch_program(&run->watch, &run->control, &run->task_program, diag);
}

static bool look_for_changes(struct run *run)
{
	return watch_compare(&run->watch, &run->control, run->options.losses, run->diag) &&
	       watch_marker_forwards(&run->control, run->program, run->options.losses, run->diag);
}

static bool look_for_losses(struct run *run)
{
	run->next_watch = clock_now() + WATCH_PERIOD;
	return look_for_changes(run) && tables_watch(run->tables) &&
	       input_views_watch(&run->input_views, &run->control, false, run->options.losses,
				 run->diag) &&
	       watch_probes(&run->control, run->program, &run->counted_misses, run->options.losses,
			    run->diag) &&
	       (!run->collector || collector_watch(run->collector));
}

bool run_collect(struct run *run, uint64_t until, int wait_ms, int wake_fd, bool *reached)
{
	struct pollfd wake = { .fd = wake_fd, .events = POLLIN };

	if (!run->stopped && clock_now() >= run->next_watch && !look_for_losses(run))
		return false;
	if (!capture_watch(&run->capture))
		return false;
	if (run->capture.maximum_file.text[0] && (wait_ms < 0 || wait_ms > CAPTURE_WATCH_MS))
		wait_ms = CAPTURE_WATCH_MS;
	/* An event that had passed the gate as it closed may bear a later time. */
	if (run->stopped && until >= run->stopped)
		until = UINT64_MAX;
	if (run->collector)
		return collector_collect(run->collector, until, wait_ms, wake_fd, reached);
	if (!run->stopped)
		(void)poll(&wake, 1,
			   clock_timeout(until < run->next_watch ? until : run->next_watch,
					 wait_ms < 0 ? INT32_MAX : wait_ms));
	*reached = run->stopped || clock_now() >= until;
	return true;
}

bool run_stop(struct run *run, uint64_t *stopped)
{
	if (!run->stopped) {
		if (!look_for_changes(run) || !gate_close(&run->installation, run->diag))
			return false;
		run->stopped = clock_now();
		if (run->collector)
			collector_end(run->collector);
	}
	*stopped = run->stopped;
	return true;
}

bool run_read_tables(struct run *run)
{
	return tables_read(run->tables, run->executor,
			   run->stopped ? READING_LAST : READING_INTERVAL);
}

bool run_finish(struct run *run)
{
	if (!tables_audit(run->tables) || !input_views_watch(&run->input_views, &run->control, true,
							     run->options.losses, run->diag))
		return false;
	rows_note_unreadable(dispatcher_unreadable(&run->dispatcher) +
				     tables_unreadable(run->tables),
			     run->diag);
	return (!run->collector || collector_watch(run->collector)) &&
	       watch_probes(&run->control, run->program, &run->counted_misses, run->options.losses,
			    run->diag) &&
	       (!run->capture.instance || capture_save(&run->capture));
}

uint64_t run_event_count(const struct run *run)
{
	if (run->collector)
		return collector_event_count(run->collector);
	return run->tables ? tables_hits(run->tables) : 0;
}

bool run_remove(struct run *run)
{
	struct diag ignored = { 0 };
	bool ok;

	if (!run)
		return true;
	/* An open file pins its instance. */
	collector_close(run->collector);
	tables_close(run->tables);
	input_views_close(&run->input_views);
	dispatcher_free(&run->dispatcher);
	watch_free(&run->watch);
	capture_free(&run->capture);
	tasks_free(run->tasks);
	/* If the tasks' instance will not go, the search by prefix tries again and says why. */
	run->installation.has_strays = !install_remove(&run->task_installation, &ignored);
	ok = install_remove(&run->installation, run->diag);
	control_close(&run->control);
	free(run);
	return ok;
}
