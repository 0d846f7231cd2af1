/* source/files/text/merge.c - the second pass over a text: its blocks as records, merged by time.
 */
#include <stdlib.h>

#include "source/files/text/text.h"

enum {
	BATCH = 1024,
	UNREAD = -1,
};

struct entry {
	uint64_t time;
	size_t record, size; /* in its run's `bytes` */
	size_t stack, stack_length;
	size_t subscription;
	unsigned cpu;
	int32_t pid;
};

/* The events of one block that the query reads, sorted. */
struct run {
	const struct block *block;
	struct buffer bytes, entries;
	size_t next;
	struct run *next_spare;
};

/* While a block is read: the last event of a CPU, if it wants a stack. */
struct stack_owner {
	const struct block *block;
	size_t entry;
};

struct merge {
	struct text_trace *file;
	struct losses *losses;
	struct subscription *subscriptions;
	size_t count;
	int *subscription_of; /* each table, by its id; or UNREAD */
	uint64_t tables;
	bool wants_stacks;
	struct stack_owner *owners;

	size_t next_block, next_gap;
	struct run **heap; /* the earliest is first */
	size_t runs;
	struct run *spare; /* the last batch may still point into these */
	struct recorded_event batch[BATCH];
};

static struct entry *entries_of(const struct run *run)
{
	return (struct entry *)(void *)run->entries.bytes;
}

static size_t count_of(const struct run *run)
{
	return run->entries.length / sizeof(struct entry);
}

/* Whether the run's next event comes before one of `time` in `block`. */
static bool precedes(const struct run *run, uint64_t time, const struct block *block)
{
	uint64_t own = entries_of(run)[run->next].time;

	return own != time ? own < time : run->block->offset < block->offset;
}

static bool is_earlier(const struct run *run, const struct run *other)
{
	return precedes(run, entries_of(other)[other->next].time, other->block);
}

static void sift_down(struct merge *merge)
{
	struct run **heap = merge->heap, *run = heap[0];
	size_t at = 0, child;

	while ((child = 2 * at + 1) < merge->runs) {
		child += child + 1 < merge->runs && is_earlier(heap[child + 1], heap[child]);
		if (!is_earlier(heap[child], run))
			break;
		heap[at] = heap[child];
		at = child;
	}
	heap[at] = run;
}

static void push_run(struct merge *merge, struct run *run)
{
	size_t at = merge->runs++;

	for (; at && is_earlier(run, merge->heap[(at - 1) / 2]); at = (at - 1) / 2)
		merge->heap[at] = merge->heap[(at - 1) / 2];
	merge->heap[at] = run;
}

static void retire(struct merge *merge, struct run *run)
{
	run->next_spare = merge->spare;
	merge->spare = run;
}

/* Gives a line of the graph tracer what the lines before it have said. */
static void add_context(const struct text_trace *file, struct line *line)
{
	const struct cpu *cpu = &file->cpus.items[line->cpu];
	struct context context = { .pid = NO_TASK };

	for (size_t low = 0, high = cpu->contexts.count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (cpu->contexts.items[middle].offset > line->offset) {
			high = middle;
		} else {
			context = cpu->contexts.items[middle];
			low = middle + 1;
		}
	}
	if (line->pid == NO_TASK) {
		line->pid = context.pid == NO_TASK ? 0 : context.pid;
		line->comm = context.comm;
	}
	if (!line->flags.length && line->is_call)
		line->flags = context.interrupts ? LITERAL("..h") : LITERAL("...");
}

static void add_event(struct merge *merge, struct run *run, struct line *line)
{
	struct table *table = table_find(merge->file, line->name);
	int subscription = table ? merge->subscription_of[table->event.id] : UNREAD;
	struct entry entry = { .time = line->time, .record = run->bytes.length, .cpu = line->cpu };
	struct pairs pairs;

	if (subscription == UNREAD ||
	    !table_split_again(table, line, merge->subscriptions[subscription].unread_fields,
			       &pairs))
		return;
	if (line->is_of_graph)
		add_context(merge->file, line);
	record_add(table, line, &pairs, merge->subscriptions[subscription].unread_fields,
		   &run->bytes);
	entry.size = run->bytes.length - entry.record;
	entry.subscription = (size_t)subscription;
	entry.pid = line->pid;
	if (merge->subscriptions[subscription].wants_stack)
		merge->owners[line->cpu] = (struct stack_owner){ run->block, count_of(run) };
	buffer_add(&run->entries, &entry, sizeof(entry));
}

