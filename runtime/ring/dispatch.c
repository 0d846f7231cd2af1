#include "runtime/ring/dispatch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/ring/page.h"
#include "runtime/save/recorder.h"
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
		table->items = items;
		table->count = type + 1;
	}
	return &table->items[type];
}

static struct event_type *event_type_new(struct dispatcher *dispatcher, const struct event *event)
{
	struct event_type *event_type = NEW(&dispatcher->arena, struct event_type);

	if (!event_type) {
		diag_no_memory(dispatcher->diag);
		return NULL;
	}
	*event_type = (struct event_type){ .event = event,
					   .index = dispatcher->event_type_count++,
					   .parts = 1U << PART_EVENT,
					   .next = dispatcher->event_types };
	dispatcher->event_types = event_type;
	return event_type;
}

static struct event_type *event_type_of(struct dispatcher *dispatcher, unsigned instance_id,
					const char *system, const char *name)
{
	const struct event *event = read_event(dispatcher, system, name);
	struct record_role *role = event ? role_of(dispatcher, instance_id, event) : NULL;

	if (role && !role->event_type)
		*role = (struct record_role){ .event_type = event_type_new(dispatcher, event),
					      .part = PART_EVENT,
					      .is_known = true };
	return role ? role->event_type : NULL;
}

static struct event_type *scanned_type(struct dispatcher *dispatcher,
				       const struct ring_scan *ring_scan)
{
	const struct event *event = ring_scan->scan->scan.event;
	struct event_type **sampled;

	if (!ring_scan->reads_samples)
		return event_type_of(dispatcher, ring_scan->instance_id, ring_scan->system,
				     ring_scan->event);
	sampled = &dispatcher->sampled[ring_scan->sampler - 1];
	if (event->class != EVENT_SAMPLE)
		event = read_event(dispatcher, ring_scan->system, ring_scan->event);
	if (event && !*sampled)
		*sampled = event_type_new(dispatcher, event);
	return *sampled;
}

static bool expect_stack(struct dispatcher *dispatcher, unsigned instance_id,
			 struct event_type *event_type)
{
	const struct event *event = read_event(dispatcher, "ftrace", "kernel_stack");
	const struct field *depth = event ? need_field(dispatcher, event, "size") : NULL;
	const struct field *frames = depth ? need_field(dispatcher, event, "caller") : NULL;
	struct record_role *role = frames ? role_of(dispatcher, instance_id, event) : NULL;

	if (!role)
		return false;
	*role = (struct record_role){ .event_type = NULL, .part = PART_STACK, .is_known = true };
	dispatcher->depth_offset = depth->offset;
	dispatcher->frames_offset = frames->offset;
	event_type->parts |= 1U << PART_STACK;
	return true;
}

static bool expect_probe(struct dispatcher *dispatcher, const char *system,
			 const struct ring_scan *ring_scan, struct event_type *event_type,
			 struct ring_subscriber *subscriber)
{
	const struct event *event = read_event(dispatcher, system, ring_scan->probe);
	struct record_role *role =
		event ? role_of(dispatcher, ring_scan->instance_id, event) : NULL;

	if (!role)
		return false;
	if (!role->is_known) {
		unsigned part = PART_PROBES;

		while (part < MOST_PARTS && event_type->parts & 1U << part)
			part++;
		if (part == MOST_PARTS)
			return diag_query(dispatcher->diag, ring_scan->scan->span,
					  "too many tables read text through %s", ring_scan->event);
		event_type->parts |= 1U << part;
		*role = (struct record_role){ .event_type = event_type,
					      .part = part,
					      .is_known = true };
	}
	subscriber->probe_part = role->part;
	LIST_EACH(supplement, ring_scan->supplements) {
		const struct field *field = need_field(dispatcher, event, supplement->field);

		if (!field)
			return false;
		row_reader_relocate(&subscriber->reader, supplement->column, field, true);
	}
	return true;
}

static bool locate_columns(struct dispatcher *dispatcher, const struct ring_scan *ring_scan,
			   struct event_type *event_type, struct row_reader *reader)
{
	const struct field *field;

