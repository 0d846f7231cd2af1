/* runtime/ring/collector.h - reads a run's rings, and decides which events are safe to use. */
#ifndef RUNTIME_RING_COLLECTOR_H
#define RUNTIME_RING_COLLECTOR_H

#include "runtime/clock.h"
#include "runtime/ring/dispatch.h"
#include "runtime/tracefs/control.h"

struct collector;

/*
 * Opens the rings of each instance that the dispatcher expects events from. `instances` has their
 * names. It holds at most `most_bytes` of pages. The arguments outlive it. Every call that fails
 * has filled the dispatcher's `diag`.
 */
struct collector *collector_open(const struct control *control, const char *const *instances,
				 const struct program *program, struct dispatcher *dispatcher,
				 struct trace_clock clock, uint64_t most_bytes);
void collector_close(struct collector *collector);

/*
 * Pushes one bounded batch of events from before `until`, after waiting for at most `wait_ms`, or
 * until `wake_fd` is readable. Sets `reached` once all of those are pushed.
 */
bool collector_collect(struct collector *collector, uint64_t until, int wait_ms, int wake_fd,
		       bool *reached);

/* Before the first batch: leaves out the events before `time`. */
void collector_begin(struct collector *collector, uint64_t time);

/* No more events will be recorded. */
void collector_end(struct collector *collector);

/* It has no room for the pages that it must read, and can only be cut off. */
bool collector_is_full(const struct collector *collector);

/*
 * After collector_end(): reads no more. Moves `end` on to the first moment before which it can push
 * all events, and from which it has pushed none.
 */
bool collector_cut_off(struct collector *collector, uint64_t *end);

/* Counts overruns, and finds out whether another tool took or cleared events. */
bool collector_watch(struct collector *collector);
uint64_t collector_event_count(const struct collector *collector);

/* Values that are NULL because they could not be had. */
uint64_t collector_unreadable(const struct collector *collector);

#endif