static void add_frame(struct run *run, struct entry *entry, struct text frame)
{
	struct text address = frame;

	/* trace-cmd adds the address. */
	if (text_skip_past(&address, " ("))
		frame.length -= address.length + strlen(" (");
	if (!entry->stack_length)
		entry->stack = run->bytes.length;
	buffer_add(&run->bytes, frame.bytes, frame.length);
	buffer_putc(&run->bytes, '\n');
	entry->stack_length = run->bytes.length - entry->stack;
}

static bool read_lines(struct merge *merge, struct run *run, struct diag *diag)
{
	struct text_trace *file = merge->file;
	const struct block *block = run->block;
	struct entry *stacked = NULL;
	struct line line;

	lines_seek(&file->reader, block->offset,
		   merge->wants_stacks && block->stacks_end > block->end ? block->stacks_end
									 : block->end,
		   block->dialect);
	while (lines_next(&file->reader, &line, diag) && !run->entries.failed) {
		struct stack_owner owner;

		if (line.kind == LINE_FRAME && stacked)
			add_frame(run, stacked, line.message);
		if (line.kind != LINE_EVENT && line.kind != LINE_STACK &&
		    line.kind != LINE_USER_STACK)
			continue;
		if (line.cpu >= file->cpus.count ||
		    (line.kind == LINE_EVENT && line.offset < block->end &&
		     line.time < block->time))
			return diag_system(diag, "%s has changed since it was opened", file->path);
		owner = merge->owners[line.cpu];
		merge->owners[line.cpu].block = NULL;
		stacked = NULL;
		if (line.kind == LINE_EVENT && line.offset < block->end)
			add_event(merge, run, &line);
		else if (line.kind == LINE_STACK && owner.block == block &&
			 entries_of(run)[owner.entry].pid == line.pid)
			stacked = &entries_of(run)[owner.entry];
	}
	return !diag->failure &&
	       (!(run->bytes.failed || run->entries.failed) || diag_no_memory(diag));
}

static int compare_entries(const void *a, const void *b)
{
	const struct entry *first = a, *second = b;

	if (first->time != second->time)
		return first->time < second->time ? -1 : 1;
	return first->record < second->record ? -1 : first->record > second->record;
}

static bool read_block(struct merge *merge, const struct block *block, struct diag *diag)
{
	struct run *run = merge->spare ? merge->spare : calloc(1, sizeof(*run));
	size_t sorted = 1;
	bool ok;

	if (!run)
		return diag_no_memory(diag);
	merge->spare = run->next_spare;
	run->block = block;
	run->next = run->bytes.length = run->entries.length = 0;
	ok = read_lines(merge, run, diag);
	if (!ok || !count_of(run)) {
		retire(merge, run);
		return ok;
	}
	while (sorted < count_of(run) &&
	       entries_of(run)[sorted - 1].time <= entries_of(run)[sorted].time)
		sorted++;
	if (sorted < count_of(run))
		qsort(entries_of(run), count_of(run), sizeof(struct entry), compare_entries);
	push_run(merge, run);
	return true;
}

static bool has_gap_by(const struct merge *merge, uint64_t time)
{
	return merge->next_gap < merge->file->gaps.count &&
	       merge->file->gaps.items[merge->next_gap].time <= time;
}

static void count_gaps(struct merge *merge, uint64_t time)
{
	while (has_gap_by(merge, time)) {
		const struct gap *gap = &merge->file->gaps.items[merge->next_gap++];

		if (!gap->table || merge->subscription_of[gap->table->event.id] != UNREAD)
			merge->losses->events[gap->cause] += gap->events;
	}
}

/* Takes the events that no block still unread can have one before. */
static size_t fill_batch(struct merge *merge, const struct block *unread)
{
	size_t count = 0;

	while (count < BATCH && merge->runs &&
	       (!unread || precedes(merge->heap[0], unread->time, unread))) {
		struct run *run = merge->heap[0];
		const struct entry *entry = &entries_of(run)[run->next];
		struct recorded_event *event = &merge->batch[count];

		if (count && has_gap_by(merge, entry->time))
			break;
		if (!count++)
			count_gaps(merge, entry->time);
		*event = (struct recorded_event){
			.subscription = entry->subscription,
			.record = { (unsigned char *)run->bytes.bytes + entry->record,
				    entry->size },
			.time = entry->time,
			.cpu = entry->cpu,
		};
		if (entry->stack_length)
			event->stack = (struct value){ .type = TYPE_STACK,
						       .text = { run->bytes.bytes + entry->stack,
								 entry->stack_length } };
		if (++run->next == count_of(run)) {
			retire(merge, run);
			merge->heap[0] = merge->heap[--merge->runs];
		}
		sift_down(merge);
	}
	return count;
}

