/* source/files/trace_dat/stream.h - the records of one CPU in one instance, checked as they come.
 */
#ifndef SOURCE_FILES_TRACE_DAT_STREAM_H
#define SOURCE_FILES_TRACE_DAT_STREAM_H

#include "source/files/trace_dat/trace_dat.h"

enum {
	COMMON_BYTES = 8 /* the fields that every record starts with */
};

struct stream {
	const struct trace_dat *file;
	const struct instance_data *instance;
	const struct cpu_data *data;
	struct tracecmd_input *input;
	int index; /* the library's number for the CPU */

	struct tep_record *next; /* NULL at the end; whoever takes it frees it */
	uint64_t start, page; /* the library's offsets of the first page, and of the current one */
	uint64_t released;    /* the same, of the page where memory was last given back */
};

/* Finds the first record. Both return false, with `diag` filled, if the data is damaged. */
bool stream_start(struct stream *stream, struct diag *diag);

/* Replaces `next`, which the caller has taken. */
bool stream_advance(struct stream *stream, struct diag *diag);

/* How many of its bytes lie behind it. */
uint64_t stream_progress(const struct stream *stream);

#endif
