#include "source/probes/types.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <stdlib.h>

#include "source/file.h"
#include "source/lookup.h"

enum {
	DEEPEST_TYPE = 32, /* a saved file may be damaged, and have cycles */
	RESULT_REGISTERS = 2,
	IPV4_BYTES = 4,
	IPV6_BYTES = 16,
};

/* A list of BTF files. vmlinux is last, and so freed last: the modules' files refer to it. */
struct type_file {
	struct type_file *next;
	const char *module;
	struct btf *btf; /* NULL if there is none */
};

static struct btf *load(struct machine *machine, const char *module)
{
	struct btf *base = module[0] ? load(machine, "") : NULL;
	const char *name = module[0] ? module : "vmlinux", *path;
	libbpf_print_fn_t printer;
	struct type_file *file;

	for (file = machine->type_files; file; file = file->next)
		if (!strcmp(file->module, module))
			return file->btf;
	if (module[0] && !base)
		return NULL;
	file = NEW(&machine->arena, struct type_file);
	file->module = arena_printf(&machine->arena, "%s", module);
	path = machine->is_live ? arena_printf(&machine->scratch, LIVE_TYPES "/%s", name)
				: arena_printf(&machine->scratch, "%s/" SCHEMA_TYPES "/%s",
					       machine->path, name);
	printer = libbpf_set_print(NULL);
	file->btf = btf__parse_raw_split(path, base);
	libbpf_set_print(printer);
	if (!file->btf && errno == ENOMEM)
		longjmp(machine->exhausted, 1);
	file->next = machine->type_files;
	machine->type_files = file;
	return file->btf;
}

void types_free(struct machine *machine)
{
	for (; machine->type_files; machine->type_files = machine->type_files->next)
		btf__free(machine->type_files->btf);
}

static const struct btf_type *entry(struct c_type type)
{
	const struct btf_type *found = btf__type_by_id(type.btf, type.id);

	return found ? found : btf__type_by_id(type.btf, 0);
}

static struct c_type related(struct c_type type, uint32_t id)
{
	return (struct c_type){ type.btf, id };
}

static const char *text_at(struct c_type type, uint32_t offset)
{
	const char *text = btf__name_by_offset(type.btf, offset);

	return text ? text : "";
}

static const char *name_of(struct c_type type)
{
	return text_at(type, entry(type)->name_off);
}

/* Without typedefs and qualifiers. */
static struct c_type bare(struct c_type type)
{
	for (int depth = 0; depth < DEEPEST_TYPE; depth++) {
		if (!btf_is_mod(entry(type)) && !btf_is_typedef(entry(type)))
			break;
		type.id = entry(type)->type;
	}
	return type;
}

static struct c_type unwrapped(struct c_type type)
{
	struct c_type inner = bare(type);

	for (int depth = 0; depth < DEEPEST_TYPE; depth++) {
		const struct btf_type *own = entry(inner);

		if (!btf_is_struct(own) || btf_vlen(own) != 1 || btf_member_bitfield_size(own, 0))
			break;
		inner = bare(related(inner, btf_members(own)->type));
	}
	return btf_is_int(entry(inner)) ? inner : bare(type);
}

static bool is_character(struct c_type type)
{
	while (btf_is_const(entry(type)) && entry(type)->type != type.id)
		type.id = entry(type)->type;
	return btf_is_int(entry(type)) && ends_with(name_of(type), "char");
}

static void describe_pointer(struct c_type pointer, struct type_facts *facts)
{
	struct c_type target = related(pointer, entry(pointer)->type);

	facts->category = C_POINTER;
	facts->kind = btf_is_func_proto(entry(bare(target))) ? KIND_KERNEL_ADDRESS : KIND_POINTER;
	facts->leads_to_text = btf_is_const(entry(target)) && is_character(target);
}

struct type_facts types_facts(const struct machine *machine, struct c_type type)
{
	struct c_type inner = unwrapped(type);
	const struct btf_type *own = entry(inner);
	struct type_facts facts = { .category = C_OTHER };

	if (btf_is_void(own)) {
		facts.category = C_VOID;
	} else if (btf_is_ptr(own)) {
		describe_pointer(inner, &facts);
		facts.size = machine->long_size;
	} else if (btf_is_array(own)) {
		if (is_character(related(inner, btf_array(own)->type)))
			facts.category = C_CHARS;
	} else if (btf_is_composite(own) || btf_is_float(own)) {
		facts.size = own->size;
	} else if (btf_is_int(own) || btf_is_any_enum(own)) {
		facts.size = own->size;
		if (facts.size && facts.size <= sizeof(uint64_t) &&
		    !(facts.size & (facts.size - 1)))
			facts.category = C_INTEGER;
		facts.is_signed =
			btf_is_int(own) ? btf_int_encoding(own) & BTF_INT_SIGNED : btf_kflag(own);
		/* Old BTF does not mark the enums that have negative values. */
		for (unsigned i = 0; btf_is_enum(own) && i < btf_vlen(own); i++)
			facts.is_signed |=
				btf_enum(own)[i].val < 0 && btf_enum(own)[i].val > INT16_MIN;
		if (btf_is_enum(own))
			facts.kind = KIND_ENUM;
		else if (!strcmp(name_of(type), "dev_t"))
			facts.kind = KIND_DEVICE;
	}
	return facts;
}

