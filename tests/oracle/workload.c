/*
 * Performs the steps that workload.py makes, one at a time, in several processes.
 *
 *   workload         prints the offsets of the three functions to probe
 *   workload STEPS   prints the CLOCK_MONOTONIC times of its beginning and its end
 */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum action {
	FIRE,
	MOVE,
	RENAME,
	SYSCALL,
	SLEEP,
	FORK
};

enum {
	TASKS = 3,
	MOST_STEPS = 4096,
	FILE_DESCRIPTOR = 100
};

struct step {
	uint64_t action, task, event;
	uint64_t n, k, j, m, x, y, u, v, w, i, h, b;
	char s[320], t[16];
};

extern const char __executable_start[];

#define PROBED(name)                                                                               \
	__attribute__((noinline)) static void name(const struct step *step)                        \
	{                                                                                          \
		__asm__ volatile("nop # " #name : : "r"(step) : "memory");                         \
	}
PROBED(fire_alpha)
PROBED(fire_beta)
PROBED(fire_gamma)

static void (*volatile const fire[])(const struct step *) = { fire_alpha, fire_beta, fire_gamma };
static struct step steps[MOST_STEPS];
static int batons[TASKS][2];

static void perform(const struct step *step)
{
	cpu_set_t cpus;

	switch (step->action) {
	case FIRE:
		fire[step->event](step);
		break;
	case MOVE:
		CPU_ZERO(&cpus);
		CPU_SET(step->x, &cpus);
		if (sched_setaffinity(0, sizeof(cpus), &cpus))
			err(1, "sched_setaffinity");
		break;
	case RENAME:
		prctl(PR_SET_NAME, step->t);
		break;
	case SYSCALL:
		syscall((long)step->x, step->y, step->u, step->v);
		break;
	case SLEEP:
		usleep(step->x);
		break;
	case FORK:
		if (fork() == 0) {
			lseek(FILE_DESCRIPTOR, 1, SEEK_SET);
			prctl(PR_SET_NAME, step->t);
			lseek(FILE_DESCRIPTOR, 2, SEEK_SET);
			_exit(0);
		}
		wait(NULL);
		break;
	}
}

static void run_task(uint64_t task, size_t count)
{
	char baton = 0;

	for (size_t i = 0; i < count; i++) {
		if (steps[i].task != task)
			continue;
		if (i > 0 && steps[i - 1].task != task && read(batons[task][0], &baton, 1) != 1)
			err(1, "read");
		perform(&steps[i]);
		if (i + 1 < count && steps[i + 1].task != task &&
		    write(batons[steps[i + 1].task][1], &baton, 1) != 1)
			err(1, "write");
	}
}

static void print_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	printf("%jd%09ld\n", (intmax_t)now.tv_sec, now.tv_nsec);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		for (size_t i = 0; i < 3; i++)
			printf("%#" PRIxPTR "\n",
			       (uintptr_t)fire[i] - (uintptr_t)__executable_start);
		return 0;
	}

	FILE *file = fopen(argv[1], "rb");

	if (!file || dup2(memfd_create("seekable", 0), FILE_DESCRIPTOR) < 0)
		err(1, "%s", argv[1]);

	size_t count = fread(steps, sizeof(*steps), MOST_STEPS, file);
	int status, failed = 0;

	fclose(file);
	for (size_t task = 0; task < TASKS; task++)
		if (pipe(batons[task]))
			err(1, "pipe");
	print_time();
	/* The host answers for this folder, with an interrupt. */
	file = fopen("/run/job/script", "rb");
	if (!file || fclose(file))
		err(1, "/run/job/script");
	for (size_t task = 0; task < TASKS; task++) {
		if (fork() == 0) {
			run_task(task, count);
			_exit(0);
		}
	}
	while (wait(&status) > 0)
		failed |= status != 0;
	print_time();
	return failed;
}
