/* source/files/perf_data/stream.c - the records in the file's order, unpacked and taken apart. */
#include <string.h>
#include <zstd.h>

#include "source/files/perf_data/perf_data.h"

enum {
	BLOCK_BYTES = 256 << 10, /* a record has less than 64 KiB */
};

static bool damaged(const struct perf_stream *stream, const char *damage)
{
	return walk_damaged(stream->rest.input, stream->offset, damage);
}

static struct text unused(struct buffer *buffer, size_t used)
{
	return (struct text){ buffer_text(buffer) + used, buffer->length - used };
}

/* False unless `rest` starts with a whole record. */
static bool peek(const struct perf_stream *stream, struct text rest,
		 struct perf_event_header *header)
{
	if (rest.length < sizeof(*header))
		return false;
	*header = perf_header_of(rest.bytes, stream->rest.input->swapped);
	return header->size >= sizeof(*header) ? header->size <= rest.length
					       : damaged(stream, "a record has an impossible size");
}

/* Nothing says how long a pipe's data is, so its writer may simply have been stopped. */
static bool end_early(struct perf_stream *stream)
{
	if (!stream->data->is_pipe && !stream->data->cut_at)
		return damaged(stream, "the last record is cut short");
	stream->data->cut_at = stream->offset;
	stream->rest.at = stream->rest.end;
	return false;
}

static bool take_from_file(struct perf_stream *stream, struct perf_event_header *header,
			   struct text *bytes)
{
	uint64_t left = stream->rest.end - stream->rest.at;
	struct walk from = stream->rest;

	if (!left)
		return stream->unpacked_used < stream->unpacked.length && end_early(stream);
	stream->offset = stream->rest.at;
	if (!peek(stream, unused(&stream->block, stream->block_used), header)) {
		stream->block_used = 0;
		if (!walk_bytes(&from, left < BLOCK_BYTES ? left : BLOCK_BYTES, &stream->block))
			return false;
		if (!peek(stream, buffer_contents(&stream->block), header))
			return walking(&from) && end_early(stream);
	}
	*bytes = (struct text){ stream->block.bytes + stream->block_used, header->size };
	stream->block_used += header->size;
	stream->rest.at += header->size;
	return true;
}

/* All compressed records are one stream, and a record may go on in the next of them. */
static bool unpack_more(struct perf_stream *stream)
{
	struct text kept = unused(&stream->unpacked, stream->unpacked_used);
	ZSTD_inBuffer in = { stream->packed.bytes, stream->packed.length, 0 };
	ZSTD_outBuffer out;

	if (kept.length)
		memmove(stream->unpacked.bytes, kept.bytes, kept.length);
	stream->unpacked.length = kept.length;
	stream->unpacked_used = 0;
	if (!stream->zstd)
		stream->zstd = ZSTD_createDCtx();
	if (!stream->zstd || !buffer_reserve(&stream->unpacked, BLOCK_BYTES))
		return diag_no_memory(stream->rest.input->diag);
	out = (ZSTD_outBuffer){ stream->unpacked.bytes + kept.length, BLOCK_BYTES, 0 };
	if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &in)))
		return damaged(stream, "a compressed record cannot be unpacked");
	stream->unpacked.length += out.pos;
	stream->packed = (struct text){ stream->packed.bytes + in.pos, in.size - in.pos };
	stream->has_more_unpacked = stream->packed.length || out.pos == out.size;
	return true;
}

/* One of perf's own, which has just been taken from the file. */
static bool handle_own(struct perf_stream *stream, struct perf_event_header header,
		       struct text bytes)
{
	struct walk body = { stream->rest.input, sizeof(header), bytes.length, bytes.bytes,
			     stream->offset };
	struct walk payload = { 0 };

	if (header.type == RECORD_COMPRESSED || header.type == RECORD_COMPRESSED_PADDED) {
		if (header.type == RECORD_COMPRESSED_PADDED)
			body = walk_part(&body, walk_number(&body, sizeof(uint64_t)));
		stream->packed =
			(struct text){ bytes.bytes + body.at, (size_t)(body.end - body.at) };
		stream->has_more_unpacked = true;
		return walking(&body);
	}
	/* The first reading must take each record as the later ones do. */
	if (header.type == RECORD_ATTRIBUTES && stream->count)
		return damaged(stream, "an event is described after the records began");
	/* These two are followed by bytes that their size leaves out. */
	if (header.type == RECORD_TRACING_DATA || header.type == RECORD_AUXTRACE) {
		size_t width = header.type == RECORD_AUXTRACE ? sizeof(uint64_t) : sizeof(uint32_t);
		uint64_t size = walk_number(&body, width), room;

		payload = walk_part(&stream->rest, size);
		room = stream->block.length - stream->block_used;
		stream->block_used += (size_t)(size < room ? size : room);
	}
	return walking(&body) &&
	       (!stream->reads_headers ||
		perf_read_header_record(stream->data, header.type, header.misc, body, payload));
}

static bool take_kernels(struct perf_stream *stream, struct text *bytes)
{
	struct perf_event_header header = { 0 };

	for (;;) {
		*bytes = unused(&stream->unpacked, stream->unpacked_used);
		if (peek(stream, *bytes, &header)) {
			bytes->length = header.size;
			stream->unpacked_used += header.size;
		} else if (!walking(&stream->rest)) {
			return false;
		} else if (stream->has_more_unpacked) {
			if (!unpack_more(stream))
				return false;
			continue;
		} else if (!take_from_file(stream, &header, bytes) ||
			   (header.type >= RECORD_ATTRIBUTES &&
			    !handle_own(stream, header, *bytes))) {
			return false;
		}
		if (header.type < RECORD_ATTRIBUTES)
			return true;
	}
}

/* perf puts the id in one place for all events. The records that it makes up itself have id 0. */
static struct perf_attributes *attributes_of(const struct perf_stream *stream, struct text bytes)
{
	const struct perf_data *data = stream->data;
	uint64_t id = data->attributes.count > 1
			      ? perf_record_id(&data->attributes.items->layout, bytes)
			      : 0;

	if (id)
		return perf_attributes_of(data, id);
	if (data->attributes.count > 1 &&
	    perf_header_of(bytes.bytes, stream->rest.input->swapped).type == PERF_RECORD_SAMPLE)
		return NULL;
	return data->attributes.items;
}

bool perf_stream_next(struct perf_stream *stream, struct streamed_record *next)
{
	struct perf_record *record = &next->record;

	if (!take_kernels(stream, &next->bytes))
		return false;
	next->attributes = attributes_of(stream, next->bytes);
	if (!next->attributes)
		return damaged(stream, "a record is of no event that the file describes");
	if (!perf_record_parse(&next->attributes->layout, next->bytes, record))
		return damaged(stream, "a record is shorter than its contents");
	/* Those that perf makes up have no time, and act where they stand. */
	if (record->kind != PERF_KIND_SAMPLE && (!record->time || record->time == UINT64_MAX))
		record->time = stream->latest_time;
	if (record->time > INT64_MAX)
		return damaged(stream, "a record has an impossible time");
	if (record->time > stream->latest_time)
		stream->latest_time = record->time;
	stream->count++;
	return true;
}

void perf_stream_free(struct perf_stream *stream)
{
	buffer_free(&stream->block);
	buffer_free(&stream->unpacked);
	ZSTD_freeDCtx(stream->zstd);
}
