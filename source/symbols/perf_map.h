/* source/symbols/perf_map.h - /tmp/perf-PID.map, where a JIT compiler names the code it makes. */
#ifndef SOURCE_SYMBOLS_PERF_MAP_H
#define SOURCE_SYMBOLS_PERF_MAP_H

#include "source/symbols/mapped_file.h"

/* Of a task that is alive. `scratch` fails if memory runs out. */
struct map_owner map_owner_of(uint32_t task, struct buffer *scratch);

/* A zeroed one is empty. */
struct perf_map {
	struct symbol_table symbols;
	uint64_t inode, read_bytes;
};

/*
 * Reads the lines that are new. A file from before `born_at`, on CLOCK_REALTIME, was left by
 * another process with the same id. False if memory runs out.
 */
bool perf_map_update(struct perf_map *map, struct map_owner owner, uint64_t born_at,
		     const struct search_tasks *tasks);

#endif