	for (size_t i = 0; i < reader->width; i++) {
		const struct scan_column *column = &ring_scan->scan->scan.columns.items[i];

		if (reader->columns[i].in_eprobe || !column->field)
			continue;
		field = need_field(dispatcher, event_type->event, column->field->name);
		if (!field)
			return false;
		row_reader_relocate(reader, i, field, false);
	}
	row_reader_prepare(reader);
	if (!ring_scan->time_field)
		return true;
	field = need_field(dispatcher, event_type->event, ring_scan->time_field);
	event_type->time_offset = field ? field->offset : 0;
	return field != NULL;
}

static bool add_ring_scan(struct dispatcher *dispatcher, const struct program *program,
			  const struct ring_scan *ring_scan, struct inlet *inlet)
{
	struct event_type *event_type = scanned_type(dispatcher, ring_scan);
	enum event_class class = ring_scan->scan->scan.event->class;
	struct ring_subscriber *subscriber =
				       event_type ? NEW(&dispatcher->arena, struct ring_subscriber)
						  : NULL,
			       **last;

	if (!subscriber)
		return diag_no_memory(dispatcher->diag);
	for (last = &event_type->subscribers; *last; last = &(*last)->next)
		;
	*last = subscriber;
	subscriber->ring_scan = ring_scan;
	event_type->sampler = ring_scan->sampler;
	/* A uprobe gathers its fields in one page, after a head and an address. */
	if (class == EVENT_UPROBE || class == EVENT_URETPROBE)
		event_type->cut_size = (size_t)sysconf(_SC_PAGESIZE) + RECORD_HEAD_BYTES;
	event_type->hides_own = event_hides_own(ring_scan->scan->scan.event);
	if (ring_scan->own_pid)
		own_threads_add(dispatcher->own, ring_scan->own_pid, 0);
	if (!row_reader_init(&subscriber->reader, inlet, dispatcher->diag))
		return false;
	subscriber->reader.tasks = dispatcher->tasks;
	if (ring_scan->reports_cut_text)
		subscriber->reader.cut_texts = &dispatcher->losses->events[LOSS_CUT_TEXT];
	return (!ring_scan->probe ||
		expect_probe(dispatcher, program->prefix, ring_scan, event_type, subscriber)) &&
	       (!ring_scan->wants_stack ||
		expect_stack(dispatcher, ring_scan->instance_id, event_type)) &&
	       locate_columns(dispatcher, ring_scan, event_type, &subscriber->reader);
}

static bool add_task_changes(struct dispatcher *dispatcher)
{
	LIST_EACH(change, *dispatcher->changes) {
		struct record_role *role = role_of(dispatcher, INSTANCE_TASKS, change->event);
		struct event_type *event_type =
			role ? event_type_new(dispatcher, change->event) : NULL;

		if (!event_type)
			return false;
		event_type->change = change;
		*role = (struct record_role){ .event_type = event_type,
					      .part = PART_EVENT,
					      .is_known = true };
	}
	return true;
}

static void find_shortcuts(const struct dispatcher *dispatcher, struct record_role *role)
{
	const struct event_type *event_type = role->event_type;
	struct row_reader *reader;

	if (!event_type || event_type->parts != 1U << PART_EVENT)
		return;
	role->is_whole = !event_type->time_offset;
	reader = &event_type->subscribers->reader;
	if (!event_type->subscribers->next && !dispatcher->recorder &&
	    (reader->is_all_direct || reader->is_direct_but_tasks))
		role->reader = reader;
}

