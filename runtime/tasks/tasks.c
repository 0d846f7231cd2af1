#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/tasks/table.h"

#define CUT_MARK "..."

struct scope *tasks_new(unsigned attributes, const char *cgroup, struct diag *diag)
{
	struct scope *tasks = calloc(1, sizeof(*tasks));

	if (!tasks) {
		diag_no_memory(diag);
		return NULL;
	}
	tasks->attributes = attributes;
	if (!(attributes & CGROUP_ATTRIBUTES) || cgroups_open(&tasks->cgroups, cgroup, diag))
		return tasks;
	tasks_free(tasks);
	return NULL;
}

void tasks_free(struct scope *tasks)
{
	if (!tasks)
		return;
	for (size_t i = 0; i < ARRAY_SIZE(tasks->blocks); i++) {
		for (size_t j = 0; tasks->blocks[i] && j < BLOCK_TASKS; j++)
			task_clear(&tasks->blocks[i]->tasks[j]);
		free(tasks->blocks[i]);
	}
	cgroups_close(&tasks->cgroups);
	free(tasks);
}

struct task *task_find_or_add(struct scope *tasks, uint64_t pid)
{
	struct task *task = task_find(tasks, pid);
	struct task_block **block;

	if (task || pid >= PID_LIMIT)
		return task;
	block = &tasks->blocks[pid / BLOCK_TASKS];
	if (!*block)
		*block = calloc(1, sizeof(**block));
	if (!*block)
		return NULL;
	(*block)->used++;
	task = &(*block)->tasks[pid % BLOCK_TASKS];
	task->references = 1;
	return task;
}

void cmdline_assign(struct cmdline **holder, struct cmdline *cmdline)
{
	if (cmdline)
		cmdline->references++;
	if (*holder && !--(*holder)->references)
		free(*holder);
	*holder = cmdline;
}

void task_clear(struct task *task)
{
	struct thread_group *group = task->group;

	if (group && !--group->references) {
		cmdline_assign(&group->cmdline, NULL);
		cgroup_assign(&group->cgroup, NULL);
		free(group);
	}
	cgroup_assign(&task->cgroup, NULL);
	cgroup_assign(&task->child_cgroup, NULL);
	*task = (struct task){ .references = task->references };
}

static bool has_departed(const struct scope *tasks, uint64_t pid)
{
	return pid < PID_LIMIT && tasks->departed[pid / CHAR_BIT] & 1U << pid % CHAR_BIT;
}

void task_release(struct scope *tasks, uint64_t pid)
{
	struct task *task = task_find(tasks, pid);

	if (!task || --task->references)
		return;
	if (task->in_scope != has_departed(tasks, pid))
		tasks->departed[pid / CHAR_BIT] ^= 1U << pid % CHAR_BIT;
	task_clear(task);
	if (--tasks->blocks[pid / BLOCK_TASKS]->used)
		return;
	free(tasks->blocks[pid / BLOCK_TASKS]);
	tasks->blocks[pid / BLOCK_TASKS] = NULL;
}

void task_rename(struct task *task, uint64_t pid, struct text name)
{
	task->name.length = name.length < TASK_NAME_BYTES ? name.length : TASK_NAME_BYTES - 1;
	memcpy(task->name.bytes, name.bytes, task->name.length);
	task->name.is_known = true;
	if (task->group && task->group->tgid == pid)
		task->group->name = task->name;
}

bool task_join(struct task *task, struct thread_group *group, uint64_t tgid)
{
	task->group = group ? group : calloc(1, sizeof(*group));
	if (!task->group)
		return false;
	if (!group)
		task->group->tgid = (uint32_t)tgid;
	task->group->references++;
	return true;
}

void task_move(struct scope *tasks, struct task *task, struct cgroup *cgroup)
{
	cgroup_assign(&task->cgroup, cgroup);
	task->move = tasks->moves;
}

bool group_set_cmdline(struct thread_group *group, struct text arguments)
{
	bool is_cut = arguments.length > CMDLINE_BYTES;
	size_t kept = is_cut ? CMDLINE_BYTES : arguments.length;
	struct cmdline *cmdline = malloc(sizeof(*cmdline) + kept + sizeof(CUT_MARK));

	if (!cmdline)
		return false;
	*cmdline = (struct cmdline){ .length = kept + (is_cut ? strlen(CUT_MARK) : 0) };
	for (size_t i = 0; i < kept; i++)
		cmdline->bytes[i] = (char)(arguments.bytes[i] ? arguments.bytes[i] : ' ');
	memcpy(cmdline->bytes + kept, CUT_MARK, sizeof(CUT_MARK));
	cmdline_assign(&group->cmdline, cmdline);
	return true;
}

