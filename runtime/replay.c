/* runtime/replay.c - the event source for files of every format: makes rows of their records. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/event_source.h"
#include "runtime/lanes/file_lanes.h"
#include "runtime/rows.h"
#include "runtime/save/saved_columns.h"
#include "runtime/stacks.h"
#include "source/files/recording.h"

enum {
	BATCH = 4096,
	SHORT_INTERVAL = 1000000, /* ns; a live query takes none below it */
	MOST_SHORT_INTERVALS = 10000000,
};

struct file_subscriber {
	struct row_reader reader;
	struct saved_reader saved;
	const struct field *pid;
	struct file_subscriber *next; /* for the same event, in the executor's order */
};

struct replay {
	struct source_cursor cursor;
	struct recording *recording;
	const struct run_options *options;
	struct diag *diag;
	struct file_lanes *lanes; /* while they read in its place */
	struct file_subscriber
		*subscribers; /* one for each scan, indexed as the subscriptions are */
	size_t count;
	const struct recorded_event *next, *batch_end; /* read, and not yet pushed */
	uint64_t time;				       /* of the latest record that was looked at */
	bool is_at_end;
	struct buffer stack;
};

static struct replay *replay_of(struct source_cursor *cursor)
{
	return (struct replay *)cursor;
}

static void close_file(struct catalog *catalog)
{
	recording_close(recording_of(catalog));
}

/* A query on a file has an empty program, and reads the file all the same. */
static bool is_read_by(const struct program *program)
{
	(void)program;
	return true;
}

/* Each interval gives a result, with events or without. Only its records tell a file's length. */
static bool check_interval(const struct run_options *options, struct diag *diag)
{
	struct recording *recording = recording_of(options->catalog);
	uint64_t longest = options->interval * MOST_SHORT_INTERVALS, first = 0;
	struct recorded_batch batch = { 0 };
	struct notes *notes = diag->notes;
	struct losses ignored = { 0 };
	bool ok;

	if (!options->interval || options->interval >= SHORT_INTERVAL ||
	    (options->duration && options->duration <= longest))
		return true;
	diag->notes = NULL;
	ok = recording->format->start(recording, NULL, 0, &ignored, &first, diag);
	while (ok && !batch.is_end && batch.time <= time_after(first, longest))
		ok = recording->format->next_batch(recording, &batch, diag);
	diag->notes = notes;
	if (!ok || batch.time <= time_after(first, longest))
		return ok;
	diag_query(diag, NO_SPAN,
		   "an interval of %" PRIu64
		   "ns would cut this recording into more than %d results",
		   options->interval, MOST_SHORT_INTERVALS);
	return diag_hint(diag, "Give a longer interval, or read only the first part with -d.");
}

static bool in_recorded_scope(const struct scope *scope, uint64_t pid)
{
	return task_set_has((const void *)scope, pid);
}

static struct source_cursor *open_cursor(const struct program *program,
					 const struct run_options *options, struct diag *diag)
{
	struct replay *replay;

	(void)program;
	if (!check_interval(options, diag))
		return NULL;
	replay = calloc(1, sizeof(*replay));
	if (!replay) {
		diag_no_memory(diag);
		return NULL;
	}
	*replay = (struct replay){ .cursor.end = NEVER,
				   .cursor.in_scope = in_recorded_scope,
				   .cursor.scope = (const void *)options->catalog->recorded_scope,
				   .recording = recording_of(options->catalog),
				   .options = options,
				   .diag = diag };
	return &replay->cursor;
}

static uint64_t unread_fields(const struct scan *scan)
{
	uint64_t unread = UINT64_MAX;

	LIST_EACH(column, scan->columns)
		for (size_t i = 0; column->field && i < scan->event->fields.count && i < 64; i++)
			if (!strcmp(scan->event->fields.items[i]->name, column->field->name))
				unread &= ~(UINT64_C(1) << i);
	return unread;
}

static void add_wishes(struct subscription *subscription, const struct row_reader *reader)
{
	subscription->unread_fields &= unread_fields(&inlet_node(reader->inlet)->scan);
	subscription->wants_stack |= reader->wants_stack;
	subscription->wants_user_stack |= reader->wants_user_stack;
	for (size_t i = 0; i < reader->width; i++)
		subscription->wants_text |= reader->columns[i].field.layout == LAYOUT_TRAILING_TEXT;
}

