#include "cli/run/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "cli/run/signals.h"

static const char temporary_suffix[] = ".XXXXXX";

enum outcome destination_failed(struct destination *destination, int error)
{
	bool is_news = !destination->has_failed;

	destination->has_failed = true;
	/* `histql ... | head` is no cause for a message. */
	if (is_news && error != EPIPE)
		say(OUTCOME_FAILED, "error: cannot write to %s: %s",
		    destination->path ? destination->path : "standard output", strerror(error));
	return OUTCOME_FAILED;
}

/* A rename must never replace a device, a pipe, or the link /dev/stdout. */
static bool can_replace(const char *path)
{
	struct stat file, output;

	if (stat(path, &file) < 0)
		return errno == ENOENT;
	return S_ISREG(file.st_mode) &&
	       (fstat(STDOUT_FILENO, &output) < 0 || file.st_dev != output.st_dev ||
		file.st_ino != output.st_ino);
}

static int create_temporary(struct destination *destination)
{
	size_t size = strlen(destination->final_path) + sizeof(temporary_suffix);

	(void)snprintf(destination->temporary_path, size, "%s%s", destination->final_path,
		       temporary_suffix);
	return mkostemp(destination->temporary_path, O_CLOEXEC);
}

static FILE *open_replacement(struct destination *destination)
{
	char *resolved = realpath(destination->path, NULL);

	if (!resolved && errno != ENOENT)
		return NULL;
	destination->final_path = resolved ? resolved : strdup(destination->path);
	if (!destination->final_path)
		return NULL;
	destination->temporary_path =
		malloc(strlen(destination->final_path) + sizeof(temporary_suffix));
	if (!destination->temporary_path)
		return NULL;

	/* Fail now, and not at the end of a long run. */
	int trial = create_temporary(destination);

	if (trial < 0)
		return NULL;
	close(trial);
	unlink(destination->temporary_path);
	return open_memstream(&destination->pending, &destination->pending_size);
}

/* Opening a named pipe waits for its reader. */
static FILE *open_in_place(const char *path)
{
	signals_break_reads(true);

	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, DEFFILEMODE);
	FILE *stream = fd < 0 ? NULL : fdopen(fd, "w");
	int error = errno;

	signals_break_reads(false);
	if (!stream && fd >= 0)
		close(fd);
	errno = error;
	return stream;
}

enum outcome destination_reserve(struct destination *destination)
{
	struct stat status;

	if (destination->has_failed)
		return OUTCOME_FAILED;
	if (destination->stream)
		return OUTCOME_COMPLETE;
	if (!destination->path)
		destination->stream = stdout;
	else if (destination->replaces && can_replace(destination->path))
		destination->stream = open_replacement(destination);
	else
		destination->stream = open_in_place(destination->path);
	if (!destination->stream)
		return destination_failed(destination, errno);
	destination->is_regular =
		destination->final_path ||
		(fstat(fileno(destination->stream), &status) == 0 && S_ISREG(status.st_mode));
	if (!destination->is_regular)
		signals_watch_output(fileno(destination->stream));
	return OUTCOME_COMPLETE;
}

enum outcome destination_open(struct destination *destination)
{
	enum outcome outcome = destination_reserve(destination);
	bool holds_old = destination->path && destination->is_regular && !destination->final_path &&
			 !destination->is_open;

	if (outcome)
		return outcome;
	destination->is_open = true;
	if (holds_old && ftruncate(fileno(destination->stream), 0) < 0)
		return destination_failed(destination, errno);
	return OUTCOME_COMPLETE;
}

static mode_t mode_for(const char *path)
{
	struct stat old;
	mode_t mask = umask(0);

	umask(mask);
	return stat(path, &old) == 0 ? old.st_mode & DEFFILEMODE : DEFFILEMODE & ~mask;
}

/* Returns 0 or an errno. */
static int replace(struct destination *destination)
{
	int fd = create_temporary(destination);
	int error;

	if (fd < 0)
		return errno;
	if (fchmod(fd, mode_for(destination->final_path)) < 0)
		error = errno;
	else
		error = file_write_all(fd, destination->pending, destination->pending_size);
	if (close(fd) < 0 && !error)
		error = errno;
	if (!error && rename(destination->temporary_path, destination->final_path) < 0)
		error = errno;
	if (error)
		unlink(destination->temporary_path);
	return error;
}

enum outcome destination_publish(struct destination *destination)
{
	int error = 0;

	if (fflush(destination->stream) != 0 || ferror(destination->stream))
		error = errno ? errno : EIO;
	if (!error && destination->final_path) {
		error = replace(destination);
		if (!error && fseek(destination->stream, 0, SEEK_SET) < 0)
			error = errno;
	}
	return error ? destination_failed(destination, error) : OUTCOME_COMPLETE;
}

bool destination_is_abandoned(const struct destination *destination)
{
	if (!destination->stream || destination->is_regular)
		return false;

	struct pollfd reader = { .fd = fileno(destination->stream) };

	return poll(&reader, 1, 0) > 0 && (reader.revents & POLLERR);
}

enum outcome destination_close(struct destination *destination)
{
	signals_watch_output(-1);
	if (destination->stream && fclose(destination->stream) != 0)
		destination_failed(destination, errno);
	free(destination->pending);
	free(destination->final_path);
	free(destination->temporary_path);
	return destination->has_failed ? OUTCOME_FAILED : OUTCOME_COMPLETE;
}
