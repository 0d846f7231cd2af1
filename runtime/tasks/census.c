#include "runtime/tasks/census.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#include "codegen/lower/kexpr.h"
#include "runtime/tasks/pids.h"

/* Keeps `number` if the file cannot be read. The number is the word after that of `label`. */
static int read_number(const char *path, const char *label, uint64_t *number)
{
	struct buffer file = { 0 };
	int error = file_read(AT_FDCWD, path, &file);
	struct text rest = buffer_contents(&file);
	uint64_t found;

	if (!error && text_skip_past(&rest, label) &&
	    text_number_after(rest, *label ? " " : "", &found))
		*number = found;
	buffer_free(&file);
	return error == ENOMEM ? error : 0;
}

static int add_threads(struct pids *all, pid_t process, struct pids *threads)
{
	char path[32];
	int error;

	(void)snprintf(path, sizeof(path), "/proc/%d/task", process);
	threads->count = 0;
	error = pids_add_listed(threads, path);
	for (size_t i = 0; i < threads->count; i++)
		if (!pids_add(all, threads->items[i]))
			return ENOMEM;
	return error == ENOMEM ? error : 0;
}

static int list_tasks(struct pids *all, struct census_request request)
{
	struct pids processes = { 0 }, threads = { 0 };
	int error = 0;

	if (request.only_target)
		error = add_threads(all, (pid_t)request.target, &threads);
	else if (pids_add_listed(&processes, "/proc") == ENOMEM)
		error = ENOMEM;
	for (size_t i = 0; i < processes.count && !error; i++)
		error = add_threads(all, processes.items[i], &threads);
	pids_free(&processes);
	pids_free(&threads);
	return error;
}

/* The list is on the heap, so the arena must not jump meanwhile. */
static bool keep_distinct(struct arena *arena, struct pids *all, struct task_census *census)
{
	jmp_buf *exhausted = arena->exhausted;
	uint32_t *ids;

	arena->exhausted = NULL;
	census->ids = ids = NEW_ARRAY(arena, uint32_t, all->count);
	arena->exhausted = exhausted;
	pids_sort(all);
	for (size_t i = 0; ids && i < all->count; i++)
		if (!i || all->items[i] != all->items[i - 1])
			ids[census->count++] = (uint32_t)all->items[i];
	return ids != NULL;
}

const struct task_census *census_take(struct arena *arena, struct census_request request,
				      struct diag *diag)
{
	struct task_census *census = NEW(arena, struct task_census);
	/* Where /proc does not tell, histql and its COMMAND are likely the youngest tasks. */
	uint64_t last = request.own_pid > request.target ? request.own_pid : request.target;
	uint64_t pid_max = HIGHEST_PID;
	struct pids all = { 0 };
	bool ok = true;

	/* The load averages end with "RUNNING/ALL LAST". */
	if (pids_are_global())
		ok = !list_tasks(&all, request) && !read_number("/proc/loadavg", "/", &last) &&
		     !read_number("/proc/sys/kernel/pid_max", "", &pid_max);
	ok = ok && pids_add(&all, 0) && pids_add(&all, (pid_t)request.own_pid) &&
	     pids_add(&all, (pid_t)request.target) && pids_add(&all, (pid_t)last) &&
	     keep_distinct(arena, &all, census);
	pids_free(&all);
	census->last_id = (uint32_t)last;
	census->pid_max = (uint32_t)pid_max;
	if (ok)
		return census;
	diag_no_memory(diag);
	return NULL;
}
