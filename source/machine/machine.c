/* source/machine/machine.c - opens the catalog of a machine, and finds out what its kernel can do.
 */
#include "source/machine/machine.h"

#include <errno.h>
#include <event-parse.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <tracefs.h>
#include <unistd.h>

#include "source/file.h"
#include "source/machine/source.h"
#include "source/probes/types.h"

#define USUAL_TRACEFS "/sys/kernel/tracing"
#define ROOT_HINT "Run histql as root, or use a recording (-i) or a saved schema (-t)."

enum {
	CPUS_IF_UNKNOWN = 256
};

const char *source_find_tracefs(struct diag *diag)
{
	const char *path = USUAL_TRACEFS;
	struct statfs mounted;

	if ((statfs(path, &mounted) || mounted.f_type != TRACEFS_MAGIC) &&
	    tracefs_tracing_dir_is_mounted(false, &path) != 1) {
		if (access(USUAL_TRACEFS, F_OK) && errno == ENOENT &&
		    !access("/sys/kernel", F_OK)) {
			diag_system(diag, "this kernel has no tracefs");
			diag_hint(diag,
				  "It takes a kernel built with CONFIG_FTRACE. A recording (-i) "
				  "or a saved schema (-t) needs none.");
		} else {
			diag_system(diag, "tracefs is not mounted");
			diag_hint(diag, "As root, run: mount -t tracefs tracefs " USUAL_TRACEFS);
		}
		return NULL;
	}
	if (faccessat(AT_FDCWD, path, R_OK | X_OK, AT_EACCESS)) {
		diag_system(diag, "no permission to use tracefs at %s: %s", path, strerror(errno));
		diag_hint(diag, ROOT_HINT);
		return NULL;
	}
	return path;
}

void *machine_exhausted(struct diag *diag)
{
	diag_no_memory(diag);
	return NULL;
}

bool machine_unreadable(const struct machine *machine, const char *path, int error,
			struct diag *diag)
{
	if (error == ENOMEM)
		return diag_no_memory(diag);
	diag_system(diag, "cannot read %s%s%s: %s", path[0] == '/' ? "" : machine->path,
		    path[0] == '/' ? "" : "/", path, strerror(error));
	if (machine->is_live && (error == EACCES || error == EPERM))
		diag_hint(diag, ROOT_HINT);
	return false;
}

bool machine_load_kallsyms(struct machine *machine, struct diag *diag)
{
	const char *path = machine->is_live ? "/proc/kallsyms" : SCHEMA_SYMBOLS;
	int error;

	if (machine->has_kallsyms)
		return true;
	error = file_read(machine->directory, path, &machine->kallsyms.text);
	if (error && error != ENOENT)
		return machine_unreadable(machine, path, error, diag);
	if (!kallsyms_parse(&machine->kallsyms))
		return diag_no_memory(diag);
	machine->has_kallsyms = true;
	return true;
}

static const struct kernel_symbol *symbol_at(struct machine *machine, uint64_t address,
					     struct diag *diag)
{
	bool is_first = !machine->has_kallsyms;

	/* A schema's addresses are not those of any running kernel. */
	if (!machine->is_live || !machine_load_kallsyms(machine, diag))
		return NULL;
	if (is_first && machine->kallsyms.is_hidden)
		diag_note(diag, "addresses have no names, because /proc/kallsyms hides them "
				"(see the sysctl kernel.kptr_restrict)");
	return kallsyms_find(&machine->kallsyms, address);
}

static const char *find_symbol(struct catalog *catalog, uint64_t address, uint64_t *offset,
			       struct diag *diag)
{
	const struct kernel_symbol *symbol = symbol_at(machine_of(catalog), address, diag);

	if (!symbol)
		return NULL;
	if (offset)
		*offset = address - symbol->address;
	return symbol->name;
}

static void add_frame(struct catalog *catalog, uint64_t address, struct buffer *out,
		      struct diag *diag)
{
	struct machine *machine = machine_of(catalog);
	const struct kernel_symbol *symbol = symbol_at(machine, address, diag);

	kallsyms_add_frame(symbol, symbol ? kallsyms_size(&machine->kallsyms, symbol) : 0, address,
			   out);
}

static const struct catalog_ops machine_ops = {
	.find_event = machine_find_event,
	.list_events = machine_list_events,
	.find_symbol = find_symbol,
	.add_frame = add_frame,
};

/* Its text, or NULL if it cannot be read. */
static const char *read_if_present(struct machine *machine, const char *path)
{
	int error = file_read(machine->directory, path, &machine->text);

	if (error == ENOMEM)
		longjmp(machine->exhausted, 1);
	return error ? NULL : machine->text.bytes;
}

bool machine_modules_changed(struct machine *machine)
{
	struct buffer names = { .arena = &machine->scratch };
	const char *line;
	char *rest;

	if (!machine->is_live || !read_if_present(machine, "/proc/modules"))
		return false;
	/* The name and the address; what lies between changes with the module's use. */
	for (rest = machine->text.bytes; (line = next_line(&rest));)
		buffer_printf(&names, "%.*s%s\n", (int)strcspn(line, " "), line,
			      strstr(line, " 0x") ? strstr(line, " 0x") : "");
	if (machine->modules && !strcmp(machine->modules, buffer_text(&names)))
		return false;
	if (machine->has_kallsyms) {
		LIST_PUSH(&machine->arena, machine->old_kallsyms, machine->kallsyms);
		machine->kallsyms = (struct kallsyms){ 0 };
		machine->has_kallsyms = false;
	}
	machine->modules = arena_printf(&machine->arena, "%s", buffer_text(&names));
	return true;
}

