/* source/types/search.c - finds types and variables by name, and describes them. */
#include "source/file.h"
#include "source/lookup.h"
#include "source/types/btf.h"

struct c_type types_of_variable(struct machine *machine, const char *name)
{
	const struct btf *btf = types_load(machine, "");
	int32_t id = btf ? btf__find_by_name_kind(btf, name, BTF_KIND_VAR) : 0;

	if (id <= 0)
		return (struct c_type){ 0 };
	return (struct c_type){ btf, btf__type_by_id(btf, (uint32_t)id)->type };
}

bool types_is_per_cpu(struct machine *machine, const char *variable)
{
	const struct btf *btf = types_load(machine, "");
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
		types_add_spelling(type, 0, &declared);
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
				    : types_keyword(entry(type))[0] &&
					      starts_with(spelled, types_keyword(entry(type)));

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
	const struct btf *kernel = types_load(machine, "");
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
			found = find_types(types_load(machine, module), name, &nearest, type);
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
