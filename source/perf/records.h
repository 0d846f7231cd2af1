/* source/perf/records.h - takes apart the records of perf_event_open(2), wherever they came from.
 */
#ifndef SOURCE_PERF_RECORDS_H
#define SOURCE_PERF_RECORDS_H

#include <linux/perf_event.h>

#include "source/symbols/unwind.h"

enum {
	PERF_BUILD_ID_BYTES = 20
};

/* The members of an event's attributes that shape its records. */
struct perf_layout {
	uint64_t sample_type, sample_regs_user;
	unsigned most_frames; /* at which the kernel cuts a call chain */
	uint64_t read_format, branch_sample_type;
	bool lacks_trailer; /* it is without `sample_id_all` */
	bool is_swapped;    /* so are a sample's frames, registers and trace event */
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
	bool is_mapping;      /* `map` is set, even if it is no code */
	bool is_total;	      /* `lost` counts all of the event's losses */
	struct text name;     /* that the thread has from now on; else its bytes are NULL */
	struct text build_id; /* of a mapping that has that in place of an inode */
	union {
		struct {
			uint64_t ip, period;
			bool is_user_mode, is_in_guest;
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

struct perf_event_header perf_header_of(const char *bytes, bool is_swapped);

/* The id of the event that a whole record is of; 0 if it has none. */
uint64_t perf_record_id(const struct perf_layout *layout, struct text bytes);

/* `bytes` is one whole record. False if it is damaged. */
bool perf_record_parse(const struct perf_layout *layout, struct text bytes,
		       struct perf_record *record);

#endif
