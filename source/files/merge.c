#include "source/files/merge.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "source/files/stream.h"

enum {
	RECORDS_PER_PAUSE = 1 << 16,
	FLAGS_AT = 2,
	PID_AT = 4,
	CONTEXT_FLAGS = 0x08 | 0x10 | 0x40, /* in a hard interrupt, a soft one, an NMI */
};

/* What to do with the records of an event id. A wish's number is added to the last. */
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

struct pass {
	struct recording *recording;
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

struct pass *pass_new(struct recording *recording, struct tracecmd_input *top,
		      struct losses *losses)
{
	struct pass *pass = calloc(1, sizeof(*pass));

	if (pass) {
		pass->recording = recording;
		pass->top = top;
		pass->losses = losses;
	}
	return pass;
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

static bool open_instances(const struct recording *recording, struct pass *pass, struct diag *diag)
{
	const struct contents *contents = &recording->contents;

	pass->inputs = calloc(contents->instances.count, sizeof(struct tracecmd_input *));
	if (!pass->inputs)
		return diag_no_memory(diag);
	for (size_t i = 0; i < contents->instances.count; i++) {
		const struct instance_data *instance = &contents->instances.items[i];

		if (!instance->cpus.count)
			continue;
		for (size_t j = 0; j < i; j++)
			if (pass->inputs[j] &&
			    !strcmp(contents->instances.items[j].name, instance->name))
				return contents_damaged(recording->path,
							"it lists an instance twice", diag);
		pass->inputs[i] = pass->top ? open_instance(pass->top, instance->name) : NULL;
		if (!pass->inputs[i])
			return contents_damaged(recording->path, "its events cannot be read", diag);
	}
	return true;
}

/* Ties go to the stream that comes first in the file, which is the lower CPU. */
static inline bool is_earlier(const struct stream *a, const struct stream *b)
{
	return a->next->ts < b->next->ts || (a->next->ts == b->next->ts && a < b);
}

static inline void sift_down(struct pass *pass, size_t place)
{
	struct stream **heap = pass->heap, *moved = heap[place];

	for (size_t child; (child = 2 * place + 1) < pass->heap_count; place = child) {
		if (child + 1 < pass->heap_count && is_earlier(heap[child + 1], heap[child]))
			child++;
		if (!is_earlier(heap[child], moved))
			break;
		heap[place] = heap[child];
	}
	heap[place] = moved;
}

/* A page tells of the gap before it, which may begin right after its CPU's previous record. */
static inline void notice_gap(struct pass *pass, const struct stream *stream, struct diag *diag)
{
	long long missed = stream->next->missed_events;

	if (!missed)
		return;
	pass->missed += missed > 0 ? (uint64_t)missed : 1;
	if (missed < 0 && !pass->has_uncounted_gap && !pass->recording->contents.overwritten) {
		pass->has_uncounted_gap = true;
		diag_note(diag, "%s does not say how many events a gap lacks, so it counts as one",
			  pass->recording->path);
	}
}

static bool start_streams(struct recording *recording, struct pass *pass, struct diag *diag)
{
	const struct contents *contents = &recording->contents;
	size_t count = 1;

	LIST_EACH(instance, contents->instances)
		count += instance->cpus.count;
	pass->streams = calloc(count, sizeof(*pass->streams));
	pass->heap = calloc(count, sizeof(struct stream *));
	if (!pass->streams || !pass->heap)
		return diag_no_memory(diag);
	LIST_EACH(instance, contents->instances)
		LIST_EACH(data, instance->cpus)
			pass->streams[pass->stream_count++] = (struct stream){
				.recording = recording,
				.instance = instance,
				.data = data,
				.input = pass->inputs[instance - contents->instances.items],
			};
	pass->heap_count = 0;
	for (size_t i = pass->stream_count; i--;) {
		if (!stream_start(&pass->streams[i], diag))
			return false;
		if (!pass->streams[i].next)
			continue;
		pass->heap[pass->heap_count++] = &pass->streams[i];
		notice_gap(pass, &pass->streams[i], diag);
	}
	for (size_t i = pass->heap_count / 2; i--;)
		sift_down(pass, i);
	if (pass->heap_count)
		pass->time = pass->heap[0]->next->ts;
	return true;
}

static void learn_formats(const struct recording *recording, struct pass *pass)
{
	struct tep_event *stack = tep_find_event_by_name(recording->tep, "ftrace", "kernel_stack");
	const struct tep_format_field *callers = stack ? tep_find_field(stack, "caller") : NULL;

	for (size_t i = 0; i < recording->names.count; i++)
		pass->uses[(uint16_t)recording->formats[i]->id] = USE_SKIP;
	pass->stack_id = callers ? stack->id : -1;
	/* The format's size is a fiction: the frames fill the rest of the record. */
	pass->frames = (struct field){ .layout = LAYOUT_ARRAY,
				       .offset = callers ? (unsigned)callers->offset : 0,
				       .element_size = recording->long_size };
}

bool pass_start(struct pass *pass, const struct subscription *subscriptions, size_t count,
		struct diag *diag)
{
	struct recording *recording = pass->recording;

