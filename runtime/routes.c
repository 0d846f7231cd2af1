#include "runtime/routes.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/page.h"
#include "runtime/tasks.h"
#include "source/source.h"

static const struct event *read_event(struct routes *routes, const char *system, const char *name)
{
	return source_read_event(routes->stacks.catalog, system, name, routes->diag);
}

static const struct field *need_field(struct routes *routes, const struct event *event,
				      const char *name)
{
	const struct field *field = event_field(event, name);

	if (!field)
		diag_system(routes->diag, "the event %s has no field %s", event->name, name);
	return field;
}

static struct route *route_of(struct routes *routes, unsigned place, const struct event *event)
{
	struct place_routes *table = &routes->places[place];
	size_t type = (uint16_t)event->id;

	if (type >= table->count) {
		struct route *items = reallocarray(table->items, type + 1, sizeof(*items));

		if (!items) {
			diag_no_memory(routes->diag);
			return NULL;
		}
		memset(items + table->count, 0, (type + 1 - table->count) * sizeof(*items));
		*table = (struct place_routes){ items, type + 1 };
	}
	return &table->items[type];
}

static struct origin *origin_of(struct routes *routes, unsigned place, const char *system,
				const char *name)
{
	const struct event *event = read_event(routes, system, name);
	struct route *route = event ? route_of(routes, place, event) : NULL;
	struct origin *origin;

	if (!route || route->origin)
		return route ? route->origin : NULL;
	origin = NEW(&routes->arena, struct origin);
	if (!origin) {
		diag_no_memory(routes->diag);
		return NULL;
	}
	*origin = (struct origin){ .event = event,
				   .index = routes->origin_count++,
				   .parts = 1U << PART_EVENT,
				   .next = routes->origins };
	routes->origins = origin;
	*route = (struct route){ origin, PART_EVENT, true };
	return origin;
}

static bool expect_stack(struct routes *routes, unsigned place, struct origin *origin)
{
	const struct event *event = read_event(routes, "ftrace", "kernel_stack");
	const struct field *depth = event ? need_field(routes, event, "size") : NULL;
	const struct field *frames = depth ? need_field(routes, event, "caller") : NULL;
	struct route *route = frames ? route_of(routes, place, event) : NULL;

	if (!route)
		return false;
	*route = (struct route){ NULL, PART_STACK, true };
	routes->depth_offset = depth->offset;
	routes->frames_offset = frames->offset;
	origin->parts |= 1U << PART_STACK;
	return true;
}

static bool expect_probe(struct routes *routes, const char *system, const struct feed *feed,
			 struct origin *origin, struct taker *taker)
{
	const struct event *event = read_event(routes, system, feed->probe);
	struct route *route = event ? route_of(routes, feed->place, event) : NULL;

	if (!route)
		return false;
	if (!route->is_known) {
		unsigned part = PART_PROBES;

		while (part < MOST_PARTS && origin->parts & 1U << part)
			part++;
		if (part == MOST_PARTS)
			return diag_query(routes->diag, feed->scan->span,
					  "too many tables read text through %s", feed->event);
		origin->parts |= 1U << part;
		*route = (struct route){ origin, part, true };
	}
	taker->probe_part = route->part;
	LIST_EACH(supplement, feed->supplements) {
		const struct field *field = need_field(routes, event, supplement->field);

		if (!field)
			return false;
		row_reader_relocate(&taker->reader, supplement->column, field, true);
	}
	return true;
}

static bool locate_columns(struct routes *routes, const struct feed *feed, struct origin *origin,
			   struct row_reader *reader)
{
	const struct field *field;

	for (size_t i = 0; i < reader->width; i++) {
		const struct scan_column *column = &feed->scan->scan.columns.items[i];

		if (reader->columns[i].in_supplement || !column->field ||
		    column->reading >= READ_TIME)
			continue;
		field = need_field(routes, origin->event, column->field->name);
		if (!field)
			return false;
		row_reader_relocate(reader, i, field, false);
	}
	row_reader_prepare(reader);
	if (!feed->time_field)
		return true;
	field = need_field(routes, origin->event, feed->time_field);
	origin->time_offset = field ? field->offset : 0;
	return field != NULL;
}

static bool add_feed(struct routes *routes, const struct program *program, const struct feed *feed,
		     struct inlet *inlet)
{
	struct origin *origin = origin_of(routes, feed->place, feed->system, feed->event);
	struct taker *taker = origin ? NEW(&routes->arena, struct taker) : NULL, **last;

	if (!taker)
		return diag_no_memory(routes->diag);
	for (last = &origin->takers; *last; last = &(*last)->next)
		;
	*last = taker;
	if (!row_reader_init(&taker->reader, inlet, routes->diag))
		return false;
	taker->reader.reports_cut_text = feed->reports_cut_text;
	return (!feed->probe || expect_probe(routes, program->prefix, feed, origin, taker)) &&
	       (!feed->wants_stack || expect_stack(routes, feed->place, origin)) &&
	       locate_columns(routes, feed, origin, &taker->reader);
}

