/*
 * source/files/perf_data/perf_data.h - what the parts of the reader of `perf record`'s files share.
 *
 * A file is attributes, which say what each event is and how its records are laid out; the records;
 * and features, such as the tracepoints' formats. In the pipe form all three are records. Records
 * come a CPU's ring at a time, so opening reads them all once, to learn how far back in time the
 * rest of the file can still go. A query then holds back only what it must.
 */
#ifndef SOURCE_FILES_PERF_DATA_PERF_DATA_H
#define SOURCE_FILES_PERF_DATA_PERF_DATA_H

#include "source/files/tracing_data/tracing_data.h"
#include "source/perf/records.h"

#define KERNEL_MAPPING "[kernel.kallsyms]"

/* The types of the records that perf itself writes. */
enum {
	RECORD_ATTRIBUTES = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_AUXTRACE = 71,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_PADDED = 83,
};

enum {
	STRETCH_RECORDS = 1024
};

/* One event that perf opened. */
struct perf_attributes {
	struct perf_layout layout;
	uint32_t type;
	uint64_t config;
	uint64_t period; /* 0 where it is adapted to a frequency */
	bool has_samples, is_throttled;
	const char *name;
	const struct described_event *table; /* NULL for one that has no rows */
};

struct perf_data {
	struct tracing_data tracing;
	struct catalog_ops ops;
	const atomic_bool *stop;
	bool is_pipe;
	struct walk records;
	LIST(struct perf_attributes) attributes;
	struct event_id *ids;
	LIST(const char *) names; /* of the attributes, as far as the file has them */
	struct built_file *files;
	const char *host;		    /* or NULL */
	const char *release, *architecture; /* as uname(1) prints them; or "" */
	uint64_t written_at;		    /* nanoseconds of CLOCK_REALTIME */

	/* What the first reading finds. */
	LIST(uint64_t) floors; /* the earliest time from each STRETCH_RECORDS on */
	uint64_t first_time, last_time, lost, cut_at; /* `cut_at` is 0 for a whole file */
	const char *anchor;			      /* a symbol of the kernel; or NULL */
	uint64_t anchor_address;
	struct text kernel_build_id; /* if its mapping has one */

	bool has_sought_symbols;
	struct perf_query *query; /* NULL before the first */
};

static inline struct perf_data *perf_data_of(struct recording *recording)
{
	return (struct perf_data *)recording;
}

/* Calls that return false have filled the input's `diag`. */

/* headers.c. These may jump to the tracing data's `exhausted`. */
bool perf_read_headers(struct perf_data *data, struct walk file);
bool perf_read_header_record(struct perf_data *data, uint32_t type, uint16_t misc, struct walk body,
			     struct walk payload);

/* NULL if there are none with that id. */
struct perf_attributes *perf_attributes_of(const struct perf_data *data, uint64_t id);

/* Of the program or library that was recorded at `path`; empty if the file does not say. */
struct text perf_build_id_of(const struct perf_data *data, struct text path);
void perf_headers_free(struct perf_data *data);

/* symbols.c. The file names no function, so they are sought on this machine. */
bool perf_load_kernel_symbols(struct perf_data *data, struct diag *diag);

/* Zero it, and set `data`. */
struct file_finder {
	const struct perf_data *data;
	struct sought_file *sought;
	struct buffer scratch;
};

/* It has symbols only if the very file that was mapped is found. NULL if memory runs out. */
struct mapped_file *perf_mapped_file(struct file_finder *finder, const struct perf_record *record);
void file_finder_free(struct file_finder *finder);

/* stream.c: the records, in the file's order. Set the first two, and zero the rest. */
struct perf_stream {
	struct perf_data *data;
	struct walk rest;
	bool reads_headers;
	struct buffer block, unpacked;
	size_t block_used, unpacked_used;
	struct text packed; /* in `block`; still to be unpacked */
	bool has_more_unpacked;
	struct ZSTD_DCtx_s *zstd;
	uint64_t count, latest_time;
	uint64_t offset; /* of the last record, or of the compressed one that held it */
};

/* One of the kernel's. It is valid until the next is read. */
struct streamed_record {
	struct text bytes;
	struct perf_attributes *attributes;
	struct perf_record record;
};

/* Also false at the end. */
bool perf_stream_next(struct perf_stream *stream, struct streamed_record *next);
void perf_stream_free(struct perf_stream *stream);

/* queue.c: a heap of records, earliest first, and of equal ones the first in the file. */
struct held_record {
	uint64_t number;
	const struct perf_attributes *attributes;
	struct perf_record record; /* it points into `bytes` */
	size_t size;
	char bytes[];
};

struct record_queue {
	struct held_record **items;
	size_t count, capacity;
	uint64_t bytes;
};

/* Copies it. False if memory runs out. */
bool record_queue_add(struct record_queue *queue, const struct streamed_record *streamed,
		      uint64_t number);

/* There must be one. The caller frees it. */
struct held_record *record_queue_take(struct record_queue *queue);
void record_queue_free(struct record_queue *queue);

/* profile.c: the table of all samples that are no tracepoint's. */
const struct event *perf_profile_event(struct perf_data *data);

/* `processes` is NULL if nobody reads `func`. Fills `diag` or fails `out`. */
void perf_add_profile_record(struct perf_data *data, struct processes *processes,
			     const struct held_record *held, const char *process,
			     struct buffer *out, struct diag *diag);

/* query.c: as a format's. */
bool perf_query_start(struct recording *recording, const struct subscription *subscriptions,
		      size_t count, struct losses *losses, uint64_t *first_time, struct diag *diag);
bool perf_query_next_batch(struct recording *recording, struct recorded_batch *batch,
			   struct diag *diag);
struct value perf_query_comm(struct recording *recording, const struct recorded_event *event,
			     int64_t pid);
bool perf_query_user_stack(struct recording *recording, const struct recorded_event *event,
			   struct value *stack, struct diag *diag);
double perf_query_progress(const struct recording *recording);
void perf_query_free(struct perf_query *query);

#endif
