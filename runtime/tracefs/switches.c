#include "runtime/tracefs/switches.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "runtime/clock.h"

enum truth switch_is_on(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char state[4];
	bool is_known = fd >= 0 && read(fd, state, sizeof(state)) > 0;

	file_close(&fd);
	return is_known ? truth_of(state[0] != '0') : TRUTH_UNKNOWN;
}

/*
 * A shell and sysctl truncate the file, which sets its mtime. Nothing sets its atime, so the two
 * are equal in a file that the kernel has only just made for somebody who looked.
 */
uint64_t switch_set_at(const char *path)
{
	struct stat status;

	if (stat(path, &status) || nanoseconds_of(status.st_mtim) == nanoseconds_of(status.st_atim))
		return 0;
	return nanoseconds_of(status.st_mtim);
}
