/*
 * source/files/trace_dat/writer.h - writes a trace.dat of version 7, compressed with zstd, in this
 * machine's byte order.
 *
 * Each CPU's pages must lie together, so they wait in an unlinked file beside the result.
 */
#ifndef SOURCE_FILES_TRACE_DAT_WRITER_H
#define SOURCE_FILES_TRACE_DAT_WRITER_H

#include "source/files/trace_dat/contents.h"

struct dat_writer;

struct dat_text_option {
	enum dat_option id;
	const char *text; /* NULL to leave it out */
};

/* All but the records. The texts are those of tracefs's files, and of /proc/kallsyms. */
struct dat_headers {
	const struct format_text *formats; /* sorted by system */
	size_t format_count;
	struct text header_event, symbols, strings, task_names;
	const char *clock;
	const struct dat_text_option *options;
	size_t option_count;
};

/* Every call that returns false or NULL has filled `diag`. `path` outlives the writer. */
struct dat_writer *dat_writer_open(const char *path, unsigned cpus, unsigned long_size,
				   struct diag *diag);

/* `tail` follows the record's own bytes, and may be empty. */
bool dat_writer_add(struct dat_writer *writer, unsigned cpu, uint64_t time,
		    const struct record *record, struct text tail);

/* Only now is `path` touched. A new file is for its owner alone. */
bool dat_writer_finish(struct dat_writer *writer, const struct dat_headers *headers);
void dat_writer_free(struct dat_writer *writer); /* takes NULL */

#endif
