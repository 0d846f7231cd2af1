/*
 * Tracepoints tell of births, names and moves between cgroups. The rest has none, and comes from
 * probes on functions that are called across files, and so are not inlined.
 */
#include "runtime/tasks/changes.h"

#include <linux/sched.h>

#include "runtime/ring/page.h"
#include "runtime/tasks/table.h"

#define EVERYTHING (~0U)
#define TO_MEMORY "linux_binprm.vma vm_area_struct.vm_mm "

struct change_values {
	struct task *actor; /* in which the event happened; NULL if it is not known */
	uint64_t time;
	struct value fields[CHANGE_FIELDS];
};

static bool start_group(struct scope *tasks, struct task *task, uint64_t pid, uint64_t flags,
			const struct change_values *change)
{
	const struct thread_group *maker = change->actor ? change->actor->group : NULL;
	struct thread_group *group;

	if (!task_join(task, NULL, pid))
		return false;
	group = task->group;
	group->born_at = change->time;
	if (!maker)
		return true;
	group->ppid = flags & CLONE_PARENT ? maker->ppid : maker->tgid;
	group->has_ppid = !(flags & CLONE_PARENT) || group_knows_ppid(tasks, maker);
	cmdline_assign(&group->cmdline, maker->cmdline);
	return true;
}

static void inherit(struct scope *tasks, struct task *task, struct task *maker, uint64_t flags)
{
	/* A thread follows its process, even if that has moved since the thread's cgroup was told.
	 */
	bool is_told =
		flags & CLONE_INTO_CGROUP || (maker->child_cgroup && !(flags & CLONE_THREAD));

	task->in_scope = maker->in_scope;
	task->uid = maker->uid;
	task->has_uid = maker->has_uid;
	task_move(tasks, task, is_told ? maker->child_cgroup : task_cgroup(maker));
	if (flags & CLONE_THREAD && maker->group)
		(void)task_join(task, maker->group, 0);
}

static bool born(struct scope *tasks, const struct change_values *change)
{
	uint64_t pid = change->fields[0].bits, flags = change->fields[2].bits;
	bool is_known = task_find(tasks, pid);
	struct task *task = task_find_or_add(tasks, pid), *maker = change->actor;

	if (!task)
		return false;
	/* /proc has shown this very task, and its maker only as that was later. */
	if (task->listed_at >= change->time) {
		task->in_scope |= maker && maker->in_scope;
		return true;
	}
	if (is_known && task->references < UINT8_MAX)
		task->references++;
	task_clear(task);
	if (maker)
		inherit(tasks, task, maker, flags);
	if (tasks->attributes && !(flags & CLONE_THREAD) &&
	    !start_group(tasks, task, pid, flags, change))
		return false;
	task_rename(task, pid, change->fields[1].text);
	return true;
}

static bool freed(struct scope *tasks, const struct change_values *change)
{
	task_release(tasks, change->fields[0].bits);
	return true;
}

static bool renamed(struct scope *tasks, const struct change_values *change)
{
	struct task *task = task_find_or_add(tasks, change->fields[0].bits);

	if (task)
		task_rename(task, change->fields[0].bits, change->fields[1].text);
	return task;
}

static bool adopted(struct scope *tasks, const struct change_values *change)
{
	struct task *task = task_find(tasks, change->fields[0].bits);

	if (task && task->group) {
		task->group->ppid = (uint32_t)change->fields[1].bits;
		task->group->has_ppid = true;
	}
	return true;
}

static bool exited(struct scope *tasks, const struct change_values *change)
{
	struct task *task = task_find(tasks, change->fields[0].bits);

	if (task && task->group && task->group->tgid == change->fields[0].bits)
		task->group->leader_has_exited = true;
	return true;
}

static bool changed_user(struct scope *tasks, const struct change_values *change)
{
	(void)tasks;
	if (change->actor) {
		change->actor->uid = (uint32_t)change->fields[0].bits;
		change->actor->has_uid = true;
	}
	return true;
}

/* A probe leaves old bytes where it cannot read, so the arguments must be as many as were given. */
static bool got_arguments(struct scope *tasks, const struct change_values *change)
{
	struct thread_group *group = change->actor ? change->actor->group : NULL;
	uint64_t size = change->fields[2].bits - change->fields[1].bits, ends = 0;
	struct text arguments = { change->fields[3].text.bytes, (size_t)size - 1 };
	bool is_cut = arguments.length > CMDLINE_BYTES;

	(void)tasks;
	if (!group)
		return true;
	for (size_t i = 0; i < arguments.length && i < CMDLINE_BYTES; i++)
		ends += !arguments.bytes[i];
	if (size && (is_cut ? ends < change->fields[0].bits : ends + 1 == change->fields[0].bits))
		return group_set_cmdline(group, arguments);
	cmdline_assign(&group->cmdline, NULL);
	return true;
}

/* A thread that starts a program takes the id of its process, and keeps its own cgroup. */
static bool took_over(struct scope *tasks, const struct change_values *change)
{
	const struct task *thread = task_find(tasks, change->fields[0].bits);

	if (thread && change->actor)
		task_move(tasks, change->actor, task_cgroup(thread));
	return true;
}

static bool starts_move(struct scope *tasks, const struct change_values *change)
{
	tasks->moves_one_thread = !change->fields[0].bits;
	return true;
}

