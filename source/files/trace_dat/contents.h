/* source/files/trace_dat/contents.h - a trace.dat's options, and where its CPUs' pages lie. */
#ifndef SOURCE_FILES_TRACE_DAT_CONTENTS_H
#define SOURCE_FILES_TRACE_DAT_CONTENTS_H

#include "source/files/trace_dat/own_run.h"
#include "source/files/trace_dat/times.h"
#include "source/files/tracing_data/tracing_data.h"

/* Also the ids of the sections that they point to. */
enum dat_option {
	DAT_DONE = 0,
	DAT_DATE = 1,
	DAT_CPU_STATISTICS = 2,
	DAT_BUFFER = 3,
	DAT_CLOCK = 4,
	DAT_UNAME = 5,
	DAT_TIME_OFFSET = 7,
	DAT_CPU_COUNT = 8,
	DAT_VERSION = 9,
	DAT_TIME_SHIFT = 12,
	DAT_TICKS_TO_NANOSECONDS = 14,
	DAT_STRINGS = 15,
	DAT_FIRST_PART = 16, /* one for each enum tracing_part */
	DAT_TEXT_BUFFER = 22,
};

enum {
	DAT_SECTION_COMPRESSED = 1,
};

/* The ring-buffer pages of one CPU in one instance. */
struct cpu_data {
	unsigned cpu, instance, page_size;
	bool is_compressed;
	uint64_t offset, size; /* in the file */
};

struct contents {
	struct walk file;
	const char *architecture; /* as `uname -m`; "" if the file does not say */
	const char *clock;	  /* the same */
	struct time_rules times;
	struct own_run own_run;
	uint64_t own_run_at;
	/* Events, by the kernel's own statistics. */
	uint64_t read, unread, overwritten, refused;
	LIST(struct cpu_data) cpus; /* those that have any */
	size_t part, parts;	    /* a reading takes each `parts`th from `part` on; 0 for all */
};

/* Reads the headers into `data` too. Fails unless all that the file points to lies inside it. */
bool contents_read(struct tracing_data *data, struct walk file, struct contents *contents);

#endif
