/* source/files/perf_data/perf_data.c - opens a perf.data, and makes tables of its events. */
#include "source/files/perf_data/perf_data.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
	MOST_CPUS = 1 << 16,
	NO_EVENT_ID = UINT16_MAX + 1,
};

static bool matches(struct text head)
{
	return text_skip(&head, "PERFILE2") || text_skip(&head, "2ELIFREP") ||
	       text_skip(&head, "PERFFILE");
}

static const char *find_symbol(struct catalog *catalog, uint64_t address, uint64_t *offset,
			       struct diag *diag)
{
	return perf_load_kernel_symbols(perf_data_of(recording_of(catalog)), diag)
		       ? tracing_data_ops.find_symbol(catalog, address, offset, diag)
		       : NULL;
}

static uint64_t find_address(struct catalog *catalog, const char *name, struct diag *diag)
{
	struct perf_data *data = perf_data_of(recording_of(catalog));

	return perf_load_kernel_symbols(data, diag) ? kallsyms_address(&data->tracing.symbols, name)
						    : 0;
}

static void add_frame(struct catalog *catalog, uint64_t address, struct buffer *out,
		      struct diag *diag)
{
	if (perf_load_kernel_symbols(perf_data_of(recording_of(catalog)), diag))
		tracing_data_ops.add_frame(catalog, address, out, diag);
}

/* The kernel's own is named after a symbol, and has that one's address as its offset. */
static void note_mapping(struct perf_data *data, const struct perf_record *record)
{
	struct arena *arena = &data->tracing.arena;
	struct text symbol = record->map.path, id = record->build_id;

	if (data->anchor || !text_skip(&symbol, KERNEL_MAPPING) || !record->map.offset)
		return;
	data->anchor = arena_text(arena, symbol.bytes, symbol.length);
	data->anchor_address = record->map.offset;
	if (id.length)
		data->kernel_build_id =
			(struct text){ arena_copy(arena, id.bytes, id.length), id.length };
}

static void note_sample(struct perf_data *data, const struct perf_stream *stream,
			const struct streamed_record *next)
{
	struct catalog *catalog = &data->tracing.recording.catalog;
	const struct perf_record *sample = &next->record;

	if (sample->cpu >= MOST_CPUS)
		walk_damaged(stream->rest.input, stream->offset,
			     "a sample is of an impossible CPU");
	else if (sample->cpu >= catalog->cpus)
		catalog->cpus = sample->cpu + 1;
	next->attributes->has_samples = true;
	if (sample->time < data->first_time)
		data->first_time = sample->time;
	if (sample->time > data->last_time)
		data->last_time = sample->time;
}

/* A newer perf adds the kernel's totals at the end, which count the same losses again. */
static void survey(struct perf_data *data, struct perf_stream *stream, struct diag *diag)
{
	struct streamed_record next;
	uint64_t lost[2] = { 0 };

	data->first_time = UINT64_MAX;
	while (!diag->failure && perf_stream_next(stream, &next)) {
		const struct perf_record *record = &next.record;

		if ((stream->count - 1) % STRETCH_RECORDS == 0) {
			LIST_PUSH(&data->tracing.arena, data->floors, record->time);
			(void)recording_goes_on(data->stop, diag);
		}
		if (record->time < data->floors.items[data->floors.count - 1])
			data->floors.items[data->floors.count - 1] = record->time;
		if (record->kind == PERF_KIND_SAMPLE)
			note_sample(data, stream, &next);
		else if (record->is_mapping)
			note_mapping(data, record);
		else if (record->kind == PERF_KIND_LOST)
			lost[record->is_total] +=
				record->lost < UINT32_MAX ? record->lost : UINT32_MAX;
		next.attributes->is_throttled |= record->kind == PERF_KIND_THROTTLE;
	}
	for (size_t i = data->floors.count; i > 1; i--)
		if (data->floors.items[i - 1] < data->floors.items[i - 2])
			data->floors.items[i - 2] = data->floors.items[i - 1];
	data->lost = lost[0] > lost[1] ? lost[0] : lost[1];
	if (data->first_time > data->last_time)
		data->first_time = 0;
}

/* It is there only for the records of tasks and mappings. */
static bool is_dummy(const struct perf_attributes *attributes)
{
	return attributes->type == PERF_TYPE_SOFTWARE && attributes->config == PERF_COUNT_SW_DUMMY;
}

static void name_attributes(struct perf_data *data)
{
	bool has_profile = false;

	for (size_t i = 0; i < data->attributes.count; i++) {
		struct perf_attributes *attributes = &data->attributes.items[i];

		attributes->name =
			data->names.count == data->attributes.count
				? data->names.items[i]
				: arena_printf(&data->tracing.arena, "%" PRIu32 ":%" PRIu64,
					       attributes->type, attributes->config);
		has_profile |= attributes->type != PERF_TYPE_TRACEPOINT && !is_dummy(attributes);
	}
	if (has_profile)
		LIST_PUSH(&data->tracing.arena, data->tracing.events,
			  (struct described_event){ .name = { "perf", "profile" },
						    .id = NO_EVENT_ID,
						    .event = perf_profile_event(data) });
}