bool types_are_big_endian(struct c_type type)
{
	return btf__endianness(type.btf) == BTF_BIG_ENDIAN;
}

static unsigned array_address_bytes(struct c_type type)
{
	const struct btf_type *own = entry(bare(type));
	int64_t size = btf__resolve_size(type.btf, type.id);

	if (!btf_is_array(own) || !btf_is_int(entry(bare(related(type, btf_array(own)->type)))))
		return 0;
	return size == IPV4_BYTES || size == IPV6_BYTES ? (unsigned)size : 0;
}

/* The size alone does not tell: a sockaddr has 16 bytes, and so has a union of both families. */
unsigned types_address_bytes(struct c_type type)
{
	struct c_type inner = bare(type);
	const struct btf_type *own = entry(inner);

	if (btf_is_ptr(own))
		inner = bare(related(inner, own->type));
	if (btf_is_struct(entry(inner)) && !strcmp(name_of(inner), "in6_addr"))
		return IPV6_BYTES;
	if (!btf_is_union(own))
		return array_address_bytes(type);
	for (unsigned i = 0; i < btf_vlen(own); i++)
		if (array_address_bytes(related(type, btf_members(own)[i].type)) != IPV6_BYTES)
			return 0;
	return own->size == IPV6_BYTES ? IPV6_BYTES : 0;
}

const struct symbols *types_symbols(struct machine *machine, struct c_type type)
{
	const struct btf_type *own = entry(bare(type));
	struct type_facts facts = types_facts(machine, type);
	struct symbols *symbols;
	struct symbol *items;

	if (!btf_is_enum(own) || facts.category != C_INTEGER)
		return NULL;
	items = NEW_ARRAY(&machine->arena, struct symbol, btf_vlen(own));
	for (unsigned i = 0; i < btf_vlen(own); i++)
		items[i] = (struct symbol){
			bits_narrow((uint64_t)btf_enum(own)[i].val, facts.size, facts.is_signed),
			text_at(type, btf_enum(own)[i].name_off),
		};
	symbols = NEW(&machine->arena, struct symbols);
	*symbols = (struct symbols){ .items = items, .count = btf_vlen(own) };
	return symbols;
}

static const char *keyword(const struct btf_type *own)
{
	if (btf_is_struct(own) || (btf_is_fwd(own) && !btf_kflag(own)))
		return "struct ";
	if (btf_is_union(own) || btf_is_fwd(own))
		return "union ";
	return btf_is_any_enum(own) ? "enum " : "";
}

/* With a blank after it, unless it ends in a star. */
static void add_spelling(struct c_type type, int depth, struct buffer *out)
{
	const struct btf_type *own = entry(type);
	struct c_type inner = related(type, own->type);

	if (depth == DEEPEST_TYPE || btf_is_void(own)) {
		buffer_puts(out, "void ");
	} else if (btf_is_func_proto(own)) {
		buffer_puts(out, "function ");
	} else if (btf_is_array(own)) {
		add_spelling(related(type, btf_array(own)->type), depth + 1, out);
		buffer_printf(out, "[%u] ", btf_array(own)->nelems);
	} else if (btf_is_ptr(own) || btf_is_mod(own)) {
		if (btf_is_const(own) && !btf_is_ptr(entry(inner)))
			buffer_puts(out, "const ");
		add_spelling(inner, depth + 1, out);
		if (btf_is_ptr(own))
			buffer_putc(out, '*');
	} else {
		buffer_printf(out, "%s%s ", keyword(own),
			      name_of(type)[0] ? name_of(type) : "{...}");
	}
}

static void drop_blank(struct buffer *out)
{
	if (out->length && out->bytes[out->length - 1] == ' ')
		out->length--;
}

const char *types_spell(struct machine *machine, struct c_type type)
{
	struct buffer out = { .arena = &machine->scratch };

	add_spelling(type, 0, &out);
	drop_blank(&out);
	return arena_text(&machine->arena, out.bytes, out.length);
}