static bool moved(struct scope *tasks, const struct change_values *change)
{
	uint64_t id = change->fields[1].bits, pid = change->fields[3].bits;
	struct task *task = task_find(tasks, pid);
	struct thread_group *group = task ? task->group : NULL;

	if (change->fields[0].bits || !task)
		return true;
	if (!cgroups_find(&tasks->cgroups, id) &&
	    !cgroups_add(&tasks->cgroups, id, change->fields[2].text))
		return false;
	tasks->moves++;
	task_move(tasks, task, cgroups_find(&tasks->cgroups, id));
	if (group && group->tgid == pid && !tasks->moves_one_thread) {
		cgroup_assign(&group->cgroup, task->cgroup);
		group->move = tasks->moves;
	}
	return true;
}

static bool places_child(struct scope *tasks, const struct change_values *change)
{
	if (change->actor)
		cgroup_assign(&change->actor->child_cgroup,
			      cgroups_find(&tasks->cgroups, change->fields[0].bits));
	return true;
}

/* Hierarchy 0 is that of version 2. */
static bool made_cgroup(struct scope *tasks, const struct change_values *change)
{
	return change->fields[0].bits ||
	       cgroups_add(&tasks->cgroups, change->fields[1].bits, change->fields[2].text);
}

static bool removed_cgroup(struct scope *tasks, const struct change_values *change)
{
	if (!change->fields[0].bits)
		cgroups_remove(&tasks->cgroups, change->fields[1].bits);
	return true;
}

const struct change_kind change_kinds[CHANGE_KINDS] = {
	{ "task", "task_newtask", EVERYTHING, .apply = born,
	  .fields = { { "pid" }, { "comm" }, { "clone_flags" } } },
	{ "sched", "sched_process_free", EVERYTHING, .apply = freed, .fields = { { "pid" } } },

	{ "task", "task_rename", FOLLOW_NAMES | 1U << TASK_PROCESS, .apply = renamed,
	  .fields = { { "pid" }, { "newcomm" } } },
	/* Some kernels' task_rename does not say which task, and a thread can rename another. */
	{ NULL, "perf_event_comm", FOLLOW_NAMES | 1U << TASK_PROCESS, .is_stand_in = true,
	  .apply = renamed,
	  .fields = { { "task", 1, "task_struct.pid", "s32" },
		      { "name", 1, "task_struct.comm", "string" } } },

	/* It is called for each orphan, once that has its new parent. It may be inlined. */
	{ NULL, "kill_orphaned_pgrp", 1U << TASK_PPID, .tells_adoptions = true, .apply = adopted,
	  .fields = { { "task", 1, "task_struct.pid", "s32" },
		      { "parent", 1, "task_struct.real_parent task_struct.tgid", "s32" } } },
	{ "sched", "sched_process_exit", 1U << TASK_PPID, .is_stand_in = true, .apply = exited,
	  .fields = { { "pid" } } },

	{ NULL, "commit_creds", 1U << TASK_UID, .apply = changed_user,
	  .fields = { { "uid", 1, "cred.uid", "u32" } } },
	{ NULL, "finalize_exec", 1U << TASK_CMDLINE, .apply = got_arguments,
	  .fields = { { "count", 1, "linux_binprm.argc", "u32" },
		      { "start", 1, TO_MEMORY "mm_struct.arg_start", "" },
		      { "end", 1, TO_MEMORY "mm_struct.arg_end", "" },
		      { "bytes", 1, TO_MEMORY "mm_struct.arg_start" } } },

	{ "cgroup", "cgroup_attach_task", CGROUP_ATTRIBUTES, .apply = moved,
	  .fields = { { "dst_root" }, { "dst_id" }, { "dst_path" }, { "pid" } } },
	/* The tracepoint does not say whether a main thread takes the others along. */
	{ NULL, "cgroup_attach_task", CGROUP_ATTRIBUTES, .is_optional = true, .apply = starts_move,
	  .fields = { { "all_threads", 3, "", "u8" } } },
	/* CLONE_INTO_CGROUP is no move. */
	{ NULL, "cgroup_post_fork", CGROUP_ATTRIBUTES, .is_optional = true, .apply = places_child,
	  .fields = { { "id", 2, "kernel_clone_args.cset css_set.dfl_cgrp cgroup.kn kernfs_node.id",
			"u64" } } },
	{ "cgroup", "cgroup_mkdir", CGROUP_ATTRIBUTES, .apply = made_cgroup,
	  .fields = { { "root" }, { "id" }, { "path" } } },
	{ "cgroup", "cgroup_rmdir", CGROUP_ATTRIBUTES, .apply = removed_cgroup,
	  .fields = { { "root" }, { "id" } } },
	{ "sched", "sched_process_exec", CGROUP_ATTRIBUTES, .apply = took_over,
	  .fields = { { "old_pid" } } },
};

static bool read_value(const struct record *record, const struct change_field *wanted,
		       const struct field *field, struct value *value)
{
	if (wanted->argument && !wanted->type) {
		*value = value_text((const char *)record->bytes + field->offset, CMDLINE_BYTES);
		return record->size >= field->offset + (size_t)CMDLINE_BYTES;
	}
	if (field->layout != LAYOUT_INTEGER)
		return record_text(record, field, value) && value->type == TYPE_TEXT;
	*value = value_integer(TYPE_UNSIGNED, 0);
	return record_integer(record, field, false, &value->bits);
}

bool change_apply(struct scope *tasks, const struct task_change *change,
		  const struct record *record, uint64_t time, struct diag *diag)
{
	struct change_values values = {
		.actor = task_find(tasks, load_32(record->bytes + RECORD_PID_AT)), .time = time
	};

	for (size_t i = 0; i < CHANGE_FIELDS && change->fields[i]; i++)
		if (!read_value(record, &change->kind->fields[i], change->fields[i],
				&values.fields[i]))
			return diag_system(diag, "a record of %s is too short", change->kind->name);
	return change->kind->apply(tasks, &values) || diag_no_memory(diag);
}
