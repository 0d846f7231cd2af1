#include "source/files/trace_dat/merge.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "source/files/trace_dat/stream.h"

enum {
	RECORDS_PER_PAUSE = 1 << 16,
	FLAGS_AT = 2,
	PID_AT = 4,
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
	const struct instance_data *seen_in;
	bool is_in_several, lacked_stack;
};

struct cpu_merge {
	struct trace_dat *file;
	struct tracecmd_input *top;
	struct losses *losses;
	struct tracecmd_input **inputs; /* for each instance of the contents; NULL if it is empty */

	struct stream *streams;
	size_t stream_count;
	struct stream **heap; /* of those that have not ended; the earliest is first */
	size_t heap_count;

	struct subscribed_event *subscriptions;
	size_t subscription_count;
	uint32_t uses[UINT16_MAX + 1];

	int stack_id; /* or -1 */
	struct field frames;
	struct buffer stack;

	struct tep_record *delivered;
	uint64_t time, records, unknown;
	uint64_t missed, counted; /* as the pages tell so far; as reported */
	bool has_uncounted_gap;
};

struct cpu_merge *cpu_merge_new(struct trace_dat *file, struct tracecmd_input *top,
				struct losses *losses)
{
	struct cpu_merge *merge = calloc(1, sizeof(*merge));

	if (merge) {
		merge->file = file;
		merge->top = top;
		merge->losses = losses;
	}
	return merge;
}

static struct tracecmd_input *open_instance(struct tracecmd_input *top, const char *name)
{
	if (!name[0])
		return tracecmd_init_data(top) < 0 ? NULL : top;
	for (int i = 0; i < tracecmd_buffer_instances(top); i++) {
		const char *own = tracecmd_buffer_instance_name(top, i);

		if (own && !strcmp(own, name))
			return tracecmd_buffer_instance_handle(top, i);
	}
	return NULL;
}

static bool open_instances(const struct trace_dat *file, struct cpu_merge *merge, struct diag *diag)
{
	const struct contents *contents = &file->contents;

	merge->inputs = calloc(contents->instances.count, sizeof(struct tracecmd_input *));
	if (!merge->inputs)
		return diag_no_memory(diag);
	for (size_t i = 0; i < contents->instances.count; i++) {
		const struct instance_data *instance = &contents->instances.items[i];

		if (!instance->cpus.count)
			continue;
		for (size_t j = 0; j < i; j++)
			if (merge->inputs[j] &&
			    !strcmp(contents->instances.items[j].name, instance->name))
				return contents_damaged(file->path, "it lists an instance twice",
							diag);
		merge->inputs[i] = merge->top ? open_instance(merge->top, instance->name) : NULL;
		if (!merge->inputs[i])
			return contents_damaged(file->path, "its events cannot be read", diag);
	}
	return true;
}

/* Ties go to the stream that comes first in the file, which is the lower CPU. */
static inline bool is_earlier(const struct stream *a, const struct stream *b)
{
	return a->next->ts < b->next->ts || (a->next->ts == b->next->ts && a < b);
}

