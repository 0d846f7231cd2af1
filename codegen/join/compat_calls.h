/* codegen/join/compat_calls.h - gives the system calls of 32-bit programs a NULL number. */
#ifndef CODEGEN_JOIN_COMPAT_CALLS_H
#define CODEGEN_JOIN_COMPAT_CALLS_H

#include "catalog/compat.h"
#include "codegen/join/join.h"

/*
 * The probes that `tree` needs. NULL if it needs none; or if this kernel has none, which may then
 * be worth a note. With NULL for `probes`, the calls below change nothing.
 */
const struct compat_probes *compat_probes_for(struct arena *arena, const struct catalog *catalog,
					      const struct node *tree, struct diag *diag);

/* Whether it would need those probes on a machine that runs 32-bit programs. */
bool compat_is_possible(struct arena *arena, const struct plan *plan);

/* What becomes of numbers that may be a 32-bit program's, where no probe makes them NULL. */
enum misnaming {
	MISNAMES_NOTHING,
	MISNAMES_IF_SHOWN, /* by name, as a table does */
	MISNAMES_IN_QUERY, /* which asks for their names, or compares them with one */
};

enum misnaming compat_misnaming(struct arena *arena, const struct catalog *catalog,
				const struct plan *plan);

/* For when such a number gets a name. The number itself is true. */
void compat_warn_of_names(const struct catalog *catalog, struct diag *diag);

/* Makes the joins below `node` discard those calls. */
void compat_hide(struct arena *arena, const struct compat_probes *probes, struct node *node);

/* The same, and those calls come in from the probes. For a tree that the process runs. */
void compat_replace(struct arena *arena, const struct compat_probes *probes, struct node *node);

/* Changes `body`, which triggers run for other calls, to give the rows of those. Or NULL. */
struct node *compat_rows(struct builder *builder, const struct compat_probes *probes,
			 struct node *body);

/* After join_close(), where no process takes them: counts those calls as lost. */
void compat_audit(struct join_builder *join, const struct compat_probes *probes,
		  const struct node *body);

#endif
