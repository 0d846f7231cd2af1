/* source/files/recording.c - opens a recording with libtracecmd, and is its catalog. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/leaks.h"
#include "source/file.h"
#include "source/files/trace_file.h"
#include "source/format.h"
#include "source/kallsyms.h"
#include "source/lookup.h"

static struct recording *recording_of(struct catalog *catalog)
{
	return (struct recording *)catalog;
}

static const struct event *convert(struct recording *recording, size_t index, struct diag *diag)
{
	const struct event *event;

	if (setjmp(recording->exhausted)) {
		diag_no_memory(diag);
		return NULL;
	}
	event = format_convert(&recording->arena, recording->formats[index], recording->long_size);
	if (!event || event->id < 0 || event->id > UINT16_MAX) {
		contents_damaged(recording->path, "the event's format cannot be read", diag);
		return NULL;
	}
	if (recording->catalog.syscalls && !strcmp(event->system, "raw_syscalls"))
		diag_note(diag,
			  "system calls have no names here: %s is not known to come from "
			  "this kind of machine",
			  recording->path);
	return event;
}

static const struct event *find_event(struct catalog *catalog, const char *system, const char *name,
				      struct diag *diag)
{
	struct recording *recording = recording_of(catalog);
	const struct event_name *meant = lookup_event(&recording->names, system, name, diag);
	size_t index;

	if (!meant)
		return NULL;
	index = (size_t)(meant - recording->names.items);
	if (!recording->events[index])
		recording->events[index] = convert(recording, index, diag);
	return recording->events[index];
}

static bool list_events(struct catalog *catalog, struct event_names *names, struct diag *diag)
{
	(void)diag;
	*names = recording_of(catalog)->names;
	return true;
}

static bool symbol_at(struct catalog *catalog, uint64_t address, struct kernel_symbol *symbol,
		      unsigned long *size)
{
	unsigned long long start = 0;

	*symbol = (struct kernel_symbol){ .module = "" };
	if (!tep_find_function_info(recording_of(catalog)->tep, address, &symbol->name, &start,
				    size))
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

static const struct catalog_ops recording_ops = {
	.find_event = find_event,
	.list_events = list_events,
	.find_symbol = find_symbol,
	.add_frame = add_frame,
};

static void count_cpus(struct recording *recording)
{
	LIST_EACH(instance, recording->contents.instances)
		LIST_EACH(data, instance->cpus)
			if (data->cpu >= recording->catalog.cpus)
				recording->catalog.cpus = data->cpu + 1;
}

static int compare_formats(const void *a, const void *b)
{
	const struct tep_event *first = *(struct tep_event *const *)a;
	const struct tep_event *second = *(struct tep_event *const *)b;
	int order = strcmp(first->system, second->system);

	return order ? order : strcmp(first->name, second->name);
}

static void name_events(struct recording *recording)
{
	size_t most = (size_t)tep_get_events_count(recording->tep), count = 0;
	struct event_name *names = NEW_ARRAY(&recording->arena, struct event_name, most);

	recording->formats = NEW_ARRAY(&recording->arena, struct tep_event *, most);
	recording->events = NEW_ARRAY(&recording->arena, const struct event *, most);
	for (size_t i = 0; i < most; i++) {
		struct tep_event *format = tep_get_event(recording->tep, (int)i);

		if (format && format->system && format->name)
			recording->formats[count++] = format;
	}
	qsort(recording->formats, count, sizeof(struct tep_event *), compare_formats);
	most = count;
	count = 0;
	/* An event that was recorded in several instances may be described once for each. */
	for (size_t i = 0; i < most; i++) {
		struct tep_event *format = recording->formats[i];

		if (count && !compare_formats(&format, &recording->formats[count - 1]) &&
		    format->id == recording->formats[count - 1]->id)
			continue;
		recording->formats[count] = format;
		names[count++] = (struct event_name){ format->system, format->name };
	}
	recording->names = (struct event_names){ names, count };
}

static void note_clock(const struct recording *recording, struct diag *diag)
{
	static const char *const counters[] = { "counter", "uptime", "x86-tsc", "ppc-tb" };

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		if (!strcmp(recording->contents.clock, counters[i]) &&
		    !recording->contents.converts_clock)
			diag_note(diag,
				  "times in %s are ticks of the clock \"%s\", not nanoseconds",
				  recording->path, counters[i]);
}

struct tracecmd_input *recording_open_head(const struct recording *recording, int fd)
{
	char path[sizeof("/proc/self/fd/-2147483648")];

	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return tracecmd_open_head(access(path, R_OK) ? recording->path : path,
				  TRACECMD_FL_LOAD_NO_PLUGINS);
}

static bool load(struct recording *recording, const char *path, struct diag *diag)
{
	if (setjmp(recording->exhausted))
		return diag_no_memory(diag);
	recording->path = arena_printf(&recording->arena, "%s", path);
	recording->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (recording->fd < 0)
		return diag_system(diag, "cannot open %s: %s", path, strerror(errno));
	tracecmd_set_loglevel(TEP_LOG_NONE);
	tep_set_loglevel(TEP_LOG_NONE);
	if (!contents_read(&recording->arena, recording->fd, path, &recording->contents, diag) ||
	    !header_check_passes(recording, diag))
		return false;
	/* libtracecmd 1.3 loses a few bytes when it opens a file of version 6. */
	EXCUSING_LEAKS(recording->top = recording_open_head(recording, recording->fd));
	if (!recording->top)
		return diag_system(diag, "cannot read the headers of %s", path);
	recording->tep = tracecmd_get_tep(recording->top);
	recording->long_size = (unsigned)tep_get_header_page_size(recording->tep);
	if (recording->long_size != sizeof(uint32_t) && recording->long_size != sizeof(uint64_t))
		return contents_damaged(path, "the layout of its pages is impossible", diag);
	if (!machine_is_native(recording->contents.architecture))
		recording->catalog.syscalls = &recording->no_syscalls;
	name_events(recording);
	note_clock(recording, diag);
	count_cpus(recording);
	return true;
}

struct recording *recording_open(const char *path, struct diag *diag)
{
	struct recording *recording = calloc(1, sizeof(*recording));

	if (!recording) {
		diag_no_memory(diag);
		return NULL;
	}
	recording->catalog =
		(struct catalog){ .ops = &recording_ops, .cpus = 1, .is_recording = true };
	recording->fd = -1;
	recording->arena.exhausted = &recording->exhausted;
	if (load(recording, path, diag))
		return recording;
	recording_close(recording);
	return NULL;
}

void recording_close(struct recording *recording)
{
	if (!recording)
		return;
	batch_reader_free(recording->batch_reader);
	if (recording->top)
		tracecmd_close(recording->top);
	if (recording->fd >= 0)
		close(recording->fd);
	arena_free(&recording->arena);
	free(recording);
}

struct catalog *recording_catalog(struct recording *recording)
{
	return &recording->catalog;
}
