/* Serves requests and reads files in known amounts, for spans.guest.sh. */
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	PAUSE_US = 200000,
	FILE_BYTES = 4000
};

void handle(int calls, useconds_t pause);

static char block[FILE_BYTES];

static void ask_for_parent(int calls)
{
	for (int i = 0; i < calls; i++)
		(void)syscall(SYS_getppid);
}

__attribute__((noinline)) void handle(int calls, useconds_t pause)
{
	ask_for_parent(calls);
	if (pause)
		usleep(pause);
}

static int filled(const char *name)
{
	int fd = open(name, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	return pwrite(fd, block, FILE_BYTES, 0) == FILE_BYTES ? fd : -1;
}

/* One descriptor is "first", then a pipe, and then "second". */
static int read_files(void)
{
	char first[] = "first", second[] = "second"; /* a probe reads only pages that are in use */
	int fd = filled(first), ends[2];

	if (read(fd, block, 1000) != 1000 || pread(fd, block, 500, 0) != 500 ||
	    read(fd, block, FILE_BYTES) != 3000 || close(fd))
		return 1;
	if (pipe(ends) || ends[0] != fd || write(ends[1], block, 77) != 77 ||
	    read(fd, block, 77) != 77 || close(fd))
		return 1;
	return filled(second) != fd || read(fd, block, 11) != 11;
}

int main(void)
{
	void (*volatile serve)(int, useconds_t) = handle; /* so that the compiler makes no copy */

	ask_for_parent(5);
	serve(3, PAUSE_US);
	ask_for_parent(6);
	serve(7, 2 * PAUSE_US);
	ask_for_parent(8);
	_exit(read_files()); /* a leak checker would add calls of its own */
}
