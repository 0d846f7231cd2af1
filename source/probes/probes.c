#include "source/probes/probes.h"

#include <fnmatch.h>

#include "source/file.h"
#include "source/format.h"
#include "source/probes/columns.h"
#include "source/probes/pointers.h"
#include "source/probes/sites.h"

/* The functions of one request, which its entry and return probes share. */
struct target {
	struct target *next;
	const char *file, *functions;
	bool is_static;
	struct sites sites;
	struct prototype *prototypes; /* for each site */
	const struct probe *entry, *exit;
	bool kernel_finds_arguments; /* of `entry`. Most find their own functions', and none a
					program's */
};

/* A probe while its columns are being added. */
struct draft {
	struct machine *machine;
	const struct target *target;
	struct probe *probe;
	struct field_set *set;
};

static const struct field common_fields[] = {
	{ "common_type", "unsigned short", .offset = 0, .size = 2, .value_size = 2 },
	{ "common_flags", "unsigned char", .offset = 2, .size = 1, .value_size = 1 },
	{ "common_preempt_count", "unsigned char", .offset = 3, .size = 1, .value_size = 1 },
	{ "common_pid", "int", .offset = 4, .size = 4, .value_size = 4, .stored_signed = true,
	  .is_signed = true, .is_task = true },
};

/* Where a function's arguments are as it starts: in registers, and the rest on the stack. */
static const struct convention {
	const char *machines, *registers[PROBE_ARGUMENTS];
	unsigned first_stack_word;
	const char *link_register; /* holds the return address; NULL if the stack does */
} conventions[] = {
	{ "x86_64", { "di", "si", "dx", "cx", "r8", "r9" }, 0, NULL },
	{ "aarch64", { "x0", "x1", "x2", "x3", "x4", "x5" }, 0, "x30" },
	{ "armv[4-7]*", { "r0", "r1", "r2", "r3" }, 0, "lr" },
	{ "riscv64", { "a0", "a1", "a2", "a3", "a4", "a5" }, 0, "ra" },
	{ "s390x", { "r2", "r3", "r4", "r5", "r6" }, 20, "r14" },
};

static const struct convention *convention_of(const struct draft *draft)
{
	for (size_t i = 0; i < ARRAY_SIZE(conventions); i++)
		if (!fnmatch(conventions[i].machines, draft->machine->architecture, 0) &&
		    !draft->target->sites.has_other_convention)
			return &conventions[i];
	return NULL;
}

static struct fetch argument_fetch(const struct draft *draft, size_t index)
{
	const struct convention *convention = convention_of(draft);
	struct fetch on_stack = { .origin = FETCH_STACK };

	if (draft->target->kernel_finds_arguments)
		return (struct fetch){ .origin = FETCH_ARGUMENT, .operand = index + 1 };
	if (convention->registers[index])
		return (struct fetch){ .origin = FETCH_REGISTER,
				       .name = convention->registers[index] };
	on_stack.operand = convention->first_stack_word;
	while (!convention->registers[--index])
		on_stack.operand++;
	return on_stack;
}

static struct operand argument_at(const struct draft *draft, size_t site, size_t index)
{
	const struct prototype *prototype = &draft->target->prototypes[site];

	return operand_of(draft->machine, argument_fetch(draft, index),
			  index < prototype->parameters.count
				  ? &prototype->parameters.items[index].type
				  : NULL);
}

static struct operand *new_operands(const struct draft *draft)
{
	return NEW_ARRAY(&draft->machine->arena, struct operand, draft->set->sites);
}

static struct probe_column *add_column(const struct draft *draft, const char *name,
				       const char *stem, const struct operand *operands,
				       bool as_text, bool in_star)
{
	const struct probe_path path = { draft->set, operands, stem };
	struct probe_column *column = column_new(draft->machine, name, &path, as_text);

	column->in_star = in_star;
	for (size_t site = 0; site < draft->set->sites; site++)
		column->is_split |= operands[site].is_split;
	LIST_PUSH(&draft->machine->arena, draft->probe->columns, column);
	return column;
}

