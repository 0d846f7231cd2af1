/*
 * source/symbols/mapped_file.h - finds the very file that a process mapped, and reads it once.
 *
 * A path proves nothing: it may be a container's, and the file may have been replaced since. What
 * is found must have the mapping's inode, and must not have changed after it was mapped.
 */
#ifndef SOURCE_SYMBOLS_MAPPED_FILE_H
#define SOURCE_SYMBOLS_MAPPED_FILE_H

#include "source/symbols/elf_image.h"

/* Executable memory, as the kernel reports it. */
struct mapping_report {
	uint32_t task;
	uint64_t start, end, offset;
	uint32_t major, minor;
	uint64_t inode;
	struct text path;
};

/* Zero it, and set the first two. */
struct image_cache {
	bool wants_cfi;
	size_t most_open; /* files that are kept open in case they get deleted */
	struct cached_image *images;
	size_t open, bytes;
};

/* Who a process is, as far as its perf map goes. */
struct map_owner {
	uint32_t own_pid; /* in its innermost PID namespace; 0 if it is not known */
	uint32_t user;	  /* the effective one */
};

struct mapped_file {
	size_t references;
	struct mapping_report report; /* its path is the one below, with no " (deleted)" */
	uint64_t mapped_at;	      /* nanoseconds of CLOCK_REALTIME */
	struct cached_image *image;   /* once it is found */
	bool is_lost;		      /* it was looked for everywhere */
	struct map_owner owner;	      /* of anonymous memory, if it was asked for in time */
	const char *name;	      /* without the directory; safe for a terminal */
	char path[];
};

/* Tasks in whose root directories a file may be. 0 is our own. */
struct search_tasks {
	uint32_t items[8];
	size_t count;
};

/* With one reference. NULL if memory runs out. */
struct mapped_file *mapped_file_new(const struct mapping_report *report, uint64_t mapped_at);
void mapped_file_release(struct image_cache *cache, struct mapped_file *file);

/* Memory that no file stands behind, such as a JIT compiler's. */
bool mapped_file_is_anonymous(const struct mapped_file *file);

/* These two return false if memory runs out. */

/* Opens it while its process and its mounts are still there, and reads nothing yet. */
bool mapped_file_hold(struct image_cache *cache, struct mapped_file *file);

/* Gives NULL where the file is not to be had. */
bool mapped_file_image(struct image_cache *cache, struct mapped_file *file,
		       const struct search_tasks *tasks, struct elf_image **image);

/* After all files have been released. */
void image_cache_free(struct image_cache *cache);

/* Nanoseconds of CLOCK_REALTIME. */
uint64_t wall_clock_now(void);

#endif