static void note_absent(const struct merge *merge, struct diag *diag)
{
	for (size_t i = 0; i < merge->count; i++) {
		const struct event *event = merge->subscriptions[i].event;
		bool is_first = !table_find(merge->file, text_of(event->name));

		for (size_t j = 0; j < i; j++)
			is_first &= merge->subscriptions[j].event != event;
		if (is_first)
			diag_note(diag, "%s has no line of %s", merge->file->path, event->name);
	}
}

static void note_doubts(const struct merge *merge, struct diag *diag)
{
	for (struct table *table = merge->file->tables; table; table = table->hh.next) {
		int index = merge->subscription_of[table->event.id];

		if (index != UNREAD)
			table_note_doubts(merge->file, table,
					  merge->subscriptions[index].unread_fields, diag);
	}
}

bool merge_next_batch(struct recording *recording, struct recorded_batch *batch, struct diag *diag)
{
	const struct text_trace *file = text_trace_of(recording);
	struct merge *merge = file->merge;
	const struct block *unread = merge->next_block < file->blocks.count
					     ? &file->blocks.items[merge->next_block]
					     : NULL;

	*batch = (struct recorded_batch){ .events = merge->batch,
					  .count = fill_batch(merge, unread) };
	if (batch->count)
		return true;
	batch->is_end = !unread;
	batch->time = unread ? unread->time : file->last_time;
	count_gaps(merge, batch->time);
	if (batch->is_end) {
		note_absent(merge, diag);
		note_doubts(merge, diag);
		return true;
	}
	merge->next_block++;
	return !(unread->tables & merge->tables) || read_block(merge, unread, diag);
}

static void subscribe(struct merge *merge, const struct subscription *subscriptions)
{
	for (size_t i = 0; i < HASH_COUNT(merge->file->tables); i++)
		merge->subscription_of[i] = UNREAD;
	for (size_t i = 0; i < merge->count; i++) {
		const struct event *event = subscriptions[i].event;
		const struct table *table = table_find(merge->file, text_of(event->name));

		merge->subscriptions[i] = subscriptions[i];
		if (!table || &table->event != event || merge->subscription_of[event->id] != UNREAD)
			continue;
		merge->subscription_of[event->id] = (int)i;
		merge->tables |= table_bit(table);
		merge->wants_stacks |= subscriptions[i].wants_stack;
	}
}

bool merge_start(struct recording *recording, const struct subscription *subscriptions,
		 size_t count, struct losses *losses, uint64_t *first_time, struct diag *diag)
{
	struct text_trace *file = text_trace_of(recording);
	struct merge *merge;

	merge_free(file->merge);
	merge = file->merge = calloc(1, sizeof(*merge));
	if (!merge)
		return diag_no_memory(diag);
	merge->file = file;
	merge->losses = losses;
	merge->count = count;
	merge->subscriptions = calloc(count + 1, sizeof(*merge->subscriptions));
	merge->subscription_of =
		calloc(HASH_COUNT(file->tables) + 1, sizeof(*merge->subscription_of));
	merge->owners = calloc(file->cpus.count + 1, sizeof(*merge->owners));
	merge->heap = calloc(file->blocks.count + 1, sizeof(struct run *));
	if (!merge->subscriptions || !merge->subscription_of || !merge->owners || !merge->heap)
		return diag_no_memory(diag);
	subscribe(merge, subscriptions);
	*first_time = file->blocks.count ? file->blocks.items[0].time : 0;
	return true;
}

double merge_progress(const struct recording *recording)
{
	const struct text_trace *file = (const struct text_trace *)recording;

	return file->merge && file->blocks.count
		       ? (double)file->merge->next_block / (double)file->blocks.count
		       : 0;
}

void merge_free(struct merge *merge)
{
	if (!merge)
		return;
	while (merge->runs)
		retire(merge, merge->heap[--merge->runs]);
	while (merge->spare) {
		struct run *run = merge->spare;

		merge->spare = run->next_spare;
		buffer_free(&run->bytes);
		buffer_free(&run->entries);
		free(run);
	}
	free(merge->subscriptions);
	free(merge->subscription_of);
	free(merge->owners);
	free(merge->heap);
	free(merge);
}
