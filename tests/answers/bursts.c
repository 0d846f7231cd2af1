/*
 * bursts N THREADS MORE: calls of lseek(777) with offsets from 0 on, for lanes.guest.sh. Their
 * whence is the CPU. The parent is stopped during the first N, so that it finds them all at once.
 * MORE come when it has so many threads, whose ids go to the file "readers".
 */
#include <dirent.h>
#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
	MARK = 777,
	PAUSE_US = 10000,
	MOST_PAUSES = 6000,
};

static void burst(long first, long count, int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	if (sched_setaffinity(0, sizeof(only), &only))
		err(1, "CPU %d", cpu);
	for (long offset = first; offset < first + count; offset++)
		syscall(SYS_lseek, (long)MARK, offset, (long)cpu);
}

/* The first ring gets the later events. */
static void burst_on_both(long first, long count)
{
	burst(first, count / 2, 1);
	burst(first + count / 2, count - count / 2, 0);
}

static bool parent_is_stopped(void)
{
	char text[256];
	FILE *file;

	(void)snprintf(text, sizeof(text), "/proc/%d/stat", getppid());
	file = fopen(text, "r");
	if (!file || !fgets(text, sizeof(text), file))
		err(1, "the parent's state");
	(void)fclose(file);
	return strstr(text, ") T ");
}

static long list_readers(void)
{
	FILE *list = fopen("readers", "w");
	char path[64];
	long count = 0;
	DIR *tasks;

	(void)snprintf(path, sizeof(path), "/proc/%d/task", getppid());
	tasks = opendir(path);
	if (!list || !tasks)
		err(1, "the parent's threads");
	for (const struct dirent *task; (task = readdir(tasks));)
		if (task->d_name[0] != '.')
			count += fprintf(list, "%s\n", task->d_name) > 0;
	(void)closedir(tasks);
	(void)fclose(list);
	return count;
}

int main(int argc, char **argv)
{
	long count;

	if (argc != 4)
		errx(2, "usage: bursts N THREADS MORE");
	count = strtol(argv[1], NULL, 10);
	kill(getppid(), SIGSTOP);
	while (!parent_is_stopped())
		usleep(PAUSE_US);
	burst_on_both(0, count);
	kill(getppid(), SIGCONT);
	for (int i = 0; list_readers() < strtol(argv[2], NULL, 10) && i < MOST_PAUSES; i++)
		usleep(PAUSE_US);
	burst_on_both(count, strtol(argv[3], NULL, 10));
	(void)list_readers();
	return 0;
}