static bool add_subscriber(struct replay *replay, struct inlet *inlet,
			   struct subscription *subscriptions)
{
	const struct event *event = inlet_node(inlet)->scan.event;
	struct catalog *catalog = &replay->recording->catalog;
	size_t index = replay->count++;
	struct file_subscriber *subscriber = &replay->subscribers[index];

	if (!row_reader_init(&subscriber->reader, inlet, replay->diag) ||
	    (catalog->answers &&
	     !saved_reader_init(&subscriber->saved, &subscriber->reader, catalog, &event)))
		return false;
	row_reader_prepare(&subscriber->reader);
	subscriber->pid = event_field(event, "common_pid");
	subscriptions[index] = (struct subscription){ .event = event, .unread_fields = UINT64_MAX };
	add_wishes(&subscriptions[index], &subscriber->reader);
	for (size_t i = 0; i < index; i++) {
		if (subscriptions[i].event != event)
			continue;
		add_wishes(&subscriptions[i], &subscriber->reader);
		if (!replay->subscribers[i].next)
			replay->subscribers[i].next = subscriber;
	}
	return true;
}

static bool start(struct source_cursor *cursor, struct executor *executor)
{
	struct replay *replay = replay_of(cursor);
	size_t inlets = executor_inlet_count(executor);
	struct subscription *subscriptions = calloc(inlets + 1, sizeof(*subscriptions));
	bool ok;

	replay->subscribers = calloc(inlets + 1, sizeof(*replay->subscribers));
	ok = subscriptions && replay->subscribers;
	for (size_t i = 0; ok && i < inlets; i++) {
		struct inlet *inlet = executor_inlet(executor, i);

		ok = inlet_node(inlet)->kind != NODE_SCAN ||
		     add_subscriber(replay, inlet, subscriptions);
	}
	ok = ok && replay->recording->format->start(replay->recording, subscriptions, replay->count,
						    replay->options->losses, &cursor->started,
						    replay->diag);
	replay->time = cursor->started;
	free(subscriptions);
	replay->lanes = ok ? file_lanes_open(executor, replay->options) : NULL;
	return ok || diag_no_memory(replay->diag);
}

static bool close_cursor(struct source_cursor *cursor)
{
	struct replay *replay = replay_of(cursor);

	file_lanes_close(replay->lanes);
	for (size_t i = 0; i < replay->count; i++) {
		row_reader_free(&replay->subscribers[i].reader);
		saved_reader_free(&replay->subscribers[i].saved);
	}
	free(replay->subscribers);
	buffer_free(&replay->stack);
	free(replay);
	return true;
}

__attribute__((noinline)) static bool deliver_any(struct replay *replay,
						  const struct recorded_event *recorded)
{
	struct raw_event raw = { .record = recorded->record,
				 .time = recorded->time,
				 .cpu = recorded->cpu,
				 .stack = recorded->stack,
				 .recording = replay->recording,
				 .recorded = recorded,
				 .losses = replay->options->losses };

	if (recorded->stack.type == TYPE_STACK && !recorded->has_bare_stack &&
	    !replay->recording->format->has_bare_stacks) {
		replay->stack.length = 0;
		(void)stack_from_lines(recorded->stack.text, &replay->stack);
		if (replay->stack.failed)
			return diag_no_memory(replay->diag);
		raw.stack.text = buffer_contents(&replay->stack);
	}
	for (struct file_subscriber *subscriber = &replay->subscribers[recorded->subscription];
	     subscriber; subscriber = subscriber->next) {
		uint64_t pid;

		if (subscriber->reader.wants_comm && subscriber->pid &&
		    record_integer(&recorded->record, subscriber->pid, false, &pid))
			raw.comm = replay->recording->format->comm(replay->recording, recorded,
								   (int64_t)pid);
		if (subscriber->reader.wants_user_stack &&
		    !replay->recording->format->user_stack(replay->recording, recorded,
							   &raw.user_stack, replay->diag))
			return false;
		if ((subscriber->saved.count &&
		     !saved_reader_load(&subscriber->saved, &subscriber->reader,
					&recorded->record)) ||
		    !row_reader_push(&subscriber->reader, &raw))
			return false;
	}
	return true;
}

