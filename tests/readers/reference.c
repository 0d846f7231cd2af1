/*
 * reference FILE...: histql's reader of trace.dat must agree with libtracecmd, on every record and
 * on what each event's format means. Prints the differences, and the numbers that it compared.
 */
#include <ctype.h>
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <trace-cmd.h>

#include "base/hash.h"
#include "source/files/tracing_data/tracing_data.h"
#include "source/format.h"

/* Of all records, in whatever order those of one moment come. */
struct digest {
	uint64_t records, sum;
};

static jmp_buf exhausted;
static struct arena arena = { .exhausted = &exhausted };
static struct diag diag;

static void add_record(struct digest *digest, uint64_t time, uint64_t cpu, const void *bytes,
		       size_t size)
{
	digest->records++;
	digest->sum += fnv_add(time * 16411 + cpu, (struct text){ bytes, size });
}

static int take(struct tracecmd_input *input, struct tep_record *record, int cpu, void *digest)
{
	(void)input, (void)cpu;
	add_record(digest, record->ts, (uint64_t)record->cpu, record->data, (size_t)record->size);
	return 0;
}

static void add_instance(struct digest *digest, struct tracecmd_input *input)
{
	if (input)
		tracecmd_iterate_events(input, NULL, 0, take, digest);
}

static struct digest their_records(struct tracecmd_input *top)
{
	struct digest digest = { 0 };

	if (tracecmd_init_data(top) >= 0)
		add_instance(&digest, top);
	for (int i = 0; i < tracecmd_buffer_instances(top); i++)
		add_instance(&digest, tracecmd_buffer_instance_handle(top, i));
	return digest;
}

static struct digest our_records(struct tracing_data *data)
{
	struct subscription *all = NEW_ARRAY(&arena, struct subscription, data->events.count);
	struct recording *recording = &data->recording;
	struct recorded_batch batch = { 0 };
	struct digest digest = { 0 };
	struct losses losses = { 0 };
	uint64_t first;
	bool ok = true;

	for (size_t i = 0; ok && i < data->events.count; i++)
		ok = (all[i].event = tracing_data_event(data, &data->events.items[i], &diag));
	ok = ok &&
	     recording->format->start(recording, all, data->events.count, &losses, &first, &diag);
	while (ok && !batch.is_end &&
	       (ok = recording->format->next_batch(recording, &batch, &diag)))
		for (const struct recorded_event *e = batch.events; e < batch.events + batch.count;
		     e++)
			add_record(&digest, e->time, e->cpu, e->record.bytes, e->record.size);
	if (!ok)
		errx(1, "%s", diag.message);
	return digest;
}

/* The library names the end of a list "0". */
static void add_symbols(const struct symbols *symbols, struct buffer *text)
{
	buffer_printf(text, ", by '%s'", symbols->separator ? symbols->separator : "");
	LIST_EACH(symbol, *symbols)
		if (strcmp(symbol->name, "0") != 0)
			buffer_printf(text, " %" PRIx64 "=%s", symbol->value, symbol->name);
}

static const char *meaning(const struct field *field, bool as_printed)
{
	struct buffer text = { .arena = &arena };

	buffer_printf(&text, "%s: at %u+%u, value %u%c%c, flags %d%d%d", field->name, field->offset,
		      field->size, field->value_size, "us"[field->is_signed],
		      "us"[field->stored_signed], field -> is_relative, field -> is_task,
		      field -> is_split);
	if (as_printed)
		buffer_printf(&text, ", layout %d of %u, %s, pointee %d%d", field->layout,
			      field->element_size, kind_name(field->kind), field->pointee,
			      field->is_foreign_text);
	if (as_printed && field->symbols)
		add_symbols(field->symbols, &text);
	return buffer_text(&text);
}

/* It gives up on some, and takes 1 << NAME for 1 where the kernel has left a name in place. */
static bool is_followed_by_library(const struct tep_event *format, const char *text)
{
	while ((text = strstr(text, "<< ")))
		if (!isdigit((unsigned char)text[strspn(text, "< (")]) &&
		    !islower((unsigned char)text[strspn(text, "< (")]))
			return false;
		else
			text += strlen("<< ");
	return !(format->flags & TEP_EVENT_FL_FAILED);
}

static unsigned compare_formats(struct tracing_data *data, struct tep_handle *tep)
{
	unsigned differences = 0;

	LIST_EACH(described, data->events) {
		const struct tep_event *format = tep_find_event(tep, (int)described->id);
		const struct event *theirs =
			format ? format_convert(&arena, format, data->long_size) : NULL;
		bool as_printed = format && is_followed_by_library(format, described->format);

		if (theirs && theirs->fields.count > described->event->fields.count)
			errx(1, "%s lacks fields", theirs->name);
		for (size_t i = 0; theirs && i < theirs->fields.count; i++) {
			const struct field *their = theirs->fields.items[i];
			const struct field *our = described->event->fields.items[i];
			/* It overlooks the names of flags under a mask of several terms. */
			bool is_whole = as_printed && (their->symbols || !our->symbols);
			const char *wanted = meaning(their, is_whole),
				   *got = meaning(our, is_whole);

			if (!strcmp(got, wanted))
				continue;
			printf("%s\n  ours   %s\n  theirs %s\n", theirs->name, got, wanted);
			differences++;
		}
	}
	return differences;
}

static bool agree(const char *path)
{
	struct recording *recording =
		recording_open(&(struct recording_request){ .path = path }, &diag);
	struct tracecmd_input *top = tracecmd_open_head(path, TRACECMD_FL_LOAD_NO_PLUGINS);
	struct digest ours, theirs;
	unsigned differences;

	if (!recording || !top)
		errx(1, "%s", recording ? "libtracecmd cannot open it" : diag.message);
	ours = our_records(tracing_data_of(recording));
	theirs = their_records(top);
	differences = compare_formats(tracing_data_of(recording), tracecmd_get_tep(top));
	printf("%s: %" PRIu64 " records against %" PRIu64 ", %s; %zu formats, %u differences\n",
	       path, ours.records, theirs.records,
	       ours.sum == theirs.sum ? "the same" : "different",
	       tracing_data_of(recording)->events.count, differences);
	recording_close(recording);
	return ours.sum == theirs.sum && !differences;
}

int main(int argc, char **argv)
{
	static bool ok = true;

	if (setjmp(exhausted))
		errx(1, "out of memory");
	tep_set_loglevel(TEP_LOG_NONE);
	tracecmd_set_loglevel(TEP_LOG_NONE);
	for (int i = 1; i < argc; i++)
		ok &= agree(argv[i]);
	(void)fflush(stdout);
	/* The library leaks, which is not for a sanitizer to report here. */
	_Exit(!ok);
}