static const struct parameter *parameter_named(const struct prototype *prototype, const char *name,
					       bool *is_shifted)
{
	LIST_EACH(parameter, prototype->parameters)
		if (!strcmp(parameter->name, name))
			return parameter;
	*is_shifted = true;
	LIST_EACH(parameter, prototype->shifted)
		if (!strcmp(parameter->name, name))
			return parameter;
	return NULL;
}

/*
 * Adds the column only if every function has an argument of this name, in any position. Tells
 * whether `*` shows it, which it does not from a structure of two registers on.
 */
static bool add_named_argument(const struct draft *draft, const char *name)
{
	struct operand *operands = new_operands(draft);
	bool is_text = argument_names_text(name), is_shifted = false;
	struct probe_column *column;

	for (size_t site = 0; site < draft->set->sites; site++) {
		const struct parameter *parameter =
			parameter_named(&draft->target->prototypes[site], name, &is_shifted);
		struct operand *operand = &operands[site];

		if (!parameter)
			return false;
		*operand = operand_of(draft->machine, argument_fetch(draft, parameter->word),
				      &parameter->type);
		if (parameter->words > 1)
			operand->words[operand->word_count++] =
				argument_fetch(draft, parameter->word + 1);
		is_text &= operand->facts.leads_to_text;
	}
	/* The prefix keeps it apart from the words that triggers and filters reserve. */
	column = add_column(draft, name, arena_printf(&draft->machine->arena, "arg_%s", name),
			    operands, is_text, !is_shifted);
	column->is_weak = is_shifted;
	return !is_shifted;
}

/* An argument must not hide a column that every probe table has. */
static bool is_reserved(const char *name)
{
	return !name[0] || !strcmp(name, "func") || !strcmp(name, "retval") ||
	       !strcmp(name, "duration") || starts_with(name, "common_") ||
	       (starts_with(name, "arg") && name[3] >= '1' && name[3] <= '0' + PROBE_ARGUMENTS &&
		!name[4]);
}

static void add_arguments(const struct draft *draft)
{
	const struct prototype *prototypes = draft->target->prototypes;
	bool names_all = prototypes->declaration;
	size_t most = 0;

	if (!draft->target->kernel_finds_arguments && !convention_of(draft))
		return;
	LIST_EACH(parameter, prototypes->parameters)
		names_all &=
			!is_reserved(parameter->name) && add_named_argument(draft, parameter->name);
	LIST_EACH(parameter, prototypes->shifted)
		if (!is_reserved(parameter->name))
			add_named_argument(draft, parameter->name);
	for (size_t site = 0; site < draft->set->sites; site++) {
		size_t count = prototypes[site].declaration ? prototypes[site].parameters.count
							    : PROBE_ARGUMENTS;

		names_all &= count == prototypes->parameters.count;
		most = count > most ? count : most;
	}
	for (size_t index = 0; index < PROBE_ARGUMENTS; index++) {
		const char *name = arena_printf(&draft->machine->arena, "arg%zu", index + 1);
		struct operand *operands = new_operands(draft);

		for (size_t site = 0; site < draft->set->sites; site++)
			operands[site] = argument_at(draft, site, index);
		add_column(draft, name, name, operands, false, !names_all && index < most);
	}
}

/* False, with a note if it has one, where some site has no such argument that a probe can read. */
static bool static_operands(const struct draft *draft, size_t index, struct operand *operands,
			    const char **note)
{
	LIST_EACH(site, draft->target->sites) {
		const struct static_argument *argument;

		if (index >= site->arguments.count)
			return false;
		argument = &site->arguments.items[index];
		if (!argument->size) {
			*note = arena_printf(&draft->machine->arena,
					     "%s%s%s has no arg%zu: a probe cannot read %s",
					     *note ? *note : "", *note ? "; " : "", site->function,
					     index + 1, argument->written);
			return false;
		}
		*operands++ = (struct operand){
			.fetch = argument->fetch,
			.facts = { C_INTEGER, argument->size, .is_signed = argument->is_signed },
			.spelled.name.base =
				arena_printf(&draft->machine->arena, "%c%u",
					     argument->is_signed ? 's' : 'u', 8 * argument->size),
		};
	}
	return true;
}

