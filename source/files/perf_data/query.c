/* source/files/perf_data/query.c - one query's pass over the records, in time order. */
#include <byteswap.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#include "source/files/perf_data/perf_data.h"
#include "source/perf/samples.h"

enum {
	BATCH = 256,
	/* The records that wait may take this much, and so many times the file's size. */
	QUEUE_BYTES = 64 << 20,
	QUEUE_FACTOR = 64,
};

#define UNWANTED SIZE_MAX

struct named_task {
	UT_hash_handle hh;
	uint32_t id;
	char name[TASK_NAME_BYTES];
};

struct perf_query {
	struct perf_data *data;
	struct losses *losses;
	struct subscription *subscriptions;
	size_t count;
	size_t *subscription_of; /* for each of the attributes */
	struct perf_stream stream;
	struct record_queue queue;
	uint64_t floor; /* no record that is still in the file is earlier */
	bool has_begun;

	struct named_task *tasks;
	bool follows_code;
	struct processes processes;
	struct file_finder finder;

	/* No change to a task lies within a batch, so the above hold for all of it. */
	struct recorded_event events[BATCH];
	struct held_record *held[BATCH];
	size_t batch_count;
	struct buffer made; /* its stacks and its records of `profile` */
	struct buffer user_stack;
};

static void release_batch(struct perf_query *query)
{
	while (query->batch_count)
		free(query->held[--query->batch_count]);
	query->made.length = 0;
}

void perf_query_free(struct perf_query *query)
{
	struct named_task *task, *next;

	if (!query)
		return;
	release_batch(query);
	task = query->tasks;
	HASH_CLEAR(hh, query->tasks);
	for (; task; task = next) {
		next = task->hh.next;
		free(task);
	}
	processes_free(&query->processes);
	file_finder_free(&query->finder);
	record_queue_free(&query->queue);
	perf_stream_free(&query->stream);
	buffer_free(&query->made);
	buffer_free(&query->user_stack);
	free(query->subscriptions);
	free(query->subscription_of);
	free(query);
}

static void subscribe(struct perf_query *query, size_t index)
{
	const struct perf_attributes *attributes = &query->data->attributes.items[index];
	const struct subscription *wanted = query->subscriptions;

	query->subscription_of[index] = UNWANTED;
	while (wanted < query->subscriptions + query->count &&
	       (!attributes->table || attributes->table->event != wanted->event))
		wanted++;
	if (wanted == query->subscriptions + query->count)
		return;
	query->subscription_of[index] = (size_t)(wanted - query->subscriptions);
	query->follows_code |= wanted->wants_user_stack ||
			       (wanted->wants_text && wanted->event->class == EVENT_SAMPLE);
	query->processes.images.wants_cfi |=
		wanted->wants_user_stack && attributes->layout.sample_type & PERF_SAMPLE_STACK_USER;
}

bool perf_query_start(struct recording *recording, const struct subscription *subscriptions,
		      size_t count, struct losses *losses, uint64_t *first_time, struct diag *diag)
{
	struct perf_data *data = perf_data_of(recording);
	struct perf_query *query = calloc(1, sizeof(*query));

	perf_query_free(data->query);
	data->query = query;
	if (!query)
		return diag_no_memory(diag);
	query->data = query->stream.data = data;
	query->finder.data = data;
	query->stream.rest = data->records;
	query->losses = losses;
	query->processes.is_recorded = true;
	query->subscriptions = calloc(count + 1, sizeof(*subscriptions));
	query->subscription_of = calloc(data->attributes.count + 1, sizeof(size_t));
	if (!query->subscriptions || !query->subscription_of)
		return diag_no_memory(diag);
	for (; query->count < count; query->count++)
		query->subscriptions[query->count] = subscriptions[query->count];
	for (size_t i = 0; i < data->attributes.count; i++)
		subscribe(query, i);
	*first_time = data->first_time;
	return true;
}

static size_t subscription_of(const struct perf_query *query,
			      const struct perf_attributes *attributes)
{
	return query->subscription_of[attributes - query->data->attributes.items];
}

