/*
 * source/machine/schema.c - a saved schema. Besides the formats, laid out as in tracefs, it has a
 * manifest of `KEY VALUE` lines, and what probes need. A reader skips the keys that it does not
 * know, so the version changes only when an old reader would go wrong.
 */
#include "source/machine/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "catalog/traits.h"
#include "source/file.h"
#include "source/machine/events.h"
#include "source/machine/source.h"

#define MANIFEST "histql-schema"
#define NO_EVENT "-"

enum {
	SCHEMA_VERSION = 1
};

static bool parse_below(const char *text, unsigned limit, unsigned *number)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	*number = (unsigned)value;
	return end != text && !*end && value < limit;
}

/* NUMBER NAME EVENT */
static bool parse_syscall(struct machine *machine, char *rest)
{
	struct syscall_table *table = &machine->syscalls;
	const char *number = strsep(&rest, " "), *name = strsep(&rest, " ");
	unsigned id;

	if (!rest || !parse_below(number, SYSCALL_NUMBERS, &id))
		return false;
	if (!table->names) {
		table->names = NEW_ARRAY(&machine->arena, const char *, SYSCALL_NUMBERS);
		table->events = NEW_ARRAY(&machine->arena, const char *, SYSCALL_NUMBERS);
	}
	table->names[id] = name;
	table->events[id] = strcmp(rest, NO_EVENT) != 0 ? rest : NULL;
	if (id >= table->count)
		table->count = id + 1;
	return true;
}

static bool parse_setting(struct machine *machine, const char *key, char *value)
{
	enum fact fact = fact_named(text_of(value));

	if (!strcmp(key, "syscall"))
		return parse_syscall(machine, value);
	if (!strcmp(key, "cpus"))
		return parse_below(value, UINT16_MAX, &machine->catalog.cpus);
	if (!strcmp(key, "long"))
		return parse_below(value, sizeof(uint64_t) + 1, &machine->long_size);
	if (!strcmp(key, "machine"))
		(void)snprintf(machine->architecture, sizeof(machine->architecture), "%s", value);
	if (fact < FACTS && (!strcmp(key, "has") || !strcmp(key, "lacks")))
		machine->catalog.facts.described[fact] = truth_of(!strcmp(key, "has"));
	return true;
}

static bool damaged(const struct machine *machine, struct diag *diag)
{
	diag_system(diag, "%s/" MANIFEST " is damaged", machine->path);
	return diag_hint(diag, "Save the schema again.");
}

bool machine_read_manifest(struct machine *machine, bool *found, struct diag *diag)
{
	int error = file_read(machine->directory, MANIFEST, &machine->text);
	unsigned version;
	char *rest, *line;

	*found = error != ENOENT;
	if (error)
		return !*found || machine_unreadable(machine, MANIFEST, error, diag);
	rest = arena_text(&machine->arena, machine->text.bytes, machine->text.length);
	line = next_line(&rest);
	if (!line || !starts_with(line, "format ") ||
	    !parse_below(line + strlen("format "), UINT16_MAX, &version))
		return damaged(machine, diag);
	if (version != SCHEMA_VERSION) {
		diag_system(diag, "the schema in %s has format %u, and this histql reads format %d",
			    machine->path, version, SCHEMA_VERSION);
		return diag_hint(diag, "Use a newer histql, or save the schema with this one.");
	}
	while ((line = next_line(&rest))) {
		const char *key = strsep(&line, " ");

		if (line && !parse_setting(machine, key, line))
			return damaged(machine, diag);
	}
	machine->catalog.syscalls = &machine->syscalls;
	if (!machine->catalog.cpus ||
	    (machine->long_size != sizeof(uint32_t) && machine->long_size != sizeof(uint64_t)))
		return damaged(machine, diag);
	return true;
}

struct saving {
	struct machine *machine;
	const char *path;
	int directory;
	struct diag *diag;
};

/* Writes the machine's `text`. */
static bool save_text(const struct saving *saving, const char *path)
{
	int error = file_write(saving->directory, path, &saving->machine->text);

	return !error || diag_system(saving->diag, "cannot write %s/%s: %s", saving->path, path,
				     strerror(error));
}

/* An event may vanish meanwhile, and not every kernel has or shows the other files. */
static bool copy(const struct saving *saving, const char *from, const char *to)
{
	struct machine *machine = saving->machine;
	int error = file_read(machine->directory, from, &machine->text);

	if (error == ENOENT || error == ENODEV || (error == EPERM && !starts_with(to, "events/")))
		return true;
	return error ? machine_unreadable(machine, from, error, saving->diag)
		     : save_text(saving, to);
}

