/* runtime/tasks/table.h - the table of tasks, for the files that fill it. */
#ifndef RUNTIME_TASKS_TABLE_H
#define RUNTIME_TASKS_TABLE_H

#include <limits.h>

#include "runtime/tasks/cgroups.h"
#include "runtime/tasks/tasks.h"

enum {
	PID_LIMIT = 1 << 22,
	BLOCK_TASKS = 256,
	CMDLINE_BYTES = 2560, /* what one record of a probe can hold */
};

/* A child shares its parent's until it starts a program. */
struct cmdline {
	size_t references, length;
	char bytes[];
};

struct task_name {
	char bytes[TASK_NAME_BYTES];
	uint8_t length;
	bool is_known;
};

/* What a process's threads share. Here and in a task, a NULL pointer is something not known. */
struct thread_group {
	size_t references;
	uint32_t tgid, ppid;
	bool has_ppid, leader_has_exited;
	struct task_name name;
	struct cmdline *cmdline;
	uint64_t born_at;      /* 0 if before the run */
	struct cgroup *cgroup; /* to which it last moved as a whole, */
	uint64_t move;	       /* and the number of that move */
};

struct task {
	struct task_name name;
	bool in_scope, has_uid;
	uint8_t references; /* an id can be used again before its last task is freed */
	uint32_t uid;
	struct thread_group *group;
	struct cgroup *cgroup; /* holds unless its group's move is a later one */
	uint64_t move;
	struct cgroup *child_cgroup; /* of the task that it is making */
	uint64_t listed_at;	     /* when /proc showed it; or 0 */
};

/* Neighbouring ids share a block, which is freed with the last of them. */
struct task_block {
	size_t used;
	struct task tasks[BLOCK_TASKS];
};

struct scope {
	struct task_block *blocks[PID_LIMIT / BLOCK_TASKS];
	/* A bit for each free id whose last task was in scope: its pairs may end after it. */
	uint8_t departed[PID_LIMIT / CHAR_BIT];
	unsigned attributes; /* a bit for each that is followed */
	struct cgroups cgroups;
	uint64_t moves;	       /* between cgroups, so far */
	bool moves_one_thread; /* the move that is under way; the kernel makes one at a time */
	bool sees_adoptions;   /* an orphan's new parent is told */
	uint64_t unknown[TASK_ATTRIBUTES];
	char idle_name[TASK_NAME_BYTES + 8];
	unsigned idle_cpu, idle_length;
};

static inline struct task *task_find(const struct scope *tasks, uint64_t pid)
{
	struct task_block *block = pid < PID_LIMIT ? tasks->blocks[pid / BLOCK_TASKS] : NULL;

	return block && block->tasks[pid % BLOCK_TASKS].references
		       ? &block->tasks[pid % BLOCK_TASKS]
		       : NULL;
}

static inline struct cgroup *task_cgroup(const struct task *task)
{
	return task->group && task->group->move > task->move ? task->group->cgroup : task->cgroup;
}

/* Calls that return false or NULL are out of memory. */

struct task *task_find_or_add(struct scope *tasks, uint64_t pid);

/* Forgets all that is known of it. */
void task_clear(struct task *task);
void task_release(struct scope *tasks, uint64_t pid);
void task_rename(struct task *task, uint64_t pid, struct text name);

/* With a NULL `group`, it starts one of its own, with that id. */
bool task_join(struct task *task, struct thread_group *group, uint64_t tgid);
void task_move(struct scope *tasks, struct task *task, struct cgroup *cgroup);

/* `arguments` have a NUL between them. Past CMDLINE_BYTES, only their length is looked at. */
bool group_set_cmdline(struct thread_group *group, struct text arguments);
void cmdline_assign(struct cmdline **holder, struct cmdline *cmdline);
bool group_knows_ppid(const struct scope *tasks, const struct thread_group *group);

#endif