static void add_static_arguments(const struct draft *draft)
{
	for (size_t index = 0; index < STATIC_ARGUMENTS; index++) {
		const char *name = arena_printf(&draft->machine->arena, "arg%zu", index + 1);
		struct operand *operands = new_operands(draft);

		if (static_operands(draft, index, operands, &draft->probe->note))
			add_column(draft, name, name, operands, false, true);
	}
}

static void add_result(const struct draft *draft)
{
	struct operand *operands = new_operands(draft);

	for (size_t site = 0; site < draft->set->sites; site++) {
		const struct prototype *prototype = &draft->target->prototypes[site];

		operands[site] =
			operand_of(draft->machine, (struct fetch){ .origin = FETCH_RETURN_VALUE },
				   prototype->declaration ? &prototype->result : NULL);
	}
	add_column(draft, "retval", "retval", operands, false, true);
}

static bool is_return(enum event_class class)
{
	return class == EVENT_KRETPROBE || class == EVENT_URETPROBE;
}

/*
 * A return probe's record has the caller. But where the kernel has rethook, that field is its
 * trampoline if another return probe, or a tail call from a probed function, came first.
 */
static bool records_caller(const struct draft *draft)
{
	const struct convention *convention = convention_of(draft);

	if (draft->set->is_in_program || !convention || convention->link_register)
		return true;
	LIST_EACH(symbol, draft->machine->kallsyms)
		if (symbol->name[0] == 'r' && !strcmp(symbol->name, "rethook_trampoline_handler"))
			return false;
	return true;
}

static void add_caller(const struct draft *draft, bool returns)
{
	const struct convention *convention = convention_of(draft);
	struct fetch fetch = { .origin = FETCH_STACK };
	struct operand *operands = new_operands(draft);
	struct probe_column *column;
	struct field *recorded;

	if (!returns && !convention)
		return;
	if (returns || convention->link_register)
		fetch = (struct fetch){ .origin = FETCH_REGISTER,
					.name = returns ? "ip" : convention->link_register };
	for (size_t site = 0; site < draft->set->sites; site++) {
		operands[site] = operand_of(draft->machine, fetch, NULL);
		operands[site].facts.kind =
			draft->set->is_in_program ? KIND_POINTER : KIND_KERNEL_ADDRESS;
	}
	column = add_column(draft, "caller", "caller", operands, false, false);
	column->is_weak = true;
	if (!returns || !records_caller(draft))
		return;
	recorded = arena_copy(&draft->machine->arena, column->parts[0], sizeof(*recorded));
	recorded->name = "__probe_ret_ip";
	recorded->fetches = NULL;
	column->parts[0] = recorded;
	column->path = NULL;
}

static const struct probe *new_probe(struct machine *machine, const struct target *target,
				     enum event_class class)
{
	struct arena *arena = &machine->arena;
	struct draft draft = { machine, target, NEW(arena, struct probe), NULL };
	const char **signatures = NEW_ARRAY(arena, const char *, target->sites.count);
	struct event *event = NEW(arena, struct event);

	event->class = class;
	event->name = arena_printf(arena, "%c%sprobe('%s')", target->file ? 'u' : 'k',
				   is_return(class) ? "ret" : "", target->functions);
	if (target->is_static)
		event->name = arena_printf(arena, "usdt('%s')", target->functions);
	for (size_t i = 0; i < ARRAY_SIZE(common_fields); i++)
		LIST_PUSH(arena, event->fields, &common_fields[i]);
	for (size_t i = 0; i < target->sites.count; i++) {
		const struct site *site = &target->sites.items[i];

		LIST_PUSH(arena, event->sites,
			  (struct probe_site){ .function = site->function,
					       .location = site->location,
					       .file = target->sites.file });
		signatures[i] = target->prototypes[i].declaration;
	}
	draft.set = field_set_of(machine, event);
	draft.probe->event = event;
	draft.probe->signatures = signatures;
	if (target->sites.count > 1)
		draft.probe->site = column_site_field(machine, draft.set);
	if (is_return(class))
		add_result(&draft);
	else if (target->is_static)
		add_static_arguments(&draft);
	else
		add_arguments(&draft);
	if (target->sites.is_inside_function)
		draft.probe->note =
			"a probe inside a function must be at the start of an instruction, "
			"or it breaks the program; argN are the registers as they are there";
	else if (!target->is_static)
		add_caller(&draft, is_return(class));
	return draft.probe;
}

