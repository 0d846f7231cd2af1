/* runtime/tracefs/watch.h - notices changes that others make under a run or a view. */
#ifndef RUNTIME_TRACEFS_WATCH_H
#define RUNTIME_TRACEFS_WATCH_H

#include "codegen/program.h"
#include "runtime/tracefs/control.h"

/* Files as they were when the run started. A zeroed one has none. */
struct watch {
	struct fingerprints files;
	struct arena arena;
	jmp_buf exhausted;
};

/* Every call that returns false has filled `diag`. */

/* Remembers the probed files, and all in the program's instances that decides what is traced. */
bool watch_program(struct watch *watch, const struct control *control,
		   const struct program *program, struct diag *diag);
bool watch_cpus(struct watch *watch, const struct control *control, struct diag *diag);
void watch_free(struct watch *watch);

/* A difference is a LOSS_INTERFERENCE, or a LOSS_PROGRAM_REPLACED. */
bool watch_compare(const struct fingerprints *files, const struct control *control,
		   struct losses *losses, struct diag *diag);
void watch_report_replaced(const char *program, struct losses *losses);

/* A LOSS_INTERFERENCE if one of its triggers that forward markers is gone from the top level. */
bool watch_marker_forwards(const struct control *control, const struct program *program,
			   struct losses *losses, struct diag *diag);

/* Both of the above, for a materialized view. */
bool watch_stored(const struct control *control, const struct program *program,
		  struct losses *losses, struct diag *diag);

#endif
