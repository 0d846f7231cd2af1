/* source/files/trace_dat/trace_dat.c - opens trace-cmd's files, and is their catalog. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/leaks.h"
#include "source/file.h"
#include "source/files/trace_dat/trace_dat.h"
#include "source/format.h"
#include "source/kallsyms.h"
#include "source/lookup.h"

static struct trace_dat *file_of(struct catalog *catalog)
{
	return trace_dat_of(recording_of(catalog));
}

static const struct event *convert(struct trace_dat *file, size_t index, struct diag *diag)
{
	const struct event *event;

	if (setjmp(file->exhausted)) {
		diag_no_memory(diag);
		return NULL;
	}
	event = format_convert(&file->arena, file->formats[index], file->long_size);
	if (!event || event->id < 0 || event->id > UINT16_MAX) {
		contents_damaged(file->path, "the event's format cannot be read", diag);
		return NULL;
	}
	if (file->recording.catalog.syscalls && !strcmp(event->system, "raw_syscalls"))
		diag_note(diag,
			  "system calls have no names here: %s is not known to come from "
			  "this kind of machine",
			  file->path);
	return event;
}

static const struct event *find_event(struct catalog *catalog, const char *system, const char *name,
				      struct diag *diag)
{
	struct trace_dat *file = file_of(catalog);
	const struct event_name *found = lookup_event(&file->names, system, name, diag);
	size_t index;

	if (!found)
		return NULL;
	index = (size_t)(found - file->names.items);
	if (!file->events[index])
		file->events[index] = convert(file, index, diag);
	return file->events[index];
}

static bool list_events(struct catalog *catalog, struct event_names *names, struct diag *diag)
{
	(void)diag;
	*names = file_of(catalog)->names;
	return true;
}

static bool symbol_at(struct catalog *catalog, uint64_t address, struct kernel_symbol *symbol,
		      unsigned long *size)
{
	unsigned long long start = 0;

	*symbol = (struct kernel_symbol){ .module = "" };
	if (!tep_find_function_info(file_of(catalog)->tep, address, &symbol->name, &start, size))
		return false;
	symbol->address = start;
	return start && address - start < LARGEST_SYMBOL;
}

static const char *find_symbol(struct catalog *catalog, uint64_t address, uint64_t *offset,
			       struct diag *diag)
{
	struct kernel_symbol symbol;
	unsigned long size;

	(void)diag;
	if (!symbol_at(catalog, address, &symbol, &size))
		return NULL;
	if (offset)
		*offset = address - symbol.address;
	return symbol.name;
}

static void add_frame(struct catalog *catalog, uint64_t address, struct buffer *out,
		      struct diag *diag)
{
	struct kernel_symbol symbol;
	unsigned long size = 0;
	bool is_known = symbol_at(catalog, address, &symbol, &size);

	(void)diag;
	kallsyms_add_frame(is_known ? &symbol : NULL, size, address, out);
}

static enum truth is_recorded(struct catalog *catalog, const struct event *event, struct diag *diag)
{
	struct trace_dat *file = file_of(catalog);
	size_t index = 0;

	while (file->events[index] != event)
		index++;
	if (file->recorded[index] == TRUTH_UNKNOWN)
		file->recorded[index] = recording_holds(&file->recording, event, diag);
	return file->recorded[index];
}

static const struct catalog_ops catalog_ops = {
	.find_event = find_event,
	.list_events = list_events,
	.find_symbol = find_symbol,
	.add_frame = add_frame,
	.is_recorded = is_recorded,
};

static void count_cpus(struct trace_dat *file)
{
	LIST_EACH(instance, file->contents.instances)
		LIST_EACH(data, instance->cpus)
			if (data->cpu >= file->recording.catalog.cpus)
				file->recording.catalog.cpus = data->cpu + 1;
}

static int compare_formats(const void *a, const void *b)
{
	const struct tep_event *first = *(struct tep_event *const *)a;
	const struct tep_event *second = *(struct tep_event *const *)b;
	int order = strcmp(first->system, second->system);

	return order ? order : strcmp(first->name, second->name);
}

static void name_events(struct trace_dat *file)
{
	size_t most = (size_t)tep_get_events_count(file->tep), count = 0;
	struct event_name *names = NEW_ARRAY(&file->arena, struct event_name, most);

	file->formats = NEW_ARRAY(&file->arena, struct tep_event *, most);
	file->events = NEW_ARRAY(&file->arena, const struct event *, most);
	file->recorded = NEW_ARRAY(&file->arena, enum truth, most);
	for (size_t i = 0; i < most; i++) {
		struct tep_event *format = tep_get_event(file->tep, (int)i);

		if (format && format->system && format->name)
			file->formats[count++] = format;
	}
	qsort(file->formats, count, sizeof(struct tep_event *), compare_formats);
	most = count;
	count = 0;
	/* An event that was recorded in several instances may be described once for each. */
	for (size_t i = 0; i < most; i++) {
		struct tep_event *format = file->formats[i];

		if (count && !compare_formats(&format, &file->formats[count - 1]) &&
		    format->id == file->formats[count - 1]->id)
			continue;
		file->formats[count] = format;
		names[count++] = (struct event_name){ format->system, format->name };
	}
	file->names = (struct event_names){ names, count };
}

