/* source/files/trace_dat/merge.h - merges the records of all CPUs and instances by time. */
#ifndef SOURCE_FILES_TRACE_DAT_MERGE_H
#define SOURCE_FILES_TRACE_DAT_MERGE_H

#include "source/files/trace_dat/contents.h"

struct cpu_merge;

/* These are `start`, `next_batch` and `progress` of a format. The arguments outlive the merge. */
struct cpu_merge *cpu_merge_start(struct tracing_data *data, struct contents *contents,
				  const struct subscription *subscriptions, size_t count,
				  struct losses *losses, struct diag *diag);
bool cpu_merge_next(struct cpu_merge *merge, struct recorded_batch *batch, struct diag *diag);
double cpu_merge_progress(const struct cpu_merge *merge);

/* And `take_part`, for each part in turn. */
void cpu_merge_take_part(struct cpu_merge *merge, const struct cpu_merge *part);

/* Of the latest record that was read; at the start, of the first. */
uint64_t cpu_merge_time(const struct cpu_merge *merge);
void cpu_merge_free(struct cpu_merge *merge); /* takes NULL */

#endif
