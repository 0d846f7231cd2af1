/* runtime/ring/merge.h - delivers the queued events of several rings, and perf's, in time order. */
#ifndef RUNTIME_RING_MERGE_H
#define RUNTIME_RING_MERGE_H

#include "base/tournament.h"
#include "runtime/ring/ring.h"

struct merge {
	struct dispatcher *dispatcher;
	struct ring *rings;
	size_t ring_count;
	struct ring **entrants;	  /* room for every ring */
	struct tournament order;  /* the same */
	uint64_t delivered_until; /* an event before this time can no longer be used */
	uint64_t first_wanted;	  /* and one before this is left out on purpose */
	uint64_t delivered;
	struct raw_event raw; /* the one that is being delivered */
};

/* Makes room for so many rings, which the caller then supplies. False if memory runs out. */
bool ring_merge_init(struct merge *merge, struct dispatcher *dispatcher, size_t most_rings);
void ring_merge_free(struct merge *merge);

/* The time of the earliest queued event, or UINT64_MAX. */
uint64_t merge_next_time(const struct merge *merge);

/* Delivers at most `most` events from before `limit`. One that is too late is counted as lost. */
bool merge_deliver(struct merge *merge, uint64_t limit, size_t most);

#endif
