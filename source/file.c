#include "source/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"

enum {
	READ_BYTES = 4096,
	LARGEST_FILE = 256 << 20,
};

static int read_all(int fd, struct buffer *out)
{
	struct stat status;

	if (fstat(fd, &status))
		return errno;
	if (!S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
	/* The kernel's files have no size until they are read. */
	while (out->length < LARGEST_FILE) {
		ssize_t got;

		if (!buffer_reserve(out, READ_BYTES))
			return ENOMEM;
		got = read(fd, out->bytes + out->length, out->capacity - out->length - 1);
		if (got < 0 && errno != EINTR)
			return errno;
		if (got > 0)
			out->length += (size_t)got;
		out->bytes[out->length] = '\0';
		if (!got)
			return 0;
	}
	return EFBIG;
}

int file_read(int directory, const char *path, struct buffer *out)
{
	int fd = openat(directory, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), error;

	out->length = 0;
	out->failed = false;
	if (fd < 0)
		return errno;
	error = read_all(fd, out);
	close(fd);
	return error;
}

static int make_parents(int directory, const char *path)
{
	char parent[PATH_MAX];

	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		(void)snprintf(parent, sizeof(parent), "%.*s", (int)(slash - path), path);
		if (mkdirat(directory, parent, ACCESSPERMS) && errno != EEXIST)
			return errno;
	}
	return 0;
}

int file_write(int directory, const char *path, const struct buffer *contents)
{
	int error = contents->failed ? ENOMEM : make_parents(directory, path), fd;

	if (error)
		return error;
	fd = openat(directory, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
	if (fd < 0)
		return errno;
	error = file_write_all(fd, contents->bytes, contents->length);
	return close(fd) && !error ? errno : error;
}

static bool is_directory(DIR *parent, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN && entry->d_type != DT_LNK)
		return entry->d_type == DT_DIR;
	return !fstatat(dirfd(parent), entry->d_name, &status, 0) && S_ISDIR(status.st_mode);
}

int file_list(int directory, const char *path, bool subdirectories, struct buffer *out)
{
	int fd = openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), error;
	DIR *listing = fd < 0 ? NULL : fdopendir(fd);

	out->length = 0;
	out->failed = false;
	if (!listing) {
		error = errno;
		if (fd >= 0)
			close(fd);
		return error;
	}
	for (;;) {
		const struct dirent *entry;

		errno = 0;
		entry = readdir(listing);
		if (!entry)
			break;
		if (entry->d_name[0] == '.' || strchr(entry->d_name, '\n') ||
		    is_directory(listing, entry) != subdirectories)
			continue;
		buffer_puts(out, entry->d_name);
		buffer_putc(out, '\n');
	}
	error = errno;
	closedir(listing);
	if (!buffer_reserve(out, 0))
		return ENOMEM;
	out->bytes[out->length] = '\0';
	return error;
}

bool file_exists(int directory, const char *path)
{
	return !faccessat(directory, path, F_OK, 0);
}
