/* source/types/types.c - loads BTF, and tells what one type is and holds. */
#include <bpf/libbpf.h>
#include <errno.h>

#include "source/file.h"
#include "source/lookup.h"
#include "source/types/btf.h"

enum {
	IPV4_BYTES = 4,
	IPV6_BYTES = 16,
};

struct btf *types_load(struct machine *machine, const char *module)
{
	struct btf *base = module[0] ? types_load(machine, "") : NULL;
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

const char *types_keyword(const struct btf_type *own)
{
	if (btf_is_struct(own) || (btf_is_fwd(own) && !btf_kflag(own)))
		return "struct ";
	if (btf_is_union(own) || btf_is_fwd(own))
		return "union ";
	return btf_is_any_enum(own) ? "enum " : "";
}

void types_add_spelling(struct c_type type, int depth, struct buffer *out)
{
	const struct btf_type *own = entry(type);
	struct c_type inner = related(type, own->type);

	if (depth == DEEPEST_TYPE || btf_is_void(own)) {
		buffer_puts(out, "void ");
	} else if (btf_is_func_proto(own)) {
		buffer_puts(out, "function ");
	} else if (btf_is_array(own)) {
		types_add_spelling(related(type, btf_array(own)->type), depth + 1, out);
		buffer_printf(out, "[%u] ", btf_array(own)->nelems);
	} else if (btf_is_ptr(own) || btf_is_mod(own)) {
		if (btf_is_const(own) && !btf_is_ptr(entry(inner)))
			buffer_puts(out, "const ");
		types_add_spelling(inner, depth + 1, out);
		if (btf_is_ptr(own))
			buffer_putc(out, '*');
	} else {
		buffer_printf(out, "%s%s ", types_keyword(own),
			      name_of(type)[0] ? name_of(type) : "{...}");
	}
}

const char *types_spell(struct machine *machine, struct c_type type)
{
	struct buffer out = { .arena = &machine->scratch };

	types_add_spelling(type, 0, &out);
	drop_blank(&out);
	return arena_text(&machine->arena, out.bytes, out.length);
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
