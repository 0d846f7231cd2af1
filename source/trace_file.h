/* source/trace_file.h - an open recording, as its catalog and its reader share it. */
#ifndef SOURCE_TRACE_FILE_H
#define SOURCE_TRACE_FILE_H

#include <trace-cmd.h>

#include "source/contents.h"
#include "source/recording.h"

struct pass;

struct recording {
	struct catalog catalog;
	const char *path;
	int fd;
	struct contents contents;
	struct tracecmd_input *top;
	struct tracecmd_input **inputs; /* for each instance of the contents; NULL if it is empty */
	struct tep_handle *tep;
	unsigned long_size;

	jmp_buf exhausted; /* each entry point that uses the arena sets it */
	struct arena arena;
	struct tep_event **formats;  /* sorted as `names` is */
	const struct event **events; /* the same; NULL until it is asked for */
	struct event_names names;
	struct syscall_table no_syscalls;

	struct pass *pass;
};

/* The caller closes it. NULL if it cannot be opened. */
struct tracecmd_input *named_instance(struct tracecmd_input *top, const char *name);

/* source/merge.c */
void pass_free(struct pass *pass);

#endif
