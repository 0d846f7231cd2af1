#include "source/files/trace_dat/merge.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/tournament.h"
#include "source/files/trace_dat/stream.h"

enum {
	BATCH_EVENTS = 128,
	MOST_NAMED = 5,
	BATCH_RECORDS = 1 << 16,	    /* with those that are skipped */
	CONTEXT_FLAGS = 0x08 | 0x10 | 0x40, /* in a hard interrupt, a soft one, an NMI */
};

/* What to do with the records of an event id. A subscription's index is added to the last. */
enum use {
	USE_UNKNOWN,
	USE_SKIP,
	USE_SUBSCRIPTION,
};

struct subscribed_event {
	struct subscription asked;
	unsigned seen_in; /* the instance of its latest record, from 1; or 0 */
	bool is_in_several, lacked_stack;
};

struct cpu_merge {
	struct tracing_data *data;
	struct losses *losses;
	struct stream_pool pool;
	struct stream *streams;
	struct stream **entrants; /* those that have records, as `order` numbers them */
	struct tournament order;

	struct subscribed_event *subscriptions;
	size_t subscription_count;
	int stack_id; /* or -1 */
	struct field frames;
	const struct field *depth; /* or NULL */
	struct buffer stack;

	uint64_t time, records, unknown;
	uint64_t counted; /* of the events that the pages say are missing */
	bool has_noted_gap;

	/*
	 * A query that ends before a gap or damage must not hear of it. So they wait for an empty
	 * batch, which lets the query end.
	 */
	struct diag failure;
	bool has_paused;

	struct recorded_event events[BATCH_EVENTS];
	uint32_t uses[UINT16_MAX + 1];
};

void cpu_merge_free(struct cpu_merge *merge)
{
	if (!merge)
		return;
	for (size_t i = 0; merge->streams && i < merge->pool.stream_count; i++)
		buffer_free(&merge->streams[i].pages);
	buffer_free(&merge->pool.spare);
	buffer_free(&merge->stack);
	free(merge->streams);
	free(merge->entrants);
	free(merge->order.nodes);
	free(merge->subscriptions);
	free(merge);
}

/* Ties go to the stream that comes first in the file, which is the lower CPU. */
static bool start_streams(struct cpu_merge *merge)
{
	const struct contents *contents = merge->pool.contents;
	size_t count = 0, step = contents->parts ? contents->parts : 1;

	for (size_t i = contents->part; i < merge->pool.stream_count; i += step) {
		struct stream *stream = &merge->streams[i];

		if (!stream_start(stream, &merge->pool, &contents->cpus.items[i]))
			return false;
		if (stream->record)
			merge->entrants[count++] = stream;
	}
	tournament_clear(&merge->order, count);
	for (size_t i = 0; i < count; i++)
		tournament_enter(&merge->order, i, tournament_time(merge->entrants[i]->time));
	if (count)
		merge->time = merge->entrants[tournament_winner(&merge->order)]->time;
	return true;
}

static bool expect_stacks(struct cpu_merge *merge, struct diag *diag)
{
	struct described_event *stack = tracing_data_find(merge->data, "ftrace", "kernel_stack");
	const struct field *callers;

	if (!stack)
		return true;
	if (!tracing_data_event(merge->data, stack, diag))
		return false;
	callers = event_field(stack->event, "caller");
	merge->depth = event_field(stack->event, "size");
	merge->stack_id = callers ? (int)stack->id : -1;
	/* The format's size is a fiction: the frames fill the rest of the record. */
	merge->frames = (struct field){ .layout = LAYOUT_ARRAY,
					.offset = callers ? callers->offset : 0,
					.element_size = merge->data->long_size };
	return true;
}

static bool subscribe(struct cpu_merge *merge, const struct subscription *subscriptions,
		      size_t count, struct diag *diag)
{
	LIST_EACH(described, merge->data->events)
		merge->uses[described->id] = USE_SKIP;
	merge->subscription_count = count;
	merge->stack_id = -1;
	for (size_t i = 0; i < count; i++) {
		uint32_t *use = &merge->uses[(uint16_t)subscriptions[i].event->id];
		struct subscription *asked;

		if (*use < USE_SUBSCRIPTION) {
			*use = USE_SUBSCRIPTION + (uint32_t)i;
			merge->subscriptions[i].asked.event = subscriptions[i].event;
		}
		asked = &merge->subscriptions[*use - USE_SUBSCRIPTION].asked;
		asked->wants_stack |= subscriptions[i].wants_stack;
		if (asked->wants_stack && !expect_stacks(merge, diag))
			return false;
	}
	return true;
}

