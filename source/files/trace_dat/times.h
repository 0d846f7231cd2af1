/* source/files/trace_dat/times.h - the options that turn a record's timestamp into its time. */
#ifndef SOURCE_FILES_TRACE_DAT_TIMES_H
#define SOURCE_FILES_TRACE_DAT_TIMES_H

#include "source/files/tracing_data/walk.h"

/* From `time` on, a guest's timestamp t is (t * scale >> scale_bits) + offset on its host. */
struct time_shift {
	uint64_t time, offset, scale, scale_bits;
};

struct time_shifts {
	struct time_shift *items; /* by time */
	size_t count;
};

/* They apply in this order. Zeroed, they change nothing. */
struct time_rules {
	struct time_shifts *shifts; /* for each CPU */
	size_t shifted_cpus;
	bool interpolates;
	uint32_t scale, scale_bits; /* from ticks to nanoseconds */
	uint64_t offset;
};

/* Each reads its option. `arena` jumps when it is exhausted. */
void time_rules_read_scale(struct time_rules *rules, struct walk *option);
void time_rules_read_shifts(struct time_rules *rules, struct walk *option, struct arena *arena);

/* All but the offset. */
uint64_t time_rules_convert(const struct time_rules *rules, unsigned cpu, uint64_t stamp);

static inline uint64_t time_rules_apply(const struct time_rules *rules, unsigned cpu,
					uint64_t stamp)
{
	return rules->offset +
	       (rules->scale || rules->shifts ? time_rules_convert(rules, cpu, stamp) : stamp);
}

#endif
