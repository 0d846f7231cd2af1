/*
 * runtime/tasks/seed.c - learns from /proc about the tasks that are there as a run starts.
 *
 * Their changes are being recorded already, and are applied over what is read here before the
 * first row is made. So it does not matter whether /proc shows a task before or after a change.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "runtime/tasks/pids.h"
#include "runtime/tasks/table.h"

enum {
	LISTING_ROUNDS = 4,
	FIELDS_BEFORE_FLAGS = 4, /* in /proc/PID/stat, after the parent */
	FLAG_WORKER = 0x20,
	FLAG_KERNEL_THREAD = 0x200000,
};

struct seeder {
	struct scope *tasks;
	struct trace_clock clock;
	struct pids threads;
	struct buffer file;
	pid_t process, thread;
	struct thread_group *group; /* of `process`, once a thread has joined it */
	struct cgroup *cgroup;	    /* the last that was seen, which the next task may share */
};

struct stat_line {
	struct text name;
	uint64_t parent, flags;
};

static int read_file(struct seeder *seeder, const char *name)
{
	char path[64];

	(void)snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", seeder->process, seeder->thread,
		       name);
	return file_read(AT_FDCWD, path, &seeder->file);
}

/* "PID (NAME) STATE PARENT ...", where the name may hold anything. */
static bool parse_stat(struct text stat, struct stat_line *line)
{
	const char *end = memrchr(stat.bytes, ')', stat.length);

	if (!end || !text_skip_past(&stat, "(") || end < stat.bytes)
		return false;
	line->name = (struct text){ stat.bytes, (size_t)(end - stat.bytes) };
	stat = (struct text){ end, stat.length - line->name.length };
	if (!text_skip(&stat, ") ") || !text_skip_past(&stat, " ") ||
	    !text_take_number(&stat, &line->parent))
		return false;
	for (int i = 0; i <= FIELDS_BEFORE_FLAGS; i++)
		if (!text_skip_past(&stat, " "))
			return false;
	return text_take_number(&stat, &line->flags);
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

/* These four return false if memory runs out. What they cannot read stays unknown. */

static bool seed_name(struct seeder *seeder, struct task *task, const struct stat_line *line)
{
	uint64_t pid = (uint64_t)seeder->thread;
	struct text name, rest;
	int error;

	task_rename(task, pid,
		    line->flags & FLAG_WORKER ? without_workqueue(line->name) : line->name);
	if (!(line->flags & FLAG_WORKER) || !(line->flags & FLAG_KERNEL_THREAD))
		return true;
	/* Where the kernel has this file, it starts with the plain name, even of a rescuer. */
	error = read_file(seeder, "sched");
	name = rest = buffer_contents(&seeder->file);
	if (error || !text_skip_past(&rest, " ("))
		return error != ENOMEM;
	name.length -= rest.length + 2;
	task_rename(task, pid, name);
	return true;
}

static bool seed_uid(struct seeder *seeder, struct task *task)
{
	int error = read_file(seeder, "status");
	uint64_t uid = 0;

	task->has_uid =
		!error && text_number_after(buffer_contents(&seeder->file), "\nUid:\t", &uid);
	task->uid = (uint32_t)uid;
	return error != ENOMEM;
}

/* A thread that has given up its memory shows none, but another of its process may. */
static bool seed_cmdline(struct seeder *seeder, const struct stat_line *line)
{
	int error = read_file(seeder, "cmdline");
	struct text arguments = buffer_contents(&seeder->file);

	if (error || (!arguments.length && !(line->flags & FLAG_KERNEL_THREAD)))
		return error != ENOMEM;
	while (arguments.length && !arguments.bytes[arguments.length - 1])
		arguments.length--;
	return group_set_cmdline(seeder->group, arguments);
}

static bool place(struct seeder *seeder, struct task *task, struct text path)
{
	const struct value wanted = value_text(path.bytes, path.length);

	if (!seeder->cgroup || value_compare(&seeder->cgroup->path, &wanted)) {
		cgroup_assign(&seeder->cgroup, NULL);
		seeder->cgroup = cgroup_new(&seeder->tasks->cgroups, path);
	}
	task_move(seeder->tasks, task, seeder->cgroup);
	return seeder->cgroup;
}

/* The hierarchy has no line until it is first mounted, and all tasks are in its root till then. */
static bool seed_cgroup(struct seeder *seeder, struct task *task)
{
	static const char removed[] = " (deleted)";
	int error = read_file(seeder, "cgroup");
	struct text rest = buffer_contents(&seeder->file), line, path = text_of("/");
	size_t mark = strlen(removed);

	while (text_next_line(&rest, &line))
		if (text_skip(&line, "0::"))
			path = line;
	if (error || path.length >= CGROUP_PATH_BYTES)
		return error != ENOMEM;
	if (path.length > mark && !memcmp(path.bytes + path.length - mark, removed, mark))
		path.length -= mark;
	return place(seeder, task, path);
}

static bool seed_attributes(struct seeder *seeder, struct task *task, const struct stat_line *line)
{
	unsigned wanted = seeder->tasks->attributes;

	if (!wanted)
		return seed_name(seeder, task, line);
	if (!task_join(task, seeder->group, (uint64_t)seeder->process))
		return false;
	if (!seeder->group) {
		task->group->ppid = (uint32_t)line->parent;
		task->group->has_ppid = true;
	}
	seeder->group = task->group;
	return seed_name(seeder, task, line) &&
	       (!(wanted & 1U << TASK_UID) || seed_uid(seeder, task)) &&
	       (!(wanted & 1U << TASK_CMDLINE) || task->group->cmdline ||
		seed_cmdline(seeder, line)) &&
	       (!(wanted & CGROUP_ATTRIBUTES) || seed_cgroup(seeder, task));
}

static int seed_thread(struct seeder *seeder)
{
	int error = read_file(seeder, "stat");
	struct stat_line line;
	struct task *task;

	if (error || !parse_stat(buffer_contents(&seeder->file), &line))
		return error == ENOENT || error == ESRCH ? 0 : error;
	task = task_find_or_add(seeder->tasks, (uint64_t)seeder->thread);
	if (!task)
		return ENOMEM;
	/* Its id was used again meanwhile, which its birth will tell. */
	if (task->listed_at)
		return 0;
	task->listed_at = trace_clock_now(seeder->clock);
	return seed_attributes(seeder, task, &line) ? 0 : ENOMEM;
}

/* A listing can skip a thread when another one exits, so it is repeated until it adds none. */
static int seed_process(struct seeder *seeder, pid_t process)
{
	struct pids *threads = &seeder->threads;
	char path[64];
	int error = 0;

	(void)snprintf(path, sizeof(path), "/proc/%d/task", process);
	seeder->process = process;
	seeder->group = NULL;
	threads->count = 0;
	for (int round = 0; round < LISTING_ROUNDS && !error; round++) {
		size_t known = threads->count;

		error = pids_add_listed(threads, path);
		for (size_t i = known; i < threads->count && !error; i++) {
			seeder->thread = threads->items[i];
			error = seed_thread(seeder);
		}
		if (threads->count == known || threads->count == 1)
			break;
	}
	return error;
}

static bool seed_idle_task(struct seeder *seeder)
{
	struct task *idle = task_find_or_add(seeder->tasks, 0);

	if (!idle || !task_join(idle, NULL, 0))
		return false;
	idle->has_uid = idle->group->has_ppid = true;
	task_rename(idle, 0, text_of("swapper"));
	return group_set_cmdline(idle->group, text_of("")) && place(seeder, idle, text_of("/"));
}

bool tasks_seed(struct scope *tasks, struct trace_clock clock, struct diag *diag)
{
	struct seeder seeder = { .tasks = tasks, .clock = clock };
	struct pids processes = { 0 };
	int error = seed_idle_task(&seeder) && cgroups_list(&tasks->cgroups) ? 0 : ENOMEM;
	size_t known = SIZE_MAX;

	/* One that is born meanwhile must not inherit what its parent became after that. */
	for (int round = 0; round < LISTING_ROUNDS && !error && known != processes.count; round++) {
		known = processes.count;
		error = pids_add_listed(&processes, "/proc");
		for (size_t i = known; i < processes.count && !error; i++)
			error = seed_process(&seeder, processes.items[i]);
		if (!tasks->attributes)
			break;
	}
	pids_free(&processes);
	pids_free(&seeder.threads);
	buffer_free(&seeder.file);
	cgroup_assign(&seeder.cgroup, NULL);
	return !error || diag_system(diag, "cannot read the tasks in /proc: %s", strerror(error));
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
		struct task *task = task_find_or_add(tasks, (uint64_t)threads.items[i]);

		if (!task) {
			ok = diag_no_memory(diag);
			break;
		}
		task->in_scope = threads.items[i] != 0;
	}
	pids_free(&threads);
	return ok;
}
