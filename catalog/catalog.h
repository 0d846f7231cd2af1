/* catalog/catalog.h - all that the compiler may know of a machine or a recording. */
#ifndef CATALOG_CATALOG_H
#define CATALOG_CATALOG_H

#include "base/diag.h"
#include "base/task_set.h"
#include "catalog/event.h"
#include "catalog/facts.h"

struct event_name {
	const char *system, *name;
};

/* An event's format file, as tracefs has it. */
struct format_text {
	const char *system, *text;
};

struct event_names {
	const struct event_name *items;
	size_t count;
};

/* The system calls of some machine, by number. Either name may be NULL. */
struct syscall_table {
	const char **names, **events;
	size_t count;
};

enum {
	SYSCALL_NUMBERS = 8192
};

struct answers;
struct catalog;
struct probe_ops;
struct traceable_ops;

/*
 * What a lookup returns lives as long as the catalog, and asking again gives the same pointer.
 * One that fails returns NULL or false and fills `diag`, with no span.
 */
struct catalog_ops {
	/* `system` may be NULL. Ignores case. The error names the nearest event, or the choices. */
	const struct event *(*find_event)(struct catalog *catalog, const char *system,
					  const char *name, struct diag *diag);
	/* Sorted by system, then name. */
	bool (*list_events)(struct catalog *catalog, struct event_names *names, struct diag *diag);
	/* The name of the function at `address`, or NULL. Fills `diag` only if the system fails. */
	const char *(*find_symbol)(struct catalog *catalog, uint64_t address, uint64_t *offset,
				   struct diag *diag);
	/* The address of a symbol of the kernel itself, or 0. Fails as find_symbol. May be NULL. */
	uint64_t (*find_address)(struct catalog *catalog, const char *name, struct diag *diag);
	/* Adds a stack frame as the kernel writes it: name+0x5d/0xd0 [module], or the address. */
	void (*add_frame)(struct catalog *catalog, uint64_t address, struct buffer *out,
			  struct diag *diag);
	/* Adds a user's name, or the number. NULL where the users are another machine's. */
	void (*add_user_name)(struct catalog *catalog, uint64_t uid, struct buffer *out,
			      struct diag *diag);
	/*
	 * Whether a file holds a record of `event`; unknown after a failure. It may read the whole
	 * file, so no query may be running. NULL where every event can come.
	 */
	enum truth (*is_recorded)(struct catalog *catalog, const struct event *event,
				  struct diag *diag);
};

struct catalog {
	const struct catalog_ops *ops;
	const struct probe_ops *probe_ops;	   /* NULL where nothing can be probed */
	const struct traceable_ops *traceable_ops; /* the same */
	/* NULL for those that histql was built with. Empty where the numbers are not known. */
	const struct syscall_table *syscalls;
	struct facts facts;
	const char *uname; /* of its machine, as `uname -snrm` prints it; or NULL */
	unsigned cpus;	   /* possible ones, online or not */
	/* From an event's time to nanoseconds since 1970. A live one is set as each run starts. */
	uint64_t wall_clock_offset;
	bool has_wall_clock; /* of a recording: its file gives that offset */
	/* Of the run that made a recording: its $target, and its --only or -p; or 0 and NULL. */
	uint64_t recorded_target;
	const struct task_set *recorded_scope;
	bool recorded_in_cgroup;
	struct answers *answers; /* of a run that is being recorded, and of its file; else NULL */
	bool is_recording;
	bool has_user_stacks;			 /* of a recording */
	bool holds_kernel_text, holds_user_text; /* a recording: some of what pointers lead to */
	bool is_bare;	       /* it has no events: the binder fails where it needs one */
	bool is_found_lacking; /* and sets this */
	bool is_swapped;       /* its machine's byte order is not ours */
};

/* Whether it is a file with nothing but its events' fields: no probes, samplers or tasks. */
static inline bool catalog_has_only_events(const struct catalog *catalog)
{
	return catalog->is_recording && !catalog->answers;
}

/* 'lseek' for 8, or NULL; and back, or -1. */
const char *catalog_syscall_name(const struct catalog *catalog, int64_t id);
int64_t catalog_syscall_id(const struct catalog *catalog, struct text name);

/* What follows sys_enter_ in the name of the call's own event: 'newstat' for stat. Or NULL. */
const char *catalog_syscall_event(const struct catalog *catalog, int64_t id);

/* Whether histql was built with the system calls of `machine`, as `uname -m` names it. */
bool machine_is_native(const char *machine);

/* 'EBADF' for 9 or -9, or NULL. */
const char *errno_name(int64_t number);

/* Adds the name or the flags of `value`, or the number where it has none. */
void symbols_name(const struct symbols *symbols, const struct value *value, struct buffer *out);

#endif