static bool save_manifest(const struct saving *saving)
{
	struct machine *machine = saving->machine;
	struct buffer *out = &machine->text;

	out->length = 0;
	buffer_printf(out, "format %d\nmachine %s\nlong %u\ncpus %u\n", SCHEMA_VERSION,
		      machine->architecture, machine->long_size, machine->catalog.cpus);
	for (enum fact fact = 0; fact < FACTS; fact++)
		fact_write(fact, fact_find(&machine->catalog.facts, fact), out);
	for (int id = 0; id < SYSCALL_NUMBERS; id++) {
		const char *name = catalog_syscall_name(&machine->catalog, id);
		const char *event = catalog_syscall_event(&machine->catalog, id);

		if (name)
			buffer_printf(out, "syscall %d %s %s\n", id, name,
				      event ? event : NO_EVENT);
	}
	return save_text(saving, MANIFEST);
}

/* Keeps the distances within each module, and gives away nothing of where the kernel lies. */
static bool save_symbols(const struct saving *saving)
{
	struct machine *machine = saving->machine;
	const struct kernel_symbol *last = NULL;
	uint64_t address = 0;

	if (!machine_load_kallsyms(machine, saving->diag))
		return false;
	machine->text.length = 0;
	for (size_t i = 0; i < machine->kallsyms.count; i++) {
		const struct kernel_symbol *symbol = &machine->kallsyms.items[i];

		if (symbol->is_code ? starts_with(symbol->name, "__pfx_")
				    : !symbol_bounds_stack(symbol->name))
			continue;
		if (last && !strcmp(last->module, symbol->module))
			address += symbol->address - last->address;
		else if (!machine->kallsyms.is_hidden)
			address += UINT32_MAX;
		buffer_printf(&machine->text, "%" PRIx64 " %c %s", address,
			      symbol->is_code ? 't' : 'd', symbol->name);
		if (symbol->module[0])
			buffer_printf(&machine->text, "\t[%s]", symbol->module);
		buffer_putc(&machine->text, '\n');
		last = symbol;
	}
	return !last || save_text(saving, SCHEMA_SYMBOLS);
}

/* Its lines are an address range, a tab and a name. Only the names are kept. */
static bool save_forbidden(const struct saving *saving)
{
	struct machine *machine = saving->machine;
	const char *path = machine->is_live ? LIVE_FORBIDDEN : SCHEMA_FORBIDDEN, *line;

	if (file_read(machine->directory, path, &machine->listing))
		return true;
	machine->text.length = 0;
	for (char *rest = machine->listing.bytes; (line = next_line(&rest));)
		buffer_printf(&machine->text, "%s\n", strchrnul(line, '\t'));
	return save_text(saving, SCHEMA_FORBIDDEN);
}

static bool save_types(const struct saving *saving)
{
	struct machine *machine = saving->machine;
	const char *from = machine->is_live ? LIVE_TYPES : SCHEMA_TYPES, *name;

	if (file_list(machine->directory, from, false, &machine->listing))
		return true;
	for (char *rest = machine->listing.bytes; (name = next_line(&rest));)
		if (!copy(saving, arena_printf(&machine->scratch, "%s/%s", from, name),
			  arena_printf(&machine->scratch, SCHEMA_TYPES "/%s", name)))
			return false;
	return true;
}

static bool save(const struct saving *saving)
{
	struct machine *machine = saving->machine;
	struct event_names names;

	if (!machine_list_events(&machine->catalog, &names, saving->diag))
		return false;
	if (setjmp(machine->exhausted))
		return diag_no_memory(saving->diag);
	for (size_t i = 0; i < names.count; i++) {
		const char *path = arena_printf(&machine->scratch, "events/%s/%s/format",
						names.items[i].system, names.items[i].name);

		if (!copy(saving, path, path))
			return false;
	}
	return copy(saving, TRACEABLE_FUNCTIONS, TRACEABLE_FUNCTIONS) && save_symbols(saving) &&
	       save_forbidden(saving) && save_types(saving) && save_manifest(saving);
}

bool source_save_schema(struct catalog *live, const char *directory, struct diag *diag)
{
	struct saving saving = { machine_of(live), directory, -1, diag };
	bool saved;

	if (!mkdir(directory, ACCESSPERMS) || errno == EEXIST)
		saving.directory = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (saving.directory < 0)
		return diag_system(diag, "cannot create %s: %s", directory, strerror(errno));
	/* Two kernels' events in one schema would describe neither. */
	if (file_exists(saving.directory, "events") || file_exists(saving.directory, MANIFEST)) {
		diag_system(diag, "%s holds a schema already", directory);
		saved = diag_hint(diag, "Remove it, or name another directory.");
	} else {
		saved = save(&saving);
	}
	close(saving.directory);
	return saved;
}
