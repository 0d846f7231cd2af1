/* source/files/text/text.c - opens a trace in text, and is its catalog. */
#include "source/files/text/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "source/kallsyms.h"
#include "source/lookup.h"
#include "source/machine/source.h"

static struct text_trace *file_of(struct catalog *catalog)
{
	return text_trace_of(recording_of(catalog));
}

static const struct event *find_event(struct catalog *catalog, const char *system, const char *name,
				      struct diag *diag)
{
	struct text_trace *file = file_of(catalog);
	const struct table *table = table_find(file, text_of(name));
	const struct event_name *found;

	/* Lines do not name their system, so any is right unless the schema says otherwise. */
	if (!table || (system && table->described && strcasecmp(system, table->system) != 0)) {
		found = lookup_event(&file->names, system, name, diag);
		table = found ? table_find(file, text_of(found->name)) : NULL;
	}
	if (!table && file->schema) {
		struct diag own = *diag;
		const struct event *described;

		diag_clear(diag);
		described = file->schema->ops->find_event(file->schema, system, name, diag);
		if (diag->failure == FAILURE_QUERY)
			*diag = own;
		return described;
	}
	if (table && !file->schema && !strcmp(table->system, "raw_syscalls") &&
	    !file->has_noted_calls) {
		file->has_noted_calls = true;
		diag_note(diag,
			  "system calls have no names here: %s does not say what machine it is "
			  "from, as its schema (-t) would",
			  file->path);
	}
	return table ? &table->event : NULL;
}

static bool list_events(struct catalog *catalog, struct event_names *names, struct diag *diag)
{
	(void)diag;
	*names = file_of(catalog)->names;
	return true;
}

/* The text names what the kernel could name. A schema's symbols may be those of another boot. */
static const char *find_symbol(struct catalog *catalog, uint64_t address, uint64_t *offset,
			       struct diag *diag)
{
	(void)catalog, (void)address, (void)offset, (void)diag;
	return NULL;
}

static void add_frame(struct catalog *catalog, uint64_t address, struct buffer *out,
		      struct diag *diag)
{
	(void)catalog, (void)diag;
	kallsyms_add_frame(NULL, 0, address, out);
}

static enum truth is_recorded(struct catalog *catalog, const struct event *event, struct diag *diag)
{
	const struct table *table = table_find(file_of(catalog), text_of(event->name));

	(void)diag;
	return truth_of(table && &table->event == event);
}

static const struct catalog_ops catalog_ops = {
	.find_event = find_event,
	.list_events = list_events,
	.find_symbol = find_symbol,
	.add_frame = add_frame,
	.is_recorded = is_recorded,
};

static struct dialect dialect_of(struct text head)
{
	struct dialect dialect = { .newline = '\n' };

	if (!text_contains(head, "\n") && text_contains(head, "\r"))
		dialect.newline = '\r';
	while (TAKE(&head, "\xef\xbb\xbf") || skip_blanks(&head) || TAKE(&head, "\r") ||
	       TAKE(&head, "\n"))
		;
	dialect.is_html = TAKE(&head, "<!") || TAKE(&head, "<html") || TAKE(&head, "<HTML") ||
			  TAKE(&head, "<head") || TAKE(&head, "<script") || TAKE(&head, "<pre");
	return dialect;
}

static bool load(struct text_trace *file, const struct recording_input *input, struct diag *diag)
{
	const char *schema = input->schema ? input->schema : input->tracefs;

	if (setjmp(file->exhausted))
		return diag_no_memory(diag);
	file->path = file->reader.path = arena_printf(&file->arena, "%s", input->path);
	file->recording.catalog.syscalls = &file->no_syscalls;
	if (schema) {
		file->schema_path = arena_printf(&file->arena, "%s", schema);
		file->schema = (input->schema ? source_open_schema
					      : source_open_live)(file->schema_path, diag);
		if (!file->schema)
			return false;
		file->recording.catalog.syscalls = file->schema->syscalls;
	}
	file->reader.fd = input->fd;
	file->size = input->size;
	lines_seek(&file->reader, 0, input->size, dialect_of(input->head));
	return survey_read(file, input, diag);
}

static void close_file(struct recording *recording)
{
	struct text_trace *file = text_trace_of(recording);

	merge_free(file->merge);
	HASH_CLEAR(hh, file->tables);
	source_close(file->schema);
	buffer_free(&file->scratch);
	arena_free(&file->arena);
	free(file);
}

static struct recording *open_file(const struct recording_input *input, struct diag *diag)
{
	struct text_trace *file = calloc(1, sizeof(*file));

	if (!file) {
		diag_no_memory(diag);
		return NULL;
	}
	file->recording = (struct recording){ .catalog.ops = &catalog_ops, .fd = input->fd };
	file->arena.exhausted = &file->exhausted;
	if (load(file, input, diag))
		return &file->recording;
	close_file(&file->recording);
	return NULL;
}

/* The trace may begin megabytes later, in a page or a console's log, so any text will do. */
static bool matches(struct text head)
{
	size_t controls = 0, plain = 0;

	for (size_t i = 0; i < head.length; i++) {
		controls += (unsigned char)head.bytes[i] < '\t';
		plain += !controls;
	}
	return plain >= 64 || controls * 64 < head.length;
}

/* Each line has the last name of its task that the kernel knew when it was printed. */
static struct value comm(struct recording *recording, const struct recorded_event *event,
			 int64_t pid)
{
	struct text_trace *file = text_trace_of(recording);
	struct value name = record_comm(&event->record);

	if (pid || name.type == TYPE_NULL)
		return name;
	return value_text(file->idle_name,
			  (size_t)snprintf(file->idle_name, sizeof(file->idle_name), "swapper/%u",
					   event->cpu));
}

const struct recording_format text_format = {
	.matches = matches,
	.takes_schema = true,
	.open = open_file,
	.close = close_file,
	.start = merge_start,
	.next_batch = merge_next_batch,
	.comm = comm,
	.progress = merge_progress,
};