static inline bool deliver(struct replay *replay, const struct recorded_event *recorded)
{
	const struct file_subscriber *subscriber = &replay->subscribers[recorded->subscription];
	const struct row_reader *reader = &subscriber->reader;

	if (subscriber->next || !reader->is_all_direct || recorded->record.swapped ||
	    recorded->record.size < reader->min_size)
		return deliver_any(replay, recorded);
	row_reader_load_direct(reader, recorded->record.bytes, recorded->time, recorded->cpu);
	return inlet_push(reader->inlet, recorded->time, recorded->cpu, reader->row);
}

/* Pushes the waiting events from before `until`, and leaves the first that is not. */
static bool deliver_waiting(struct replay *replay, uint64_t until)
{
	const struct recorded_event *event = replay->next, *end = replay->batch_end;
	uint64_t last = until == NEVER ? NEVER : until - 1;

	for (; event < end && event->time <= last; event++)
		if (!deliver(replay, event))
			return false;
	replay->time = event < end ? event->time : end[-1].time;
	replay->cursor.events += (uint64_t)(event - replay->next);
	replay->next = event;
	return true;
}

static bool read_and_deliver(struct replay *replay, uint64_t until, bool *reached)
{
	struct recording *recording = replay->recording;
	uint64_t enough = replay->cursor.events + BATCH;

	while (!*reached && replay->cursor.events < enough) {
		if (replay->next == replay->batch_end) {
			struct recorded_batch batch;

			if (!recording->format->next_batch(recording, &batch, replay->diag))
				return false;
			if (!batch.count) {
				replay->time = batch.time;
				replay->is_at_end = batch.is_end;
				*reached = batch.is_end || batch.time >= until;
				break;
			}
			replay->next = batch.events;
			replay->batch_end = batch.events + batch.count;
		}
		if (!deliver_waiting(replay, until))
			return false;
		*reached = replay->next < replay->batch_end;
	}
	return true;
}

static void end_here(struct replay *replay)
{
	replay->cursor.end = time_earlier(replay->cursor.end, time_after(replay->time, 1));
}

static bool read_in_lanes(struct replay *replay)
{
	enum lanes_state state = file_lanes_read(replay->lanes, &replay->cursor.progress);
	bool ok = state != LANES_DONE || file_lanes_hand_over(replay->lanes, &replay->cursor);

	if (state != LANES_READING) {
		file_lanes_close(replay->lanes);
		replay->lanes = NULL;
	}
	return ok;
}

static bool next_batch(struct source_cursor *cursor, uint64_t until, uint64_t deadline,
		       bool *reached)
{
	struct replay *replay = replay_of(cursor);

	cursor->end = time_earlier(cursor->end, deadline);
	*reached = replay->is_at_end;
	if (replay->lanes && !read_in_lanes(replay))
		return false;
	if (replay->lanes)
		return true;
	if (!read_and_deliver(replay, time_earlier(until, deadline), reached))
		return false;
	if (replay->is_at_end)
		end_here(replay);
	cursor->progress = replay->recording->format->progress(replay->recording);
	return true;
}

static uint64_t time_read(const struct source_cursor *cursor)
{
	return ((const struct replay *)cursor)->time;
}

static bool stop(struct source_cursor *cursor, enum stop_cause cause)
{
	struct replay *replay = replay_of(cursor);

	end_here(replay);
	return cause != STOP_INTERRUPTED ||
	       diag_system(replay->diag, "stopped before the end of the recording");
}

static bool finish(struct source_cursor *cursor)
{
	struct replay *replay = replay_of(cursor);

	for (size_t i = 0; i < replay->count; i++)
		cursor->unreadable += replay->subscribers[i].reader.unreadable;
	rows_note_unreadable(cursor->unreadable, replay->diag);
	return true;
}

const struct event_source file_source = {
	.close = close_file,
	.is_read_by = is_read_by,
	.open_cursor = open_cursor,
	.start = start,
	.next_batch = next_batch,
	.time = time_read,
	.stop = stop,
	.finish = finish,
	.close_cursor = close_cursor,
};