struct cpu_merge *cpu_merge_start(struct tracing_data *data, struct contents *contents,
				  const struct subscription *subscriptions, size_t count,
				  struct losses *losses, struct diag *diag)
{
	struct cpu_merge *merge = calloc(1, sizeof(*merge));

	if (merge) {
		merge->data = data;
		merge->losses = losses;
		merge->pool = (struct stream_pool){ .contents = contents,
						    .long_size = data->long_size,
						    .stream_count = contents->cpus.count };
		merge->streams = calloc(contents->cpus.count + 1, sizeof(*merge->streams));
		merge->entrants = calloc(contents->cpus.count + 1, sizeof(struct stream *));
		merge->order.nodes =
			calloc(tournament_nodes(contents->cpus.count), sizeof(struct contender));
		merge->subscriptions = calloc(count + 1, sizeof(*merge->subscriptions));
		/* The statistics do not say when, so these may concern any part of the file. */
		merge->counted = contents->overwritten;
		losses->events[LOSS_RECORDING] += contents->overwritten + contents->refused;
	}
	data->input.diag = diag;
	if (!merge || !merge->streams || !merge->entrants || !merge->order.nodes ||
	    !merge->subscriptions)
		diag_no_memory(diag);
	else if (subscribe(merge, subscriptions, count, diag) && start_streams(merge))
		return merge;
	cpu_merge_free(merge);
	return NULL;
}

static inline uint16_t event_id(const unsigned char *record, bool swapped)
{
	uint16_t id;

	memcpy(&id, record + RECORD_TYPE_AT, sizeof(id));
	return swapped ? __builtin_bswap16(id) : id;
}

/* A stack follows its event at once, unless an interrupt's events come between. */
static bool is_stack_of(const struct cpu_merge *merge, const struct record *stack,
			const struct record *event)
{
	return stack->bytes && event_id(stack->bytes, stack->swapped) == merge->stack_id &&
	       !((event->bytes[RECORD_FLAGS_AT] ^ stack->bytes[RECORD_FLAGS_AT]) & CONTEXT_FLAGS) &&
	       load_32(event->bytes + RECORD_PID_AT) == load_32(stack->bytes + RECORD_PID_AT);
}

static void name_frames(struct cpu_merge *merge, const struct record *record, struct value *stack)
{
	struct catalog *catalog = &merge->data->recording.catalog;
	uint64_t end_mark = bits_narrow(UINT64_MAX, merge->data->long_size, false);
	uint64_t depth = 0;
	struct value frame;

	if (!merge->depth || !record_integer(record, merge->depth, false, &depth) || !depth)
		depth = UINT64_MAX;
	merge->stack.length = 0;
	for (size_t i = 0; i < depth && record_element(record, &merge->frames, i, &frame); i++) {
		if (frame.type == TYPE_NULL || !frame.bits || frame.bits == end_mark)
			break;
		if (i)
			buffer_putc(&merge->stack, '\n');
		catalog->ops->add_frame(catalog, frame.bits, &merge->stack, &merge->failure);
	}
	*stack = (struct value){ .type = TYPE_STACK, .text = buffer_contents(&merge->stack) };
	if (merge->stack.failed)
		diag_no_memory(&merge->failure);
}

/* `stream` has moved on from `event`, and `is_next` unless it has crossed a gap. */
static void add_stack(struct cpu_merge *merge, const struct stream *stream, bool is_next,
		      struct recorded_event *event, struct diag *diag)
{
	struct subscribed_event *subscription = &merge->subscriptions[event->subscription];
	const struct record next = { stream->record, stream->size, event->record.swapped };

