/*
 * churn THREADS: runs that many short threads, one after another.
 *
 * Thread number N, from 1, is called "churned" while it calls lseek(777, N) and is woken once.
 * It leaves a signal handler too, by a call that never returns as itself.
 */
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static sem_t turn;
static long number;

static void ignore(int signal)
{
	(void)signal;
}

static void *live(void *unused)
{
	(void)raise(SIGUSR1);
	prctl(PR_SET_NAME, "churned");
	syscall(SYS_lseek, 777, number, 0);
	sem_wait(&turn);
	prctl(PR_SET_NAME, "done");
	return unused;
}

/* On one CPU, a thread of higher priority is asleep whenever the main one runs. */
static void take_turns(pthread_attr_t *attributes)
{
	struct sched_param low = { 1 }, high = { 2 };
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(0, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus) || sched_setscheduler(0, SCHED_FIFO, &low))
		err(1, "scheduling");
	pthread_attr_init(attributes);
	pthread_attr_setinheritsched(attributes, PTHREAD_EXPLICIT_SCHED);
	pthread_attr_setschedpolicy(attributes, SCHED_FIFO);
	pthread_attr_setschedparam(attributes, &high);
}

int main(int argc, char **argv)
{
	long threads = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	pthread_attr_t attributes;
	pthread_t thread;

	take_turns(&attributes);
	sem_init(&turn, 0, 0);
	(void)signal(SIGUSR1, ignore);
	for (number = 1; number <= threads; number++) {
		errno = pthread_create(&thread, &attributes, live, NULL);
		if (errno)
			err(1, "thread %ld", number);
		sem_post(&turn);
		pthread_join(thread, NULL);
		/* With one CPU, histql gets to read only while this sleeps. */
		if (number % 500 == 0)
			usleep(20000);
	}
	return 0;
}
