/* source/files/trace_dat/merge.h - merges the records of all CPUs by time. Runs in a child. */
#ifndef SOURCE_FILES_TRACE_DAT_MERGE_H
#define SOURCE_FILES_TRACE_DAT_MERGE_H

#include "source/files/trace_dat/trace_dat.h"

struct cpu_merge;

enum merge_step {
	MERGE_RECORD,
	MERGE_PAUSE, /* many records were skipped: a chance to stop, or else just call again */
	MERGE_END,
	MERGE_FAILED,
};

/* `top` has read only its headers. NULL if memory runs out. It is freed by the process's exit. */
struct cpu_merge *cpu_merge_new(struct trace_dat *file, struct tracecmd_input *top,
				struct losses *losses);
bool cpu_merge_start(struct cpu_merge *merge, const struct subscription *subscriptions,
		     size_t count, struct diag *diag);

/* `recorded` is valid until the next call. Not to be called after the end or a failure. */
enum merge_step cpu_merge_next(struct cpu_merge *merge, struct recorded_event *recorded,
			       struct diag *diag);

uint64_t cpu_merge_time(const struct cpu_merge *merge);
double cpu_merge_progress(const struct cpu_merge *merge);

#endif