	event->has_bare_stack = merge->pool.contents->own_run.has_tails &&
				tail_find(&event->record, TAIL_STACK, &event->stack);
	if (event->has_bare_stack) {
		event->stack.type = event->stack.type == TYPE_NULL ? TYPE_NULL : TYPE_STACK;
	} else if (is_next && is_stack_of(merge, &next, &event->record)) {
		name_frames(merge, &next, &event->stack);
	} else if (!subscription->lacked_stack) {
		subscription->lacked_stack = true;
		diag_note(diag,
			  "the stack is NULL where %s.%s was recorded without one (see "
			  "trace-cmd record -T)",
			  subscription->asked.event->system, subscription->asked.event->name);
	}
}

static void note_instance(const struct stream *stream, struct subscribed_event *subscription,
			  struct diag *diag)
{
	const struct event *event = subscription->asked.event;

	if (subscription->seen_in && !subscription->is_in_several)
		diag_note(diag, "%s.%s was recorded in several instances, and each copy counts",
			  event->system, event->name);
	subscription->is_in_several = subscription->seen_in;
	subscription->seen_in = stream->data.instance + 1;
}

/* A page tells of the gap before it, which may begin right after its CPU's previous record. */
static bool has_news(const struct cpu_merge *merge)
{
	return merge->failure.failure || merge->pool.missed > merge->counted;
}

/* Moves the earliest stream to its next page. Returns whether the batch may go on. */
static bool turn_page(struct cpu_merge *merge, struct stream *stream)
{
	bool goes_on = stream_turn_page(stream) && stream->record;

	tournament_enter(&merge->order, tournament_winner(&merge->order),
			 goes_on ? tournament_time(stream->time) : TOURNAMENT_OUT);
	return !tournament_is_over(&merge->order) && !merge->pool.holds_records && !has_news(merge);
}

/* Made once for each byte order. */
__attribute__((always_inline)) static inline size_t fill_batch(struct cpu_merge *merge,
							       bool swapped, struct diag *diag)
{
	const struct time_rules *times = &merge->pool.contents->times;
	const struct tournament order = merge->order;
	struct recorded_event *event = merge->events;
	unsigned records = 0;

	for (bool goes_on = true; goes_on && records < BATCH_RECORDS; records++) {
		size_t winner = tournament_winner(&order);
		struct stream *stream = merge->entrants[winner];
		uint32_t use = merge->uses[event_id(stream->record, swapped)];
		struct subscribed_event *subscription;
		bool is_on_page;

		merge->time = event->time = stream->time;
		event->record = (struct record){ stream->record, stream->size, swapped };
		is_on_page = stream_advance(stream, times, swapped);
		if (!is_on_page)
			goes_on = turn_page(merge, stream);
		else if (order.leaves > 1)
			tournament_enter(&order, winner, tournament_time(stream->time));
		if (use < USE_SUBSCRIPTION) {
			merge->unknown += use == USE_UNKNOWN;
			continue;
		}
		event->subscription = use - USE_SUBSCRIPTION;
		event->cpu = stream->data.cpu;
		event->stack.type = TYPE_NULL;
		subscription = &merge->subscriptions[event->subscription];
		if (subscription->seen_in != stream->data.instance + 1)
			note_instance(stream, subscription, diag);
		if (subscription->asked.wants_stack) {
			add_stack(merge, stream, is_on_page || !stream->follows_gap, event, diag);
			goes_on = false; /* there is room for one */
		}
		goes_on &= ++event < merge->events + BATCH_EVENTS;
	}
	merge->records += records;
	return (size_t)(event - merge->events);
}

static bool tell_news(struct cpu_merge *merge, struct diag *diag)
{
	const struct stream_pool *pool = &merge->pool;

	if (merge->failure.failure)
		return diag_system(diag, "%s", merge->failure.message);
	merge->losses->events[LOSS_RECORDING] += pool->missed - merge->counted;
	merge->counted = pool->missed;
	if (pool->has_uncounted_gap && !merge->has_noted_gap && !pool->contents->overwritten) {
		merge->has_noted_gap = true;
		diag_note(diag, "%s does not say how many events a gap lacks, so it counts as one",
			  merge->data->input.path);
	}
	return true;
}

