#include "runtime/ring/ring.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "runtime/ring/page.h"

enum {
	FIRST_SLAB_BYTES = 128 << 10,
	LARGEST_SLAB_BYTES = 2 << 20, /* a huge page */
	SMALLEST_ITEM = 4 + RECORD_HEAD_BYTES,
	FLAG_HARD_INTERRUPT = 0x08,
	FLAG_SOFT_INTERRUPT = 0x10,
	FLAG_NMI = 0x40,
};

struct ring_page {
	struct ring_page *next;
	uint64_t latest; /* no arrival in it is later */
	unsigned char bytes[];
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
static bool add_slab(struct ring_pool *pool)
{
	size_t size = pool->slabs ? 2 * pool->slabs->size : FIRST_SLAB_BYTES;
	size_t step = sizeof(struct ring_page) + pool->page_size;
	struct slab *slab;

	if (size > LARGEST_SLAB_BYTES)
		size = LARGEST_SLAB_BYTES;
	slab = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE,
		    -1, 0);
	if (slab == MAP_FAILED)
		return false;
	*slab = (struct slab){ pool->slabs, size };
	pool->slabs = slab;
	for (size_t at = sizeof(*slab); at + step <= size; at += step)
		add_spare_page(pool, (void *)((char *)slab + at));
	return true;
}

static struct ring_page *take_page(struct ring_pool *pool)
{
	struct ring_page *page;

	while (!pool->spare_pages)
		if (!add_slab(pool))
			return NULL;
	page = pool->spare_pages;
	pool->spare_pages = page->next;
	*page = (struct ring_page){ 0 };
	pool->pages_in_use++;
	return page;
}

static void give_page(struct ring_pool *pool, struct ring_page *page)
{
	pool->pages_in_use--;
	add_spare_page(pool, page);
}

static struct bundle *take_bundle(struct ring_pool *pool)
{
	struct bundle *bundle = pool->spare_bundles;

	if (!bundle)
		return calloc(1, sizeof(*bundle));
	pool->spare_bundles = bundle->next_spare;
	bundle->bytes.length = 0;
	bundle->parts = 0;
	return bundle;
}

void ring_release_bundle(struct ring *ring, struct bundle *bundle)
{
	if (bundle->slot)
		*bundle->slot = NULL;
	bundle->slot = NULL;
	bundle->next_spare = ring->pool->spare_bundles;
	ring->pool->spare_bundles = bundle;
}

/* No more parts will be added. A bundle with its event lives on in that event's arrival. */
static void close_slot(struct ring *ring, struct bundle **slot)
{
	struct bundle *bundle = *slot;

	if (!bundle)
		return;
	*slot = NULL;
	bundle->slot = NULL;
	if (!(bundle->parts & 1U << PART_EVENT))
		ring_release_bundle(ring, bundle);
}

static void close_all_slots(struct ring *ring)
{
	for (size_t i = 0; ring->slots && i < ring->dispatcher->origin_count * CONTEXTS; i++)
		close_slot(ring, &ring->slots[i]);
}

static unsigned context_of(const unsigned char *record)
{
	unsigned flags = record[RECORD_FLAGS_AT];

	if (flags & FLAG_NMI)
		return 3;
	if (flags & FLAG_HARD_INTERRUPT)
		return 2;
	return (flags & FLAG_SOFT_INTERRUPT) != 0;
}

/*
 * The parts of an event are neighbours within their context, though an interrupt's may come between
 * them. An event probe's record comes first if the event's own had to wait for a filter. Returns
 * false if memory runs out. Gives the bundle that took the part, or NULL for a stray stack.
 */
__attribute__((noinline)) static bool add_part(struct ring *ring,
					       const struct record_role *record_role,
					       const unsigned char *record, size_t size,
					       struct bundle **taker)
{
	unsigned context = context_of(record);
	uint32_t pid = load_32(record + RECORD_PID_AT), part = 1U << record_role->part;
	struct bundle **slot =
		record_role->origin ? &ring->slots[record_role->origin->index * CONTEXTS + context]
				    : ring->stackless[context];
	struct bundle *bundle = slot ? *slot : NULL;
	bool fits = bundle && bundle->pid == pid && !(bundle->parts & part);

	*taker = NULL;
	if (!fits && !record_role->origin)
		return true;
	if (!fits) {
		close_slot(ring, slot);
		bundle = take_bundle(ring->pool);
		if (!bundle)
			return false;
		bundle->origin = record_role->origin;
		bundle->pid = pid;
		bundle->slot = slot;
		*slot = bundle;
	}
	if (record_role->part != PART_EVENT) {
		bundle->instances[record_role->part].offset = (uint32_t)bundle->bytes.length;
		bundle->instances[record_role->part].size = (uint32_t)size;
		buffer_add(&bundle->bytes, record, size);
		if (bundle->bytes.failed)
			return false;
	}
	bundle->parts |= part;
	if (bundle->origin->parts & 1U << PART_STACK)
		ring->stackless[context] = slot;
	if (bundle->parts == bundle->origin->parts)
		close_slot(ring, slot);
	*taker = bundle;
	return true;
}

