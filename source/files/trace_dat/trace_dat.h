/* source/files/trace_dat/trace_dat.h - an open trace.dat, as its catalog and its reader share it.
 */
#ifndef SOURCE_FILES_TRACE_DAT_TRACE_DAT_H
#define SOURCE_FILES_TRACE_DAT_TRACE_DAT_H

#include <trace-cmd.h>

#include "source/files/recording.h"
#include "source/files/trace_dat/contents.h"

struct batch_reader;

struct trace_dat {
	struct recording recording;
	const char *path;
	struct contents contents;
	struct tracecmd_input *top; /* has read the headers; only children open its data */
	bool was_read;
	struct tep_handle *tep;
	unsigned long_size;

	jmp_buf exhausted; /* each entry point that uses the arena sets it */
	struct arena arena;
	struct tep_event **formats;  /* sorted as `names` is */
	const struct event **events; /* the same; NULL until it is asked for */
	enum truth *recorded;	     /* the same; whether the file holds a record of it */
	struct event_names names;
	struct syscall_table no_syscalls;

	struct batch_reader *batch_reader;
	char idle_name[sizeof("swapper/4294967295")];
};

static inline struct trace_dat *trace_dat_of(struct recording *recording)
{
	return (struct trace_dat *)recording;
}

/* Opens `fd`'s file anew, even if it was renamed. Without /proc it goes by the file's path. */
struct tracecmd_input *trace_dat_open_head(const struct trace_dat *file, int fd);

/* header_check.c: whether a child survives reading the headers. Needs just the contents. */
bool header_check_passes(struct trace_dat *file, struct diag *diag);

/* batches.c: the operations of `struct recording_format` that read records. */
bool trace_dat_start(struct recording *recording, const struct subscription *subscriptions,
		     size_t count, struct losses *losses, uint64_t *first_time, struct diag *diag);
bool trace_dat_next_batch(struct recording *recording, struct recorded_batch *batch,
			  struct diag *diag);
double trace_dat_progress(const struct recording *recording);
void batch_reader_free(struct batch_reader *reader); /* takes NULL */

#endif
