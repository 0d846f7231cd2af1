#include "runtime/save/recorder.h"

#include <stdlib.h>
#include <unistd.h>

#include "codegen/marker_text.h"
#include "runtime/save/headers.h"
#include "runtime/save/remade_records.h"
#include "runtime/save/saved_columns.h"
#include "source/answers/answers.h"
#include "source/file.h"
#include "source/ring_page.h"

struct scope_watch {
	bool (*in_scope)(const struct scope *scope, uint64_t pid);
	const struct scope *scope;
	struct task_set *inside, *outside;
};

struct recorder {
	const struct control *control;
	const struct run_options *options;
	struct diag *diag;
	struct dat_writer *writer;
	const struct program *program;
	struct buffer *tail_columns; /* those of each of its ring scans */
	struct buffer tail;
	struct remaker remaker;
	uint64_t own_pid;
	struct scope_watch watch;
};

bool recorder_accepts(const struct program *program, struct diag *diag)
{
	const struct node *markers = NULL;
	bool reads_writes = false;

	LIST_EACH(ring_scan, program->ring_scans) {
		reads_writes |= scan_reads_marker_writes(&ring_scan->scan->scan);
		if (ring_scan->scan->scan.event->class == EVENT_MARKER)
			markers = ring_scan->scan;
	}
	if (markers && !reads_writes)
		return diag_query(diag, markers->span,
				  "--record cannot save markers here: reading their text takes "
				  "kprobes and BTF");
	return (program->ring_scans.count && !program->tables.count) ||
	       diag_query(diag, NO_SPAN, "--record cannot save a query that reads no events");
}

struct recorder *recorder_open(const struct control *control, const struct run_options *options,
			       struct diag *diag)
{
	unsigned long_size = kernel_long_size(control, diag);
	struct recorder *recorder = long_size ? calloc(1, sizeof(*recorder)) : NULL;

	if (!recorder) {
		diag_no_memory(diag);
		return NULL;
	}
	*recorder = (struct recorder){
		.control = control,
		.options = options,
		.diag = diag,
		.remaker = { .control = control, .catalog = options->catalog, .diag = diag }
	};
	recorder->writer =
		dat_writer_open(options->record_path, options->catalog->cpus, long_size, diag);
	if (recorder->writer)
		return recorder;
	free(recorder);
	return NULL;
}

void recorder_close(struct recorder *recorder)
{
	if (!recorder)
		return;
	dat_writer_free(recorder->writer);
	buffer_free(&recorder->tail);
	for (size_t i = 0; recorder->tail_columns && i < recorder->program->ring_scans.count; i++)
		buffer_free(&recorder->tail_columns[i]);
	free(recorder->tail_columns);
	remaker_free(&recorder->remaker);
	free(recorder->watch.inside);
	free(recorder->watch.outside);
	free(recorder);
}

static bool in_watched_scope(const struct scope *scope, uint64_t pid)
{
	const struct scope_watch *watch = (const void *)scope;
	bool is_inside = watch->in_scope(watch->scope, pid);

	task_set_add(is_inside ? watch->inside : watch->outside, pid);
	return is_inside;
}

bool recorder_watch_scope(struct recorder *recorder, struct source_cursor *cursor)
{
	struct scope_watch *watch = &recorder->watch;

	*watch = (struct scope_watch){ cursor->in_scope, cursor->scope,
				       calloc(1, sizeof(struct task_set)),
				       calloc(1, sizeof(struct task_set)) };
	cursor->in_scope = in_watched_scope;
	cursor->scope = (const void *)watch;
	return (watch->inside && watch->outside) || diag_no_memory(recorder->diag);
}

static void add_key(struct buffer *keys, size_t column, struct tail_key key)
{
	buffer_add(keys, &(struct tail_column){ column, key }, sizeof(struct tail_column));
}

static void list_tail_columns(const struct ring_scan *ring_scan, struct buffer *keys)
{
	const struct scan *scan = &ring_scan->scan->scan;

	for (size_t i = 0; i < scan->columns.count; i++) {
		const struct scan_column *column = &ring_scan->planned_columns[i];

		if (column_is_saved(scan->event, column))
			add_key(keys, i, saved_column_key(column, ring_scan->planned_columns));
		else if (column->reading == READ_COMM)
			add_key(keys, i, TAIL_COMM);
		else if (column->reading == READ_STACK && ring_scan->reads_samples)
			add_key(keys, i, TAIL_STACK);
		else if (column->reading == READ_KERNEL_TEXT || column->reading == READ_USER_TEXT)
			add_key(keys, i,
				tail_pointer_key(column->field, column->reading == READ_USER_TEXT));
	}
}

