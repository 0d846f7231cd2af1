#include "runtime/ring/ring.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "runtime/ring/page.h"

enum {
	SMALLEST_ITEM = 4 + RECORD_HEAD_BYTES,
	LONGEST_SHORT_ITEM = 4 * ITEM_PADDING,
	FLAG_HARD_INTERRUPT = 0x08,
	FLAG_SOFT_INTERRUPT = 0x10,
	FLAG_NMI = 0x40,
};

static struct record_group *take_group(struct ring *ring)
{
	struct record_group *group = ring->spare_groups;

	if (!group)
		return calloc(1, sizeof(*group));
	ring->spare_groups = group->next_spare;
	group->bytes.length = 0;
	group->parts = 0;
	return group;
}

void ring_release_group(struct ring *ring, struct record_group *group)
{
	if (group->slot)
		*group->slot = NULL;
	group->slot = NULL;
	group->next_spare = ring->spare_groups;
	ring->spare_groups = group;
}

/* No more parts will be added. A group that has its event lives on in the queue. */
static void close_slot(struct ring *ring, struct record_group **slot)
{
	struct record_group *group = *slot;

	if (!group)
		return;
	*slot = NULL;
	group->slot = NULL;
	if (!(group->parts & 1U << PART_EVENT))
		ring_release_group(ring, group);
}

