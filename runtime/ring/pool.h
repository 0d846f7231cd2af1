/* runtime/ring/pool.h - the pages that the rings of one run share. Any thread may use it. */
#ifndef RUNTIME_RING_POOL_H
#define RUNTIME_RING_POOL_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct ring_page {
	struct ring_page *next;
	uint64_t latest; /* no event in it is later */
	unsigned char bytes[];
};

/* Set the first three, and zero the rest. */
struct ring_pool {
	pthread_mutex_t lock;
	size_t page_size;
	uint64_t most_pages;

	size_t pages_in_use;
	bool was_full;	    /* so some ring has not been drained */
	struct slab *slabs; /* where all pages lie, the newest first */
	struct ring_page *spare_pages;
};

/* Returns 0, ENOMEM, or EAGAIN if it is full. */
int ring_pool_take(struct ring_pool *pool, struct ring_page **page);

/* Gives back a list of pages, from `first` up to `end`. */
void ring_pool_give(struct ring_pool *pool, struct ring_page *first, const struct ring_page *end);
void ring_pool_free(struct ring_pool *pool);

#endif
