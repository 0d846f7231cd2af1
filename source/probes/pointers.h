/* source/probes/pointers.h - the columns that are read from memory. */
#ifndef SOURCE_PROBES_POINTERS_H
#define SOURCE_PROBES_POINTERS_H

#include "source/probes/columns.h"

/* pointers.c */
const char *type_name_spell(struct machine *machine, struct type_name name);
bool type_name_resolve(struct machine *machine, struct type_name name, struct spelled_type *type,
		       struct diag *diag);
void operand_set_type(const struct machine *machine, struct operand *operand,
		      struct spelled_type type);
const struct probe_column *column_step(struct machine *machine, const struct probe_column *column,
				       const struct probe_step *step, struct diag *diag);

/* origins.c: see catalog_probe_field() and catalog_probe_variable(). */
const struct probe_column *column_of_field(struct machine *machine, const struct event *event,
					   const struct field *field, struct diag *diag);
const struct probe_column *column_of_variable(struct machine *machine, const struct event *event,
					      const char *name, struct type_name *type,
					      struct diag *diag);

#endif
