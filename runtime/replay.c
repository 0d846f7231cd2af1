#include "runtime/replay.h"

#include <stdlib.h>

#include "runtime/rows.h"
#include "runtime/stacks.h"
#include "source/files/recording.h"

enum {
	BATCH = 4096
};

struct listener {
	struct row_reader reader;
	const struct field *pid;
	struct listener *next; /* for the same event, in the executor's order */
};

struct replay {
	struct recording *recording;
	struct diag *diag;
	struct listener *listeners; /* one for each scan, as are the wishes */
	size_t count;
	struct recorded recorded;
	bool is_holding; /* `recorded` was read, and lies past the last `until` */
	bool is_done;
	uint64_t events;
	struct buffer stack;
};

static bool add_listener(struct replay *replay, struct inlet *inlet,
			 struct subscription *subscriptions)
{
	const struct event *event = inlet_node(inlet)->scan.event;
	size_t index = replay->count++;
	struct listener *listener = &replay->listeners[index];

	if (!row_reader_init(&listener->reader, inlet, replay->diag))
		return false;
	row_reader_prepare(&listener->reader);
	listener->pid = event_field(event, "common_pid");
	subscriptions[index] = (struct subscription){ event, listener->reader.wants_stack };
	for (size_t i = 0; i < index; i++) {
		if (subscriptions[i].event != event)
			continue;
		subscriptions[i].wants_stack |= listener->reader.wants_stack;
		if (!replay->listeners[i].next)
			replay->listeners[i].next = listener;
	}
	return true;
}

struct replay *replay_new(struct recording *recording, struct executor *executor,
			  struct losses *losses, struct diag *diag)
{
	size_t inlets = executor_inlet_count(executor);
	struct subscription *subscriptions = calloc(inlets + 1, sizeof(*subscriptions));
	struct replay *replay = calloc(1, sizeof(*replay));
	bool ok = subscriptions && replay;

	if (ok) {
		*replay = (struct replay){ .recording = recording, .diag = diag };
		replay->listeners = calloc(inlets + 1, sizeof(*replay->listeners));
		ok = replay->listeners != NULL;
	}
	for (size_t i = 0; ok && i < inlets; i++) {
		struct inlet *inlet = executor_inlet(executor, i);

		ok = inlet_node(inlet)->kind != NODE_SCAN ||
		     add_listener(replay, inlet, subscriptions);
	}
	ok = ok && recording_start(recording, subscriptions, replay->count, losses, diag);
	free(subscriptions);
	if (ok)
		return replay;
	diag_no_memory(diag);
	replay_free(replay);
	return NULL;
}

void replay_free(struct replay *replay)
{
	if (!replay)
		return;
	for (size_t i = 0; i < replay->count; i++)
		row_reader_free(&replay->listeners[i].reader);
	free(replay->listeners);
	buffer_free(&replay->stack);
	free(replay);
}

__attribute__((noinline)) static bool deliver_any(struct replay *replay)
{
	const struct recorded *recorded = &replay->recorded;
	struct occurrence occurrence = { .record = recorded->record,
					 .time = recorded->time,
					 .cpu = recorded->cpu,
					 .stack = recorded->stack };

	if (recorded->stack.type == TYPE_STACK) {
		replay->stack.length = 0;
		(void)stack_from_lines(recorded->stack.text, &replay->stack);
		if (replay->stack.failed)
			return diag_no_memory(replay->diag);
		occurrence.stack.text = buffer_contents(&replay->stack);
	}
	for (struct listener *listener = &replay->listeners[recorded->subscription]; listener;
	     listener = listener->next) {
		uint64_t pid;

		if (listener->reader.wants_comm && listener->pid &&
		    record_integer(&recorded->record, listener->pid, false, &pid))
			occurrence.comm = recording_comm(replay->recording, (int64_t)pid);
		if (!row_reader_push(&listener->reader, &occurrence))
			return false;
	}
	return true;
}

static inline bool deliver(struct replay *replay)
{
	const struct recorded *recorded = &replay->recorded;
	const struct listener *listener = &replay->listeners[recorded->subscription];
	const struct row_reader *reader = &listener->reader;

	replay->events++;
	if (listener->next || !reader->is_all_shortcuts || recorded->record.swapped ||
	    recorded->record.size < reader->least_size)
		return deliver_any(replay);
	row_reader_take_shortcuts(reader, recorded->record.bytes, recorded->time, recorded->cpu);
	return inlet_push(reader->inlet, recorded->cpu, reader->row);
}

bool replay_collect(struct replay *replay, uint64_t until, bool *reached)
{
	*reached = replay->is_done;
	for (unsigned i = 0; i < BATCH && !*reached; i++) {
		enum recording_step step =
			replay->is_holding ? RECORDING_RECORD
					   : recording_next(replay->recording, &replay->recorded,
							    replay->diag);

		if (step == RECORDING_FAILED)
			return false;
		if (step == RECORDING_PAUSE) {
			*reached = recording_time(replay->recording) >= until;
			break;
		}
		replay->is_done = step == RECORDING_END;
		replay->is_holding =
			!replay->is_done && replay->recorded.time >= until && until != UINT64_MAX;
		*reached = replay->is_done || replay->is_holding;
		if (!*reached && !deliver(replay))
			return false;
	}
	return true;
}

bool replay_is_done(const struct replay *replay)
{
	return replay->is_done;
}

void replay_finish(struct replay *replay)
{
	uint64_t unreadable = 0;

	for (size_t i = 0; i < replay->count; i++)
		unreadable += replay->listeners[i].reader.unreadable;
	rows_note_unreadable(unreadable, replay->diag);
}

uint64_t replay_event_count(const struct replay *replay)
{
	return replay->events;
}