static inline void sift_down(struct cpu_merge *merge, size_t at)
{
	struct stream **heap = merge->heap, *moved = heap[at];

	for (size_t child; (child = 2 * at + 1) < merge->heap_count; at = child) {
		if (child + 1 < merge->heap_count && is_earlier(heap[child + 1], heap[child]))
			child++;
		if (!is_earlier(heap[child], moved))
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

/* A page tells of the gap before it, which may begin right after its CPU's previous record. */
static inline void notice_gap(struct cpu_merge *merge, const struct stream *stream,
			      struct diag *diag)
{
	long long missed = stream->next->missed_events;

	if (!missed)
		return;
	merge->missed += missed > 0 ? (uint64_t)missed : 1;
	if (missed < 0 && !merge->has_uncounted_gap && !merge->file->contents.overwritten) {
		merge->has_uncounted_gap = true;
		diag_note(diag, "%s does not say how many events a gap lacks, so it counts as one",
			  merge->file->path);
	}
}

static bool start_streams(struct trace_dat *file, struct cpu_merge *merge, struct diag *diag)
{
	const struct contents *contents = &file->contents;
	size_t count = 1;

	LIST_EACH(instance, contents->instances)
		count += instance->cpus.count;
	merge->streams = calloc(count, sizeof(*merge->streams));
	merge->heap = calloc(count, sizeof(struct stream *));
	if (!merge->streams || !merge->heap)
		return diag_no_memory(diag);
	LIST_EACH(instance, contents->instances)
		LIST_EACH(data, instance->cpus)
			merge->streams[merge->stream_count++] = (struct stream){
				.file = file,
				.instance = instance,
				.data = data,
				.input = merge->inputs[instance - contents->instances.items],
			};
	merge->heap_count = 0;
	for (size_t i = merge->stream_count; i--;) {
		if (!stream_start(&merge->streams[i], diag))
			return false;
		if (!merge->streams[i].next)
			continue;
		merge->heap[merge->heap_count++] = &merge->streams[i];
		notice_gap(merge, &merge->streams[i], diag);
	}
	for (size_t i = merge->heap_count / 2; i--;)
		sift_down(merge, i);
	if (merge->heap_count)
		merge->time = merge->heap[0]->next->ts;
	return true;
}

static void learn_formats(const struct trace_dat *file, struct cpu_merge *merge)
{
	struct tep_event *stack = tep_find_event_by_name(file->tep, "ftrace", "kernel_stack");
	const struct tep_format_field *callers = stack ? tep_find_field(stack, "caller") : NULL;

	for (size_t i = 0; i < file->names.count; i++)
		merge->uses[(uint16_t)file->formats[i]->id] = USE_SKIP;
	merge->stack_id = callers ? stack->id : -1;
	/* The format's size is a fiction: the frames fill the rest of the record. */
	merge->frames = (struct field){ .layout = LAYOUT_ARRAY,
					.offset = callers ? (unsigned)callers->offset : 0,
					.element_size = file->long_size };
}

bool cpu_merge_start(struct cpu_merge *merge, const struct subscription *subscriptions,
		     size_t count, struct diag *diag)
{
	struct trace_dat *file = merge->file;

	merge->subscriptions = calloc(count + 1, sizeof(*merge->subscriptions));
	if (!merge->subscriptions)
		return diag_no_memory(diag);
	learn_formats(file, merge);
	for (size_t i = 0; i < count; i++) {
		uint32_t *use = &merge->uses[subscriptions[i].event->id];

		if (*use < USE_SUBSCRIPTION) {
			*use = USE_SUBSCRIPTION + (uint32_t)i;
			merge->subscriptions[i].asked.event = subscriptions[i].event;
		}
		merge->subscriptions[*use - USE_SUBSCRIPTION].asked.wants_stack |=
			subscriptions[i].wants_stack;
	}
	merge->subscription_count = count;
	/* The statistics do not say when, so these may concern any part of the file. */
	merge->counted = file->contents.overwritten;
	merge->losses->events[LOSS_RECORDING] += merge->counted + file->contents.refused;
	return open_instances(file, merge, diag) && start_streams(file, merge, diag);
}

static inline uint16_t event_id(const struct trace_dat *file, const struct tep_record *record)
{
	uint16_t id;

	memcpy(&id, record->data, sizeof(id));
	return file->contents.swapped ? __builtin_bswap16(id) : id;
}

static inline struct record record_of(const struct trace_dat *file, const struct tep_record *record)
{
	return (struct record){ record->data, (size_t)record->size, file->contents.swapped };
}

/* A stack follows its event at once, unless an interrupt's events come between. */
static bool is_stack_of(const struct cpu_merge *merge, const struct tep_record *stack,
			const struct tep_record *event)
{
	const unsigned char *own = event->data, *other;

	if (!stack || stack->missed_events || event_id(merge->file, stack) != merge->stack_id)
		return false;
	other = stack->data;
	return !((own[FLAGS_AT] ^ other[FLAGS_AT]) & CONTEXT_FLAGS) &&
	       !memcmp(own + PID_AT, other + PID_AT, COMMON_BYTES - PID_AT);
}

static bool name_frames(struct cpu_merge *merge, const struct tep_record *from, struct value *stack,
			struct diag *diag)
{
	struct trace_dat *file = merge->file;
	const struct record record = record_of(file, from);
	uint64_t end_mark = bits_narrow(UINT64_MAX, file->long_size, false);
	struct value frame;

	merge->stack.length = 0;
	for (size_t i = 0; record_element(&record, &merge->frames, i, &frame); i++) {
		if (frame.type == TYPE_NULL || !frame.bits || frame.bits == end_mark)
			break;
		if (i)
			buffer_putc(&merge->stack, '\n');
		file->recording.catalog.ops->add_frame(&file->recording.catalog, frame.bits,
						       &merge->stack, diag);
	}
	*stack = (struct value){ .type = TYPE_STACK,
				 .text = { buffer_text(&merge->stack), merge->stack.length } };
	return !merge->stack.failed || diag_no_memory(diag);
}

static void note_instance(const struct stream *stream, struct subscribed_event *subscription,
			  struct diag *diag)
{
	const struct event *event = subscription->asked.event;

	if (subscription->seen_in && !subscription->is_in_several)
		diag_note(diag, "%s.%s was recorded in several instances, and each copy counts",
			  event->system, event->name);
	subscription->is_in_several = subscription->seen_in;
	subscription->seen_in = stream->instance;
}

static void note_no_stack(struct subscribed_event *subscription, struct diag *diag)
{
	if (!subscription->lacked_stack)
		diag_note(diag,
			  "the stack is NULL where %s.%s was recorded without one (see "
			  "trace-cmd record -T)",
			  subscription->asked.event->system, subscription->asked.event->name);
	subscription->lacked_stack = true;
}

static inline bool deliver(struct cpu_merge *merge, const struct stream *stream, size_t number,
			   struct recorded_event *recorded, struct diag *diag)
{
	struct subscribed_event *subscription = &merge->subscriptions[number];

	if (subscription->seen_in != stream->instance)
		note_instance(stream, subscription, diag);
	recorded->subscription = number;
	recorded->record = record_of(merge->file, merge->delivered);
	recorded->time = merge->time;
	recorded->cpu = stream->data->cpu;
	recorded->stack.type = TYPE_NULL;
	if (!subscription->asked.wants_stack)
		return true;
	if (is_stack_of(merge, stream->next, merge->delivered))
		return name_frames(merge, stream->next, &recorded->stack, diag);
	note_no_stack(subscription, diag);
	return true;
}

static void note_subscription(const struct trace_dat *file,
			      const struct subscribed_event *subscription, struct diag *diag)
{
	const struct event *event = subscription->asked.event;

	if (event && !subscription->seen_in)
		diag_note(diag,
			  "%s knows the event %s.%s, but it was not recorded, or never happened",
			  file->path, event->system, event->name);
}

/*
 * trace-cmd takes the statistics before its last reading or after it. After it, the events that are
 * still unread came too late for the file. That is so if it holds just those that were read.
 */
static uint64_t promised_records(const struct contents *contents, uint64_t records)
{
	return contents->read + (records && records == contents->read ? 0 : contents->unread);
}

static void finish(const struct trace_dat *file, struct cpu_merge *merge, struct diag *diag)
{
	uint64_t promised = promised_records(&file->contents, merge->records);

	/* Damage can leave pages that look right. */
	if (merge->records < promised) {
		merge->losses->events[LOSS_RECORDING] += promised - merge->records;
		diag_note(diag,
			  "%s holds %" PRIu64 " records, and its statistics say %" PRIu64
			  ": it is damaged or split, or another reader took events",
			  file->path, merge->records, promised);
	}
	if (merge->unknown)
		diag_note(diag, "%" PRIu64 " records in %s are of events that it does not describe",
			  merge->unknown, file->path);
	for (size_t i = 0; i < merge->subscription_count; i++)
		note_subscription(file, &merge->subscriptions[i], diag);
}

/* Moves the earliest record to `delivered`. */
static inline bool take_earliest(struct cpu_merge *merge, struct diag *diag)
{
	struct stream *stream = merge->heap[0];

	if (merge->missed > merge->counted) {
		merge->losses->events[LOSS_RECORDING] += merge->missed - merge->counted;
		merge->counted = merge->missed;
	}
	tracecmd_free_record(merge->delivered);
	merge->delivered = stream->next;
	merge->time = merge->delivered->ts;
	merge->records++;
	if (!stream_advance(stream, diag))
		return false;
	if (stream->next)
		notice_gap(merge, stream, diag);
	else
		merge->heap[0] = merge->heap[--merge->heap_count];
	sift_down(merge, 0);
	return true;
}

enum merge_step cpu_merge_next(struct cpu_merge *merge, struct recorded_event *recorded,
			       struct diag *diag)
{
	for (unsigned skipped = 0; merge->heap_count; skipped++) {
		const struct stream *stream = merge->heap[0];
		uint32_t use = merge->uses[event_id(merge->file, stream->next)];

		if (skipped == RECORDS_PER_PAUSE)
			return MERGE_PAUSE;
		if (!take_earliest(merge, diag))
			return MERGE_FAILED;
		if (use >= USE_SUBSCRIPTION)
			return deliver(merge, stream, use - USE_SUBSCRIPTION, recorded, diag)
				       ? MERGE_RECORD
				       : MERGE_FAILED;
		merge->unknown += use == USE_UNKNOWN;
	}
	finish(merge->file, merge, diag);
	return MERGE_END;
}

uint64_t cpu_merge_time(const struct cpu_merge *merge)
{
	return merge->time;
}

double cpu_merge_progress(const struct cpu_merge *merge)
{
	uint64_t done = 0, all = 0;

	for (size_t i = 0; i < merge->stream_count; i++) {
		done += stream_progress(&merge->streams[i]);
		all += merge->streams[i].data->bytes;
	}
	return all ? (double)done / (double)all : 0;
}