/* Where adoptions go unseen, it is known only while that parent lives. */
bool group_knows_ppid(const struct scope *tasks, const struct thread_group *group)
{
	const struct task *parent = task_find(tasks, group->ppid);

	return group->has_ppid && (tasks->sees_adoptions || !group->ppid ||
				   (parent && parent->group && !parent->group->leader_has_exited &&
				    parent->group->born_at <= group->born_at));
}

static struct value name_value(const struct task_name *name)
{
	return name->is_known ? value_text(name->bytes, name->length) : VALUE_NULL;
}

/* Out of line, so that the usual case saves no registers for snprintf(). */
__attribute__((noinline)) static struct value idle_name(struct scope *tasks, unsigned cpu)
{
	if (!tasks->idle_length || tasks->idle_cpu != cpu)
		tasks->idle_length = (unsigned)snprintf(tasks->idle_name, sizeof(tasks->idle_name),
							"swapper/%u", cpu);
	tasks->idle_cpu = cpu;
	return value_text(tasks->idle_name, tasks->idle_length);
}

struct value tasks_name(struct scope *tasks, uint64_t pid, unsigned cpu)
{
	const struct task *task = task_find(tasks, pid);

	if (!pid)
		return idle_name(tasks, cpu);
	return task ? name_value(&task->name) : VALUE_NULL;
}

/* False if it is not known. */
static inline bool find_attribute(const struct scope *tasks, uint64_t pid,
				  enum task_attribute attribute, struct value *value)
{
	const struct task *task = task_find(tasks, pid);
	const struct thread_group *group;
	const struct cgroup *cgroup;

	if (!task)
		return false;
	group = task->group;
	switch (attribute) {
	case TASK_TGID:
		if (group)
			*value = value_integer(TYPE_SIGNED, group->tgid);
		return group;
	case TASK_PPID:
		if (group)
			*value = value_integer(TYPE_SIGNED, group->ppid);
		return group && group_knows_ppid(tasks, group);
	case TASK_UID:
		*value = value_integer(TYPE_SIGNED, task->uid);
		return task->has_uid;
	case TASK_PROCESS:
		if (group)
			*value = name_value(&group->name);
		return group && group->name.is_known;
	case TASK_CMDLINE:
		if (group && group->cmdline)
			*value = (struct value){ .type = TYPE_TEXT,
						 .is_whole = true,
						 .text = { group->cmdline->bytes,
							   group->cmdline->length } };
		return group && group->cmdline;
	case TASK_CGROUP:
	case TASK_CONTAINER:
		cgroup = task_cgroup(task);
		if (cgroup)
			*value = attribute == TASK_CGROUP ? cgroup->path : cgroup->container;
		return cgroup;
	case TASK_IN_CGROUP:
		/* No scope holds the idle task. */
		cgroup = task_cgroup(task);
		if (cgroup)
			*value = pid && cgroup->in_scope ? value_integer(TYPE_SIGNED, pid)
							 : VALUE_NULL;
		return cgroup;
	case TASK_ATTRIBUTES:
		break;
	}
	return false;
}

void tasks_attribute(struct scope *tasks, uint64_t pid, enum task_attribute attribute,
		     struct value *value)
{
	if (find_attribute(tasks, pid, attribute, value))
		return;
	*value = VALUE_NULL;
	tasks->unknown[attribute]++;
}

bool tasks_in_scope(const struct scope *tasks, uint64_t pid)
{
	const struct task *task = task_find(tasks, pid);

	return task ? task->in_scope : has_departed(tasks, pid);
}

void tasks_note_unknown(const struct scope *tasks, struct diag *diag)
{
	for (enum task_attribute each = 0; each < TASK_ATTRIBUTES; each++) {
		uint64_t count = tasks->unknown[each];
		bool is_scope = each == TASK_IN_CGROUP;

		if (count)
			diag_note(diag, "%s was not known for %" PRIu64 " event%s, %s",
				  task_attribute_name(is_scope ? TASK_CGROUP : each), count,
				  count == 1 ? "" : "s",
				  is_scope ? "which --cgroup left out" : "and is NULL there");
	}
}
