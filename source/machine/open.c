/* source/machine/open.c - opens the catalog of a machine, running or saved, and closes it. */
#include <errno.h>
#include <event-parse.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <tracefs.h>
#include <unistd.h>

#include "base/scan.h"
#include "source/answers/answers.h"
#include "source/file.h"
#include "source/machine/events.h"
#include "source/machine/schema.h"
#include "source/machine/source.h"
#include "source/probes/probes.h"
#include "source/probes/traceable.h"
#include "source/types/types.h"

#define USUAL_TRACEFS "/sys/kernel/tracing"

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

/* Not getpwuid(), which the static program lacks and which may wait for a directory server. */
static void add_user_name(struct catalog *catalog, uint64_t uid, struct buffer *out,
			  struct diag *diag)
{
	struct buffer *users = &machine_of(catalog)->users;
	struct text rest, line;
	uint64_t id;

	if (!users->length && file_read(AT_FDCWD, "/etc/passwd", users) == ENOMEM) {
		buffer_free(users);
		diag_no_memory(diag);
		return;
	}
	rest = buffer_contents(users);
	while (text_next_line(&rest, &line)) {
		struct text fields = line;

		/* NAME:PASSWORD:UID:... */
		if (text_skip_past(&fields, ":") && text_number_after(fields, ":", &id) &&
		    id == uid) {
			buffer_add(out, line.bytes, strcspn(line.bytes, ":"));
			return;
		}
	}
	buffer_printf(out, "%llu", (unsigned long long)uid);
}

static const struct catalog_ops machine_ops = {
	.find_event = machine_find_event,
	.list_events = machine_list_events,
	.find_symbol = machine_find_symbol,
	.find_address = machine_find_address,
	.add_frame = machine_add_frame,
	.add_user_name = add_user_name,
};

static void read_readme(struct machine *machine)
{
	const char *readme = machine_read_if_present(machine, "README");
	struct facts *facts = &machine->catalog.facts;

	if (readme)
		facts_read_readme(facts, readme);
	/* Some kernels have the file, and a README that is silent about it. */
	if (machine->is_live && file_exists(machine->directory, "synthetic_events"))
		facts->described[FACT_SYNTHETIC_EVENTS] = TRUTH_YES;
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
		const char *header = machine_read_if_present(machine, "events/header_page");

		if (header && strstr(header, "commit;\toffset:8;\tsize:4;"))
			machine->long_size = sizeof(uint32_t);
	}
	if (machine->is_live && !uname(&system)) {
		memcpy(machine->architecture, system.machine, sizeof(machine->architecture));
		machine->catalog.uname =
			arena_printf(&machine->arena, "%s %s %s %s", system.sysname,
				     system.nodename, system.release, system.machine);
	} else if (file_exists(machine->directory, "events/x86_fpu")) {
		(void)snprintf(machine->architecture, sizeof(machine->architecture), "%s",
			       machine->long_size == sizeof(uint64_t) ? "x86_64" : "i686");
	}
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
		read_readme(machine);
		count_cpus(machine);
		detect_architecture(machine);
	}
	machine->catalog.facts.is_64_bit = machine->long_size == sizeof(uint64_t);
	return true;
}

static struct catalog *open_machine(const char *path, bool is_live, struct diag *diag)
{
	struct machine *machine = calloc(1, sizeof(*machine));

	if (!machine)
		return machine_exhausted(diag);
	machine->catalog.ops = &machine_ops;
	machine->catalog.probe_ops = &machine_probe_ops;
	machine->catalog.traceable_ops = &machine_traceable_ops;
	machine->is_live = is_live;
	machine->directory = -1;
	machine->arena.exhausted = machine->scratch.exhausted = &machine->exhausted;
	if (!path || describe(machine, path, diag))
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

struct catalog *source_open_bare(struct diag *diag)
{
	struct catalog *catalog = open_machine(NULL, true, diag);

	if (catalog)
		catalog->is_bare = true;
	return catalog;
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
	answers_free(catalog->answers);
	LIST_EACH(old, machine->old_kallsyms)
		kallsyms_free(old);
	kallsyms_free(&machine->kallsyms);
	buffer_free(&machine->text);
	buffer_free(&machine->systems);
	buffer_free(&machine->listing);
	buffer_free(&machine->users);
	arena_free(&machine->scratch);
	arena_free(&machine->arena);
	free(machine);
}