bool recorder_prepare(struct recorder *recorder, const struct program *program)
{
	recorder->program = program;
	recorder->tail_columns = calloc(program->ring_scans.count + 1, sizeof(struct buffer));
	if (!recorder->tail_columns)
		return diag_no_memory(recorder->diag);
	for (size_t i = 0; i < program->ring_scans.count; i++) {
		list_tail_columns(&program->ring_scans.items[i], &recorder->tail_columns[i]);
		if (recorder->tail_columns[i].failed)
			return diag_no_memory(recorder->diag);
	}
	return answers_listen(recorder->options->catalog, recorder->diag) &&
	       run_tracer_pid(recorder->options->tracefs, gettid(), &recorder->own_pid,
			      recorder->diag);
}

static void add_to_tail(struct recorder *recorder, const struct ring_subscriber *subscriber)
{
	const struct buffer *keys = &recorder->tail_columns[subscriber->ring_scan -
							    recorder->program->ring_scans.items];
	const struct tail_column *columns = (const void *)keys->bytes;

	for (size_t i = 0; i < keys->length / sizeof(*columns); i++)
		tail_add(&recorder->tail, columns[i].key,
			 &subscriber->reader.row[columns[i].index]);
}

/* A tracer takes no filter, so it is the query that leaves histql's own calls out. */
static bool is_own_call(const struct recorder *recorder, const struct event *event,
			const struct record *record)
{
	return event->tracer && starts_with(event->tracer->name, "function") &&
	       load_32(record->bytes + RECORD_PID_AT) == recorder->own_pid;
}

bool recorder_add(struct recorder *recorder, const struct event_type *event_type,
		  const struct raw_event *raw, struct record stack)
{
	const struct ring_scan *ring_scan = NULL;
	struct buffer *tail = &recorder->tail;
	struct record record = raw->record;

	tail->length = 0;
	for (const struct ring_subscriber *subscriber = event_type->subscribers; subscriber;
	     subscriber = subscriber->next) {
		if (!scan_reads_marker_writes(&subscriber->ring_scan->scan->scan)) {
			ring_scan = subscriber->ring_scan;
			add_to_tail(recorder, subscriber);
		} else if (!remaker_note_write(&recorder->remaker, &subscriber->reader)) {
			return false;
		}
	}
	if (!ring_scan || is_own_call(recorder, ring_scan->scan->scan.event, &record))
		return true;
	if (!remake_record(&recorder->remaker, ring_scan, event_type->event, &record, tail))
		return false;
	if (tail->length)
		tail_end(tail, record.size);
	if (tail->failed)
		return diag_no_memory(recorder->diag);
	return dat_writer_add(recorder->writer, raw->cpu, raw->time, &record,
			      buffer_contents(tail)) &&
	       (!stack.size ||
		dat_writer_add(recorder->writer, raw->cpu, raw->time, &stack, text_of("")));
}

static bool has_reused_id(const struct scope_watch *watch)
{
	for (size_t i = 0; watch->inside && i < ARRAY_SIZE(watch->inside->bits); i++)
		if (watch->inside->bits[i] & watch->outside->bits[i])
			return true;
	return false;
}

/* The query finds the others again in the file. */
static uint64_t count_lost(const struct losses *losses)
{
	static const enum loss_cause causes[] = {
		LOSS_RING_OVERRUN, LOSS_MISSED_PROBE, LOSS_NESTED_TRIGGERS,  LOSS_LATE_EVENT,
		LOSS_INTERFERENCE, LOSS_PROBES_OFF,   LOSS_PROGRAM_REPLACED, LOSS_SAMPLES,
		LOSS_THROTTLED,	   LOSS_CUT_TEXT,
	};
	uint64_t lost = 0;

	for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
		lost += losses->events[causes[i]];
	return lost;
}

bool recorder_finish(struct recorder *recorder, const struct source_cursor *cursor)
{
	const struct run_options *options = recorder->options;
	struct own_run run = { .start = cursor->started,
			       .end = cursor->end,
			       .wall_clock_offset = options->catalog->wall_clock_offset,
			       .target = options->target_pid,
			       .has_tails = true,
			       .in_cgroup = options->scope_cgroup,
			       .scope = recorder->watch.inside };
	struct buffer formats = { 0 };
	bool ok = remaker_list_formats(&recorder->remaker, recorder->program, &formats);

	if (has_reused_id(&recorder->watch))
		diag_note(recorder->diag,
			  "warning: a task id was used both within the scope and outside it; in %s "
			  "it is always within",
			  options->record_path);
	ok = ok && answers_text(options->catalog->answers, &run.answers, recorder->diag) &&
	     save_headers(recorder->writer, recorder->control, options->catalog,
			  buffer_contents(&formats), &run, count_lost(options->losses),
			  recorder->diag);
	buffer_free(&formats);
	return ok;
}