/* The kernel tells of a loss only with its next record, so it may lie anywhere before that. */
static void report_losses(struct perf_query *query)
{
	const struct perf_data *data = query->data;
	const char *path = data->tracing.input.path;
	struct losses *losses = query->losses;
	uint64_t counted = 0;
	char cut[80];

	loss_catch_up(losses, LOSS_RECORDING, data->lost, &counted,
		      "perf lost records as it wrote ", path);
	(void)snprintf(cut, sizeof(cut), "the records break off at byte %" PRIu64 " of ",
		       data->cut_at);
	if (data->cut_at && losses->events[LOSS_RECORDING])
		notes_add(losses->warnings, "%s%s", cut, path);
	if (data->cut_at)
		loss_suspect(losses, LOSS_RECORDING, cut, path);
	LIST_EACH(attributes, data->attributes) {
		if (subscription_of(query, attributes) == UNWANTED)
			continue;
		if (attributes->is_throttled)
			loss_suspect(losses, LOSS_THROTTLED, "the kernel throttled ",
				     attributes->name);
		if (attributes->type == PERF_TYPE_TRACEPOINT && attributes->period != 1)
			loss_suspect(losses, LOSS_RECORDING,
				     "with -c or -F, perf recorded only samples of ",
				     attributes->name);
	}
}

static void note_omissions(const struct perf_query *query, struct diag *diag)
{
	const struct perf_data *data = query->data;
	const char *path = data->tracing.input.path;

	for (size_t i = 0; i < query->count; i++) {
		const struct subscription *wanted = &query->subscriptions[i];
		const struct perf_attributes *first = NULL;
		bool is_mixed = false, is_repeated = false;

		for (size_t j = 0; j < i; j++)
			is_repeated |= query->subscriptions[j].event == wanted->event;
		LIST_EACH(attributes, data->attributes) {
			if (subscription_of(query, attributes) != i || !attributes->has_samples)
				continue;
			is_mixed |= first && strcmp(first->name, attributes->name) != 0;
			first = first ? first : attributes;
		}
		if (!first && !is_repeated)
			diag_note(diag, "%s knows the event %s.%s, but it never happened", path,
				  wanted->event->system, wanted->event->name);
		if (is_mixed && wanted->event->class == EVENT_SAMPLE)
			diag_note(diag, "profile has the samples of several events; its column "
					"`event` tells them apart");
		if (first && (wanted->wants_stack || wanted->wants_user_stack) &&
		    !(first->layout.sample_type & PERF_SAMPLE_CALLCHAIN))
			diag_note(diag, "%s has no stacks; `perf record -g` takes them", path);
	}
}

static bool is_wanted(const struct perf_query *query, const struct streamed_record *next)
{
	if (next->record.kind == PERF_KIND_SAMPLE)
		return subscription_of(query, next->attributes) != UNWANTED;
	return next->record.kind == PERF_KIND_FORK || next->record.name.bytes ||
	       (query->follows_code &&
		(next->record.kind == PERF_KIND_MAP || next->record.kind == PERF_KIND_EXIT));
}

static bool read_stretch(struct perf_query *query, struct diag *diag)
{
	const struct perf_data *data = query->data;
	struct perf_stream *stream = &query->stream;
	struct streamed_record next;
	uint64_t stretch;

	do {
		if (!perf_stream_next(stream, &next)) {
			query->floor = UINT64_MAX;
			return !diag->failure;
		}
		if (is_wanted(query, &next) &&
		    !record_queue_add(&query->queue, &next, stream->count))
			return diag_no_memory(diag);
		if (query->queue.bytes > QUEUE_BYTES + QUEUE_FACTOR * data->records.end)
			return walk_damaged(stream->rest.input, stream->offset,
					    "its records are impossibly far out of order");
	} while (stream->count % STRETCH_RECORDS);
	stretch = stream->count / STRETCH_RECORDS;
	if (stretch < data->floors.count)
		query->floor = data->floors.items[stretch];
	return true;
}

static struct named_task *find_task(const struct perf_query *query, uint32_t id)
{
	struct named_task *task;

	HASH_FIND(hh, query->tasks, &id, sizeof(id), task);
	return task;
}

static bool name_task(struct perf_query *query, uint32_t id, struct text name)
{
	struct named_task *task = find_task(query, id);

	if (!task && (task = calloc(1, sizeof(*task)))) {
		task->id = id;
		HASH_ADD(hh, query->tasks, id, sizeof(id), task);
		if (!task->hh.tbl) {
			free(task);
			return false;
		}
	}
	if (task)
		(void)snprintf(task->name, sizeof(task->name), "%.*s", (int)name.length,
			       name.bytes);
	return task;
}