/* Makes room for all the arrivals that a page can hold. */
static bool make_room(struct ring *ring)
{
	size_t waiting = ring->tail - ring->head, extra = ring->pool->page_size / SMALLEST_ITEM;

	if (!ring->slots)
		ring->slots = calloc(ring->dispatcher->origin_count * CONTEXTS + 1,
				     sizeof(struct bundle *));
	if (!ring->slots)
		return false;
	if (ring->tail + extra <= ring->capacity)
		return true;
	if (3 * (waiting + extra) > 2 * ring->capacity) {
		size_t capacity = 2 * (waiting + extra);
		struct arrival *grown = reallocarray(ring->arrivals, capacity, sizeof(*grown));

		if (!grown)
			return false;
		ring->arrivals = grown;
		ring->capacity = capacity;
	}
	if (ring->head)
		memmove(ring->arrivals, ring->arrivals + ring->head,
			waiting * sizeof(struct arrival));
	ring->head = 0;
	ring->tail = waiting;
	return true;
}

/* An interrupt's event can be recorded before one that carries an earlier time. */
__attribute__((noinline)) static void move_back(const struct arrival *first, struct arrival *at)
{
	struct arrival arrival = *at;

	for (; at > first && at[-1].time > arrival.time; at--)
		*at = at[-1];
	*at = arrival;
}

static int queue_records(struct ring *ring, struct ring_page *page, struct page_cursor cursor)
{
	const struct dispatch_table dispatcher = ring->dispatcher->instances[ring->instance_id];
	struct arrival *first = ring->arrivals + ring->head, *next = ring->arrivals + ring->tail;
	uint64_t latest = next > first ? next[-1].time : 0;
	const unsigned char *record;
	size_t size, others = 0;
	int error = 0;

	while ((record = page_next(&cursor, &size))) {
		size_t type = record_type(record);
		const struct origin *origin =
			type < dispatcher.count ? dispatcher.items[type].origin : NULL;
		uint32_t stored_size = (uint32_t)size;
		uint64_t time = cursor.time;

		next->bundle = NULL;
		if (!origin || origin->parts != 1U << PART_EVENT) {
			bool is_known = type < dispatcher.count && dispatcher.items[type].is_known;

			if (is_known &&
			    !add_part(ring, &dispatcher.items[type], record, size, &next->bundle)) {
				error = ENOMEM;
				break;
			}
			if (!origin || dispatcher.items[type].part != PART_EVENT) {
				others++;
				continue;
			}
		}
		if (origin->time_offset && origin->time_offset + 8 <= size)
			time = load_64(record + origin->time_offset);
		memcpy(page->bytes + (record - page->bytes) - sizeof(stored_size), &stored_size,
		       sizeof(stored_size));
		next->time = time;
		next->bytes = record;
		if (time >= latest)
			latest = time;
		else
			move_back(first, next);
		next++;
	}
	page->latest = latest;
	ring->records += others + ((size_t)(next - ring->arrivals) - ring->tail);
	ring->tail = (size_t)(next - ring->arrivals);
	return error || cursor.at == cursor.end ? error : EBADMSG;
}

/* EAGAIN if the ring is empty. */
static int read_page(struct ring *ring, size_t *bytes)
{
	struct ring_page *page = make_room(ring) ? take_page(ring->pool) : NULL;
	struct page_cursor cursor;
	ssize_t got;

	if (!page)
		return ENOMEM;
	do
		got = read(ring->fd, page->bytes, ring->pool->page_size);
	while (got < 0 && errno == EINTR);
	if (got <= 0 ||
	    !page_open(&cursor, page->bytes, (size_t)got, ring->dispatcher->long_size)) {
		int error = got > 0 ? EBADMSG : errno;

		give_page(ring->pool, page);
		return got ? error : EAGAIN;
	}
	*(ring->oldest ? &ring->newest->next : &ring->oldest) = page;
	ring->newest = page;
	*bytes += (size_t)(cursor.end - cursor.at);
	if (cursor.follows_gap) {
		ring->had_gap = true;
		close_all_slots(ring);
	}
	return queue_records(ring, page, cursor);
}

int ring_drain(struct ring *ring, uint64_t now, size_t most_pages, size_t *bytes)
{
	int error = 0;

	*bytes = 0;
	for (size_t i = 0; i < most_pages && !error; i++) {
		error = read_page(ring, bytes);
		if (!error && ring->newest->latest > now)
			break;
	}
	return error == EAGAIN ? 0 : error;
}

void ring_release_pages(struct ring *ring)
{
	while (ring->oldest && (ring->head == ring->tail ||
				ring->oldest->latest < ring->arrivals[ring->head].time)) {
		struct ring_page *page = ring->oldest;

		ring->oldest = page->next;
		give_page(ring->pool, page);
	}
}

void ring_free(struct ring *ring)
{
	close_all_slots(ring);
	for (; ring->head < ring->tail; ring->head++)
		if (ring->arrivals[ring->head].bundle)
			ring_release_bundle(ring, ring->arrivals[ring->head].bundle);
	ring_release_pages(ring);
	free(ring->arrivals);
	free(ring->slots);
	file_close(&ring->fd);
}

void ring_pool_free(struct ring_pool *pool)
{
	while (pool->slabs) {
		struct slab slab = *pool->slabs;

		(void)munmap(pool->slabs, slab.size);
		pool->slabs = slab.next;
	}
	while (pool->spare_bundles) {
		struct bundle *bundle = take_bundle(pool);

		buffer_free(&bundle->bytes);
		free(bundle);
	}
}