static struct target *new_target(struct machine *machine, const struct probe_request *request,
				 struct diag *diag)
{
	struct arena *arena = &machine->arena;
	struct target *target = NEW(arena, struct target);
	struct sites *sites = &target->sites;

	target->functions = arena_printf(arena, "%s", request->functions);
	target->file = request->file ? arena_printf(arena, "%s", request->file) : NULL;
	target->is_static = request->is_static;
	if (request->file ? !(request->is_static ? static_probe_sites : program_sites)(
				    machine, request->file, request->functions, sites, diag)
			  : !kernel_sites(machine, request->functions, sites, diag))
		return NULL;
	target->prototypes = NEW_ARRAY(arena, struct prototype, sites->count);
	for (size_t i = 0; i < sites->count && !request->file; i++)
		if (!sites->items[i].is_namesake)
			types_prototype(machine, sites->items[i].module, sites->items[i].function,
					&target->prototypes[i]);
	return target;
}

static bool same_sites(const struct sites *a, const struct sites *b)
{
	for (size_t i = 0; i < a->count && a->count == b->count; i++)
		if (strcmp(a->items[i].location, b->items[i].location) != 0 ||
		    (a->items[i].declaration &&
		     strcmp(a->items[i].declaration, b->items[i].declaration) != 0))
			return false;
	return a->count == b->count;
}

/* A program may have been rebuilt since it was last asked for, and an old offset would break it. */
static struct target *find_target(struct machine *machine, const struct probe_request *request,
				  struct diag *diag)
{
	struct target *fresh = request->file ? new_target(machine, request, diag) : NULL;

	if (request->file && !fresh)
		return NULL;
	for (struct target *known = machine->targets; known; known = known->next)
		if (!strcmp(known->functions, request->functions) && !known->file == !fresh &&
		    known->is_static == request->is_static &&
		    (!fresh || same_sites(&known->sites, &fresh->sites)))
			return known;
	if (!fresh)
		fresh = new_target(machine, request, diag);
	if (fresh) {
		fresh->next = machine->targets;
		machine->targets = fresh;
	}
	return fresh;
}

static const struct probe *probe_of(struct machine *machine, const struct probe_request *request,
				    struct diag *diag)
{
	const struct probe **probe;
	struct target *target;

	if (!fact_holds(&machine->catalog.facts, request->file ? FACT_UPROBES : FACT_KPROBES)) {
		diag_system(
			diag,
			"this kernel cannot probe %s: it was built without CONFIG_%cPROBE_EVENTS",
			request->file ? "programs" : "its functions", request->file ? 'U' : 'K');
		return NULL;
	}
	if (!request->file && machine_modules_changed(machine))
		machine->targets = NULL;
	target = find_target(machine, request, diag);
	if (!target)
		return NULL;
	if (target->sites.forbids_returns && is_return(request->class)) {
		diag_query(diag, NO_SPAN, "%s is a Go program, which a return probe would crash",
			   request->file);
		return NULL;
	}
	if (target->sites.is_inside_function && is_return(request->class)) {
		diag_query(diag, NO_SPAN,
			   "\"%s\" is inside a function, and a return probe needs the start of one",
			   request->functions);
		return NULL;
	}
	if (target->sites.skipped)
		notes_add_once(diag->notes, target->sites.skipped);
	if (request->file && !machine->is_live)
		notes_add_once(
			diag->notes,
			"a schema holds no programs: the offsets are those of this machine's "
			"copy, and must be used on an identical file");
	/* A stored view is compiled with other facts. */
	if (!request->file && target->kernel_finds_arguments !=
				      fact_holds(&machine->catalog.facts, FACT_KPROBE_ARGUMENTS)) {
		target->kernel_finds_arguments = !target->kernel_finds_arguments;
		target->entry = NULL;
	}
	probe = is_return(request->class) ? &target->exit : &target->entry;
	if (!*probe)
		*probe = new_probe(machine, target, request->class);
	if ((*probe)->note)
		notes_add_once(diag->notes, (*probe)->note);
	return *probe;
}

