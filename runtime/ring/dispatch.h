/* runtime/ring/dispatch.h - what each record in a ring is, and who takes it. */
#ifndef RUNTIME_RING_DISPATCH_H
#define RUNTIME_RING_DISPATCH_H

#include "codegen/program.h"
#include "runtime/rows.h"
#include "runtime/stacks.h"

/* Rings are in the program's places, and in the instance that follows tasks. */
enum {
	INSTANCE_TASKS = INSTANCES,
	RING_INSTANCES,
};

/* An event can come as several records. Each event probe's is a part from PART_PROBES on. */
enum {
	PART_EVENT,
	PART_STACK,
	PART_PROBES,
	MOST_PARTS = 32,
};

enum task_change {
	TASK_UNCHANGED,
	TASK_BORN,
	TASK_RENAMED,
	TASK_FREED,
};

struct taker {
	struct row_reader reader;
	unsigned probe_part; /* or 0 */
	struct taker *next;  /* in the executor's order */
};

/* One event of one place. */
struct origin {
	const struct event *event;
	size_t index;
	struct taker *takers;
	struct row_reader *plain; /* its only reader, if that needs nothing but shortcuts */
	unsigned time_offset;	  /* of the time that the record carries; or 0 */
	uint32_t parts;		  /* a bit for each that is expected */
	enum task_change change;
	const struct field *task, *task_name; /* that a change is about */
	struct origin *next;
};

struct record_role {
	struct origin *origin; /* NULL for a stack, which belongs to the event before it */
	unsigned part;
	bool is_known;
};

/* Indexed by a record's type. */
struct dispatch_table {
	struct record_role *items;
	size_t count;
};

/* The records of an event that has more than one. */
struct bundle {
	const struct origin *origin;
	uint32_t parts, pid;
	struct bundle **slot; /* where it waits for more; or NULL */
	struct bundle *next_spare;
	struct buffer bytes;
	struct {
		uint32_t offset, size;
	} instances[MOST_PARTS];
};

struct dispatcher {
	struct dispatch_table instances[RING_INSTANCES];
	struct origin *origins;
	size_t origin_count;
	struct scope *tasks;
	struct stack_cache stacks;
	unsigned long_size;		      /* the kernel's */
	unsigned depth_offset, frames_offset; /* in a stack's record */
	struct losses *losses;
	struct diag *diag;
	struct arena arena;
};

/* Set `tasks` (or not), `stacks.catalog`, `long_size`, `losses` and `diag` first, and zero the
 * rest. */
bool dispatcher_build(struct dispatcher *dispatcher, const struct program *program,
		      struct executor *executor);
void dispatcher_free(struct dispatcher *dispatcher);

/* `occurrence` has its record, time and CPU. `bundle` is NULL for an event of one record. */
bool dispatcher_deliver(struct dispatcher *dispatcher, const struct origin *origin,
			struct occurrence *occurrence, const struct bundle *bundle);
uint64_t dispatcher_unreadable(const struct dispatcher *dispatcher);

#endif
