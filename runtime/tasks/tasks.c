#include "runtime/tasks/tasks.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/tasks/pids.h"

enum {
	PID_LIMIT = 1 << 22,
	BLOCK_TASKS = 256,
	LISTING_ROUNDS = 4,
	FIELDS_BEFORE_FLAGS = 6, /* in /proc/PID/stat, after the name */
	FLAG_WORKER = 0x20,
	FLAG_KERNEL_THREAD = 0x200000,
};

struct task {
	char name[TASK_NAME_BYTES];
	uint8_t name_length;
	bool has_name, in_scope;
	/* An id can be used again before its last task is freed. */
	uint8_t references;
};

/* Neighbouring ids share a block, which is freed with the last of them. */
struct task_block {
	size_t used;
	struct task tasks[BLOCK_TASKS];
};

struct scope {
	struct task_block *blocks[PID_LIMIT / BLOCK_TASKS];
	char idle_name[TASK_NAME_BYTES + 8];
	unsigned idle_cpu, idle_length;
	struct task dummy; /* stands in for an id beyond PID_LIMIT */
};

struct scope *tasks_new(void)
{
	return calloc(1, sizeof(struct scope));
}

void tasks_free(struct scope *tasks)
{
	if (!tasks)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(tasks->blocks); i++)
		free(tasks->blocks[i]);
	free(tasks);
}

static struct task *find(const struct scope *tasks, uint64_t pid)
{
	struct task_block *block = pid < PID_LIMIT ? tasks->blocks[pid / BLOCK_TASKS] : NULL;

	return block && block->tasks[pid % BLOCK_TASKS].references
		       ? &block->tasks[pid % BLOCK_TASKS]
		       : NULL;
}

static struct task *find_or_add(struct scope *tasks, uint64_t pid)
{
	struct task *task = find(tasks, pid);
	struct task_block **block;

	if (task || pid >= PID_LIMIT)
		return task ? task : &tasks->dummy;
	block = &tasks->blocks[pid / BLOCK_TASKS];
	if (!*block)
		*block = calloc(1, sizeof(**block));
	if (!*block)
		return NULL;
	(*block)->used++;
	task = &(*block)->tasks[pid % BLOCK_TASKS];
	*task = (struct task){ .references = 1 };
	return task;
}

bool tasks_renamed(struct scope *tasks, uint64_t pid, struct text name)
{
	struct task *task = find_or_add(tasks, pid);

	if (!task)
		return false;
	task->name_length = name.length < TASK_NAME_BYTES ? name.length : TASK_NAME_BYTES - 1;
	memcpy(task->name, name.bytes, task->name_length);
	task->has_name = true;
	return true;
}

bool tasks_born(struct scope *tasks, uint64_t pid, uint64_t parent, struct text name)
{
	struct task *task = find(tasks, pid);

	if (task && task->references < UINT8_MAX)
		task->references++;
	task = find_or_add(tasks, pid);
	if (!task)
		return false;
	task->in_scope = tasks_in_scope(tasks, parent);
	return tasks_renamed(tasks, pid, name);
}

void tasks_freed(struct scope *tasks, uint64_t pid)
{
	struct task *task = find(tasks, pid);

	if (!task || --task->references || --tasks->blocks[pid / BLOCK_TASKS]->used)
		return;
	free(tasks->blocks[pid / BLOCK_TASKS]);
	tasks->blocks[pid / BLOCK_TASKS] = NULL;
}

struct value tasks_name(struct scope *tasks, uint64_t pid, unsigned cpu)
{
	const struct task *task = find(tasks, pid);

	if (pid)
		return task && task->has_name ? value_text(task->name, task->name_length)
					      : VALUE_NULL;
	if (!tasks->idle_length || tasks->idle_cpu != cpu)
		tasks->idle_length = (unsigned)snprintf(tasks->idle_name, sizeof(tasks->idle_name),
							"swapper/%u", cpu);
	tasks->idle_cpu = cpu;
	return value_text(tasks->idle_name, tasks->idle_length);
}

bool tasks_in_scope(const struct scope *tasks, uint64_t pid)
{
	const struct task *task = find(tasks, pid);

	return task && task->in_scope;
}