/* A module's file also holds all of the kernel's types, which may have the same names. */
static uint32_t first_own_id(const struct btf *btf)
{
	const struct btf *base = btf__base_btf(btf);

	return base ? btf__type_cnt(base) : 1;
}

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

	add_spelling(related(type, own->type), 0, &out);
	buffer_printf(&out, "%s(%s", function, btf_vlen(own) ? "" : "void");
	for (unsigned i = 0; i < btf_vlen(own); i++) {
		const struct btf_param *parameter = &btf_params(own)[i];

		buffer_puts(&out, i ? ", " : "");
		if (parameter->type)
			add_spelling(related(type, parameter->type), 0, &out);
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
	const struct btf *btf = load(machine, module);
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
		load(machine, function->module);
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

/* Also looks inside the unions and structures that have no name. */
static bool find_member(struct c_type outer, int depth, struct nearest *nearest, bool exactly,
			struct member *member)
{
	const struct btf_type *own = entry(outer);

	for (unsigned i = 0; depth < DEEPEST_TYPE && btf_is_composite(own) && i < btf_vlen(own);
	     i++) {
		const char *name = text_at(outer, btf_members(own)[i].name_off);
		struct c_type type = related(outer, btf_members(own)[i].type);

		if (name[0] && !(exactly ? strcmp : strcasecmp)(name, nearest->wanted)) {
			member->type = type;
			member->bit_width = btf_member_bitfield_size(own, i);
		} else if (name[0]) {
			nearest_offer(nearest, name);
			continue;
		} else if (!find_member(bare(type), depth + 1, nearest, exactly, member)) {
			continue;
		}
		member->bit_offset += btf_member_bit_offset(own, i);
		return true;
	}
	return false;
}

/* One source file may know just the name of a structure that another defines. */
static struct c_type completed(struct c_type type)
{
	int32_t id = -1;

	if (btf_is_fwd(entry(type)))
		id = btf__find_by_name_kind(type.btf, name_of(type),
					    btf_kflag(entry(type)) ? BTF_KIND_UNION
								   : BTF_KIND_STRUCT);
	return id > 0 ? related(type, (uint32_t)id) : type;
}

bool types_member(struct machine *machine, struct c_type outer, const char *owner, const char *name,
		  struct member *member, struct diag *diag)
{
	struct nearest nearest = { .wanted = name };
	struct c_type structure = bare(outer);

	*member = (struct member){ .is_through_pointer = btf_is_ptr(entry(structure)) };
	if (member->is_through_pointer)
		structure = completed(bare(related(structure, entry(structure)->type)));
	if (!btf_is_composite(entry(structure)))
		return diag_query(diag, NO_SPAN,
				  "\"%s\" has the type %s, which has no known members", owner,
				  types_spell(machine, outer));
	if (find_member(structure, 0, &nearest, true, member) ||
	    find_member(structure, 0, &nearest, false, member))
		return true;
	diag_query(diag, NO_SPAN, "%s has no member \"%s\"", types_spell(machine, structure), name);
	lookup_suggest(&nearest, diag);
	return false;
}

bool types_element(struct c_type outer, struct c_type *element, uint32_t *count)
{
	const struct btf_type *own = entry(bare(outer));

	if (!btf_is_ptr(own) && !btf_is_array(own))
		return false;
	*element = related(outer, btf_is_ptr(own) ? own->type : btf_array(own)->type);
	*count = btf_is_ptr(own) ? 0 : btf_array(own)->nelems;
	if (btf_is_fwd(entry(bare(*element))))
		*element = completed(bare(*element));
	return true;
}

uint32_t types_size(struct c_type type)
{
	int64_t size = btf__resolve_size(type.btf, type.id);

	return size < 0 || size > INT32_MAX ? 0 : (uint32_t)size;
}

struct c_type types_of_variable(struct machine *machine, const char *name)
{
	const struct btf *btf = load(machine, "");
	int32_t id = btf ? btf__find_by_name_kind(btf, name, BTF_KIND_VAR) : 0;

	if (id <= 0)
		return (struct c_type){ 0 };
	return (struct c_type){ btf, btf__type_by_id(btf, (uint32_t)id)->type };
}

bool types_is_per_cpu(struct machine *machine, const char *variable)
{
	const struct btf *btf = load(machine, "");
	int32_t id = btf ? btf__find_by_name_kind(btf, ".data..percpu", BTF_KIND_DATASEC) : 0;
	const struct btf_type *section = id > 0 ? btf__type_by_id(btf, (uint32_t)id) : NULL;

	if (!section)
		return false;
	id = btf__find_by_name_kind(btf, variable, BTF_KIND_VAR);
	for (unsigned i = 0; id > 0 && i < btf_vlen(section); i++)
		if (btf_var_secinfos(section)[i].type == (uint32_t)id)
			return true;
	return false;
}

/* The members of a union or structure that has no name count as the outer one's. */
static void add_members(struct machine *machine, struct c_type outer, uint64_t bit_offset,
			int depth, struct type_members *members)
{
	const struct btf_type *own = entry(outer);

	for (unsigned i = 0; depth < DEEPEST_TYPE && btf_is_composite(own) && i < btf_vlen(own);
	     i++) {
		struct c_type type = related(outer, btf_members(own)[i].type);
		struct buffer declared = { .arena = &machine->scratch };
		int64_t size = btf__resolve_size(type.btf, type.id);
		struct type_member member = {
			.name = text_at(outer, btf_members(own)[i].name_off),
			.bit_offset = bit_offset + btf_member_bit_offset(own, i),
			.size = size < 0 ? 0 : (uint64_t)size,
			.bit_width = btf_member_bitfield_size(own, i),
		};

		if (!member.name[0]) {
			add_members(machine, bare(type), member.bit_offset, depth + 1, members);
			continue;
		}
		add_spelling(type, 0, &declared);
		drop_blank(&declared);
		member.declared = buffer_text(&declared);
		LIST_PUSH(&machine->scratch, *members, member);
	}
}

static void add_enumerators(struct machine *machine, struct c_type type,
			    struct type_members *members)
{
	const struct btf_type *own = entry(type);
	struct type_facts facts = types_facts(machine, type);

	for (unsigned i = 0; i < btf_vlen(own); i++) {
		bool is_wide = btf_is_enum64(own);
		uint64_t bits = is_wide ? btf_enum64_value(&btf_enum64(own)[i])
					: bits_narrow((uint64_t)btf_enum(own)[i].val,
						      sizeof(int32_t), facts.is_signed);

		LIST_PUSH(&machine->scratch, *members,
			  (struct type_member){
				  .name = text_at(type, is_wide ? btf_enum64(own)[i].name_off
								: btf_enum(own)[i].name_off),
				  .value = value_integer(
					  facts.is_signed ? TYPE_SIGNED : TYPE_UNSIGNED, bits),
			  });
	}
}

/* Counts those that have the wanted name, and keeps the first. */
static unsigned find_types(const struct btf *btf, const char *spelled, struct nearest *nearest,
			   struct c_type *first)
{
	uint32_t count = btf ? btf__type_cnt(btf) : 0;
	unsigned found = 0;

	for (uint32_t id = count ? first_own_id(btf) : 0; id < count; id++) {
		struct c_type type = { btf, id };
		bool fits = spelled == nearest->wanted
				    ? btf_is_typedef(entry(type))
				    : keyword(entry(type))[0] &&
					      starts_with(spelled, keyword(entry(type)));

		if (!fits || btf_is_fwd(entry(type)) || !name_of(type)[0])
			continue;
		if (strcmp(name_of(type), nearest->wanted) != 0)
			nearest_offer(nearest, name_of(type));
		else if (!found++)
			*first = type;
	}
	return found;
}

bool types_find(struct machine *machine, const char *name, struct c_type *type, struct diag *diag)
{
	const struct btf *kernel = load(machine, "");
	struct nearest nearest = { .wanted = strchr(name, ' ') ? strchr(name, ' ') + 1 : name };
	unsigned found = find_types(kernel, name, &nearest, type);
	int error = 0;

	if (!kernel) {
		diag_system(diag, "cannot look up %s: this kernel has no BTF", name);
		return diag_hint(diag, "A kernel has it if built with CONFIG_DEBUG_INFO_BTF.");
	}
	if (!found)
		error = file_list(machine->directory, machine->is_live ? LIVE_TYPES : SCHEMA_TYPES,
				  false, &machine->text);
	if (error)
		return machine_unreadable(machine, SCHEMA_TYPES, error, diag);
	for (char *rest = machine->text.bytes, *module; !found && (module = next_line(&rest));)
		if (strcmp(module, "vmlinux") != 0)
			found = find_types(load(machine, module), name, &nearest, type);
	if (!found) {
		diag_query(diag, NO_SPAN, "the kernel and its loaded modules have no %s", name);
		lookup_suggest(&nearest, diag);
		return false;
	}
	if (found > 1)
		notes_add_once(diag->notes,
			       arena_printf(&machine->scratch,
					    "%u types are called %s, and this is the first", found,
					    name));
	return true;
}

bool types_describe(struct machine *machine, const char *name, struct type_members *members,
		    struct diag *diag)
{
	struct c_type structure = { 0 };

	if (!types_find(machine, name, &structure, diag))
		return false;
	if (btf_is_any_enum(entry(structure)))
		add_enumerators(machine, structure, members);
	else
		add_members(machine, structure, 0, 0, members);
	return true;
}
