/*
 * source/files/trace_dat/contents.h - a recording's table of contents. libtracecmd keeps its own to
 * itself, and ends a damaged CPU's data just as it ends a complete one, so this is what tells the
 * two apart.
 */
#ifndef SOURCE_FILES_TRACE_DAT_CONTENTS_H
#define SOURCE_FILES_TRACE_DAT_CONTENTS_H

#include "base/diag.h"

#define TRACE_DAT_MAGIC "\027\010\104tracing"

/* The ring-buffer pages of one CPU in one instance. */
struct cpu_data {
	unsigned cpu;
	uint64_t offset; /* in the file */
	uint64_t bytes;	 /* once they are uncompressed */
};

struct instance_data {
	const char *name; /* "" for the top one */
	unsigned page_size;
	bool is_compressed;
	LIST(struct cpu_data) cpus;
};

struct contents {
	uint64_t size;
	uint64_t symbols_start, symbols_end; /* the kernel's, as text; both 0 if compressed */
	bool swapped;
	const char *architecture; /* as `uname -m`; "" if the file does not say */
	const char *clock;	  /* the same */
	bool converts_clock;	  /* the file says how to turn its ticks into nanoseconds */
	bool has_date;		  /* libtracecmd then gives times since 1970 */
	/* Events, by the kernel's own statistics. */
	uint64_t read, unread, overwritten, refused;
	LIST(struct instance_data) instances;
};

/*
 * For a file that starts with the magic. Fails unless all that it points to lies inside it. `arena`
 * jumps when it is exhausted.
 */
bool contents_read(struct arena *arena, int fd, const char *path, struct contents *contents,
		   struct diag *diag);

/* Reports that the file is damaged, and in what way. Returns false. */
bool contents_damaged(const char *path, const char *how, struct diag *diag);

#endif