static void note_clock(const struct trace_dat *file, struct diag *diag)
{
	static const char *const counters[] = { "counter", "uptime", "x86-tsc", "ppc-tb" };

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		if (!strcmp(file->contents.clock, counters[i]) && !file->contents.converts_clock)
			diag_note(diag,
				  "times in %s are ticks of the clock \"%s\", not nanoseconds",
				  file->path, counters[i]);
}

struct tracecmd_input *trace_dat_open_head(const struct trace_dat *file, int fd)
{
	char path[sizeof("/proc/self/fd/-2147483648")];

	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return tracecmd_open_head(access(path, R_OK) ? file->path : path,
				  TRACECMD_FL_LOAD_NO_PLUGINS);
}

static bool load(struct trace_dat *file, const char *path, struct diag *diag)
{
	if (setjmp(file->exhausted))
		return diag_no_memory(diag);
	file->path = arena_printf(&file->arena, "%s", path);
	tracecmd_set_loglevel(TEP_LOG_NONE);
	tep_set_loglevel(TEP_LOG_NONE);
	if (!contents_read(&file->arena, file->recording.fd, path, &file->contents, diag) ||
	    !header_check_passes(file, diag))
		return false;
	/* libtracecmd 1.3 loses a few bytes when it opens a file of version 6. */
	EXCUSING_LEAKS(file->top = trace_dat_open_head(file, file->recording.fd));
	if (!file->top)
		return diag_system(diag, "cannot read the headers of %s", path);
	file->tep = tracecmd_get_tep(file->top);
	file->recording.catalog.is_swapped = file->contents.swapped;
	file->recording.catalog.has_wall_clock = file->contents.has_date;
	file->long_size = (unsigned)tep_get_header_page_size(file->tep);
	if (file->long_size != sizeof(uint32_t) && file->long_size != sizeof(uint64_t))
		return contents_damaged(path, "the layout of its pages is impossible", diag);
	if (!machine_is_native(file->contents.architecture))
		file->recording.catalog.syscalls = &file->no_syscalls;
	name_events(file);
	note_clock(file, diag);
	count_cpus(file);
	return true;
}

static void close_file(struct recording *recording)
{
	struct trace_dat *file = trace_dat_of(recording);

	batch_reader_free(file->batch_reader);
	if (file->top)
		tracecmd_close(file->top);
	arena_free(&file->arena);
	free(file);
}

static struct recording *open_file(const struct recording_input *input, struct diag *diag)
{
	struct trace_dat *file = calloc(1, sizeof(*file));

	if (!file) {
		diag_no_memory(diag);
		return NULL;
	}
	file->recording = (struct recording){ .catalog = { .ops = &catalog_ops, .cpus = 1 },
					      .fd = input->fd };
	file->arena.exhausted = &file->exhausted;
	if (load(file, input->path, diag))
		return &file->recording;
	close_file(&file->recording);
	return NULL;
}

static bool matches(struct text head)
{
	return text_skip(&head, TRACE_DAT_MAGIC);
}

/* The file knows only each task's last name. */
static struct value comm(struct recording *recording, const struct recorded_event *event,
			 int64_t pid)
{
	struct trace_dat *file = trace_dat_of(recording);
	const char *name = file->idle_name;

	if (pid)
		name = tep_data_comm_from_pid(file->tep, (int)pid);
	else
		(void)snprintf(file->idle_name, sizeof(file->idle_name), "swapper/%u", event->cpu);
	return name && strcmp(name, "<...>") != 0 ? value_text(name, strlen(name)) : VALUE_NULL;
}

const struct recording_format trace_dat_format = {
	.matches = matches,
	.open = open_file,
	.close = close_file,
	.start = trace_dat_start,
	.next_batch = trace_dat_next_batch,
	.comm = comm,
	.progress = trace_dat_progress,
};