/* The kernel's README describes just what the kernel was built with. */
static void detect_features(struct machine *machine)
{
	const char *readme = read_if_present(machine, "README");
	struct features *features = &machine->catalog.features;

	*features = (struct features){ true, true, true, true, true, true, true, true };
	if (readme) {
		features->hist_triggers = strstr(readme, "hist trigger");
		features->trigger_arithmetic = strstr(readme, "multiplication(*)");
		features->synthetic_events = strstr(readme, "synthetic_events");
		features->event_probes = strstr(readme, "<attached-group>");
		features->kprobes = strstr(readme, "kprobe_events");
		features->uprobes = strstr(readme, "uprobe_events");
		features->snapshots = strstr(readme, "\n  snapshot\t");
		features->function_tracer = strstr(readme, "set_ftrace_filter");
	}
	if (machine->is_live && !features->synthetic_events)
		features->synthetic_events = file_exists(machine->directory, "synthetic_events");
}

/* tracefs has a directory for every possible CPU. */
static void count_cpus(struct machine *machine)
{
	int error = file_list(machine->directory, "per_cpu", true, &machine->text);
	char *rest = error ? NULL : machine->text.bytes;
	const char *name;

	if (error == ENOMEM)
		longjmp(machine->exhausted, 1);
	while ((name = next_line(&rest))) {
		unsigned long cpu = starts_with(name, "cpu") ? strtoul(name + 3, NULL, 10) : 0;

		if (cpu >= machine->catalog.cpus && cpu < UINT16_MAX)
			machine->catalog.cpus = (unsigned)cpu + 1;
	}
	/* Too many only makes tables larger than they need be. */
	if (!machine->catalog.cpus)
		machine->catalog.cpus = machine->is_live ? (unsigned)sysconf(_SC_NPROCESSORS_CONF)
							 : CPUS_IF_UNKNOWN;
}

static void detect_architecture(struct machine *machine)
{
	struct utsname system;

	machine->long_size = sizeof(uint64_t);
	if (!machine->is_live || sizeof(long) < sizeof(uint64_t)) {
		const char *header = read_if_present(machine, "events/header_page");

		if (header && strstr(header, "commit;\toffset:8;\tsize:4;"))
			machine->long_size = sizeof(uint32_t);
	}
	if (machine->is_live && !uname(&system))
		memcpy(machine->architecture, system.machine, sizeof(machine->architecture));
	else if (file_exists(machine->directory, "events/x86_fpu"))
		(void)snprintf(machine->architecture, sizeof(machine->architecture), "%s",
			       machine->long_size == sizeof(uint64_t) ? "x86_64" : "i686");
	if (!machine_is_native(machine->architecture))
		machine->catalog.syscalls = &machine->syscalls;
}

static bool describe(struct machine *machine, const char *path, struct diag *diag)
{
	bool has_manifest = false;

	if (setjmp(machine->exhausted))
		return diag_no_memory(diag);
	machine->path = arena_printf(&machine->arena, "%s", path);
	machine->directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (machine->directory < 0)
		return diag_system(diag, "cannot open %s: %s", path, strerror(errno));
	if (!file_exists(machine->directory, "events/.")) {
		if (errno != ENOENT && errno != ENOTDIR)
			return machine_unreadable(machine, "events", errno, diag);
		diag_system(diag, "%s holds no event formats: it has no directory \"events\"",
			    path);
		return diag_hint(diag, "Make a schema with: histql --save-schema DIR");
	}
	if (!machine->is_live && !machine_read_manifest(machine, &has_manifest, diag))
		return false;
	if (!has_manifest) {
		detect_features(machine);
		count_cpus(machine);
		detect_architecture(machine);
	}
	return true;
}

static struct catalog *open_machine(const char *path, bool is_live, struct diag *diag)
{
	struct machine *machine = calloc(1, sizeof(*machine));

	if (!machine)
		return machine_exhausted(diag);
	machine->catalog.ops = &machine_ops;
	machine->catalog.probe_ops = &machine_probe_ops;
	machine->is_live = is_live;
	machine->directory = -1;
	machine->arena.exhausted = machine->scratch.exhausted = &machine->exhausted;
	if (describe(machine, path, diag))
		return &machine->catalog;
	source_close(&machine->catalog);
	return NULL;
}

struct catalog *source_open_live(const char *directory, struct diag *diag)
{
	return open_machine(directory, true, diag);
}

struct catalog *source_open_schema(const char *directory, struct diag *diag)
{
	return open_machine(directory, false, diag);
}

void source_close(struct catalog *catalog)
{
	struct machine *machine = machine_of(catalog);

	if (!machine)
		return;
	if (machine->directory >= 0)
		close(machine->directory);
	if (machine->parser)
		tep_free(machine->parser);
	types_free(machine);
	LIST_EACH(old, machine->old_kallsyms)
		kallsyms_free(old);
	kallsyms_free(&machine->kallsyms);
	buffer_free(&machine->text);
	buffer_free(&machine->systems);
	buffer_free(&machine->listing);
	arena_free(&machine->scratch);
	arena_free(&machine->arena);
	free(machine);
}
