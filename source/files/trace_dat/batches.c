/* source/files/trace_dat/batches.c - brings records from the reading child, in shared memory. */
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "source/files/trace_dat/child.h"
#include "source/files/trace_dat/merge.h"

enum {
	BATCHES = 4,
	BATCH_BYTES = 1 << 20,	/* more than the largest record, and its stack */
	FULL_BYTES = 128 << 10, /* small batches stay in the cache */
	NOTE_BYTES = 1 << 16,
	UNPACKED_EVENTS = 128,
};

/* The record's bytes follow it, and then the stack's. */
struct packed_record {
	uint64_t time;
	uint32_t subscription, size, stack_size;
	uint16_t cpu;
	bool has_stack;
};

struct batch {
	uint64_t lost;		/* before its first record */
	char notes[NOTE_BYTES]; /* the same; each ends with a NUL, and an empty one ends them all */
	size_t used;
	enum merge_step next; /* what comes after its last record */
	uint64_t time;	      /* how far the merge had come then */
	double progress;
	alignas(struct packed_record) unsigned char bytes[BATCH_BYTES];
};

/* The child notifies the parent of each batch that is full, and is notified of each that is free.
 */
struct shared_memory {
	struct batch batches[BATCHES];
	char message[sizeof(((struct diag *)0)->message)], hint[sizeof(((struct diag *)0)->hint)];
};

struct batch_reader {
	struct shared_memory *shared;
	const struct subscription *subscriptions; /* only until the child has started */
	size_t subscription_count;
	struct child child;
	struct losses *losses; /* each side has its own */

	size_t sequence;     /* batches that this side is done with */
	struct batch *batch; /* that it works on; NULL after a failure */
	size_t at;
	struct recorded_event unpacked[UNPACKED_EVENTS];
};

static size_t packed_bytes(size_t contents)
{
	return (sizeof(struct packed_record) + contents + alignof(struct packed_record) - 1) &
	       ~(alignof(struct packed_record) - 1);
}

static bool send_batch(struct batch_reader *reader, int socket, const struct cpu_merge *merge,
		       enum merge_step next)
{
	reader->batch->next = next;
	reader->batch->time = merge ? cpu_merge_time(merge) : 0;
	reader->batch->progress = merge ? cpu_merge_progress(merge) : 0;
	if (!child_notify(socket) || next == MERGE_END || next == MERGE_FAILED ||
	    (++reader->sequence >= BATCHES && !child_wait(socket)))
		return false;
	reader->batch = &reader->shared->batches[reader->sequence % BATCHES];
	reader->batch->lost = reader->batch->used = 0;
	reader->batch->notes[0] = '\0';
	return true;
}

static void move_notes_and_losses(struct batch *batch, struct losses *losses, struct buffer *notes)
{
	size_t length = notes->length < NOTE_BYTES - 2 ? notes->length : NOTE_BYTES - 2;

	memcpy(batch->notes, buffer_text(notes), length);
	batch->notes[length] = batch->notes[length + 1] = '\0';
	batch->lost = losses->events[LOSS_RECORDING];
	losses->events[LOSS_RECORDING] = notes->length = 0;
}

static bool pack(struct batch *batch, const struct recorded_event *recorded)
{
	struct packed_record *packed = (struct packed_record *)(batch->bytes + batch->used);
	bool has_stack = recorded->stack.type != TYPE_NULL;
	size_t size = recorded->record.size,
	       stack_size = has_stack ? recorded->stack.text.length : 0;

	if (packed_bytes(size + stack_size) > BATCH_BYTES - batch->used)
		return false;
	*packed = (struct packed_record){ recorded->time,	   (uint32_t)recorded->subscription,
					  (uint32_t)size,	   (uint32_t)stack_size,
					  (uint16_t)recorded->cpu, has_stack };
	memcpy(packed + 1, recorded->record.bytes, size);
	if (stack_size)
		memcpy((char *)(packed + 1) + size, recorded->stack.text.bytes, stack_size);
	batch->used += packed_bytes(size + stack_size);
	return true;
}

/* Returns how the merge ended, or MERGE_PAUSE if the parent hung up before. */
static enum merge_step send_records(struct trace_dat *file, int socket, struct cpu_merge *merge,
				    struct diag *diag)
{
	struct batch_reader *reader = file->batch_reader;
	struct recorded_event recorded;

	for (;;) {
		enum merge_step step = cpu_merge_next(merge, &recorded, diag);

		/* A query that ends before a loss must not hear of it. */
		if (reader->losses->events[LOSS_RECORDING] || diag->notes->text.length) {
			if (!send_batch(reader, socket, merge, MERGE_PAUSE))
				return MERGE_PAUSE;
			move_notes_and_losses(reader->batch, reader->losses, &diag->notes->text);
		}
		if (step == MERGE_END || step == MERGE_FAILED)
			return step;
		if (step == MERGE_RECORD && !pack(reader->batch, &recorded)) {
			contents_damaged(file->path, "a record is impossibly large", diag);
			return MERGE_FAILED;
		}
		if ((step == MERGE_PAUSE || reader->batch->used >= FULL_BYTES) &&
		    !send_batch(reader, socket, merge, step))
			return MERGE_PAUSE;
	}
}

