#include "runtime/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "source/file.h"

#define INITIAL_TIME_NAMESPACE 0xeffffffa /* its inode, which is the same on every kernel */

bool trace_clock_find(struct trace_clock *clock, struct diag *diag)
{
	struct buffer offsets = { 0 };
	struct stat own, next;
	char *rest;
	int error;

	*clock = (struct trace_clock){ 0 };
	if (stat("/proc/self/ns/time", &own) < 0 || own.st_ino == INITIAL_TIME_NAMESPACE)
		return true;
	/* The offsets that a process can read are those of its children. */
	if (stat("/proc/self/ns/time_for_children", &next) < 0 || next.st_ino != own.st_ino)
		return diag_system(diag, "cannot tell how far this time namespace is from the "
					 "kernel's clock");
	error = file_read(AT_FDCWD, "/proc/self/timens_offsets", &offsets);
	rest = error ? NULL : strstr(offsets.bytes, "monotonic");
	if (rest) {
		clock->offset = (uint64_t)strtoll(rest + strlen("monotonic"), &rest, 10) * SECOND;
		clock->offset += strtoull(rest, NULL, 10);
	}
	buffer_free(&offsets);
	return rest || diag_system(diag, "cannot read /proc/self/timens_offsets: %s",
				   strerror(error ? error : EBADMSG));
}

/* The process can be stopped between two readings, so the closest of a few tries counts. */
bool trace_clock_wall_offset(uint64_t *offset, struct diag *diag)
{
	uint64_t least = UINT64_MAX;
	struct trace_clock clock;

	if (!trace_clock_find(&clock, diag))
		return false;
	for (int tries = 0; tries < 3; tries++) {
		uint64_t before = trace_clock_now(clock), gap;
		struct timespec wall;

		(void)clock_gettime(CLOCK_REALTIME, &wall);
		gap = trace_clock_now(clock) - before;
		if (gap < least) {
			least = gap;
			*offset = nanoseconds_of(wall) - before - gap / 2;
		}
	}
	return true;
}
