/* source/machine/machine.h - the catalog of one machine, running or saved, as its parts share it.
 */
#ifndef SOURCE_MACHINE_MACHINE_H
#define SOURCE_MACHINE_MACHINE_H

#include <sys/utsname.h>

#include "catalog/catalog.h"
#include "source/kallsyms.h"

/* Where a saved schema keeps what tracefs does not have. */
#define SCHEMA_SYMBOLS "kallsyms"
#define SCHEMA_FORBIDDEN "blacklist"
#define SCHEMA_TYPES "btf"

#define LIVE_FORBIDDEN "/sys/kernel/debug/kprobes/blacklist"
#define LIVE_TYPES "/sys/kernel/btf"
#define TRACEABLE_FUNCTIONS "available_filter_functions"

struct known_event;
struct target;
struct tep_handle;
struct type_file;

/*
 * Both arenas jump to `exhausted`, which each entry point sets. All else that a call holds while
 * it allocates is kept here, so that the jump loses nothing.
 */
struct machine {
	struct catalog catalog;
	bool is_live;
	const char *path;
	int directory;
	char architecture[sizeof(((struct utsname *)0)->machine)]; /* "" if it is not known */
	unsigned long_size;
	struct syscall_table syscalls;

	jmp_buf exhausted;
	struct arena arena;
	struct arena scratch; /* emptied by the next entry point */
	struct buffer text, systems, listing;
	struct tep_handle *parser;

	struct known_event *events;
	struct event_names names;
	struct kallsyms kallsyms;
	bool has_kallsyms;
	LIST(struct kallsyms) old_kallsyms; /* names that were handed out point into them */
	const char *modules;		    /* those that were loaded when last looked at */
	struct target *targets;
	struct type_file *type_files;
};

static inline struct machine *machine_of(struct catalog *catalog)
{
	return (struct machine *)catalog;
}

/* For an entry point whose setjmp() has returned again. Returns NULL. */
void *machine_exhausted(struct diag *diag);

/* Reports that a file of the machine could not be read. Returns false. */
bool machine_unreadable(const struct machine *machine, const char *path, int error,
			struct diag *diag);

/* Reads them once. A schema may have none. */
bool machine_load_kallsyms(struct machine *machine, struct diag *diag);

/* Whether a module came or went since the last call. The symbols are then read anew. */
bool machine_modules_changed(struct machine *machine);

/* source/probes/probes.c */
extern const struct probe_ops machine_probe_ops;

/* source/machine/events.c */
const struct event *machine_find_event(struct catalog *catalog, const char *system,
				       const char *name, struct diag *diag);
bool machine_list_events(struct catalog *catalog, struct event_names *names, struct diag *diag);

/* source/machine/schema.c: fills in the features, the CPUs, the architecture and the system calls.
 */
bool machine_read_manifest(struct machine *machine, bool *found, struct diag *diag);

#endif
