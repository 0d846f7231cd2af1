/* runtime/perf/drain.c - moves perf's records from the kernel's rings into the queue. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "runtime/perf/rings.h"
#include "runtime/ring/page.h"

#define LOSING "samples are being lost: they come faster than they can be read"

enum {
	LARGEST_RECORD = 10 << 10, /* a trace event's and a call chain, with no copy of the stack */
	BUSY_SHARE = 8,
};

static void copy_out(const struct perf_ring *ring, uint64_t position, void *to, size_t size)
{
	const char *data = (const char *)ring->page + ring->page->data_offset;
	size_t at = (size_t)(position & (ring->size - 1));
	size_t first = size < ring->size - at ? size : ring->size - at;

	memcpy(to, data + at, first);
	memcpy((char *)to + first, data, size - first);
}

/* A thread that has been reaped has no id for perf, though it still runs for a moment. */
static bool identify_sample(const struct perf_rings *rings, unsigned cpu,
			    struct queued_record *queued)
{
	const struct perf_event *events = perf_events_of(rings, cpu);
	struct perf_record *record = &queued->record;
	struct text raw = record->sample.raw;

	if (raw.length >= RECORD_HEAD_BYTES)
		record->thread = load_32((const unsigned char *)raw.bytes + RECORD_PID_AT);
	else if (record->thread == UINT32_MAX)
		record->thread = rings->rings[2 * (size_t)cpu].last_exit;
	while (queued->sampler < rings->program->samplers.count &&
	       events[queued->sampler].id != record->id)
		queued->sampler++;
	return queued->sampler < rings->program->samplers.count;
}

/* What can be had only while the process lives is taken now, ahead of the record's turn. */
static bool hold_mapping(struct perf_rings *rings, struct queued_record *queued)
{
	struct processes *processes = &rings->code.processes;
	const struct perf_record *record = &queued->record;

	queued->file = mapped_file_new(&record->map, record->time + rings->code.wall_offset);
	if (queued->file && mapped_file_is_anonymous(queued->file))
		queued->file->owner = map_owner_of(record->thread, &processes->scratch);
	return queued->file && !processes->scratch.failed &&
	       mapped_file_hold(&processes->images, queued->file);
}

/* Returns whether the record must wait for its turn. */
static bool note_record(struct perf_rings *rings, struct perf_ring *ring,
			struct queued_record *queued)
{
	struct losses *losses = rings->options->losses;

	switch (queued->record.kind) {
	case PERF_KIND_SAMPLE:
		return identify_sample(rings, (unsigned)(ring - rings->rings) / 2, queued);
	case PERF_KIND_EXIT:
		ring->last_exit = queued->record.thread;
		return true;
	case PERF_KIND_MAP:
	case PERF_KIND_FORK:
	case PERF_KIND_EXEC:
		return true;
	case PERF_KIND_LOST:
		loss_catch_up(losses, LOSS_SAMPLES, rings->lost + queued->record.lost, &rings->lost,
			      LOSING, "");
		break;
	case PERF_KIND_THROTTLE:
		loss_suspect(losses, LOSS_THROTTLED, "the kernel is throttling the samples", "");
		break;
	case PERF_KIND_OTHER:
		break;
	}
	return false;
}

static bool queue_record(struct perf_rings *rings, struct perf_ring *ring, uint64_t position,
			 size_t size)
{
	struct queued_record *queued = malloc(sizeof(*queued) + size);
	bool ok = true;

	if (!queued)
		return diag_no_memory(rings->diag);
	*queued = (struct queued_record){ .size = size };
	copy_out(ring, position, queued->bytes, size);
	if (!perf_record_parse(&rings->layout, (struct text){ queued->bytes, size },
			       &queued->record)) {
		ok = diag_system(rings->diag, "the kernel wrote a damaged perf record");
	} else if (note_record(rings, ring, queued)) {
		if ((queued->record.kind != PERF_KIND_MAP || hold_mapping(rings, queued)) &&
		    perf_queue_add(&rings->queue, queued))
			return true;
		ok = diag_no_memory(rings->diag);
	}
	user_code_drop(&rings->code, queued);
	return ok;
}

static bool drain_ring(struct perf_rings *rings, struct perf_ring *ring, bool *is_busy)
{
	size_t largest = LARGEST_RECORD + (rings->options->unwinds_dwarf ? USER_STACK_BYTES : 0);
	uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	uint64_t first = ring->page->data_tail;
	struct perf_event_header header;

	if (head == first)
		return true;
	/* A 32-bit kernel's positions wrap. */
	for (uint64_t tail = first; (uint32_t)tail != (uint32_t)head; tail += header.size) {
		copy_out(ring, tail, &header, sizeof(header));
		if (!queue_record(rings, ring, tail, header.size))
			return false;
	}
	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_SEQ_CST);
	/* The kernel went on writing, and had no more room until now. */
	head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	if ((uint32_t)(head - first) + largest > ring->size) {
		ring->may_have_lost = true;
		ring->full_at = head;
	} else if ((int32_t)(ring->page->data_tail - ring->full_at) > 0) {
		ring->may_have_lost = false;
	}
	*is_busy |= (uint32_t)(head - first) > ring->size / BUSY_SHARE;
	return true;
}

/* Being preempted between the two clocks would make files seem older or newer than they are. */
static void compare_clocks(struct perf_rings *rings)
{
	uint64_t before = trace_clock_now(rings->clock), wall = wall_clock_now();

	if (!rings->code.wall_offset || trace_clock_now(rings->clock) - before < MILLISECOND / 10)
		rings->code.wall_offset = wall - before;
}

bool perf_rings_drain(struct perf_rings *rings, bool *is_busy)
{
	compare_clocks(rings);
	for (size_t i = 0; i < 2 * (size_t)rings->cpus; i++)
		if (rings->rings[i].page && !drain_ring(rings, &rings->rings[i], is_busy))
			return false;
	return true;
}

static bool read_lost_count(const struct perf_rings *rings, uint64_t *total)
{
	struct {
		uint64_t value, lost;
	} counts;

	for (size_t i = 0; i < perf_event_count(rings); i++) {
		if (rings->events[i].fd < 0)
			continue;
		if (read(rings->events[i].fd, &counts, sizeof(counts)) != sizeof(counts))
			return false;
		*total += counts.lost;
	}
	return true;
}

void perf_rings_audit(struct perf_rings *rings)
{
	uint64_t total = 0;

	if (!rings->lacks_lost_count && read_lost_count(rings, &total)) {
		loss_catch_up(rings->options->losses, LOSS_SAMPLES, total, &rings->lost, LOSING,
			      "");
		return;
	}
	for (size_t i = 0; i < 2 * (size_t)rings->cpus; i++)
		if (rings->rings[i].may_have_lost)
			loss_suspect(rings->options->losses, LOSS_SAMPLES, LOSING, "");
}
