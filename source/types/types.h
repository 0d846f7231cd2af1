/* source/types/types.h - the kernel's C types. There are none without BTF and libbpf. */
#ifndef SOURCE_TYPES_TYPES_H
#define SOURCE_TYPES_TYPES_H

#include "catalog/probe.h"
#include "source/machine/machine.h"

enum {
	STRUCTURE_REGISTERS = 2 /* the most that one takes, if it is passed by value */
};

struct btf;

struct c_type {
	const struct btf *btf;
	uint32_t id;
};

enum c_category {
	C_VOID,
	C_INTEGER, /* also a structure that only wraps one, as atomic_t does */
	C_POINTER,
	C_CHARS, /* an array of them */
	C_OTHER,
};

struct type_facts {
	enum c_category category;
	unsigned size;
	bool is_signed;
	bool leads_to_text; /* a pointer to constant characters */
	enum kind kind;
};

struct parameter {
	const char *name;
	struct c_type type;
	unsigned word, words; /* the first of its argument registers, from 0, and how many */
};

struct prototype {
	const char *declaration; /* NULL if the function has no known type */
	struct c_type result;
	LIST(struct parameter) parameters; /* as far as the nth is the nth argument register */
	LIST(struct parameter) shifted;	   /* those from a structure of two registers on */
};

struct member {
	struct c_type type;
	bool is_through_pointer; /* else the outer type is the structure itself */
	uint64_t bit_offset;
	unsigned bit_width; /* of a bit field; else 0 */
};

/* Results lie in the machine's arena. `module` is "" for the kernel itself. */
void types_prototype(struct machine *machine, const char *module, const char *function,
		     struct prototype *prototype);
struct type_facts types_facts(const struct machine *machine, struct c_type type);
const char *types_spell(struct machine *machine, struct c_type type);

bool types_are_big_endian(struct c_type type);

/* 4 or 16 for an array or structure that is just an IP address, or a `struct in6_addr *`; else 0.
 */
unsigned types_address_bytes(struct c_type type);

/* The names of an enum, or NULL. */
const struct symbols *types_symbols(struct machine *machine, struct c_type type);

/* `owner` is the value's name, for the message. */
bool types_member(struct machine *machine, struct c_type outer, const char *owner, const char *name,
		  struct member *member, struct diag *diag);

/* What a pointer points to or an array holds, and the array's length or 0. False for others. */
bool types_element(struct c_type outer, struct c_type *element, uint32_t *count);

/* 0 for void, and for what is only declared. */
uint32_t types_size(struct c_type type);

/* The type called "struct sock" or "dev_t", of the kernel or of a module. */
bool types_find(struct machine *machine, const char *name, struct c_type *type, struct diag *diag);

/* Has no `btf` if the kernel does not tell. Most tell only of the variables that each CPU has. */
struct c_type types_of_variable(struct machine *machine, const char *name);
bool types_is_per_cpu(struct machine *machine, const char *variable);

/* These two leave their results in the machine's scratch arena. `functions` are sorted by name. */
void types_add_signatures(struct machine *machine, struct probe_functions functions);
bool types_describe(struct machine *machine, const char *name, struct type_members *members,
		    struct diag *diag);

void types_free(struct machine *machine);

#endif
