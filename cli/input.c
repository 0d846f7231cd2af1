#include "cli/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
	CHUNK_BYTES = 1 << 16,
	/* Far more than the parser takes; only so that an endless file ends. */
	MOST_BYTES = 64 << 20,
};

static bool is_standard_input(const char *path)
{
	return strcmp(path, "-") == 0;
}

const char *input_name(const char *path)
{
	return is_standard_input(path) ? "<stdin>" : path;
}

/* Returns 0 or an errno. */
static int read_all(int fd, struct buffer *sql)
{
	while (sql->length <= MOST_BYTES) {
		if (!buffer_reserve(sql, CHUNK_BYTES))
			return ENOMEM;

		ssize_t count = read(fd, sql->bytes + sql->length, CHUNK_BYTES);

		if (count == 0)
			return 0;
		if (count < 0)
			return errno;
		sql->length += (size_t)count;
	}
	return EFBIG;
}

enum outcome input_read(const char *path, struct buffer *sql)
{
	int fd = is_standard_input(path) ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	int error = fd < 0 ? errno : read_all(fd, sql);

	if (fd > STDIN_FILENO)
		close(fd);
	if (error)
		return say(error == EFBIG ? OUTCOME_WRONG : OUTCOME_FAILED,
			   "error: cannot read %s: %s", input_name(path), strerror(error));
	return OUTCOME_COMPLETE;
}