/* False if memory runs out. */
static bool apply_change(struct perf_query *query, const struct perf_record *record)
{
	struct mapped_file *file = NULL;
	bool ok = !record->name.bytes || name_task(query, record->thread, record->name);

	if (record->kind == PERF_KIND_FORK && record->parent != record->thread) {
		const struct named_task *parent = find_task(query, record->parent);

		ok = name_task(query, record->thread, text_of(parent ? parent->name : ""));
	}
	if (!ok || !query->follows_code)
		return ok;
	query->processes.now = record->time;
	if (record->kind == PERF_KIND_MAP && !(file = perf_mapped_file(&query->finder, record)))
		return false;
	ok = perf_apply_change(&query->processes, record, file);
	mapped_file_release(&query->processes.images, file);
	return ok;
}

static uint64_t word_at(const struct held_record *held, const char *at)
{
	uint64_t word;

	memcpy(&word, at, sizeof(word));
	return held->attributes->layout.is_swapped ? bswap_64(word) : word;
}

static void add_kernel_stack(struct perf_query *query, const struct held_record *held,
			     struct diag *diag)
{
	struct catalog *catalog = &query->data->tracing.recording.catalog;
	const struct perf_record *sample = &held->record;
	struct text frames = sample->sample.kernel_frames;

	for (size_t at = 0; at < frames.length && !diag->failure; at += sizeof(uint64_t)) {
		if (at)
			buffer_putc(&query->made, '\n');
		catalog->ops->add_frame(catalog, word_at(held, frames.bytes + at), &query->made,
					diag);
	}
	if (sample->sample.is_cut && frames.length && !sample->sample.user_frames.length)
		buffer_puts(&query->made, "\n...");
}

/* Empty if the file does not say. */
static const char *process_name(const struct perf_query *query, const struct perf_record *sample)
{
	const struct named_task *leader = find_task(query, sample->process);

	if (!sample->process)
		return "swapper";
	return leader ? leader->name : "";
}

/* What it adds to `made` has only a length so far, as that may yet move. */
static void add_event(struct perf_query *query, struct held_record *held, struct diag *diag)
{
	const struct perf_record *sample = &held->record;
	const struct perf_layout *layout = &held->attributes->layout;
	size_t index = subscription_of(query, held->attributes), start = query->made.length;
	const struct subscription *wanted = &query->subscriptions[index];
	struct recorded_event *event = &query->events[query->batch_count];

	query->held[query->batch_count++] = held;
	*event = (struct recorded_event){
		.subscription = index,
		.record = { (const unsigned char *)sample->sample.raw.bytes,
			    sample->sample.raw.length, layout->is_swapped },
		.time = sample->time,
		.cpu = sample->cpu,
		.stack = VALUE_NULL,
	};
	if (wanted->event->class == EVENT_SAMPLE) {
		perf_add_profile_record(query->data, wanted->wants_text ? &query->processes : NULL,
					held, process_name(query, sample), &query->made, diag);
		event->record = (struct record){ .size = query->made.length - start };
	}
	if (!wanted->wants_stack || !(layout->sample_type & PERF_SAMPLE_CALLCHAIN))
		return;
	start = query->made.length;
	add_kernel_stack(query, held, diag);
	event->stack =
		(struct value){ .type = TYPE_STACK, .text.length = query->made.length - start };
}

static void place_made(struct perf_query *query)
{
	const char *at = buffer_text(&query->made);

	for (size_t i = 0; i < query->batch_count; i++) {
		struct recorded_event *event = &query->events[i];

		if (!event->record.bytes) {
			event->record.bytes = (const unsigned char *)at;
			at += event->record.size;
		}
		if (event->stack.type == TYPE_STACK) {
			event->stack.text.bytes = at;
			at += event->stack.text.length;
		}
	}
}

static bool is_ready(const struct perf_query *query)
{
	return query->queue.count && query->queue.items[0]->record.time <= query->floor;
}

bool perf_query_next_batch(struct recording *recording, struct recorded_batch *batch,
			   struct diag *diag)
{
	struct perf_data *data = perf_data_of(recording);
	struct perf_query *query = data->query;

