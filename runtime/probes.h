/* runtime/probes.h - notices probes that miss calls, are switched off, or lose their program. */
#ifndef RUNTIME_PROBES_H
#define RUNTIME_PROBES_H

#include "codegen/program.h"
#include "runtime/tracefs/control.h"

/* What a program's probes depend on. Those of other tools count too, if it reads their events. */
struct probe_watch {
	const struct control *control;
	const struct program *program;
	bool needs_kprobes, needs_ftrace;
	struct buffer files;	   /* the probed programs, each with a NUL after it */
	uint64_t installed, since; /* in nanoseconds of the wall clock */
	uint64_t counted_misses;
};

/* Every call that returns false has filled `diag`. */

/* Refuses a program whose probes would count nothing. It need not be installed. */
bool probes_check_switches(const struct control *control, const struct program *program,
			   struct diag *diag);

/*
 * `reader` is `program`, or one that reads its rows: what was switched before that was installed
 * is of no concern. Close the watch even if this fails; a zeroed one may be closed too.
 */
bool probe_watch_open(struct probe_watch *watch, const struct control *control,
		      const struct program *program, const struct program *reader,
		      struct diag *diag);
void probe_watch_close(struct probe_watch *watch);

/* Unless `is_last`, it leaves out what is costly to find. */
bool probe_watch_look(struct probe_watch *watch, bool is_last, struct losses *losses,
		      struct diag *diag);

#endif
