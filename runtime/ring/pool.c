#include "runtime/ring/pool.h"

#include <errno.h>
#include <sys/mman.h>

enum {
	FIRST_SLAB_BYTES = 128 << 10,
	LARGEST_SLAB_BYTES = 2 << 20, /* a huge page */
};

struct slab {
	struct slab *next;
	size_t size;
};

static void add_spare_page(struct ring_pool *pool, struct ring_page *page)
{
	page->next = pool->spare_pages;
	pool->spare_pages = page;
}

/* A fault for each new page would cost more than all that is done with its events. */
static int add_slab(struct ring_pool *pool)
{
	size_t size = pool->slabs ? 2 * pool->slabs->size : FIRST_SLAB_BYTES;
	size_t step = sizeof(struct ring_page) + pool->page_size;
	struct slab *slab;

	if (size > LARGEST_SLAB_BYTES)
		size = LARGEST_SLAB_BYTES;
	slab = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
		    -1, 0);
	if (slab == MAP_FAILED)
		return ENOMEM;
	*slab = (struct slab){ pool->slabs, size };
	pool->slabs = slab;
	for (size_t at = sizeof(*slab); at + step <= size; at += step)
		add_spare_page(pool, (void *)((char *)slab + at));
	return 0;
}

int ring_pool_take(struct ring_pool *pool, struct ring_page **page)
{
	int error = 0;

	pthread_mutex_lock(&pool->lock);
	if (pool->pages_in_use == pool->most_pages) {
		pool->was_full = true;
		error = EAGAIN;
	}
	while (!error && !pool->spare_pages)
		error = add_slab(pool);
	if (!error) {
		*page = pool->spare_pages;
		pool->spare_pages = (*page)->next;
		pool->pages_in_use++;
		**page = (struct ring_page){ 0 };
	}
	pthread_mutex_unlock(&pool->lock);
	return error;
}

void ring_pool_give(struct ring_pool *pool, struct ring_page *first, const struct ring_page *end)
{
	pthread_mutex_lock(&pool->lock);
	for (struct ring_page *next; first != end; first = next) {
		next = first->next;
		add_spare_page(pool, first);
		pool->pages_in_use--;
	}
	pthread_mutex_unlock(&pool->lock);
}

void ring_pool_free(struct ring_pool *pool)
{
	while (pool->slabs) {
		struct slab slab = *pool->slabs;

		(void)munmap(pool->slabs, slab.size);
		pool->slabs = slab.next;
	}
}
