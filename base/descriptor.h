/* base/descriptor.h - reads and writes open files. */
#ifndef BASE_DESCRIPTOR_H
#define BASE_DESCRIPTOR_H

#include "base/buffer.h"

/* Each returns 0 or an errno. */

/* Replaces the contents of `out` with what is left to read, and a NUL. */
int file_read_rest(int fd, struct buffer *out);
int file_write_all(int fd, const char *bytes, size_t length);

/* Closes `*fd` unless it is -1, and makes it so. */
void file_close(int *fd);

#endif
