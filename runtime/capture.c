#include "runtime/capture.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool cannot_write(const char *path, int error, struct diag *diag)
{
	diag_system(diag, "cannot write the capture to %s: %s", path, strerror(error));
	return diag_hint(diag, "Name another file with --capture.");
}

bool capture_check_path(const char *path, struct diag *diag)
{
	const char *slash = strrchr(path, '/');
	char directory[4096] = ".";

	if (!access(path, W_OK))
		return true;
	if (errno != ENOENT)
		return cannot_write(path, errno, diag);
	if (slash)
		(void)snprintf(directory, sizeof(directory), "%.*s", (int)(slash - path + 1), path);
	return !access(directory, W_OK) || cannot_write(path, errno, diag);
}

static bool has_events(struct text trace)
{
	struct text line;

	while (text_next_line(&trace, &line))
		if (line.length && line.bytes[0] != '#')
			return true;
	return false;
}

/* Adds to `text`. Returns the bytes read, or -1 and errno. */
static ssize_t read_more(int fd, struct buffer *text)
{
	ssize_t got;

	if (!buffer_reserve(text, 1 << 16)) {
		errno = ENOMEM;
		return -1;
	}
	do
		got = read(fd, text->bytes + text->length, 1 << 16);
	while (got < 0 && errno == EINTR);
	if (got > 0)
		text->length += (size_t)got;
	return got;
}

bool capture_save(const struct control *control, const char *instance, const char *path,
		  struct diag *diag)
{
	struct path snapshot = path_in(instance, "snapshot");
	int from = control_open_file(control, &snapshot, O_RDONLY), to = -1, error = 0;
	struct buffer text = { 0 };
	ssize_t got = -1;

	while (from >= 0 && !error && (got = read_more(from, &text)) > 0) {
		if (to < 0 && !has_events(buffer_contents(&text)))
			continue;
		/* It holds kernel addresses, and other users' doings. */
		if (to < 0)
			to = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
		error = to < 0 ? errno : file_write_all(to, text.bytes, text.length);
		text.length = 0;
	}
	if (got < 0)
		control_failed(control, "read", &snapshot, errno, diag);
	if (to >= 0 && close(to) && !error)
		error = errno;
	file_close(&from);
	buffer_free(&text);
	if (error || got < 0)
		return cannot_write(path, error, diag);
	if (to < 0)
		diag_note(diag, "nothing froze the capture, so %s was not written", path);
	else
		diag_note(diag, "the captured trace is in %s", path);
	return true;
}
