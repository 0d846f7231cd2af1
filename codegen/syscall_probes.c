/*
 * codegen/syscall_probes.c - puts a kprobe in the place of a system call's event.
 *
 * Many kernels' event probes fetch one byte of a `char *`, and so cannot follow it. The function
 * that runs the call comes right after the event, and is given the task's saved registers:
 *
 *     SELECT filename FROM sys_enter_openat
 *
 *     define    p:P/P_entry1 __x64_sys_openat filename_1=+0(+104($arg1)):ustring
 */
#include "codegen/syscall_probes.h"

#include <string.h>

#include "catalog/probe.h"
#include "codegen/probe.h"

enum {
	COMMON_FIELDS = 4
};

/* Not Arm, where 32-bit programs or the kernel itself call the same functions. */
static const struct wrapper {
	const char *prefix;
	int64_t offsets[PROBE_ARGUMENTS]; /* in struct pt_regs */
} wrappers[] = {
	{ "__x64_sys_", { 112, 104, 96, 56, 72, 64 } },
	{ "__s390x_sys_", { 152, 48, 56, 64, 72, 80 } },
};

static const char entry_prefix[] = "sys_enter_";

struct scans {
	struct node **items;
	size_t count, capacity;
};

static void find_entries(struct arena *arena, struct node *node, struct scans *scans)
{
	struct node *inputs[3];

	for (size_t i = node_inputs(node, inputs); i > 0; i--)
		find_entries(arena, inputs[i - 1], scans);
	if (node->kind == NODE_SCAN && node->scan.event->class == EVENT_SYSCALL &&
	    !strncmp(node->scan.event->name, entry_prefix, strlen(entry_prefix)))
		LIST_PUSH(arena, *scans, node);
}

/* Whether any scan of `event` reads a column in that way. */
static bool is_read(struct scans scans, const struct event *event, enum reading reading)
{
	LIST_EACH(scan, scans)
		LIST_EACH(column, (*scan)->scan.columns)
			if ((*scan)->scan.event == event && column->reading == reading)
				return true;
	return false;
}

static bool follows_char_pointer(struct scans scans, const struct event *event)
{
	LIST_EACH(scan, scans)
		LIST_EACH(column, (*scan)->scan.columns)
			if ((*scan)->scan.event == event &&
			    field_needs_probe(event, column->field) &&
			    fetch_reads_char_pointer(event, column->field))
				return true;
	return is_read(scans, event, READ_USER_TEXT);
}

/* What an event probe would fetch by way of a field, the probe does by way of that one's register.
 */
static const struct field *moved_field(struct arena *arena, const struct event *probe,
				       const struct field *field)
{
	const struct fetch *first;
	struct field *moved;
	struct fetch *fetch;

	if (!field->fetches)
		return event_field(probe, field->name);
	if (field->fetches->origin != FETCH_FIELD)
		return field;
	first = event_field(probe, field->fetches->name)->fetches;
	moved = arena_copy(arena, field, sizeof(*field));
	moved->fetches = fetch = arena_copy(arena, field->fetches, sizeof(*fetch));
	memmove(fetch->offsets + first->depth, fetch->offsets, fetch->depth * sizeof(int64_t));
	memcpy(fetch->offsets, first->offsets, first->depth * sizeof(int64_t));
	fetch->depth += first->depth;
	fetch->origin = first->origin;
	fetch->operand = first->operand;
	return moved;
}

/* The probe's fields have the names, the order and the types of the event's. */
static const struct event *with_fields(struct arena *arena, const struct event *event,
				       const struct event *function, const struct wrapper *wrapper,
				       int64_t number)
{
	struct event *probe = NEW(arena, struct event);

	*probe = (struct event){ .name = event->name,
				 .class = EVENT_KPROBE,
				 .sites = function->sites,
				 .stands_for = event };
	for (size_t i = 0; i < COMMON_FIELDS; i++)
		LIST_PUSH(arena, probe->fields, function->fields.items[i]);
	for (size_t i = COMMON_FIELDS; i < event->fields.count; i++) {
		struct field *field = arena_copy(arena, event->fields.items[i], sizeof(*field));
		struct fetch fetch = { .origin = FETCH_CONSTANT, .operand = (uint64_t)number };

		if (i > COMMON_FIELDS)
			fetch = (struct fetch){
				.origin = FETCH_ARGUMENT,
				.operand = 1,
				.offsets = { wrapper->offsets[i - COMMON_FIELDS - 1] },
				.depth = 1
			};
		field->fetches = arena_copy(arena, &fetch, sizeof(fetch));
		LIST_PUSH(arena, probe->fields, field);
	}
	return probe;
}

static int64_t number_of(const struct catalog *catalog, const char *call)
{
	for (int64_t id = 0; id < SYSCALL_NUMBERS; id++) {
		const char *name = catalog_syscall_event(catalog, id);

		if (name && !strcmp(name, call))
			return id;
	}
	return -1;
}

static const struct event *probe_for(struct arena *arena, struct catalog *catalog,
				     const struct event *event)
{
	const char *call = event->name + strlen(entry_prefix);
	int64_t number = number_of(catalog, call);

	/* After the common fields come the call's number and its arguments. */
	if (number < 0 || !catalog->probe_ops ||
	    event->fields.count > COMMON_FIELDS + 1 + PROBE_ARGUMENTS)
		return NULL;
	for (const struct wrapper *each = wrappers; each < wrappers + ARRAY_SIZE(wrappers);
	     each++) {
		const struct probe_request request = {
			.class = EVENT_KPROBE,
			.functions = arena_printf(arena, "%s%s", each->prefix, call),
		};
		const struct probe *function =
			catalog_find_probe(catalog, &request, NEW(arena, struct diag));

		if (function && function->event->sites.count == 1)
			return with_fields(arena, event, function->event, each, number);
	}
	return NULL;
}

void syscall_probes_substitute(struct arena *arena, struct catalog *catalog, struct node *tree)
{
	struct scans scans = { 0 };

	find_entries(arena, tree, &scans);
	LIST_EACH(first, scans) {
		const struct event *event = (*first)->scan.event, *probe;

		/* The probe's stack would have other frames. */
		if (event_is_probe(event) || !follows_char_pointer(scans, event) ||
		    is_read(scans, event, READ_STACK) ||
		    (fact_holds(&catalog->facts, FACT_EVENT_PROBES) &&
		     fact_holds(&catalog->facts, FACT_EVENT_PROBE_POINTERS)) ||
		    !(probe = probe_for(arena, catalog, event)))
			continue;
		/* All at once, since a join of an event to itself must still see one event. */
		LIST_EACH(scan, scans) {
			if ((*scan)->scan.event != event)
				continue;
			(*scan)->scan.event = probe;
			LIST_EACH(column, (*scan)->scan.columns)
				if (column->field)
					column->field = moved_field(arena, probe, column->field);
		}
	}
}
