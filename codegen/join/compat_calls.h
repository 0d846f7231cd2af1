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