bool dispatcher_build(struct dispatcher *dispatcher, const struct program *program,
		      struct executor *executor)
{
	dispatcher->executor = executor;
	dispatcher->sampled =
		NEW_ARRAY(&dispatcher->arena, struct event_type *, program->samplers.count + 1);
	dispatcher->own = NEW(&dispatcher->arena, struct own_threads);
	if (!dispatcher->sampled || !dispatcher->own)
		return diag_no_memory(dispatcher->diag);
	for (size_t i = 0; i < executor_inlet_count(executor); i++) {
		struct inlet *inlet = executor_inlet(executor, i);

		LIST_EACH(ring_scan, program->ring_scans)
			if (ring_scan->scan == inlet_node(inlet) &&
			    !add_ring_scan(dispatcher, program, ring_scan, inlet))
				return false;
	}
	for (size_t i = 0; i < INSTANCES; i++)
		for (size_t type = 0; type < dispatcher->instances[i].count; type++)
			find_shortcuts(dispatcher, &dispatcher->instances[i].items[type]);
	return !dispatcher->tasks || add_task_changes(dispatcher);
}

void dispatcher_free(struct dispatcher *dispatcher)
{
	for (struct event_type *event_type = dispatcher->event_types; event_type;
	     event_type = event_type->next)
		for (struct ring_subscriber *subscriber = event_type->subscribers; subscriber;
		     subscriber = subscriber->next)
			row_reader_free(&subscriber->reader);
	for (size_t i = 0; i < RING_INSTANCES; i++)
		free(dispatcher->instances[i].items);
	stack_cache_clear(&dispatcher->stacks);
	buffer_free(&dispatcher->sample_record);
	buffer_free(&dispatcher->cut_stack);
	arena_free(&dispatcher->arena);
}

static struct record part_of(const struct record_group *group, unsigned part)
{
	if (!(group->parts & 1U << part))
		return (struct record){ 0 };
	return (struct record){ .bytes = (const unsigned char *)group->bytes.bytes +
					 group->extents[part].offset,
				.size = group->extents[part].size };
}

static bool read_stack(struct dispatcher *dispatcher, const struct record_group *group,
		       struct value *stack)
{
	struct record record = part_of(group, PART_STACK);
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

static void add_user_code(const struct dispatcher *dispatcher, const struct event_type *event_type,
			  struct raw_event *raw)
{
	raw->code = &dispatcher->perf->code;
	raw->sampler = event_type->sampler - 1;
	user_code_reach(raw->code, raw->time);
	if (event_type->sampler && !dispatcher->sampled[raw->sampler])
		raw->sample = user_code_take(raw->code, raw->sampler,
					     load_32(raw->record.bytes + RECORD_PID_AT));
}

bool dispatcher_deliver(struct dispatcher *dispatcher, const struct event_type *event_type,
			struct raw_event *raw, const struct record_group *group)
{
	if (event_type->change)
		return change_apply(dispatcher->tasks, event_type->change, &raw->record, raw->time,
				    dispatcher->diag);
	if (event_type->cut_size && raw->record.size >= event_type->cut_size)
		dispatcher->losses->events[LOSS_CUT_TEXT]++;
	if (group && !read_stack(dispatcher, group, &raw->stack))
		return false;
	if (dispatcher->perf)
		add_user_code(dispatcher, event_type, raw);
	for (struct ring_subscriber *subscriber = event_type->subscribers; subscriber;
	     subscriber = subscriber->next) {
		if (group && subscriber->probe_part)
			raw->eprobe_record = part_of(group, subscriber->probe_part);
		if (subscriber->reader.wants_comm && dispatcher->tasks)
			raw->comm =
				tasks_name(dispatcher->tasks,
					   load_32(raw->record.bytes + RECORD_PID_AT), raw->cpu);
		if (!row_reader_push(&subscriber->reader, raw))
			return false;
	}
	return !dispatcher->recorder ||
	       recorder_add(dispatcher->recorder, event_type, raw,
			    group ? part_of(group, PART_STACK) : (struct record){ 0 });
}

uint64_t dispatcher_unreadable(const struct dispatcher *dispatcher)
{
	uint64_t count = 0;

	for (const struct event_type *event_type = dispatcher->event_types; event_type;
	     event_type = event_type->next)
		for (const struct ring_subscriber *subscriber = event_type->subscribers; subscriber;
		     subscriber = subscriber->next)
			count += subscriber->reader.unreadable;
	return count;
}
