/* source/files/batches.c - brings a pass's records from the child that reads them, in shared
 * batches. */
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "source/files/child.h"
#include "source/files/merge.h"

enum {
	BATCHES = 4,
	BATCH_BYTES = 1 << 20,	/* more than the largest record, and its stack */
	FULL_BYTES = 128 << 10, /* small batches stay in the cache */
	NOTE_BYTES = 1 << 16,
};

/* The record's bytes follow it, and then the stack's. */
struct parcel {
	uint64_t time;
	uint32_t subscription, size, stack_size;
	uint16_t cpu;
	bool has_stack;
};

struct batch {
	uint64_t lost;		/* before its first record */
	char notes[NOTE_BYTES]; /* the same; each ends with a NUL, and an empty one ends them all */
	size_t used;
	enum recording_step next; /* what comes after its last record */
	uint64_t time;		  /* how far the pass had come then */
	double progress;
	alignas(struct parcel) unsigned char bytes[BATCH_BYTES];
};

/* The child sends a sign for each batch that it has filled, and gets one for each that is free. */
struct exchange {
	struct batch batches[BATCHES];
	char message[sizeof(((struct diag *)0)->message)], hint[sizeof(((struct diag *)0)->hint)];
};

struct batch_reader {
	struct exchange *exchange;
	const struct subscription *subscriptions; /* only until the child has started */
	size_t subscription_count;
	struct child child;
	struct losses *losses; /* each side has its own */

	size_t turns;	     /* batches that this side is done with */
	struct batch *batch; /* that it works on; NULL after a failure */
	size_t at;
	uint64_t first_time, time;
	unsigned cpu;
	char idle_name[sizeof("swapper/4294967295")];
};

static size_t parcel_bytes(size_t contents)
{
	return (sizeof(struct parcel) + contents + alignof(struct parcel) - 1) &
	       ~(alignof(struct parcel) - 1);
}

static bool send_batch(struct batch_reader *batch_reader, int socket, const struct pass *pass,
		       enum recording_step next)
{
	batch_reader->batch->next = next;
	batch_reader->batch->time = pass ? pass_time(pass) : 0;
	batch_reader->batch->progress = pass ? pass_progress(pass) : 0;
	if (!sign_send(socket) || next == RECORDING_END || next == RECORDING_FAILED ||
	    (++batch_reader->turns >= BATCHES && !sign_await(socket)))
		return false;
	batch_reader->batch = &batch_reader->exchange->batches[batch_reader->turns % BATCHES];
	batch_reader->batch->lost = batch_reader->batch->used = 0;
	batch_reader->batch->notes[0] = '\0';
	return true;
}

static void hand_over_news(struct batch *batch, struct losses *losses, struct buffer *notes)
{
	size_t length = notes->length < NOTE_BYTES - 2 ? notes->length : NOTE_BYTES - 2;

	memcpy(batch->notes, buffer_text(notes), length);
	batch->notes[length] = batch->notes[length + 1] = '\0';
	batch->lost = losses->events[LOSS_RECORDING];
	losses->events[LOSS_RECORDING] = notes->length = 0;
}

static bool pack(struct batch *batch, const struct recorded *recorded)
{
	struct parcel *parcel = (struct parcel *)(batch->bytes + batch->used);
	bool has_stack = recorded->stack.type != TYPE_NULL;
	size_t size = recorded->record.size,
	       stack_size = has_stack ? recorded->stack.text.length : 0;

	if (parcel_bytes(size + stack_size) > BATCH_BYTES - batch->used)
		return false;
	*parcel = (struct parcel){ recorded->time,	    (uint32_t)recorded->subscription,
				   (uint32_t)size,	    (uint32_t)stack_size,
				   (uint16_t)recorded->cpu, has_stack };
	memcpy(parcel + 1, recorded->record.bytes, size);
	if (stack_size)
		memcpy((char *)(parcel + 1) + size, recorded->stack.text.bytes, stack_size);
	batch->used += parcel_bytes(size + stack_size);
	return true;
}

