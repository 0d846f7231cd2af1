/*
 * source/symbols/real_inode.h - the inode by which the kernel reports a mapping of a file.
 *
 * Once an overlay has copied a file up, as after a chmod in a container, stat(2) goes on showing
 * the lower file's number and mappings show the upper one's. No call gives that but a mapping
 * itself.
 */
#ifndef SOURCE_SYMBOLS_REAL_INODE_H
#define SOURCE_SYMBOLS_REAL_INODE_H

#include <stdbool.h>
#include <stdint.h>

/* As a PERF_RECORD_MMAP2 has it. */
struct real_inode {
	uint32_t major, minor;
	uint64_t number;
};

/* Maps the open file for a moment, and reads none of it. */
bool real_inode_of(int fd, struct real_inode *inode);

#endif
