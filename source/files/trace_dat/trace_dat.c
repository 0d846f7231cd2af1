/* source/files/trace_dat/trace_dat.c - trace-cmd's files, as a format of recordings. */
#include <stdlib.h>
#include <string.h>

#include "source/answers/answers.h"
#include "source/files/trace_dat/merge.h"

struct trace_dat {
	struct tracing_data data;
	struct contents contents;
	struct cpu_merge *merge; /* of the latest query */
};

static struct trace_dat *trace_dat_of(struct recording *recording)
{
	return (struct trace_dat *)recording;
}

static bool matches(struct text head)
{
	return text_skip(&head, TRACING_DATA_MAGIC);
}

static void note_clock(const struct trace_dat *file, struct diag *diag)
{
	static const char *const counters[] = { "counter", "uptime", "x86-tsc", "ppc-tb" };

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		if (!strcmp(file->contents.clock, counters[i]) && !file->contents.times.scale)
			diag_note(diag,
				  "times in %s are ticks of the clock \"%s\", not nanoseconds",
				  file->data.input.path, counters[i]);
}

static bool describe(struct trace_dat *file, struct diag *diag)
{
	struct catalog *catalog = &file->data.recording.catalog;
	const struct own_run *run = &file->contents.own_run;

	LIST_EACH(data, file->contents.cpus)
		if (data->cpu >= catalog->cpus)
			catalog->cpus = data->cpu + 1;
	catalog->holds_user_text = run->has_tails;
	catalog->holds_kernel_text = run->has_tails || file->data.strings.count;
	catalog->recorded_target = run->target;
	catalog->recorded_scope = run->scope;
	if (run->wall_clock_offset && !catalog->has_wall_clock) {
		catalog->wall_clock_offset = run->wall_clock_offset;
		catalog->has_wall_clock = true;
	}
	catalog->recorded_in_cgroup = run->in_cgroup;
	return !run->answers.length || answers_read(catalog, run->answers, diag) ||
	       walk_damaged(&file->data.input, file->contents.own_run_at,
			    "its probes cannot be understood");
}

static void close_file(struct recording *recording)
{
	struct trace_dat *file = trace_dat_of(recording);

	cpu_merge_free(file->merge);
	if (file->contents.parts) {
		walk_input_free(&file->data.input);
	} else {
		answers_free(recording->catalog.answers);
		tracing_data_free(&file->data);
	}
	free(file);
}

static struct recording *open_file(const struct recording_input *input, struct diag *diag)
{
	struct trace_dat *file = calloc(1, sizeof(*file));
	struct walk whole;

	if (!file) {
		diag_no_memory(diag);
		return NULL;
	}
	if (!tracing_data_init(&file->data, input, &whole, diag) ||
	    !contents_read(&file->data, whole, &file->contents) || !describe(file, diag)) {
		close_file(&file->data.recording);
		return NULL;
	}
	note_clock(file, diag);
	return &file->data.recording;
}

static bool start(struct recording *recording, const struct subscription *subscriptions,
		  size_t count, struct losses *losses, uint64_t *first_time, struct diag *diag)
{
	struct trace_dat *file = trace_dat_of(recording);

	cpu_merge_free(file->merge);
	file->merge =
		cpu_merge_start(&file->data, &file->contents, subscriptions, count, losses, diag);
	*first_time = file->merge ? cpu_merge_time(file->merge) : 0;
	if (file->contents.own_run.end &&
	    (!*first_time || file->contents.own_run.start < *first_time))
		*first_time = file->contents.own_run.start;
	return file->merge;
}

static bool next_batch(struct recording *recording, struct recorded_batch *batch, struct diag *diag)
{
	struct trace_dat *file = trace_dat_of(recording);
	uint64_t end = file->contents.own_run.end;

	if (!cpu_merge_next(file->merge, batch, diag))
		return false;
	if (batch->is_end && batch->time < end)
		batch->time = end - 1;
	return true;
}

static bool find_in_tail(struct recording *recording, const struct recorded_event *event,
			 struct tail_key key, struct value *value)
{
	return trace_dat_of(recording)->contents.own_run.has_tails &&
	       tail_find(&event->record, key, value);
}

static struct value comm(struct recording *recording, const struct recorded_event *event,
			 int64_t pid)
{
	struct value name;

	return find_in_tail(recording, event, TAIL_COMM, &name)
		       ? name
		       : tracing_data_comm(recording, event, pid);
}

static enum pointed_text pointed_text(struct recording *recording,
				      const struct recorded_event *event, const struct field *field,
				      bool from_user, struct buffer *out, struct diag *diag)
{
	struct value text;

	if (!find_in_tail(recording, event, tail_pointer_key(field, from_user), &text))
		return tracing_data_pointed_text(recording, event, field, from_user, out, diag);
	if (text.type == TYPE_NULL)
		return POINTED_TEXT_NULL;
	buffer_add(out, text.text.bytes, text.text.length);
	return POINTED_TEXT_FOUND;
}

static double progress(const struct recording *recording)
{
	const struct cpu_merge *merge = ((const struct trace_dat *)recording)->merge;

	return merge ? cpu_merge_progress(merge) : 0;
}

/* Only a reading of all can tell that an event is in several instances. */
static size_t count_parts(const struct recording *recording)
{
	const struct contents *contents = &((const struct trace_dat *)recording)->contents;

	LIST_EACH(data, contents->cpus)
		if (data->instance != contents->cpus.items->instance)
			return 1;
	return contents->parts ? 1 : contents->cpus.count;
}

static struct recording *open_part(struct recording *whole, size_t index, size_t count)
{
	struct trace_dat *part = malloc(sizeof(*part));

	if (!part)
		return NULL;
	*part = *trace_dat_of(whole);
	part->merge = NULL;
	part->data.input.zstd = NULL;
	part->data.input.packed = (struct buffer){ 0 };
	part->contents.file.input = &part->data.input;
	part->contents.part = index;
	part->contents.parts = count;
	return &part->data.recording;
}

static void take_part(struct recording *whole, const struct recording *part)
{
	cpu_merge_take_part(trace_dat_of(whole)->merge, ((const struct trace_dat *)part)->merge);
}

const struct recording_format trace_dat_format = {
	.matches = matches,
	.open = open_file,
	.close = close_file,
	.start = start,
	.next_batch = next_batch,
	.comm = comm,
	.pointed_text = pointed_text,
	.progress = progress,
	.count_parts = count_parts,
	.open_part = open_part,
	.take_part = take_part,
};
