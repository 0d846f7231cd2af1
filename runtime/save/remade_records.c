#include "runtime/save/remade_records.h"

#include <stdio.h>
#include <stdlib.h>
#include <uthash.h>

#include "catalog/profile.h"
#include "codegen/marker_text.h"
#include "codegen/sampler.h"
#include "runtime/save/saved_columns.h"
#include "source/answers/answers.h"
#include "source/machine/source.h"
#include "source/ring_page.h"

struct written_text {
	UT_hash_handle hh;
	uint32_t pid;
	bool is_known;
	struct buffer text;
};

void remaker_free(struct remaker *remaker)
{
	struct written_text *next = remaker->texts;

	HASH_CLEAR(hh, remaker->texts);
	for (struct written_text *each; (each = next); free(each)) {
		next = each->hh.next;
		buffer_free(&each->text);
	}
	buffer_free(&remaker->record);
}

static struct written_text *text_of_task(const struct remaker *remaker, uint32_t pid)
{
	struct written_text *written;

	HASH_FIND(hh, remaker->texts, &pid, sizeof(pid), written);
	return written;
}

bool remaker_note_write(struct remaker *remaker, const struct row_reader *reader)
{
	uint32_t pid = (uint32_t)reader->row->bits;
	struct written_text *written;
	struct value text;

	if (!marker_write_text(reader->row, reader->width, &text))
		return true;
	written = text_of_task(remaker, pid);
	if (!written) {
		written = calloc(1, sizeof(*written));
		if (!written)
			return diag_no_memory(remaker->diag);
		written->pid = pid;
		HASH_ADD(hh, remaker->texts, pid, sizeof(pid), written);
		if (!written->hh.tbl) {
			free(written);
			return diag_no_memory(remaker->diag);
		}
	}
	written->is_known = text.type == TYPE_TEXT;
	written->text.length = 0;
	if (written->is_known)
		buffer_add(&written->text, text.text.bytes, text.text.length);
	return !written->text.failed || diag_no_memory(remaker->diag);
}

static void pad_to(struct buffer *out, size_t length)
{
	while (!out->failed && out->length < length)
		buffer_putc(out, '\0');
}

/* Starts a record of the event `id` with what all events have. */
static void add_head(struct buffer *out, int id, const struct record *from, size_t size)
{
	uint16_t type = (uint16_t)id;

	buffer_add(out, &type, sizeof(type));
	buffer_add(out, from->bytes + sizeof(type), size - sizeof(type));
}

/* The record that the event would have had, for which a probe stood in. */
static void add_original(const struct ring_scan *ring_scan, const struct event *format,
			 const struct record *from, struct buffer *out)
{
	const struct event *original = ring_scan->scan->scan.event->stands_for;

	add_head(out, original->id, from, sizeof(uint16_t));
	for (size_t i = 1; i < original->fields.count; i++) {
		const struct field *field = original->fields.items[i];
		const struct field *fetched =
			event_field(format, ring_scan->stand_in_fields.items[i]);
		bool is_there = fetched && fetched->size == field->size &&
				fetched->offset + fetched->size <= from->size;

		pad_to(out, field->offset + (is_there ? 0 : field->size));
		if (is_there)
			buffer_add(out, from->bytes + fetched->offset, fetched->size);
	}
}

/* A marker comes as a synthetic event, and its text with the write before it. */
static bool add_marker(struct remaker *remaker, const struct event *forwarded,
		       const struct record *from, struct buffer *tail)
{
	struct written_text *written = text_of_task(remaker, load_32(from->bytes + RECORD_PID_AT));
	const struct field *ip = event_field(forwarded, "ip");
	struct scan_column column = { .reading = READ_FIELD, .type = TYPE_TEXT };
	struct buffer *out = &remaker->record;
	struct value text = VALUE_NULL;

	if (!remaker->print)
		remaker->print =
			source_read_event(remaker->catalog, "ftrace", "print", remaker->diag);
	if (!remaker->print)
		return false;
	column.field = event_field(remaker->print, "buf");
	if (!column.field || !ip || ip->offset + ip->size > from->size)
		return diag_system(remaker->diag, "the kernel's markers have an unknown layout");
	add_head(out, remaker->print->id, from, RECORD_PID_AT + sizeof(uint32_t));
	buffer_add(out, from->bytes + ip->offset, ip->size);
	pad_to(out, column.field->offset);
	if (written && written->is_known) {
		text = value_text(buffer_text(&written->text), written->text.length);
		buffer_add(out, text.text.bytes, text.text.length);
	}
	buffer_add(out, "\n", sizeof("\n"));
	tail_add(tail, saved_column_key(&column, NULL), &text);
	return true;
}

