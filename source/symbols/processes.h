/*
 * source/symbols/processes.h - the code that each process has mapped, as time goes by.
 *
 * Changes are applied in time order with the events, so an address is looked up in the mappings of
 * its own moment. Ids are those of the initial PID namespace.
 */
#ifndef SOURCE_SYMBOLS_PROCESSES_H
#define SOURCE_SYMBOLS_PROCESSES_H

#include "source/symbols/perf_map.h"

struct mapping {
	uint64_t start, end, offset;
	struct mapped_file *file;
};

struct process {
	size_t references;
	struct search_tasks tasks; /* itself, its nearest ancestors, and last 0 */
	struct mapping *mappings;  /* ascending, and apart */
	size_t mapping_count;
	uint64_t born_at; /* on CLOCK_REALTIME */
	struct map_owner owner;
	struct perf_map perf_map;
	uint64_t perf_map_read_at;
};

/* Zero it, and set the first two members of `images`. */
struct processes {
	struct image_cache images;
	struct thread *threads;
	struct thread *first_dead, *last_dead;
	uint64_t now; /* the time of the events in hand, on CLOCK_REALTIME; the caller moves it */
	bool is_recorded; /* the ids are a file's, so no perf map is theirs */
	struct buffer scratch;
};

void processes_free(struct processes *processes);

/* NULL for a kernel thread, or one that is not known. */
struct process *processes_find(const struct processes *processes, uint32_t thread);

/* The mapping that holds `address`, or NULL. `process` may be NULL. */
const struct mapping *process_mapping(const struct process *process, uint64_t address);

/* Calls that return false are out of memory. */

/* `parent` made `thread`, which is a process of its own if it equals `process`. */
bool processes_fork(struct processes *processes, uint32_t process, uint32_t thread,
		    uint32_t parent);
bool processes_exec(struct processes *processes, uint32_t process);
bool processes_map(struct processes *processes, uint32_t process, struct mapped_file *file);

/* It is forgotten a little later, as its last events are still to come. */
void processes_exit(struct processes *processes, uint32_t thread);

/*
 * source/symbols/proc_maps.c: adds a process as /proc shows it, if it is there. With `holds`, its
 * files are opened at once.
 */
bool processes_read(struct processes *processes, uint32_t process, bool holds);

#endif