/* Returns how the pass ended, or RECORDING_PAUSE if the parent hung up before. */
static enum recording_step send_records(struct recording *recording, int socket, struct pass *pass,
					struct diag *diag)
{
	struct batch_reader *batch_reader = recording->batch_reader;
	struct recorded recorded;

	for (;;) {
		enum recording_step step = pass_next(pass, &recorded, diag);

		/* A query that ends before a loss must not hear of it. */
		if (batch_reader->losses->events[LOSS_RECORDING] || diag->notes->text.length) {
			if (!send_batch(batch_reader, socket, pass, RECORDING_PAUSE))
				return RECORDING_PAUSE;
			hand_over_news(batch_reader->batch, batch_reader->losses,
				       &diag->notes->text);
		}
		if (step == RECORDING_END || step == RECORDING_FAILED)
			return step;
		if (step == RECORDING_RECORD && !pack(batch_reader->batch, &recorded)) {
			contents_damaged(recording->path, "a record is impossibly large", diag);
			return RECORDING_FAILED;
		}
		if ((step == RECORDING_PAUSE || batch_reader->batch->used >= FULL_BYTES) &&
		    !send_batch(batch_reader, socket, pass, step))
			return RECORDING_PAUSE;
	}
}

/* The first batch is empty, and tells the time of the first record. */
static void run_pass(struct recording *recording, int socket)
{
	struct batch_reader *batch_reader = recording->batch_reader;
	struct exchange *exchange = batch_reader->exchange;
	/* An earlier child has moved the handle's place in the file. */
	struct tracecmd_input *top = recording->was_read
					     ? recording_open_head(recording, recording->fd)
					     : recording->top;
	struct losses losses = { 0 };
	struct notes notes = { 0 };
	struct pass *pass = pass_new(recording, top, &losses);
	enum recording_step end = RECORDING_FAILED;
	struct diag diag = { .notes = &notes };

	batch_reader->losses = &losses;
	batch_reader->batch = exchange->batches;
	if (!pass)
		diag_no_memory(&diag);
	else if (pass_start(pass, batch_reader->subscriptions, batch_reader->subscription_count,
			    &diag))
		end = send_batch(batch_reader, socket, pass, RECORDING_RECORD)
			      ? send_records(recording, socket, pass, &diag)
			      : RECORDING_PAUSE;
	if (end != RECORDING_PAUSE) {
		memcpy(exchange->message, diag.message, sizeof(exchange->message));
		memcpy(exchange->hint, diag.hint, sizeof(exchange->hint));
		send_batch(batch_reader, socket, pass, end);
	}
}

void batch_reader_free(struct batch_reader *batch_reader)
{
	if (!batch_reader)
		return;
	child_end(&batch_reader->child);
	if (batch_reader->exchange != MAP_FAILED)
		munmap(batch_reader->exchange, sizeof(*batch_reader->exchange));
	free(batch_reader);
}

static bool receive_batch(const struct recording *recording, struct batch_reader *batch_reader,
			  struct diag *diag)
{
	batch_reader->batch = NULL;
	if (!sign_await(batch_reader->child.socket)) {
		contents_damaged(recording->path, "the process that read it died", diag);
		return false;
	}
	batch_reader->batch = &batch_reader->exchange->batches[batch_reader->turns++ % BATCHES];
	batch_reader->at = 0;
	batch_reader->losses->events[LOSS_RECORDING] += batch_reader->batch->lost;
	for (const char *note = batch_reader->batch->notes; *note; note += strlen(note) + 1)
		diag_note(diag, "%s", note);
	return true;
}

static bool report_failure(const struct exchange *exchange, struct diag *diag)
{
	diag_system(diag, "%s", exchange->message);
	return diag_hint(diag, "%s", exchange->hint);
}

