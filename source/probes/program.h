/* source/probes/program.h - the places in an ELF file that are not named by a symbol as it is. */
#ifndef SOURCE_PROBES_PROGRAM_H
#define SOURCE_PROBES_PROGRAM_H

#include <gelf.h>

#include "source/probes/sites.h"

struct program_symbol {
	const char *name;
	uint64_t address, size;
	bool is_function;
};

struct program_file {
	struct machine *machine;
	const char *path;
	Elf *elf;
	unsigned architecture;		     /* EM_X86_64 and the like */
	LIST(struct program_symbol) symbols; /* filled by program_read_symbols() */
};

/* program_places.c. Lists lie in the machine's scratch arena. */

/* Probes go by the place in the file. `flags` are those that its segment must have. */
bool program_offset(Elf *elf, uint64_t address, unsigned flags, uint64_t *offset);
void program_read_symbols(struct program_file *file);

/* As a site's `obstacle`. */
const char *program_obstacle_at(struct program_file *file, uint64_t address);

/* Adds what `pattern` names as an address, as symbol+offset or in C++; that may be nothing. */
bool program_places(struct program_file *file, const char *pattern, struct sites *matches,
		    struct diag *diag);

/* static_probes.c: adds those that match PROVIDER:NAME. Fails if there are none. */
bool program_static_probes(struct program_file *file, const char *pattern, struct sites *matches,
			   struct diag *diag);

/* static_arguments.c: one word of a note, such as -4@112(%rsp), for a probe at `address`. */
struct static_argument static_argument_parse(struct program_file *file, const char *word,
					     uint64_t address);

/* x86_lengths.c: whether the code's last instruction is cut short. False if one is not known. */
bool x86_ends_in_instruction(const unsigned char *bytes, size_t size);

#endif
