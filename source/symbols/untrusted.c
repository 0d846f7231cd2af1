#include "source/symbols/untrusted.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptor.h"

int untrusted_root(uint32_t task)
{
	char path[32] = "/";

	if (task)
		(void)snprintf(path, sizeof(path), "/proc/%" PRIu32 "/root", task);
	return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* The files of /proc and tracefs, where a read can take data away, all have the size 0. */
static int if_regular(int handle, struct stat *status)
{
	if (handle >= 0 && (fstat(handle, status) || !S_ISREG(status->st_mode) || !status->st_size))
		file_close(&handle);
	return handle;
}

int untrusted_find(int root, const char *path, bool follows_links, struct stat *status)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC | (follows_links ? 0 : O_NOFOLLOW),
				.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS };

	if (root < 0)
		return -1;
	return if_regular((int)syscall(SYS_openat2, root, path, &how, sizeof(how)), status);
}

int untrusted_find_mapped(uint32_t task, uint64_t start, uint64_t end, struct stat *status)
{
	char path[80];

	(void)snprintf(path, sizeof(path), "/proc/%" PRIu32 "/map_files/%" PRIx64 "-%" PRIx64, task,
		       start, end);
	return if_regular(open(path, O_PATH | O_CLOEXEC), status);
}

int untrusted_open(int handle)
{
	char path[32];
	int fd;

	if (handle < 0)
		return -1;
	(void)snprintf(path, sizeof(path), "/proc/self/fd/%d", handle);
	/* It must not wait for the owner to give up a lease. */
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	file_close(&handle);
	return fd;
}

bool untrusted_read(int fd, void *bytes, size_t size, uint64_t offset)
{
	return offset <= INT64_MAX && pread(fd, bytes, size, (off_t)offset) == (ssize_t)size;
}