	pass->subscriptions = calloc(count + 1, sizeof(*pass->subscriptions));
	if (!pass->subscriptions)
		return diag_no_memory(diag);
	learn_formats(recording, pass);
	for (size_t i = 0; i < count; i++) {
		uint32_t *use = &pass->uses[subscriptions[i].event->id];

		if (*use < USE_SUBSCRIPTION) {
			*use = USE_SUBSCRIPTION + (uint32_t)i;
			pass->subscriptions[i].asked.event = subscriptions[i].event;
		}
		pass->subscriptions[*use - USE_SUBSCRIPTION].asked.wants_stack |=
			subscriptions[i].wants_stack;
	}
	pass->subscription_count = count;
	/* The statistics do not say when, so these may concern any part of the file. */
	pass->counted = recording->contents.overwritten;
	pass->losses->events[LOSS_RECORDING] += pass->counted + recording->contents.refused;
	return open_instances(recording, pass, diag) && start_streams(recording, pass, diag);
}

static inline uint16_t event_id(const struct recording *recording, const struct tep_record *record)
{
	uint16_t id;

	memcpy(&id, record->data, sizeof(id));
	return recording->contents.swapped ? __builtin_bswap16(id) : id;
}

static inline struct record view(const struct recording *recording, const struct tep_record *record)
{
	return (struct record){ record->data, (size_t)record->size, recording->contents.swapped };
}

/* A stack follows its event at once, unless an interrupt's events come between. */
static bool is_stack_of(const struct pass *pass, const struct tep_record *stack,
			const struct tep_record *event)
{
	const unsigned char *own = event->data, *other;

	if (!stack || stack->missed_events || event_id(pass->recording, stack) != pass->stack_id)
		return false;
	other = stack->data;
	return !((own[FLAGS_AT] ^ other[FLAGS_AT]) & CONTEXT_FLAGS) &&
	       !memcmp(own + PID_AT, other + PID_AT, COMMON_BYTES - PID_AT);
}

static bool name_frames(struct pass *pass, const struct tep_record *from, struct value *stack,
			struct diag *diag)
{
	struct recording *recording = pass->recording;
	const struct record record = view(recording, from);
	uint64_t end_mark = bits_narrow(UINT64_MAX, recording->long_size, false);
	struct value frame;

	pass->stack.length = 0;
	for (size_t i = 0; record_element(&record, &pass->frames, i, &frame); i++) {
		if (frame.type == TYPE_NULL || !frame.bits || frame.bits == end_mark)
			break;
		if (i)
			buffer_putc(&pass->stack, '\n');
		recording->catalog.ops->add_frame(&recording->catalog, frame.bits, &pass->stack,
						  diag);
	}
	*stack = (struct value){ .type = TYPE_STACK,
				 .text = { buffer_text(&pass->stack), pass->stack.length } };
	return !pass->stack.failed || diag_no_memory(diag);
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

static inline bool deliver(struct pass *pass, const struct stream *stream, size_t number,
			   struct recorded *recorded, struct diag *diag)
{
	struct subscribed_event *subscription = &pass->subscriptions[number];

