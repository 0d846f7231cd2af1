/* source/trace_file.h - an open recording, as its catalog and its reader share it. */
#ifndef SOURCE_TRACE_FILE_H
#define SOURCE_TRACE_FILE_H

#include <trace-cmd.h>

#include "source/contents.h"
#include "source/recording.h"

struct relay;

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

	struct relay *relay;
};

/* Opens `fd`'s file anew, whatever its name has come to mean; without /proc, the recording's path.
 */
struct tracecmd_input *recording_open_head(const struct recording *recording, int fd);

/* source/trial.c: whether a child survives reading the headers. Needs just the contents. */
bool trial_passes(struct recording *recording, struct diag *diag);

/* source/relay.c: takes NULL. */
void relay_free(struct relay *relay);

#endif