/*
 * trace-cmd takes the statistics before its last reading or after it. After it, the events that are
 * still unread came too late for the file. That is so if it holds just those that were read.
 */
static uint64_t promised_records(const struct contents *contents, uint64_t records)
{
	return contents->read + (records && records == contents->read ? 0 : contents->unread);
}

static bool is_absent(const struct subscribed_event *subscription)
{
	return subscription->asked.event && !subscription->seen_in;
}

/* A pattern can match thousands. */
static void note_absent(const struct cpu_merge *merge, struct diag *diag)
{
	const struct subscribed_event *all = merge->subscriptions;
	const char *path = merge->data->input.path;
	size_t count = 0;

	for (size_t i = 0; i < merge->subscription_count; i++)
		count += is_absent(&all[i]);
	if (count > MOST_NAMED)
		diag_note(diag,
			  "%s knows %zu of the query's events that were not recorded, or never "
			  "happened",
			  path, count);
	for (size_t i = 0; count <= MOST_NAMED && i < merge->subscription_count; i++)
		if (is_absent(&all[i]))
			diag_note(diag,
				  "%s knows the event %s.%s, but it was not recorded, or never "
				  "happened",
				  path, all[i].asked.event->system, all[i].asked.event->name);
}

static void finish(struct cpu_merge *merge, struct diag *diag)
{
	uint64_t promised = promised_records(merge->pool.contents, merge->records);
	const char *path = merge->data->input.path;

	/* Damage can leave pages that look right. */
	if (merge->records < promised) {
		merge->losses->events[LOSS_RECORDING] += promised - merge->records;
		diag_note(diag,
			  "%s holds %" PRIu64 " records, and its statistics say %" PRIu64
			  ": it is damaged or split, or another reader took events",
			  path, merge->records, promised);
	}
	if (merge->unknown)
		diag_note(diag, "%" PRIu64 " records in %s are of events that it does not describe",
			  merge->unknown, path);
	note_absent(merge, diag);
}

bool cpu_merge_next(struct cpu_merge *merge, struct recorded_batch *batch, struct diag *diag)
{
	*batch = (struct recorded_batch){ .events = merge->events, .time = merge->time };
	if (has_news(merge)) {
		merge->has_paused = !merge->has_paused && merge->records;
		if (merge->has_paused)
			return true;
		if (!tell_news(merge, diag))
			return false;
	}
	if (tournament_is_over(&merge->order)) {
		finish(merge, diag);
		batch->is_end = true;
		return true;
	}
	merge->pool.holds_records = false;
	merge->data->input.diag = &merge->failure;
	batch->count = merge->data->input.swapped ? fill_batch(merge, true, diag)
						  : fill_batch(merge, false, diag);
	batch->time = merge->time;
	/* Its last event lacks the stack, or has the wrong one. */
	return !merge->failure.failure || merge->stack_id < 0 || tell_news(merge, diag);
}

void cpu_merge_take_part(struct cpu_merge *merge, const struct cpu_merge *part)
{
	/* The parts have read the first pages too. */
	if (!part->pool.contents->part)
		merge->pool.missed = 0;
	tournament_clear(&merge->order, 0);
	merge->pool.missed += part->pool.missed;
	merge->pool.has_uncounted_gap |= part->pool.has_uncounted_gap;
	merge->records += part->records;
	merge->unknown += part->unknown;
	merge->time = part->time > merge->time ? part->time : merge->time;
	for (size_t i = 0; i < part->subscription_count; i++) {
		const struct subscribed_event *seen = &part->subscriptions[i];

		if (seen->seen_in)
			merge->subscriptions[merge->uses[(uint16_t)seen->asked.event->id] -
					     USE_SUBSCRIPTION]
				.seen_in = seen->seen_in;
	}
}

uint64_t cpu_merge_time(const struct cpu_merge *merge)
{
	return merge->time;
}

double cpu_merge_progress(const struct cpu_merge *merge)
{
	uint64_t done = 0, all = 0;

	for (size_t i = 0; i < merge->pool.stream_count; i++) {
		done += stream_progress(&merge->streams[i]);
		all += merge->streams[i].data.size;
	}
	return all ? (double)done / (double)all : 0;
}