bool recording_start(struct recording *recording, const struct subscription *subscriptions,
		     size_t count, struct losses *losses, struct diag *diag)
{
	struct batch_reader *batch_reader;

	batch_reader_free(recording->batch_reader);
	batch_reader = recording->batch_reader = calloc(1, sizeof(*batch_reader));
	if (!batch_reader)
		return diag_no_memory(diag);
	batch_reader->exchange = mmap(NULL, sizeof(*batch_reader->exchange), PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (batch_reader->exchange == MAP_FAILED)
		return diag_no_memory(diag);
	batch_reader->subscriptions = subscriptions;
	batch_reader->subscription_count = count;
	batch_reader->losses = losses;
	if (!child_start(&batch_reader->child, recording, run_pass, diag))
		return false;
	recording->was_read = true;
	if (!receive_batch(recording, batch_reader, diag))
		return false;
	batch_reader->first_time = batch_reader->time = batch_reader->batch->time;
	return batch_reader->batch->next != RECORDING_FAILED ||
	       report_failure(batch_reader->exchange, diag);
}

/* Goes on until there is a record, or something else to tell. */
static enum recording_step turn_batch(const struct recording *recording,
				      struct batch_reader *batch_reader, struct diag *diag)
{
	while (batch_reader->batch && batch_reader->at == batch_reader->batch->used) {
		enum recording_step next = batch_reader->batch->next;

		if (next == RECORDING_FAILED) {
			report_failure(batch_reader->exchange, diag);
			return next;
		}
		if (next != RECORDING_RECORD)
			batch_reader->time = batch_reader->batch->time;
		if (next == RECORDING_END)
			return next;
		if (next == RECORDING_PAUSE) {
			batch_reader->batch->next = RECORDING_RECORD;
			return next;
		}
		/* A child that has sent its last batch is gone, and needs no more room. */
		sign_send(batch_reader->child.socket);
		receive_batch(recording, batch_reader, diag);
	}
	return batch_reader->batch ? RECORDING_RECORD : RECORDING_FAILED;
}

enum recording_step recording_next(struct recording *recording, struct recorded *recorded,
				   struct diag *diag)
{
	struct batch_reader *batch_reader = recording->batch_reader;
	const struct parcel *parcel;
	const unsigned char *bytes;

	if (!batch_reader->batch || batch_reader->at == batch_reader->batch->used) {
		enum recording_step step = turn_batch(recording, batch_reader, diag);

		if (step != RECORDING_RECORD)
			return step;
	}
	parcel = (const struct parcel *)(batch_reader->batch->bytes + batch_reader->at);
	bytes = (const unsigned char *)(parcel + 1);
	batch_reader->at += parcel_bytes((size_t)parcel->size + parcel->stack_size);
	recorded->subscription = parcel->subscription;
	recorded->record = (struct record){ bytes, parcel->size, recording->contents.swapped };
	recorded->time = batch_reader->time = parcel->time;
	recorded->cpu = batch_reader->cpu = parcel->cpu;
	recorded->stack = (struct value){ .type = parcel->has_stack ? TYPE_STACK : TYPE_NULL,
					  .text = { (const char *)bytes + parcel->size,
						    parcel->stack_size } };
	return RECORDING_RECORD;
}

struct value recording_comm(struct recording *recording, int64_t pid)
{
	struct batch_reader *batch_reader = recording->batch_reader;
	const char *name;

	if (!pid && batch_reader) {
		(void)snprintf(batch_reader->idle_name, sizeof(batch_reader->idle_name),
			       "swapper/%u", batch_reader->cpu);
		name = batch_reader->idle_name;
	} else {
		name = tep_data_comm_from_pid(recording->tep, (int)pid);
	}
	return name && strcmp(name, "<...>") != 0 ? value_text(name, strlen(name)) : VALUE_NULL;
}

uint64_t recording_first_time(const struct recording *recording)
{
	return recording->batch_reader ? recording->batch_reader->first_time : 0;
}

uint64_t recording_time(const struct recording *recording)
{
	return recording->batch_reader ? recording->batch_reader->time : 0;
}

double recording_progress(const struct recording *recording)
{
	return recording->batch_reader && recording->batch_reader->batch
		       ? recording->batch_reader->batch->progress
		       : 0;
}
