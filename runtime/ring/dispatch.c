#include "runtime/ring/dispatch.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/ring/page.h"
#include "runtime/tasks/tasks.h"
#include "source/machine/source.h"

static const struct event *read_event(struct dispatcher *dispatcher, const char *system,
				      const char *name)
{
	return source_read_event(dispatcher->stacks.catalog, system, name, dispatcher->diag);
}

static const struct field *need_field(struct dispatcher *dispatcher, const struct event *event,
				      const char *name)
{
	const struct field *field = event_field(event, name);

	if (!field)
		diag_system(dispatcher->diag, "the event %s has no field %s", event->name, name);
	return field;
}

static struct record_role *role_of(struct dispatcher *dispatcher, unsigned instance_id,
				   const struct event *event)
{
	struct dispatch_table *table = &dispatcher->instances[instance_id];
	size_t type = (uint16_t)event->id;

	if (type >= table->count) {
		struct record_role *items = reallocarray(table->items, type + 1, sizeof(*items));

		if (!items) {
			diag_no_memory(dispatcher->diag);
			return NULL;
		}
		memset(items + table->count, 0, (type + 1 - table->count) * sizeof(*items));
		*table = (struct dispatch_table){ items, type + 1 };
	}
	return &table->items[type];
}

static struct origin *origin_of(struct dispatcher *dispatcher, unsigned instance_id,
				const char *system, const char *name)
{
	const struct event *event = read_event(dispatcher, system, name);
	struct record_role *record_role = event ? role_of(dispatcher, instance_id, event) : NULL;
	struct origin *origin;

	if (!record_role || record_role->origin)
		return record_role ? record_role->origin : NULL;
	origin = NEW(&dispatcher->arena, struct origin);
	if (!origin) {
		diag_no_memory(dispatcher->diag);
		return NULL;
	}
	*origin = (struct origin){ .event = event,
				   .index = dispatcher->origin_count++,
				   .parts = 1U << PART_EVENT,
				   .next = dispatcher->origins };
	dispatcher->origins = origin;
	*record_role = (struct record_role){ origin, PART_EVENT, true };
	return origin;
}

static bool expect_stack(struct dispatcher *dispatcher, unsigned instance_id, struct origin *origin)
{
	const struct event *event = read_event(dispatcher, "ftrace", "kernel_stack");
	const struct field *depth = event ? need_field(dispatcher, event, "size") : NULL;
	const struct field *frames = depth ? need_field(dispatcher, event, "caller") : NULL;
	struct record_role *record_role = frames ? role_of(dispatcher, instance_id, event) : NULL;

	if (!record_role)
		return false;
	*record_role = (struct record_role){ NULL, PART_STACK, true };
	dispatcher->depth_offset = depth->offset;
	dispatcher->frames_offset = frames->offset;
	origin->parts |= 1U << PART_STACK;
	return true;
}

static bool expect_probe(struct dispatcher *dispatcher, const char *system,
			 const struct ring_scan *ring_scan, struct origin *origin,
			 struct taker *taker)
{
	const struct event *event = read_event(dispatcher, system, ring_scan->probe);
	struct record_role *record_role =
		event ? role_of(dispatcher, ring_scan->instance_id, event) : NULL;

	if (!record_role)
		return false;
	if (!record_role->is_known) {
		unsigned part = PART_PROBES;

		while (part < MOST_PARTS && origin->parts & 1U << part)
			part++;
		if (part == MOST_PARTS)
			return diag_query(dispatcher->diag, ring_scan->scan->span,
					  "too many tables read text through %s", ring_scan->event);
		origin->parts |= 1U << part;
		*record_role = (struct record_role){ origin, part, true };
	}
	taker->probe_part = record_role->part;
	LIST_EACH(supplement, ring_scan->supplements) {
		const struct field *field = need_field(dispatcher, event, supplement->field);

		if (!field)
			return false;
		row_reader_relocate(&taker->reader, supplement->column, field, true);
	}
	return true;
}

static bool locate_columns(struct dispatcher *dispatcher, const struct ring_scan *ring_scan,
			   struct origin *origin, struct row_reader *reader)
{
	const struct field *field;

	for (size_t i = 0; i < reader->width; i++) {
		const struct scan_column *column = &ring_scan->scan->scan.columns.items[i];

		if (reader->columns[i].in_supplement || !column->field ||
		    column->reading >= READ_TIME)
			continue;
		field = need_field(dispatcher, origin->event, column->field->name);
		if (!field)
			return false;
		row_reader_relocate(reader, i, field, false);
	}
	row_reader_prepare(reader);
	if (!ring_scan->time_field)
		return true;
	field = need_field(dispatcher, origin->event, ring_scan->time_field);
	origin->time_offset = field ? field->offset : 0;
	return field != NULL;
}

static bool add_ring_scan(struct dispatcher *dispatcher, const struct program *program,
			  const struct ring_scan *ring_scan, struct inlet *inlet)
{
	struct origin *origin =
		origin_of(dispatcher, ring_scan->instance_id, ring_scan->system, ring_scan->event);
	struct taker *taker = origin ? NEW(&dispatcher->arena, struct taker) : NULL, **last;

	if (!taker)
		return diag_no_memory(dispatcher->diag);
	for (last = &origin->takers; *last; last = &(*last)->next)
		;
	*last = taker;
	if (!row_reader_init(&taker->reader, inlet, dispatcher->diag))
		return false;
	if (ring_scan->reports_cut_text)
		taker->reader.cut_texts = &dispatcher->losses->events[LOSS_CUT_TEXT];
	return (!ring_scan->probe ||
		expect_probe(dispatcher, program->prefix, ring_scan, origin, taker)) &&
	       (!ring_scan->wants_stack ||
		expect_stack(dispatcher, ring_scan->instance_id, origin)) &&
	       locate_columns(dispatcher, ring_scan, origin, &taker->reader);
}

