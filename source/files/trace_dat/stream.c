#include "source/files/trace_dat/stream.h"

#include <stdio.h>

enum {
	READ_BYTES = 64 << 10,	     /* at once, where the pages are not compressed */
	ALL_READS_BYTES = 1 << 20,   /* unless all the streams would then outgrow the cache */
	MOST_HELD_BYTES = 256 << 20, /* by all together, whatever their chunks and pages are */
	CHUNK_HEAD_BYTES = 8,
};

static bool damaged(const struct stream *stream, const unsigned char *at, const char *what)
{
	const unsigned char *first = (const unsigned char *)stream->pages.bytes;
	char damage[96];

	(void)snprintf(damage, sizeof(damage), "%s of CPU %u cannot be read", what,
		       stream->data.cpu);
	return walk_damaged(
		stream->unread.input,
		stream->origin + (stream->data.is_compressed ? 0 : (size_t)(at - first)), damage);
}

static uint64_t most_held(const struct stream_pool *pool)
{
	uint64_t share = MOST_HELD_BYTES / pool->stream_count;

	return share < WALK_BLOCK_BYTES ? share : WALK_BLOCK_BYTES;
}

static bool read_chunk(struct stream *stream)
{
	struct walk *unread = &stream->unread;

	/* Some writers count the number of chunks into the size, and some do not. */
	if (!stream->chunks_left)
		return walk_expect(unread,
				   unread->at + CHUNK_HEAD_BYTES >=
					   stream->data.offset + stream->data.size,
				   "a CPU has more chunks than it says");
	stream->chunks_left--;
	return walk_unpack(unread, most_held(stream->pool), &stream->pages) &&
	       (!(stream->pages.length % stream->data.page_size) ||
		walk_damaged(unread->input, stream->origin, "a CPU's data is not in whole pages"));
}

static bool read_plain_pages(struct stream *stream)
{
	uint64_t size = ALL_READS_BYTES / stream->pool->stream_count;
	uint64_t left = stream->unread.end - stream->unread.at;

	if (size > READ_BYTES)
		size = READ_BYTES;
	size = size < stream->data.page_size ? stream->data.page_size
					     : size - size % stream->data.page_size;
	return walk_expect(&stream->unread, size <= most_held(stream->pool),
			   "its pages are impossibly large") &&
	       walk_bytes(&stream->unread, size < left ? size : left, &stream->pages);
}

/* Leaves `pages` empty at the end. */
static bool read_on(struct stream *stream)
{
	struct stream_pool *pool = stream->pool;

	if (!pool->holds_records) {
		struct buffer used = stream->pages;

		stream->pages = pool->spare;
		pool->spare = used;
		pool->holds_records = true;
	}
	stream->pages.length = stream->next_page = 0;
	stream->origin = stream->unread.at;
	if (!stream->data.is_compressed)
		return read_plain_pages(stream);
	do
		if (!read_chunk(stream))
			return false;
	while (!stream->pages.length && stream->chunks_left);
	return true;
}

static void count_gap(struct stream *stream, const unsigned char *page, uint64_t commit)
{
	struct stream_pool *pool = stream->pool;
	size_t room = stream->data.page_size - (size_t)(stream->cursor.end - page);
	uint64_t missed = 0;

	if (commit & PAGE_MISSED_COUNT && room >= pool->long_size)
		missed = page_load(stream->cursor.end, pool->long_size,
				   stream->unread.input->swapped);
	if (!missed || missed > INT64_MAX >> 16) {
		pool->has_uncounted_gap = true;
		missed = 1;
	}
	pool->missed += missed;
}

static bool open_page(struct stream *stream)
{
	const unsigned char *page = (const unsigned char *)stream->pages.bytes + stream->next_page;
	bool swapped = stream->unread.input->swapped;
	unsigned long_size = stream->pool->long_size;
	uint64_t commit = page_load(page + sizeof(uint64_t), long_size, swapped);

	stream->next_page += stream->data.page_size;
	/* A page may hold no event, but the kernel writes none that is all zeros. */
	if (!page_open_as(&stream->cursor, page, stream->data.page_size, long_size, swapped) ||
	    !(stream->cursor.time || commit))
		return damaged(stream, page, "a page");
	if (stream->cursor.follows_gap)
		count_gap(stream, page, commit);
	return true;
}

bool stream_turn_page(struct stream *stream)
{
	stream->follows_gap = false;
	do {
		if (stream->cursor.at != stream->cursor.end)
			return damaged(stream, stream->cursor.at, "an event");
		if (stream->next_page == stream->pages.length && !read_on(stream))
			return false;
		if (!stream->pages.length)
			return true;
		if (!open_page(stream))
			return false;
		stream->follows_gap |= stream->cursor.follows_gap;
	} while (!stream_advance(stream, &stream->pool->contents->times,
				 stream->unread.input->swapped));
	return true;
}

bool stream_start(struct stream *stream, struct stream_pool *pool, const struct cpu_data *data)
{
	*stream = (struct stream){ .data = *data,
				   .pool = pool,
				   .unread = walk_from(&pool->contents->file, data->offset) };
	if (data->is_compressed)
		stream->chunks_left = walk_number(&stream->unread, 4);
	else
		stream->unread = walk_part(&stream->unread, data->size);
	return stream_turn_page(stream);
}