static const struct probe *find_probe(struct catalog *catalog, const struct probe_request *request,
				      struct diag *diag)
{
	struct machine *machine = machine_of(catalog);

	if (setjmp(machine->exhausted))
		return machine_exhausted(diag);
	arena_free(&machine->scratch);
	return probe_of(machine, request, diag);
}

static const struct probe_column *find_step(struct catalog *catalog,
					    const struct probe_column *column,
					    const struct probe_step *step, struct diag *diag)
{
	if (setjmp(machine_of(catalog)->exhausted))
		return machine_exhausted(diag);
	return column_step(machine_of(catalog), column, step, diag);
}

static const struct probe_column *find_field(struct catalog *catalog, const struct event *event,
					     const struct field *field, struct diag *diag)
{
	if (setjmp(machine_of(catalog)->exhausted))
		return machine_exhausted(diag);
	return column_of_field(machine_of(catalog), event, field, diag);
}

static const struct probe_column *find_variable(struct catalog *catalog, const struct event *event,
						const char *name, struct type_name *type,
						struct diag *diag)
{
	if (setjmp(machine_of(catalog)->exhausted))
		return machine_exhausted(diag);
	return column_of_variable(machine_of(catalog), event, name, type, diag);
}

static const struct probe_column *find_text(struct catalog *catalog,
					    const struct probe_column *column, bool from_user,
					    struct diag *diag)
{
	if (setjmp(machine_of(catalog)->exhausted))
		return machine_exhausted(diag);
	return column_text(machine_of(catalog), column, from_user, diag);
}

static const struct probe_column *find_address(struct catalog *catalog,
					       const struct probe_column *column, struct diag *diag)
{
	if (setjmp(machine_of(catalog)->exhausted))
		return machine_exhausted(diag);
	return column_address(machine_of(catalog), column, diag);
}

static bool functions_of(struct machine *machine, const struct probe_request *request,
			 bool with_signatures, struct probe_functions *functions, struct diag *diag)
{
	struct sites matches = { 0 };
	const struct site *last = NULL;

	if (!request->file && machine_modules_changed(machine))
		machine->targets = NULL;
	if (request->file
		    ? !program_matches(machine, request->file, request->functions, &matches, diag)
		    : !kernel_matches(machine, request->functions, &matches, diag))
		return false;
	sites_sort(&matches);
	LIST_EACH(site, matches) {
		if (site->obstacle || (last && !strcmp(last->function, site->function) &&
				       !strcmp(last->module, site->module)))
			continue;
		last = site;
		LIST_PUSH(&machine->scratch, *functions,
			  (struct probe_function){ .name = site->function,
						   .module = site->module,
						   .is_namesake = site->is_namesake });
	}
	if (with_signatures && !request->file)
		types_add_signatures(machine, *functions);
	return true;
}

static bool list_functions(struct catalog *catalog, const struct probe_request *request,
			   bool with_signatures, struct probe_functions *functions,
			   struct diag *diag)
{
	struct machine *machine = machine_of(catalog);

	if (setjmp(machine->exhausted))
		return machine_exhausted(diag);
	arena_free(&machine->scratch);
	return functions_of(machine, request, with_signatures, functions, diag);
}

static bool describe_type(struct catalog *catalog, const char *name, struct type_members *members,
			  struct diag *diag)
{
	struct machine *machine = machine_of(catalog);

	if (setjmp(machine->exhausted))
		return machine_exhausted(diag);
	arena_free(&machine->scratch);
	return types_describe(machine, name, members, diag);
}

const struct probe_ops machine_probe_ops = {
	.find = find_probe,
	.step = find_step,
	.field = find_field,
	.variable = find_variable,
	.text = find_text,
	.address = find_address,
	.list = list_functions,
	.describe = describe_type,
};
