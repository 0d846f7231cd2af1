/* source/files/tracing_data/parts.c - reads the headers, as trace-cmd.dat.v6(5) describes them. */
#include <stdlib.h>

#include "source/file.h"
#include "source/files/tracing_data/tracing_data.h"
#include "source/ring_page.h"

enum {
	MOST_FORMATS = 1 << 17 /* ids have 16 bits, and an event may be described again */
};

bool tracing_data_init(struct tracing_data *data, const struct recording_input *input,
		       struct walk *file, struct diag *diag)
{
	data->recording = (struct recording){ .catalog = { .ops = &tracing_data_ops, .cpus = 1 },
					      .fd = input->fd };
	data->input = (struct walk_input){
		.path = arena_printf(&data->arena, "%s", input->path),
		.fd = input->fd,
		.diag = diag,
	};
	data->arena.exhausted = &data->exhausted;
	*file = (struct walk){ .input = &data->input, .end = input->size };
	return data->input.path || diag_no_memory(diag);
}

void tracing_data_free(struct tracing_data *data)
{
	walk_input_free(&data->input);
	arena_free(&data->arena);
	buffer_free(&data->scratch);
	buffer_free(&data->unpacked);
	text_table_free(&data->strings);
	text_table_free(&data->task_names);
	kallsyms_free(&data->symbols);
}

bool tracing_data_read_start(struct tracing_data *data, struct walk *walk,
			     char version[WALK_STRING_BYTES])
{
	size_t magic = strlen(TRACING_DATA_MAGIC);

	if (!walk_bytes(walk, magic, &data->scratch) ||
	    !walk_expect(walk, !strcmp(data->scratch.bytes, TRACING_DATA_MAGIC),
			 "its tracing data is missing"))
		return false;
	walk_string(walk, version);
	data->recording.catalog.is_swapped = data->input.swapped =
		(walk_number(walk, 1) != 0) == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
	walk_part(walk, 1); /* the size of a long in the recorder, which need not be the kernel's */
	data->page_size = (unsigned)walk_number(walk, 4);
	return walking(walk);
}

static struct walk header_file(struct walk *walk, const char *name)
{
	char label[WALK_STRING_BYTES];

	walk_expect(walk, !strcmp(walk_string(walk, label), name), "a header is missing");
	return walk_part(walk, walk_number(walk, 8));
}

static void read_page_layout(struct tracing_data *data, struct walk *walk)
{
	struct walk page = header_file(walk, "header_page");
	struct text text;

	walk_bytes(&page, page.end - page.at, &data->scratch);
	text = buffer_contents(&data->scratch);
	data->long_size = page_layout_long_size(text);
	walk_expect(&page, data->long_size, "the layout of its pages is impossible");
	header_file(walk, "header_event");
}

static void add_format(struct tracing_data *data, struct walk *walk, const char *system)
{
	struct described_event described = { .name.system = system,
					     .offset = walk->memory ? walk->origin : walk->at };
	struct text text, name = { 0 };
	uint64_t id = 0;

	walk_expect(walk, data->events.count < MOST_FORMATS, "it describes too many events");
	walk_bytes(walk, walk_number(walk, 8), &data->scratch);
	text = buffer_contents(&data->scratch);
	if (!walking(walk))
		return;
	if (!text_skip(&text, "name: ") || !text_next_line(&text, &name) ||
	    !text_skip(&text, "ID:") || !text_take_number(&text, &id) || id > UINT16_MAX) {
		walk_damaged(walk->input, described.offset, "an event's format cannot be read");
		return;
	}
	described.name.name = arena_text(&data->arena, name.bytes, name.length);
	described.id = (unsigned)id;
	described.format = arena_text(&data->arena, data->scratch.bytes, data->scratch.length);
	LIST_PUSH(&data->arena, data->events, described);
}

static void read_formats(struct tracing_data *data, struct walk *walk, const char *system)
{
	uint64_t left = walk_number(walk, 4);

	if (left)
		system = arena_printf(&data->arena, "%s", system);
	for (; left && walking(walk); left--)
		add_format(data, walk, system);
}

static void read_systems(struct tracing_data *data, struct walk *walk)
{
	char system[WALK_STRING_BYTES];

	for (uint64_t left = walk_number(walk, 4); left && walking(walk); left--) {
		walk_expect(walk, walk_string(walk, system)[0], "a system of events has no name");
		read_formats(data, walk, system);
	}
}

static void read_table(struct walk *walk, size_t size_bytes, struct text_table *table,
		       bool (*parse)(struct text_table *table))
{
	table->count = 0;
	if (walk_bytes(walk, walk_number(walk, size_bytes), &table->text) && !parse(table))
		diag_no_memory(walk->input->diag);
}

static void read_part(struct tracing_data *data, enum tracing_part part, struct walk *walk)
{
	switch (part) {
	case TRACING_PAGE_LAYOUT:
		read_page_layout(data, walk);
		break;
	case TRACING_FTRACE_FORMATS:
		read_formats(data, walk, "ftrace");
		break;
	case TRACING_EVENT_FORMATS:
		read_systems(data, walk);
		break;
	case TRACING_SYMBOLS:
		walk_part(walk, walk_number(walk, 4));
		break;
	case TRACING_STRINGS:
		read_table(walk, 4, &data->strings, text_table_parse_strings);
		break;
	case TRACING_TASK_NAMES:
		read_table(walk, 8, &data->task_names, text_table_parse_tasks);
		break;
	case TRACING_PARTS:
		break;
	}
}

bool tracing_data_read_part(struct tracing_data *data, enum tracing_part part, struct walk *walk,
			    bool is_compressed)
{
	struct walk unpacked;

	if (setjmp(data->exhausted))
		return diag_no_memory(data->input.diag);
	if (part == TRACING_SYMBOLS) {
		data->symbols_part = *walk;
		data->symbols_are_compressed = is_compressed;
	}
	if (!is_compressed) {
		read_part(data, part, walk);
	} else if (part != TRACING_SYMBOLS) {
		unpacked = walk_unpacked(*walk, &data->unpacked);
		read_part(data, part, &unpacked);
		buffer_free(&data->unpacked);
	}
	return walking(walk);
}

static int compare_events(const void *a, const void *b)
{
	const struct described_event *first = a, *second = b;
	int order = strcmp(first->name.system, second->name.system);

	if (!order)
		order = strcmp(first->name.name, second->name.name);
	return order ? order : (first->id > second->id) - (first->id < second->id);
}

static void name_events(struct tracing_data *data)
{
	struct described_event *events = data->events.items;
	struct event_name *names = NEW_ARRAY(&data->arena, struct event_name, data->events.count);
	size_t count = 0;

	if (!events)
		return;
	qsort(events, data->events.count, sizeof(*events), compare_events);
	/* An event that was recorded in several instances may be described once for each. */
	LIST_EACH(event, data->events) {
		if (count && !compare_events(event, &events[count - 1]))
			continue;
		names[count] = event->name;
		events[count++] = *event;
	}
	data->events.count = count;
	data->names = (struct event_names){ names, count };
}

bool tracing_data_finish(struct tracing_data *data, const char *architecture)
{
	if (setjmp(data->exhausted))
		return diag_no_memory(data->input.diag);
	name_events(data);
	if (!machine_is_native(architecture))
		data->recording.catalog.syscalls = &data->no_syscalls;
	return data->long_size || walk_damaged(&data->input, 0, "it lacks its headers");
}
