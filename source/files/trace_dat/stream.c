#include "source/files/trace_dat/stream.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "source/file.h"

enum {
	RELEASE_BYTES = 2 << 20,
	PAGE_TIME_BYTES = 8,
	PAGE_LENGTH_MASK = (1 << 27) - 1, /* the bits above it tell of lost events */
};

static bool damaged(const struct stream *stream, struct diag *diag)
{
	char how[64];

	(void)snprintf(how, sizeof(how), "some events of CPU %u cannot be read", stream->data->cpu);
	return contents_damaged(stream->file->path, how, diag);
}

/* Whether the kernel could have written this page, though it holds no event. */
static bool is_sound_page(const struct stream *stream, uint64_t offset)
{
	const struct trace_dat *file = stream->file;
	unsigned char bytes[PAGE_TIME_BYTES + sizeof(uint64_t)];
	const struct record header = { bytes, sizeof(bytes), file->contents.swapped };
	const struct field time = { .size = PAGE_TIME_BYTES };
	const struct field length = { .offset = PAGE_TIME_BYTES, .size = file->long_size };
	uint64_t when, used;

	if (pread(file->recording.fd, bytes, sizeof(bytes), (off_t)offset) !=
	    (ssize_t)sizeof(bytes))
		return false;
	return record_integer(&header, &time, true, &when) &&
	       record_integer(&header, &length, true, &used) && (when || used) &&
	       (used & PAGE_LENGTH_MASK) + PAGE_TIME_BYTES + length.size <=
		       stream->instance->page_size;
}

/* The pages from `from` up to `to` gave no record. */
static bool check_gap(const struct stream *stream, uint64_t from, uint64_t to, struct diag *diag)
{
	unsigned page_size = stream->instance->page_size;

	/* Compressed pages cannot be looked at. One may hold nothing but discarded events. */
	if (stream->instance->is_compressed)
		return to <= from + page_size || damaged(stream, diag);
	for (; from < to; from += page_size)
		if (!is_sound_page(stream, from))
			return damaged(stream, diag);
	return true;
}

/*
 * The library maps a CPU's data whole, so all that was read would stay resident. Dropping pages is
 * harmless only in a read-only mapping of a file, so make sure that the record lies in one.
 */
static void release_memory(const struct tep_record *record)
{
	uintptr_t here = (uintptr_t)record->data, system_page = (uintptr_t)sysconf(_SC_PAGESIZE);
	struct buffer maps = { 0 };
	char *rest = file_read(AT_FDCWD, "/proc/self/maps", &maps) ? NULL : maps.bytes, *line;

	while ((line = next_line(&rest))) {
		uintptr_t low = strtoul(line, &line, 16), high = strtoul(line + 1, &line, 16);

		if (low <= here && here < high && starts_with(line, " r--") && strchr(line, '/'))
			madvise((char *)record->data - (here - low),
				(here - low) & ~(system_page - 1), MADV_DONTNEED);
	}
	buffer_free(&maps);
}

/* For a record that is not on the current page, and for the end. */
static bool turn_page(struct stream *stream, uint64_t first_unread, struct diag *diag)
{
	uint64_t end = stream->start + stream->data->bytes, into;

	if (!stream->next)
		return check_gap(stream, first_unread, end, diag);
	into = stream->next->offset - stream->start;
	stream->page = stream->next->offset - into % stream->instance->page_size;
	if (into >= stream->data->bytes || stream->page < first_unread)
		return damaged(stream, diag);
	if (stream->page - stream->released >= RELEASE_BYTES) {
		release_memory(stream->next);
		stream->released = stream->page;
	}
	return check_gap(stream, first_unread, stream->page, diag);
}

static inline bool fits_page(const struct stream *stream)
{
	const struct tep_record *record = stream->next;

	return record->size >= COMMON_BYTES && record->record_size >= record->size &&
	       record->offset - stream->page + (unsigned)record->size < stream->instance->page_size;
}

bool stream_advance(struct stream *stream, struct diag *diag)
{
	unsigned page_size = stream->instance->page_size;

	stream->next = tracecmd_read_data(stream->input, stream->index);
	if ((!stream->next || stream->next->offset - stream->page >= page_size) &&
	    !turn_page(stream, stream->page + page_size, diag))
		return false;
	return !stream->next || fits_page(stream) || damaged(stream, diag);
}

/*
 * Some releases of the library number the CPUs by their place in the file. Trying a number rewinds
 * that CPU, so the streams of an instance must start in descending order.
 */
static void find_first_record(struct stream *stream)
{
	const int guesses[] = { (int)(stream->data - stream->instance->cpus.items),
				(int)stream->data->cpu };

	for (size_t i = 0; i < ARRAY_SIZE(guesses) && !stream->next; i++) {
		stream->index = guesses[i];
		stream->next = tracecmd_read_cpu_first(stream->input, stream->index);
		if (stream->next && stream->next->cpu != (int)stream->data->cpu) {
			tracecmd_free_record(stream->next);
			stream->next = NULL;
		}
	}
}

bool stream_start(struct stream *stream, struct diag *diag)
{
	find_first_record(stream);
	stream->start = stream->data->offset;
	/* The library has offsets of its own for what it has uncompressed. */
	if (stream->next && stream->instance->is_compressed)
		stream->start = stream->next->offset & ~(uint64_t)(stream->instance->page_size - 1);
	stream->page = stream->released = stream->start;
	return turn_page(stream, stream->start, diag) &&
	       (!stream->next || fits_page(stream) || damaged(stream, diag));
}

uint64_t stream_progress(const struct stream *stream)
{
	return stream->next ? stream->page - stream->start : stream->data->bytes;
}
