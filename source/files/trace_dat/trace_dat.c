/* source/files/trace_dat/trace_dat.c - trace-cmd's files, as a format of recordings. */
#include <stdlib.h>
#include <string.h>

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

static void close_file(struct recording *recording)
{
	struct trace_dat *file = trace_dat_of(recording);

	cpu_merge_free(file->merge);
	tracing_data_free(&file->data);
	free(file);
}

static struct recording *open_file(const struct recording_input *input, struct diag *diag)
{
	struct trace_dat *file = calloc(1, sizeof(*file));
	struct catalog *catalog;
	struct walk whole;

	if (!file) {
		diag_no_memory(diag);
		return NULL;
	}
	if (!tracing_data_init(&file->data, input, &whole, diag) ||
	    !contents_read(&file->data, whole, &file->contents)) {
		close_file(&file->data.recording);
		return NULL;
	}
	catalog = &file->data.recording.catalog;
	LIST_EACH(data, file->contents.cpus)
		if (data->cpu >= catalog->cpus)
			catalog->cpus = data->cpu + 1;
	catalog->holds_kernel_text = file->data.strings.count;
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
	return file->merge;
}

static bool next_batch(struct recording *recording, struct recorded_batch *batch, struct diag *diag)
{
	return cpu_merge_next(trace_dat_of(recording)->merge, batch, diag);
}

static double progress(const struct recording *recording)
{
	const struct cpu_merge *merge = ((const struct trace_dat *)recording)->merge;

	return merge ? cpu_merge_progress(merge) : 0;
}

const struct recording_format trace_dat_format = {
	.matches = matches,
	.open = open_file,
	.close = close_file,
	.start = start,
	.next_batch = next_batch,
	.comm = tracing_data_comm,
	.pointed_text = tracing_data_pointed_text,
	.progress = progress,
};