/* "PID (NAME) STATE ...", where the name may hold anything. */
static bool parse_stat(struct text stat, struct text *name, uint64_t *flags)
{
	const char *end = memrchr(stat.bytes, ')', stat.length);

	if (!end || !text_skip_past(&stat, "(") || end < stat.bytes)
		return false;
	*name = (struct text){ stat.bytes, (size_t)(end - stat.bytes) };
	stat = (struct text){ end, stat.length - name->length };
	for (int i = 0; i <= FIELDS_BEFORE_FLAGS; i++)
		if (!text_skip_past(&stat, " "))
			return false;
	return text_take_number(&stat, flags);
}

/* /proc adds to a worker's name what it is working for: kworker/0:1-events. */
static struct text without_workqueue(struct text name)
{
	struct text rest = name;

	if (!text_skip(&rest, "kworker/") || text_skip(&rest, "R-"))
		return name;
	for (size_t i = 0; i < name.length; i++)
		if (name.bytes[i] == '-' || name.bytes[i] == '+')
			name.length = i;
	return name;
}

static int seed_name(struct scope *tasks, pid_t process, pid_t thread, struct buffer *file)
{
	char path[64];
	struct text name, rest;
	uint64_t flags;
	int error;

	(void)snprintf(path, sizeof(path), "/proc/%d/task/%d/stat", process, thread);
	error = file_read(AT_FDCWD, path, file);
	if (error || !parse_stat(buffer_contents(file), &name, &flags))
		return error == ENOENT || error == ESRCH ? 0 : error;
	if (!tasks_renamed(tasks, (uint64_t)thread,
			   flags & FLAG_WORKER ? without_workqueue(name) : name))
		return ENOMEM;
	if (!(flags & FLAG_WORKER) || !(flags & FLAG_KERNEL_THREAD))
		return 0;
	/* Where the kernel has this file, it starts with the plain name, even of a rescuer. */
	(void)snprintf(path, sizeof(path), "/proc/%d/sched", thread);
	error = file_read(AT_FDCWD, path, file);
	name = rest = buffer_contents(file);
	if (error || !text_skip_past(&rest, " ("))
		return error == ENOMEM ? error : 0;
	name.length -= rest.length + 2;
	return tasks_renamed(tasks, (uint64_t)thread, name) ? 0 : ENOMEM;
}

/* A listing can skip a thread when another one exits, so it is repeated until it adds none. */
static int seed_process(struct scope *tasks, pid_t process, struct pids *threads,
			struct buffer *file)
{
	char path[64];
	int error = 0;

	(void)snprintf(path, sizeof(path), "/proc/%d/task", process);
	threads->count = 0;
	for (int round = 0; round < LISTING_ROUNDS && !error; round++) {
		size_t known = threads->count;

		error = pids_add_listed(threads, path);
		for (size_t i = known; i < threads->count && !error; i++)
			error = seed_name(tasks, process, threads->items[i], file);
		if (threads->count == known || threads->count == 1)
			break;
	}
	return error;
}

bool tasks_seed_names(struct scope *tasks, struct diag *diag)
{
	struct pids processes = { 0 }, threads = { 0 };
	struct buffer file = { 0 };
	int error = pids_add_listed(&processes, "/proc");

	for (size_t i = 0; i < processes.count && !error; i++)
		error = seed_process(tasks, processes.items[i], &threads, &file);
	pids_free(&processes);
	pids_free(&threads);
	buffer_free(&file);
	return !error ||
	       diag_system(diag, "cannot read the tasks' names in /proc: %s", strerror(error));
}

bool tasks_seed_scope(struct scope *tasks, const struct control *control, pid_t process,
		      struct diag *diag)
{
	struct pids threads = { 0 };
	size_t known = SIZE_MAX;
	bool ok = true;

	for (int round = 0; ok && round < LISTING_ROUNDS && known != threads.count; round++) {
		known = threads.count;
		ok = pids_add_threads(&threads, process, diag);
	}
	ok = ok && pids_translate(control, threads.items, threads.items, threads.count, diag);
	for (size_t i = 0; ok && i < threads.count; i++) {
		struct task *task = find_or_add(tasks, (uint64_t)threads.items[i]);

		if (!task) {
			ok = diag_no_memory(diag);
			break;
		}
		task->in_scope = threads.items[i] != 0;
	}
	pids_free(&threads);
	return ok;
}