	if (subscription->seen_in != stream->instance)
		note_instance(stream, subscription, diag);
	recorded->subscription = number;
	recorded->record = view(pass->recording, pass->delivered);
	recorded->time = pass->time;
	recorded->cpu = stream->data->cpu;
	recorded->stack.type = TYPE_NULL;
	if (!subscription->asked.wants_stack)
		return true;
	if (is_stack_of(pass, stream->next, pass->delivered))
		return name_frames(pass, stream->next, &recorded->stack, diag);
	note_no_stack(subscription, diag);
	return true;
}

static void note_subscription(const struct recording *recording,
			      const struct subscribed_event *subscription, struct diag *diag)
{
	const struct event *event = subscription->asked.event;

	if (event && !subscription->seen_in)
		diag_note(diag,
			  "%s knows the event %s.%s, but it was not recorded, or never happened",
			  recording->path, event->system, event->name);
}

static void finish(const struct recording *recording, struct pass *pass, struct diag *diag)
{
	const struct contents *contents = &recording->contents;

	/* Damage can leave pages that look right; but so can `trace-cmd split`. */
	if (pass->records < contents->kept)
		diag_note(diag,
			  "%s holds %" PRIu64 " records, but the kernel kept %" PRIu64
			  ": it is a part of a recording, or damaged",
			  recording->path, pass->records, contents->kept);
	if (pass->unknown)
		diag_note(diag, "%" PRIu64 " records in %s are of events that it does not describe",
			  pass->unknown, recording->path);
	for (size_t i = 0; i < pass->subscription_count; i++)
		note_subscription(recording, &pass->subscriptions[i], diag);
}

/* Moves the earliest record to `delivered`. */
static inline bool take_earliest(struct pass *pass, struct diag *diag)
{
	struct stream *stream = pass->heap[0];

	if (pass->missed > pass->counted) {
		pass->losses->events[LOSS_RECORDING] += pass->missed - pass->counted;
		pass->counted = pass->missed;
	}
	tracecmd_free_record(pass->delivered);
	pass->delivered = stream->next;
	pass->time = pass->delivered->ts;
	pass->records++;
	if (!stream_advance(stream, diag))
		return false;
	if (stream->next)
		notice_gap(pass, stream, diag);
	else
		pass->heap[0] = pass->heap[--pass->heap_count];
	sift_down(pass, 0);
	return true;
}

enum recording_step pass_next(struct pass *pass, struct recorded *recorded, struct diag *diag)
{
	for (unsigned passed = 0; pass->heap_count; passed++) {
		const struct stream *stream = pass->heap[0];
		uint32_t use = pass->uses[event_id(pass->recording, stream->next)];

		if (passed == RECORDS_PER_PAUSE)
			return RECORDING_PAUSE;
		if (!take_earliest(pass, diag))
			return RECORDING_FAILED;
		if (use >= USE_SUBSCRIPTION)
			return deliver(pass, stream, use - USE_SUBSCRIPTION, recorded, diag)
				       ? RECORDING_RECORD
				       : RECORDING_FAILED;
		pass->unknown += use == USE_UNKNOWN;
	}
	finish(pass->recording, pass, diag);
	return RECORDING_END;
}

uint64_t pass_time(const struct pass *pass)
{
	return pass->time;
}

double pass_progress(const struct pass *pass)
{
	uint64_t done = 0, all = 0;

	for (size_t i = 0; i < pass->stream_count; i++) {
		done += stream_progress(&pass->streams[i]);
		all += pass->streams[i].data->bytes;
	}
	return all ? (double)done / (double)all : 0;
}