/* The kernel gives out its ids from below. */
static int id_of_samples(const struct ring_scan *ring_scan)
{
	return UINT16_MAX - (int)ring_scan->sampler;
}

bool remake_record(struct remaker *remaker, const struct ring_scan *ring_scan,
		   const struct event *format, struct record *record, struct buffer *tail)
{
	const struct event *event = ring_scan->scan->scan.event;
	struct buffer *out = &remaker->record;

	out->length = 0;
	if (event->stands_for) {
		add_original(ring_scan, format, record, out);
	} else if (event->class == EVENT_SAMPLE) {
		add_head(out, id_of_samples(ring_scan), record, record->size);
		buffer_putc(out, '\0');
	} else if (event->class != EVENT_MARKER) {
		return true;
	} else if (!add_marker(remaker, format, record, tail)) {
		return false;
	}
	*record = (struct record){ (const unsigned char *)out->bytes, out->length, false };
	return !out->failed || diag_no_memory(remaker->diag);
}

static void add_sample_format(const struct ring_scan *ring_scan, struct buffer *out)
{
	buffer_printf(out,
		      "ID: %d\nformat:\n"
		      "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		      "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
		      "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
		      "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
		      "\tfield:u32 user_mode;\toffset:%zu;\tsize:4;\tsigned:0;\n"
		      "\tfield:char func[];\toffset:%zu;\tsize:0;\tsigned:0;\n\n"
		      "print fmt: \"user_mode=%%u func=%%s\", REC->user_mode, REC->func\n",
		      id_of_samples(ring_scan), offsetof(struct profile_record, user_mode),
		      sizeof(struct profile_record));
}

/* All of the kernel's format but its first line, which has the name. */
static bool add_probe_format(struct remaker *remaker, const struct ring_scan *ring_scan,
			     struct buffer *out)
{
	struct path path;
	struct text format;

	(void)snprintf(path.text, sizeof(path.text), "events/%s/%s/format", ring_scan->system,
		       ring_scan->event);
	if (!control_fetch(remaker->control, &path, &remaker->record, remaker->diag))
		return false;
	format = buffer_contents(&remaker->record);
	(void)text_skip_past(&format, "\n");
	buffer_add(out, format.bytes, format.length);
	return true;
}

static bool has_own_format(const struct ring_scan *ring_scan)
{
	const struct scan *scan = &ring_scan->scan->scan;

	return scan->event->class == EVENT_SAMPLE ||
	       (event_is_probe(scan->event) && !scan->event->stands_for &&
		!scan_reads_marker_writes(scan));
}

bool remaker_list_formats(struct remaker *remaker, const struct program *program,
			  struct buffer *out)
{
	LIST_EACH(ring_scan, program->ring_scans) {
		const struct event *event = ring_scan->scan->scan.event;
		const struct ring_scan *first = program->ring_scans.items;

		if (!has_own_format(ring_scan))
			continue;
		while (!has_own_format(first) || !events_are_same(first->scan->scan.event, event))
			first++;
		if (first != ring_scan)
			continue;
		buffer_puts(out, "name: ");
		answers_name_event(remaker->catalog->answers, event, out);
		buffer_putc(out, '\n');
		if (event->class == EVENT_SAMPLE)
			add_sample_format(ring_scan, out);
		else if (!add_probe_format(remaker, ring_scan, out))
			return false;
		buffer_putc(out, '\0');
	}
	return !out->failed || diag_no_memory(remaker->diag);
}