static bool add_task_event(struct routes *routes, const char *system, const char *name,
			   enum task_change change, const char *name_field)
{
	struct origin *origin = origin_of(routes, PLACE_TASKS, system, name);

	if (!origin)
		return false;
	origin->change = change;
	origin->task = need_field(routes, origin->event, "pid");
	origin->task_name = need_field(routes, origin->event, name_field);
	return origin->task && origin->task_name;
}

bool routes_build(struct routes *routes, const struct program *program, struct executor *executor)
{
	for (size_t i = 0; i < executor_inlet_count(executor); i++) {
		struct inlet *inlet = executor_inlet(executor, i);

		LIST_EACH(feed, program->feeds)
			if (feed->scan == inlet_node(inlet) &&
			    !add_feed(routes, program, feed, inlet))
				return false;
	}
	for (struct origin *origin = routes->origins; origin; origin = origin->next)
		if (origin->parts == 1U << PART_EVENT && !origin->takers->next &&
		    origin->takers->reader.is_all_shortcuts)
			origin->plain = &origin->takers->reader;
	return !routes->tasks ||
	       (add_task_event(routes, "task", "task_newtask", TASK_BORN, "comm") &&
		add_task_event(routes, "sched", "sched_process_free", TASK_FREED, "comm") &&
		(!program->follows_names ||
		 add_task_event(routes, "task", "task_rename", TASK_RENAMED, "newcomm")));
}

void routes_free(struct routes *routes)
{
	for (struct origin *origin = routes->origins; origin; origin = origin->next)
		for (struct taker *taker = origin->takers; taker; taker = taker->next)
			row_reader_free(&taker->reader);
	for (size_t i = 0; i < RING_PLACES; i++)
		free(routes->places[i].items);
	stack_cache_clear(&routes->stacks);
	arena_free(&routes->arena);
}

static bool change_task(struct routes *routes, const struct origin *origin,
			const struct record *record)
{
	struct value name;
	uint64_t pid;

	if (!record_integer(record, origin->task, false, &pid) ||
	    !record_text(record, origin->task_name, &name) || name.type != TYPE_TEXT)
		return diag_system(routes->diag, "a record of %s is too short",
				   origin->event->name);
	if (origin->change == TASK_FREED) {
		tasks_freed(routes->tasks, pid);
		return true;
	}
	return (origin->change == TASK_BORN
			? tasks_born(routes->tasks, pid, load_32(record->bytes + RECORD_PID_AT),
				     name.text)
			: tasks_renamed(routes->tasks, pid, name.text)) ||
	       diag_no_memory(routes->diag);
}

static struct record part_of(const struct bundle *bundle, unsigned part)
{
	if (!(bundle->parts & 1U << part))
		return (struct record){ 0 };
	return (struct record){ .bytes = (const unsigned char *)bundle->bytes.bytes +
					 bundle->places[part].offset,
				.size = bundle->places[part].size };
}

static bool read_stack(struct routes *routes, const struct bundle *bundle, struct value *stack)
{
	struct record record = part_of(bundle, PART_STACK);
	size_t length;

	*stack = VALUE_NULL;
	if (!record.size || record.size < routes->frames_offset)
		return true;
	length = (size_t)load_32(record.bytes + routes->depth_offset) * routes->long_size;
	if (length > record.size - routes->frames_offset)
		length = record.size - routes->frames_offset;
	return stack_from_addresses(
		&routes->stacks,
		(struct text){ (const char *)record.bytes + routes->frames_offset, length },
		routes->long_size, stack, routes->diag);
}

bool routes_deliver(struct routes *routes, const struct origin *origin,
		    struct occurrence *occurrence, const struct bundle *bundle)
{
	if (origin->change)
		return change_task(routes, origin, &occurrence->record);
	if (bundle && !read_stack(routes, bundle, &occurrence->stack))
		return false;
	for (struct taker *taker = origin->takers; taker; taker = taker->next) {
		if (bundle && taker->probe_part)
			occurrence->supplement = part_of(bundle, taker->probe_part);
		if (taker->reader.wants_comm && routes->tasks)
			occurrence->comm = tasks_name(
				routes->tasks, load_32(occurrence->record.bytes + RECORD_PID_AT),
				occurrence->cpu);
		if (!row_reader_push(&taker->reader, occurrence))
			return false;
	}
	return true;
}

uint64_t routes_unreadable(const struct routes *routes)
{
	uint64_t count = 0;

	for (const struct origin *origin = routes->origins; origin; origin = origin->next)
		for (const struct taker *taker = origin->takers; taker; taker = taker->next)
			count += taker->reader.unreadable;
	return count;
}
