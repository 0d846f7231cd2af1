/* runtime/ring/ring.h - the events read from one CPU's ring buffer, queued in time order. */
#ifndef RUNTIME_RING_RING_H
#define RUNTIME_RING_RING_H

#include "runtime/ring/dispatch.h"
#include "runtime/ring/page.h"
#include "runtime/ring/pool.h"

/* A task, a soft interrupt, a hard one and an NMI. */
enum {
	CONTEXTS = 4
};

/* Small, as a backlog holds many. */
struct queued_event {
	uint64_t time;
	const unsigned char *bytes; /* in one of the ring's pages */
	struct record_group *group;
};

/* Once a record is queued, its size takes the place of the header word before it. */
static inline size_t queued_size(const struct queued_event *queued)
{
	return load_32(queued->bytes - sizeof(uint32_t));
}

/* Set the first five, and zero the rest. */
struct ring {
	int fd;
	unsigned cpu, instance_id;
	const struct dispatcher *dispatcher;
	struct ring_pool *pool;

	struct queued_event *queue; /* those from `head` up to `tail` wait */
	size_t head, tail, capacity;
	struct ring_page *oldest, *newest;
	struct record_group *spare_groups;
	struct record_group **slots; /* for each event type and context */
	struct record_group *
		*awaiting_stack[CONTEXTS]; /* the slot that the next stack belongs to */
	uint64_t records;		   /* read so far, of any kind */
	uint64_t latest;		   /* the time of the last of them */
	uint64_t own_time;		   /* of the last that was left out as the reader's own */
	bool had_gap;

	/* Of the current draining. */
	size_t pages_left; /* 0 once it is over */
	size_t drained;	   /* bytes */
	int error;	   /* an errno, EBADMSG for a damaged page; or 0 */
};

/*
 * A draining reads all that was recorded up to `now`, and little more, so that it ends even if
 * reading makes events. It takes no more than `pages`.
 */
static inline void ring_begin_draining(struct ring *ring, size_t pages)
{
	ring->pages_left = pages;
	ring->drained = 0;
}

/* Goes on with it, for `most_pages` at most. */
void ring_drain(struct ring *ring, uint64_t now, size_t most_pages);

/* After an event that has a group of records has been used. */
void ring_release_group(struct ring *ring, struct record_group *group);

/* Gives back the pages that no queued event points into. */
void ring_release_pages(struct ring *ring);

/* Closes the descriptor too. */
void ring_free(struct ring *ring);

#endif
