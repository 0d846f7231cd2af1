/* catalog/traceable.h - the functions that a kernel's tracers see, of which there can be many. */
#ifndef CATALOG_TRACEABLE_H
#define CATALOG_TRACEABLE_H

#include "catalog/function_set.h"
#include "catalog/probe.h"
#include "catalog/traits.h"

struct traceable {
	size_t count;
	size_t landmarks[LANDMARKS]; /* the functions of each that can be traced besides */
};

/* How to read a value that fits a register. */
struct word_type {
	const char *name;
	unsigned size; /* 0 for no value, or one that does not fit */
	bool is_signed, is_pointer;
};

struct signature {
	bool is_known;
	struct word_type result, arguments[PROBE_ARGUMENTS];
	size_t argument_count;
};

struct traceable_ops {
	/* Fails for a pattern that matches nothing. Respells one that is another name of a
	 * function. */
	bool (*count)(struct catalog *catalog, struct function_set set, struct traceable *traceable,
		      struct diag *diag);
	/* Leaves `signature` alone if it is not known. The names live as long as the catalog. */
	bool (*find_signature)(struct catalog *catalog, const char *module, const char *function,
			       struct signature *signature, struct diag *diag);
	/* How far the stack pointer at a return probe lies above that at the entry, if that is
	 * known. */
	bool (*find_return_step)(struct catalog *catalog, bool in_program, unsigned *bytes);
};

#endif