static void close_all_slots(struct ring *ring)
{
	for (size_t i = 0; ring->slots && i < ring->dispatcher->event_type_count * CONTEXTS; i++)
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
 * false if memory runs out. Gives the group that took the part, or NULL for a stray stack.
 */
__attribute__((noinline)) static bool add_part(struct ring *ring, const struct record_role *role,
					       const unsigned char *record, size_t size,
					       struct record_group **owner)
{
	unsigned context = context_of(record);
	uint32_t pid = load_32(record + RECORD_PID_AT), part = 1U << role->part;
	struct record_group **slot =
		role->event_type ? &ring->slots[role->event_type->index * CONTEXTS + context]
				 : ring->awaiting_stack[context];
	struct record_group *group = slot ? *slot : NULL;
	bool fits = group && group->pid == pid && !(group->parts & part);

	*owner = NULL;
	if (!fits && !role->event_type)
		return true;
	if (!fits) {
		close_slot(ring, slot);
		group = take_group(ring);
		if (!group)
			return false;
		group->event_type = role->event_type;
		group->pid = pid;
		group->slot = slot;
		*slot = group;
	}
	if (role->part != PART_EVENT) {
		group->extents[role->part].offset = (uint32_t)group->bytes.length;
		group->extents[role->part].size = (uint32_t)size;
		buffer_add(&group->bytes, record, size);
		if (group->bytes.failed)
			return false;
	}
	group->parts |= part;
	if (group->event_type->parts & 1U << PART_STACK)
		ring->awaiting_stack[context] = slot;
	if (group->parts == group->event_type->parts)
		close_slot(ring, slot);
	*owner = group;
	return true;
}

/* Makes room for all the events that a page can hold. */
static bool make_room(struct ring *ring)
{
	size_t waiting = ring->tail - ring->head, extra = ring->pool->page_size / SMALLEST_ITEM;

	if (!ring->slots)
		ring->slots = calloc(ring->dispatcher->event_type_count * CONTEXTS + 1,
				     sizeof(struct record_group *));
	if (!ring->slots)
		return false;
	if (ring->tail + extra <= ring->capacity)
		return true;
	if (3 * (waiting + extra) > 2 * ring->capacity) {
		size_t capacity = 2 * (waiting + extra);
		struct queued_event *grown = reallocarray(ring->queue, capacity, sizeof(*grown));

		if (!grown)
			return false;
		ring->queue = grown;
		ring->capacity = capacity;
	}
	if (ring->head)
		memmove(ring->queue, ring->queue + ring->head,
			waiting * sizeof(struct queued_event));
	ring->head = 0;
	ring->tail = waiting;
	return true;
}

/* An interrupt's event can be recorded before one that carries an earlier time. */
__attribute__((noinline)) static void move_back(const struct queued_event *first,
						struct queued_event *at)
{
	struct queued_event queued = *at;

	for (; at > first && at[-1].time > queued.time; at--)
		*at = at[-1];
	*at = queued;
}

/* For queued_size(). The page is the ring's own. */
static inline void keep_size(const unsigned char *record, uint32_t size)
{
	memcpy((unsigned char *)(uintptr_t)record - sizeof(size), &size, sizeof(size));
}

/* Takes the usual records, which are whole events in their order, up to the first that is not. */
__attribute__((noinline)) static struct queued_event *
queue_whole_events(const struct dispatch_table *table, const struct own_threads *own,
		   struct page_cursor *cursor, struct queued_event *next)
{
	const struct record_role *roles = table->items;
	const size_t count = table->count;
	const unsigned char *at = cursor->at;
	uint64_t time = cursor->time;

	/* Any short record that starts here ends within the page. */
	if (cursor->end - at < LONGEST_SHORT_ITEM)
		return next;
	for (const unsigned char *last = cursor->end - LONGEST_SHORT_ITEM; at <= last; next++) {
		uint32_t head = load_32(at), size = 4 * item_kind(head, false);
		const unsigned char *record = at + 4;
		size_t type = record_type(record);

		if (size < RECORD_HEAD_BYTES || size >= 4 * ITEM_PADDING || type >= count ||
		    !roles[type].is_whole ||
		    own_threads_may_have(own, load_32(record + RECORD_PID_AT)))
			break;
		time += item_delta(head, false);
		keep_size(record, size);
		*next = (struct queued_event){ time, record, NULL };
		at = record + size;
	}
	cursor->at = at;
	cursor->time = time;
	return next;
}

static bool is_own(const struct own_threads *own, const struct event_type *event_type,
		   const unsigned char *record, uint64_t time)
{
	return event_type && event_type->hides_own &&
	       own_threads_have(own, load_32(record + RECORD_PID_AT), time) && !context_of(record);
}

static int queue_records(struct ring *ring, struct ring_page *page, struct page_cursor cursor)
{
	const struct dispatch_table table = ring->dispatcher->instances[ring->instance_id];
	const struct own_threads *own = ring->dispatcher->own;
	struct queued_event *first = ring->queue + ring->head, *next = ring->queue + ring->tail;
	uint64_t latest = next > first ? next[-1].time : 0;
	const unsigned char *record;
	size_t size, others = 0;
	int error = 0;

	while ((record = page_next(&cursor, &size))) {
		size_t type = record_type(record);
		const struct event_type *event_type =
			type < table.count ? table.items[type].event_type : NULL;
		uint64_t time = cursor.time;

		if (is_own(own, event_type, record, time)) {
			ring->own_time = time;
			others++;
			continue;
		}
		next->group = NULL;
		if (!event_type || event_type->parts != 1U << PART_EVENT) {
			bool is_known = type < table.count && table.items[type].is_known;

			if (is_known &&
			    !add_part(ring, &table.items[type], record, size, &next->group)) {
				error = ENOMEM;
				break;
			}
			if (!event_type || table.items[type].part != PART_EVENT) {
				others++;
				continue;
			}
		}
		if (event_type->time_offset && event_type->time_offset + 8 <= size)
			time = load_64(record + event_type->time_offset);
		keep_size(record, (uint32_t)size);
		next->time = time;
		next->bytes = record;
		if (time >= latest)
			latest = time;
		else
			move_back(first, next);
		next++;
		if (table.items[type].is_whole && time == latest) {
			next = queue_whole_events(&table, own, &cursor, next);
			latest = cursor.time;
		}
	}
	page->latest = latest;
	ring->latest = cursor.time;
	ring->records += others + ((size_t)(next - ring->queue) - ring->tail);
	ring->tail = (size_t)(next - ring->queue);
	return error || cursor.at == cursor.end ? error : EBADMSG;
}

/* Other threads may be draining other rings. */
static void note_gap(struct ring *ring, uint64_t end)
{
	ring->had_gap = true;
	pthread_mutex_lock(&ring->pool->lock);
	loss_gap(ring->dispatcher->losses, ring->latest, end);
	pthread_mutex_unlock(&ring->pool->lock);
	close_all_slots(ring);
}

/* EAGAIN if the ring is empty, or the pool is full. */
static int read_page(struct ring *ring)
{
	struct ring_page *page;
	struct page_cursor cursor;
	int error = make_room(ring) ? ring_pool_take(ring->pool, &page) : ENOMEM;
	ssize_t got;

	if (error)
		return error;
	do
		got = read(ring->fd, page->bytes, ring->pool->page_size);
	while (got < 0 && errno == EINTR);
	if (got <= 0 ||
	    !page_open(&cursor, page->bytes, (size_t)got, ring->dispatcher->long_size)) {
		error = got > 0 ? EBADMSG : errno;
		ring_pool_give(ring->pool, page, NULL);
		return got ? error : EAGAIN;
	}
	*(ring->oldest ? &ring->newest->next : &ring->oldest) = page;
	ring->newest = page;
	ring->drained += (size_t)(cursor.end - cursor.at);
	if (cursor.follows_gap)
		note_gap(ring, cursor.time);
	return queue_records(ring, page, cursor);
}

void ring_drain(struct ring *ring, uint64_t now, size_t most_pages)
{
	for (; ring->pages_left && most_pages; most_pages--) {
		int error = read_page(ring);

		ring->error = error == EAGAIN ? 0 : error;
		ring->pages_left--;
		if (error || ring->newest->latest > now || ring->own_time > now)
			ring->pages_left = 0;
	}
}

void ring_release_pages(struct ring *ring)
{
	struct ring_page *first = ring->oldest;

	while (ring->oldest &&
	       (ring->head == ring->tail || ring->oldest->latest < ring->queue[ring->head].time))
		ring->oldest = ring->oldest->next;
	if (first != ring->oldest)
		ring_pool_give(ring->pool, first, ring->oldest);
}

void ring_free(struct ring *ring)
{
	close_all_slots(ring);
	for (; ring->head < ring->tail; ring->head++)
		if (ring->queue[ring->head].group)
			ring_release_group(ring, ring->queue[ring->head].group);
	ring_release_pages(ring);
	while (ring->spare_groups) {
		struct record_group *group = take_group(ring);

		buffer_free(&group->bytes);
		free(group);
	}
	free(ring->queue);
	free(ring->slots);
	file_close(&ring->fd);
}
