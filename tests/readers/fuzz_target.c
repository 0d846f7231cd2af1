#include "tests/readers/fuzz_target.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "source/files/recording.h"

enum {
	MOST_EVENTS = 64
};

struct reading {
	struct recording *recording;
	struct diag diag;
	struct subscription subscriptions[MOST_EVENTS];
	size_t count;
	struct buffer scratch;
};

static void require(const struct reading *reading, bool holds, const char *rule)
{
	if (holds)
		return;
	printf("Bail out! %s\n# error \"%s\"\n", rule, reading->diag.message);
	(void)fflush(stdout);
	abort();
}

static bool settled(struct reading *reading, bool succeeded)
{
	require(reading, succeeded == !reading->diag.failure,
		"a failure, and nothing else, has a message");
	require(reading, strcmp(reading->diag.message, "out of memory"),
		"a small file needs little memory");
	diag_clear(&reading->diag);
	return succeeded;
}

/* Copies it, so that a sanitizer sees each byte being read. */
static void touch(struct reading *reading, struct value value)
{
	if (value.type == TYPE_TEXT || value.type == TYPE_STACK)
		buffer_add(&reading->scratch, value.text.bytes, value.text.length);
}

static void read_event(struct reading *reading, const struct recorded_event *recorded)
{
	struct recording *recording = reading->recording;
	const struct record *record = &recorded->record;
	struct value text;
	uint64_t bits;

	require(reading, recorded->subscription < reading->count, "an event was asked for");
	reading->scratch.length = 0;
	buffer_add(&reading->scratch, record->bytes, record->size);
	touch(reading, recorded->stack);
	LIST_EACH(item, reading->subscriptions[recorded->subscription].event->fields) {
		const struct field *field = *item;

		if (field_is_array(field)) {
			(void)record_array(record, field, &reading->scratch);
		} else if (field->layout != LAYOUT_INTEGER) {
			if (record_text(record, field, &text))
				touch(reading, text);
		} else if (record_integer(record, field, false, &bits)) {
			if (!strcmp(field->name, "common_pid"))
				touch(reading,
				      recording->format->comm(recording, recorded, (int64_t)bits));
			if (field->pointee && recording->catalog.holds_kernel_text)
				(void)recording->format->pointed_text(recording, recorded, field,
								      false, &reading->scratch,
								      &reading->diag);
			if (field->kind == KIND_KERNEL_ADDRESS)
				recording->catalog.ops->add_frame(&recording->catalog, bits,
								  &reading->scratch,
								  &reading->diag);
		}
	}
}

static void subscribe(struct reading *reading)
{
	struct catalog *catalog = &reading->recording->catalog;
	struct event_names names;

	if (!settled(reading, catalog->ops->list_events(catalog, &names, &reading->diag)))
		return;
	for (size_t i = 0; i < names.count && reading->count < MOST_EVENTS; i++) {
		const struct event *event = catalog->ops->find_event(
			catalog, names.items[i].system, names.items[i].name, &reading->diag);

		if (settled(reading, event))
			reading->subscriptions[reading->count++] =
				(struct subscription){ .event = event, .wants_stack = true };
	}
}

static size_t read_events(struct reading *reading)
{
	struct recording *recording = reading->recording;
	struct recorded_batch batch = { 0 };
	struct losses losses = { 0 };
	size_t events = 0;
	uint64_t first;

	if (!settled(reading,
		     recording->format->start(recording, reading->subscriptions, reading->count,
					      &losses, &first, &reading->diag)))
		return 0;
	while ((batch.count || !batch.is_end) &&
	       settled(reading, recording->format->next_batch(recording, &batch, &reading->diag))) {
		for (size_t i = 0; i < batch.count; i++)
			read_event(reading, &batch.events[i]);
		events += batch.count;
		(void)recording->format->progress(recording);
	}
	return events;
}

size_t read_anything(const void *bytes, size_t size)
{
	int fd = memfd_create("recording", MFD_CLOEXEC);
	struct notes notes = { 0 };
	struct reading reading = { .diag.notes = &notes };
	size_t events = 0;
	char path[64];

	require(&reading, fd >= 0 && !file_write_all(fd, bytes, size), "the input can be saved");
	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	reading.recording =
		recording_open(&(struct recording_request){ .path = path }, &reading.diag);
	if (settled(&reading, reading.recording)) {
		subscribe(&reading);
		events = read_events(&reading);
		require(&reading, read_events(&reading) == events, "a second pass gives as much");
		recording_close(reading.recording);
	}
	buffer_free(&reading.scratch);
	notes_free(&notes);
	(void)close(fd);
	return events;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	(void)read_anything(bytes, size);
	return 0;
}
