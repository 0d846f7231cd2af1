/* source/files/perf_data/profile.c - the table `profile` of a file, with what only a file has. */
#include <string.h>

#include "source/files/perf_data/perf_data.h"
#include "source/perf/samples.h"

enum {
	EVENT_NAME_BYTES = 64
};

/* The text of `func` follows it. */
struct sample_record {
	uint64_t period;
	uint32_t pid, tgid, user_mode, unused;
	char process[TASK_NAME_BYTES], event[EVENT_NAME_BYTES];
};

#define INTEGER(member, bytes)                                                                     \
	.offset = offsetof(struct sample_record, member), .size = (bytes), .value_size = (bytes)

static const struct field fields[] = {
	{ "common_pid", "int", INTEGER(pid, 4), .stored_signed = true, .is_signed = true,
	  .is_task = true },
	{ "func", "text", LAYOUT_TRAILING_TEXT, sizeof(struct sample_record), .kind = KIND_TEXT },
	{ "user_mode", "bool", INTEGER(user_mode, 4) },
	{ "tgid", "int", INTEGER(tgid, 4), .stored_signed = true, .is_signed = true },
	{ "process", "text", LAYOUT_CHARS, offsetof(struct sample_record, process), TASK_NAME_BYTES,
	  .element_size = 1, .value_size = 1, .kind = KIND_TEXT },
	{ "event", "text", LAYOUT_CHARS, offsetof(struct sample_record, event), EVENT_NAME_BYTES,
	  .element_size = 1, .value_size = 1, .kind = KIND_TEXT },
	{ "period", "u64", INTEGER(period, 8) },
};

const struct event *perf_profile_event(struct perf_data *data)
{
	struct event *event = NEW(&data->tracing.arena, struct event);

	*event = (struct event){ .system = "perf", .name = "profile", .class = EVENT_SAMPLE };
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		LIST_PUSH(&data->tracing.arena, event->fields, &fields[i]);
	LIST_EACH(attributes, data->attributes) {
		if (attributes->type == PERF_TYPE_TRACEPOINT || !attributes->has_samples)
			continue;
		event->lacks_time |= !(attributes->layout.sample_type & PERF_SAMPLE_TIME);
		event->lacks_cpu |= !(attributes->layout.sample_type & PERF_SAMPLE_CPU);
	}
	return event;
}

void perf_add_profile_record(struct perf_data *data, struct processes *processes,
			     const struct held_record *held, const char *process,
			     struct buffer *out, struct diag *diag)
{
	const struct perf_attributes *attributes = held->attributes;
	const struct perf_record *sample = &held->record;
	struct sample_record record = {
		.period = sample->sample.period ? sample->sample.period : attributes->period,
		.pid = sample->thread,
		.tgid = sample->process,
		.user_mode = sample->sample.is_user_mode,
	};

	strncpy(record.process, process, sizeof(record.process) - 1);
	strncpy(record.event, attributes->name, sizeof(record.event) - 1);
	buffer_add(out, &record, sizeof(record));
	if (processes)
		sample_add_function(processes, &data->tracing.recording.catalog, sample, out, diag);
	buffer_putc(out, '\0');
}