static bool read_all(struct perf_data *data, struct walk file, struct perf_stream *stream,
		     struct diag *diag)
{
	if (setjmp(data->tracing.exhausted))
		return diag_no_memory(diag);
	if (!perf_read_headers(data, file))
		return false;
	stream->rest = data->records;
	survey(data, stream, diag);
	name_attributes(data);
	return !diag->failure;
}

static bool link_table(struct perf_data *data, struct perf_attributes *attributes,
		       struct described_event *const *by_id, struct diag *diag)
{
	const uint64_t needed =
		PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW;
	bool is_tracepoint = attributes->type == PERF_TYPE_TRACEPOINT;
	const char *path = data->tracing.input.path;
	struct described_event *table = by_id[NO_EVENT_ID];

	if (is_tracepoint)
		table = attributes->config < NO_EVENT_ID ? by_id[attributes->config] : NULL;
	if (!table && data->cut_at)
		return diag_system(diag,
				   "%s breaks off at byte %" PRIu64 ", before the formats of its "
				   "tracepoints: perf did not end properly",
				   path, data->cut_at);
	if (!table)
		return walk_damaged(&data->tracing.input, data->records.end,
				    "a tracepoint has no format");
	if (attributes->has_samples &&
	    ~attributes->layout.sample_type & (is_tracepoint ? needed : PERF_SAMPLE_TID))
		return diag_system(diag, "%s has samples without their task, time, CPU or fields",
				   path);
	if (table->is_recorded != TRUTH_YES)
		table->is_recorded = truth_of(attributes->has_samples);
	attributes->table = table;
	return true;
}

static bool make_tables(struct perf_data *data, struct diag *diag)
{
	struct described_event **by_id;
	bool ok = true;

	/* Only a file with tracepoints has the headers that tell it, and only they need it. */
	if (!data->tracing.long_size)
		data->tracing.long_size = sizeof(uint64_t);
	if (!tracing_data_finish(&data->tracing, data->architecture) ||
	    !walk_expect(&data->records, data->attributes.count, "it describes no event"))
		return false;
	data->tracing.recording.catalog.holds_kernel_text = data->tracing.strings.count;
	by_id = calloc(NO_EVENT_ID + 1, sizeof(struct described_event *));
	if (!by_id)
		return diag_no_memory(diag);
	LIST_EACH(described, data->tracing.events) {
		by_id[described->id] = described;
		described->is_recorded = TRUTH_NO;
	}
	LIST_EACH(attributes, data->attributes)
		ok = ok && (is_dummy(attributes) || link_table(data, attributes, by_id, diag));
	free(by_id);
	return ok;
}

static void close_file(struct recording *recording)
{
	struct perf_data *data = perf_data_of(recording);

	perf_query_free(data->query);
	perf_headers_free(data);
	tracing_data_free(&data->tracing);
	free(data);
}

static void describe(struct perf_data *data, const struct recording_input *input)
{
	struct catalog *catalog = &data->tracing.recording.catalog;
	struct stat status = { 0 };

	data->ops = tracing_data_ops;
	data->ops.find_symbol = find_symbol;
	data->ops.find_address = find_address;
	data->ops.add_frame = add_frame;
	catalog->ops = &data->ops;
	catalog->has_user_stacks = true;
	catalog->is_swapped = data->tracing.input.swapped =
		(input->head.bytes[0] == 'P') != (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
	data->stop = input->stop;
	data->release = data->architecture = "";
	(void)fstat(input->fd, &status);
	data->written_at =
		(uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
}

static struct recording *open_file(const struct recording_input *input, struct diag *diag)
{
	struct perf_data *data = calloc(1, sizeof(*data));
	struct perf_stream stream = { .data = data, .reads_headers = true };
	struct text head = input->head;
	struct walk file;
	bool ok;

	if (!data) {
		diag_no_memory(diag);
		return NULL;
	}
	ok = tracing_data_init(&data->tracing, input, &file, diag);
	describe(data, input);
	if (text_skip(&head, "PERFFILE"))
		ok = diag_system(diag,
				 "%s is from a perf before Linux 3.4, which histql does not read",
				 input->path);
	ok = ok && read_all(data, file, &stream, diag) && make_tables(data, diag);
	perf_stream_free(&stream);
	if (ok)
		return &data->tracing.recording;
	close_file(&data->tracing.recording);
	return NULL;
}

const struct recording_format perf_data_format = {
	.has_bare_stacks = true,
	.matches = matches,
	.open = open_file,
	.close = close_file,
	.start = perf_query_start,
	.next_batch = perf_query_next_batch,
	.comm = perf_query_comm,
	.pointed_text = tracing_data_pointed_text,
	.user_stack = perf_query_user_stack,
	.progress = perf_query_progress,
};
