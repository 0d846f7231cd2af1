/* source/perf/records.h - takes apart the records of perf_event_open(2), wherever they came from.
 */
#ifndef SOURCE_PERF_RECORDS_H
#define SOURCE_PERF_RECORDS_H

#include <linux/perf_event.h>

#include "source/symbols/unwind.h"

/* The members of an event's attributes that shape its records. It must have `sample_id_all`. */
struct perf_layout {
	uint64_t sample_type, sample_regs_user;
	unsigned most_frames; /* at which the kernel cuts a call chain */
};

enum perf_kind {
	PERF_KIND_OTHER,
	PERF_KIND_SAMPLE,
	PERF_KIND_MAP, /* of code */
	PERF_KIND_FORK,
	PERF_KIND_EXEC,
	PERF_KIND_EXIT,
	PERF_KIND_LOST,
	PERF_KIND_THROTTLE,
};

/* What the layout leaves out is zero. Texts point into the record's bytes. */
struct perf_record {
	enum perf_kind kind;
	uint64_t time, id;
	uint32_t process, thread, cpu;
	union {
		struct {
			uint64_t ip;
			bool is_user_mode;
			bool is_cut;				/* its call chain */
			struct text kernel_frames, user_frames; /* eight bytes each */
			struct text raw;			/* a trace event's record */
			struct user_state user;			/* only of a 64-bit task */
		} sample;
		struct mapping_report map;
		uint32_t parent; /* the thread that forked */
		uint64_t lost;
	};
};

/* `bytes` is one whole record, in this machine's byte order. False if it is damaged. */
bool perf_record_parse(const struct perf_layout *layout, struct text bytes,
		       struct perf_record *record);

#endif