/* The first batch is empty, and tells the time of the first record. */
static void read_in_child(struct trace_dat *file, int socket)
{
	struct batch_reader *reader = file->batch_reader;
	struct shared_memory *shared = reader->shared;
	/* An earlier child has moved the handle's place in the file. */
	struct tracecmd_input *top =
		file->was_read ? trace_dat_open_head(file, file->recording.fd) : file->top;
	struct losses losses = { 0 };
	struct notes notes = { 0 };
	struct cpu_merge *merge = cpu_merge_new(file, top, &losses);
	enum merge_step end = MERGE_FAILED;
	struct diag diag = { .notes = &notes };

	reader->losses = &losses;
	reader->batch = shared->batches;
	if (!merge)
		diag_no_memory(&diag);
	else if (cpu_merge_start(merge, reader->subscriptions, reader->subscription_count, &diag))
		end = send_batch(reader, socket, merge, MERGE_RECORD)
			      ? send_records(file, socket, merge, &diag)
			      : MERGE_PAUSE;
	if (end != MERGE_PAUSE) {
		memcpy(shared->message, diag.message, sizeof(shared->message));
		memcpy(shared->hint, diag.hint, sizeof(shared->hint));
		send_batch(reader, socket, merge, end);
	}
}

void batch_reader_free(struct batch_reader *reader)
{
	if (!reader)
		return;
	child_end(&reader->child);
	if (reader->shared != MAP_FAILED)
		munmap(reader->shared, sizeof(*reader->shared));
	free(reader);
}

static bool receive_batch(const struct trace_dat *file, struct batch_reader *reader,
			  struct diag *diag)
{
	reader->batch = NULL;
	if (!child_wait(reader->child.socket)) {
		contents_damaged(file->path, "the process that read it died", diag);
		return false;
	}
	reader->batch = &reader->shared->batches[reader->sequence++ % BATCHES];
	reader->at = 0;
	reader->losses->events[LOSS_RECORDING] += reader->batch->lost;
	for (const char *note = reader->batch->notes; *note; note += strlen(note) + 1)
		diag_note(diag, "%s", note);
	return true;
}

static bool report_failure(const struct shared_memory *shared, struct diag *diag)
{
	diag_system(diag, "%s", shared->message);
	return diag_hint(diag, "%s", shared->hint);
}

bool trace_dat_start(struct recording *recording, const struct subscription *subscriptions,
		     size_t count, struct losses *losses, uint64_t *first_time, struct diag *diag)
{
	struct trace_dat *file = trace_dat_of(recording);
	struct batch_reader *reader;

	batch_reader_free(file->batch_reader);
	reader = file->batch_reader = calloc(1, sizeof(*reader));
	if (!reader)
		return diag_no_memory(diag);
	reader->shared = mmap(NULL, sizeof(*reader->shared), PROT_READ | PROT_WRITE,
			      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (reader->shared == MAP_FAILED)
		return diag_no_memory(diag);
	reader->subscriptions = subscriptions;
	reader->subscription_count = count;
	reader->losses = losses;
	if (!child_start(&reader->child, file, read_in_child, diag))
		return false;
	file->was_read = true;
	if (!receive_batch(file, reader, diag))
		return false;
	*first_time = reader->batch->time;
	return reader->batch->next != MERGE_FAILED || report_failure(reader->shared, diag);
}

static size_t unpack(struct batch_reader *reader, bool swapped)
{
	const unsigned char *at = reader->batch->bytes + reader->at;
	const unsigned char *end = reader->batch->bytes + reader->batch->used;
	struct recorded_event *event = reader->unpacked;

	for (; at < end && event < reader->unpacked + UNPACKED_EVENTS; event++) {
		const struct packed_record *packed = (const struct packed_record *)at;
		const unsigned char *bytes = (const unsigned char *)(packed + 1);

		at += packed_bytes((size_t)packed->size + packed->stack_size);
		event->subscription = packed->subscription;
		event->record = (struct record){ bytes, packed->size, swapped };
		event->time = packed->time;
		event->cpu = packed->cpu;
		event->stack.type = packed->has_stack ? TYPE_STACK : TYPE_NULL;
		event->stack.text =
			(struct text){ (const char *)bytes + packed->size, packed->stack_size };
	}
	reader->at = (size_t)(at - reader->batch->bytes);
	return (size_t)(event - reader->unpacked);
}

bool trace_dat_next_batch(struct recording *recording, struct recorded_batch *batch,
			  struct diag *diag)
{
	const struct trace_dat *file = trace_dat_of(recording);
	struct batch_reader *reader = file->batch_reader;

	while (reader->at == reader->batch->used) {
		enum merge_step next = reader->batch->next;

		if (next == MERGE_FAILED)
			return report_failure(reader->shared, diag);
		if (next != MERGE_RECORD) {
			*batch = (struct recorded_batch){ .time = reader->batch->time,
							  .is_end = next == MERGE_END };
			if (next == MERGE_PAUSE)
				reader->batch->next = MERGE_RECORD;
			return true;
		}
		/* A child that has sent its last batch is gone, and needs no more room. */
		child_notify(reader->child.socket);
		if (!receive_batch(file, reader, diag))
			return false;
	}
	*batch = (struct recorded_batch){ .events = reader->unpacked,
					  .count = unpack(reader, file->contents.swapped) };
	return true;
}

double trace_dat_progress(const struct recording *recording)
{
	const struct batch_reader *reader = ((const struct trace_dat *)recording)->batch_reader;

	return reader && reader->batch ? reader->batch->progress : 0;
}
