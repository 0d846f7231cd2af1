/*
 * Known calls, for the tests of call graphs. It is static, so it makes no others.
 *
 *   work STEP...
 *     reads=N   reads 777 bytes of /dev/zero N times, as descriptor 77
 *     fills     writes once to /dev/full, which fails with ENOSPC
 *     syncs=F   writes a block to the file F, and syncs it
 *     wanders   sleeps twice, changes its CPU within one call, and is interrupted within another
 *     yields    reads /dev/zero at length, until a task that timers wake has come between 20 times
 */
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
	READ_FD = 77,
	READ_BYTES = 777,
	BLOCK_BYTES = 4096,
};

static char buffer[BLOCK_BYTES];

static int reads(long count)
{
	if (dup2(open("/dev/zero", O_RDONLY), READ_FD) != READ_FD)
		return 1;
	while (count--)
		if (read(READ_FD, buffer, READ_BYTES) != READ_BYTES)
			return 1;
	return 0;
}

static int syncs(const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT, 0600);

	return write(fd, buffer, sizeof(buffer)) != sizeof(buffer) || fsync(fd);
}

/* A timer that is set for 1 ns from now mostly interrupts the call that sets it. */
static int wanders(void)
{
	const struct timespec nap = { .tv_nsec = 2000000 };
	const struct itimerspec soon = { .it_value.tv_nsec = 1 };
	struct sigevent quietly = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGURG };
	timer_t timer;

	for (int cpu = 0; cpu < 2; cpu++) {
		cpu_set_t one;

		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (sched_setaffinity(0, sizeof(one), &one) || nanosleep(&nap, NULL))
			return 1;
	}
	if (timer_create(CLOCK_MONOTONIC, &quietly, &timer))
		return 1;
	for (int i = 0; i < 100; i++)
		if (timer_settime(timer, 0, &soon, NULL))
			return 1;
	return 0;
}

static long preemptions(void)
{
	struct rusage usage;

	return getrusage(RUSAGE_SELF, &usage) ? -1 : usage.ru_nivcsw;
}

static int yields(void)
{
	const struct timespec nap = { .tv_nsec = 2000000 };
	const struct sched_param urgent = { .sched_priority = 1 };
	static char large[1 << 20];
	int fd = open("/dev/zero", O_RDONLY), failed;
	cpu_set_t one;
	pid_t waker;

	CPU_ZERO(&one);
	CPU_SET(0, &one);
	waker = sched_setaffinity(0, sizeof(one), &one) ? -1 : fork();
	if (!waker)
		for (;;)
			nanosleep(&nap, NULL);
	if (waker < 0)
		return 1;
	/* No read may fault, which would be calls of its own. */
	memset(large, 1, sizeof(large));
	failed = sched_setscheduler(waker, SCHED_FIFO, &urgent);
	for (long enough = preemptions() + 20; !failed && preemptions() < enough;)
		failed = read(fd, large, sizeof(large)) != sizeof(large);
	return kill(waker, SIGKILL) || failed;
}

static int take(const char *step)
{
	const char *value = strchr(step, '=');

	if (value && !strncmp(step, "reads=", strlen("reads=")))
		return reads(strtol(value + 1, NULL, 10));
	if (value && !strncmp(step, "syncs=", strlen("syncs=")))
		return syncs(value + 1);
	if (!strcmp(step, "fills"))
		return write(open("/dev/full", O_WRONLY), buffer, 1) != -1;
	if (!strcmp(step, "yields"))
		return yields();
	return strcmp(step, "wanders") != 0 || wanders();
}

int main(int count, char **steps)
{
	for (int i = 1; i < count; i++) {
		if (take(steps[i])) {
			perror(steps[i]);
			return 1;
		}
	}
	return 0;
}
