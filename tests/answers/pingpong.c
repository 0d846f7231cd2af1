/*
 * Two processes on two CPUs pass a byte back and forth, so that some wake-ups come while their
 * task is still leaving its CPU. One is named "sleeper" meanwhile, and writes to the file `slept`
 * how often it slept, and how often it left its CPU for any reason.
 */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	TRIPS = 2000
};

static void pass_bytes(int from, int to)
{
	char byte;

	for (int i = 0; i < TRIPS; i++)
		if (read(from, &byte, 1) != 1 || write(to, &byte, 1) != 1)
			err(1, "passing a byte");
}

static void move_to(long cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu % sysconf(_SC_NPROCESSORS_ONLN), &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "sched_setaffinity");
}

int main(void)
{
	struct rusage before, named, passed, after;
	int there[2], back[2];
	FILE *file;
	pid_t child;

	if (pipe(there) || pipe(back) || write(back[1], "", 1) != 1)
		err(1, "pipe");
	child = fork();
	if (child < 0)
		err(1, "fork");
	move_to(!child);
	if (!child) {
		pass_bytes(there[0], back[1]);
		return 0;
	}
	getrusage(RUSAGE_SELF, &before);
	prctl(PR_SET_NAME, "sleeper");
	getrusage(RUSAGE_SELF, &named);
	pass_bytes(back[0], there[1]);
	getrusage(RUSAGE_SELF, &passed);
	prctl(PR_SET_NAME, "pingpong");
	getrusage(RUSAGE_SELF, &after);
	file = fopen("slept", "w");
	return !file ||
	       fprintf(file, "%ld %ld\n", passed.ru_nvcsw - named.ru_nvcsw,
		       after.ru_nvcsw + after.ru_nivcsw - before.ru_nvcsw - before.ru_nivcsw) < 0 ||
	       fclose(file) || wait(NULL) != child;
}
