/*
 * Workloads whose answers are known. Each makes calls of lseek(777, OFFSET, WHENCE).
 *
 *   work seek N        offsets 1 to N
 *   work steady        for ever, some thousands a second, with a new process now and then
 *   work race N        two CPUs at once, for each whence below N: offsets 2 * whence + CPU
 *   work names NAME... one under each task name; the offset counts from 1
 *   work open PATH...  no seeks: opens each path in the directory 777
 *   work family        offset 1 here, 2 in a thread, 3 in a child, 4 in a thread that has execed
 *   work wait FILE     offset 1 in a thread, and 2 in its child, once FILE exists
 *   work block N       no seeks: N threads are all in readv() at once, and then all return
 *   work recurse N     no seeks: fibonacci(N), which makes 177 calls for 10
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	MARK = 777,
	SPINS = 2000,
	STACK_BYTES = 8192,
};

static char **arguments;
static atomic_long arrivals;

static long number_at(int index)
{
	return strtol(arguments[index], NULL, 10);
}

static void seek(long offset, long whence)
{
	syscall(SYS_lseek, MARK, offset, whence);
}

static void seek_as(const char *name, long offset)
{
	prctl(PR_SET_NAME, name);
	seek(offset, 0);
}

static void seek_in_child(long offset)
{
	if (!fork()) {
		seek(offset, 0);
		_exit(0);
	}
	wait(NULL);
}

static pthread_t start_thread(void *(*body)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, body, argument))
		errx(1, "cannot start a thread");
	return thread;
}

static void pin(long cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %ld", cpu);
}

static void *race(void *is_second)
{
	long cpu = is_second != NULL, keys = number_at(2);

	pin(cpu);
	for (long key = 0; key < keys; key++) {
		/* Where the CPUs only take turns, waiting for the other would take a whole turn. */
		arrivals++;
		for (int i = 0; i < SPINS && arrivals < 2 * (key + 1); i++)
			;
		seek(2 * key + cpu, key);
	}
	return NULL;
}

static void *second_of_family(void *unused)
{
	seek_as("thread", 2);
	return unused;
}

static void *last_of_family(void *unused)
{
	prctl(PR_SET_NAME, "doomed");
	execl(arguments[0], arguments[0], "execed", NULL);
	return unused;
}

static void *waiter(void *unused)
{
	while (access(arguments[2], F_OK))
		usleep(10000);
	seek(1, 0);
	seek_in_child(2);
	return unused;
}

static int blocked(void *ends)
{
	char byte;
	struct iovec place = { &byte, 1 };

	arrivals++;
	return (int)syscall(SYS_readv, *(int *)ends, &place, 1);
}

/* Bare threads are much quicker to start, in an emulator, than the C library's. */
static void block(long count)
{
	char *stacks = malloc((size_t)count * STACK_BYTES);
	atomic_int *living = calloc((size_t)count, sizeof(*living));
	int ends[2];

	/* Threads of this class run until they block, and only then does this one go on. */
	struct sched_param priority = { .sched_priority = 1 };

	pin(0);
	if (!stacks || !living || pipe(ends) || sched_setscheduler(0, SCHED_FIFO, &priority))
		err(1, "block");
	for (long i = 0; i < count; i++) {
		living[i] = 1;
		if (clone(blocked, stacks + (i + 1) * STACK_BYTES,
			  CLONE_VM | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
				  CLONE_CHILD_CLEARTID,
			  ends, NULL, NULL, &living[i]) < 0)
			err(1, "thread %ld", i);
		sched_yield();
	}
	while (arrivals < count)
		sched_yield();
	close(ends[1]);
	for (long i = 0; i < count; i++)
		while (living[i])
			sched_yield();
	free(stacks);
	free(living);
}

static void steady(void)
{
	for (long offset = 0;; offset++) {
		seek(offset, 0);
		if (offset % 100 == 0) {
			seek_in_child(offset);
			usleep(20000);
		}
	}
}

static void family(void)
{
	seek_as("leader", 1);
	pthread_join(start_thread(second_of_family, NULL), NULL);
	seek_in_child(3);
	pthread_join(start_thread(last_of_family, NULL), NULL);
}

static long fibonacci(long n);

/* Keeps the compiler from inlining a call, or making a loop of it. */
static long (*volatile call_fibonacci)(long n) = fibonacci;

static long fibonacci(long n)
{
	return n < 2 ? n : call_fibonacci(n - 1) + call_fibonacci(n - 2);
}

int main(int count, char **given)
{
	const char *mode = count > 1 ? given[1] : "";

	arguments = given;
	if (!strcmp(mode, "seek") && count == 3) {
		for (long offset = 1, last = number_at(2); offset <= last; offset++)
			seek(offset, 0);
	} else if (!strcmp(mode, "race") && count == 3) {
		pthread_t other = start_thread(race, given);

		race(NULL);
		pthread_join(other, NULL);
	} else if (!strcmp(mode, "names")) {
		for (int i = 2; i < count; i++)
			seek_as(given[i], i - 1);
	} else if (!strcmp(mode, "open")) {
		for (int i = 2; i < count; i++)
			syscall(SYS_openat, MARK, given[i], O_RDONLY);
	} else if (!strcmp(mode, "wait") && count == 3) {
		pthread_join(start_thread(waiter, NULL), NULL);
	} else if (!strcmp(mode, "block") && count == 3) {
		block(number_at(2));
	} else if (!strcmp(mode, "recurse") && count == 3) {
		call_fibonacci(number_at(2));
	} else if (!strcmp(mode, "execed")) {
		seek(4, 0);
	} else if (!strcmp(mode, "family")) {
		family();
	} else if (!strcmp(mode, "steady")) {
		steady();
	} else {
		errx(2, "see the head of tests/runtime/work.c");
	}
	return 0;
}
