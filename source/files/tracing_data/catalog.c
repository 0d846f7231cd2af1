/* source/files/tracing_data/catalog.c - answers the compiler's questions from the headers. */
#include <stdio.h>
#include <string.h>

#include "source/files/tracing_data/tracing_data.h"
#include "source/format.h"
#include "source/lookup.h"

static struct tracing_data *data_of(struct catalog *catalog)
{
	return tracing_data_of(recording_of(catalog));
}

struct described_event *tracing_data_find(const struct tracing_data *data, const char *system,
					  const char *name)
{
	LIST_EACH(event, data->events)
		if (!strcmp(event->name.name, name) && !strcmp(event->name.system, system))
			return event;
	return NULL;
}

static const struct event *convert(struct tracing_data *data,
				   const struct described_event *described)
{
	const struct tep_event *format =
		foreign_format_parse(&data->arena, described->name.system, described->format);
	const struct event *event =
		format ? format_convert(&data->arena, format, data->long_size) : NULL;

	return event && event->id == (int)described->id ? printk_with_message(&data->arena, event)
							: NULL;
}

const struct event *tracing_data_event(struct tracing_data *data, struct described_event *described,
				       struct diag *diag)
{
	if (described->event)
		return described->event;
	if (setjmp(data->exhausted)) {
		diag_no_memory(diag);
		return NULL;
	}
	data->input.diag = diag;
	described->event = convert(data, described);
	if (!described->event) {
		walk_damaged(&data->input, described->offset, "the event's format cannot be read");
	} else if (data->recording.catalog.syscalls == &data->no_syscalls &&
		   !strcmp(described->name.system, "raw_syscalls") && !data->has_noted_calls) {
		data->has_noted_calls = true;
		diag_note(diag,
			  "system calls have no names here: %s is not known to come from "
			  "this kind of machine",
			  data->input.path);
	}
	return described->event;
}

static const struct event *find_event(struct catalog *catalog, const char *system, const char *name,
				      struct diag *diag)
{
	struct tracing_data *data = data_of(catalog);
	const struct event_name *found = lookup_event(&data->names, system, name, diag);

	return found ? tracing_data_event(data, &data->events.items[found - data->names.items],
					  diag)
		     : NULL;
}

static bool list_events(struct catalog *catalog, struct event_names *names, struct diag *diag)
{
	(void)diag;
	*names = data_of(catalog)->names;
	return true;
}

/* The list is the largest part of the headers, so one that was unpacked stays where it is. */
static bool read_symbols(struct tracing_data *data, struct diag *diag)
{
	struct buffer *text = &data->symbols.text;
	struct walk walk = data->symbols_part, list;

	if (!walk.input)
		return true;
	data->input.diag = diag;
	if (data->symbols_are_compressed)
		walk = walk_unpacked(walk, text);
	list = walk_part(&walk, walk_number(&walk, 4));
	if (!walking(&walk))
		return false;
	if (data->symbols_are_compressed) {
		text->length = (size_t)(list.end - list.at);
		memmove(text->bytes, text->bytes + list.at, text->length);
	} else if (!walk_bytes(&list, list.end - list.at, text)) {
		return false;
	}
	if (!kallsyms_parse(&data->symbols))
		return diag_no_memory(diag);
	data->symbols_part = (struct walk){ 0 };
	return true;
}

static const struct kernel_symbol *symbol_at(struct tracing_data *data, uint64_t address,
					     struct diag *diag)
{
	return read_symbols(data, diag) ? kallsyms_find(&data->symbols, address) : NULL;
}

static const char *find_symbol(struct catalog *catalog, uint64_t address, uint64_t *offset,
			       struct diag *diag)
{
	const struct kernel_symbol *symbol = symbol_at(data_of(catalog), address, diag);

	if (symbol && offset)
		*offset = address - symbol->address;
	return symbol ? symbol->name : NULL;
}

static uint64_t find_address(struct catalog *catalog, const char *name, struct diag *diag)
{
	struct tracing_data *data = data_of(catalog);

	return read_symbols(data, diag) ? kallsyms_address(&data->symbols, name) : 0;
}

static void add_frame(struct catalog *catalog, uint64_t address, struct buffer *out,
		      struct diag *diag)
{
	struct tracing_data *data = data_of(catalog);
	const struct kernel_symbol *symbol = symbol_at(data, address, diag);

	kallsyms_add_frame(symbol, symbol ? kallsyms_size(&data->symbols, symbol) : 0, address,
			   out);
}

static enum truth is_recorded(struct catalog *catalog, const struct event *event, struct diag *diag)
{
	struct tracing_data *data = data_of(catalog);

	LIST_EACH(described, data->events) {
		if (described->event != event)
			continue;
		if (described->is_recorded == TRUTH_UNKNOWN)
			described->is_recorded = recording_holds(&data->recording, event, diag);
		return described->is_recorded;
	}
	return recording_holds(&data->recording, event, diag);
}

const struct catalog_ops tracing_data_ops = {
	.find_event = find_event,
	.list_events = list_events,
	.find_symbol = find_symbol,
	.find_address = find_address,
	.add_frame = add_frame,
	.is_recorded = is_recorded,
};

struct value tracing_data_comm(struct recording *recording, const struct recorded_event *event,
			       int64_t pid)
{
	struct tracing_data *data = tracing_data_of(recording);
	const char *name = data->idle_name;

	if (pid)
		name = text_table_find(&data->task_names, (uint64_t)pid);
	else
		(void)snprintf(data->idle_name, sizeof(data->idle_name), "swapper/%u", event->cpu);
	return name && strcmp(name, "<...>") != 0 ? value_text(name, strlen(name)) : VALUE_NULL;
}
