/* source/files/trace_file.h - an open recording, as its catalog and its reader share it. */
#ifndef SOURCE_FILES_TRACE_FILE_H
#define SOURCE_FILES_TRACE_FILE_H

#include <trace-cmd.h>

#include "source/files/contents.h"
#include "source/files/recording.h"

struct batch_reader;

struct recording {
	struct catalog catalog;
	const char *path;
	int fd;
	struct contents contents;
	struct tracecmd_input *top; /* has read the headers; only children open its data */
	bool was_read;
	struct tep_handle *tep;
	unsigned long_size;

	jmp_buf exhausted; /* each entry point that uses the arena sets it */
	struct arena arena;
	struct tep_event **formats;  /* sorted as `names` is */
	const struct event **events; /* the same; NULL until it is asked for */
	struct event_names names;
	struct syscall_table no_syscalls;

	struct batch_reader *batch_reader;
};

/* Opens `fd`'s file anew, whatever its name has come to mean; without /proc, the recording's path.
 */
struct tracecmd_input *recording_open_head(const struct recording *recording, int fd);

/* source/files/header_check.c: whether a child survives reading the headers. Needs just the
 * contents. */
bool header_check_passes(struct recording *recording, struct diag *diag);

/* source/files/batches.c: takes NULL. */
void batch_reader_free(struct batch_reader *batch_reader);

#endif
