/* source/probes/columns.h - makes a probe's columns and fields from what each site reads. */
#ifndef SOURCE_PROBES_COLUMNS_H
#define SOURCE_PROBES_COLUMNS_H

#include "catalog/probe.h"
#include "source/probes/types.h"

/* A value at one site. */
struct operand {
	struct fetch fetch; /* for a structure or an array, the last offset is where it lies */
	struct c_type type; /* has no `btf` where the type is not known */
	struct type_facts facts;
	bool is_split; /* `fetch` gets only one of its two registers */
};

/* The fields of one probe. Equal ones are made once, and no two have the same name. */
struct field_set {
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

/* `path` is copied. With `as_text`, the column is the string at its operands. */
struct probe_column *column_new(struct machine *machine, const char *name,
				const struct probe_path *path, bool as_text);

/* The field that holds each site's number. */
const struct field *column_site_field(struct machine *machine, struct field_set *set);

const struct probe_column *column_member(struct machine *machine, const struct probe_column *column,
					 const char *name, struct diag *diag);
const struct probe_column *column_text(struct machine *machine, const struct probe_column *column,
				       bool from_user, struct diag *diag);
const struct probe_column *column_address(struct machine *machine,
					  const struct probe_column *column, struct diag *diag);

#endif
