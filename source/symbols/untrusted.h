/* source/symbols/untrusted.h - opens files whose names and contents a traced user controls. */
#ifndef SOURCE_SYMBOLS_UNTRUSTED_H
#define SOURCE_SYMBOLS_UNTRUSTED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/*
 * Opening a device or a FIFO can block or do harm. So a file is first found, which gives a handle
 * that cannot be read, and is opened only when its status has been checked. All give -1 on failure.
 */

/* The root directory of a task; our own for 0. */
int untrusted_root(uint32_t task);

/* A regular file that is not empty. No link leads out of `root`. */
int untrusted_find(int root, const char *path, bool follows_links, struct stat *status);

/* The same for what a task has mapped at exactly these addresses, even if it is deleted. */
int untrusted_find_mapped(uint32_t task, uint64_t start, uint64_t end, struct stat *status);

/* Closes the handle, and opens its file for reading. */
int untrusted_open(int handle);

/* False unless all `size` bytes are there. */
bool untrusted_read(int fd, void *bytes, size_t size, uint64_t offset);

#endif
