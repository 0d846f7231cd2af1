/* source/probes/sites.h - the places that a probe's name or glob stands for. */
#ifndef SOURCE_PROBES_SITES_H
#define SOURCE_PROBES_SITES_H

#include "catalog/probe.h"
#include "source/machine/machine.h"

#define THUMB_OBSTACLE "Thumb code, which the kernel cannot probe"

enum {
	STATIC_ARGUMENTS = 12
};

/* Of a static probe. */
struct static_argument {
	const char *written; /* in its note */
	struct fetch fetch;
	unsigned size; /* 0 if no probe can read it */
	bool is_signed;
};

struct site {
	const char *function;
	const char *module;   /* "" for the kernel itself, or for a program */
	const char *location; /* as a probe's definition spells it */
	uint64_t address;
	const char *obstacle; /* why it cannot be probed, to follow "it is"; or NULL */
	bool is_namesake;     /* another function has its name, so a signature may be the other's */
	const char *declaration; /* of a static probe's arguments; else NULL */
	LIST(struct static_argument) arguments;
};

struct sites {
	struct site *items;
	size_t count, capacity;
	const char *file;	   /* as program_find() gave it; NULL for the kernel */
	const char *skipped;	   /* a note on what a glob leaves out, or NULL */
	bool forbids_returns;	   /* the program would not survive a return probe */
	bool has_other_convention; /* it passes arguments in a way of its own */
	bool is_inside_function;   /* past its first instruction */
};

/* Fails where the kernel hides them, or a schema has none. */
bool kernel_load_symbols(struct machine *machine, struct diag *diag);

/* A pattern may be a list of them, with commas. All results lie in the machine's arena. Each
 * returns false with `diag` filled. */
bool kernel_sites(struct machine *machine, const char *pattern, struct sites *sites,
		  struct diag *diag);
bool program_sites(struct machine *machine, const char *file, const char *pattern,
		   struct sites *sites, struct diag *diag);

bool static_probe_sites(struct machine *machine, const char *file, const char *pattern,
			struct sites *sites, struct diag *diag);

/* Every match, with its obstacle and no location, in the machine's scratch arena. None is fine. */
bool kernel_matches(struct machine *machine, const char *pattern, struct sites *matches,
		    struct diag *diag);
bool program_matches(struct machine *machine, const char *file, const char *pattern,
		     struct sites *matches, struct diag *diag);

/* Where the program or library `file` is, by $PATH and the loader's directories; or NULL.
 * The path is absolute, and may lead through symbolic links. */
const char *program_find(struct machine *machine, const char *file);

bool pattern_is_glob(const char *pattern);

/* Never true for the cold part of a function, which nothing calls. */
bool pattern_matches(const char *pattern, const char *name);

/* Whether the compiler made `name` out of `function`, as in function.isra.0. */
bool is_fragment_of(const char *name, const char *function);

/* By name, and then by address. */
void sites_sort(struct sites *sites);

/*
 * Turns `matches`, of which there is one at least, into `sites`: sorted by name, each address once,
 * and without those that have an obstacle. Fails if none is left, or too many.
 */
bool sites_select(struct machine *machine, const char *pattern, struct sites *matches,
		  struct sites *sites, struct diag *diag);

#endif
