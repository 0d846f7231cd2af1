/* source/probes/origins.c - what a probe can start from besides arguments: fields and variables. */
#include <string.h>

#include "base/nearest.h"
#include "catalog/traits.h"
#include "source/lookup.h"
#include "source/probes/pointers.h"

#define SYMBOL_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

enum {
	LONGEST_VARIABLE = 48 /* the kernel allows a whole fetch 63 bytes */
};

static const struct probe_column *origin_column(struct machine *machine, struct field_set *set,
						const char *name, const char *stem,
						const struct operand *operand)
{
	struct operand *operands = NEW_ARRAY(&machine->arena, struct operand, set->sites);
	const struct probe_path path = { set, operands, stem };
	const struct probe_column *column;

	for (size_t site = 0; site < set->sites; site++)
		operands[site] = *operand;
	column = column_new(machine, arena_printf(&machine->arena, "%s", name), &path, false);
	LIST_PUSH(&machine->arena, set->followed, column);
	return column;
}

/* "const struct iovec *" as a name. Another qualifier makes it one that is not found. */
static struct type_name pointer_type(struct machine *machine, const struct field *field)
{
	size_t length = strcspn(field->declared, "*");
	struct type_name type = { 0 };

	for (const char *at = field->declared + length; *at; at++)
		type.stars += *at == '*';
	while (length && field->declared[length - 1] == ' ')
		length--;
	type.base = arena_text(&machine->scratch, field->declared, length);
	if (strstr(type.base, "void") && field_target_by_name(field))
		type.base = field_target_by_name(field);
	return type;
}

const struct probe_column *column_of_field(struct machine *machine, const struct event *event,
					   const struct field *field, struct diag *diag)
{
	struct field_set *set = field_set_of(machine, event);
	const struct probe_column *known = field_set_followed(set, field->name);
	struct operand operand = operand_of(
		machine, (struct fetch){ .origin = FETCH_FIELD, .name = field->name }, NULL);
	struct type_name name = pointer_type(machine, field);
	struct diag lookup = { .notes = diag->notes };
	struct spelled_type type;

	if (known)
		return known;
	/* There the same address may be one of the kernel's, and a probe would read that. */
	if (event->class == EVENT_SYSCALL && !strcmp(machine->architecture, "s390x")) {
		diag_query(diag, NO_SPAN,
			   "on s390x only user_str() follows a system call's pointer");
		return NULL;
	}
	operand.facts.size = field->value_size;
	operand.facts.is_signed = field->is_signed;
	operand.may_fault = event->class == EVENT_SYSCALL;
	/* With a type that is not found, a CAST can still give it another. */
	if (name.stars && type_name_resolve(machine, name, &type, &lookup))
		operand_set_type(machine, &operand, type);
	return origin_column(machine, set, field->name,
			     arena_printf(&machine->arena, "via_%s", field->name), &operand);
}

static bool lies_between(const struct kallsyms *kallsyms, uint64_t address, const char *first,
			 const char *last)
{
	bool is_after = false, is_before = false;

	LIST_EACH(symbol, *kallsyms) {
		is_after |= symbol->address <= address && !strcmp(symbol->name, first);
		is_before |= symbol->address > address && !strcmp(symbol->name, last);
	}
	return is_after && is_before;
}

static bool refuse_per_cpu(const char *name, struct diag *diag)
{
	return diag_query(diag, NO_SPAN, "each CPU has its own \"%s\", and a probe cannot find it",
			  name);
}

