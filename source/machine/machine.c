#include "source/machine/machine.h"

#include <errno.h>

#include "source/file.h"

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

const char *machine_find_symbol(struct catalog *catalog, uint64_t address, uint64_t *offset,
				struct diag *diag)
{
	const struct kernel_symbol *symbol = symbol_at(machine_of(catalog), address, diag);

	if (!symbol)
		return NULL;
	if (offset)
		*offset = address - symbol->address;
	return symbol->name;
}

uint64_t machine_find_address(struct catalog *catalog, const char *name, struct diag *diag)
{
	struct machine *machine = machine_of(catalog);

	return machine_load_kallsyms(machine, diag) ? kallsyms_address(&machine->kallsyms, name)
						    : 0;
}

void machine_add_frame(struct catalog *catalog, uint64_t address, struct buffer *out,
		       struct diag *diag)
{
	struct machine *machine = machine_of(catalog);
	const struct kernel_symbol *symbol = symbol_at(machine, address, diag);

	kallsyms_add_frame(symbol, symbol ? kallsyms_size(&machine->kallsyms, symbol) : 0, address,
			   out);
}

const char *machine_read_if_present(struct machine *machine, const char *path)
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

	if (!machine->is_live || !machine_read_if_present(machine, "/proc/modules"))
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
