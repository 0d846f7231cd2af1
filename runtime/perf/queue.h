/* runtime/perf/queue.h - perf's records, from all CPUs, waiting in time order. */
#ifndef RUNTIME_PERF_QUEUE_H
#define RUNTIME_PERF_QUEUE_H

#include "source/perf/records.h"

struct queued_record {
	struct perf_record record;
	uint64_t sequence;	  /* orders those with one time */
	size_t sampler;		  /* of a sample, among the program's */
	struct mapped_file *file; /* of a mapping; the record holds a reference */
	size_t size;
	char bytes[];
};

/* A zeroed one is empty. */
struct perf_queue {
	struct queued_record **heap;
	size_t count, capacity, bytes;
	uint64_t added;
};

/* False if memory runs out; the record is then still the caller's. */
bool perf_queue_add(struct perf_queue *queue, struct queued_record *queued);

/* The earliest, which the caller frees. The queue must not be empty. */
struct queued_record *perf_queue_take(struct perf_queue *queue);

static inline uint64_t perf_queue_next_time(const struct perf_queue *queue)
{
	return queue->count ? queue->heap[0]->record.time : UINT64_MAX;
}

#endif