	data->tracing.input.diag = diag;
	release_batch(query);
	if (!query->has_begun) {
		report_losses(query);
		note_omissions(query, diag);
	}
	query->has_begun = true;
	if (!is_ready(query) && query->floor != UINT64_MAX && !read_stretch(query, diag))
		return false;
	while (is_ready(query) && query->batch_count < BATCH && !diag->failure) {
		bool is_sample = query->queue.items[0]->record.kind == PERF_KIND_SAMPLE;
		struct held_record *held;

		if (!is_sample && query->batch_count)
			break;
		held = record_queue_take(&query->queue);
		if (is_sample) {
			add_event(query, held, diag);
			continue;
		}
		if (!apply_change(query, &held->record))
			diag_no_memory(diag);
		free(held);
	}
	if (diag->failure || query->made.failed)
		return diag_no_memory(diag);
	place_made(query);
	*batch = (struct recorded_batch){
		.events = query->events,
		.count = query->batch_count,
		.time = query->floor < data->last_time ? query->floor : data->last_time,
		.is_end = !query->batch_count && query->floor == UINT64_MAX,
	};
	if (batch->time < data->first_time)
		batch->time = data->first_time;
	return true;
}

/* A tracepoint's own pid is of the initial PID namespace, and the names are of perf's. */
struct value perf_query_comm(struct recording *recording, const struct recorded_event *event,
			     int64_t pid)
{
	const struct perf_query *query = perf_data_of(recording)->query;
	const struct held_record *held = query->held[event - query->events];
	const struct named_task *task = find_task(query, held->record.thread);

	if (!pid && held->attributes->layout.sample_type & PERF_SAMPLE_CPU)
		return tracing_data_comm(recording, event, pid);
	if (!pid)
		return value_text("swapper", strlen("swapper"));
	return task && task->name[0] ? value_text(task->name, strlen(task->name)) : VALUE_NULL;
}

/* perf takes more registers than unwinding needs. Gives none if it took too few. */
static struct text pick_registers(const struct held_record *held, uint64_t picked[64])
{
	uint64_t wanted = unwind_register_mask(), taken = held->attributes->layout.sample_regs_user;
	const char *at = held->record.sample.user.registers.bytes;
	size_t count = 0;

	for (; taken && !(wanted & ~held->attributes->layout.sample_regs_user);
	     taken &= taken - 1, at += sizeof(uint64_t))
		if (wanted & taken & -taken)
			picked[count++] = word_at(held, at);
	return (struct text){ (const char *)picked, count * sizeof(uint64_t) };
}

bool perf_query_user_stack(struct recording *recording, const struct recorded_event *event,
			   struct value *stack, struct diag *diag)
{
	struct perf_data *data = perf_data_of(recording);
	struct perf_query *query = data->query;
	const struct held_record *held = query->held[event - query->events];
	struct perf_record sample = held->record;
	struct text *frames = &sample.sample.user_frames,
		    *registers = &sample.sample.user.registers;
	uint64_t picked[64], chain[MOST_USER_FRAMES + 1];

	*stack = VALUE_NULL;
	if (!(held->attributes->layout.sample_type & PERF_SAMPLE_CALLCHAIN))
		return true;
	if (frames->length > sizeof(chain))
		frames->length = sizeof(chain);
	for (size_t i = 0; i < frames->length / sizeof(uint64_t); i++)
		chain[i] = word_at(held, frames->bytes + i * sizeof(uint64_t));
	frames->bytes = (const char *)chain;
	/* --call-graph dwarf gives a copy of the stack in place of frames. */
	sample.sample.is_cut |= sample.sample.user.stack.length > 0;
	if (registers->length && sample.sample.user.stack.length &&
	    machine_is_native(data->architecture))
		*registers = pick_registers(held, picked);
	else
		registers->length = 0;
	query->user_stack.length = 0;
	sample_add_user_stack(&query->processes, &sample, &query->user_stack);
	*stack = (struct value){ .type = TYPE_STACK, .text = buffer_contents(&query->user_stack) };
	return !query->user_stack.failed || diag_no_memory(diag);
}

double perf_query_progress(const struct recording *recording)
{
	const struct perf_data *data = (const struct perf_data *)recording;

	return data->query ? (double)data->query->stream.rest.at / (double)data->records.end : 0;
}
