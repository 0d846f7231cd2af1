/* base/losses.h - the events that a result lacks. Only code that is given these can lose any. */
#ifndef BASE_LOSSES_H
#define BASE_LOSSES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/notes.h"

enum loss_cause {
	LOSS_TABLE_FULL,
	LOSS_RING_OVERRUN,
	LOSS_MISSED_PROBE,
	LOSS_NESTED_CALL,
	LOSS_NESTED_TRIGGERS, /* the kernel skipped a trigger that was nested too deep */
	LOSS_AMBIGUOUS_TEXT,
	LOSS_CUT_TEXT,
	LOSS_LATE_EVENT,   /* arrived after later ones had been used */
	LOSS_INTERFERENCE, /* another tool changed our objects, or a CPU came or went */
	LOSS_RECORDING,	   /* the file says that events are missing */
	LOSS_UNRECORDED_TEXT,
	LOSS_OLD_VIEW, /* an earlier release made the view, in a form that this kernel gets wrong */
	LOSS_SAME_SECTOR,  /* two block requests for one sector were in flight at once */
	LOSS_MEMORY_BOUND, /* the run ended early, to stay within its memory */
	LOSS_COMPAT_CALL,  /* triggers left out a call of a 32-bit program */
	LOSS_PROBES_OFF,   /* kprobes or ftrace, for the whole machine */
	LOSS_PROGRAM_REPLACED,
	LOSS_SAMPLES, /* a ring of perf_event_open() was full */
	LOSS_THROTTLED,
	LOSS_UNREADABLE_LINE, /* of a trace in text */
	LOSS_BROKEN_CALL, /* an entry or an exit is missing, so the call or its tree gave no rows */
	LOSS_CAUSES,
};

struct losses {
	uint64_t events[LOSS_CAUSES]; /* 1 where the number is not known */
	struct notes *warnings;	      /* gets one for the first loss of a cause; or NULL */
	/* When rings lost records: between the first two times lately, and before the third. */
	uint64_t gap_start, gap_end, earlier_gaps_end;
};

/* Records between these times are missing. It is told before any record after `end` is used. */
void loss_gap(struct losses *losses, uint64_t start, uint64_t end);

static inline bool loss_gap_overlaps(const struct losses *losses, uint64_t start, uint64_t end)
{
	return start < losses->earlier_gaps_end ||
	       (start < losses->gap_end && end > losses->gap_start);
}

/* A counter of the kernel's stands at `total`, of which `*counted` are known already. */
void loss_catch_up(struct losses *losses, enum loss_cause cause, uint64_t total, uint64_t *counted,
		   const char *warning, const char *subject);

/* For a loss whose size cannot be known. */
void loss_suspect(struct losses *losses, enum loss_cause cause, const char *warning,
		  const char *subject);

#endif