static bool add_task_event(struct dispatcher *dispatcher, const char *system, const char *name,
			   enum task_change change, const char *name_field)
{
	struct origin *origin = origin_of(dispatcher, INSTANCE_TASKS, system, name);

	if (!origin)
		return false;
	origin->change = change;
	origin->task = need_field(dispatcher, origin->event, "pid");
	origin->task_name = need_field(dispatcher, origin->event, name_field);
	return origin->task && origin->task_name;
}

bool dispatcher_build(struct dispatcher *dispatcher, const struct program *program,
		      struct executor *executor)
{
	for (size_t i = 0; i < executor_inlet_count(executor); i++) {
		struct inlet *inlet = executor_inlet(executor, i);

		LIST_EACH(ring_scan, program->ring_scans)
			if (ring_scan->scan == inlet_node(inlet) &&
			    !add_ring_scan(dispatcher, program, ring_scan, inlet))
				return false;
	}
	for (struct origin *origin = dispatcher->origins; origin; origin = origin->next)
		if (origin->parts == 1U << PART_EVENT && !origin->takers->next &&
		    origin->takers->reader.is_all_shortcuts)
			origin->plain = &origin->takers->reader;
	return !dispatcher->tasks ||
	       (add_task_event(dispatcher, "task", "task_newtask", TASK_BORN, "comm") &&
		add_task_event(dispatcher, "sched", "sched_process_free", TASK_FREED, "comm") &&
		(!program->follows_names ||
		 add_task_event(dispatcher, "task", "task_rename", TASK_RENAMED, "newcomm")));
}

void dispatcher_free(struct dispatcher *dispatcher)
{
	for (struct origin *origin = dispatcher->origins; origin; origin = origin->next)
		for (struct taker *taker = origin->takers; taker; taker = taker->next)
			row_reader_free(&taker->reader);
	for (size_t i = 0; i < RING_INSTANCES; i++)
		free(dispatcher->instances[i].items);
	stack_cache_clear(&dispatcher->stacks);
	arena_free(&dispatcher->arena);
}

static bool change_task(struct dispatcher *dispatcher, const struct origin *origin,
			const struct record *record)
{
	struct value name;
	uint64_t pid;

	if (!record_integer(record, origin->task, false, &pid) ||
	    !record_text(record, origin->task_name, &name) || name.type != TYPE_TEXT)
		return diag_system(dispatcher->diag, "a record of %s is too short",
				   origin->event->name);
	if (origin->change == TASK_FREED) {
		tasks_freed(dispatcher->tasks, pid);
		return true;
	}
	return (origin->change == TASK_BORN
			? tasks_born(dispatcher->tasks, pid, load_32(record->bytes + RECORD_PID_AT),
				     name.text)
			: tasks_renamed(dispatcher->tasks, pid, name.text)) ||
	       diag_no_memory(dispatcher->diag);
}

static struct record part_of(const struct bundle *bundle, unsigned part)
{
	if (!(bundle->parts & 1U << part))
		return (struct record){ 0 };
	return (struct record){ .bytes = (const unsigned char *)bundle->bytes.bytes +
					 bundle->instances[part].offset,
				.size = bundle->instances[part].size };
}

static bool read_stack(struct dispatcher *dispatcher, const struct bundle *bundle,
		       struct value *stack)
{
	struct record record = part_of(bundle, PART_STACK);
	size_t length;

	*stack = VALUE_NULL;
	if (!record.size || record.size < dispatcher->frames_offset)
		return true;
	length = (size_t)load_32(record.bytes + dispatcher->depth_offset) * dispatcher->long_size;
	if (length > record.size - dispatcher->frames_offset)
		length = record.size - dispatcher->frames_offset;
	return stack_from_addresses(
		&dispatcher->stacks,
		(struct text){ (const char *)record.bytes + dispatcher->frames_offset, length },
		dispatcher->long_size, stack, dispatcher->diag);
}

bool dispatcher_deliver(struct dispatcher *dispatcher, const struct origin *origin,
			struct occurrence *occurrence, const struct bundle *bundle)
{
	if (origin->change)
		return change_task(dispatcher, origin, &occurrence->record);
	if (bundle && !read_stack(dispatcher, bundle, &occurrence->stack))
		return false;
	for (struct taker *taker = origin->takers; taker; taker = taker->next) {
		if (bundle && taker->probe_part)
			occurrence->supplement = part_of(bundle, taker->probe_part);
		if (taker->reader.wants_comm && dispatcher->tasks)
			occurrence->comm = tasks_name(
				dispatcher->tasks,
				load_32(occurrence->record.bytes + RECORD_PID_AT), occurrence->cpu);
		if (!row_reader_push(&taker->reader, occurrence))
			return false;
	}
	return true;
}

uint64_t dispatcher_unreadable(const struct dispatcher *dispatcher)
{
	uint64_t count = 0;

	for (const struct origin *origin = dispatcher->origins; origin; origin = origin->next)
		for (const struct taker *taker = origin->takers; taker; taker = taker->next)
			count += taker->reader.unreadable;
	return count;
}
