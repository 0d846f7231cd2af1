/* source/machine/machine.h - the state and the files that the parts of a machine's catalog share.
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

#define ROOT_HINT "Run histql as root, or use a recording (-i) or a saved schema (-t)."

struct field_set;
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
	struct buffer users;		    /* /etc/passwd, once it is needed */
	struct target *targets;
	struct field_set *field_sets;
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

/* The file's contents, in `text`; or NULL if it cannot be read. */
const char *machine_read_if_present(struct machine *machine, const char *path);

/* Reads them once. A schema may have none. */
bool machine_load_kallsyms(struct machine *machine, struct diag *diag);

/* Whether a module came or went since the last call. The symbols are then read anew. */
bool machine_modules_changed(struct machine *machine);

/* Three of the catalog's operations. */
const char *machine_find_symbol(struct catalog *catalog, uint64_t address, uint64_t *offset,
				struct diag *diag);
uint64_t machine_find_address(struct catalog *catalog, const char *name, struct diag *diag);
void machine_add_frame(struct catalog *catalog, uint64_t address, struct buffer *out,
		       struct diag *diag);

#endif
