/* source/files/trace_dat/header_check.c - parses the headers in a child first, to see if that
 * crashes. */
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "source/files/trace_dat/child.h"

static bool copy_range(int from, int to, uint64_t start, uint64_t end)
{
	off_t at = (off_t)start;

	if (start > end || lseek(to, at, SEEK_SET) < 0)
		return false;
	while ((uint64_t)at < end)
		if (sendfile(to, from, &at, (size_t)(end - (uint64_t)at)) <= 0)
			return false;
	return true;
}

/*
 * Nearly all the time of opening goes into the kernel's symbols. Returns a copy of the file with
 * holes for them and for the events, or -1 where the check needs the file itself.
 */
static int open_sparse_copy(const struct trace_dat *file)
{
	const struct contents *contents = &file->contents;
	uint64_t data_start = contents->size, data_end = contents->symbols_end;
	int copy;

	if (!contents->symbols_end || contents->instances.count != 1 ||
	    contents->instances.items->name[0] || contents->instances.items->is_compressed)
		return -1;
	LIST_EACH(data, contents->instances.items->cpus) {
		if (data->offset < data_start)
			data_start = data->offset;
		if (data->offset + data->bytes > data_end)
			data_end = data->offset + data->bytes;
	}
	copy = memfd_create("headers", MFD_CLOEXEC);
	if (copy < 0 || ftruncate(copy, (off_t)contents->size) ||
	    !copy_range(file->recording.fd, copy, 0, contents->symbols_start) ||
	    !copy_range(file->recording.fd, copy, contents->symbols_end, data_start) ||
	    !copy_range(file->recording.fd, copy, data_end, contents->size))
		return -1;
	return copy;
}

static void try_opening(struct trace_dat *file, int socket)
{
	int sparse = open_sparse_copy(file);

	if (trace_dat_open_head(file, sparse < 0 ? file->recording.fd : sparse))
		child_notify(socket);
}

bool header_check_passes(struct trace_dat *file, struct diag *diag)
{
	struct child child;
	bool survived;

	if (!child_start(&child, file, try_opening, diag))
		return false;
	survived = child_wait(child.socket);
	child_end(&child);
	return survived || contents_damaged(file->path, "its headers cannot be read", diag);
}
