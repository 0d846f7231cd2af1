/* runtime/ring/dispatch.h - what each record in a ring is, and which scans read it. */
#ifndef RUNTIME_RING_DISPATCH_H
#define RUNTIME_RING_DISPATCH_H

#include "codegen/program.h"
#include "runtime/perf/rings.h"
#include "runtime/ring/own_threads.h"
#include "runtime/rows.h"
#include "runtime/stacks.h"
#include "runtime/tasks/changes.h"

/* Rings are in the program's instances, and in the instance that follows tasks. */
enum {
	INSTANCE_TASKS = INSTANCES,
	RING_INSTANCES,
};

/*
 * An event can come as several records, its parts: its own, its stack, and one of each event probe
 * that fetches text for it. Those are numbered from PART_PROBES on.
 */
enum {
	PART_EVENT,
	PART_STACK,
	PART_PROBES,
	MOST_PARTS = 32,
};

/* A scan that reads an event. */
struct ring_subscriber {
	struct row_reader reader;
	const struct ring_scan *ring_scan;
	unsigned probe_part;	      /* or 0 */
	struct ring_subscriber *next; /* in the executor's order */
};

/* One kind of event in one instance. */
struct event_type {
	const struct event *event;
	size_t index;
	struct ring_subscriber *subscribers;
	size_t cut_size; /* the kernel has cut the strings of a record that is so long; or 0 */
	bool hides_own; /* the reading threads' records are left out, but for those of interrupts */
	unsigned time_offset;		  /* of the time that the record carries; or 0 */
	uint32_t parts;			  /* a bit for each part that is expected */
	const struct task_change *change; /* or NULL */
	size_t sampler;			  /* its number, from 1; or 0 */
	struct event_type *next;
};

struct record_role {
	struct event_type *event_type; /* NULL for a stack, which belongs to the event before it */
	unsigned part;
	bool is_known;
	bool is_whole;		   /* the record is all of its event, and has its time */
	struct row_reader *reader; /* its only one, if that needs just the record and the tasks */
};

/* Indexed by a record's type. */
struct dispatch_table {
	struct record_role *items;
	size_t count;
};

/* The records of an event that has more than one. */
struct record_group {
	const struct event_type *event_type;
	uint32_t parts, pid;
	struct record_group **slot; /* where it waits for more parts; or NULL */
	struct record_group *next_spare;
	struct buffer bytes;
	struct {
		uint32_t offset, size;
	} extents[MOST_PARTS]; /* in `bytes`; the event's own record stays in its page */
};

struct dispatcher {
	struct dispatch_table instances[RING_INSTANCES];
	struct executor *executor;
	struct event_type *event_types;
	size_t event_type_count;
	struct own_threads *own;
	struct scope *tasks;
	const struct task_changes *changes; /* with `tasks` */
	struct perf_rings *perf;	    /* or NULL */
	struct recorder *recorder;	    /* or NULL */
	struct event_type **sampled;	    /* for each sampler that gives rows */
	struct buffer sample_record, cut_stack;
	struct stack_cache stacks;
	unsigned long_size;		      /* the kernel's */
	unsigned depth_offset, frames_offset; /* in a stack's record */
	struct losses *losses;
	struct diag *diag;
	struct arena arena;
};

/* Set `tasks`, `changes` and `perf` (or not), `stacks.catalog`, `long_size`, `losses` and `diag`
 * first, and zero the rest. */
bool dispatcher_build(struct dispatcher *dispatcher, const struct program *program,
		      struct executor *executor);
void dispatcher_free(struct dispatcher *dispatcher);

/* `raw` has its record, time and CPU. `group` is NULL for an event of one record. */
bool dispatcher_deliver(struct dispatcher *dispatcher, const struct event_type *event_type,
			struct raw_event *raw, const struct record_group *group);

/* runtime/ring/dispatch_samples.c: uses a record of perf's in its turn, and frees it. */
bool dispatcher_deliver_perf(struct dispatcher *dispatcher, struct queued_record *queued);

uint64_t dispatcher_unreadable(const struct dispatcher *dispatcher);

#endif
