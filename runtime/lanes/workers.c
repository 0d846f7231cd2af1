#include "runtime/lanes/workers.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

struct workers {
	pthread_mutex_t lock;
	pthread_cond_t has_tasks, has_news; /* for the threads, and for the caller */
	struct job *job;
	size_t next, end, running; /* tasks */
	size_t count;		   /* of threads that have started */
	pid_t newest;
	bool is_closing;
	pthread_t threads[MOST_WORKERS - 1];
};

size_t workers_possible(size_t most)
{
	cpu_set_t allowed;
	size_t cpus =
		sched_getaffinity(0, sizeof(allowed), &allowed) ? 1 : (size_t)CPU_COUNT(&allowed);

	most = most < MOST_WORKERS ? most : MOST_WORKERS;
	return most < cpus ? most : cpus;
}

struct workers *workers_new(void)
{
	struct workers *workers = malloc(sizeof(*workers));

	if (workers)
		*workers = (struct workers){ .lock = PTHREAD_MUTEX_INITIALIZER,
					     .has_tasks = PTHREAD_COND_INITIALIZER,
					     .has_news = PTHREAD_COND_INITIALIZER };
	return workers;
}

void workers_free(struct workers *workers)
{
	if (!workers)
		return;
	pthread_mutex_lock(&workers->lock);
	workers->is_closing = true;
	pthread_cond_broadcast(&workers->has_tasks);
	pthread_mutex_unlock(&workers->lock);
	for (size_t i = 0; i < workers->count; i++)
		pthread_join(workers->threads[i], NULL);
	free(workers);
}

/* With the lock held. */
static void take_tasks(struct workers *workers, size_t worker)
{
	while (workers->next < workers->end) {
		struct job *job = workers->job;
		size_t task = workers->next++;

		workers->running++;
		pthread_mutex_unlock(&workers->lock);
		job->run(job, worker, task);
		pthread_mutex_lock(&workers->lock);
		workers->running--;
	}
}

static void *work(void *argument)
{
	struct workers *workers = argument;
	size_t worker;

	pthread_mutex_lock(&workers->lock);
	worker = ++workers->count;
	workers->newest = gettid();
	while (!workers->is_closing) {
		take_tasks(workers, worker);
		if (!workers->running)
			pthread_cond_signal(&workers->has_news);
		pthread_cond_wait(&workers->has_tasks, &workers->lock);
	}
	pthread_mutex_unlock(&workers->lock);
	return NULL;
}

pid_t workers_add(struct workers *workers)
{
	sigset_t all, before;
	bool exists;

	(void)sigfillset(&all);
	pthread_mutex_lock(&workers->lock);
	workers->newest = 0;
	pthread_sigmask(SIG_SETMASK, &all, &before);
	exists = workers->count < MOST_WORKERS - 1 &&
		 !pthread_create(&workers->threads[workers->count], NULL, work, workers);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	while (exists && !workers->newest)
		pthread_cond_wait(&workers->has_news, &workers->lock);
	pthread_mutex_unlock(&workers->lock);
	return workers->newest;
}

/* It waits for the tasks and not for the threads, so one that wakes late delays nothing. */
void workers_run(struct workers *workers, struct job *job, size_t first, size_t end, size_t helpers)
{
	pthread_mutex_lock(&workers->lock);
	workers->job = job;
	workers->next = first;
	workers->end = end;
	while (helpers--)
		pthread_cond_signal(&workers->has_tasks);
	take_tasks(workers, 0);
	while (workers->running)
		pthread_cond_wait(&workers->has_news, &workers->lock);
	pthread_mutex_unlock(&workers->lock);
}
