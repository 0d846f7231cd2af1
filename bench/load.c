/*
 * The benchmark's workloads, and its stopwatch.
 *
 *   load calls N       N calls of getppid(); prints the CPU nanoseconds of each
 *   load seeks N G     N calls of lseek() with G different offsets
 *   load pingpong N    N round trips between two processes; prints the nanoseconds of each
 *   load now           prints CLOCK_MONOTONIC
 *   load time FILE COMMAND...   writes its start, wall time, CPU time and peak KiB to FILE
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static int64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static long count_of(const char *text)
{
	long count = strtol(text, NULL, 10);

	if (count <= 0)
		errx(2, "not a count: %s", text);
	return count;
}

/* The counter goes along as an argument, which gives a recording something to group by. */
static void repeat_call(long number, long count, long offsets)
{
	int64_t began = read_clock(CLOCK_THREAD_CPUTIME_ID);

	if (number == SYS_getppid)
		for (long i = 0; i < count; i++)
			syscall(SYS_getppid, i);
	else
		for (long i = 0; i < count; i++)
			syscall(number, -1L, i % offsets, SEEK_SET);
	printf("cost %.1f\n",
	       (double)(read_clock(CLOCK_THREAD_CPUTIME_ID) - began) / (double)count);
}

static void pass_byte(int from, int to)
{
	char byte;

	if (read(from, &byte, 1) != 1 || write(to, &byte, 1) != 1)
		err(1, "passing a byte");
}

static void pingpong(long count)
{
	int there[2], back[2];
	int64_t began;
	pid_t child;

	if (pipe(there) || pipe(back) || write(back[1], "", 1) != 1)
		err(1, "pipe");
	child = fork();
	if (child < 0)
		err(1, "fork");
	began = read_clock(CLOCK_MONOTONIC);
	for (long i = 0; i < count; i++)
		pass_byte(child ? back[0] : there[0], child ? there[1] : back[1]);
	if (!child)
		_exit(0);
	printf("cost %.1f\npid %d\n", (double)(read_clock(CLOCK_MONOTONIC) - began) / (double)count,
	       (int)child);
	waitpid(child, NULL, 0);
}

static int64_t nanoseconds(struct timeval time)
{
	return (int64_t)time.tv_sec * 1000000000 + (int64_t)time.tv_usec * 1000;
}

static int time_command(const char *path, char **command)
{
	int64_t began = read_clock(CLOCK_MONOTONIC), ended;
	pid_t child = fork();
	struct rusage usage;
	int status, file;

	if (!child) {
		execvp(command[0], command);
		err(127, "%s", command[0]);
	}
	if (child < 0 || wait4(child, &status, 0, &usage) < 0)
		err(1, "%s", command[0]);
	ended = read_clock(CLOCK_MONOTONIC);
	file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644);
	if (dprintf(file, "began %" PRId64 "\nwall %" PRId64 "\ncpu %" PRId64 "\nkib %ld\n", began,
		    ended - began, nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime),
		    usage.ru_maxrss) < 0)
		err(1, "%s", path);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (!strcmp(mode, "calls") && argc == 3)
		repeat_call(SYS_getppid, count_of(argv[2]), 1);
	else if (!strcmp(mode, "seeks") && argc == 4)
		repeat_call(SYS_lseek, count_of(argv[2]), count_of(argv[3]));
	else if (!strcmp(mode, "pingpong") && argc == 3)
		pingpong(count_of(argv[2]));
	else if (!strcmp(mode, "now"))
		printf("now %" PRId64 "\n", read_clock(CLOCK_MONOTONIC));
	else if (!strcmp(mode, "time") && argc > 3)
		return time_command(argv[2], argv + 3);
	else
		errx(2, "usage: load calls|seeks|pingpong|now|time ...");
	return 0;
}
