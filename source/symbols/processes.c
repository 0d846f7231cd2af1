#include "source/symbols/processes.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

#define AFTERLIFE UINT64_C(100000000) /* nanoseconds for which a dead thread is kept */

struct thread {
	UT_hash_handle hh;
	uint32_t id;
	struct process *process;
	uint64_t died_at; /* 0 while it lives */
	bool is_listed;	  /* among the dead, though its id may be in use again */
	struct thread *next_dead;
};

static void release(struct processes *processes, struct process *process)
{
	if (!process || --process->references)
		return;
	for (size_t i = 0; i < process->mapping_count; i++)
		mapped_file_release(&processes->images, process->mappings[i].file);
	free(process->mappings);
	symbol_table_free(&process->perf_map.symbols);
	free(process);
}

static void forget(struct processes *processes, struct thread *thread)
{
	HASH_DEL(processes->threads, thread); /* NOLINT(clang-analyzer-core.NullDereference) */
	release(processes, thread->process);
	free(thread);
}

void processes_free(struct processes *processes)
{
	while (processes->threads)
		forget(processes, processes->threads); /* NOLINT(clang-analyzer-unix.Malloc) */
	image_cache_free(&processes->images);
	buffer_free(&processes->scratch);
}

static struct thread *find_thread(const struct processes *processes, uint32_t id)
{
	struct thread *thread;

	HASH_FIND(hh, processes->threads, &id, sizeof(id), thread);
	return thread;
}

struct process *processes_find(const struct processes *processes, uint32_t thread)
{
	const struct thread *found = find_thread(processes, thread);

	return found ? found->process : NULL;
}

/* Takes over a reference to `process`. */
static bool bind_thread(struct processes *processes, uint32_t id, struct process *process)
{
	struct thread *thread = find_thread(processes, id);

	if (!thread && (thread = calloc(1, sizeof(*thread)))) {
		thread->id = id;
		HASH_ADD(hh, processes->threads, id, sizeof(id), thread);
		if (!thread->hh.tbl) {
			free(thread);
			thread = NULL;
		}
	}
	release(processes, thread ? thread->process : process);
	if (!thread)
		return false;
	thread->process = process;
	thread->died_at = 0;
	return true;
}

/* With no mappings. `elder` is its parent, or what it was before an exec; or NULL. */
static struct process *process_new(uint32_t id, const struct process *elder, uint64_t born_at)
{
	struct process *process = calloc(1, sizeof(*process));
	struct search_tasks *tasks;

	if (!process)
		return NULL;
	*process = (struct process){ .references = 1, .tasks = { { id }, 1 }, .born_at = born_at };
	tasks = &process->tasks;
	for (size_t i = 0; elder && elder->tasks.items[i]; i++)
		if (elder->tasks.items[i] != id && tasks->count + 1 < ARRAY_SIZE(tasks->items))
			tasks->items[tasks->count++] = elder->tasks.items[i];
	tasks->count++;
	return process;
}

static bool copy_mappings(struct process *to, const struct process *from)
{
	to->mappings = calloc(from->mapping_count + 1, sizeof(*to->mappings));
	if (!to->mappings)
		return false;
	for (; to->mapping_count < from->mapping_count; to->mapping_count++) {
		to->mappings[to->mapping_count] = from->mappings[to->mapping_count];
		to->mappings[to->mapping_count].file->references++;
	}
	return true;
}

bool processes_fork(struct processes *processes, uint32_t process, uint32_t thread, uint32_t parent)
{
	struct process *elder = processes_find(processes, parent), *child;

	/* A kernel thread has nothing to pass on. Nor has a parent that died as /proc was read. */
	if (!elder) {
		const struct thread *last = find_thread(processes, thread);

		return !last || !last->died_at || bind_thread(processes, thread, NULL);
	}
	if (thread != process) {
		elder->references++;
		return bind_thread(processes, thread, elder);
	}
	child = process_new(process, elder, processes->now);
	if (child && copy_mappings(child, elder))
		return bind_thread(processes, thread, child);
	release(processes, child);
	return false;
}

bool processes_exec(struct processes *processes, uint32_t process)
{
	const struct process *before = processes_find(processes, process);
	struct process *after =
		process_new(process, before, before ? before->born_at : processes->now);

	return after && bind_thread(processes, process, after);
}

void processes_exit(struct processes *processes, uint32_t thread)
{
	struct thread *dead;

	while ((dead = processes->first_dead) && dead->died_at + AFTERLIFE < processes->now) {
		processes->first_dead = dead->next_dead;
		dead->is_listed = false;
		if (dead->died_at)
			forget(processes, dead);
	}
	dead = find_thread(processes, thread);
	if (!dead)
		return;
	dead->died_at = processes->now;
	if (dead->is_listed)
		return;
	dead->is_listed = true;
	dead->next_dead = NULL;
	*(processes->first_dead ? &processes->last_dead->next_dead : &processes->first_dead) = dead;
	processes->last_dead = dead;
}

/* The number of mappings that end at or before `address`. */
static size_t count_before(const struct process *process, uint64_t address)
{
	size_t low = 0, high = process->mapping_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (process->mappings[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct mapping *process_mapping(const struct process *process, uint64_t address)
{
	size_t index = process ? count_before(process, address) : 0;

	return process && index < process->mapping_count &&
			       process->mappings[index].start <= address
		       ? &process->mappings[index]
		       : NULL;
}

/* The kernel reports no unmapping, so a new mapping takes the place of what it covers. */
static bool insert(struct processes *processes, struct process *process, struct mapping new)
{
	size_t first = count_before(process, new.start), last = first, count = 0;
	struct mapping *all =
		reallocarray(process->mappings, process->mapping_count + 2, sizeof(*all));
	struct mapping pieces[3];

	if (!all)
		return false;
	process->mappings = all;
	while (last < process->mapping_count && all[last].start < new.end)
		last++;
	if (first < last && all[first].start < new.start) {
		pieces[count] = all[first];
		pieces[count++].end = new.start;
	}
	pieces[count++] = new;
	if (first < last && all[last - 1].end > new.end) {
		pieces[count] = all[last - 1];
		pieces[count].offset += new.end - pieces[count].start;
		pieces[count++].start = new.end;
	}
	for (size_t i = 0; i < count; i++)
		pieces[i].file->references++;
	for (size_t i = first; i < last; i++)
		mapped_file_release(&processes->images, all[i].file);
	memmove(all + first + count, all + last, (process->mapping_count - last) * sizeof(*all));
	memcpy(all + first, pieces, count * sizeof(*all));
	process->mapping_count += count - (last - first);
	return true;
}

bool processes_map(struct processes *processes, uint32_t process, struct mapped_file *file)
{
	const struct mapping_report *report = &file->report;
	struct process *found = processes_find(processes, report->task);

	if (report->start >= report->end)
		return true;
	if (!found) {
		if (!processes_find(processes, process) && !processes_exec(processes, process))
			return false;
		found = processes_find(processes, process);
	}
	if (file->owner.own_pid)
		found->owner = file->owner;
	return insert(processes, found,
		      (struct mapping){ report->start, report->end, report->offset, file });
}
