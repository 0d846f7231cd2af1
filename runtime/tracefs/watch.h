/* runtime/tracefs/watch.h - notices missed probes, and changes that others make under a run. */
#ifndef RUNTIME_TRACEFS_WATCH_H
#define RUNTIME_TRACEFS_WATCH_H

#include "codegen/program.h"
#include "runtime/tracefs/control.h"

/* Files as they were when the run started. A zeroed one has none. */
struct watch {
	struct watched_file *files;
	struct buffer scratch;
	struct arena arena;
};

/* Every call that returns false has filled `diag`. */

/* Remembers the online CPUs, and all in the program's instances that decides what is traced. */
bool watch_program(struct watch *watch, const struct control *control,
		   const struct program *program, struct diag *diag);

/* A difference is a LOSS_INTERFERENCE. */
bool watch_compare(struct watch *watch, const struct control *control, struct losses *losses,
		   struct diag *diag);
void watch_free(struct watch *watch);

/* A LOSS_INTERFERENCE if one of its triggers that forward markers is gone from the top level. */
bool watch_marker_forwards(const struct control *control, const struct program *program,
			   struct losses *losses, struct diag *diag);

/* For a program that nobody watched: a LOSS_INTERFERENCE if it has been switched off. */
bool watch_still_open(const struct control *control, const struct program *program,
		      struct losses *losses, struct diag *diag);

/* Counts the misses of the program's kprobes, of which `counted` are known already. */
bool watch_probes(const struct control *control, const struct program *program, uint64_t *counted,
		  struct losses *losses, struct diag *diag);

#endif
