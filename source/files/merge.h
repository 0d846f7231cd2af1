/* source/files/merge.h - one pass over a recording's data, merged by time. For a child process
 * only. */
#ifndef SOURCE_FILES_MERGE_H
#define SOURCE_FILES_MERGE_H

#include "source/files/trace_file.h"

struct pass;

/* `top` has read only its headers. NULL if memory runs out. A pass ends with its process. */
struct pass *pass_new(struct recording *recording, struct tracecmd_input *top,
		      struct losses *losses);
bool pass_start(struct pass *pass, const struct subscription *subscriptions, size_t count,
		struct diag *diag);

/* As recording_next(), but not to be called after the end or a failure. */
enum recording_step pass_next(struct pass *pass, struct recorded *recorded, struct diag *diag);

uint64_t pass_time(const struct pass *pass);
double pass_progress(const struct pass *pass);

#endif
