/* source/perf/samples.h - makes names, stacks and the rows of `profile` out of perf's records. */
#ifndef SOURCE_PERF_SAMPLES_H
#define SOURCE_PERF_SAMPLES_H

#include "catalog/catalog.h"
#include "source/perf/records.h"

/*
 * Applies a fork, an exec, an exit or a mapping; `file` is the last one's. Like `out` below, it
 * fails if memory runs out.
 */
bool perf_apply_change(struct processes *processes, const struct perf_record *record,
		       struct mapped_file *file);

/* Adds its user stack, which is empty for a task that has none. */
void sample_add_user_stack(struct processes *processes, const struct perf_record *sample,
			   struct buffer *out);

/* Adds the name of the function that it interrupted, or else the address. */
void sample_add_function(struct processes *processes, struct catalog *catalog,
			 const struct perf_record *sample, struct buffer *out, struct diag *diag);

/* Adds a record in the format of profile_event(). Its `func` is empty unless it `names_function`.
 */
void sample_add_profile_record(struct processes *processes, struct catalog *catalog,
			       const struct perf_record *sample, bool names_function,
			       struct buffer *out, struct diag *diag);

#endif
