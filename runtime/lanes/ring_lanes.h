/*
 * runtime/lanes/ring_lanes.h - reads a live run's rings in any order, and in several threads once
 * one is not enough.
 *
 * Events that need no order need not wait for the watermark, so each page is counted as it is read.
 * A lane takes whichever ring is next, and has groups of its own until the interval ends.
 */
#ifndef RUNTIME_LANES_RING_LANES_H
#define RUNTIME_LANES_RING_LANES_H

#include "runtime/clock.h"
#include "runtime/ring/merge.h"
#include "runtime/ring/priority.h"

struct ring_lanes;

/*
 * For the rings of `merge`, whose dispatcher is built. NULL where they are to be read in order.
 * Every other call that fails has filled that dispatcher's `diag`.
 */
struct ring_lanes *ring_lanes_open(struct merge *merge, const struct program *program,
				   struct trace_clock clock, struct priority *priority);
void ring_lanes_close(struct ring_lanes *lanes); /* takes NULL */

/* False for NULL, and once they have given up: the merge then takes over what is queued. */
bool ring_lanes_are_reading(const struct ring_lanes *lanes);

/* Finishes each ring's draining, counts the events before `until`, and leaves the rest queued. */
bool ring_lanes_read(struct ring_lanes *lanes, uint64_t now, uint64_t until);

/* Moves the lanes' groups into the query's executor. */
bool ring_lanes_hand_over(struct ring_lanes *lanes);
bool ring_lanes_give_up(struct ring_lanes *lanes);

/* They have counted no event from this time on. 0 for NULL. */
uint64_t ring_lanes_reach(const struct ring_lanes *lanes);

/* As dispatcher_unreadable(). 0 for NULL. */
uint64_t ring_lanes_unreadable(const struct ring_lanes *lanes);

#endif
