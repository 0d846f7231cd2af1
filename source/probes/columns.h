/* source/probes/columns.h - makes a probe's columns and fields from what each site reads. */
#ifndef SOURCE_PROBES_COLUMNS_H
#define SOURCE_PROBES_COLUMNS_H

#include "catalog/probe.h"
#include "source/types/types.h"

/* A type that SQL or an event's format spells. BTF need not have a pointer to its base. */
struct spelled_type {
	struct type_name name;	 /* has no `base` if there is no such type */
	struct c_type base;	 /* has no `btf` for void and the common integers */
	struct type_facts facts; /* of the base */
};

/* A value at one site. */
struct operand {
	struct fetch fetch; /* for a structure or an array, the last offset is where it lies */
	struct c_type type; /* has no `btf` where the type is not known */
	struct type_facts facts;
	bool is_split;		     /* `fetch` gets only one of its two registers */
	struct spelled_type spelled; /* wins over `type` */
	int64_t addend;		     /* of a pointer: what must be added to what `fetch` gets */
	bool may_fault;		     /* what it points to may not be in memory */

	/* Of what lies in registers: all of those, and the bit at which it starts. */
	struct fetch words[STRUCTURE_REGISTERS];
	unsigned word_count, first_bit;
	unsigned signed_size; /* as a column's */
};

/* What probes fetch at one event. Equal fields are made once, and no two have the same name. */
struct field_set {
	struct field_set *next;
	const struct event *event;
	size_t sites;
	bool is_in_program;
	LIST(const struct field *) fields;
	LIST(const struct probe_column *) followed;
};

struct probe_path {
	struct field_set *set;
	const struct operand *operands; /* one for each site */
	const char *stem;		/* of its fields' names */
};

/* The one set of `event`. */
struct field_set *field_set_of(struct machine *machine, const struct event *event);

/* The column of this name that was derived from another, or NULL. */
const struct probe_column *field_set_followed(const struct field_set *set, const char *name);

const char *operand_spell(struct machine *machine, const struct operand *operand);

/* `type` may be NULL. What is no integer and no pointer is the bits of its register. */
struct operand operand_of(const struct machine *machine, struct fetch fetch,
			  const struct c_type *type);

/* `path` is copied. With `as_text`, the column is the string at its operands. */
struct probe_column *column_new(struct machine *machine, const char *name,
				const struct probe_path *path, bool as_text);

/* The address that the path's operands are or, with `of_place`, that they were read from. */
struct probe_column *column_of_address(struct machine *machine, const char *name,
				       const struct probe_path *path, bool of_place);

/* The pointer that each of the path's operands was last read through. */
const struct field *column_last_pointer(struct machine *machine, const struct probe_path *path);

/* The `read_test` of the path's operands. */
const struct field *column_read_test(struct machine *machine, const struct probe_path *path);

/* The field that holds each site's number. */
const struct field *column_site_field(struct machine *machine, struct field_set *set);

const struct probe_column *column_text(struct machine *machine, const struct probe_column *column,
				       bool from_user, struct diag *diag);
const struct probe_column *column_address(struct machine *machine,
					  const struct probe_column *column, struct diag *diag);

#endif
