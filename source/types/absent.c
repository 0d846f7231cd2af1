/* source/types/absent.c - takes the place of BTF in a build without libbpf. */
#include "source/types/types.h"

/* No function gets a prototype, so the rest is here only to be linked. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

void types_prototype(struct machine *machine, const char *module, const char *function,
		     struct prototype *prototype)
{
}

struct type_facts types_facts(const struct machine *machine, struct c_type type)
{
	return (struct type_facts){ .category = C_OTHER };
}

const char *types_spell(struct machine *machine, struct c_type type)
{
	return "";
}

bool types_are_big_endian(struct c_type type)
{
	(void)type;
	return false;
}

unsigned types_address_bytes(struct c_type type)
{
	(void)type;
	return 0;
}

const struct symbols *types_symbols(struct machine *machine, struct c_type type)
{
	return NULL;
}

bool types_member(struct machine *machine, struct c_type outer, const char *owner, const char *name,
		  struct member *member, struct diag *diag)
{
	return false;
}

bool types_element(struct c_type outer, struct c_type *element, uint32_t *count)
{
	return false;
}

uint32_t types_size(struct c_type type)
{
	(void)type;
	return 0;
}

bool types_find(struct machine *machine, const char *name, struct c_type *type, struct diag *diag)
{
	return diag_system(diag, "cannot look up %s: this histql was built without libbpf", name);
}

struct c_type types_of_variable(struct machine *machine, const char *name)
{
	return (struct c_type){ 0 };
}

bool types_is_per_cpu(struct machine *machine, const char *variable)
{
	return false;
}

void types_add_signatures(struct machine *machine, struct probe_functions functions)
{
}

bool types_describe(struct machine *machine, const char *name, struct type_members *members,
		    struct diag *diag)
{
	return diag_system(diag, "cannot describe a type: this histql was built without libbpf");
}

void types_free(struct machine *machine)
{
}

/* NOLINTEND(misc-unused-parameters) */
