/* source/files/trace_dat/stream.h - the records of one CPU in one instance, checked in turn. */
#ifndef SOURCE_FILES_TRACE_DAT_STREAM_H
#define SOURCE_FILES_TRACE_DAT_STREAM_H

#include "source/files/trace_dat/contents.h"
#include "source/ring_page.h"

/* What the streams of one reading share. Set the first three, and zero the rest. */
struct stream_pool {
	struct contents *contents;
	unsigned long_size;
	size_t stream_count;

	/*
	 * A stream that reads on leaves its earlier pages here, as records in them may be in use.
	 * Whoever is done with those clears `holds_records`, and only then may another read on.
	 */
	struct buffer spare;
	bool holds_records;

	uint64_t missed; /* events, as the pages tell so far */
	bool has_uncounted_gap;
};

struct stream {
	/* The next record; NULL at the end. */
	const unsigned char *record;
	size_t size;
	uint64_t time;

	struct page_cursor cursor;
	struct cpu_data data;
	struct stream_pool *pool;
	struct walk unread;
	uint64_t chunks_left;
	struct buffer pages; /* the latest that were read */
	uint64_t origin;     /* where in the file they came from */
	size_t next_page;
	bool follows_gap; /* the first record of the page does */
};

/* Each finds the next record, or is false, with the input's `diag` filled. */
bool stream_start(struct stream *stream, struct stream_pool *pool, const struct cpu_data *data);
bool stream_turn_page(struct stream *stream);

/* False if the page has no more: the stream must turn it. */
static inline bool stream_advance(struct stream *stream, const struct time_rules *times,
				  bool swapped)
{
	stream->record = page_next_as(&stream->cursor, &stream->size, swapped);
	stream->time = time_rules_apply(times, stream->data.cpu, stream->cursor.time);
	return stream->record;
}

/* How many of its bytes in the file lie behind it. */
static inline uint64_t stream_progress(const struct stream *stream)
{
	return stream->record ? stream->origin - stream->data.offset : stream->data.size;
}

#endif
