/* source/types/prototypes.c - a function's parameters and result, and their registers. */
#include <stdlib.h>

#include "source/types/btf.h"

enum {
	RESULT_REGISTERS = 2
};

static struct c_type find_function(const struct btf *btf, const char *function)
{
	uint32_t count = btf__type_cnt(btf);

	for (uint32_t id = first_own_id(btf); id < count; id++) {
		const struct btf_type *own = btf__type_by_id(btf, id);
		struct c_type type = { btf, id };

		if (btf_is_func(own) && !strcmp(name_of(type), function))
			return related(type, own->type);
	}
	return (struct c_type){ btf, 0 };
}

static const char *declare(struct machine *machine, const char *function, struct c_type type)
{
	const struct btf_type *own = entry(type);
	struct buffer out = { .arena = &machine->scratch };

	types_add_spelling(related(type, own->type), 0, &out);
	buffer_printf(&out, "%s(%s", function, btf_vlen(own) ? "" : "void");
	for (unsigned i = 0; i < btf_vlen(own); i++) {
		const struct btf_param *parameter = &btf_params(own)[i];

		buffer_puts(&out, i ? ", " : "");
		if (parameter->type)
			types_add_spelling(related(type, parameter->type), 0, &out);
		buffer_puts(&out, parameter->type ? text_at(type, parameter->name_off) : "...");
		drop_blank(&out);
	}
	buffer_putc(&out, ')');
	return buffer_text(&out);
}

/* 0 where that is not known. The little-endian 64-bit machines agree on small structures. */
static unsigned registers_for(const struct machine *machine, struct c_type type)
{
	unsigned size = types_facts(machine, type).size;

	if (size <= machine->long_size)
		return size > 0;
	if (btf_is_composite(entry(bare(type))) && machine->long_size == sizeof(uint64_t) &&
	    !types_are_big_endian(type) && size <= STRUCTURE_REGISTERS * machine->long_size)
		return STRUCTURE_REGISTERS;
	return 0;
}

void types_prototype(struct machine *machine, const char *module, const char *function,
		     struct prototype *prototype)
{
	const struct btf *btf = types_load(machine, module);
	const struct btf_type *own;
	struct c_type type;
	bool in_step;

	if (!btf)
		return;
	type = find_function(btf, function);
	own = entry(type);
	if (!btf_is_func_proto(own))
		return;
	prototype->result = related(type, own->type);
	/* A large result comes back through a hidden first argument. */
	in_step = types_facts(machine, prototype->result).size <=
		  RESULT_REGISTERS * machine->long_size;
	for (unsigned i = 0, word = 0; in_step && i < btf_vlen(own); i++) {
		struct parameter parameter = { text_at(type, btf_params(own)[i].name_off),
					       related(type, btf_params(own)[i].type),
					       .word = word };

		parameter.words = registers_for(machine, parameter.type);
		word += parameter.words;
		in_step = parameter.words;
		if (in_step && word == i + 1)
			LIST_PUSH(&machine->arena, prototype->parameters, parameter);
		else if (in_step && word <= PROBE_ARGUMENTS)
			LIST_PUSH(&machine->arena, prototype->shifted, parameter);
	}
	prototype->declaration =
		arena_printf(&machine->arena, "%s", declare(machine, function, type));
}

static int compare_functions(const void *a, const void *b)
{
	return strcmp(((const struct probe_function *)a)->name,
		      ((const struct probe_function *)b)->name);
}

/* One pass over each file: a search for each of 50,000 functions would take a minute. */
void types_add_signatures(struct machine *machine, struct probe_functions functions)
{
	LIST_EACH(function, functions)
		types_load(machine, function->module);
	for (const struct type_file *file = machine->type_files; file && functions.count;
	     file = file->next) {
		uint32_t count = file->btf ? btf__type_cnt(file->btf) : 0;

		for (uint32_t id = count ? first_own_id(file->btf) : 0; id < count; id++) {
			struct c_type type = { file->btf, id },
				      shape = related(type, entry(type)->type);
			struct probe_function wanted = { .name = name_of(type) }, *found;

			if (!btf_is_func(entry(type)) || !btf_is_func_proto(entry(shape)))
				continue;
			found = bsearch(&wanted, functions.items, functions.count, sizeof(wanted),
					compare_functions);
			if (found && !found->is_namesake && !strcmp(found->module, file->module))
				found->signature = declare(machine, found->name, shape);
		}
	}
}