/* The kernel would take the first symbol of that name, whatever it is. */
static bool check_variable(struct machine *machine, const char *name, struct diag *diag)
{
	const struct kallsyms *kallsyms = &machine->kallsyms;
	struct nearest nearest = { .wanted = name };
	const struct kernel_symbol *found = NULL;

	(void)machine_modules_changed(machine);
	if (!machine_load_kallsyms(machine, diag))
		return false;
	LIST_EACH(symbol, *kallsyms) {
		if (strcmp(symbol->name, name) != 0)
			continue;
		if (found)
			return diag_query(diag, NO_SPAN, "several symbols are called \"%s\"", name);
		found = symbol;
	}
	if (!found) {
		diag_query(diag, NO_SPAN, "the kernel lists no global variable \"%s\"", name);
		LIST_EACH(symbol, *kallsyms)
			nearest_offer(&nearest, symbol->name);
		lookup_suggest(&nearest, diag);
		return false;
	}
	/* Some kernels list all their own symbols as code. */
	if (found->is_code &&
	    (found->module[0] || lies_between(kallsyms, found->address, "_stext", "_etext")))
		return diag_query(diag, NO_SPAN, "\"%s\" is a function, not a variable", name);
	if (lies_between(kallsyms, found->address, "__per_cpu_start", "__per_cpu_end"))
		return refuse_per_cpu(name, diag);
	return !lies_between(kallsyms, found->address, "__init_begin", "__init_end") ||
	       diag_query(diag, NO_SPAN, "\"%s\" was freed after boot", name);
}

static bool type_variable(struct machine *machine, const char *name, struct c_type known,
			  struct type_name given, struct operand *operand, struct diag *diag)
{
	struct spelled_type type = { .base = known };

	if (!known.btf && !given.base) {
		diag_query(diag, NO_SPAN, "the kernel does not tell the size of \"%s\"", name);
		return diag_hint(diag, "Give its C type, as in CAST(kvar('%s') AS int).", name);
	}
	if (!known.btf && !type_name_resolve(machine, given, &type, diag))
		return diag->failure == FAILURE_QUERY &&
		       diag_hint(diag,
				 "A variable takes its C type, such as int, u64 or struct name *.");
	operand_set_type(machine, operand, type);
	return operand->facts.category == C_INTEGER || operand->facts.category == C_POINTER ||
	       diag_query(diag, NO_SPAN, "kvar() reads an integer or a pointer, and not %s",
			  operand_spell(machine, operand));
}

const struct probe_column *column_of_variable(struct machine *machine, const struct event *event,
					      const char *name, struct type_name *type,
					      struct diag *diag)
{
	struct field_set *set = field_set_of(machine, event);
	struct type_name given = { variable_type_by_name(name), 0 };
	struct c_type known = given.base ? (struct c_type){ 0 } : types_of_variable(machine, name);
	const char *whole = arena_printf(&machine->scratch, "kvar('%s')", name);
	struct operand operand = { .fetch.origin = FETCH_VARIABLE };
	const struct probe_column *column;
	char *stem;

	if (set->is_in_program) {
		diag_query(diag, NO_SPAN,
			   "a probe in a program cannot read the kernel's variables");
		return NULL;
	}
	if (!name[0] || name[strspn(name, SYMBOL_BYTES)] || strchr("0123456789", name[0]) ||
	    strlen(name) > LONGEST_VARIABLE) {
		diag_query(diag, NO_SPAN, "kvar() takes a variable's name, of at most %d bytes",
			   LONGEST_VARIABLE);
		return NULL;
	}
	if (!known.btf && !given.base && type->base) {
		given = *type;
		type->base = NULL;
		whole = arena_printf(&machine->scratch, "CAST(%s AS %s)", whole,
				     type_name_spell(machine, given));
	}
	/* The symbols cannot tell where their addresses are hidden, or in a saved schema. */
	if (known.btf && types_is_per_cpu(machine, name)) {
		refuse_per_cpu(name, diag);
		return NULL;
	}
	/* A saved schema lists only functions. */
	if ((machine->is_live && !check_variable(machine, name, diag)) ||
	    !type_variable(machine, name, known, given, &operand, diag))
		return NULL;
	column = field_set_followed(set, whole);
	if (column)
		return column;
	operand.fetch.name = arena_printf(&machine->arena, "%s", name);
	stem = arena_printf(&machine->arena, "kvar_%s", name);
	for (char *dot; (dot = strchr(stem, '.'));)
		*dot = '_';
	return origin_column(machine, set, whole, stem, &operand);
}
