#include "base/descriptor.h"

#include <errno.h>
#include <unistd.h>

int file_read_rest(int fd, struct buffer *out)
{
	out->length = 0;
	out->failed = false;
	for (;;) {
		ssize_t got;

		if (!buffer_reserve(out, 4096))
			return ENOMEM;
		got = read(fd, out->bytes + out->length, out->capacity - out->length - 1);
		if (got > 0) {
			out->length += (size_t)got;
		} else if (!got || errno != EINTR) {
			out->bytes[out->length] = '\0';
			return got ? errno : 0;
		}
	}
}

int file_write_all(int fd, const char *bytes, size_t length)
{
	while (length) {
		ssize_t done = write(fd, bytes, length);

		if (done < 0 && errno == EINTR)
			continue;
		if (done <= 0)
			return done ? errno : EIO;
		bytes += done;
		length -= (size_t)done;
	}
	return 0;
}

void file_close(int *fd)
{
	if (*fd >= 0)
		(void)close(*fd);
	*fd = -1;
}
