#include "source/probes/traceable.h"

#include <errno.h>

#include "catalog/traits.h"
#include "source/file.h"
#include "source/probes/sites.h"
#include "source/types/types.h"

/* A line is a name, and perhaps ` [module]`. Sets `is_matched` for each pattern. */
static bool count_lines(struct machine *machine, struct function_set set, bool *is_matched,
			struct traceable *traceable, struct diag *diag)
{
	int error = file_read(machine->directory, TRACEABLE_FUNCTIONS, &machine->text);
	char *rest = machine->text.bytes, *name;

	if (error == ENOENT)
		return diag_system(diag, "this kernel does not list its functions: it was built "
					 "without CONFIG_DYNAMIC_FTRACE");
	if (error)
		return machine_unreadable(machine, TRACEABLE_FUNCTIONS, error, diag);
	*traceable = (struct traceable){ 0 };
	while ((name = next_line(&rest))) {
		char *module = strchrnul(name, ' ');
		bool is_wanted = false;
		enum landmark landmark;

		if (starts_with(name, "__ftrace_invalid_address__"))
			continue;
		if (*module) {
			*module++ = '\0';
			module += *module == '[';
			*strchrnul(module, ']') = '\0';
		}
		for (size_t i = 0; i < set.count; i++)
			if (function_pattern_matches(&set.items[i], name, module))
				is_wanted = is_matched[i] = true;
		traceable->count += is_wanted;
		landmark = is_wanted ? LANDMARKS : landmark_of(name);
		if (landmark != LANDMARKS)
			traceable->landmarks[landmark]++;
	}
	return true;
}

/* The list has only the first name of an address. Any other failure is a probe's too. */
static bool follow_alias(struct machine *machine, struct function_pattern *pattern,
			 struct diag *diag)
{
	struct sites sites = { 0 };
	const char *first;

	if (!kernel_sites(machine, pattern->written, &sites, diag))
		return false;
	first = kallsyms_find(&machine->kallsyms, sites.items->address)->name;
	if (pattern->alias || sites.count > 1)
		return diag_query(diag, NO_SPAN, "nothing that matches \"%s\" can be traced",
				  pattern->written);
	pattern->alias = sites.items->function;
	pattern->glob = first;
	return true;
}

static bool count_functions(struct machine *machine, struct function_set set,
			    struct traceable *traceable, struct diag *diag)
{
	bool *is_matched = NEW_ARRAY(&machine->scratch, bool, set.count);
	bool has_new_names = true;

	/* The process names each address, and must know the modules of this moment. */
	if (machine_modules_changed(machine))
		machine->targets = NULL;
	if (!kernel_load_symbols(machine, diag))
		return false;
	while (has_new_names) {
		if (!count_lines(machine, set, is_matched, traceable, diag))
			return false;
		has_new_names = false;
		for (size_t i = 0; i < set.count; i++) {
			if (!is_matched[i] && !follow_alias(machine, &set.items[i], diag))
				return false;
			has_new_names |= !is_matched[i];
		}
	}
	return true;
}

static bool count_guarded(struct catalog *catalog, struct function_set set,
			  struct traceable *traceable, struct diag *diag)
{
	struct machine *machine = machine_of(catalog);

	if (setjmp(machine->exhausted))
		return machine_exhausted(diag);
	arena_free(&machine->scratch);
	return count_functions(machine, set, traceable, diag);
}

static bool has_namesake(const struct kallsyms *kallsyms, const char *function)
{
	size_t count = 0;

	LIST_EACH(symbol, *kallsyms)
		count += symbol->is_code && symbol->name[0] == function[0] &&
			 !strcmp(symbol->name, function);
	return count > 1;
}

static struct word_type word_type_of(const struct machine *machine, const char *name,
				     struct c_type type)
{
	struct type_facts facts = types_facts(machine, type);

	return (struct word_type){ name, facts.size <= machine->long_size ? facts.size : 0,
				   facts.is_signed, facts.category == C_POINTER };
}

static void find_signature(struct machine *machine, const char *module, const char *function,
			   struct signature *signature)
{
	struct prototype prototype = { 0 };

	types_prototype(machine, module, function, &prototype);
	if (!prototype.declaration || has_namesake(&machine->kallsyms, function))
		return;
	signature->is_known = true;
	signature->result = word_type_of(machine, "", prototype.result);
	LIST_EACH(parameter, prototype.parameters)
		if (signature->argument_count < PROBE_ARGUMENTS)
			signature->arguments[signature->argument_count++] =
				word_type_of(machine, parameter->name, parameter->type);
}

static bool find_signature_guarded(struct catalog *catalog, const char *module,
				   const char *function, struct signature *signature,
				   struct diag *diag)
{
	struct machine *machine = machine_of(catalog);

	if (setjmp(machine->exhausted))
		return machine_exhausted(diag);
	arena_free(&machine->scratch);
	find_signature(machine, module, function, signature);
	return true;
}

/* x86's return pops its address. Not every kernel's own return probe saves the stack pointer. */
static bool find_return_step(struct catalog *catalog, bool in_program, unsigned *bytes)
{
	const struct machine *machine = machine_of(catalog);
	bool is_x86 = !strcmp(machine->architecture, "x86_64");

	*bytes = is_x86 ? machine->long_size : 0;
	return in_program || is_x86 || !strcmp(machine->architecture, "aarch64");
}

const struct traceable_ops machine_traceable_ops = { count_guarded, find_signature_guarded,
						     find_return_step };
