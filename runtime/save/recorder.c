#include "runtime/save/recorder.h"

#include <stdlib.h>

#include "runtime/save/headers.h"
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
	struct buffer tail, original;
	struct scope_watch watch;
};

static bool can_record_column(const struct scan_column *column)
{
	static const enum reading saved[] = { READ_FIELD,     READ_STORED, READ_ELEMENT,
					      READ_ARRAY,     READ_TIME,   READ_KERNEL_TEXT,
					      READ_USER_TEXT, READ_CPU,	   READ_COMM,
					      READ_STACK };

	for (size_t i = 0; i < ARRAY_SIZE(saved); i++)
		if (column->reading == saved[i])
			return true;
	return false;
}

static bool refuse(struct diag *diag, struct span span, const char *what)
{
	diag_query(diag, span, "--record cannot save %s", what);
	return diag_hint(diag, "It saves trace events, with their comm, stack and strings.");
}

bool recorder_accepts(const struct program *program, struct diag *diag)
{
	LIST_EACH(ring_scan, program->ring_scans) {
		const struct node *node = ring_scan->scan;
		const struct event *event = node->scan.event;

		if (event->class == EVENT_MARKER)
			return refuse(diag, node->span,
				      "markers, whose text a live query cannot read");
		if (ring_scan->reads_samples ||
		    (event_is_probe(event) ? !event->stands_for : !strcmp(event->system, "ftrace")))
			return refuse(diag, node->span, "the rows of probes, samples and tracers");
		for (size_t i = 0; i < node->scan.columns.count; i++) {
			const struct scan_column *column = &ring_scan->planned_columns[i];

			if (!can_record_column(column) ||
			    (column->field && column->field->fetches && !event->stands_for))
				return refuse(diag, column->span, "this column");
		}
	}
	return (program->ring_scans.count && !program->tables.count) ||
	       refuse(diag, NO_SPAN, "a query that reads no events");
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
	*recorder = (struct recorder){ .control = control, .options = options, .diag = diag };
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
	buffer_free(&recorder->original);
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

static void add_to_tail(struct buffer *tail, const struct ring_subscriber *subscriber)
{
	for (size_t i = 0; i < subscriber->reader.width; i++) {
		const struct scan_column *column = &subscriber->ring_scan->planned_columns[i];
		const struct value *value = &subscriber->reader.row[i];

		if (column->reading == READ_COMM)
			tail_add(tail, TAIL_COMM, value);
		else if (column->reading == READ_KERNEL_TEXT || column->reading == READ_USER_TEXT)
			tail_add(tail,
				 tail_pointer_key(column->field, column->reading == READ_USER_TEXT),
				 value);
	}
}

/* The record that the event would have had, for which a probe stood in. */
static struct record original_record(const struct event_type *event_type, const struct record *from,
				     struct buffer *out)
{
	const struct ring_scan *ring_scan = event_type->subscribers->ring_scan;
	const struct event *original = ring_scan->scan->scan.event->stands_for;
	uint16_t id = (uint16_t)original->id;

	out->length = 0;
	for (size_t i = 0; i < original->fields.count; i++) {
		const struct field *field = original->fields.items[i];
		const struct field *fetched =
			event_field(event_type->event, ring_scan->stand_in_fields.items[i]);
		bool is_there = fetched && fetched->size == field->size &&
				fetched->offset + fetched->size <= from->size;

		while (!out->failed && out->length < field->offset + (is_there ? 0 : field->size))
			buffer_putc(out, '\0');
		if (field->offset == RECORD_TYPE_AT)
			buffer_add(out, &id, sizeof(id));
		else if (is_there)
			buffer_add(out, from->bytes + fetched->offset, fetched->size);
	}
	return (struct record){ (const unsigned char *)out->bytes, out->length, false };
}

bool recorder_add(struct recorder *recorder, const struct event_type *event_type,
		  const struct raw_event *raw, struct record stack)
{
	struct buffer *tail = &recorder->tail;
	struct record record =
		event_type->subscribers->ring_scan->stand_in_fields.count
			? original_record(event_type, &raw->record, &recorder->original)
			: raw->record;

	tail->length = 0;
	for (const struct ring_subscriber *subscriber = event_type->subscribers; subscriber;
	     subscriber = subscriber->next)
		if (!subscriber->reader.is_all_direct)
			add_to_tail(tail, subscriber);
	if (tail->length)
		tail_end(tail, record.size);
	if (tail->failed || recorder->original.failed)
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

bool recorder_finish(struct recorder *recorder, const struct source_cursor *cursor)
{
	const struct run_options *options = recorder->options;
	const uint64_t *lost = options->losses->events;
	const struct own_run run = { .start = cursor->started,
				     .end = cursor->end,
				     .wall_clock_offset = options->catalog->wall_clock_offset,
				     .target = options->target_pid,
				     .has_tails = true,
				     .scope = recorder->watch.inside };

	if (has_reused_id(&recorder->watch))
		diag_note(recorder->diag,
			  "warning: a task id was used both within the scope and outside it; in %s "
			  "it is always within",
			  options->record_path);
	return save_headers(recorder->writer, recorder->control, options->catalog, &run,
			    lost[LOSS_RING_OVERRUN] + lost[LOSS_LATE_EVENT] +
				    lost[LOSS_INTERFERENCE],
			    recorder->diag);
}
