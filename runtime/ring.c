#include "runtime/ring.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/files.h"
#include "runtime/page.h"

enum {
	MOST_SPARE_PAGES = 256,
	SMALLEST_ITEM = 4 + RECORD_HEAD_BYTES,
	FLAG_HARD_INTERRUPT = 0x08,
	FLAG_SOFT_INTERRUPT = 0x10,
	FLAG_NMI = 0x40,
};

struct ring_page {
	struct ring_page *next;
	uint64_t latest; /* time of the arrivals in it */
	unsigned char bytes[];
};

static struct ring_page *take_page(struct ring_pool *pool)
{
	struct ring_page *page = pool->spare_pages;

	if (page) {
		pool->spare_pages = page->next;
		pool->spare_count--;
	} else {
		page = malloc(sizeof(*page) + pool->page_size);
		if (!page)
			return NULL;
	}
	*page = (struct ring_page){ 0 };
	pool->pages_in_use++;
	return page;
}

static void give_page(struct ring_pool *pool, struct ring_page *page)
{
	pool->pages_in_use--;
	if (pool->spare_count == MOST_SPARE_PAGES) {
		free(page);
		return;
	}
	page->next = pool->spare_pages;
	pool->spare_pages = page;
	pool->spare_count++;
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
	for (size_t i = 0; ring->slots && i < ring->routes->origin_count * CONTEXTS; i++)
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
static bool add_part(struct ring *ring, const struct route *route, const unsigned char *record,
		     size_t size, struct bundle **taker)
{
	unsigned context = context_of(record);
	uint32_t pid = load_32(record + RECORD_PID_AT), part = 1U << route->part;
	struct bundle **slot = route->origin
				       ? &ring->slots[route->origin->index * CONTEXTS + context]
				       : ring->stackless[context];
	struct bundle *bundle = slot ? *slot : NULL;
	bool fits = bundle && bundle->pid == pid && !(bundle->parts & part);

	*taker = NULL;
	if (!fits && !route->origin)
		return true;
	if (!fits) {
		close_slot(ring, slot);
		bundle = take_bundle(ring->pool);
		if (!bundle)
			return false;
		bundle->origin = route->origin;
		bundle->pid = pid;
		bundle->slot = slot;
		*slot = bundle;
	}
	if (route->part != PART_EVENT) {
		bundle->places[route->part].offset = (uint32_t)bundle->bytes.length;
		bundle->places[route->part].size = (uint32_t)size;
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
		ring->slots =
			calloc(ring->routes->origin_count * CONTEXTS + 1, sizeof(struct bundle *));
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
	memmove(ring->arrivals, ring->arrivals + ring->head, waiting * sizeof(struct arrival));
	ring->head = 0;
	ring->tail = waiting;
	return true;
}

/* An interrupt's event can be recorded before one that carries an earlier time. */
static inline void enqueue(struct ring *ring, struct arrival arrival)
{
	struct arrival *first = ring->arrivals + ring->head, *at = ring->arrivals + ring->tail++;

	for (; at > first && at[-1].time > arrival.time; at--)
		*at = at[-1];
	*at = arrival;
}

static int queue_records(struct ring *ring, struct ring_page *page, struct page_cursor cursor)
{
	const struct place_routes routes = ring->routes->places[ring->place];
	const unsigned char *record;
	size_t size;

	while ((record = page_next(&cursor, &size))) {
		size_t type = record_type(record);
		struct arrival arrival = { .time = cursor.time, .bytes = record, .size = size };
		const struct route *route;

		ring->records++;
		if (type >= routes.count || !routes.items[type].is_known)
			continue;
		route = &routes.items[type];
		arrival.origin = route->origin;
		if (!arrival.origin || arrival.origin->parts != 1U << PART_EVENT) {
			struct bundle *bundle;

			if (!add_part(ring, route, record, size, &bundle))
				return ENOMEM;
			if (!arrival.origin || route->part != PART_EVENT)
				continue;
			arrival.bundle = bundle;
		}
		if (arrival.origin->time_offset && arrival.origin->time_offset + 8 <= size)
			arrival.time = load_64(record + arrival.origin->time_offset);
		if (arrival.time > page->latest)
			page->latest = arrival.time;
		enqueue(ring, arrival);
	}
	return cursor.at == cursor.end ? 0 : EBADMSG;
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
	if (got <= 0 || !page_open(&cursor, page->bytes, (size_t)got, ring->routes->long_size)) {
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
	while (pool->spare_pages) {
		struct ring_page *page = pool->spare_pages;

		pool->spare_pages = page->next;
		free(page);
	}
	while (pool->spare_bundles) {
		struct bundle *bundle = take_bundle(pool);

		buffer_free(&bundle->bytes);
		free(bundle);
	}
}
